"""Marks each table's header, and by it tells a table that goes on from a new one."""

import re

from pagefarm_core.content import grid
from pagefarm_core.model.blocks import Block, Margin, Note, Row, Table
from pagefarm_workers.page.wording import ends_sentence
from pagefarm_workers.reduce.captions import SAYS_CONTINUED
from pagefarm_workers.reduce.structure.wording import is_misread

AS_WIDE = 1.1  # the ratio of two pieces' widths
AS_WIDE_UNDER_ONE_HEADER = 1.25
MISREAD = 0.8  # the least likeness of two readings of a header's cell
ROWS_WITH_KEYS = 0.8  # the share from which a row without one is the rest of another
WRAPPED_CELL = 30  # characters

_LOWER_CASE_WORD = re.compile(r"[a-z\u00df-\u00ff\u0430-\u044f]{2}")


class TableSeams:
    """Takes a document's pages in order."""

    def __init__(self) -> None:
        self._ending: Table | None = None
        """The table that ends the page before."""
        self._header: list[Row] = []
        self._caption = ""
        """These two are of the last table that was begun."""

    def mark(self, blocks: list[Block], by_ocr: bool) -> None:
        body = [block for block in blocks if not isinstance(block, Margin | Note)]
        for table in body:
            if not (isinstance(table, Table) and table.rows):
                continue
            ending = self._ending if table is body[0] else None
            count = self._repeated_rows(table.rows, by_ocr) if ending else 0
            if ending and ending.page == table.page - 1 and self._goes_on(ending, table, count):
                table.continues = True
                table.continues_row |= _is_rest_of_row(ending.rows, table.rows[count:])
                table.rows[:count] = self._header[:count] if by_ocr else table.rows[:count]
            else:
                table.continues_row, count = False, grid.header_rows(table.rows)
                self._header, self._caption = table.rows[:count], _caption(table)
            _mark_header(table.rows, count)
        self._ending = body[-1] if body and isinstance(body[-1], Table) and body[-1].rows else None

    def _goes_on(self, ending: Table, table: Table, repeated: int) -> bool:
        if grid.width(ending.rows) != grid.width(table.rows):
            return False
        narrow, wide = sorted(piece.bbox[2] - piece.bbox[0] for piece in (ending, table))
        has_whole_header = bool(self._header) and repeated == len(self._header)
        if has_whole_header and _caption(table) == self._caption:
            return wide < AS_WIDE_UNDER_ONE_HEADER * narrow
        if SAYS_CONTINUED.search(_caption(table)):
            return wide < AS_WIDE * narrow
        is_new = not has_whole_header and (_has_header(table.rows) or self._shares_a_row(table))
        is_closed = any(paragraph.role == "legend" for paragraph in ending.below)
        return wide < AS_WIDE * narrow and not (is_new or is_closed or _caption(table))

    def _shares_a_row(self, table: Table) -> bool:
        """Whether it has the same names of columns under another title."""
        same = [grid.is_same_row(*pair) for pair in zip(self._header, table.rows, strict=False)]
        return any(same[1:]) and not same[0]

    def _repeated_rows(self, rows: list[Row], by_ocr: bool) -> int:
        if not by_ocr:
            return grid.repeated_rows(self._header, rows)
        same = [_may_be_misread(*pair) for pair in zip(self._header, rows, strict=False)]
        return [*same, False].index(False)


def _has_header(rows: list[Row]) -> bool:
    """Whether it has a header of its own: words over numbers, or rows marked as one."""
    count = grid.header_rows(rows)
    is_worded = any(text for row in rows[:count] for text in grid.texts(row)[1:])
    return is_worded and (grid.has_numbers(rows[count:]) or grid.marked_rows(rows) > 0)


def _may_be_misread(one: Row, other: Row) -> bool:
    pairs = zip(grid.texts(one), grid.texts(other), strict=False)
    return len(one) == len(other) and all(a == b or is_misread(a, b, MISREAD) for a, b in pairs)


def _is_rest_of_row(above: list[Row], below: list[Row]) -> bool:
    """Whether the first row below lacks the key that rows have, and goes on with their words."""
    if not below or len(above[-1]) != len(below[0]) or grid.has_spans([above[-1], below[0]]):
        return False
    last, first = grid.texts(above[-1]), grid.texts(below[0])
    pairs = [(end, start) for end, start in zip(last, first, strict=True) if start]
    if not pairs or all(first) or any(grid.is_number(text) for pair in pairs for text in pair):
        return False
    if any(not end or end == start for end, start in pairs):
        return False  # Cells under one that spans rows lack a key too, but they repeat values.
    if any(_LOWER_CASE_WORD.match(start) and not ends_sentence(end) for end, start in pairs):
        return True
    others = [row for row in (*above, *below[1:]) if row]
    has_keys = sum(bool(row[0].spans) for row in others) >= ROWS_WITH_KEYS * len(others)
    are_wrapped = all(len(end) >= WRAPPED_CELL for end, _ in pairs)
    return has_keys and are_wrapped and not first[0] and len(pairs) < sum(map(bool, last[1:]))


def _mark_header(rows: list[Row], count: int) -> None:
    """An engine that sees one page marks the first row of any piece, so marks are removed too."""
    marked = grid.marked_rows(rows)
    for number in range(max(count, marked if marked < len(rows) else 0)):
        rows[number] = [cell._replace(is_header=number < count) for cell in rows[number]]


def _caption(table: Table) -> str:
    return " ".join(paragraph.text for paragraph in table.above)
