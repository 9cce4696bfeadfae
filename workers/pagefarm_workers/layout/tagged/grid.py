"""Puts a tagged table's cells on a grid, and checks that the page shows that grid."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress, pairwise, product
from statistics import median

from pagefarm_workers.layout.elements import TableCell
from pagefarm_workers.layout.tables.grid.cells import needed_places
from pagefarm_workers.layout.tables.values import CURRENCY_SIGN, is_amount, is_value
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, merged, rows_of

_OPENING_SIGN = re.compile(rf"{CURRENCY_SIGN.pattern}\(?|\(")
_CLOSING_SIGN = re.compile(r"\)?%\)?|\)")
_MAX_PLACES = 50_000  # rows times columns
_ROW_OVERLAP = 0.5  # ems, as are the next two
_TAB_GAP = 2.0
_WORD_SPACE = 0.4
_MOST_TIGHT_CELLS = 0.3  # of the pairs of neighbours


@dataclass(eq=False)
class Cell:
    lines: list[Line]
    is_header: bool
    rows: range
    columns: range

    @property
    def box(self) -> Box:
        return union(line.box for line in self.lines)

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def is_amount(self) -> bool:
        return is_amount(self.text)


Grid = list[list[Cell]]
"""The cells that start in each row. It has no rows or columns without text."""


def grid_of(rows: list[list[TableCell]]) -> Grid | None:
    """Returns None if the cells don't fit on one."""
    grid: Grid = []
    taken: list[set[int]] = [set() for _ in rows]
    for y, row in enumerate(rows):
        own, x = [], 0
        for cell in row:
            while x in taken[y]:
                x += 1
            down, across = range(y, min(y + cell.rows, len(rows))), range(x, x + cell.columns)
            if len(rows) * across.stop > _MAX_PLACES:
                return None
            for other in down:
                taken[other].update(across)
            own.append(Cell(cell.lines, cell.is_header, down, across))
        _attach_signs(own)
        grid.append([cell for cell in own if cell.lines])
    width = max(map(len, taken))
    is_short = [len(places) < width for places in taken]
    if any(is_short) and not _place_short_rows(grid, is_short):
        return None
    cells = [cell for row in grid for cell in row]
    places = [at for cell in cells for at in product(cell.rows, cell.columns)]
    return _compact(cells) if len(places) == len(set(places)) else None


def _place_short_rows(grid: Grid, is_short: list[bool]) -> bool:
    """Chromium leaves out empty cells, and Word the spans. Returns whether all cells fit."""
    placed = [cell for row, flag in zip(grid, is_short, strict=True) if not flag for cell in row]
    columns, waiting = sorted({0, *_bands(placed)}), []
    for row in compress(grid, is_short):
        if len(row) != len(columns):
            waiting.append(row)
            continue
        for cell, x in zip(row, columns, strict=True):
            cell.columns = range(x, x + 1)
        placed += row
    bands = _bands(placed)
    if not all(_place_by_position(row, bands) for row in waiting):
        return False
    # Which columns a heading spans can't be told from the place of its words.
    return not is_short[0] or {x for cell in grid[0] for x in cell.columns} >= {*columns[1:]}


def _bands(cells: list[Cell]) -> dict[int, Box]:
    """The box of the text in each column that has any, from left to right."""
    boxes: dict[int, list[Box]] = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: len(cell.columns)):
        if len(cell.columns) == 1 or boxes.keys().isdisjoint(cell.columns):
            boxes[cell.columns[-1]].append(cell.box)
    return {x: union(boxes[x]) for x in sorted(boxes)}


def _place_by_position(row: list[Cell], bands: dict[int, Box]) -> bool:
    free = 0
    for cell in row:
        box = cell.box
        if not (met := [x for x, band in bands.items() if band.shared_width(box) > 0]):
            return False
        start = min(met[0], max(free, met[-1] + 1 - len(cell.columns)))
        cell.columns = range(start, max(met[-1] + 1, start + len(cell.columns)))
        free = cell.columns.stop
    return True


