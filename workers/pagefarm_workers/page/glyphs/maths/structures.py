"""Builds accents, fractions, roots, limits and matrices, from the narrowest to the widest."""

import math
from collections.abc import Callable
from functools import partial

from pagefarm_workers.page.box_index import ENDLESS
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.maths.inks import TOUCHING
from pagefarm_workers.page.glyphs.maths.latex import QUAD, latex_of
from pagefarm_workers.page.glyphs.maths.limits import add_limits, limit_at
from pagefarm_workers.page.glyphs.maths.matrices import bracket_pairs, build_matrix
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, glyphs_between, joined
from pagefarm_workers.page.glyphs.maths.rows import Row, rows_of
from pagefarm_workers.page.glyphs.maths.signs import ACCENTS, ARROWS, WITH_LIMITS
from pagefarm_workers.page.glyphs.maths.verification import whole

# In ems.
_REACH = 4  # above or below a bar, of what belongs to it
_OVERHANG = 0.2  # of a row past the ends of its bar
_MOST_SLACK = 0.45  # of a bar past each end of its wider row
_OFF_CENTRE = 0.17
_FRACTION_GAP = 0.85  # the widest between a bar and the ink of its rows, as are the next two
_BAR_GAP = 0.33
_ACCENT_GAP = 0.4
_SKEW, _MOST_SKEW = 0.14, 0.19  # by which an accent leans right with its letter
_BESIDE = 1.4  # from a fraction to the next symbol of its row, past that one's script
_CELL_GAP = 1.1  # gaps so wide both above and below a rule are those of a table
_IN_TURN = 4  # glyphs drawn between two parts of a structure, at most
_LONGEST_NAME = 4  # letters of a text's font under a bar

_LEANING_LITTLE = set("abceghikmnopqrstuvwxyz")
_BRACES = {"⏟": "underbrace", "⏞": "overbrace"}


def build_structures(pool: Pool, bars: list[Box], em: float) -> None:
    """What holds another structure is wider than it, so each finds its parts already built."""
    steps: list[tuple[float, float, Callable[[], object]]] = []
    for node in pool.nodes:
        if node.role == "accent":
            width = node.box.width * (node.box.width > 0.6 * node.size)
            steps.append((width, -node.box.y, partial(_accent, pool, node)))
        elif node.text in _BRACES:
            steps.append((node.box.width, 0, partial(_brace, pool, node)))
        elif node.role == "large" or node.text in WITH_LIMITS:
            steps.append((1.3 * em, node.left, partial(add_limits, pool, node, em)))
        elif node.role == "relation":
            steps.append((node.box.width, node.left, partial(_relation, pool, node)))
    bars = [bar for bar in bars if pool.near(bar.grown(0, _FRACTION_GAP * em))]
    # A bar may have to wait for another of its width: an overline under a root, for example.
    steps += [(bar.width + 1, 0, partial(_bar, pool, bar, em, False)) for bar in bars]
    steps += [(bar.width + 3, 0, partial(_bar, pool, bar, em, True)) for bar in bars]
    for left, right in bracket_pairs(pool.nodes):
        width = right.left - left.left if right else math.inf
        steps.append((width, 0, partial(build_matrix, pool, left, right)))
    for *_, step in sorted(steps, key=lambda step: step[:2]):
        step()


def _written(row: Row) -> str:
    return latex_of(row.items, row.main.size)


def _enclosed(pool: Pool, row: Row, command: str, marks: list[Node], *rules: Box) -> Node:
    """Puts a row, with what is drawn over or under it, in the place of both."""
    inner = whole(row)
    node = joined(inner, marks, rules)
    if not marks:  # the box of a stroked rule reaches past its ends
        node.left, node.right = inner.left, inner.right
    node.latex = rf"\{command}{{{_written(row)}}}"
    return pool.put(node, [*row.nodes, *marks])


def _accent(pool: Pool, mark: Node) -> None:
    ink, em = mark.box, mark.size
    below = Box(ink.left - 0.15 * em, ink.bottom, ink.right, ink.bottom + _ACCENT_GAP * em)
    bases = [x for x in pool.near(below) if x.box.y > ink.bottom and x.role != "accent"]
    if mark not in pool or not bases:
        return
    narrow, *wide = ACCENTS[mark.text]
    if wide and ink.width > 0.6 * em:
        row = _beside(pool, ink.grown(0.1 * em, 0), em, 1, _ACCENT_GAP)
        if row and len(row.nodes) > 1:
            _enclosed(pool, row, wide[0], [mark])
            return
    base = min(
        bases,
        key=lambda x: (
            abs(x.box.x + 0.05 * em - ink.x)
            + (x.size < SMALLER * em) * em
            + (x.role in ("open", "close")) * em
        ),
    )
    if row := _scripted_base(pool, mark, bases):
        _enclosed(pool, row, narrow, [mark])
        return
    node = _enclosed(pool, Row(base).add(base), narrow, [mark])
    node.left, node.right, node.role = base.left, base.right, "letter"


