"""Drawn pages through the `text` engine: whole sentences, lists, clauses and a page's edges."""

import re

import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet
from tests.support.reducing import markdown_of
from tests.support.text_pages import markdown, read

BOLD = "Times-Bold"


def headings(text):
    return re.findall(r"(?m)^#.*", text)


def pieces(sheet, x, y, *parts):
    """Draws a line whose second, fourth and later even parts are bold."""
    for index, part in enumerate(parts):
        font = BOLD if index % 2 else "Times-Roman"
        sheet.text(x, y, part, font=font)
        x += stringWidth(part, font, 11)


def document(folder, sheet, count):
    (folder / "a.pdf").write_bytes(sheet.pdf())
    return markdown_of(folder / "reduced", read(folder / "a.pdf", count))


def test_wide_spaces_that_stand_below_each_other_make_no_columns(tmp_path):
    rows = [
        ["All prices are for goods at the quay unless the order states"],
        ["that they are to be carried", "and any order with freight"],
        ["paid in advance must be for", "no less than the quantity"],
        ["that we quoted to you then", "and for the same harbour"],
        ["as the one that is named in our letter of acknowledgement."],
    ]
    sheet = Sheet()
    for row, parts in enumerate(rows):
        for x, part in zip((72, 212), parts, strict=False):
            sheet.text(x, 200 + 13 * row, part)
    assert markdown(tmp_path, sheet) == " ".join(part for row in rows for part in row)


def test_two_columns_below_a_wide_paragraph_stay_columns(tmp_path):
    left, right = " ".join([HARBOUR] * 3), " ".join([ORCHARD] * 3)
    sheet = Sheet().paragraph(72, 172, HARBOUR, 450)
    sheet.paragraph(72, 200, left, 220).paragraph(305, 200, right, 220)
    assert markdown(tmp_path, sheet).endswith(right)


@pytest.mark.parametrize("rest", ["and the boats come home.", "Captain Lee of the ferry."])
def test_a_byline_at_the_top_of_a_column_follows_the_sentence_that_it_splits(tmp_path, rest):
    first = ["the mate and the cook stand on the north quay and"] * 5
    first[0], first[-1] = first[0].capitalize(), "they wait there for a whole morning to speak with"
    second = f"{rest} {ORCHARD} {ORCHARD}"
    sheet = Sheet().lines(72, 200, first).paragraph(320, 235, second, 220)
    sheet.text(320, 200, "By Ann Lee, who lives by the sea", 9, "Helvetica")
    expected = f"{' '.join(first)} {second}\n\nBy Ann Lee, who lives by the sea"
    assert markdown(tmp_path, sheet) == expected


def test_a_box_at_the_top_of_a_page_follows_the_sentence_from_the_page_before(tmp_path):
    box = ["The quay was rebuilt in stone after the great storm, and"] * 3 + ["it has held."]
    sheet = Sheet().lines(72, 200, [line.capitalize() for line in box], 9)
    sheet.paragraph(72, 280, f"and so on. {HARBOUR} {ORCHARD}")
    assert markdown(tmp_path, sheet).startswith("and so on. The harbour")


def test_an_example_stays_between_the_halves_of_its_sentence(tmp_path):
    first = ["The mate and the cook stand on the north quay and"]
    first += ["they signal to the boats far at sea, where the call"]
    sheet = Sheet().lines(72, 200, first).text(100, 245, "flag red three", 11, "Helvetica")
    sheet.paragraph(72, 285, f"means that the harbour is closed. {ORCHARD}", 230)
    assert re.search(r"the call\s+flag red three\s+means that", markdown(tmp_path, sheet))