def _attach_signs(row: list[Cell]) -> None:
    """Filings give `$`, `%` and `)` cells of their own, only to line up the digits."""
    for before, after in pairwise([cell for cell in row if cell.lines]):
        if _OPENING_SIGN.fullmatch(before.text) and is_value(after.text):
            after.lines = [merged([*before.lines, after.lines[0]]), *after.lines[1:]]
            before.lines = []
    for before, after in pairwise([cell for cell in row if cell.lines]):
        if _CLOSING_SIGN.fullmatch(after.text) and before.is_amount:
            before.lines = [*before.lines[:-1], merged([before.lines[-1], *after.lines])]
            after.lines = []


def _compact(cells: list[Cell]) -> Grid:
    """Leaves out the rows and columns that are only spacers."""
    rows = needed_places([x.rows for x in cells])
    columns = needed_places([x.columns for x in cells])
    grid: Grid = [[] for _ in rows]
    for cell in cells:
        cell.rows, cell.columns = (
            range(bisect_left(kept, span.start), bisect_left(kept, span.stop))
            for kept, span in ((rows, cell.rows), (columns, cell.columns))
        )
        grid[cell.rows.start].append(cell)
    return grid


def width_of(grid: Grid) -> int:
    return max((cell.columns.stop for row in grid for cell in row), default=0)


def table_rows(grid: Grid, header_rows: int) -> list[list[TableCell]]:
    """Returns the rows with their empty cells."""
    width = width_of(grid)
    cells = {at: cell for row in grid for cell in row for at in product(cell.rows, cell.columns)}
    rows: list[list[TableCell]] = [[] for _ in grid]
    for y, x in product(range(len(grid)), range(width)):
        if not (cell := cells.get((y, x))):
            rows[y].append(TableCell([], is_header=y < header_rows))
        elif (y, x) == (cell.rows.start, cell.columns.start):
            rows[y].append(
                TableCell(cell.lines, len(cell.columns), len(cell.rows), y < header_rows)
            )
    return rows


def lines_up(grid: Grid) -> bool:
    """Whether the page shows these rows and columns, and no further ones inside the cells."""
    if _is_cut_prose(grid) or any(map(_hides_cells, grid)):
        return False
    return _rows_line_up(grid) and _columns_line_up(grid)


def _is_cut_prose(grid: Grid) -> bool:
    """Programs that tag by guesswork make a table of text whose spaces happen to line up."""
    pairs = [(a.lines[0], b.lines[0]) for row in grid for a, b in pairwise(row)]
    tight = sum(b.box.left - a.box.right < _WORD_SPACE * a.size for a, b in pairs)
    return tight > _MOST_TIGHT_CELLS * len(pairs)


def _rows_line_up(grid: Grid) -> bool:
    rows = ([line for cell in row if len(cell.rows) == 1 for line in cell.lines] for row in grid)
    boxes = [(union(line.box for line in row), row[0].size) for row in rows if row]
    return all(b.top > a.bottom - _ROW_OVERLAP * size for (a, size), (b, _) in pairwise(boxes))


def _columns_line_up(grid: Grid) -> bool:
    cells = [(cell.columns, cell.box) for row in grid for cell in row]
    columns = defaultdict(list)
    for span, box in cells:
        if len(span) == 1:
            columns[span.start].append(box)
    bands = {x: Box(*map(median, zip(*columns[x], strict=True))) for x in sorted(columns)}
    if any(a.x >= b.x for a, b in pairwise(bands.values())):
        return False
    for span, box in cells:
        before, after = bands.get(span.start - 1), bands.get(span.stop)
        is_off = (before and box.x < before.right) or (after and box.x > after.left)
        is_anchored = any(box.shared_width(bands[x]) > 0 for x in span if x in bands)
        if is_off and not is_anchored:
            return False
    return True


def _hides_cells(row: list[Cell]) -> bool:
    """Authors stack the amounts of several rows in one cell, or part them with tabs."""
    stacked = 0
    for cell in row:
        lines = [merged(part) for part in rows_of(cell.lines)] if cell.lines[1:] else cell.lines
        stacked += max(sum(is_amount(line.text) for line in lines) - 1, 0)
        for line in lines:
            for a, b in pairwise(line.words):
                is_apart = b.box.left - a.box.right > _TAB_GAP * line.size
                if is_apart and is_amount(b.text) and not _OPENING_SIGN.fullmatch(a.text):
                    return True
    return stacked > 1
