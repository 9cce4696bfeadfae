"""Reads a table by its rules, unless its text shows rows or columns that they don't divide."""

from bisect import bisect, bisect_left
from collections import defaultdict
from itertools import groupby, pairwise, product
from typing import NamedTuple

from pagefarm_workers.layout.tables.grid.cells import Cell, TextRow, needed_places
from pagefarm_workers.layout.tables.grid.columns import DOUBLE_RULE, anchor, ruled_borders
from pagefarm_workers.layout.tables.phrases import Row
from pagefarm_workers.layout.tables.values import is_amount, is_period, is_value
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.model import Rules

FEWEST_ROWS, HEADER_ROWS = 2, 3
BLANK, LEVEL = 0.7, 0.4  # ems between two paragraphs, and between two lines of one row
OVERHANG = 1.5  # ems
BANNER_PARTS = 3
MOST_PLACES = 20_000  # rows times columns


class _Walls:
    """The borders that vertical rules draw across a box, and where each is closed."""

    def __init__(self, verticals: list[Box], box: Box, size: float) -> None:
        self._pieces = ruled_borders(verticals, box.grown(-DOUBLE_RULE * size, 0), size)
        self.inner = [pieces[0].x for pieces in self._pieces]
        self.edges = [box.left, *self.inner, box.right]
        self.middles = [(left + right) / 2 for left, right in pairwise(self.edges)]

    def closed(self, levels: list[float]) -> set[tuple[int, int]]:
        """The pairs of an edge and a level at which a rule crosses."""
        return {
            (edge, level)
            for edge, pieces in enumerate(self._pieces, 1)
            for piece in pieces
            for level in range(bisect(levels, piece.top), bisect_left(levels, piece.bottom))
        }


class _Room(NamedTuple):
    rows: range
    columns: range


def lattice_rows(
    rows: list[Row], rules: Rules, separators: list[float], box: Box, size: float
) -> list[TextRow] | None:
    """None if the text has columns or rows that no rule divides.

    `separators` are the borders that the gaps in the text show.
    """
    across = _Walls(rules.vertical, box, size)
    down = _Walls([rule.transposed() for rule in rules.horizontal], box.transposed(), size)
    places = len(across.middles) * len(down.middles)
    if not (across.inner and len(down.middles) >= FEWEST_ROWS and places <= MOST_PLACES):
        return None
    if len({bisect(across.inner, x + DOUBLE_RULE * size) for x in separators}) < len(separators):
        return None
    rooms = _rooms(across, down)
    filled: dict[_Room, list[Row]] = defaultdict(list)
    for row in rows:
        spots = ((bisect(down.inner, x.box.y), bisect(across.inner, anchor(x))) for x in row)
        for room, pairs in groupby(zip(spots, row, strict=True), lambda pair: rooms[pair[0]]):
            filled[room].append([phrase for _, phrase in pairs])
    if _hides_columns(filled, separators) or _hides_rows(filled, down.inner, size):
        return None
    if any(_overflows(lines, room, across.edges, size) for room, lines in filled.items()):
        return None
    return _text_rows(filled, down.edges, box)


def _rooms(across: _Walls, down: _Walls) -> dict[tuple[int, int], _Room]:
    """For each row and column, the widest and then the tallest box that no rule divides."""
    walls, floors = across.closed(down.middles), down.closed(across.middles)
    height, width = len(down.middles), len(across.middles)
    rooms: dict[tuple[int, int], _Room] = {}
    for top, left in product(range(height), range(width)):
        if (top, left) in rooms:
            continue
        right, bottom = left + 1, top + 1
        while right < width and (right, top) not in walls and (top, right) not in rooms:
            right += 1
        while bottom < height and not any(
            (bottom, x) in floors or (x > left and (x, bottom) in walls) for x in range(left, right)
        ):
            bottom += 1
        room = _Room(range(top, bottom), range(left, right))
        rooms |= dict.fromkeys(product(*room), room)
    return rooms


