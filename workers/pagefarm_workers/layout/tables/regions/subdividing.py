"""Cuts a ruled region down to its tables.

A page's own rules may be as long as a table's, so a region can take in a heading, the page's
number, or another table.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import compress, groupby
from statistics import median

from pagefarm_workers.layout.body_text import BodyText, is_wordy
from pagefarm_workers.layout.tables.phrases import Row, box_of
from pagefarm_workers.layout.tables.values import is_amount, is_period
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, rows_of

# In ems.
INDENT = 3  # at most, of a sentence
STRAY_GAP = 1.2  # between the table and a lone line above or below it
BLANK = 2  # between a table and the header of the next
SENTENCE = 6  # words
ADDRESS_LINES = 3


def subdivided(region: Box, lines: list[Line], body_text: BodyText) -> list[Box]:
    """A part that has been cut ends at its amounts, and is to be grown again from there."""
    rows = rows_of(lines)
    valued = [any(is_amount(line.text) for line in row[1:]) for row in rows]
    if sum(is_amount(line.text) for row in rows for line in row[1:]) < 2:
        return [region]
    breaks = [*_breaks(rows, valued, region, body_text)]
    above = _rows_above_header(rows[: valued.index(True)], body_text.size)
    breaks[:above] = [True] * above
    parts = []
    for is_break, group in groupby(range(len(rows)), breaks.__getitem__):
        numbers = [*group]
        if not is_break and (own := [box_of(rows[n]) for n in numbers if valued[n]]):
            top = own[0].top if numbers[0] else region.top
            bottom = own[-1].bottom if numbers[-1] < len(rows) - 1 else region.bottom
            parts.append(region._replace(top=top, bottom=bottom))
    return parts


def _rows_above_header(rows: list[Row], size: float) -> int:
    """Counts the rows of addresses, whose flush lines each run across several of the headings."""
    header = max(range(len(rows)), key=lambda n: (len(rows[n]), n), default=0)
    lefts = Counter(
        round(line.box.left / size)
        for row in rows[:header]
        for line in row
        if sum(line.box.shared_width(other.box) > 0 for other in rows[header]) > 1
    )
    return header if max(lefts.values(), default=0) >= ADDRESS_LINES else 0


def _breaks(
    rows: list[Row], valued: list[bool], region: Box, body_text: BodyText
) -> Iterator[bool]:
    """For each row, whether a table ends or starts there."""
    size, boxes = body_text.size, [box_of(row) for row in rows]
    last_column = median(row[-1].box.left for row in compress(rows, valued))
    first, last = valued.index(True), len(rows) - 1 - valued[::-1].index(True)
    first_cells = next(n for n, row in enumerate(rows) if len(row) > 1)
    for number, (row, box) in enumerate(zip(rows, boxes, strict=True)):
        above = box.top - boxes[max(number - 1, 0)].bottom
        below = boxes[min(number + 1, len(rows) - 1)].top - box.bottom
        is_lone, is_flush = len(row) == 1, box.left < region.left + INDENT * size
        is_prose = row[0].text[-1] in ".:" or (
            row[0] in body_text.lines and box.right > last_column
        )
        is_sentence = is_lone and is_flush and is_prose and is_wordy(row[0], SENTENCE)
        if valued[number]:
            yield False
        elif number < first:
            is_title = is_lone and is_flush and number < first_cells and below > STRAY_GAP * size
            is_large = is_lone and row[0].is_exact and row[0].size > STRAY_GAP * rows[first][0].size
            yield is_title or is_large or (is_sentence and number < first_cells)
        elif number > last:
            yield is_sentence or (is_lone and above > STRAY_GAP * size)
        else:
            periods = sum(is_period(line.words[-1].text) for line in row[1:])
            is_header = any(len(rows[n]) > 1 and not valued[n] for n in (number, number + 1))
            yield is_sentence or periods > 1 or (is_header and above > BLANK * size)
