"""`lite` on scans of tables and figures."""

import base64
import io

import pytest
from PIL import Image

from tests.support.blocks import contents, kinds
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet, cells, markdown, read, texts

VOTES = [
    ["District", "Voters", "Spoilt", "Share"],
    ["North", "1,204", "1", "41.5%"],
    ["South", "877", "0", "-"],
    ["East", "3,100", "", "100.0%"],
    ["West", "65", "7", "8.25%"],
]


@pytest.mark.parametrize("ruled", [True, False])
def test_each_number_lands_in_its_own_row_and_column(tmp_path, ruled):
    sheet = Sheet().paragraph(72, 150, HARBOUR).table(72, 210, VOTES, ruled=ruled)
    [result] = read(tmp_path, sheet.paragraph(72, 330, ORCHARD).picture())
    assert kinds(result.blocks) == ["text", "table", "text"]
    assert cells(result) == VOTES


def test_a_sideways_table_is_read(tmp_path):
    picture = Sheet().table(72, 210, VOTES, ruled=True).picture().rotate(90, expand=True)
    assert cells(*read(tmp_path, picture)) == VOTES


def test_headings_that_stand_on_end_head_their_columns(tmp_path):
    sheet = Sheet().table(72, 300, VOTES[1:], pitch=50, ruled=True).rule(72, 220, 272, 220)
    headings = ["Registered", "Spoilt papers", "Turnout"]
    for column, heading in enumerate(headings):
        sheet.text(150 + 50 * column, 295, heading, turned=True)
    for wall in range(72, 273, 50):
        sheet.rule(wall, 220, wall, 300)
    assert cells(*read(tmp_path, sheet.picture())) == [["", *headings], *VOTES[1:]]


def test_numbers_a_mere_space_apart_get_a_column_each_under_their_shared_heading(tmp_path):
    rows = [["North", "25 100.00%"], ["South", "310 100.00%"], ["East", "7 100.00%"]]
    sheet = Sheet().table(72, 300, [["District", "Votes in favour"], *rows], ruled=True)
    [result] = read(tmp_path, sheet.picture())
    assert cells(result)[1:] == [[label, *numbers.split()] for label, numbers in rows]
    assert '<th colspan="2">Votes in favour</th>' in contents(result, "table")[0]


def test_a_cell_of_several_lines_stays_one_cell(tmp_path):
    sheet = Sheet().text(76, 212, "Place").text(140, 212, "Account").text(410, 212, "Rank")
    for y, (place, account, rank) in {
        234: ("Port", HARBOUR, "1"),
        284: ("Hill", ORCHARD, "2"),
    }.items():
        sheet.text(76, y, place).paragraph(140, y, account, 250).text(420, y, rank)
    for level in (198, 219, 322):
        sheet.rule(72, level, 440, level)
    assert cells(*read(tmp_path, sheet.picture())) == [
        ["Place", "Account", "Rank"],
        ["Port", HARBOUR, "1"],
        ["Hill", ORCHARD, "2"],
    ]


def test_dots_that_lead_to_a_number_are_dropped(tmp_path):
    rows = [["Harbours", "3"], ["Orchards", "18"], ["Lighthouses", "42"]]
    sheet = Sheet()
    for row, (title, page) in enumerate(rows):
        sheet.text(72, 300 + 16 * row, title + " ." * 30).text(300, 300 + 16 * row, page)
    assert cells(*read(tmp_path, sheet.picture())) == rows


def test_a_table_goes_on_over_pages_under_a_repeated_title_block(tmp_path):
    pictures = []
    for number, rows in enumerate([VOTES[1:3], VOTES[3:]], 1):
        sheet = Sheet().text(200, 60, "Statement of Votes", 16).text(450, 60, f"Page {number} of 2")
        pictures.append(sheet.table(72, 100, [VOTES[0], *rows], ruled=True).picture())
    text = markdown(tmp_path, *pictures, first_page=1)
    rows = [row.split("|")[1:-1] for row in text.splitlines() if "|" in row and "---" not in row]
    assert [[cell.strip() for cell in row] for row in rows] == VOTES
    assert text.count("Statement of Votes") == 1


def test_a_numbered_list_is_not_a_table(tmp_path):
    items = ["Check the nets.", "Load the salt.", "Leave on the tide."]
    sheet = Sheet().lines(72, 300, ["(1)", "(2)", "(3)"]).lines(105, 300, items)
    assert texts(*read(tmp_path, sheet.picture())) == [f"({n}) {x}" for n, x in enumerate(items, 1)]


def test_a_chart_is_kept_as_a_picture_in_colour_with_its_caption_and_not_as_a_table(tmp_path):
    sheet = Sheet().paragraph(72, 150, HARBOUR).text(100, 345, "Figure 1: Tides by the hour")
    for step in range(5):
        sheet.rule(100, 220 + 25 * step, 300, 220 + 25 * step)
        sheet.rule(100 + 50 * step, 220, 100 + 50 * step, 320)
        sheet.text(95, 223 + 25 * step, str(80 - 20 * step), 8, right=True)
    sheet.rule(100, 310, 170, 230).rule(170, 230, 230, 300).rule(230, 300, 300, 225)
    picture = sheet.picture().convert("RGB")
    picture.paste("red", (500, 750, 560, 810))
    [result] = read(tmp_path, picture)

    assert kinds(result.blocks) == ["text", "image", "caption"]
    figure = result.blocks[1]
    assert figure.bbox == pytest.approx([87 / 612, 217 / 792, 300 / 612, 324 / 792], abs=0.01)
    kept = Image.open(io.BytesIO(base64.b64decode(figure.picture.split(",")[1])))
    assert any(red > 200 > 50 > blue for _, (red, _, blue) in kept.getcolors(1 << 24))


def test_single_digits_in_tight_rows_and_a_total_under_the_last_rule_keep_their_cells(tmp_path):
    rows = [[f"Ward {row}", *(str(row * step % 10) for step in (1, 3, 7))] for row in range(1, 13)]
    rows.append(["Total", "48", "54", "56"])
    sheet = Sheet()
    for row, (label, *numbers) in enumerate(rows):
        sheet.text(76, 209 + 9.5 * row, label, 8)
        for column, number in enumerate(numbers):
            sheet.text(170 + 40 * column, 209 + 9.5 * row, number, 8, right=True)
    for row in range(0, 13, 4):
        sheet.rule(72, 201.3 + 9.5 * row, 255, 201.3 + 9.5 * row)
    assert cells(*read(tmp_path, sheet.picture())) == rows
