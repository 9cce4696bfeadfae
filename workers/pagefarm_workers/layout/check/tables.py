"""Signs that a table's grid is wrong, or that part of a table is missing from it."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from pagefarm_workers.layout.check.signs import AMOUNT, NUMBER, Finding
from pagefarm_workers.layout.elements import Table, TableCell
from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line

# In ems.
LEVEL = 0.4  # between the middles of two lines of one printed row
NEARLY_LEVEL = 0.6
SAME_EDGE = 0.3
TOUCHING = 0.5  # between two tables
HEADER_REACH = 2.2  # above a table
ROW_PITCH = 3  # at most, between loose amounts that make a column
SEVERAL = 2  # rows that show a sign; one may be the document's own oddity
MOST = 0.7  # as a share
SHORT_LINE = 4  # words
SENTENCE = 10  # words

_LONE_SIGN = re.compile(r"[$€£¥]|\)%?|\(")
_YEAR = re.compile(r"\b(19|20)\d\d\b")
_SPACED_THOUSANDS = re.compile(r"\d{1,3}( \d{3})+([.,]\d+)?")


def table_findings(table: Table, loose: BoxIndex[Line]) -> Iterator[Finding]:
    """`loose` are the page's lines that are in paragraphs."""
    texts = [[_text(cell) for cell in row] for row in table.rows]
    body = [row for row, cells in zip(texts, table.rows, strict=True) if not _is_header(cells)]
    signs = {
        "several numbers in a cell": _has_fused_numbers(table, body),
        "a column of signs": _rows_with(body, _LONE_SIGN) >= SEVERAL,
        "amounts in the header": _has_amounts_for_header(table),
        "a header left above": _has_header_above(table, texts[0], loose),
        "a row left outside": any(_is_row(x, table, loose) for x in _strips(table)),
        "labels left beside": _has_labels_beside(table, body, loose),
        "rows torn apart": sum(_is_torn(*pair) for pair in pairwise(body)) >= SEVERAL,
        "two tables in one": _has_prose_and_header(body),
    }
    yield from (Finding("unsure_table", sign, table.box) for sign, holds in signs.items() if holds)


def touching_tables(tables: list[Table]) -> Iterator[Finding]:
    """One table that has been cut in two, such as a header that has lost its body."""
    for upper, lower in pairwise(tables):
        size = next((x.size for row in lower.cells for cell in row for x in cell), 0)
        gap = lower.box.top - upper.box.bottom
        if abs(gap) < TOUCHING * size and upper.box.shared_width(lower.box) > 0:
            yield Finding("unsure_table", "tables that touch", union([upper.box, lower.box]))


def loose_amounts(lines: list[Line]) -> Iterator[Finding]:
    """Printed rows and columns of amounts that are in no table."""
    amounts = [
        line for line in lines if line.text[-1] in "0123456789)%€" and AMOUNT.fullmatch(line.text)
    ]
    amounts.sort(key=lambda line: line.box.y)
    rows = runs(amounts, lambda a, b: b.box.y - a.box.y < LEVEL * a.size)
    found = [row for row in rows if len(row) > 1]
    amounts.sort(key=lambda line: line.box.right)
    for edge in runs(amounts, lambda a, b: b.box.right - a.box.right < SAME_EDGE * a.size):
        edge.sort(key=lambda line: line.box.y)
        columns = runs(edge, lambda a, b: b.box.y - a.box.y < ROW_PITCH * a.size)
        found += [column for column in columns if len(column) > SEVERAL]
    for group in found:
        yield Finding("unsure_table", "amounts in no table", union(line.box for line in group))


def _text(cell: TableCell) -> str:
    return " ".join([line.text for line in cell.lines])


def _is_header(row: list[TableCell]) -> bool:
    return bool(row) and row[0].is_header


def _rows_with(rows: list[list[str]], pattern: re.Pattern[str]) -> int:
    return sum(any(map(pattern.fullmatch, row)) for row in rows)


def _has_fused_numbers(table: Table, body: list[list[str]]) -> bool:
    """A number in brackets, or a share, may belong to the one before it."""
    cells = [text for row in body for text in row if " " in text]
    if not cells or not _rows_with(body, NUMBER):
        return False
    for text in cells:
        words = text.replace("$", " ").split()
        if all(map(NUMBER.fullmatch, words)) and not _SPACED_THOUSANDS.fullmatch(" ".join(words)):
            bare = [word for word in words if word[0].isdigit() and word[-1].isdigit()]
            if len(bare) > 1 or text.count("$") > 1:
                return True
    return False