def test_numbered_and_lettered_items_nest_by_their_indents(tmp_path):
    items = [(0, "1."), (1, "a)"), (1, "b)"), (2, "•"), (0, "2."), (1, "1."), (0, "3.")]
    sheet = Sheet()
    for row, (depth, marker) in enumerate(items):
        sheet.text(72 + 20 * depth, 200 + 16 * row, f"{marker} Mend the nets")
    lines = markdown(tmp_path, sheet).splitlines()
    assert [(len(x) - len(x.lstrip())) // 4 for x in lines] == [depth for depth, _ in items]


def test_a_new_way_of_counting_nests_without_an_indent_and_the_ninth_letter_does_not(tmp_path):
    markers = ["(g)", "(i)", "(ii)", "(h)", "(i)"]
    sheet = Sheet().lines(72, 200, [f"{marker} Mend the nets" for marker in markers])
    lines = markdown(tmp_path, sheet).splitlines()
    assert [line.startswith(" ") for line in lines] == [False, True, True, False, False]


def test_a_nested_list_goes_on_over_a_pages_end(tmp_path):
    sheet = Sheet().text(72, 600, "1. Mend the nets").text(92, 616, "a) Dry them")
    sheet.canvas.showPage()
    sheet.text(92, 200, "b) Tar them").text(72, 216, "2. Paint the hull")
    lines = document(tmp_path, sheet, 2).splitlines()
    assert [line.startswith(" ") for line in lines] == [False, True, True, False]


def test_an_initial_opens_no_list_and_each_check_box_opens_an_item(tmp_path):
    sheet = Sheet().text(72, 200, "A. Lee signed for the goods.")
    sheet.lines(72, 240, ["[x] The nets were mended by the crew", "[ ] The hull was painted"])
    expected = "A. Lee signed for the goods.\n\n- [x] The nets were mended by the crew\n- [ ] The"
    assert markdown(tmp_path, sheet).startswith(expected)


@pytest.mark.parametrize("is_bold", [True, False])
def test_the_titles_that_open_a_contracts_clauses_are_headings(tmp_path, is_bold):
    sheet = Sheet().text(72, 110, "Berth Agreement", 20, BOLD)
    for article, name in enumerate(["Use of the berth", "Fees and charges"], 1):
        top = 160 * article
        sheet.text(72, top, f"Article {article}. {name}", 15, BOLD)
        for clause, title in enumerate(["Term.", "Notice of Changes."], 1):
            y, start = top + 55 * clause - 30, f"{article}.{clause} "
            parts = (start, title, " The owner") if is_bold else (f"{start}{title} The owner",)
            pieces(sheet, 72, y, *parts)
            sheet.paragraph(72, y + 14, HARBOUR.lower(), 400)
    text = document(tmp_path, sheet, 1)
    assert headings(text)[:5] == [
        *("# Berth Agreement", "## Article 1. Use of the berth", "### 1.1 Term."),
        *("### 1.2 Notice of Changes.", "## Article 2. Fees and charges"),
    ]
    assert "### 2.1 Term.\n\nThe owner the harbour" in text


def test_steps_with_bold_words_are_a_list(tmp_path):
    steps = [
        ("1. ", "Open the hatch.", " Lift it with both hands until it rests on its stay."),
        ("2. Go to ", "Settings and Further Options of the Bilge Pump"),
        ("3. ", "Start the pump"),
        ("4. Wait until the bilge is dry, and then switch the pump off again.",),
    ]
    sheet = Sheet().paragraph(72, 150, HARBOUR).paragraph(72, 330, ORCHARD)
    for row, parts in enumerate(steps):
        pieces(sheet, 72, 210 + 26 * row, *parts)
    text = markdown(tmp_path, sheet)
    assert not headings(text) and re.findall(r"(?m)^(\d)\. ", text) == [*"1234"]


def test_the_numbers_of_a_pleading_go_from_its_caption_page_too(tmp_path):
    sheet = Sheet().lines(108, 72, ["Ann Lee", "North Quay", "Attorney for Plaintiff"])
    sheet.text(200, 264, "SUPERIOR COURT OF THE COUNTY").text(108, 360, "Harbour Company,")
    for number in range(1, 29):
        sheet.text(80, 48 + 24 * number, str(number), right=True)
    text = markdown(tmp_path, sheet)
    assert "Attorney for Plaintiff" in text and not re.search(r"\d", text)


def test_the_numbers_of_a_long_table_stay(tmp_path):
    rows = [["No.", "Boat"], *([str(n), "Gull"] for n in range(1, 29))]
    text = markdown(tmp_path, Sheet().text(72, 100, "Boats").table(72, 120, rows))
    assert re.findall(r"\d+", text) == [str(n) for n in range(1, 29)]


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize(
    ("note", "y"), [("Figures are as on the last day of March", 750), ("(Sums in euros)", 40)]
)
def test_a_note_at_the_edge_of_one_page_stays(tmp_path, count, note, y):
    sheet = Sheet().text(72, y, note, 8)
    for page in range(count):
        sheet.paragraph(72, 200, HARBOUR).text(300, 775, str(page + 1)).canvas.showPage()
    text = document(tmp_path, sheet, count)
    assert note in text and not re.search(r"\d", text)


def test_a_column_of_numbers_at_the_top_of_a_page_is_no_page_number(tmp_path):
    uses = ["holds the line at low tide", "marks the way to the quay", "lifts the crates on deck"]
    sheet = Sheet().paragraph(72, 300, HARBOUR)
    for n, name in enumerate(["Bollard", "Buoy", "Crane", "Cleat", "Beacon", "Winch"]):
        y = 80 + 13 * n
        sheet.text(72, y, name).text(190, y, str(n % 4 + 1)).text(260, y, uses[n % 3])
    assert "| Bollard | 1 | holds the line at low tide |" in markdown(tmp_path, sheet)


def test_a_number_among_words_that_no_other_page_bears_out_stays(tmp_path):
    sheet = Sheet()
    for page, text in enumerate([HARBOUR, ORCHARD, HARBOUR[4:], ORCHARD[4:], HARBOUR], 1):
        sheet.text(300, 760, str(page + 40)).paragraph(72, 200, text)
        if page == 4:
            sheet.text(72, 50, "Crates lost at sea").text(300, 50, "3").text(72, 63, "this spring")
        sheet.canvas.showPage()
    assert re.findall(r"\d+", document(tmp_path, sheet, 5)) == ["3"]


def test_a_column_of_descriptions_in_lower_case_stays_in_its_table(tmp_path):
    uses = ["holds the line at low tide and at high tide", "marks the way to the quay"]
    uses += ["lifts all the heavy crates", "warns the boats of rocks"]
    sheet = Sheet().paragraph(72, 400, HARBOUR)
    for n in range(12):
        y = 200 + 13 * n
        sheet.text(72, y, f"Item {'ABC'[n % 3]}{n}").text(190, y, f"{n % 5 + 1}.5")
        sheet.text(260, y, uses[n % 4])
    assert "| Item B1 | 2.5 | marks the way to the quay |" in markdown(tmp_path, sheet)


def test_a_short_line_is_not_joined_to_the_paragraph_below_it(tmp_path):
    sheet = Sheet().paragraph(72, 120, HARBOUR).text(100, 240, "signal the boats with flags")
    sheet.paragraph(72, 280, f"means that the harbour is closed. {ORCHARD}")
    assert "with flags\n\nmeans that" in markdown(tmp_path, sheet)


def test_a_heading_close_to_the_top_of_a_lone_page_stays(tmp_path):
    sheet = Sheet().text(72, 36, "Accrued Expenses", font=BOLD).paragraph(72, 58, HARBOUR)
    assert markdown(tmp_path, sheet) == f"## Accrued Expenses\n\n{HARBOUR}"


def test_headings_at_the_top_of_two_columns_stay_with_their_text(tmp_path):
    left, right = " ".join([HARBOUR] * 3), " ".join([ORCHARD] * 3)
    sheet = Sheet().text(72, 48, "Harbour", font=BOLD).text(310, 48, "Orchard", font=BOLD)
    sheet.paragraph(72, 80, left, 220).paragraph(310, 80, right, 220)
    assert markdown(tmp_path, sheet) == f"## Harbour\n\n{left}\n\n## Orchard\n\n{right}"


def test_narrow_columns_under_level_headings_are_no_table(tmp_path):
    left, right = " ".join([HARBOUR] * 2), " ".join([ORCHARD] * 2)
    sheet = Sheet().text(72, 186, "Harbour", font=BOLD).text(192, 186, "Orchard", font=BOLD)
    sheet.paragraph(72, 200, left, 100).paragraph(192, 200, right, 100)
    text = markdown(tmp_path, sheet)
    assert "|" not in text and left in text and right in text


def test_a_word_processors_letter_o_is_a_bullet_also_close_to_its_text(tmp_path):
    sheet = Sheet().text(72, 200, "• Clothes")
    for y, name in ((214, "Coats"), (228, "Hats")):
        sheet.text(90, y, "o", font="Courier").text(102, y, name)
    assert markdown(tmp_path, sheet).split() == ["-", "Clothes", "-", "Coats", "-", "Hats"]


def test_the_title_of_a_lone_page_stays_though_an_address_is_below_it(tmp_path):
    sheet = Sheet().text(200, 40, "Tide Reference Card", 18)
    sheet.text(200, 53, "see also http://example.org/tides", 8).paragraph(72, 120, HARBOUR)
    assert headings(markdown(tmp_path, sheet))[0].endswith("# Tide Reference Card")


def test_a_title_of_two_plain_rows_at_the_top_of_a_lone_page_stays(tmp_path):
    sheet = Sheet().lines(220, 24, ["Harbour Company", "Summary Report"]).paragraph(72, 90, HARBOUR)
    assert markdown(tmp_path, sheet).startswith("Harbour Company")
