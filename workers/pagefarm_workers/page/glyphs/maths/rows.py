"""Threads nodes onto baselines, and hangs the smaller ones on them as scripts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.maths.nodes import AXIS, SMALLER, Node, glyphs_between

# In ems of the row.
_LEVEL = 0.07  # the most that two baselines of a row differ
_NEARLY_LEVEL = 0.17  # equation editors shift their signs, and whole formulas
_EXACTLY_LEVEL = 0.015
_ON_AXIS = 0.13
_WORD_SPACE = 0.6
_WIDEST_SCRIPT_GAP = 0.9
_ATTACHED = 0.17  # the widest gap between a base and its script
_LEAST_RISE, _USUAL_RISE, _HIGHEST_RISE = 0.1, 0.4, 0.65
_LEAST_DROP, _USUAL_DROP, _DEEPEST_DROP = 0.04, 0.2, 0.42
_WIDEST_EDITORS_GAP = 2.2
_NUDGE = 0.35  # by which a piece may have been moved up or down in such an editor
_DEEPEST_KERN = 0.75  # that of an integral's lower limit
_CAP_HEIGHT = 0.7
_SCRIPT_SIZE = 0.7
# What it costs to put a node in a place. The cheapest place wins.
_SCRIPT_COST, _LOOSE_COST, _COST_PER_GLYPH_BETWEEN = 0.2, 0.4, 0.01
_SMALLEST_TYPE = 17  # pixels; about 6 points
_IN_TURN = 6  # glyphs; the most that are drawn between two that follow each other
_MOST_PIECES = 30  # rows of one formula

Slot = Literal["next", "sub", "sup", "loose sub", "loose sup"]


@dataclass(slots=True, eq=False)
class Item:
    """A base and its scripts. Scripts that stand before a letter have no base."""

    node: Node | None
    sub: "Row | None" = None
    sup: "Row | None" = None

    @property
    def scripts(self) -> list["Row"]:
        return [row for row in (self.sub, self.sup) if row] if self.sub or self.sup else []

    @property
    def nodes(self) -> list[Node]:
        own = [self.node] if self.node else []
        return own + [x for row in self.scripts for x in row.nodes] if self.sub or self.sup else own

    @property
    def left(self) -> float:
        return self.node.left if self.node else min(row.left for row in self.scripts)

    @property
    def right(self) -> float:
        if self.node and not (self.sub or self.sup):
            return self.node.right
        return max(node.right for node in self.nodes)


@dataclass(slots=True, eq=False)
class Row:
    main: Node
    """The node that gives it its baseline and size: its first that is not centred, if any."""
    items: list[Item] = field(default_factory=list)
    right: float = -math.inf
    last: Node | None = None
    """The last that was added, to it or to its scripts."""
    top: float = 0
    bottom: float = 0
    """With `top`, its axis less and plus the height of its last base, which scripts may follow."""

    @property
    def left(self) -> float:
        return self.items[0].left

    @property
    def nodes(self) -> list[Node]:
        return nodes_of(self.items)

    @property
    def box(self) -> Box:
        return union(node.box for node in self.nodes)

    @property
    def widest_gap(self) -> float:
        """In ems."""
        return max((b.left - a.right for a, b in pairwise(self.items)), default=0) / self.main.size

    def add(self, node: Node, slot: Slot = "next") -> "Row":
        if slot == "next":
            self.items.append(Item(node))
            is_surer = not node.is_centred or (
                self.main.role == "built" and node.size > self.main.size
            )
            if self.main.is_centred and is_surer:
                self.main = node
        else:
            if slot.startswith("loose"):
                self.items.append(Item(None))
            setattr(self.items[-1], slot[-3:], Row(node).add(node))
        self.right, self.last = max(self.right, node.right), node
        base, axis = self.items[-1].node, self.main.axis
        height = base.box.bottom - base.box.top if base else 0
        self.top, self.bottom = axis - height, axis + height
        return self


def nodes_of(items: Iterable[Item]) -> list[Node]:
    nodes = []
    for item in items:
        if item.sub or item.sup:
            nodes += item.nodes
        elif item.node:
            nodes.append(item.node)
    return nodes


_Place = tuple[float, list[Row], Slot]
"""A cost, the rows from the outermost to the one that takes the node, and where that one does."""


def rows_of(nodes: Iterable[Node], widest_gap: float, widest_in_turn: float = 0) -> list[Row]:
    """The gaps are in ems. The second is for nodes that were drawn one after the other."""
    rows: list[Row] = []
    near: list[Row] = []
    ends: dict[int, Row] = {}
    reach = max(widest_gap, widest_in_turn)
    for node in sorted(nodes, key=lambda node: node.left):
        row = ends.get(node.indices[0] - 1) or ends.get(node.indices[0] - 2)
        if row and _plainly_follows(row, node):
            row.add(node)
        else:
            y, em = node.box.y, node.size
            ends_after = node.left - reach * em
            near = [
                x for x in near if x.right > ends_after or node.left - x.right < reach * x.main.size
            ]
            level = [x for x in near if x.top - 2 * em < y < x.bottom + 2 * em]
            places = [
                place for x in level for place in _places([x], node, widest_gap, widest_in_turn)
            ]
            if places:
                _, path, slot = min(places, key=lambda place: place[0])
                row = path[0]
                path[-1].add(node, slot)
                for outer in path:
                    outer.right, outer.last = max(outer.right, node.right), node
            else:
                row = Row(node)
                for taken in _take_prescripts(row, level):
                    near.remove(taken)
                    rows.remove(taken)
                rows.append(row.add(node))
                near.append(row)
        ends[node.indices[-1]] = row
    return rows


def with_interleaved_joined(rows: list[Row]) -> list[Row]:
    """Joins the pieces of a row whose glyphs were drawn among each other.

    Equation editors draw a formula font by font, so the order doesn't bridge its wide gaps.
    """
    drawn = {row: sorted(node.indices[0] for node in row.nodes) for row in rows}
    clusters, end = list[list[Row]](), -1
    for row in sorted(rows, key=lambda row: drawn[row][0]):
        if drawn[row][0] > end:
            clusters.append([])
        clusters[-1].append(row)
        end = max(end, drawn[row][-1])
    taken = set[Row]()
    for cluster in (x for x in clusters if len(x) <= _MOST_PIECES):
        cluster.sort(key=lambda row: row.left)
        for n, piece in enumerate(cluster):
            if host := next((x for x in cluster[:n] if x not in taken and _leads(x, piece)), None):
                host.items = sorted(host.items + piece.items, key=lambda item: item.left)
                host.right = max(host.right, piece.right)
                taken.add(piece)
    return [row for row in rows if row not in taken]


def _leads(row: Row, piece: Row) -> bool:
    """Whether the piece goes on with the row, or fills one of its gaps."""
    em = row.main.size
    is_alike = abs(em - piece.main.size) < (1 - SMALLER) * em
    is_level = abs(row.main.axis - piece.main.axis) < _NUDGE * em
    return is_alike and is_level and piece.left - row.right < _WIDEST_EDITORS_GAP * em


def _plainly_follows(row: Row, node: Node) -> bool:
    """Spares most of a page's prose the search for the best place."""
    last = row.items[-1].node
    return (
        last is not None
        and last is row.last
        and (last.baseline, last.size) == (node.baseline, node.size)
        and node.left - last.right < _WORD_SPACE * node.size
    )