def _overflows(lines: list[Row], room: _Room, edges: list[float], size: float) -> bool:
    """Text runs on where a wall ends halfway, which shows a row that has no rule."""
    left, right = edges[room.columns.start], edges[room.columns.stop]
    reach = OVERHANG * size
    return any(x[-1].box.right > right + reach or x[0].box.left < left - reach for x in lines)


def _hides_columns(filled: dict[_Room, list[Row]], separators: list[float]) -> bool:
    return any(
        not _is_banner(room, lines)
        for room, lines in filled.items()
        if any(len({bisect(separators, anchor(x)) for x in line}) > 1 for line in lines)
    )


def _is_banner(room: _Room, lines: list[Row]) -> bool:
    """Whether it is a title or a note across many columns, with a few parts set apart."""
    parts, *others = lines
    is_few = len(parts) <= min(BANNER_PARTS, len(room.columns) / 2) and not others
    values = sum(is_value(x.text) or is_period(x.words[-1].text) for x in parts)
    return is_few and values <= (room.rows.start == 0)


def _hides_rows(filled: dict[_Room, list[Row]], floors: list[float], size: float) -> bool:
    bands: dict[int, list[list[Row]]] = defaultdict(list)
    for room, lines in filled.items():
        if len(room.rows) == 1:
            bands[room.rows.start].append(lines)
        elif not _is_one_text(lines, room.rows, floors, size):
            return True
    return any(_has_records(x) or _has_level_paragraphs(x, size) for x in bands.values())


def _is_one_text(lines: list[Row], rows: range, floors: list[float], size: float) -> bool:
    """For a room beside several rows, whose column may just lack their rules."""
    firsts = [line[0] for line in lines]
    beside = [next(own) for _, own in groupby(firsts, lambda x: bisect(floors, x.box.y))]
    if len(beside) == 1 or _amounts(lines) > 1:
        return len(beside) == 1
    is_close = all(b.box.top - a.box.bottom < size for a, b in pairwise(firsts))
    reads_on = any(x.text[0].islower() for x in beside[1:])
    return rows.stop <= HEADER_ROWS or (is_close and (len(beside) < max(len(rows), 3) or reads_on))


def _has_records(band: list[list[Row]]) -> bool:
    """Whether several cells between two rules have a line for each of several records."""
    values = sorted(map(_amounts, band))
    stacked = sum(count > 1 for count in values)
    return stacked > 1 or (stacked == 1 and (values[-1] > 2 or len(band) < 4))


def _has_level_paragraphs(band: list[list[Row]], size: float) -> bool:
    """Whether the first cell and another start afresh at one height, each after a blank."""
    first, *others = (
        [b[0].box.y for a, b in pairwise(lines) if b[0].box.top - a[0].box.bottom > BLANK * size]
        for lines in sorted(band, key=lambda lines: lines[0][0].box.left)
    )
    return any(abs(y - other) < LEVEL * size for y in first for ys in others for other in ys)


def _amounts(lines: list[Row]) -> int:
    return sum(len(line) == 1 and is_amount(line[0].text) for line in lines)


def _text_rows(filled: dict[_Room, list[Row]], levels: list[float], box: Box) -> list[TextRow]:
    """Leaves out the rows in which no text starts, and the columns that no text needs."""
    tops = sorted({room.rows.start for room in filled})
    # A currency sign's own column is left empty, and so goes.
    kept = needed_places([room.columns for room in filled])
    rows: dict[int, list[Cell]] = defaultdict(list)
    for (own, columns), lines in sorted(filled.items(), key=lambda x: x[0].columns.start):
        first, end = bisect_left(kept, columns.start), bisect_left(kept, columns.stop)
        height = bisect_left(tops, own.stop) - bisect_left(tops, own.start)
        rows[own.start].append(Cell(first, end - 1, [x for line in lines for x in line], height))
    return [TextRow(rows[y], box._replace(top=levels[y], bottom=levels[y + 1])) for y in tops]
