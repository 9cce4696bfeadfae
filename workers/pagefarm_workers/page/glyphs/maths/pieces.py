"""Joins the glyphs that draw one sign: a tall bracket, a long arrow or a struck relation."""

# ruff: noqa: RUF001

import unicodedata
from collections.abc import Callable
from dataclasses import replace

from pagefarm_workers.page.box_index import ENDLESS
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.maths.fonts import HOOK, MAPS_TO, NOT, ROOT_PART, SHAFT
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, glyphs_between, joined
from pagefarm_workers.page.glyphs.maths.signs import WITH_LIMITS, is_known, role_of

# In ems.
_SEAM = 0.06  # the widest gap between two pieces
_IN_LINE = 0.08
_OVERLAP = 0.05
_DOT_PITCH = 0.45
_RAISED_DOT = 0.1  # the last of three diagonal ones

# The kinds of pieces that each tall sign has, whatever its straight pieces are.
_STACKS = {
    "⎛⎝": "(", "⎞⎠": ")", "⎡⎣": "[", "⎤⎦": "]", "⎡": "⌈", "⎤": "⌉", "⎣": "⌊", "⎦": "⌋",
    "⎧⎨⎩": "{", "⎫⎬⎭": "}", "⌠⌡": "∫", ROOT_PART: "√", "√": "√", "‖": "‖", "": "|",
} | {bracket: bracket for bracket in "()[]{}⌈⌉⌊⌋"}  # fmt: skip
_STRAIGHT = set("⎜⎟⎢⎥⎪|")
_PIECES = (set("".join(_STACKS)) - set("()[]{}⌈⌉⌊⌋√")) | _STRAIGHT
# Two signs that overlap, from left to right.
_OVERLAID = {
    "−→": "⟶", "−⟶": "⟶", "−−": SHAFT, SHAFT + "−": SHAFT, SHAFT * 2: SHAFT, SHAFT + "→": "⟶",
    "←−": "⟵", "⟵−": "⟵", "←" + SHAFT: "⟵", "⟵" + SHAFT: "⟵", "←→": "⟷", "⟵→": "⟷",
    "=⇒": "⟹", "⇐=": "⟸", "⇐⇒": "⟺", "|=": "⊨", "▷◁": "⋈", "∼=": "≅", "=∼": "≅", "→→": "↠",
    MAPS_TO + "→": "↦", MAPS_TO + "−": MAPS_TO, HOOK + "→": "↪", "←" + HOOK: "↩", "∈/": "∉",
    "/∈": "∉", "=/": "≠", "/=": "≠", "=.": "≐", "∫∫": "∬", "∬∫": "∭", "⇀↽": "⇌", "↽⇀": "⇌",
    "¯h": "ℏ", "h¯": "ℏ", "ℏh": "ℏ", "hℏ": "ℏ", "◯c": "©", "==": "═", "═=": "═", "═⇒": "⟹",
}  # fmt: skip
_FIRSTS = {pair[0] for pair in _OVERLAID} - set("h/")
_DIACRITICS = {
    "ˆ": "\u0302", "˜": "\u0303", "¨": "\u0308", "´": "\u0301", "`": "\u0300", "ˇ": "\u030c",
    "˘": "\u0306", "˚": "\u030a",
}  # fmt: skip
_BRACE_PIECES = ("⏟", "⏞", SHAFT)


def join_pieces(pool: Pool) -> None:
    steps: list[tuple[set[str], Callable[[Pool, Node], object]]] = [
        (_PIECES, _stack),
        ({"⏟", "⏞"}, _brace),
        (_FIRSTS | {"/"}, _overlay),
        ({NOT}, _strike),
        ({"."}, _dots),
        (set(_DIACRITICS), _diacritic),
        (set("([{⟨|‖⌊⌈"), _centre),
    ]
    nodes = sorted(pool.nodes, key=lambda node: node.left)
    for texts, step in steps:
        for node in nodes:
            if node.text in texts and node in pool:
                step(pool, node)


def _put(pool: Pool, text: str, parts: list[Node], rules: tuple[Box, ...] = ()) -> Node:
    node = replace(joined(parts[0], parts[1:], rules), text=text, role=role_of(text))
    node.is_plain = node.is_corrected = is_known(text) or text == "©"
    return pool.put(node.centred_on(node.box.y) if text in _STACKS.values() else node, parts)


def _stack(pool: Pool, first: Node) -> None:
    parts, em = [first], first.size
    for part in parts:
        parts += [
            x
            for x in pool.near(part.box.grown(0, _SEAM * em))
            if x.text in _PIECES and abs(x.left - first.left) < _IN_LINE * em and x not in parts
        ]
    kinds = "".join(sorted({part.text for part in parts} - _STRAIGHT))
    if len(parts) > 1 and kinds in _STACKS:
        _put(pool, _STACKS[kinds], parts)


