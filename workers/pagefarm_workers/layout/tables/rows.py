"""Groups the rows of text in a table's body into its rows of cells, which may hold several lines."""

import re
from bisect import bisect, bisect_left
from itertools import pairwise
from statistics import median

import numpy as np

from pagefarm_workers.layout.prose import is_wordy
from pagefarm_workers.layout.tables.cells import Cell, TextRow, is_bold
from pagefarm_workers.page.geometry import Box, runs, spans
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import starts_mid_sentence

# In ems.
OVERLAP = 0.75  # between the middles of lines whose cells are centred on each other
LINE_GAP = 0.9  # at most, between the lines of one cell
BLANK_LINE = 1
TIGHTER = 0.12  # by which the lines of a cell are closer than the rows, where that tells them apart
WORD_ROOM = 0.6  # that a word needs beyond its width to fit on a line
OFF_CENTRE = 0.35  # of a label from the middle of the rows that it spans
MOST_CROWDED = 0.3  # of the lines may share their band with other rows, if each row has a rule

_OPEN_END = re.compile(r"(?:[,&/(-]|\b(?:and|or|of|to|for|in|on|from|the|by|with|at|per|as))$")


def body_rows(
    rows: list[TextRow], rules: Rules, edges: list[float], size: float
) -> list[list[Cell]]:
    """`edges` are the borders of the columns, the outer ones included."""
    ordered = sorted(rules.horizontal, key=lambda rule: rule.y)
    ys = [rule.y for rule in ordered]

    def rules_between(above: TextRow, below: TextRow) -> list[Box]:
        return ordered[bisect(ys, above.box.y) : bisect_left(ys, below.box.y)]

    def are_unruled(above: TextRow, below: TextRow) -> bool:
        """A rule above a total may pass between the lines of its label."""
        between = rules_between(above, below)
        return not any(
            rule.shared_width(x.box) > 0 for rule in between for x in above.cells + below.cells
        )

    bands = runs(rows, are_unruled)
    wrapping = _Wrapping(rows, size, bool(rules.vertical))
    crowded = sum(len(band) for band in bands if _holds_records(band))
    has_rule_per_row = len(bands) > (0 if rules.vertical else 1) and crowded < MOST_CROWDED * len(
        rows
    )
    split = wrapping.split_ruled if has_rule_per_row else wrapping.split
    groups = [group for band in bands for group in split(band)]
    grid = [_joined(group) for group in groups]
    borders = [rules_between(above[-1], below[0]) for above, below in pairwise(groups)]
    if has_rule_per_row:
        _span_open_borders(grid, borders, edges)
    _span_centred_labels(grid, borders, edges, size)
    return grid


def _holds_records(band: list[TextRow]) -> bool:
    full = [row for row in band if row.label and _starts_afresh(row.label) and len(row.cells) > 1]
    afresh = [row for row in full if len(row.cells) > 3 and all(map(_starts_afresh, row.cells))]
    numbers = [column for row in band for column in row.numbers]
    return len(full) > 2 or len(afresh) > 1 or len(numbers) > len(set(numbers))


def _starts_afresh(cell: Cell) -> bool:
    text = cell.phrases[0].text
    return not starts_mid_sentence(text) or "@" in cell.phrases[0].words[0].text


