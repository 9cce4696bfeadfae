"""Puts a table's text into cells."""

import re
from bisect import bisect
from dataclasses import dataclass, replace
from itertools import pairwise, product

from pagefarm_workers.layout.elements import Table, TableCell
from pagefarm_workers.layout.pictures.formulas import has_stacked_formula
from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.grid.cells import Cell, TextRow
from pagefarm_workers.layout.tables.grid.columns import (
    anchor,
    cut_at_column_starts,
    in_use,
    separators_of,
)
from pagefarm_workers.layout.tables.grid.header import header_length, lattice_header
from pagefarm_workers.layout.tables.grid.headings import header_rows
from pagefarm_workers.layout.tables.grid.lattice import HEADER_ROWS, lattice_rows
from pagefarm_workers.layout.tables.grid.rows import body_rows, is_ruled_by_row
from pagefarm_workers.layout.tables.phrases import box_of, crossing_xs, cut_at
from pagefarm_workers.layout.tables.values import is_amount
from pagefarm_workers.page.box_index import ENDLESS, BoxIndex
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, merged, rows_of, typical_size
from pagefarm_workers.page.model import Rules

# In ems.
OFF_CENTRE = 0.5  # of a section's name from the table's middle
TALL_LINE = 1.25
OVERHANG = 0.6  # of a phrase beyond its column
RULE_REACH = 10  # within which a cell's sides are sought first
MOSTLY_AMOUNTS = 1.5  # times the cells with words

_LOOK_ALIKES = str.maketrans("Oo。\u3007lI|一—_", "0000111---")
_SPLIT_NUMBER = re.compile(r"(?<=\d[.,]) (?=\d)")


@dataclass(frozen=True)
class Grid:
    rows: list[list[Cell]]
    """A cell that spans rows is in the first of them."""
    numeric: list[bool]
    """For each column, whether it holds amounts."""
    header: int
    """How many of the rows are the header."""
    is_lattice: bool = False
    """Rules enclose each of its cells."""

    @property
    def is_table(self) -> bool:
        is_boxed = self.is_lattice and max(map(len, self.rows)) > 2
        return is_boxed or self.full_rows >= 2 or (self.full_rows > 0 and len(self.rows) > 2)

    @property
    def full_rows(self) -> int:
        return sum(len(row) > 1 for row in self.rows)

    @property
    def has_headings(self) -> bool:
        """A bold total at the top is no header."""
        cells = [cell for row in self.rows[: self.header] for cell in row]
        return 2 * sum(cell.is_amount for cell in cells) < len(cells)

    def may_head(self, body: "Grid") -> bool:
        """Whether it is a few rows of words, with about as many columns as the other."""
        has_amounts = any(cell.is_amount for row in self.rows for cell in row)
        is_as_wide = len(self.numeric) > 2 and abs(len(self.numeric) - len(body.numeric)) <= 2
        return len(self.rows) <= HEADER_ROWS and is_as_wide and not has_amounts

    def table(self, box: Box) -> Table:
        numeric, headings = self.numeric, self.header
        taken: set[tuple[int, int]] = set()
        rows: list[list[TableCell]] = [[] for _ in self.rows]
        for y, row in enumerate(self.rows):
            cells = {cell.first: cell for cell in row}
            for x in range(len(numeric)):
                if (y, x) not in taken:
                    cell = cells.get(x) or Cell(x, x, [])
                    taken.update(product(range(y, y + cell.rows), cell.columns))
                    lines = (
                        _as_number(cell.phrases) if numeric[x] and y >= headings else cell.phrases
                    )
                    rows[y].append(TableCell(lines, len(cell.columns), cell.rows, y < headings))
        is_scrambled = any(has_stacked_formula(cell.lines) for row in rows for cell in row)
        return Table(box, rows, is_scrambled)


def _as_number(lines: list[Line]) -> list[Line]:
    """Mends OCR's reading of a cell among numbers. Alone, a scanned 0 can't be told from an O."""
    if not lines or lines[0].is_exact:
        return lines
    line = merged(lines)
    text = line.text
    text = text.translate(_LOOK_ALIKES) if len(text) == 1 else _SPLIT_NUMBER.sub("", text)
    least_sure = min(line.words, key=lambda word: word.confidence)
    mended = line.with_words([least_sure._replace(text=text, box=line.box, parts=())])
    return lines if text == line.text else [mended]


def build_grid(lines: list[Line], box: Box, free: FreeLines) -> Grid:
    size = typical_size(lines)
    rules = free.rules.within(box.grown(size, 0))
    verticals = Rules([], [rule for rule in rules.vertical if rule.shared_height(box) > size])
    lines = [_on_one_side(x, rules, size) if x.box.height > TALL_LINE * size else x for x in lines]
    rows = [*map(free.phrases, _text_rows(lines))]
    whole, rows = rows, cut_at_column_starts(rows, size)
    separators = separators_of(rows, verticals.vertical, box, size)
    rows = [[part for phrase in row for part in cut_at(phrase, separators)] for row in rows]
    separators = in_use(separators, rows, size)
    placed = [TextRow(_cells(row, separators, verticals), box_of(row)) for row in rows]
    ruled = lattice_rows(whole, rules, separators, box, size)
    if ruled and is_ruled_by_row(placed, rules):
        numeric = _numeric_columns(ruled, max(row.cells[-1].last for row in ruled) + 1)
        length = lattice_header(ruled, rules, numeric)
        return Grid([row.cells for row in ruled], numeric, length, is_lattice=True)
    edges = [box.left, *separators, box.right]
    numeric = _numeric_columns(placed, len(edges) - 1)
    length = header_length(placed, rules, numeric)
    head, body = placed[:length], placed[length:]
    _span_sections(body, numeric, box, size)
    header = header_rows(head, rules, _extents(body, edges), size)
    records = body_rows(body, rules, edges, size) if body else []
    return Grid([*header, *records], numeric, len(header))


