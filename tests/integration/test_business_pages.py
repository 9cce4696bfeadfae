"""Statements, invoices, forms and reports whose faults would raise no doubt."""

import pytest

from pagefarm_workers.layout.elements import Listing, Paragraph, Table
from tests.support.laying_out import elements_of, grid_of
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet
from tests.support.text_pages import markdown

BOLD = "Times-Bold"
FEES = [["Berth fees", "12,480", "11,905"], ["Pilotage", "3,214", "2,870"]]


def write(sheet, y, rows, lefts=(72,), rights=(400, 480), font="Times-Roman"):
    for number, row in enumerate(rows):
        for index, (x, text) in enumerate(zip([*lefts, *rights], row, strict=False)):
            if text:
                sheet.text(x, y + 14 * number, text, font=font, right=index >= len(lefts))
    return sheet


def grids(sheet):
    return [grid_of(x) for x in elements_of(sheet) if isinstance(x, Table)]


def paragraphs(sheet):
    return [(x.kind, x.text) for x in elements_of(sheet) if isinstance(x, Paragraph)]


@pytest.mark.parametrize("indent", [0, 10])
def test_a_sections_name_is_not_the_first_line_of_the_next_label(indent):
    name = ["Charges for the use of the harbour", "", ""]
    sheet = write(Sheet(), 200, [["", "2031", "2030"], ["Rents", "910", "880"], name])
    [grid] = grids(write(sheet, 242, FEES, lefts=(72 + indent,)))
    assert grid[2:] == [name, *FEES]


def test_an_amount_below_a_sections_name_spans_no_rows():
    rows = [["", "2031", "2030"], FEES[0], ["For each berth:", "", ""], ["Basic", "2.94", "3.05"]]
    sheet = write(Sheet(), 200, [*rows, FEES[1]])
    for y in (203, 217, 245):
        sheet.rule(340, y, 480, y)
    assert grids(sheet) == [[*rows, FEES[1]]]


def test_a_line_of_units_does_not_cut_off_the_header_above_it():
    sheet = write(Sheet(), 200, [["", "2031", "2030"]]).text(395, 214, "(in thousands)")
    [grid] = grids(write(sheet.text(400, 228, "(unaudited)"), 242, FEES))
    assert (grid[0][1:], grid[-2:]) == (["2031", "2030"], FEES)


def test_a_heading_spans_a_run_of_headings_that_comes_again():
    sheet = Sheet().text(285, 200, "Spring").text(388, 200, "Autumn")
    rows = [["", *["Units", "Sales"] * 2], *([label, *cells * 2] for label, *cells in FEES)]
    [grid] = grids(write(sheet, 214, rows, rights=(220, 320, 380, 480)))
    assert grid[0][1:] == ["Spring", "Spring", "Autumn", "Autumn"]


def test_an_invoice_with_as_many_totals_as_items_keeps_its_descriptions():
    rows = [
        ["Description", "Qty", "Amount"],
        ["Mooring rope of three strands, cut to length", "2", "$345.50"],
        ["and whipped at both of its ends"],
        ["Paint for the hull", "28", "$521.76"],
        ["Fenders in white with a steel eye at the top", "9", "$168.57"],
        ["and a valve for the pump to fit on"],
        *(["", name, "$1,035.83"] for name in ("Subtotal", "Net", "Total due")),
    ]
    [grid] = grids(write(Sheet(), 200, rows))
    assert grid[2] == rows[3]


def test_a_row_may_have_its_date_and_amounts_on_its_last_line():
    rows = [
        ["Date", "Details", "Paid", "Balance"],
        ["09 Mar", "Harbour dues", "295.61", "19,529.21"],
        ["", "Repairs to the slipway and to the"],
        ["10 Mar", "steps beside it", "169.06", "19,360.15"],
        ["14 Mar", "Fuel", "60.15", "19,300.00"],
    ]
    [grid] = grids(write(Sheet(), 200, rows, lefts=(72, 140)))
    assert [row[1] for row in grid[1:3]] == ["Harbour dues", f"{rows[2][1]} {rows[3][1]}"]