def _scripted_base(pool: Pool, mark: Node, bases: list[Node]) -> Row | None:
    """A letter with its script, if the accent is centred over both and too far right for it."""
    em = mark.size
    letters = (x for x in bases if x.role == "letter" and x.size > SMALLER * em and x.left < mark.x)
    base = max(letters, key=lambda x: x.left, default=None)
    if not base or mark.right - mark.left < TOUCHING * em:
        return None
    skew = _SKEW if base.text in _LEANING_LITTLE else _MOST_SKEW
    if mark.x - (base.left + max(base.right, base.box.right)) / 2 < skew * em:
        return None
    span = base.box._replace(left=base.left, right=2 * mark.x - base.left)
    near = pool.near(span.grown(0.3 * em, 0.3 * em))
    small = [x for x in near if x.size < SMALLER * em and x.left > base.x and x is not mark]
    row, *others = rows_of([base, *small], TOUCHING)
    is_centred = abs(row.right - span.right) < TOUCHING * em
    return row if is_centred and not others and len(row.items) == 1 and small else None


def _beside(pool: Pool, bar: Box, em: float, side: int, widest_gap: float) -> Row | None:
    """The row next to a bar and within its ends: above it if `side` is -1, or below it if 1."""
    wide = bar.grown(_OVERHANG * em, _REACH * em)
    window = wide._replace(top=bar.y) if side > 0 else wide._replace(bottom=bar.y)
    nodes = [
        x
        for x in pool.near(window)
        if bar.left < x.box.x < bar.right
        and wide.left < x.box.left
        and x.box.right < wide.right
        and side * ((x.box.top if side > 0 else x.box.bottom) - bar.y) > -0.1 * em
        and x.role != "accent"
        and x.box != bar
    ]
    rows = [(_gap(row.box, bar), row) for row in rows_of(nodes, math.inf)]
    gap, row = min(rows, key=lambda pair: pair[0], default=(math.inf, None))
    if not row or gap > widest_gap * em:
        return None
    top, bottom = sorted((bar.y, row.box.y))
    between = pool.rules_near(bar._replace(top=top, bottom=bottom))
    return None if any(x.y != bar.y for x in between) else row


def _gap(one: Box, other: Box) -> float:
    return -one.shared_height(other)


def _slack(row: Row, bar: Box) -> float:
    """How far the bar goes on past the row, in ems."""
    return max(min(row.left, row.box.left) - bar.left, bar.right - row.right) / row.main.size


def _bar(pool: Pool, bar: Box, em: float, is_last_try: bool) -> None:
    if bar not in pool or _root(pool, bar, em):
        return
    above, below = (_beside(pool, bar, em, side, _FRACTION_GAP) for side in (-1, 1))
    if above and below and _is_fraction(pool, above, below, bar):
        _fraction(pool, above, below, bar)
        return
    beside = _on_axis(pool, bar, em)
    if above and any(x.role == "relation" for x in beside):
        return  # a fraction that can't be read, which verification will notice
    if below and _is_line_for(below, bar, em):
        _enclosed(pool, below, "overline", [], bar)
    elif (
        is_last_try
        and above
        and not beside
        and _is_line_for(above, bar, em)
        and whole(above).is_maths
    ):
        _enclosed(pool, above, "underline", [], bar)


def _is_line_for(row: Row, bar: Box, em: float) -> bool:
    """Whether the bar is the row's own, unlike a table's rule or the one above the footnotes."""
    if _slack(row, bar) > 1.5 * _OVERHANG or _gap(row.box, bar) > _BAR_GAP * em:
        return False
    letters = [len(x.text) for x in row.nodes if x.role == "letter" and not x.is_maths]
    is_short = sum(letters) <= _LONGEST_NAME and len(row.nodes) < 2 * _LONGEST_NAME
    is_maths = any(x.is_maths for x in row.nodes) and max(letters, default=0) <= _LONGEST_NAME
    return row.widest_gap < QUAD and (is_short or is_maths)


def _on_axis(pool: Pool, bar: Box, em: float) -> list[Node]:
    """The nodes beside the bar that have it on their axis."""
    beside = pool.near(bar.grown(_BESIDE * em, 0))
    return [x for x in beside if abs(x.axis - bar.y) < 0.1 * em and x.box.shared_width(bar) < 0]


