"""Finds a sheet's tables, and the titles and notes that stand around them."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pagefarm_core.model.blocks import plain_text
from pagefarm_workers.engines.office.sheets.cells import Grid, Value
from pagefarm_workers.engines.office.sheets.number_formats import is_date_format
from pagefarm_workers.page.geometry import runs

TALLEST_HEADER = 3  # rows
_TALLEST_GAP = 2  # empty rows within a table
_WIDEST_GAP = 3  # empty columns within a table
_LONGEST_PREAMBLE = 12  # rows
_LONGEST_LABEL = 8  # words
_SHORTEST_LIST = 4  # rows of one cell; fewer are the lines of a title
_DIGIT = re.compile("[0-9]")
_YEAR = re.compile(r"(19|20)\d\d")
_NOTE = re.compile(r"(?i)[*†‡]|\(?\w\)|\[\w\]|(notes?|sources?)\s*\d*\s*:")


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
        """Tells whether it has only words, or words and a run of years."""
        figures = [plain_text(x.spans) for x in self.values.values() if not x.is_text]
        if not all(map(_YEAR.fullmatch, figures)):
            return False
        steps = {abs(int(one) - int(other)) for one, other in pairwise(figures)}
        return not figures or (bool(steps) and steps <= {0, 1})

    @property
    def is_bold(self) -> bool:
        return all(value.style.is_bold for value in self.values.values())


class Region(NamedTuple):
    lines: list[Line]
    is_table: bool


def lines_of(grid: Grid) -> list[Line]:
    return [Line(row, grid[row]) for row in sorted(grid) if grid[row]]


def columns_of(lines: list[Line]) -> list[int]:
    return sorted({column for line in lines for column in line.values})


def regions(lines: list[Line], spacers: set[int]) -> Iterator[Region]:
    """Cuts the lines across, then each table down its empty columns, and so on in turn."""
    for region in _stacked(lines):
        parts = _side_by_side(region.lines, spacers) if region.is_table else []
        parts = _cut_above_header(region.lines) if len(parts) == 1 else parts
        if len(parts) > 1:
            yield from (inner for part in parts for inner in regions(part, spacers))
        else:
            yield region


def column_groups(lines: list[Line]) -> list[range]:
    """Returns the runs of columns that empty columns separate. Merged cells bridge those."""
    reaches = {
        (x, x + v.columns) for line in lines for x, v in line.values.items() if v.columns > 1
    }
    groups: list[range] = []
    for start, stop in sorted(reaches | {(column, column + 1) for column in columns_of(lines)}):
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
    if len(line.values) == 1:
        return line.left in columns
    if len(table) == 1:
        return table[0].is_heading or not line.is_heading
    if _is_like_header(line, table[0]) or _has_dates_for_numbers(line, table[-1]):
        return False
    # In a table of words, only its type tells a header from any other row.
    return not line.is_heading or (table[-1].is_heading and table[0].is_bold and not line.is_bold)


def _has_dates_for_numbers(line: Line, above: Line) -> bool:
    def kinds(row: Line) -> set[bool]:
        figures = (value for value in row.values.values() if not value.is_text)
        return {is_date_format(value.style.number_format) for value in figures}

    return kinds(line) == {True} and kinds(above) == {False}


def _is_like_header(line: Line, header: Line) -> bool:
    """The same table for another period has the same headings, but for their digits."""
    own, first = (
        [_DIGIT.sub("0", plain_text(value.spans)) for value in x.values.values()]
        for x in (line, header)
    )
    return own == first and any(map(str.isalpha, "".join(own)))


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
        is_spread = (
            len(table) == 1 and table[0].right - table[0].left >= 2 * len(table[0].values) - 2
        )
        yield Region(table, not is_spread)  # as a title and a date are
    for run in runs(waiting[kept:], lambda a, b: a.left == b.left and not a.gap_to(b)):
        is_list = len(run) >= _SHORTEST_LIST or not all(line.first.is_text for line in run)
        yield Region(run, len(run) > 1 and is_list and 2 * sum(map(_is_prose, run)) < len(run))


def _is_prose(line: Line) -> bool:
    text = plain_text(line.first.spans)
    return line.first.columns > 1 or len(text.split()) > _LONGEST_LABEL or bool(_NOTE.match(text))


def _side_by_side(lines: list[Line], spacers: set[int]) -> list[list[Line]]:
    if len(groups := column_groups(lines)) == 1:
        return [lines]
    group_of = {column: number for number, group in enumerate(groups) for column in group}
    parts: list[Grid] = [{} for _ in groups]
    for line in lines:
        for column, value in line.values.items():
            parts[group_of[column]].setdefault(line.number, {})[column] = value
    tables = parts[:1]
    for (before, group), part in zip(pairwise(groups), parts[1:], strict=True):
        if _stands_apart(tables[-1], part, range(before.stop, group.start), spacers):
            tables.append(part)
        else:
            for row, values in part.items():
                tables[-1].setdefault(row, {}).update(values)
    return [lines_of(table) for table in tables]


def _cut_above_header(lines: list[Line]) -> list[list[Line]]:
    """Cuts off rows such as `Account: 123`, which stand right above a header of all columns."""
    width = len(columns_of(lines))
    at = next((at for at, x in enumerate(lines[:_LONGEST_PREAMBLE]) if len(x.values) == width), 0)
    if not (at and width > 2 and lines[at].is_heading):
        return [lines]
    is_marked = lines[at].is_bold or not all(x.is_heading for x in lines[at + 1 : at + 3])
    is_tier = at < TALLEST_HEADER and (
        lines[0].left > lines[at].left
        or 2 * len(lines[0].values) > width + 1
        or any(value.rows * value.columns > 1 for value in list(lines[0].values.values())[1:])
    )
    return [lines[:at], lines[at:]] if is_marked and not is_tier else [lines]


def _stands_apart(left: Grid, right: Grid, gap: range, spacers: set[int]) -> bool:
    """Figures belong to the labels at their left, unless they have labels or rows of their own."""
    shared = sum(row in left for row in right)
    if len(gap) > _WIDEST_GAP or 2 * shared < len(right):
        return True
    if len(right) == 1 < len(left):  # a remark beside the table, or its last heading
        [(row, values)] = right.items()
        return row != min(left) and all(value.is_text for value in values.values())
    if any(max(map(len, part.values())) == 1 for part in (left, right)):
        return False
    if shared == len(right) == len(left) and spacers.issuperset(gap):
        return False
    firsts = [values[gap.stop] for values in list(right.values())[1:] if gap.stop in values]
    labels = sum(x.is_text and any(map(str.isalpha, plain_text(x.spans))) for x in firsts)
    return 2 * labels > len(firsts) or max(right) > max(left) + 1
