"""Tables that rules don't bound: they are grown from their amounts, or from their headers."""

import pytest
from reportlab.lib.utils import simpleSplit

from pagefarm_workers.layout.elements import Paragraph, Table
from tests.support.laying_out import elements_of, grid_of
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet

BOLD = "Times-Bold"
YEARS = ["", "2031", "2030"]
FEES = [
    ["Berth fees", "12,480", "11,905"],
    ["Pilotage", "3,214", "2,870"],
    ["Dredging", "(4,902)", "(5,118)"],
    ["Total", "10,792", "9,657"],
]
PESTS = [
    ["Slugs", "Ragged holes in young leaves and silver trails on the soil", "Lift them by hand"],
    ["Fly", "Rusty tunnels", "Put up a fine mesh fence before the seedlings are thinned in May"],
    ["Doves", "Cabbages stripped to the ribs in a spell of cold weather", "Net the whole bed"],
]


def write(sheet, y, rows, left=72, rights=(400, 480), pitch=16):
    for number, (label, *cells) in enumerate(rows):
        sheet.text(left, y + pitch * number, label)
        for x, cell in zip(rights, cells, strict=False):
            sheet.text(x, y + pitch * number, cell, right=True)
    return sheet


def grids(sheet):
    return [grid_of(x) for x in elements_of(sheet) if isinstance(x, Table)]


def paragraphs(sheet):
    return [(x.kind, x.text) for x in elements_of(sheet) if isinstance(x, Paragraph)]


def test_rules_under_the_amounts_cut_off_neither_the_labels_nor_the_header_nor_the_total():
    sheet = write(Sheet(), 200, [YEARS, *FEES])
    for y in (204, 220, 236, 252):
        sheet.rule(340, y, 480, y)
    assert grids(sheet) == [[YEARS, *FEES]]


def test_signs_that_are_set_apart_stay_with_their_amounts():
    sheet = write(Sheet(), 200, [YEARS, ["Fees", "480", "(905"], ["Margin", "12", "9"]])
    sheet.text(340, 216, "$").text(420, 216, "$").text(483, 216, ")")
    sheet.text(405, 232, "%").text(485, 232, "%")
    assert grids(sheet) == [[YEARS, ["Fees", "$ 480", "$ (905)"], ["Margin", "12 %", "9 %"]]]


def test_a_number_that_ends_a_wrapped_cell_is_not_a_row():
    sheet, wrapped = Sheet(), "Three whole days at the usual rate ="
    rows = [("Job", "Labour", "Parts", "Total"), ("Paint", "Two days", "40", "900")]
    rows += [("Caulk", "One day", "25", "450"), ("Rig", wrapped, "60", "1,350")]
    for y, row in zip((200, 216, 232, 248), rows, strict=True):
        sheet.text(72, y, row[0]).text(150, y, row[1])
        sheet.text(400, y, row[2], right=True).text(480, y, row[3], right=True)
    sheet.text(158, 264, "$1,290").rule(72, 188, 480, 188).rule(72, 204, 480, 204)

    [grid] = grids(sheet.rule(72, 270, 480, 270))

    assert grid[-1] == ["Rig", f"{wrapped} $1,290", "60", "1,350"]


def test_a_currency_may_follow_its_amount():
    rows = [["Rope", "12,50 €", "1 250,00 €"], ["Tar", "3,20 €", "96,00 €"]]
    assert grids(write(Sheet(), 200, rows)) == [rows]


@pytest.mark.parametrize("is_ruled", [True, False])
def test_a_heading_spans_its_columns_and_one_of_two_lines_is_one_cell(is_ruled):
    sheet = write(Sheet(), 215, [["", "June 28,", "June 29,"], YEARS], pitch=12)
    write(sheet, 245, FEES).text(396, 200, "Year ended")
    if is_ruled:
        sheet.rule(350, 204, 480, 204)
    [table] = elements_of(sheet)
    dates = ["", "June 28, 2031", "June 29, 2030"]
    assert grid_of(table) == [["", "Year ended", "Year ended"], dates, *FEES]
    assert [row[0].is_header for row in table.rows[:3]] == [True, True, False]


def test_a_wrapped_label_is_one_cell_and_the_name_of_a_section_is_a_row():
    wrapped = [["Rents of the sheds and of the"], ["ice plant", "41", "17"]]
    sheet = write(Sheet(), 200, [YEARS, ["Income:"], FEES[0], *wrapped, ["Costs"], FEES[2]])
    rents = ["Rents of the sheds and of the ice plant", "41", "17"]
    assert grids(sheet) == [
        [YEARS, ["Income:", "", ""], FEES[0], rents, ["Costs", "", ""], FEES[2]]
    ]


