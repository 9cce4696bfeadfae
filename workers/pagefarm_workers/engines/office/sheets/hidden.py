"""Finds the rows and columns of a sheet that are hidden, or that only separate others."""

from bisect import bisect_left
from typing import NamedTuple

from pagefarm_workers.engines.office.markup import Element, attribute, find_all, integer, is_true
from pagefarm_workers.engines.office.sheets.cells import LAST_COLUMN, Cells, Grid, Range
from pagefarm_workers.engines.office.source import Reading

_WIDEST_SPACER = 4.5  # characters


class Lines:
    """Numbers the rows, or the columns, as if the hidden ones were not there."""

    def __init__(self, hidden: set[int]) -> None:
        self.hidden, self._sorted = hidden, sorted(hidden)

    def place(self, number: int) -> int:
        """A hidden line has the place of the next that shows."""
        return number - bisect_left(self._sorted, number)

    def extent(self, first: int, count: int) -> int:
        return self.place(first + count) - self.place(first)


class Shown(NamedTuple):
    rows: Lines
    columns: Lines
    spacers: set[int]
    """These are the places of the columns that are too narrow to hold anything."""

    def hides(self, row: int, column: int) -> bool:
        return row in self.rows.hidden or column in self.columns.hidden


def shown_lines(cells: Cells) -> Shown:
    """Rows and columns that a filter or an outline has folded are data, and count as shown."""
    owners = [cells.root, *(table.root for table in cells.part.related("table"))]
    filters = [x for owner in owners for x in find_all(owner, "s:autoFilter[s:filterColumn]")]
    areas = [area for x in filters if (area := Range.parse(x.get("ref", "")))]
    rows = {row for row in cells.hidden_rows if not any(x.top < row <= x.bottom for x in areas)}
    if not areas and is_true(attribute(cells.root, "s:sheetPr", "filterMode")):
        rows.clear()  # an advanced filter leaves no other trace
    hidden: set[int] = set()
    narrow: set[int] = set()
    for column in find_all(cells.root, "s:cols/s:col"):
        first = integer(column.get("min"))
        numbers = range(max(first, 1), min(integer(column.get("max"), first), LAST_COLUMN) + 1)
        if is_true(column.get("hidden")) or not _width(column):
            hidden.update(() if integer(column.get("outlineLevel")) else numbers)
        elif _width(column) <= _WIDEST_SPACER:
            narrow.update(numbers)
    columns = Lines(hidden)
    return Shown(Lines(rows), columns, set(map(columns.place, narrow)))


def without_lines(rows: Grid, shown: Shown, source: Reading) -> Grid:
    """Returns the values by their places. A merged cell stays if any part of it shows."""
    if not (shown.rows.hidden or shown.columns.hidden):
        return rows
    kept: Grid = {}
    for row, values in rows.items():
        for column, value in values.items():
            height = shown.rows.extent(row, value.rows)
            width = shown.columns.extent(column, value.columns)
            if height and width:
                value = value._replace(rows=height, columns=width)
                kept.setdefault(shown.rows.place(row), {})[shown.columns.place(column)] = value
            else:
                source.hide("columns" if height else "rows")
    return kept


def _width(column: Element) -> float:
    try:
        return float(column.get("width", "inf"))
    except ValueError:
        return float("inf")
