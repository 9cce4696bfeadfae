"""Finds what is centred over or under a sign: an operator's limits, or an arrow's label."""

import math
from dataclasses import replace

from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.glyphs.maths.latex import latex_of
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, glyphs_between, joined
from pagefarm_workers.page.glyphs.maths.rows import Item, Row, rows_of
from pagefarm_workers.page.glyphs.maths.signs import ARROWS, WITH_LIMITS
from pagefarm_workers.page.glyphs.maths.verification import whole

_LIMIT_GAP = 0.5  # ems, as are the next two
_OFF_CENTRE = 0.17
_OVERLAP = 0.12
_DISPLAYED = 1.3  # ems; the least height of a displayed formula's operator
_MOST_ROWS = 4
_INTEGRALS = set("∫∮∬∭")
_NEARLY_IN_TURN = 25  # glyphs drawn between a sign and its limit, at most


def limit_at(pool: Pool, host: Node, edge: Box, side: int, largest: float) -> Row | None:
    """The row that is centred above `edge` if `side` is -1, or below it if 1.

    Its type is smaller than `largest`.
    """
    em, y = host.size, edge.bottom if side > 0 else edge.top
    window = Box(edge.left, y, edge.right, y).grown(0, _LIMIT_GAP * em)
    is_displayed = host.role == "large" and (host.box.height > _DISPLAYED * em or not host.is_maths)
    reach = math.inf if is_displayed and edge == host.box else _NEARLY_IN_TURN

    def fits(node: Node) -> bool:
        near_side = node.box.top if side > 0 else node.box.bottom
        if side * (near_side - y) < -_OVERLAP * em or node is host or edge.holds(node.box):
            return False
        is_small = node.size < largest and (node.box.height < em or node.role == "built")
        return is_small and glyphs_between(host, node) <= 3 * reach

    firsts = {x for x in pool.near(window) if fits(x)}
    if not any(glyphs_between(host, x) <= reach for x in firsts):
        return None
    rows = rows_of(filter(fits, pool.near(window.grown(8 * em, 0.6 * em))), 1)
    rows = [row for row in rows if not firsts.isdisjoint(row.nodes)]
    slack = (2 if host.text in _INTEGRALS else 1) * _OFF_CENTRE * em
    for row in sorted(rows, key=lambda row: -row.box.shared_height(edge)):
        # A script may come just before it, and the limit of the next operator just after it.
        parts = runs(row.items, lambda a, b: b.left - a.right < _OVERLAP * em)
        for start, (first, *_) in enumerate(parts):
            ends = enumerate(parts[start:], start + 1)
            off, end = min((abs((first.left + x[-1].right) / 2 - host.x), n) for n, x in ends)
            items = [item for part in parts[start:end] for item in part]
            if off < slack and not _is_taken(pool, items, host):
                return Row(row.main, items, items[-1].right)
    return None


def _is_taken(pool: Pool, items: list[Item], host: Node) -> bool:
    """Whether the items are only a part of a script, of the host or of a symbol on another line."""
    nodes = [node for item in items for node in item.nodes]
    first, end = nodes[0], items[-1].right
    for x in pool.near(union(node.box for node in nodes).grown(0.5 * first.size, 0)):
        if x is host or x in nodes:
            continue
        if x.size <= first.size and abs(x.left - end) < _OVERLAP * host.size / 2:
            return True
        if SMALLER * x.size > first.size and abs(x.axis - host.axis) > 0.6 * x.size:
            between = glyphs_between(x, first)
            if (
                x.text in _INTEGRALS
                and x.left < first.left
                and between < glyphs_between(host, first)
            ):
                return True
            if between <= 1 and abs(first.left - x.right) < _OFF_CENTRE * x.size:
                return True
    return False


def add_limits(pool: Pool, host: Node, em: float) -> None:
    """`em` is that of the page's text, since the Symbol font's operators are only larger type."""
    if host not in pool:
        return
    if host.text in WITH_LIMITS:
        host = _with_second_name(pool, host)
    largest = SMALLER * (host.size if host.is_maths else min(host.size, em))
    found: list[list[Row]] = [[], []]
    for rows, side in zip(found, (1, -1), strict=True):
        edge, most = host.box, 1 if host.role == "relation" else _MOST_ROWS
        while len(rows) < most and (row := limit_at(pool, host, edge, side, largest)):
            rows.append(row)
            edge = row.box
    if not any(found):
        return
    below, above = _stacked(found[0]), _stacked(found[1][::-1])
    latex = latex_of([Item(host)], host.size)
    if host.role != "relation":
        latex += (f"_{{{below}}}" if below else "") + (f"^{{{above}}}" if above else "")
    elif host.text in ARROWS:
        latex = rf"\x{ARROWS[host.text]}" + (f"[{below}]" if below else "") + f"{{{above}}}"
    else:
        latex = rf"\underset{{{below}}}{{{latex}}}" if below else latex
        latex = rf"\overset{{{above}}}{{{latex}}}" if above else latex
    rows = found[0] + found[1]
    node = replace(joined(host, map(whole, rows)), latex=latex)
    pool.put(node, [host, *(part for row in rows for part in row.nodes)])


def _stacked(rows: list[Row]) -> str:
    lines = r" \\ ".join(latex_of(row.items, row.main.size) for row in rows)
    return rf"\substack{{{lines}}}" if len(rows) > 1 else lines


def _with_second_name(pool: Pool, name: Node) -> Node:
    """The limit of `lim sup` or of `arg max` is centred under both words."""
    for other in pool.near(name.box.grown(0.3 * name.size, 0)):
        first, second = sorted((name, other), key=lambda node: node.left)
        if (text := first.text + second.text) in WITH_LIMITS and other.baseline == name.baseline:
            return pool.put(replace(joined(first, [second]), text=text), [first, second])
    return name
