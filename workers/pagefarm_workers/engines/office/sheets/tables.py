"""Makes a table of a region of a sheet, without its empty rows and columns."""

from bisect import bisect_left
from itertools import pairwise

from pagefarm_core.model.blocks import Cell, Row, Table
from pagefarm_workers.engines.office.sheets.regions import (
    TALLEST_HEADER,
    Line,
    column_groups,
    columns_of,
)


def table_of(lines: list[Line]) -> Table:
    rows, columns = [line.number for line in lines], columns_of(lines)
    header = _header_rows(lines, columns)
    for line in lines[: header - 1]:
        _spread_over_groups(line, column_groups(lines[header - 1 :]))
    free_from = [0] * len(columns)  # for each column: the first row that no merged cell covers
    table = Table()
    for y, line in enumerate(lines):
        cells: Row = []
        is_header = y < header
        for x, column in enumerate(columns):
            if free_from[x] > y:
                continue
            if (value := line.values.get(column)) is None:
                cells.append(Cell([], is_header=is_header))
            elif value.rows == value.columns == 1:
                cells.append(Cell(list(value.spans), 1, 1, is_header))
            else:
                width = bisect_left(columns, column + value.columns) - x
                height = bisect_left(rows, line.number + value.rows) - y
                free_from[x : x + width] = [y + height] * width
                cells.append(Cell(list(value.spans), width, height, is_header))
        table.rows.append(cells)
    return table


def _header_rows(lines: list[Line], columns: list[int]) -> int:
    """A header goes on while a row leaves columns unnamed, and the next has only headings."""
    named: set[int] = set()
    for count, (line, below) in enumerate(pairwise(lines[: TALLEST_HEADER + 1]), 1):
        named.update(column for column, value in line.values.items() if value.columns == 1)
        names_more = below.values.keys() - named - {columns[0]}
        if not (names_more and below.is_heading) or below is lines[-1]:
            return count
        is_grouped = any(value.columns > 1 for value in line.values.values())
        if not is_grouped and all(x.is_heading for x in lines[count + 1 : count + 3]):
            return count  # in a table of words, that row may as well be the first of the body
    return min(max(len(lines) - 1, 1), TALLEST_HEADER)


def _spread_over_groups(line: Line, groups: list[range]) -> None:
    """Where each run of columns between spacers has one heading, that heads the whole run."""
    if len(groups) < 2:
        return
    groups = [x for x in (groups[0][1:], *groups[1:]) if x]  # the first column has the labels
    owners = [[column for column in group if column in line.values] for group in groups]
    if len(groups) > 1 and all(len(own) == 1 and line.values[own[0]].rows == 1 for own in owners):
        for group, [column] in zip(groups, owners, strict=True):
            line.values[group.start] = line.values.pop(column)._replace(columns=len(group))