@pytest.mark.parametrize("line", [0, 1])
def test_an_entry_is_one_row_whichever_of_its_lines_has_the_amounts(line):
    sheet = write(Sheet(), 200, [["Date", "Paid", "Balance"]]).text(130, 200, "Details")
    for number in range(3):
        y = 216 + 28 * number
        sheet.text(72, y, f"{number + 1} April").lines(130, y, ["Card payment", "Seed Barn"])
        write(sheet, y + 13.75 * line, [["", "46.20", "157.90"]])
    rows = [[f"{day} April", "Card payment Seed Barn", "46.20", "157.90"] for day in (1, 2, 3)]
    assert grids(sheet) == [[["Date", "Details", "Paid", "Balance"], *rows]]


def test_words_in_place_of_an_amount_end_no_table():
    rows = [["Rope", "2", "On request"], ["Tar", "5", "3.20"], ["Oars", "1", "Free"]]
    rows += [["Nets", "8", "41.00"], ["Salt", "9", "2.10"]]
    sheet = write(Sheet(), 216, rows).text(72, 200, "Item", font=BOLD)
    sheet.text(400, 200, "Pack", font=BOLD, right=True).text(
        480, 200, "Price", font=BOLD, right=True
    )
    [table] = elements_of(sheet)
    assert grid_of(table) == [["Item", "Pack", "Price"], *rows]
    assert not table.rows[1][0].is_header


@pytest.mark.parametrize("is_centred", [False, True])
@pytest.mark.parametrize("mark", ["rule", "bold"])
def test_cells_of_sentences_are_not_read_as_columns_of_the_page(mark, is_centred):
    sheet, names, xs = Sheet(), ["Pest", "Signs", "Remedy"], (72, 140, 330)
    for x, name in zip(xs, names, strict=True):
        sheet.text(x, 200, name, font=BOLD if mark == "bold" else "Times-Roman")
    if mark == "rule":
        sheet.rule(72, 205, 500, 205)
    for number, row in enumerate(PESTS):
        for x, text in zip(xs, row, strict=True):
            lines = simpleSplit(text, "Times-Roman", 11, 170)
            sheet.lines(x, 220 + 32 * number + 6.875 * is_centred * (2 - len(lines)), lines)
    assert grids(sheet) == [[names, *PESTS]]


def test_a_table_in_one_column_of_a_page_leaves_the_other_column_alone():
    sheet = (
        Sheet().paragraph(72, 200, f"{HARBOUR} {ORCHARD}", 200).paragraph(310, 120, ORCHARD, 220)
    )
    write(sheet, 200, [YEARS, *FEES], left=310, rights=(470, 530), pitch=13.75)
    found = elements_of(sheet)
    assert [grid_of(x) for x in found if isinstance(x, Table)] == [[YEARS, *FEES]]
    assert f"{HARBOUR} {ORCHARD}" in [x.text for x in found if isinstance(x, Paragraph)]


def test_rules_of_one_length_do_not_join_two_tables_and_the_sentence_between_them():
    sheet = write(write(Sheet(), 200, [YEARS, *FEES]), 304, [YEARS, *FEES[:2]])
    sheet.text(72, 284, "The fees of the outer harbour were as follows:")
    for y in (188, 204, 252, 268, 308, 324, 340):
        sheet.rule(72, y, 480, y)
    assert grids(sheet) == [[YEARS, *FEES], [YEARS, *FEES[:2]]]


def test_the_last_row_of_a_page_keeps_its_lines_though_no_rule_closes_it():
    sheet = Sheet().rule(72, 188, 480, 188).rule(72, 205, 480, 205).rule(72, 266, 480, 266)
    write(sheet, 200, [["No.", "", "Level"]]).text(120, 200, "Rule")
    for y, number, text in ((220, "1.1.1", HARBOUR), (280, "1.1.2", ORCHARD)):
        write(sheet, y, [[number, "", "2"]]).paragraph(120, y, text, 310)
    assert grids(sheet) == [
        [["No.", "Rule", "Level"], ["1.1.1", HARBOUR, "2"], ["1.1.2", ORCHARD, "2"]]
    ]


def test_rows_of_hyphens_are_rules():
    sheet = write(Sheet(), 200, [YEARS, ["-" * 20, "-" * 10, "-" * 10], *FEES], pitch=12)
    assert grids(sheet) == [[YEARS, *FEES]]


def test_ticks_are_values_and_do_not_wrap():
    rows = [["Boat", "Fast", "Dry"], ["Ours", "[x]", "[x]"], ["theirs", "[x]", "[x]"]]
    assert grids(write(Sheet(), 200, rows, pitch=13)) == [rows]


def test_an_address_stays_whole_beside_a_list_of_keys():
    address = ["Hillside Society", "14 Orchard Lane", "Netherby 40417"]
    keys = [["Invoice:", "SB-20417"], ["Date:", "6 March 2031"], ["Order:", "Q-8852"]]
    sheet = write(Sheet().lines(72, 200, address), 200, keys, left=320, rights=(480,), pitch=13.75)
    *text, table = elements_of(sheet)
    assert " ".join(paragraph.text for paragraph in text) == " ".join(address)
    assert grid_of(table) == keys