def _span_sections(rows: list[TextRow], numeric: list[bool], box: Box, size: float) -> None:
    """A lone phrase that is centred on the table names a section, unless it is a wrapped line."""
    for number, row in enumerate(rows):
        cell, *others = row.cells
        is_centred = abs(row.box.x - box.x) < OFF_CENTRE * size and row.box.left > box.left + size
        if others or cell.is_number or not is_centred:
            continue
        beside = (rows[n].box for n in (number - 1, number + 1) if 0 <= n < len(rows))
        is_clear = all(other.shared_height(row.box) <= 0 for other in beside)
        if is_clear and (not cell.first or len(cell.columns) > 1 or numeric[cell.first]):
            cell.first, cell.last = 0, len(numeric) - 1


def _numeric_columns(rows: list[TextRow], width: int) -> list[bool]:
    """What stands above a column's first number doesn't count."""
    amounts, words = [0] * width, [0] * width
    for cell in (cell for row in rows for cell in row.cells if len(cell.columns) == 1):
        is_counted = amounts[cell.first] > 0 or any(map(str.isdigit, cell.phrases[0].text))
        amounts[cell.first] += is_counted and cell.is_amount
        words[cell.first] += bool(amounts[cell.first]) and not cell.is_number
    return [count > MOSTLY_AMOUNTS * others for count, others in zip(amounts, words, strict=True)]


def _extents(rows: list[TextRow], edges: list[float]) -> list[Box]:
    """The box of each column's text."""
    boxes: list[list[Box]] = [[] for _ in edges[1:]]
    for cell in (cell for row in rows for cell in row.cells if len(cell.columns) == 1):
        boxes[cell.first].append(cell.box)
    return [
        union(own or [Box(a, 0, b, 0)]) for own, (a, b) in zip(boxes, pairwise(edges), strict=True)
    ]


def _on_one_side(line: Line, rules: Rules, size: float) -> Line:
    """OCR's box of a cell may take in a dash from beyond a rule, and so span two rows."""
    box = line.box
    if line.is_exact or line.vertical:
        return line
    if (rule := next(filter(box.shared_area, rules.horizontal_at(box)), None)) is None:
        return line
    side = box._replace(top=rule.y) if rule.y < box.y else box._replace(bottom=rule.y)
    words = [word._replace(box=word.box.clipped(side)) for word in line.words]
    return replace(line, words=words, size=size)


def _text_rows(lines: list[Line]) -> list[list[Line]]:
    """Groups the text into rows. Vertical headings share one row, however long each is."""
    rows = rows_of(line for line in lines if not line.vertical)
    vertical = sorted((line for line in lines if line.vertical), key=lambda line: line.box.y)
    rows += runs(vertical, lambda one, other: one.box.shared_height(other.box) > 0)
    return sorted(rows, key=lambda row: row[0].box.y)


def _cells(row: list[Line], separators: list[float], verticals: Rules) -> list[Cell]:
    cells: list[Cell] = []
    index = BoxIndex(row)
    for phrase in row:
        first, last = _columns(phrase, index, separators, verticals)
        if cells and first <= cells[-1].first < last:
            first = cells[-1].first + 1  # a heading that is wider than its column
        if cells and first <= cells[-1].first:
            cells[-1].phrases.append(phrase)
        else:
            cells.append(Cell(first, last, [phrase]))
    for cell, following in pairwise(cells):
        cell.last = min(cell.last, following.first - 1)
    return cells


def _columns(
    phrase: Line, row: BoxIndex[Line], separators: list[float], verticals: Rules
) -> tuple[int, int]:
    box = phrase.box
    if is_amount(phrase.text) or phrase.vertical:
        return (column := bisect(separators, anchor(phrase))), column
    if (room := _between_rules(box, verticals)) and len(row.held_by(room)) == 1:
        box = room  # alone between two rules, it heads all the columns there
    slack = min(OVERHANG * phrase.size, box.width / 2)
    return bisect(separators, box.left + slack), bisect(separators, box.right - slack)


def _between_rules(box: Box, verticals: Rules) -> Box | None:
    """The box, widened to the next rule on each side. Those of a cell are found close by."""
    for reach in (RULE_REACH * box.height, ENDLESS) if verticals.vertical else ():
        xs = crossing_xs(verticals.vertical_at(box.grown(reach, 0)), box.y)
        left, right = [x for x in xs if x < box.x], [x for x in xs if x > box.x]
        if left and right:
            return box._replace(left=max(left), right=min(right))
    return None