def _brace(pool: Pool, first: Node) -> None:
    """TeX draws a horizontal brace as four tips and two rules. Its left tip says which it is."""
    parts, rules, box = [first], list[Box](), first.box
    while True:
        end = Box(box.right, first.box.top, box.right, first.box.bottom).grown(
            *[_SEAM * first.size] * 2
        )
        more = [x for x in pool.near(end) if x.text in _BRACE_PIECES and x not in parts]
        bars = [x for x in pool.rules_near(end) if x not in rules and x.left > first.left]
        if not more and not bars and (parts[-1] is first or parts[-1].text != first.text):
            # pdfium drops some fonts' straight pieces.
            level = pool.near(end._replace(right=ENDLESS).grown(0, _DOT_PITCH * first.size))
            tips = (x for x in level if x.text in "⏟⏞" and x not in parts and x.box.left > end.left)
            more = [x for x in tips if glyphs_between(parts[-1], x) <= 3][:1]
        if not more and not bars:
            break
        parts, rules = parts + more, rules + bars
        box = max([box, *bars, *(x.box for x in more)], key=lambda x: x.right)
    _put(pool, first.text, parts, tuple(rules))


def _overlay(pool: Pool, node: Node) -> None:
    em = node.size
    for other in sorted(pool.near(node.box.grown(0.1 * em, 0.3 * em)), key=lambda x: x.left):
        one, two = (node, other) if node.left <= other.left else (other, node)
        sign = _OVERLAID.get(one.text + two.text)
        if other is node or not sign or abs(other.size - em) > 0.1 * em:
            continue
        overlap, rise = (one.right - two.left) / em, abs(one.baseline - two.baseline) / em
        is_level = rise < (0.6 if sign in "≅≐⇌" else _IN_LINE)
        if sign in "ℏ≠∉≅≐":  # these also stand side by side, or one above the other
            is_level &= one.box.shared_width(two.box) > 0.5 * min(one.box.width, two.box.width)
            is_level &= sign != "ℏ" or one.box.shared_height(two.box) > 0
        if is_level and overlap > _OVERLAP:
            parts = sorted([one, two], key=lambda x: (-round(x.baseline), not x.text.isalpha()))
            _overlay(pool, _put(pool, sign, parts))
            return


def _strike(pool: Pool, slash: Node) -> None:
    if struck := [x for x in pool.near(slash.box) if x is not slash and len(x.text) == 1]:
        node = min(struck, key=lambda x: abs(x.box.x - slash.box.x) + abs(x.box.y - slash.box.y))
        sign = unicodedata.normalize("NFC", node.text.replace("|", "∣").replace("‖", "∥") + NOT)
        _put(pool, sign, [node, slash])


def _dots(pool: Pool, first: Node) -> None:
    """Three full stops that step downwards are the dots of a matrix."""
    reach = _DOT_PITCH * first.size
    if first.box.height > reach:
        return
    below = Box(
        first.left, first.box.bottom + reach / 4, first.left + 3 * reach, first.box.y + 2 * reach
    )
    dots = sorted((x for x in pool.near(below) if x.text == "."), key=lambda x: x.box.y)
    if len(dots) == 2 and abs(first.box.x + dots[1].box.x - 2 * dots[0].box.x) < reach / 4:
        is_upright = abs(dots[1].left - first.left) < reach / 4
        node = _put(pool, "⋮" if is_upright else "⋱", [dots[1], first, dots[0]])
        node.baseline += 0 if is_upright else _RAISED_DOT * first.size


def _diacritic(pool: Pool, mark: Node) -> None:
    """An accent on a letter of a word belongs to its spelling. A formula's accents are upright."""
    em = mark.size
    near = pool.near(mark.box.moved(0, 0.4 * em).grown(0.5 * em, 0))
    letters = [x for x in near if x.role == "letter" and x.alphabet == mark.alphabet]
    letters = [x for x in letters if x.alphabet == "rm" or not x.is_maths]
    if base := next((x for x in letters if x.left < mark.box.x < x.right), None):
        word = [
            x
            for x in sorted(letters, key=lambda x: x.left)
            if x.baseline == base.baseline
            and max(x.left - base.right, base.left - x.right) < _IN_LINE * em
        ]
        end = int(len(base.text) * (mark.box.x - base.left) / (base.right - base.left)) + 1
        letter = base.text[:end].replace("ı", "i") + _DIACRITICS[mark.text] + base.text[end:]
        text = unicodedata.normalize("NFC", "".join(letter if x is base else x.text for x in word))
        if text[1:] and text.isalpha():
            # Spanish spells some operators with an accent.
            plain = unicodedata.normalize("NFD", text).replace(_DIACRITICS["´"], "")
            node = replace(
                joined(base, [mark, *word]), text=plain if plain in WITH_LIMITS else text
            )
            pool.put(replace(node, is_plain=True, is_corrected=False), [mark, *word])


def _centre(pool: Pool, left: Node) -> None:
    """Brackets of the usual size count as tall ones if they hold smaller type."""
    em = left.size
    first = pool.near(left.box._replace(left=left.right, right=left.right + _DOT_PITCH * em))
    first = [
        x for x in first if x is not left and x.left > left.box.x and x.left < left.right + 0.3 * em
    ]
    if left.is_centred or not first or any(x.size > SMALLER * em for x in first):
        return
    for node in sorted(
        pool.near(left.box._replace(right=left.right + 15 * em)), key=lambda x: x.left
    ):
        if node.left > left.left and node.size > SMALLER * em:
            if node.role in ("close", "bar") and node.baseline == left.baseline:
                pool.put(left.centred_on(left.box.y), [left])
                pool.put(node.centred_on(node.box.y), [node])
            return