def test_the_line_of_units_and_the_notes_go_with_the_table():
    sheet = write(Sheet(), 220, [YEARS, ["Tolls (1)", "5,120", "4,800"], *FEES])
    sheet.text(72, 200, "(In thousands)").text(72, 320, "(1) Less what the ferry paid back.")
    assert paragraphs(sheet.paragraph(72, 345, HARBOUR)) == [
        ("caption", "(In thousands)"),
        ("legend", "(1) Less what the ferry paid back."),
        ("text", HARBOUR),
    ]


def authors(sheet):
    for x, name in ((100, "Ann Mate"), (350, "Bo Pilot")):
        sheet.lines(x, 200, [name, "Harbour School", "Netherby", "post@example.org"])


def scales(sheet):
    write(sheet, 200, [[str(800 - 200 * n), "", str(40 - 10 * n)] for n in range(5)], pitch=24)


def pseudocode(sheet):
    sheet.text(72, 182, "Algorithm 1 Mooring")
    for number, step in enumerate(["for each boat do", "tie it up", "end for"], 1):
        write(sheet, 186 + 16 * number, [[f"{number}:", "", "see the log"]])
        sheet.text(110, 186 + 16 * number, step)
    for y in (170, 188, 240):
        sheet.rule(72, y, 480, y)


@pytest.mark.parametrize("draw", [authors, scales, pseudocode])
def test_what_only_lines_up_is_no_table(draw):
    draw(sheet := Sheet())
    assert grids(sheet) == []


def test_stripes_say_which_row_a_wrapped_line_belongs_to():
    sheet, rows, y = Sheet(), [["Licence", "Holder", "Fee"]], 200
    write(sheet, y, rows, rights=(300, 480))
    for number in range(7):
        lines = ["NORTH QUAY", f"TRADING {number}"][number % 3 == 0 :]
        if number % 2 == 0:
            sheet.canvas.setFillGray(0.85)
            sheet.canvas.rect(70, 792 - y - 4, 412, -14 * len(lines), stroke=0, fill=1)
            sheet.canvas.setFillGray(0)
        for line in lines:
            sheet.text(220, y := y + 14, line)
        sheet.text(72, y, f"B-{number}").text(480, y, f"{number}5.00", right=True)
        rows.append([f"B-{number}", " ".join(lines), f"{number}5.00"])
    assert grids(sheet) == [rows]


def test_addresses_between_the_same_rules_stay_out_of_an_invoices_table():
    rows = [["Item", "Qty", "Price", "Tax", "Total"], ["Rope", "2", "14.00", "2.80", "30.80"]]
    rows += [["Tar", "1", "9.50", "0.95", "10.45"]]
    sheet = Sheet().lines(72, 150, ["Bill to", "Harbour Stores", "4 Mole Road", "Westhaven"])
    sheet.lines(280, 150, ["Deliver to the yard of", "Harbour Stores and Sons", "Unit 9, Dry Dock"])
    write(sheet, 220, rows, rights=(300, 360, 420, 480), pitch=22)
    for y in (136, 204, 226, 272):
        sheet.rule(72, y, 480, y)
    assert grids(sheet)[-1] == rows


def test_headings_that_stand_only_a_space_apart_keep_to_their_columns():
    sheet, rights = Sheet(), (300, 342, 386)
    write(sheet, 188, [["", "Inner", "Outer", "Dry"]], rights=rights)
    write(sheet, 200, [["Year", "harbours", "harbours", "dockyard"]], rights=rights)
    rows = [[label, "12.5", "40.1", "7.9"] for label in ("First", "Second", "Third")]
    write(sheet.rule(72, 205, 386, 205), 218, rows, rights=rights)
    assert grids(sheet) == [[["Year", "Inner harbours", "Outer harbours", "Dry dockyard"], *rows]]


def test_a_header_is_found_above_rows_that_are_set_far_apart():
    sheet = write(Sheet(), 200, [["Item", "Rate", "Amount"], *FEES], pitch=52)
    for y in range(222, 440, 52):
        sheet.rule(72, y, 480, y)
    assert grids(sheet) == [[["Item", "Rate", "Amount"], *FEES]]


def test_a_label_on_its_own_line_its_title_and_the_small_print_below_stay_with_the_table():
    sheet = Sheet().paragraph(72, 100, HARBOUR, 410).paragraph(72, 330, ORCHARD, 410)
    sheet.text(72, 170, "Table 4", font=BOLD).text(72, 183, "What the harbour earned.")
    write(sheet, 204, [YEARS, *FEES]).text(72, 281, "Dredging is shown net of grants.", 8)
    assert [kind for kind, _ in paragraphs(sheet)[1:-1]] == ["caption", "caption", "legend"]


def test_numbers_that_are_level_with_the_middle_of_a_paragraph_make_no_table():
    sheet = Sheet().lines(72, 200, ["and the boats went out to the far bank at dawn"] * 12)
    for row, value in ((3, "20.5"), (5, "15.1"), (7, "10.4")):
        sheet.text(340, 200 + 13.75 * row, value, 7).text(420, 200 + 13.75 * row, "8.65", 7)
    assert not any("boats" in cell for grid in grids(sheet) for row in grid for cell in row)
