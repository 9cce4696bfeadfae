"""A sheet gives whole tables with their true headers, and nothing that is hidden."""

import datetime

import openpyxl
import pytest
import xlsxwriter
from docx.oxml.ns import nsdecls
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.support.office_files import OFFICE, picture, saved, with_parts, with_related_part
from tests.support.office_results import converted

SHEET = "xl/worksheets/sheet1.xml"


def sheet_of(*rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def read(sheet, tmp_path):
    return converted(saved(sheet.parent, tmp_path / "a.xlsx"))


def texts(result):
    return [block["text"].replace("\t", "|").replace("\n", "/") for block in result.blocks[1:]]


_ = None
FEES = [("Ship", "Tons", "Fee"), ("Tern", 5, 40), ("Gull", 7, 55)]
TABLE = "Ship|Tons|Fee/Tern|5|40/Gull|7|55"
LAYOUTS = {
    "a title": ([("Fees",), *FEES], ["Fees", TABLE]),
    "a title and a gap": ([("Fees",), ("2024",), (), *FEES], ["Fees", "2024", TABLE]),
    "a title and a date": ([("Fees", _, "May"), (), *FEES], ["Fees", "May", TABLE]),
    "details above": ([("Account", 12), ("Port", "Tern"), *FEES], ["Account|12/Port|Tern", TABLE]),
    "a note": ([*FEES, ("Source: the log",)], [TABLE, "Source: the log"]),
    "a gap under the header": ([FEES[0], (), *FEES[1:]], [TABLE]),
    "spacers": ([(a, _, b, _, c) for a, b, c in FEES], [TABLE]),
    "side by side": ([(*row, _, *row) for row in FEES], [TABLE, TABLE]),
    "a remark beside": ([FEES[0], (*FEES[1], _, "Ask Ann"), FEES[2]], [TABLE, "Ask Ann"]),
    "years": (
        [*FEES, (), ("Year", 2023, 2024), ("Calls", 3, 4)],
        [TABLE, "Year|2023|2024/Calls|3|4"],
    ),
    "another year": (
        [("Port", 2023), ("Tern", 5), (), ("Port", 2024), ("Tern", 7)],
        ["Port|2023/Tern|5", "Port|2024/Tern|7"],
    ),
    "dates": (
        [*FEES, (), ("Ship", datetime.date(2024, 1, 31)), ("Tern", 3)],
        [TABLE, "Ship|2024-01-31/Tern|3"],
    ),
    "one column": ([("Tons",), (5,), (7,)], ["Tons/5/7"]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_is_whole_and_starts_at_its_header(tmp_path, layout):
    rows, expected = LAYOUTS[layout]
    assert texts(read(sheet_of(*rows), tmp_path)) == expected


def test_a_heading_between_spacers_heads_all_its_columns(tmp_path):
    sheet = sheet_of(
        ("In tons", _, "First half", _, _, "Second half"),
        (_, "In", "Out", _, "In", "Out"),
        (),
        ("Coal", 1, 2, _, 3, 4),
    )
    markdown = read(sheet, tmp_path).markdown
    assert '<th colspan="2">First half</th><th colspan="2">Second half</th>' in markdown
    assert "<th>In</th><th>Out</th><th>In</th><th>Out</th>" in markdown
    assert "<td>Coal</td><td>1</td><td>2</td><td>3</td><td>4</td>" in markdown


def test_hidden_rows_and_columns_are_left_out_and_leave_no_gap(tmp_path):
    rows = [(a, "SECRET", b, c) for a, b, c in FEES]
    sheet = sheet_of(*rows[:2], *[("SECRET", 1, 2, 3)] * 4, rows[2])
    sheet.column_dimensions["B"].hidden = True
    for row in range(3, 7):
        sheet.row_dimensions[row].hidden = True
    result = read(sheet, tmp_path)
    assert (texts(result), result.warnings) == ([TABLE], [("hidden_text", 1)])


@pytest.mark.parametrize("how", ["filter", "outline"])
def test_folded_rows_are_data_and_stay(tmp_path, how):
    sheet = sheet_of(*FEES)
    sheet.row_dimensions[2].hidden = True
    if how == "filter":
        sheet.auto_filter.ref = "A1:C3"
        sheet.auto_filter.add_filter_column(0, ["Gull"])
    else:
        sheet.row_dimensions[2].outlineLevel = 1
        sheet.column_dimensions.group("B", hidden=True)
    result = read(sheet, tmp_path)
    assert (texts(result), result.warnings) == ([TABLE], [])


def test_a_workbook_from_1904_has_its_own_dates_and_negative_durations(tmp_path):
    sheet = sheet_of((datetime.date(2024, 3, 5), 43894, -1.5 / 24))
    sheet.parent.epoch = CALENDAR_MAC_1904
    sheet["B1"].number_format, sheet["C1"].number_format = "0.00", "[h]:mm"
    local = {"xl/styles.xml": lambda xml: xml.replace('<xf numFmtId="2"', '<xf numFmtId="31"')}
    source = with_parts(saved(sheet.parent, tmp_path / "a.xlsx"), local)
    assert texts(converted(source)) == ["2024-03-05|2024-03-05|-1:30"]


def test_a_cell_reads_as_its_font_and_its_escapes_show_it(tmp_path):
    sheet = sheet_of(("one_x000D_\ntwo", "a_x005F_x0041_b", 40, "m", "ü", "SECRET"))
    sheet["C1"].font, sheet["D1"].font = Font(strike=True), Font(name="Symbol")
    sheet["E1"].font, sheet["F1"].number_format = Font(name="Wingdings"), ";;;"
    result = read(sheet, tmp_path)
    assert texts(result) == ["one two|a_x0041_b|40|μ|✓"]
    assert "| one<br>two |" in result.markdown
    assert "| ~~40~~ |" in result.markdown
    assert result.warnings == [("hidden_text", 1)]


def test_comments_and_the_footer_are_in_content_json_alone(tmp_path):
    sheet = sheet_of(*FEES)
    sheet["C2"].comment = Comment("Unpaid.", "Ann")
    sheet.oddFooter.center.text = "&BR&&D only"
    result = read(sheet, tmp_path)
    assert texts(result) == [TABLE, "C2, Ann: Unpaid.", "R&D only"]
    assert ("Unpaid" in result.markdown, result.warnings) == (False, [("comments", 1)])


def test_check_boxes_in_and_on_cells_have_their_state(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Ship", "Tern", "Gull", "Skua"])
        sheet.write_url("B1", "https://example.com/", string="Paid")
        sheet.insert_checkbox("B2", True)
        sheet.insert_checkbox("B3", False)
    control = (
        "<xml><shape><textbox><div>By cheque<br></div></textbox><ClientData ObjectType='Checkbox'>"
        "<Anchor>1, 5, 3, 0, 2, 0, 4, 2</Anchor><Checked>1</Checked></ClientData></shape></xml>"
    )
    source = with_related_part(tmp_path / "a.xlsx", SHEET, "vmlDrawing", "xl/a.vml", control)
    assert texts(converted(source)) == ["Ship|Paid/Tern|[x]/Gull|[ ]/Skua|[x] By cheque"]


def test_a_picture_that_a_formula_puts_into_a_cell_stands_there(tmp_path):
    sheet = sheet_of(("Ship", "Flag"), ("Tern", '=_xlfn.DISPIMG("ID_1",1)'))
    shape = '<pic><nvPicPr><cNvPr name="ID_1"/></nvPicPr><a:blip r:embed="a"/></pic>'
    link = f'<Relationship Id="a" Type="{OFFICE}/image" Target="media/a.png"/>'
    parts = {
        "xl/cellimages.xml": f"<all {nsdecls('a', 'r')}><cellImage>{shape}</cellImage></all>",
        "xl/_rels/cellimages.xml.rels": f"<Relationships>{link}</Relationships>",
        "xl/media/a.png": picture().read(),
    }
    result = converted(with_parts(saved(sheet.parent, tmp_path / "a.xlsx"), parts))
    assert ("| Tern | ![](images/" in result.markdown, result.warnings) == (True, [])
