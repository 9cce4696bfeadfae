"""Tables whose rules enclose each cell."""

import pytest

from pagefarm_workers.layout.elements import Table
from tests.support.laying_out import elements_of, grid_of
from tests.support.lite_pages import Sheet

LEFT, TOP, WIDTH, HEIGHT = 72, 200, 90, 40
RECORDS = [["North", "12", "14", "26"], ["South", "7", "9", "16"], ["East", "31", "2", "33"]]


def boxed(sheet, row, column, text, rows=1, columns=1, top=TOP):
    """A cell with its four sides. Its lines, which "/" divides, are centred on its height."""
    left, top = LEFT + WIDTH * column, top + HEIGHT * row
    right, bottom = left + WIDTH * columns, top + HEIGHT * rows
    sheet.rule(left, top, right, top).rule(left, bottom, right, bottom)
    sheet.rule(left, top, left, bottom).rule(right, top, right, bottom)
    lines = text.split("/")
    sheet.lines(left + 5, (top + bottom) / 2 + 9 - 5.6 * len(lines), lines, size=9)


def with_rows(sheet, rows, first=0, top=TOP):
    for row, texts in enumerate(rows, first):
        for column, text in enumerate(texts):
            boxed(sheet, row, column, text, top=top)
    return sheet


def tables(sheet):
    return [x for x in elements_of(sheet) if isinstance(x, Table)]


def headers(table):
    return sum(row[0].is_header for row in table.rows)


def two_tiers(sheet, top=TOP):
    boxed(sheet, 0, 0, "Quay", rows=2, top=top)
    boxed(sheet, 0, 1, "Ships that called/(by flag:/2030-31)", columns=2, top=top)
    boxed(sheet, 0, 3, "All/Flags &/Sizes", rows=2, top=top)
    boxed(sheet, 1, 1, "Home", top=top)
    boxed(sheet, 1, 2, "Other/Flags", top=top)
    return with_rows(sheet, RECORDS, 2, top)


SHIPS, ALL = "Ships that called (by flag: 2030-31)", "All Flags & Sizes"
TWO_TIERS = [["Quay", SHIPS, SHIPS, ALL], ["Quay", "Home", "Other Flags", ALL], *RECORDS]


def test_a_heading_is_all_that_its_rules_enclose_however_its_lines_are_staggered():
    [table] = tables(two_tiers(Sheet()))
    assert (grid_of(table), headers(table)) == (TWO_TIERS, 2)


def test_white_rules_on_a_colour_divide_cells_as_black_ones_do():
    sheet = Sheet()
    sheet.canvas.setFillGray(0.7)
    sheet.canvas.rect(LEFT, 792 - TOP, 4 * WIDTH, -5 * HEIGHT, stroke=0, fill=1)
    sheet.canvas.setFillGray(0)
    sheet.canvas.setStrokeGray(1)
    assert [*map(grid_of, tables(two_tiers(sheet)))] == [TWO_TIERS]


def test_two_grids_with_the_same_columns_stay_two_tables():
    sheet = two_tiers(two_tiers(Sheet(), top=100), top=330)
    assert [*map(grid_of, tables(sheet))] == [TWO_TIERS, TWO_TIERS]


def test_a_cell_spans_both_rows_and_columns():
    sheet = with_rows(Sheet(), [["Quay", "Home", "Other", "All"], RECORDS[0], ["West"], ["Mole"]])
    boxed(sheet, 2, 1, "Closed for dredging", rows=2, columns=3)
    [table] = tables(sheet)
    assert grid_of(table)[2:] == [[x, *["Closed for dredging"] * 3] for x in ("West", "Mole")]


def test_two_codes_in_one_cell_make_no_second_row():
    rows = [["Berth", "Cargo", "Codes", "Fee"], ["1", "Timber/and pulp", "4-117/4-310", "20"]]
    rows += [["2", "Grain", "4-220", "35"], ["3", "Salt", "4-901", "15"]]
    [table] = tables(with_rows(Sheet(), rows))
    assert grid_of(table) == [[text.replace("/", " ") for text in row] for row in rows]


@pytest.mark.parametrize(
    ("band", "records"),
    [
        (["North/South", "12/7", "14/9", "26/16"], RECORDS[:2]),
        (["North/South/East", "Ice/Fog/Wind", "Open/Shut/Open", "Ann/Bo/Cy"], None),
    ],
)
def test_records_that_share_their_rules_are_still_rows_of_their_own(band, records):
    records = records or [[*row] for row in zip(*(x.split("/") for x in band), strict=True)]
    header = ["Quay", "Home", "Other", "All"]
    [table] = tables(with_rows(Sheet(), [header, band, band]))
    assert grid_of(table) == [header, *records, *records]


def test_a_header_that_is_ruled_apart_from_its_body_joins_it():
    sheet = Sheet()
    boxed(sheet, 0, 0, "Quay", rows=2)
    boxed(sheet, 0, 1, "Ships", columns=3)
    for column, text in enumerate(["Home", "Other", "All"], 1):
        boxed(sheet, 1, column, text)
    [table] = tables(with_rows(sheet, RECORDS, 2, top=TOP + 14))
    assert grid_of(table) == [["Quay", *["Ships"] * 3], ["Quay", "Home", "Other", "All"], *RECORDS]


def test_a_single_bold_row_with_an_amount_is_kept_as_text():
    sheet = Sheet().text(77, 224, "Due today", font="Times-Bold")
    sheet.text(200, 224, "29.99", font="Times-Bold")
    boxed(sheet, 0, 0, "")
    boxed(sheet, 0, 1, "")
    assert " ".join(element.text for element in elements_of(sheet)) == "Due today 29.99"


def test_a_currency_signs_own_box_makes_no_column():
    sheet = with_rows(Sheet(), [["Quay"], ["North", "", "12"], ["South", "", "7"]])
    boxed(sheet, 0, 1, "", columns=2)
    sheet.text(244, 223.4, "Dues", 9).text(244, 263.4, "£", 9)
    [table] = tables(sheet)
    assert grid_of(table) == [["Quay", "Dues"], ["North", "£ 12"], ["South", "7"]]
