"""Checks that a formula accounts for all that is drawn in its place."""

from collections.abc import Sequence
from itertools import pairwise

from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, glyphs_between, joined
from pagefarm_workers.page.glyphs.maths.rows import Item, Row
from pagefarm_workers.page.glyphs.maths.signs import is_known

_MOST_OVERLAP = 0.6  # of the narrower one's ink, between neighbours in a row
_NEAR = 0.45  # ems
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


def strays(nodes: list[Node], em: float, pool: Pool, loose: set[Node]) -> list[Node | Box]:
    """What lies among a formula's nodes and is none of them.

    `loose` has the nodes of rows that are too short to be lines of text.
    """
    own, box = set(nodes), union(node.box for node in nodes)
    first, last = min(x.indices[0] for x in nodes), max(x.indices[-1] for x in nodes)

    def is_stray(node: Node) -> bool:
        if any(x.box.holds(node.box) for x in nodes if x.role == "built" or x.latex):
            return True
        is_among = first < node.indices[0] < last
        is_small = node.size < SMALLER * em or node.role == "accent"
        is_next = is_small and min(glyphs_between(node, x) for x in nodes) <= 2
        return node in loose and (is_among or is_next or box.holds(node.box))

    near = pool.near(box.grown(_NEAR * em, _NEAR * em))
    wide = box.grown(_OVERHANG * em, 0)
    rules = pool.rules_near(box.grown(0, 0.1 * em))
    return [
        *(node for node in near if node not in own and is_stray(node)),
        *(rule for rule in rules if wide.left < rule.left and rule.right < wide.right),
    ]


def whole(row: Row) -> Node:
    """One node for a row, which knows whether the row is sound."""
    nodes = row.nodes
    node = joined(row.main if row.main in nodes else nodes[0], nodes)
    node.text, node.is_sound = "".join(x.text for x in nodes), is_sound(row.items)
    node.role = row.main.role if len(nodes) == 1 and row.main.role == "letter" else "built"
    return node