class _Wrapping:
    """Decides which lines go on with the row above, from the habits of the whole table."""

    def __init__(self, rows: list[TextRow], size: float, is_gridded: bool) -> None:
        self._size, self._is_gridded = size, is_gridded
        self._width = max(max(row.cells[-1].last for row in rows) + 1, 2)
        self._rights: dict[int, float] = {}
        for cell in (cell for row in rows for cell in row.cells if len(cell.columns) == 1):
            self._rights[cell.first] = max(self._rights.get(cell.first, 0), cell.box.right)
        labels = [row.label for row in rows if row.label and len(row.cells) > 1]
        self._is_lower_case = 2 * sum(map(_starts_afresh, labels)) < len(labels)
        # Only a step up to a line that surely starts a row tells how far apart the rows are.
        steps = [b.box.y - a.box.y for a, b in pairwise(rows) if a.numbers & b.numbers] or [
            b.box.y - a.box.y for a, b in pairwise(rows) if b.label and len(b.cells) > 1
        ]
        self._pitch = median(steps or [0])
        self._ends_with_amounts = any(
            a.label and len(a.cells) > 1 and not a.numbers - {0} and b.numbers and not b.label
            for a, b in pairwise(rows)
        )

    def split_ruled(self, band: list[TextRow]) -> list[list[TextRow]]:
        """Where each row has its rules, only a clear sign starts another between them."""
        groups = [band[:1]]
        for above, row in pairwise(band):
            record = groups[-1]
            is_blank = row.box.top - above.box.bottom > BLANK_LINE * self._size
            is_new = is_blank and row.label and _starts_afresh(row.label) and len(row.cells) > 2
            is_section = all(len(x.cells) == 1 and x.label for x in record) and row.label
            is_section = is_section and row.numbers and _is_closed(above.cells[0], row.cells[0])
            is_section = (
                is_section
                or self._is_section(record, row)
                or (not self._is_gridded and self._is_unforced(above, row))
            )
            is_centred = row.box.y - above.box.y < OVERLAP * self._size and len(row.cells) < len(
                above.cells
            )
            if (
                (_repeats_number(record, row) and not is_centred)
                or (is_new and band[0].label)
                or is_section
            ):
                groups.append([])
            groups[-1].append(row)
        return groups

    def _is_section(self, record: list[TextRow], row: TextRow) -> bool:
        """Whether the row, or the lone line above it, names a section."""
        above = record[-1]
        if row.box.y - above.box.y < OVERLAP * self._size:
            return False
        if any(len(x.cells) == 1 and len(x.cells[0].columns) == self._width for x in (above, row)):
            return _starts_afresh(row.cells[0]) and above.cells[0].columns != row.cells[0].columns
        labels = [other.label for other in record if other.label]
        is_lone = len(row.cells) == 1 and any(other.numbers for other in record)
        return bool(is_lone and labels and row.label and _is_closed(labels[-1], row.label))

    def _is_unforced(self, above: TextRow, row: TextRow) -> bool:
        """Whether a labelled line starts afresh in each cell, though the line above had room."""
        if not (row.label and above.label and len(row.cells) > 1):
            return False
        pairs = [(a, b) for a in above.cells for b in row.cells if a.first == b.first]
        return all(
            _starts_afresh(b) and not self._wraps(a, b) for a, b in pairs
        ) and not self._is_full(*pairs[0])

    def split(self, band: list[TextRow]) -> list[list[TextRow]]:
        groups = [band[:1]]
        for row, following in zip(band[1:], [*band[2:], None], strict=False):
            if not self._goes_on(groups[-1], row, following):
                groups.append([])
            groups[-1].append(row)
        return groups

    def _goes_on(self, record: list[TextRow], row: TextRow, following: TextRow | None) -> bool:
        last, size = record[-1], self._size
        step = row.box.y - last.box.y
        if step < OVERLAP * size and len(row.cells) < len(last.cells) and len(record) > 1:
            return True
        if row.box.top - last.box.bottom > LINE_GAP * size or _repeats_number(record, row):
            return False
        if step < OVERLAP * size:
            return True
        if any(len(x.cells) == 1 and len(x.cells[0].columns) == self._width for x in (last, row)):
            return not _starts_afresh(row.cells[0])
        if following and following.box.y - row.box.y < min(OVERLAP * size, step - TIGHTER * size):
            return False  # it is the first line of a cell that is centred on the next row
        above = {cell.first: cell for other in record for cell in other.cells}
        has_amounts = any(other.numbers - {0} for other in record)
        is_tight = step < self._pitch - TIGHTER * size
        if not row.label:
            if has_amounts and (row.numbers or self._ends_with_amounts):
                return is_tight and not self._ends_with_amounts
            if len(above) == 1 and 0 in above and len(row.cells) > 1:
                return is_tight or not is_bold([above[0]])
            if any(len(cell.columns) > 1 and cell.first not in above for cell in row.cells):
                return False
            is_sparse = len(row.cells) == 1 or bool(row.numbers)
            return (
                is_tight or is_sparse or any(self._wraps(above.get(x.first), x) for x in row.cells)
            )
        if 0 not in above:
            return False
        if len(above) > 1 and len(row.cells) > 1:
            are_wrapped = all(
                self._wraps(above.get(x.first), x) for x in row.cells if not x.is_number
            )
            return (
                not row.label.is_number
                and (is_tight or are_wrapped)
                and not (has_amounts and row.numbers)
            )
        if _is_closed(above[0], row.label):
            return False
        if (
            len(above) > 1
            and following
            and following.label
            and following.box.y - row.box.y < step - TIGHTER * size
        ):
            return False
        if len(above) > 1:  # the rest of a label, or the name of the next section
            return self._reads_on(above[0], row.label) or (
                is_tight and self._is_full(above[0], row.label)
            )
        return self._wraps(above[0], row.label) or (is_tight and is_wordy(above[0].phrases[-1]))

    def _wraps(self, above: Cell | None, cell: Cell) -> bool:
        if above is None or _is_closed(above, cell):
            return False
        return self._reads_on(above, cell) or (
            is_wordy(above.phrases[-1], 4) and self._is_full(above, cell)
        )

    def _reads_on(self, above: Cell, cell: Cell) -> bool:
        is_lower = not _starts_afresh(cell) or cell.phrases[0].text[0] == "("
        if is_lower and not self._is_lower_case and (cell.first == 0 or self._is_full(above, cell)):
            return True
        return bool(_OPEN_END.search(above.phrases[-1].text)) and not above.is_number

    def _is_full(self, above: Cell, cell: Cell) -> bool:
        """Whether the cell's first word would not have fitted on the line above."""
        needed = cell.phrases[0].words[0].box.width + WORD_ROOM * self._size
        return above.phrases[-1].box.right + needed > self._rights.get(above.first, 0)