def _has_amounts_for_header(table: Table) -> bool:
    texts = [_text(cell) for row in table.rows if _is_header(row) for cell in row]
    return sum(bool(AMOUNT.fullmatch(x) and re.search(r"[$€£¥]|,\d{3}", x)) for x in texts) > 1


def _has_header_above(table: Table, first: list[str], loose: BoxIndex[Line]) -> bool:
    """Whether the table starts with amounts, and short lines stand right above them."""
    cells = [
        cell for cell, text in zip(table.rows[0], first, strict=True) if AMOUNT.fullmatch(text)
    ]
    if not cells or _is_header(table.rows[0]):
        return False
    box = union(line.box for cell in cells for line in cell.lines)
    size = cells[0].lines[0].size
    above = Box(box.left - size, table.box.top - HEADER_REACH * size, box.right, table.box.top)
    return any(len(line.words) <= SHORT_LINE for line in loose.held_by(above))


def _strips(table: Table) -> list[Box]:
    """Where a row would stand right above the table, and right below it."""
    size = next((x.size for row in table.cells for cell in row for x in cell), 0)
    box = table.box.grown(size, 0)
    above = box._replace(top=box.top - HEADER_REACH * size, bottom=box.top)
    return [above, box._replace(top=box.bottom, bottom=box.bottom + HEADER_REACH * size)]


def _is_row(strip: Box, table: Table, loose: BoxIndex[Line]) -> bool:
    """Whether short lines stand level in the strip, one for nearly each of the table's columns."""
    lines = sorted(loose.held_by(strip), key=lambda line: line.box.y)
    width = sum(cell.columns for cell in table.rows[0])
    for row in runs(lines, lambda a, b: b.box.y - a.box.y < LEVEL * a.size):
        short = [x for x in row if len(x.words) <= SHORT_LINE and not _LONE_SIGN.fullmatch(x.text)]
        numbers = sum(bool(NUMBER.fullmatch(line.text)) for line in short)
        if numbers >= SEVERAL or len(short) >= max(width, SEVERAL + 1):
            return True
    return False


def _has_labels_beside(table: Table, body: list[list[str]], loose: BoxIndex[Line]) -> bool:
    if sum(bool(row and NUMBER.fullmatch(row[0])) for row in body) <= MOST * len(body):
        return False
    firsts = [row[0].lines[0] for row in table.rows if row and row[0].lines]
    beside = loose.held_by(table.box._replace(left=0, right=table.box.left))
    levels = sorted(line.box.y for line in beside if not line.text[0].islower())
    slack = NEARLY_LEVEL * firsts[0].size
    level = [bisect(levels, x.box.y - slack) < bisect(levels, x.box.y + slack) for x in firsts]
    return sum(level) > max(MOST * len(level), 1)


def _is_torn(above: list[str], below: list[str]) -> bool:
    """Whether a label stands a row above its amounts, or a sentence goes on in the next row."""
    if len(above) != len(below) or len(above) < 2:
        return False
    if above[0] and not any(above[1:]) and not below[0] and not above[0].endswith(":"):
        return all(NUMBER.fullmatch(text) for text in below if text) and any(below)
    pairs = [(upper, lower) for upper, lower in zip(above, below, strict=True) if lower]
    goes_on = [
        lower[0].islower() and upper.count(" ") >= SHORT_LINE and upper[-1] not in ".:;"
        for upper, lower in pairs
    ]
    return any(goes_on) and (len(pairs) < len(below) or all(goes_on))


def _has_prose_and_header(body: list[list[str]]) -> bool:
    """Whether a sentence stands between rows of amounts, with a row of years below it."""
    filled = [[text for text in row if text] for row in body]
    for number, row in enumerate(filled):
        if len(row) == 1 and row[0].count(" ") >= SENTENCE and row[0][-1] in ".:":
            years = (
                sum(bool(_YEAR.search(x)) for x in below)
                for below in filled[number + 1 : number + 4]
            )
            if number and max(years, default=0) > 1:
                return True
    return False
