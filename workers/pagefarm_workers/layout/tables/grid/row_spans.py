"""Finds the cells of a table's body that span several rows."""

from bisect import bisect, bisect_left
from itertools import pairwise

import numpy as np

from pagefarm_workers.layout.tables.grid.cells import Cell
from pagefarm_workers.page.geometry import Box, spans

Grid = list[list[Cell]]

OFF_CENTRE = 0.7  # ems, of a label from the middle of the rows that it spans
LABEL_COLUMNS = 2


def span_open_borders(grid: Grid, borders: list[list[Box]], edges: list[float]) -> None:
    """Merges a column's cells where the rule between two rows doesn't reach it.

    `borders` are the rules below each row, and `edges` the sides of the columns.
    """
    crossed = _crossed(borders, edges)
    for column, is_open in enumerate(~crossed & crossed.any(axis=0)):
        is_unruled = column and not crossed[column].any()
        for start, end in spans(is_open):
            stack = range(start, end + 1)
            cells = [cell for y in stack for cell in grid[y] if column in cell.columns]
            has_number = any(cell.is_number for cell in cells)
            is_one_block = len(cells) < len(stack) and not has_number and _are_close(cells)
            reads_on = not any(cell.starts_afresh for cell in cells[1:])
            if (reads_on or is_one_block) and not (has_number and is_unruled):
                _span(grid, cells, stack)


def span_centred_labels(
    grid: Grid, borders: list[list[Box]], edges: list[float], size: float
) -> None:
    """A label that stands alone between two rules, halfway down, is that of all the rows there."""
    for column, is_crossed in enumerate(_crossed(borders, edges)[:LABEL_COLUMNS]):
        for start, end in spans(~is_crossed):
            stack = range(start, end + 1)
            cells = [cell for y in stack for cell in grid[y] if column in cell.columns]
            ys = [cell.box.y for y in stack for cell in grid[y] if cell.first > column]
            is_lone = len(cells) == 1 and ys and max(ys) - min(ys) > OFF_CENTRE * size
            if is_lone and abs(cells[0].box.y - (min(ys) + max(ys)) / 2) < OFF_CENTRE * size:
                _span(grid, cells, stack)


def _crossed(borders: list[list[Box]], edges: list[float]) -> np.ndarray:
    """For each column, whether a rule crosses it at each border between two rows."""
    middles = [(left + right) / 2 for left, right in pairwise(edges)]
    crossed = np.zeros((len(middles), len(borders)), bool)
    for y, border in enumerate(borders):
        for rule in border:
            crossed[bisect(middles, rule.left) : bisect_left(middles, rule.right), y] = True
    return crossed


def _are_close(cells: list[Cell]) -> bool:
    return all(a.box.bottom + a.phrases[0].size > b.box.top for a, b in pairwise(cells))


def _span(grid: Grid, cells: list[Cell], stack: range) -> None:
    if not cells or any(len(cell.columns) > 1 or cell.rows > 1 for cell in cells):
        return
    merged, column = set(cells), cells[0].first
    for y in stack:
        grid[y] = [cell for cell in grid[y] if cell not in merged]
    phrases = [phrase for cell in cells for phrase in cell.phrases]
    grid[stack[0]].append(Cell(column, column, phrases, len(stack)))
