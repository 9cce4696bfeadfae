"""The check is given wrong layouts of sound pages, and must say where they are wrong."""

from dataclasses import replace

import pytest

from pagefarm_workers.layout.check.page import findings, layout_doubts
from pagefarm_workers.layout.elements import Paragraph, Table, TableCell
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Word, merged, rows_of
from tests.support.laying_out import page_of
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet

FEES = [
    ["Source", "2031", "2030"],
    ["Berths", "12,480", "11,905"],
    ["Pilots", "3,214", "2,870"],
    ["Ice", "4,902", "5,118"],
    ["Total", "20,596", "19,893"],
]


@pytest.fixture(scope="module")
def page():
    return page_of(Sheet().paragraph(72, 140, HARBOUR).table(72, 220, FEES))


def table_of(rows, header=0):
    """Each cell is a list of lines."""
    box = union(line.box for row in rows for cell in row for line in cell)
    return Table(
        box, [[TableCell(x, is_header=y < header) for x in row] for y, row in enumerate(rows)]
    )


def cells_of(page):
    return [[[line] for line in row] for row in rows_of(page.lines) if len(row) == 3]


def signs(page, elements):
    return {finding.sign for finding in findings(page, elements)}


def test_a_right_layout_has_no_doubts(page):
    assert layout_doubts(page, lay_out(page, False)) == []


def torn(rows):
    parts = (([label, [], []], [[], *amounts]) for label, *amounts in rows[1:])
    return table_of([rows[0], *(row for pair in parts for row in pair)], 1)


FAULTS = {
    "amounts in no table": lambda rows: table_of(rows[:-1], 1),
    "a header left above": lambda rows: table_of(rows[1:]),
    "amounts in the header": lambda rows: table_of(rows, 2),
    "labels left beside": lambda rows: table_of([row[1:] for row in rows], 1),
    "several numbers in a cell": lambda rows: table_of(
        [*rows[:-1], [rows[-1][0], rows[-1][1] + rows[-1][2], []]], 1
    ),
    "rows torn apart": torn,
}


@pytest.mark.parametrize("sign", FAULTS)
def test_a_wrong_table_is_doubted(page, sign):
    elements = [FAULTS[sign](cells_of(page))]
    assert sign in signs(page, elements)
    assert {doubt.code for doubt in layout_doubts(page, elements)} == {"unsure_table"}


def test_the_doubt_lies_where_the_amounts_are(page):
    [doubt] = layout_doubts(page, [Paragraph(page.lines)])
    amounts = union(line.box for row in cells_of(page)[1:] for cell in row[1:] for line in cell)
    assert doubt.bbox == pytest.approx(page.frame.shown(amounts))


def test_a_sentence_that_another_block_cuts_is_doubted():
    page = page_of(
        Sheet().paragraph(72, 140, f"{HARBOUR} {ORCHARD}").text(400, 160, "By Ann Mate.")
    )
    *lines, byline = page.lines
    cut = [Paragraph(lines[:2]), Paragraph([byline]), Paragraph(lines[2:])]
    assert [doubt.code for doubt in layout_doubts(page, cut)] == ["unsure_layout"]
    assert layout_doubts(page, [Paragraph(lines), Paragraph([byline])]) == []


def test_lines_that_run_across_a_gutter_are_doubted():
    page = page_of(Sheet().paragraph(72, 140, HARBOUR, 180).paragraph(320, 140, ORCHARD, 180))
    assert signs(page, [Paragraph([*map(merged, rows_of(page.lines))])]) == {
        "lines across a gutter"
    }
    assert signs(page, lay_out(page, False)) == set()


def test_a_lone_ideograph_on_a_latin_scan_is_doubted(page):
    stray = page.lines[0].with_words([Word("一", Box(900, 400, 930, 430))])
    paragraphs = [*lay_out(page, False), Paragraph([stray])]
    assert signs(replace(page, is_exact=False), paragraphs) == {"a stray ideograph"}
    assert signs(page, paragraphs) == set()


def test_a_table_that_is_cut_in_two_is_doubted(page):
    rows = cells_of(page)
    upper, lower = table_of(rows[:3], header=1), table_of(rows[3:])
    upper = replace(upper, box=upper.box._replace(bottom=lower.box.top))
    assert "tables that touch" in signs(page, [upper, lower])