def _places(
    path: list[Row], node: Node, widest_gap: float, widest_in_turn: float
) -> Iterator[_Place]:
    row = path[-1]
    between = glyphs_between(row.last or row.main, node)
    delay = _COST_PER_GLYPH_BETWEEN * min(between, 20)
    gap = (node.left - row.right) / max(row.main.size, node.size if len(path) == 1 else 0)
    is_near = gap < widest_gap or (gap < widest_in_turn and between <= _IN_TURN)
    if is_near and (off := _off_row(row, node, len(path) > 1)) is not None:
        yield off + 0.05 * min(abs(gap), 2) + delay, path, "next"
    if script := _as_script(row, node, len(path) > 1):
        yield script[0] + delay, path, script[1]
    for inner in row.items[-1].scripts:
        yield from _places([*path, inner], node, _WIDEST_SCRIPT_GAP, 0)


def _off_row(row: Row, node: Node, is_script: bool) -> float | None:
    """How far the node is from standing in the row, or None if it can't."""
    main = row.main
    if main.is_centred or node.is_centred:
        off = abs(main.axis - node.axis) / (node.size if main.is_centred else main.size)
        # A fraction's type is never larger than that of its row.
        is_large = node.role == "built" and not main.is_centred and SMALLER * node.size > main.size
        is_small = main.role == "built" and not node.is_centred and node.size < SMALLER * main.size
        # Equation editors centre a bracket on what it holds.
        is_free = any(x.is_centred and x.role != "built" and not x.is_maths for x in (main, node))
        return (
            off
            if off < _ON_AXIS * (1 + (is_free and not is_script)) and not is_large and not is_small
            else None
        )
    small, large = sorted((main.size, node.size))
    off = abs(main.baseline - node.baseline) / large
    if small > 0.85 * large:
        return (
            off
            if off < (_LEVEL if is_script or large < _SMALLEST_TYPE else _NEARLY_LEVEL)
            else None
        )
    is_level = off < _EXACTLY_LEVEL and small > large / 2 and not is_script
    return _SCRIPT_COST + 0.15 if is_level else None


