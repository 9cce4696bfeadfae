"""Groups the lines of a table's body into rows, by its rules, its padding or its wording."""

from bisect import bisect, bisect_left
from collections.abc import Callable
from itertools import pairwise

from pagefarm_workers.layout.tables.grid.cells import Cell, TextRow
from pagefarm_workers.layout.tables.grid.row_spans import span_centred_labels, span_open_borders
from pagefarm_workers.layout.tables.grid.wrapping import Wrapping
from pagefarm_workers.page.geometry import Box, runs
from pagefarm_workers.page.model import Rules

Band = list[TextRow]

PADDING, SCANNED_PADDING = 0.11, 0.4  # ems more between two rows than between a cell's lines
MOST_CROWDED = 0.3  # of the lines may share their band with other rows, if each row has its own
WIDE_ROW = 4  # cells


class _RowRules:
    def __init__(self, rules: Rules) -> None:
        self._ordered = sorted(rules.horizontal, key=lambda rule: rule.y)
        self._ys = [rule.y for rule in self._ordered]

    def between(self, above: TextRow, below: TextRow) -> list[Box]:
        return self._ordered[bisect(self._ys, above.box.y) : bisect_left(self._ys, below.box.y)]

    def are_unruled(self, above: TextRow, below: TextRow) -> bool:
        """A rule above a total may pass between the lines of its label."""
        cells = above.cells + below.cells
        return not any(x.shared_width(y.box) > 0 for x in self.between(above, below) for y in cells)


def is_ruled_by_row(rows: Band, rules: Rules) -> bool:
    """Whether few bands between rules have several labelled lines. The first may be a header."""
    bands = runs(rows, _RowRules(rules).are_unruled)
    return _are_rows(bands[1:] or bands, _has_labelled_lines)


def body_rows(rows: Band, rules: Rules, edges: list[float], size: float) -> list[list[Cell]]:
    """`edges` are the borders of the columns, the outer ones included."""
    row_rules = _RowRules(rules)
    bands = runs(rows, row_rules.are_unruled)
    is_gridded = any(rule.top < rows[-1].box.y < rule.bottom for rule in rules.vertical)
    wrapping = Wrapping(rows, size, is_gridded)
    has_rule_per_row = (len(bands) > 1 or is_gridded) and _are_rows(bands, _holds_records)
    if has_rule_per_row:
        groups = [group for band in bands for group in wrapping.split_bounded(band)]
    elif padded := _padded(bands, size):
        groups = [group for parts in padded for group in wrapping.split_padded(parts)]
    else:
        groups = [group for band in bands for group in wrapping.split(band)]
    grid = [_joined(group) for group in groups]
    borders = [row_rules.between(above[-1], below[0]) for above, below in pairwise(groups)]
    if has_rule_per_row:
        span_open_borders(grid, borders, edges)
    span_centred_labels(grid, borders, edges, size)
    return grid


def _are_rows(bands: list[Band], is_crowded: Callable[[Band], bool]) -> bool:
    return sum(map(len, filter(is_crowded, bands))) < MOST_CROWDED * sum(map(len, bands))


def _holds_records(band: Band, most_labelled: int = 2) -> bool:
    numbers = [column for row in band for column in row.numbers]
    return len(numbers) > len(set(numbers)) or _has_labelled_lines(band, most_labelled)


def _has_labelled_lines(band: Band, most: int = 2) -> bool:
    full = [row for row in band if row.label and row.label.starts_afresh and len(row.cells) > 1]
    afresh = [row for row in full if all(cell.starts_afresh for cell in row.cells)]
    is_wide = sum(len(row.cells) >= WIDE_ROW for row in afresh) > 1
    return len(full) > 2 or len(afresh) > most or is_wide


def _padded(bands: list[Band], size: float) -> list[list[Band]]:
    """Each band cut where its lines are further apart than those of a cell, if that gives rows."""
    lowest: dict[int, float] = {}
    gaps = []
    for cell in (cell for band in bands for row in band for cell in row.cells):
        gaps += [cell.box.top - lowest[cell.first]] if cell.first in lowest else []
        lowest[cell.first] = cell.box.bottom
    padding = PADDING if bands[0][0].cells[0].phrases[0].is_exact else SCANNED_PADDING
    limit = min((gap for gap in gaps if gap > -size / 4), default=0) + padding * size
    found = [runs(band, lambda a, b: b.box.top - a.box.bottom <= limit) for band in bands]
    wrapped = [part for parts in found for part in parts if len(part) > 1]
    crowded = sum(len(part) for part in wrapped if _holds_records(part, most_labelled=1))
    is_cut = any(len(parts) > 1 for parts in found)
    return found if is_cut and crowded < MOST_CROWDED * sum(map(len, wrapped)) else []


def _joined(group: Band) -> list[Cell]:
    cells: dict[int, Cell] = {}
    for cell in (cell for row in group for cell in row.cells):
        whole = cells.setdefault(cell.first, Cell(cell.first, cell.last, []))
        whole.phrases += cell.phrases
        whole.last = max(whole.last, cell.last)
    ordered = sorted(cells.values(), key=lambda cell: cell.first)
    for cell, following in pairwise(ordered):
        cell.last = min(cell.last, following.first - 1)
    return ordered
