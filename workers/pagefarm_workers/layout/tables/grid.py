"""Puts a table's text into cells."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise, product

from pagefarm_workers.layout.elements import Table, TableCell
from pagefarm_workers.layout.pictures.formulas import has_stacked_formula
from pagefarm_workers.layout.tables.columns import (
    crossing_xs,
    cut_at,
    cut_at_column_starts,
    phrases_of,
    separators_of,
)
from pagefarm_workers.layout.tables.rows import Cell, TextRow, group_rows
from pagefarm_workers.page.box_index import ENDLESS, BoxIndex
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, index_of_lines, merged, rows_of, share, typical_size
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import is_number

_LOOK_ALIKES = str.maketrans("Oo。\u3007lI|一—_", "0000111---")
_SPLIT_NUMBER = re.compile(r"(?<=\d[.,]) (?=\d)")
_YEAR = re.compile(r"(19|20)\d\d([-\u2013/]\d{2,4})?")


@dataclass(frozen=True)
class Grid:
    rows: list[list[Cell]]
    """A cell that spans rows is in the first of them."""
    width: int

    @property
    def full_rows(self) -> int:
        return sum(len(row) > 1 for row in self.rows)

    def table(self, box: Box) -> Table:
        numeric = self._numeric_columns()
        headings = self._heading_rows(numeric)
        taken: set[tuple[int, int]] = set()
        rows: list[list[TableCell]] = [[] for _ in self.rows]
        for y, row in enumerate(self.rows):
            cells = {cell.first: cell for cell in row}
            for x in range(self.width):
                if (y, x) not in taken:
                    cell = cells.get(x) or Cell(x, x, [])
                    taken.update(product(range(y, y + cell.rows), cell.columns))
                    lines = _as_number(cell.phrases) if numeric[x] and y > 0 else cell.phrases
                    rows[y].append(TableCell(lines, len(cell.columns), cell.rows, y < headings))
        is_scrambled = any(has_stacked_formula(cell.lines) for row in rows for cell in row)
        return Table(box, rows, is_scrambled or self._is_unsure(numeric))

    def _is_unsure(self, numeric: list[bool]) -> bool:
        """Cells that have run together hold several numbers. A column that has come apart leaves
        neighbours that no row fills both of, not even the headings."""
        cells = [cell for row in self.rows[1:] for cell in row if numeric[cell.first]]
        filled = [{x for cell in row for x in cell.columns} for row in self.rows]
        apart = (x for x in range(1, self.width) if not any({x - 1, x} <= row for row in filled))
        return any(map(_has_several_numbers, cells)) or any(apart)

    def _heading_rows(self, numeric: list[bool]) -> int:
        """Finds the header: first rows that alone are bold, or that have words over numbers."""

        def is_bold(row: list[Cell]) -> bool:
            return share((x for cell in row for x in cell.phrases), lambda style: style.bold) > 0.8

        def has_values(row: list[Cell]) -> bool:
            values = [cell.phrases[0].text for cell in row if cell.is_number]
            return not all(map(_YEAR.fullmatch, values))

        first, *others = self.rows
        stands_out = is_bold(first) and sum(map(is_bold, others)) <= len(others) / 2
        names_numbers = not has_values(first) and any(numeric) and len(first) > 1
        if not others or not (stands_out or names_numbers):
            return 0
        count = 1
        for y, row in enumerate(self.rows[:-1]):
            if y < count:
                below = self.rows[y + 1]
                is_divided = any(len(x.columns) > 1 for x in row) and len(below) > 1
                count = max(count, y + 1 + (is_divided and not has_values(below)))
                count = max([count, *(y + cell.rows for cell in row)])
        return count if count < len(self.rows) else 1

    def _numeric_columns(self) -> list[bool]:
        counts = Counter((cell.first, cell.is_number) for row in self.rows[1:] for cell in row)
        return [
            counts[x, True] > 0.7 * (counts[x, True] + counts[x, False]) for x in range(self.width)
        ]


def _has_several_numbers(cell: Cell) -> bool:
    """A number in brackets, or a share, belongs to the one before it."""
    texts = [phrase.text for phrase in cell.phrases]
    bare = [text for text in texts if text[0].isdigit() and text[-1].isdigit()]
    return cell.is_number and len(bare) > 1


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


def build_grid(lines: list[Line], box: Box, rules: Rules) -> Grid:
    size = typical_size(lines)
    rules = rules.within(box.grown(size, 0))
    verticals = Rules([], [rule for rule in rules.vertical if rule.shared_height(box) > size])
    lines = [_on_one_side(x, rules, size) if x.box.height > 1.25 * size else x for x in lines]
    rows = [phrases for row in _text_rows(lines) if (phrases := phrases_of(row, verticals))]
    rows = cut_at_column_starts(rows, size)
    separators = separators_of(rows, verticals.vertical, box, size)
    rows = [[part for phrase in row for part in cut_at(phrase, separators)] for row in rows]
    separators = _in_use(separators, rows)
    placed = [
        TextRow(_cells(row, separators, verticals), union(p.box for p in row)) for row in rows
    ]
    edges = [box.left, *separators, box.right]
    return Grid(group_rows(placed, rules, edges, size), len(separators) + 1)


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


def _in_use(separators: list[float], rows: list[list[Line]]) -> list[float]:
    """Drops the borders of columns with nothing in them."""
    used = sorted({bisect(separators, phrase.box.x) for row in rows for phrase in row})
    return [separators[column - 1] for column in used[1:]]


def _cells(row: list[Line], separators: list[float], verticals: Rules) -> list[Cell]:
    cells: list[Cell] = []
    index = index_of_lines(row)
    for phrase in row:
        first, last = _columns(phrase, index, separators, verticals)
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
    if is_number(phrase.text) or phrase.vertical:
        return bisect(separators, box.x), bisect(separators, box.x)
    if (room := _between_rules(box, verticals)) and len(row.held_by(room)) == 1:
        box = room  # alone between two rules, it heads all the columns there
    slack = min(0.6 * phrase.size, box.width / 2)
    return bisect(separators, box.left + slack), bisect(separators, box.right - slack)


def _between_rules(box: Box, verticals: Rules) -> Box | None:
    """The box, widened to the next rule on each side. Those of a cell are found close by."""
    for reach in (10 * box.height, ENDLESS) if verticals.vertical else ():
        xs = crossing_xs(verticals.vertical_at(box.grown(reach, 0)), box.y)
        left, right = [x for x in xs if x < box.x], [x for x in xs if x > box.x]
        if left and right:
            return box._replace(left=max(left), right=min(right))
    return None