def _is_closed(above: Cell, cell: Cell) -> bool:
    """Whether the upper line is whole: it names a section, or has another weight."""
    is_section = above.phrases[-1].text.endswith(":")
    return is_section or (is_bold([above]) != is_bold([cell]) and _starts_afresh(cell))


def _repeats_number(record: list[TextRow], row: TextRow) -> bool:
    """Two numbers never share a cell."""
    return any(row.numbers & other.numbers for other in record)


def _joined(group: list[TextRow]) -> list[Cell]:
    cells: dict[int, Cell] = {}
    for cell in (cell for row in group for cell in row.cells):
        whole = cells.setdefault(cell.first, Cell(cell.first, cell.last, []))
        whole.phrases += cell.phrases
        whole.last = max(whole.last, cell.last)
    ordered = sorted(cells.values(), key=lambda cell: cell.first)
    for cell, following in pairwise(ordered):
        cell.last = min(cell.last, following.first - 1)
    return ordered


def _crossed(borders: list[list[Box]], edges: list[float]) -> np.ndarray:
    """For each column, whether a rule crosses it at each border between two rows."""
    middles = [(left + right) / 2 for left, right in pairwise(edges)]
    crossed = np.zeros((len(middles), len(borders)), bool)
    for y, border in enumerate(borders):
        for rule in border:
            crossed[bisect(middles, rule.left) : bisect_left(middles, rule.right), y] = True
    return crossed


def _span_open_borders(
    grid: list[list[Cell]], borders: list[list[Box]], edges: list[float]
) -> None:
    """Merges a column's cells vertically where the rule between two rows doesn't reach it."""
    crossed = _crossed(borders, edges)
    for column, is_open in enumerate(~crossed & crossed.any(axis=0)):
        for start, end in spans(is_open):
            found = _cells_in(grid, column, range(start, end + 1))
            is_one_text = all(not _starts_afresh(cell) for _, cell in found[1:]) or (
                len(found) < end + 1 - start
                and not any(cell.is_number for _, cell in found)
                and all(
                    a.box.bottom + a.phrases[0].size > b.box.top
                    for (_, a), (_, b) in pairwise(found)
                )
            )
            is_amount = (
                column and any(cell.is_number for _, cell in found) and not crossed[column].any()
            )
            if is_one_text and not is_amount:
                _span(grid, found, range(start, end + 1))


def _span_centred_labels(
    grid: list[list[Cell]], borders: list[list[Box]], edges: list[float], size: float
) -> None:
    """A label that stands alone between two rules, halfway down, is that of all the rows there."""
    for column, is_crossed in enumerate(_crossed(borders, edges)[:2]):
        for start, end in spans(~is_crossed):
            stack = range(start, end + 1)
            found = _cells_in(grid, column, stack)
            others = [cell.box.y for y in stack for cell in grid[y] if cell.first > column]
            if len(found) == 1 and others and found[0][1].rows == 1:
                if abs(found[0][1].box.y - (min(others) + max(others)) / 2) < size * OFF_CENTRE * 2:
                    _span(grid, found, stack)


def _cells_in(grid: list[list[Cell]], column: int, stack: range) -> list[tuple[int, Cell]]:
    return [(y, cell) for y in stack for cell in grid[y] if column in cell.columns]


def _span(grid: list[list[Cell]], found: list[tuple[int, Cell]], stack: range) -> None:
    if not found or any(len(cell.columns) > 1 or cell.rows > 1 for _, cell in found):
        return
    for y, cell in found:
        grid[y].remove(cell)
    phrases = [phrase for _, cell in found for phrase in cell.phrases]
    grid[stack[0]].append(Cell(cell.first, cell.first, phrases, len(stack)))
