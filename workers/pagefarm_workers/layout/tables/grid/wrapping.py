"""Decides which lines of a table go on with the row above."""

import re
from itertools import pairwise
from statistics import median

from pagefarm_workers.layout.body_text import is_wordy
from pagefarm_workers.layout.tables.grid.cells import Cell, TextRow, is_bold

Record = list[TextRow]

# In ems.
OVERLAP = 0.75  # between the middles of lines whose cells are centred on each other
LINE_GAP = 0.9  # at most, between the lines of one cell
BLANK_LINE = 1
TIGHTER = 0.12  # by which the lines of a cell are closer than the rows, where that tells them apart
SCANNED_TIGHTER = 0.3  # OCR's boxes vary with the letters in them
WORD_ROOM = 0.6  # that a word needs beyond its width to fit on a line
AMPLE_ROOM = 8  # that the word would have left before the amounts
WRAPPED_LINE = 4  # words

_OPEN_END = re.compile(r"(?:[,&/(-]|\b(?:and|or|of|to|for|in|on|from|the|by|with|at|per|as))$")


class Wrapping:
    """Knows the habits of one table: how wide its columns are, and how far apart its rows."""

    def __init__(self, rows: list[TextRow], size: float, is_gridded: bool) -> None:
        self._size, self._is_gridded = size, is_gridded
        self._tighter = size * (
            TIGHTER if rows[0].cells[0].phrases[0].is_exact else SCANNED_TIGHTER
        )
        self._width = max(2, *(row.cells[-1].last + 1 for row in rows))
        self._rights: dict[int, float] = {}
        for cell in (cell for row in rows for cell in row.cells if len(cell.columns) == 1):
            self._rights[cell.first] = max(self._rights.get(cell.first, 0), cell.box.right)
        labels = [row.label for row in rows if row.label and len(row.cells) > 1]
        self._is_lower_case = 2 * sum(label.starts_afresh for label in labels) < len(labels)
        # Only a step to a line that surely starts a row tells how far apart the rows are.
        pairs = [*pairwise(rows)]
        sure = [(a, b) for a, b in pairs if a.numbers & b.numbers]
        sure = sure or [(a, b) for a, b in pairs if b.label and len(b.cells) > 1]
        self._pitch = median([b.box.y - a.box.y for a, b in sure] or [0])
        triples = zip(rows, rows[1:], rows[2:], strict=False)
        self._first_entries = {b for a, b, c in triples if self._heads_entries(a, b, c)}
        self._openings = {above for above, below in pairs if _opens(above, below)}
        self._ends_with_amounts = any(
            a.label and len(a.cells) > 1 and not a.has_amounts and b.numbers and not b.label
            for a, b in pairs
        )

    def split_bounded(self, band: list[TextRow]) -> list[Record]:
        """Between a row's own rules or padding, only a clear sign starts another."""
        records = [band[:1]]
        for row in band[1:]:
            if self._starts_anew(records[-1], row):
                records.append([])
            records[-1].append(row)
        return records

    def split_padded(self, parts: list[list[TextRow]]) -> list[Record]:
        """A part that has only lines of one cell may still belong to the row above it."""
        records: list[Record] = []
        for part in parts:
            is_lone = len({cell.first for row in part for cell in row.cells}) == 1
            may_join = records and (is_lone or _completes(records[-1], part))
            if may_join and self._goes_on(records[-1], part[0], None):
                records[-1] += part
            else:
                records += self.split_bounded(part)
        return records

    def split(self, band: list[TextRow]) -> list[Record]:
        records = [band[:1]]
        for row, following in zip(band[1:], [*band[2:], None], strict=False):
            if not self._goes_on(records[-1], row, following):
                records.append([])
            records[-1].append(row)
        return records

    def _heads_entries(self, name: TextRow, first: TextRow, second: TextRow) -> bool:
        """Whether a lone label names a section, and is not the first line of the next label."""
        if len(name.cells) > 1 or not (name.label and first.label and second.label):
            return False
        if not (first.has_amounts and second.has_amounts) or self._reads_on(
            name.label, first.label
        ):
            return False
        own, one, other = (label.box.left for label in (name.label, first.label, second.label))
        are_indented = abs(one - other) < self._tighter < one - own
        last, word = name.label.phrases[-1].words[-1], first.label.phrases[0].words[0]
        room = (first.cells[1].box.left - last.box.right - word.box.width) / self._size
        is_whole = last.text.islower() and first.label.starts_afresh and room > AMPLE_ROOM
        return are_indented or is_whole or not self._is_full(name.label, first.label)

    def _starts_anew(self, record: Record, row: TextRow) -> bool:
        above = record[-1]
        if self._overlap(above, row):
            return _repeats_number(record, row) and len(row.cells) >= len(above.cells)
        if _repeats_number(record, row):
            return True
        if self._is_section(above) != self._is_section(row):
            return row.cells[0].starts_afresh
        labels = [other.label for other in record if other.label]
        if not (row.label and labels):
            return False
        is_blank = row.box.top - above.box.bottom > BLANK_LINE * self._size
        if is_blank and row.label.starts_afresh and len(row.cells) > 2:
            return True
        are_labels = all(len(other.cells) == 1 for other in record)
        is_after_amounts = len(row.cells) == 1 and any(other.numbers for other in record)
        if (are_labels and row.numbers) or is_after_amounts:
            return _is_closed(labels[-1], row.label)
        return not self._is_gridded and self._is_unforced(above, row)

    def _is_unforced(self, above: TextRow, row: TextRow) -> bool:
        """Whether a labelled line starts afresh in each cell, though the line above had room."""
        if not (above.label and len(row.cells) > 1):
            return False
        pairs = [(a, b) for a in above.cells for b in row.cells if a.first == b.first]
        are_fresh = all(b.starts_afresh and not self._wraps(a, b) for a, b in pairs)
        return are_fresh and not self._is_full(*pairs[0])

    def _goes_on(self, record: Record, row: TextRow, following: TextRow | None) -> bool:
        last, size = record[-1], self._size
        if self._overlap(last, row):
            is_last_line = len(row.cells) < len(last.cells) and len(record) > 1
            return is_last_line or not _repeats_number(record, row)
        if row.box.top - last.box.bottom > LINE_GAP * size or _repeats_number(record, row):
            return False
        if row in self._openings or (row in self._first_entries and len(record) == 1):
            return False
        if last in self._openings:
            return True
        if self._is_section(last) or self._is_section(row):
            return not row.cells[0].starts_afresh
        step = row.box.y - last.box.y
        leads_on = following and following.box.y - row.box.y < step - self._tighter
        if following and leads_on and self._overlap(row, following):
            return False  # it is the first line of a cell that is centred on the next row
        above = {cell.first: cell for other in record for cell in other.cells}
        has_amounts = any(other.has_amounts for other in record)
        is_tight = step < self._pitch - self._tighter
        if not row.label:
            if has_amounts and (row.numbers or self._ends_with_amounts):
                # A cell of words may end with a number, alone on its last line.
                is_wrapped = all(self._wraps(above.get(x.first), x) for x in row.cells)
                return (is_tight or is_wrapped) and not self._ends_with_amounts
            return self._fills_cells(above, row, is_tight)
        if 0 not in above:
            return False
        if _is_closed(above[0], row.label):
            return False
        if len(above) > 1 and len(row.cells) > 1:
            words = [cell for cell in row.cells if not cell.is_number]
            is_wrapped = is_tight or all(self._wraps(above.get(x.first), x) for x in words)
            return is_wrapped and not row.label.is_number and not (has_amounts and row.numbers)
        if len(above) == 1:
            return self._wraps(above[0], row.label) or (is_tight and is_wordy(above[0].phrases[-1]))
        is_forced = is_tight and self._is_full(above[0], row.label)
        return is_forced or self._reads_on(above[0], row.label)  # or it names the next section

    def _fills_cells(self, above: dict[int, Cell], row: TextRow, is_tight: bool) -> bool:
        """Whether a line without a label belongs to the cells above it."""
        if above.keys() == {0} and len(row.cells) > 1:
            return is_tight or not is_bold([above[0]])
        is_sparse = len(row.cells) == 1 or bool(row.numbers)
        return is_tight or is_sparse or any(self._wraps(above.get(x.first), x) for x in row.cells)

    def _overlap(self, above: TextRow, below: TextRow) -> bool:
        return below.box.y - above.box.y < OVERLAP * self._size

    def _is_section(self, row: TextRow) -> bool:
        return len(row.cells[0].columns) == self._width

    def _wraps(self, above: Cell | None, cell: Cell) -> bool:
        if above is None or _is_closed(above, cell):
            return False
        is_forced = is_wordy(above.phrases[-1], WRAPPED_LINE) and self._is_full(above, cell)
        return is_forced or self._reads_on(above, cell)

    def _reads_on(self, above: Cell, cell: Cell) -> bool:
        is_lower = not cell.starts_afresh or cell.phrases[0].text[0] == "("
        if is_lower and not self._is_lower_case and (cell.first == 0 or self._is_full(above, cell)):
            return True
        return bool(_OPEN_END.search(above.phrases[-1].text)) and not above.is_number

    def _is_full(self, above: Cell, cell: Cell) -> bool:
        """Whether the cell's first word would not have fitted on the line above."""
        needed = cell.phrases[0].words[0].box.width + WORD_ROOM * self._size
        return above.phrases[-1].box.right + needed > self._rights.get(above.first, 0)


def _opens(row: TextRow, below: TextRow) -> bool:
    """Whether it is the first line of a cell whose row has all else on its last line."""
    cell, *others = row.cells
    if others or row.label or row.numbers or not (below.label and below.has_amounts):
        return False
    rest = next((x for x in below.cells if x.first == cell.first), None)
    is_wrapped = cell.starts_afresh and is_wordy(cell.phrases[0], WRAPPED_LINE)
    return is_wrapped and rest is not None and not rest.starts_afresh


def _is_closed(above: Cell, cell: Cell) -> bool:
    """Whether the upper line is whole: it names a section, or has another weight."""
    is_section = above.phrases[-1].text.endswith(":")
    return is_section or (cell.starts_afresh and is_bold([above]) != is_bold([cell]))


def _completes(record: Record, part: list[TextRow]) -> bool:
    """Whether the part is one line, with the amounts that the record lacks."""
    return len(part) == 1 and part[0].has_amounts and not any(row.has_amounts for row in record)


def _repeats_number(record: Record, row: TextRow) -> bool:
    """Two numbers never share a cell."""
    return any(row.numbers & other.numbers for other in record)
