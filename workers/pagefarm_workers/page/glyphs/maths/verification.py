"""Checks that a formula accounts for all that is drawn in its place."""

from collections.abc import Sequence
from itertools import pairwise

from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, glyphs_between, joined
from pagefarm_workers.page.glyphs.maths.rows import Item, Row
from pagefarm_workers.page.glyphs.maths.signs import is_known

_MOST_OVERLAP = 0.6  # of the narrower one's ink, between neighbours in a row
_SHORTEST_LINE = 12  # characters
_NEAR, _ON_AXIS = 0.45, 0.12  # ems
_OVERHANG = 0.5  # ems by which a rule that is not the formula's goes on past it


def is_sound(items: Sequence[Item]) -> bool:
    """Whether each sign is known, and none lies over its neighbour."""
    for item in items:
        if (node := item.node) and not (node.is_sound and (node.latex or is_known(node.text))):
            return False
        if not all(is_sound(row.items) for row in item.scripts):
            return False
    return not any(_collide(*pair) for pair in pairwise(items))


def _collide(one: Item, other: Item) -> bool:
    first, second = (union(node.box for node in item.nodes) for item in (one, other))
    narrower = min(first.width, second.width)
    em = max(node.size for node in one.nodes)
    return first.shared_width(second) > max(_MOST_OVERLAP * narrower, 0.3 * em)


def loose_nodes(rows: list[Row], pool: Pool) -> set[Node]:
    """Those of the rows that are no lines of text: short ones, and those centred on a bar."""
    loose: set[Node] = set()
    for row in rows:
        em, nodes = row.main.size, row.nodes
        ends = Box(row.left, row.main.axis, row.right, row.main.axis)
        if sum(len(node.text) for node in nodes) < _SHORTEST_LINE or any(
            abs(bar.x - ends.x) < em / 2 and bar.width < 3 * ends.width
            for bar in pool.rules_near(ends.grown(0, em))
        ):
            loose.update(nodes)
    return loose


def strays(nodes: list[Node], main: Node, pool: Pool, loose: set[Node]) -> list[Node | Box]:
    """What lies among a formula's nodes, or goes on with them, and is none of them."""
    own, box, em = set(nodes), union(node.box for node in nodes), main.size
    first, last = min(x.indices[0] for x in nodes), max(x.indices[-1] for x in nodes)

    def is_stray(node: Node) -> bool:
        if any(x.box.holds(node.box) for x in nodes if x.latex):
            return True
        if node not in loose or node.role == "punctuation":
            return (node in loose or first < node.indices[0] < last) and box.holds(node.box)
        is_part = node.size < SMALLER * em or node.role == "accent"
        is_part |= node.role == "open" and abs(node.axis - main.axis) > _ON_AXIS * em
        is_next = is_part and min(glyphs_between(node, x) for x in nodes) <= 2
        return is_next or first < node.indices[0] < last or box.holds(node.box)

    def is_bar(rule: Box) -> bool:
        is_inside = abs(rule.x - box.x) + rule.width / 2 < box.width / 2 + _OVERHANG * em
        if is_inside and rule.shared_width(box) > 0:
            return True
        sides = {x.box.y < rule.y for x in pool.near(rule.grown(0, em)) if x in loose}
        return abs(rule.y - main.axis) < _ON_AXIS * em and len(sides) == 2

    near = pool.near(box.grown(_NEAR * em, _NEAR * em))
    rules = pool.rules_near(box.grown(2 * _NEAR * em, 0.1 * em))
    return [*(node for node in near if node not in own and is_stray(node)), *filter(is_bar, rules)]


def whole(row: Row) -> Node:
    """One node for a row, which knows whether the row is sound."""
    nodes = row.nodes
    node = joined(row.main if row.main in nodes else nodes[0], nodes)
    node.text, node.is_sound = "".join(x.text for x in nodes), is_sound(row.items)
    node.role = row.main.role if len(nodes) == 1 and row.main.role == "letter" else "built"
    return node