def test_a_payslips_two_tables_stay_apart():
    earnings = [["Earnings", "Hours", "Pay"], ["Basic", "152.0", "2,840"], ["Extra", "6.5", "182"]]
    deductions = [["Deductions", "Sum"], ["Tax", "409"], ["Pension", "154"], ["Dues", "14"]]
    sheet = write(Sheet(), 200, earnings, rights=(200, 280)).rule(72, 203, 280, 203)
    write(sheet, 200, deductions, lefts=(330,), rights=(500,)).rule(330, 203, 500, 203)
    assert grids(sheet) == [earnings, deductions]


def test_bold_keys_beside_an_address_keep_their_values():
    pairs = [["Invoice number", "SB-204"], ["Invoice date", "6 March"], ["Order", "Q-8852"]]
    sheet = write(Sheet(), 214, [["Hillside Society"], ["Orchard Lane"]])
    sheet.text(72, 200, "Bill to", font=BOLD)
    write(sheet, 200, [pair[:1] for pair in pairs], lefts=(350,), font=BOLD)
    assert grids(write(sheet, 200, [pair[1:] for pair in pairs], (), (520,))) == [pairs]


def test_a_form_is_read_across_and_a_list_of_fields_line_by_line(tmp_path):
    fields = ["Plot: Meadow", "Row: 17", "Crop: Beans", "Beds: 6", "Start: March", "Fee: 38"]
    form = Sheet()
    for number, field in enumerate(fields):
        form.text(72 + 250 * (number % 2), 200 + 28 * (number // 2), field)
    text = markdown(tmp_path, form)
    assert sorted(fields, key=text.index) == fields
    assert [text for _, text in paragraphs(Sheet().lines(72, 200, fields))] == fields


def test_contents_with_bold_chapters_are_no_table():
    sheet = write(Sheet(), 200, [["The harbour", "3"]], rights=(480,), font=BOLD)
    entries = [[f"{x} {'. ' * 50}", str(4 + n)] for n, x in enumerate(["Dues", "Keys", "Maps"])]
    assert [type(x) for x in elements_of(write(sheet, 214, entries, rights=(480,)))] == [Listing]


def test_a_title_up_the_side_of_the_page_heads_the_page():
    sheet = Sheet().paragraph(140, 200, f"{HARBOUR} {ORCHARD}")
    found = paragraphs(sheet.text(60, 330, "THE QUAY", size=30, turned=True))
    assert found == [("heading", "THE QUAY"), ("text", f"{HARBOUR} {ORCHARD}")]


def test_a_title_is_no_running_head_though_the_second_column_starts_in_mid_sentence(tmp_path):
    sheet = Sheet().text(72, 90, "Pump data sheet", size=20, font=BOLD)
    sheet.paragraph(72, 134, HARBOUR, 200).paragraph(320, 122, f"and so {ORCHARD}", 200)
    assert "# Pump data sheet" in markdown(tmp_path, sheet)


def test_a_table_and_its_caption_stay_above_a_sentence_from_the_page_before():
    sheet = Sheet().paragraph(72, 140, f"Table 4. {HARBOUR}", 300)
    write(sheet, 230, [["", "2031", "2030"], *FEES])
    sheet.lines(72, 296, ["These were counted at the quay in the spring."], size=8)
    sheet.lines(72, 340, [f"and the {x} were all counted again by the clerk" for x in "ABCD"], 13)
    assert paragraphs(sheet)[0][1].startswith("Table 4.")


def test_prices_with_the_totals_labels_below_them_start_no_second_table():
    rows = [
        ["Description", "Qty", "Price", "Amount"],
        *([name, "20", "$4.12", "$82.40"] for name in ("Rope", "Tar", "Paint")),
        *(["", "", name, "$247.20"] for name in ("Subtotal", "Net", "Total due")),
    ]
    assert grids(write(Sheet(), 200, rows, rights=(300, 400, 480))) == [rows]


def test_one_row_under_a_bold_header_is_a_table():
    rows, lefts = [["Pest", "Sign", "Cure"], ["Slugs", "Ragged holes", "Lift them"]], (72, 200, 360)
    sheet = write(Sheet().paragraph(72, 260, HARBOUR), 200, rows[:1], lefts, font=BOLD)
    assert grids(write(sheet, 214, rows[1:], lefts)) == [rows]


def test_keys_and_values_that_are_all_bold_make_no_header_of_two_lines():
    terms = [["Payment", "Bank transfer"], ["Terms of payment", "Thirty days"], ["Due", "21.05.31"]]
    assert grids(write(Sheet(), 200, terms, lefts=(72, 250), font=BOLD)) == [terms]
