"""What only a text layer tells: styles, links and exact characters."""

import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.platypus import Paragraph

from pagefarm_core.content.markdown import html_table
from tests.support.lite_pages import Sheet
from tests.support.text_pages import blocks, markdown

LINK = "https://example.org/tides"


def marked_up(markup, sheet=None, x=72, y=500):
    sheet = sheet or Sheet()
    paragraph = Paragraph(markup, getSampleStyleSheet()["Normal"])
    paragraph.wrap(400, 100)
    paragraph.drawOn(sheet.canvas, x, y)
    return sheet


@pytest.mark.parametrize(
    ("drawn", "written"),
    [
        ("<b>spring tide</b>", "**spring tide**"),
        ("<i>spring tide</i>", "*spring tide*"),
        ("<u>spring tide</u>", "<u>spring tide</u>"),
        ("<strike>spring tide</strike>", "~~spring tide~~"),
        ("m<super>3</super>", "m<sup>3</sup>"),
        ("H<sub>2</sub>O", "H<sub>2</sub>O"),
        (f'<a href="{LINK}">spring tide</a>', f"[spring tide]({LINK})"),
    ],
)
def test_a_style_covers_its_words_and_no_others(tmp_path, drawn, written):
    sentence = "The table gives the {} for each day of the year."
    assert markdown(tmp_path, marked_up(sentence.format(drawn))) == sentence.format(written)


def test_styles_and_links_are_kept_in_cells(tmp_path):
    sheet = Sheet().table(72, 200, [["Port", "Depth"], ["", "12"], ["Mole", "9"]], ruled=True)
    marked_up(f'<a href="{LINK}">Quay</a><super>a</super>', sheet, 76, 562)
    [table] = blocks(tmp_path, sheet)
    assert f'<td><a href="{LINK}">Quay</a><sup>a</sup></td><td>12</td>' in html_table(table.rows)


def test_exact_characters_are_not_mended_as_those_of_a_scan_are(tmp_path):
    rows = [["Ward", "Votes"], *([f"Ward {name}", "12"] for name in "ABCDEFG"), ["Ward H", "O"]]
    assert markdown(tmp_path, Sheet().table(72, 200, rows, ruled=True)).endswith("| Ward H | O |")


def test_chinese_lines_join_without_spaces(tmp_path):
    registerFont(UnicodeCIDFont("STSong-Light"))
    lines = ["港口位于一道长长的花岗岩防波堤后面渔船在那里", "等待风向转南。"]
    sheet = Sheet()
    for row, line in enumerate(lines):
        sheet.text(72, 200 + 15 * row, line, font="STSong-Light")
    assert markdown(tmp_path, sheet) == "".join(lines)
