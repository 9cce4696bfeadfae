"""Finds what is centred over or under a sign: an operator's limits, or an arrow's label."""

from dataclasses import replace

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.maths.latex import latex_of
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, glyphs_between, joined
from pagefarm_workers.page.glyphs.maths.rows import Item, Row, rows_of
from pagefarm_workers.page.glyphs.maths.signs import ARROWS, WITH_LIMITS
from pagefarm_workers.page.glyphs.maths.verification import whole

_LIMIT_GAP = 0.5  # ems, as is the next
_OFF_CENTRE = 0.17
_NEARLY_IN_TURN = 25  # glyphs drawn between a sign and its limit, at most


def limit_at(pool: Pool, host: Node, edge: Box, side: int, largest: float) -> Row | None:
    """The row that is centred above or below `edge`. Its type is smaller than `largest`."""
    em = host.size
    y = edge.bottom if side > 0 else edge.top
    window = Box(edge.left, y, edge.right, y).grown(0, _LIMIT_GAP * em)
    is_displayed = host.role == "large" and host.box.height > 1.3 * em

    def fits(node: Node) -> bool:
        is_own = is_displayed or glyphs_between(host, node) <= 3 * _NEARLY_IN_TURN
        return is_own and node.size < largest and side * (node.box.y - y) > 0 and node is not host

    firsts = [x for x in pool.near(window) if fits(x)]
    if not any(is_displayed or glyphs_between(host, x) <= _NEARLY_IN_TURN for x in firsts):
        return None
    rows = rows_of(filter(fits, pool.near(window.grown(8 * em, 0.6 * em))), 1)
    slack = (2 if host.text in "∫∮∬∭" else 1) * _OFF_CENTRE * em
    for row in sorted(
        (x for x in rows if {*x.nodes} & {*firsts}), key=lambda x: -x.box.shared_height(edge)
    ):
        # A script may come just before it, and the limit of the next operator just after it.
        for start, first in enumerate(row.items):
            if start and first.left - row.items[start - 1].right < _OFF_CENTRE * em:
                continue
            rest = row.items[start:]
            off, end = min(
                (abs((first.left + x.right) / 2 - host.x), n) for n, x in enumerate(rest)
            )
            if off < slack and not _is_script(pool, first, host):
                return Row(row.main, rest[: end + 1], rest[end].right)
    return None


def _is_script(pool: Pool, item: Item, host: Node) -> bool:
    """Whether a small item hangs on a letter of the next line, or of the line before."""
    first = item.nodes[0]
    return any(
        x is not host and SMALLER * x.size > first.size and glyphs_between(x, first) <= 1
        and abs(first.left - x.right) < 0.15 * x.size and abs(x.axis - host.axis) > 0.6 * x.size
        for x in pool.near(first.box.grown(0.4 * first.size, 0))
    )  # fmt: skip


def add_limits(pool: Pool, host: Node) -> None:
    if host not in pool:
        return
    if host.text in WITH_LIMITS:
        host = _with_second_name(pool, host)
    found: list[list[Row]] = [[], []]
    for rows, side in zip(found, (1, -1), strict=True):
        edge = host.box
        while len(rows) < 4 and (row := limit_at(pool, host, edge, side, SMALLER * host.size)):
            rows.append(row)
            edge = row.box
            if host.role == "relation":
                break
    if not any(found):
        return
    below, above = (_stacked(rows[::side]) for rows, side in zip(found, (1, -1), strict=True))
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