def _side(row: Row, base: Node | None, node: Node) -> tuple[float, Literal["sub", "sup"]] | None:
    """Which script the node is by its height alone, and how unusual that height is."""
    em, level = row.main.size, row.main.baseline
    baseline = node.axis + AXIS * _SCRIPT_SIZE * em if node.is_centred else node.baseline
    rise = (level - baseline) / em
    ink = base.box if base else row.main.box
    top, bottom = min(ink.top, level - _CAP_HEIGHT * em), max(ink.bottom, level)
    is_tall = bottom - top > 1.1 * em
    # So far from the baseline, small type is more likely to belong to the next line.
    is_far = not is_tall and not -_DEEPEST_DROP < rise < _HIGHEST_RISE
    if (
        rise > _HIGHEST_RISE
        and not is_tall
        and node.role == "built"
        and node.size > 0.65 * em > _SMALLEST_TYPE
    ):
        return None  # a fraction of the line above
    if is_far and glyphs_between(row.last or row.main, node) > 2 * _IN_TURN:
        return None
    if rise > _LEAST_RISE and (node.box.bottom if node.is_centred else baseline) > top - 0.08 * em:
        return 0 if is_tall else abs(rise - _USUAL_RISE), "sup"
    if rise < -_LEAST_DROP and min(baseline - 0.6 * node.size, node.box.top) < bottom + 0.25 * em:
        return 0 if is_tall else abs(rise + _USUAL_DROP), "sub"
    return None


def _as_script(row: Row, node: Node, is_script: bool) -> tuple[float, Slot] | None:
    item, em = row.items[-1], row.main.size
    base = item.node
    gap = (node.left - (base.right if base else item.left)) / em
    # From the third level on, scripts get no smaller. Nor do some fonts' brackets and operators.
    keeps_size = (
        is_script
        or em < _SMALLEST_TYPE
        or (node.is_centred and node.is_maths and node.role != "built")
    )
    if node.size > (1.02 if keeps_size and abs(gap) < _ATTACHED else SMALLER) * em:
        return None
    after = (node.left - row.right) / em
    if after > _WIDEST_SCRIPT_GAP or gap < -_DEEPEST_KERN or not (found := _side(row, base, node)):
        return None
    oddness, side = found
    cost = _SCRIPT_COST + oddness * (0.3 if node.size < SMALLER * em else 1.5)
    reach = 2 * _ATTACHED if base and base.is_centred else _ATTACHED
    if getattr(item, side) is None and (gap < reach or after < -_LEVEL):
        return cost + 0.5 * max(gap, 0), side
    if node.role == "punctuation":
        return None
    return cost + _LOOSE_COST + 0.5 * abs(after), "loose sub" if side == "sub" else "loose sup"


def _take_prescripts(row: Row, others: list[Row]) -> list[Row]:
    """Gives a new row the small rows that end just before it, and returns those."""
    item, em = Item(None), row.main.size
    for other in others:
        is_before = abs(row.main.left - other.right) < 2 * _ATTACHED * em and len(other.items) < 8
        is_before &= glyphs_between(other.last or other.main, row.main) <= 2 * _IN_TURN
        may_be = is_before and other.main.size < SMALLER * em and not row.main.is_centred
        if may_be and (found := _side(row, None, other.main)) and not getattr(item, found[1]):
            setattr(item, found[1], other)
    row.items += [item] if item.scripts else []
    return item.scripts
