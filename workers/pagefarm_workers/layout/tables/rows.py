"""Groups a table's rows of text into its rows of cells, which may hold several lines."""

from bisect import bisect, bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pagefarm_workers.layout.prose import is_wordy
from pagefarm_workers.page.geometry import Box, runs, spans
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import is_number, starts_mid_sentence


@dataclass
class Cell:
    first: int
    last: int
    phrases: list[Line]
    rows: int = 1

    @property
    def columns(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def is_number(self) -> bool:
        return all(is_number(phrase.text) for phrase in self.phrases)


@dataclass(frozen=True)
class TextRow:
    cells: list[Cell]
    box: Box

    @property
    def numbers(self) -> set[int]:
        return {cell.first for cell in self.cells if cell.is_number}

    @property
    def has_label(self) -> bool:
        return self.cells[0].first == 0 and _starts_afresh(self.cells[0])


def group_rows(
    rows: list[TextRow], rules: Rules, edges: list[float], size: float
) -> list[list[Cell]]:
    """`edges` are the borders of the columns, the outer ones included."""
    ordered = sorted(rules.horizontal, key=lambda rule: rule.y)
    ys = [rule.y for rule in ordered]

    def rules_between(above: TextRow, below: TextRow) -> list[Box]:
        return ordered[bisect(ys, above.box.y) : bisect_left(ys, below.box.y)]

    bands = runs(rows, lambda above, below: not rules_between(above, below))
    crowded = sum(len(band) for band in bands[1:] if _holds_records(band))
    has_rule_per_row = len(bands) > (1 if rules.vertical else 2) and crowded < 0.3 * len(rows)
    if has_rule_per_row:
        parts = [part for band in bands for part in _split_at_blanks(band, size)]
        groups = [group for part in parts for group in _split_at_numbers(part)]
        grid = [_joined(group) for group in groups]
        borders = [rules_between(above[-1], below[0]) for above, below in pairwise(groups)]
        _span_rows(grid, borders, edges)
        return grid
    has_heading = len(bands) > 1 and not any(row.numbers - {0} for row in bands[0])
    has_heading &= len(bands) > 1 and len(bands[0]) < sum(map(len, bands[1:])) + 3
    groups = _heading_rows(bands.pop(0), size) if has_heading else []
    groups += [record for band in bands for record in _records(band, size)]
    return [_joined(group) for group in groups]


def _holds_records(band: list[TextRow]) -> bool:
    full = [row for row in band if row.has_label and len(row.cells) > 1]
    afresh = [row for row in full if len(row.cells) > 3 and all(map(_starts_afresh, row.cells))]
    return len(full) > 2 or len(afresh) > 1 or len(_split_at_numbers(band)) > 1


def _starts_afresh(cell: Cell) -> bool:
    return not starts_mid_sentence(cell.phrases[0].text)


def _split_at_blanks(band: list[TextRow], size: float) -> list[list[TextRow]]:
    """Starts a new row after a blank line, if a label and more cells follow it."""

    def together(above: TextRow, below: TextRow) -> bool:
        is_blank = below.box.top - above.box.bottom > size
        return not (is_blank and below.has_label and len(below.cells) > 2 and band[0].has_label)

    return runs(band, together)


def _split_at_numbers(band: list[TextRow]) -> list[list[TextRow]]:
    """Starts a new row where a column has a second number: two never share a cell."""
    groups: list[list[TextRow]] = []
    for row in band:
        if not groups or any(row.numbers & other.numbers for other in groups[-1]):
            groups.append([])
        groups[-1].append(row)
    return groups


def _heading_rows(band: list[TextRow], size: float) -> list[list[TextRow]]:
    def wraps(above: TextRow, below: TextRow) -> bool:
        pairs = [(a.columns, b.columns) for a in above.cells for b in below.cells]
        same_columns = all(a == b for a, b in pairs if set(a) & set(b))
        return same_columns and below.box.top - above.box.bottom < 0.9 * size

    return runs(band, wraps)


def _records(band: list[TextRow], size: float) -> list[list[TextRow]]:
    """Groups lines into rows where there are no rules. A label or a number starts a row."""
    records: list[list[TextRow]] = []
    for row in band:
        record = records[-1] if records else []
        if record and _goes_on(record, row, size):
            record.append(row)
        else:
            records.append([row])
    return records


def _goes_on(record: list[TextRow], row: TextRow, size: float) -> bool:
    gap = row.box.top - record[-1].box.bottom
    if gap > 0.9 * size or any(row.numbers & other.numbers for other in record):
        return False
    if row.box.y - record[-1].box.y < 0.75 * size:
        return True  # cells of one and two lines, centred on each other
    if row.cells[0].first == 0 and len(row.cells) > 1:
        return not row.has_label and all(len(other.cells) == 1 for other in record)
    above = [cell for cell in record[-1].cells if cell.first == row.cells[0].first]
    ends_a_text = len(row.cells) == 1 and any(is_wordy(cell.phrases[0]) for cell in above)
    return not row.has_label and (not row.numbers or ends_a_text)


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


def _span_rows(grid: list[list[Cell]], borders: list[list[Box]], edges: list[float]) -> None:
    """Merges a column's cells vertically where the rule between two rows doesn't reach it."""
    middles = [(left + right) / 2 for left, right in pairwise(edges)]
    is_open = np.zeros((len(middles), len(borders)), bool)
    for y, border in enumerate(borders):
        is_open[:, y] = bool(border)
        for rule in border:
            is_open[bisect(middles, rule.left) : bisect_left(middles, rule.right), y] = False
    for column in range(len(middles)):
        for start, end in spans(is_open[column]):
            stack = range(start, end + 1)
            found = [(y, cell) for y in stack for cell in grid[y] if column in cell.columns]
            if not found or any(len(c.columns) > 1 for _, c in found):
                continue
            if sum(cell.is_number for _, cell in found) > 1:
                continue
            for y, cell in found:
                grid[y].remove(cell)
            phrases = [phrase for _, cell in found for phrase in cell.phrases]
            grid[stack[0]].append(Cell(column, column, phrases, len(stack)))
