"""Builds what has several rows between tall brackets: matrices, binomials and cases."""

import math
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from pagefarm_workers.page.geometry import Box, runs
from pagefarm_workers.page.glyphs.maths.latex import closes, environment, latex_of
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, glyphs_between, joined
from pagefarm_workers.page.glyphs.maths.rows import Row, rows_of
from pagefarm_workers.page.glyphs.maths.signs import command_of
from pagefarm_workers.page.glyphs.maths.verification import whole

# In ems.
_COLUMN_GAP = 0.48
_MATRIX_PITCH = 1.3  # the rows of a binomial lie farther apart
_WIDEST_CASES, _WIDEST_GAP_IN_CASES = 40, 25
_IN_TURN = 8  # glyphs
_ENVIRONMENTS = {
    "()": "pmatrix",
    "[]": "bmatrix",
    "{}": "Bmatrix",
    "||": "vmatrix",
    "‖‖": "Vmatrix",
}


def bracket_pairs(nodes: list[Node]) -> Iterator[tuple[Node, Node | None]]:
    """Tall brackets in pairs. A brace that opens cases has no partner."""
    tall = [x for x in nodes if x.is_centred and x.role in ("open", "close", "bar")]
    tall.sort(key=lambda node: node.axis)
    for level in runs(tall, lambda a, b: b.axis - a.axis < 0.15 * a.size):
        opened: list[Node] = []
        for node in sorted(level, key=lambda node: node.left):
            if partner := next((x for x in reversed(opened[-4:]) if closes(x, node)), None):
                opened.remove(partner)
                yield partner, node
            elif node.role != "close":
                opened.append(node)
        yield from ((node, None) for node in opened if node.text == "{")


def build_matrix(pool: Pool, left: Node, right: Node | None) -> None:
    em, brackets = left.size, [left, right] if right else [left]
    end = right.box.x if right else left.right + _WIDEST_CASES * em
    inside = Box(left.box.x, left.box.top, end, left.box.bottom)
    nodes = [x for x in pool.near(inside) if inside.grown(0, 0.1 * em).holds(x.box)]
    nodes = [x for x in nodes if x not in brackets]
    rows = rows_of(nodes if right else _cases(left, nodes), math.inf)
    if len(rows) < 2 or not all(bracket in pool for bracket in brackets):
        return
    rows.sort(key=lambda row: row.main.axis)
    node = joined(whole(rows[0]), [*map(whole, rows[1:]), *brackets])
    node.size, node.role = max(row.main.size for row in rows), "built"
    node.text = " ".join(
        [left.text, *(whole(row).text for row in rows), right.text if right else ""]
    )
    pitches = [b.main.axis - a.main.axis for a, b in pairwise(rows)]
    node.is_sound &= min(pitches) > 0.7 * node.size
    cells, kind = cells_of(rows, node.size), "".join(bracket.text for bracket in brackets)
    is_loose = node.size < SMALLER * em or pitches[0] > _MATRIX_PITCH * em
    if kind == "()" and [*map(len, cells)] == [1, 1] and is_loose:
        node.latex = rf"\binom{{{cells[0][0]}}}{{{cells[1][0]}}}"
    elif not right or kind in _ENVIRONMENTS:
        node.latex = environment(_ENVIRONMENTS.get(kind, "cases"), cells)
    else:
        opening, closing = (command_of(bracket.text) for bracket in brackets)
        node.latex = rf"\left{opening}{environment('matrix', cells)}\right{closing}"
    pool.put(node.centred_on(left.axis), [*brackets, *(x for row in rows for x in row.nodes)])


def _cases(brace: Node, nodes: list[Node]) -> list[Node]:
    """Those drawn right after the brace, up to the formula's full stop or number."""
    chains = runs(
        sorted([brace, *nodes], key=lambda node: node.indices[0]),
        lambda a, b: glyphs_between(a, b) <= _IN_TURN,
    )
    own = [x for chain in chains if brace in chain for x in chain if x is not brace]
    rows = rows_of(own, _WIDEST_GAP_IN_CASES)
    starts = [x for x in rows if x.left < brace.right + 4 * brace.size]
    end = max(
        (x.right for x in starts if abs(x.main.axis - brace.axis) > 0.2 * brace.size), default=0
    )
    kept = []
    for row in starts:
        for n, item in enumerate(row.items):
            if n and item.left > max(end, row.items[n - 1].right + 2 * brace.size):
                break
            kept += item.nodes
    return kept


def cells_of(rows: list[Row], em: float) -> list[list[str]]:
    """Columns are parted by the gaps that go through all rows."""
    cuts, reach = [], math.inf
    for left, right in sorted((item.left, item.right) for row in rows for item in row.items):
        if left - reach > _COLUMN_GAP * em:
            cuts.append(left)
        reach = right if reach == math.inf else max(reach, right)
    return [
        [
            latex_of([x for x in row.items if bisect(cuts, x.left) == column], em)
            for column in range(bisect(cuts, row.items[-1].left) + 1)
        ]
        for row in rows
    ]