def _is_fraction(pool: Pool, above: Row, below: Row, bar: Box) -> bool:
    em = max(above.main.size, below.main.size)
    if any(abs((x.left + x.right) / 2 - bar.x) > 2 * _OFF_CENTRE * em for x in (above, below)):
        return False
    if min(_slack(above, bar), _slack(below, bar)) > _MOST_SLACK:
        return False
    small = min(above.main.size, below.main.size)
    if small < SMALLER * em and not (above.main.is_centred or below.main.is_centred):
        return False
    if min(above.widest_gap, below.widest_gap) > _CELL_GAP:
        return False
    is_in_turn = glyphs_between(whole(above), whole(below)) <= _IN_TURN
    nodes = above.nodes + below.nodes
    letters = sum(len(x.text) for x in nodes if x.role == "letter")
    has_scripts = any(item.scripts for item in above.items + below.items)
    has_maths = has_scripts or any(x.is_maths or x.role == "binary" for x in nodes)
    is_prose = letters > _LONGEST_NAME and not has_maths
    if any(x.role not in ("letter", "digit") or not is_prose for x in _on_axis(pool, bar, em)):
        return is_in_turn or not any(_goes_on(pool, row, bar) for row in (above, below))
    # A rule by itself may be a table's, which has others of its length.
    column = pool.rules_near(Box(bar.left, -ENDLESS, bar.left, ENDLESS).grown(1, 0))
    is_ruled = bar.width > _REACH * em and sum(abs(x.width - bar.width) < 1 for x in column) > 1
    return is_in_turn and not is_ruled and not is_prose


def _goes_on(pool: Pool, row: Row, bar: Box) -> bool:
    """Whether the row is a piece of a line of text, which only happens to pass the bar."""
    main, box = row.main, row.box
    level = pool.rules_near(bar.grown(main.size, 1))
    return any(
        abs(x.baseline - main.baseline) < 0.01 * main.size
        and not any(rule.left < x.box.x < rule.right for rule in level)
        for x in pool.near(box.grown(0.5 * main.size, 0))
    )


def _fraction(pool: Pool, above: Row, below: Row, bar: Box) -> None:
    node = joined(whole(above), [whole(below)], [bar])
    node.size, node.role = max(above.main.size, below.main.size), "built"
    node.left, _, node.right, _ = bar
    node.text = f"({whole(above).text})/({whole(below).text})"
    node.latex = rf"\frac{{{_written(above)}}}{{{_written(below)}}}"
    pool.put(node.centred_on(bar.y), above.nodes + below.nodes)


def _root(pool: Pool, bar: Box, em: float) -> bool:
    corner = Box(bar.left, bar.y, bar.left, bar.y).grown(0.2 * em, 0.15 * em)
    signs = [x for x in pool.near(corner) if x.text == "√" and abs(x.box.top - bar.y) < 0.2 * em]
    if not signs:
        return False
    sign = min(signs, key=lambda x: abs(x.box.right - bar.left))
    inside = bar._replace(bottom=sign.box.bottom)
    others = [
        x for x in pool.rules_near(inside.grown(-1, 0.2 * em)) if x != bar and x.left > bar.left - 2
    ]
    if any(abs(x.y - sign.box.top) < abs(bar.y - sign.box.top) for x in others):
        return False
    if any(bar.y < x.y < inside.bottom and x.width < bar.width + 2 for x in others):
        return True
    rows = rows_of((x for x in pool.near(inside) if inside.holds(x.box)), math.inf)
    if len(rows) == 1:
        degree = _degree(pool, sign)
        command = f"sqrt[{_written(degree)}]" if degree else "sqrt"
        node = _enclosed(pool, rows[0], command, [sign, *(degree.nodes if degree else [])], bar)
        node.role, node.text = "built", f"√({node.text})"
    return True


def _degree(pool: Pool, sign: Node) -> Row | None:
    """The row of the smallest type that ends in the crook of a root's sign."""
    em, (left, top, right, bottom) = sign.size, sign.box
    crook = Box(left - em, top - 0.3 * em, right, bottom - 0.4 * sign.box.height)
    near = (x for x in pool.near(crook) if x.size < 0.8 * em and x.box.x < right)
    near = (x for x in near if glyphs_between(x, sign) <= 2 * _IN_TURN)
    small = sorted(near, key=lambda node: -node.right)
    alike = (x for x in small if x.size < 1.05 * small[0].size or x.left > left)
    return next((x for x in rows_of(alike, 0.3) if left + 0.1 * em < x.right < right), None)


def _brace(pool: Pool, brace: Node) -> None:
    side = -1 if brace.text == "⏟" else 1
    edge = brace.box._replace(top=brace.box.y, bottom=brace.box.y)
    if row := _beside(pool, edge, brace.size, side, _FRACTION_GAP):
        label = limit_at(pool, brace, brace.box, -side, math.inf)
        node = _enclosed(pool, row, _BRACES[brace.text], [brace, *(label.nodes if label else [])])
        node.role = "built"
        if label:
            node.latex += f"{'^' if side > 0 else '_'}{{{_written(label)}}}"
            node.text += f" ({' '.join(part.text for part in label.nodes)})"


def _relation(pool: Pool, node: Node) -> None:
    if node in pool and node.text in ARROWS:
        row = _beside(pool, node.box, node.size, 1, 0.2)
        fits = row and row.main.size >= node.size and _slack(row, node.box) < _MOST_SLACK
        if row and fits and glyphs_between(node, whole(row)) <= _IN_TURN:
            _enclosed(pool, row, f"over{ARROWS[node.text]}", [node])
    add_limits(pool, node, node.size)
