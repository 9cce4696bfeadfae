"""Finds a sheet's tables, and the titles and notes that stand around them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pagefarm_core.model.blocks import plain_text
from pagefarm_workers.engines.office.sheets.cells import Value

_TALLEST_GAP = 2  # empty rows within a table
_LONGEST_LABEL = 8  # words
_SHORTEST_LIST = 4  # rows of one cell; fewer are the lines of a title


class Line:
    """The values of one row of the sheet, by their columns."""

    def __init__(self, number: int, values: dict[int, Value]) -> None:
        self.number, self.values = number, values
        self.left = min(values)
        self.first = values[self.left]

    @cached_property
    def right(self) -> int:
        return max(self.values)

    def gap_to(self, below: "Line") -> int:
        """Returns the number of empty rows between the two."""
        if below.number == self.number + 1:
            return 0
        return max(below.number - self.number - max(x.rows for x in self.values.values()), 0)

    @property
    def is_heading(self) -> bool:
        """Tells whether it has only text."""
        figures = [plain_text(x.spans) for x in self.values.values() if not x.is_text]
        return not figures


class Region(NamedTuple):
    lines: list[Line]
    is_table: bool


def regions(lines: list[Line]) -> Iterator[Region]:
    """Cuts the lines across, then each table down its empty columns, and so on in turn."""
    for region in _stacked(lines):
        parts = _side_by_side(region.lines) if region.is_table else []
        if len(parts) > 1:
            yield from (inner for part in parts for inner in regions(part))
        else:
            yield region


def column_groups(lines: list[Line]) -> list[range]:
    """Returns the runs of columns that empty columns separate. Merged cells bridge those."""
    used = {column for line in lines for column in line.values}
    reaches = {
        (x, x + v.columns) for line in lines for x, v in line.values.items() if v.columns > 1
    }
    groups: list[range] = []
    for start, stop in sorted(reaches | {(column, column + 1) for column in used}):
        if groups and start <= groups[-1].stop:
            groups[-1] = range(groups[-1].start, max(stop, groups[-1].stop))
        else:
            groups.append(range(start, stop))
    return groups


def _stacked(lines: list[Line]) -> Iterator[Region]:
    """A row with one cell waits, since only the next wider row tells whether it is in a table."""
    table: list[Line] = []
    waiting: list[Line] = []
    columns: set[int] = set()
    gap = 0  # the most empty rows in one place since the table's last line
    for above, line in pairwise([*lines[:1], *lines]):
        gap = max(gap if waiting else 0, above.gap_to(line))
        is_alone = len(line.values) == 1
        is_label = is_alone and line.first.is_text
        goes_on = table and not is_label and (not gap or _goes_on(table, columns, gap, line))
        if is_alone and not goes_on:
            waiting.append(line)
            continue
        if goes_on:
            table += [*waiting, line]
        else:
            # A heading over some of the columns is the header's first row, and no title.
            is_tier = waiting and not waiting[-1].gap_to(line) and _is_tier(waiting[-1], line)
            tier = [waiting.pop()] if is_tier else []
            yield from _closed(table, waiting)
            table, columns = [*tier, line], set()
        columns.update(line.values)
        waiting = []
    yield from _closed(table, waiting)


def _goes_on(table: list[Line], columns: set[int], gap: int, line: Line) -> bool:
    """Tells whether the table goes on below empty rows, or a new one starts."""
    if gap > _TALLEST_GAP or len(line.values.keys() - columns) > 1:
        return False
    return not line.is_heading


def _is_tier(above: Line, below: Line) -> bool:
    if above.first.columns == 1:
        return below.left < above.left <= below.right and not below.is_heading
    is_whole_width = above.left <= below.left and above.left + above.first.columns > below.right
    return below.left <= above.left <= below.right and above.left > 1 and not is_whole_width


def _closed(table: list[Line], waiting: list[Line]) -> Iterator[Region]:
    """Ends a table with the labels that touch it. The rest is text, or lists of one column."""
    kept = 0
    for line in waiting if table else ():
        if table[-1].gap_to(line) or (line.left <= table[-1].left and _is_prose(line)):
            break
        table.append(line)
        kept += 1
    if table:
        yield Region(table, True)
    runs: list[list[Line]] = []
    for line in waiting[kept:]:
        if not runs or runs[-1][-1].gap_to(line) or runs[-1][-1].left != line.left:
            runs.append([])
        runs[-1].append(line)
    for run in runs:
        is_list = len(run) >= _SHORTEST_LIST or not all(line.first.is_text for line in run)
        yield Region(run, len(run) > 1 and is_list and 2 * sum(map(_is_prose, run)) < len(run))


def _is_prose(line: Line) -> bool:
    text = plain_text(line.first.spans)
    return line.first.columns > 1 or len(text.split()) > _LONGEST_LABEL


def _side_by_side(lines: list[Line]) -> list[list[Line]]:
    if len(groups := column_groups(lines)) == 1:
        return [lines]
    group_of = {column: number for number, group in enumerate(groups) for column in group}
    parts: list[dict[int, dict[int, Value]]] = [{} for _ in groups]
    for line in lines:
        for column, value in line.values.items():
            parts[group_of[column]].setdefault(line.number, {})[column] = value
    return [[Line(row, part[row]) for row in sorted(part)] for part in parts]
