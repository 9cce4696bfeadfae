"""Makes a table of a region of a sheet, without its empty rows and columns."""

from bisect import bisect_left

from pagefarm_core.model.blocks import Cell, Row, Table
from pagefarm_workers.engines.office.sheets.regions import Line


def columns_of(lines: list[Line]) -> list[int]:
    return sorted({column for line in lines for column in line.values})


def table_of(lines: list[Line]) -> Table:
    rows, columns = [line.number for line in lines], columns_of(lines)
    header = 1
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
