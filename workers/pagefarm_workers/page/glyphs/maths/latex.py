"""Writes rows of nodes as plain LaTeX, which KaTeX and MathJax render."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pagefarm_workers.page.glyphs.maths.inks import TOUCHING
from pagefarm_workers.page.glyphs.maths.nodes import TALL, Node
from pagefarm_workers.page.glyphs.maths.rows import Item
from pagefarm_workers.page.glyphs.maths.signs import FUNCTIONS, command_of

# Gaps, in ems.
THIN_SPACE, WORD_SPACE, QUAD, TWO_QUADS = 0.13, 0.19, 0.85, 1.7
_THICK_SPACE = 0.33
_BIG = [(2.7, r"\Bigg"), (2.1, r"\bigg"), (1.5, r"\Big"), (TALL, r"\big")]  # least heights, in ems
_OPERATORS = ("relation", "binary")
_ENDS_IN_COMMAND = re.compile(r"\\[a-zA-Z]+$")
_NEEDS_BRACES = re.compile(r"\\(binom|frac|sqrt)|\\[a-z]+[_^]")  # before it takes a script
_TIDYING = [
    (re.compile(r"\\cdot *\\cdot *\\cdot(?![a-z])"), r"\\cdots "),
    (re.compile(r"\. *\. *\."), r"\\ldots "),
    (re.compile(r"(?<=\w )\}\\text\{ "), ""),
    (re.compile(r"  +"), " "),
    (re.compile(r" (?=[,}])(?<!\w )|(?<=dots) (?=[,}])"), ""),
]


def concatenated(parts: Iterable[str]) -> str:
    latex = ""
    for part in parts:
        needs_space = part[:1].isalnum() and _ENDS_IN_COMMAND.search(latex[-24:])
        latex += f" {part}" if needs_space else part
    return latex


def latex_of(items: Sequence[Item], em: float) -> str:
    groups = words_of(items, em)
    sizes = _bracket_sizes([group[-1].node for group in groups], em)
    gaps = [0, *((b[0].left - a[-1].right) / em for a, b in pairwise(groups)), 0]
    roles = ["open", *(x.role if (x := group[0].node) else "" for group in groups), "close"]
    parts = [""]
    for n, group in enumerate(groups):
        (before, after), (last, role, following) = gaps[n : n + 2], roles[n : n + 3]
        # An operator brings its own space.
        is_after_space = WORD_SPACE < before < QUAD and last not in _OPERATORS
        is_before_space = WORD_SPACE < after < QUAD and following not in _OPERATORS
        is_bare = not group[-1].scripts  # a name with a script is no word of a sentence
        nodes = [x.node for x in group if x.node]
        base = _base(nodes, is_bare and is_after_space, is_bare and is_before_space)
        if min(before, after) > QUAD and role == "letter" and is_bare:
            base = base.replace(r"\mathrm", r"\text")
        if base == "|" and not sizes[n] and is_after_space and is_before_space:
            base, role = r"\mid", "relation"
        if group[-1].scripts and _NEEDS_BRACES.match(base):
            base = f"{{{base}}}"
        base = concatenated([sizes[n], base]) + _scripts(group[-1])
        is_infix = last not in ("open", "punctuation", *_OPERATORS) and before > THIN_SPACE
        if (role == "relation" and after > THIN_SPACE) or (role in _OPERATORS and is_infix):
            base = " " * (last != "relation") + base + " " * (following != "relation")
        space = _space(before, parts[-1], base, {last, role})
        parts += [space, base + " " * (role == "punctuation" and after > THIN_SPACE)]
    latex = concatenated(parts)
    for pattern, replacement in _TIDYING:
        latex = pattern.sub(replacement, latex)
    return latex.strip()


def _space(gap: float, before: str, after: str, roles: set[str]) -> str:
    """The space that TeX would not put between the two by itself."""
    if gap > QUAD:
        return r"\qquad " if gap > TWO_QUADS else r"\quad "
    is_name = any(x.startswith(r"\mathrm") for x in (before, after))
    if before.endswith(" }") or after.startswith(r"\text{ "):
        return ""
    if is_name and gap > THIN_SPACE and roles == {"letter"}:
        return r"\,"
    return r"\;" if gap > _THICK_SPACE and roles <= {"letter", "digit", "close", "other"} else ""


def words_of(items: Sequence[Item], em: float) -> list[list[Item]]:
    """Groups the Latin letters of one alphabet that touch, and the digits."""
    groups: list[list[Item]] = []
    for item in items:
        node, last = item.node, groups[-1][-1] if groups else None
        if (
            node
            and last
            and last.node
            and node.role in ("letter", "digit")
            and (node.role, node.alphabet) == (last.node.role, last.node.alphabet)
            and node.left - last.node.right < TOUCHING * em
            and not (last.sub or last.sup or node.latex or last.node.latex)
            and node.is_maths == last.node.is_maths
            and not is_sign(node.text[0])
            and not is_sign(last.node.text[0])
        ):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def is_sign(letter: str) -> bool:
    """Whether LaTeX has a command for the letter, as it has for the Greek ones."""
    return not letter.isascii() and command_of(letter) is not None


def _base(nodes: list[Node], is_after_space: bool, is_before_space: bool) -> str:
    if not nodes:
        return "{}"
    first, text = nodes[0], "".join(node.text for node in nodes)
    alphabet = first.alphabet
    if first.latex:
        return first.latex
    if first.role not in ("letter", "digit") or is_sign(text[0]):
        command = concatenated(command_of(x) or x for x in (text if text.isalpha() else [text]))
        is_bold = alphabet in ("bf", "bm") and first.role == "letter"
        return rf"\boldsymbol{{{command}}}" if is_bold else command
    if first.role == "digit":
        return rf"\math{alphabet}{{{text}}}" if alphabet in ("bf", "bb") else text
    if alphabet == "rm" and text in FUNCTIONS:
        return "\\" + text.replace("argm", r"arg\m")
    if text == "mod" and is_after_space:
        return r"\bmod"
    is_word = alphabet == "rm" and len(text) > 1 and (is_after_space or is_before_space)
    is_word |= alphabet == "rm" and len(text) > 3 and text.islower()
    if is_word or not text.isascii():
        return rf"\text{{{' ' * is_after_space}{text}{' ' * is_before_space}}}"
    if alphabet == "it":
        return text
    return rf"\boldsymbol{{{text}}}" if alphabet == "bm" else rf"\math{alphabet}{{{text}}}"


def _scripts(item: Item) -> str:
    if not (item.sub or item.sup):
        return ""
    below, above = (latex_of(x.items, x.main.size) if x else "" for x in (item.sub, item.sup))
    rest = above.lstrip("'").lstrip()
    primes = "'" * (len(above) - len(above.lstrip("'")))
    if primes and rest and below:  # TeX would take these for two superscripts
        primes, rest = "", concatenated([r"\prime" * len(primes), rest])
    return primes + (f"_{{{below}}}" if below else "") + (f"^{{{rest}}}" if rest else "")


def _bracket_sizes(nodes: list[Node | None], em: float) -> list[str]:
    r"""Tall brackets that pair up get `\left` and `\right`, and the others a fixed size."""
    sizes, opened = [""] * len(nodes), list[tuple[int, Node]]()
    for n, node in enumerate(nodes):
        if not node or node.role not in ("open", "close", "bar") or not node.is_centred:
            continue
        sizes[n] = next((size for least, size in _BIG if node.box.height > least * em), "")
        if opened and closes(opened[-1][1], node):
            sizes[opened.pop()[0]], sizes[n] = r"\left", r"\right"
        elif node.role != "close":
            opened.append((n, node))
    return sizes


def closes(left: Node, right: Node) -> bool:
    """Whether two tall brackets are a pair."""
    is_match = right.role == "close" if left.role == "open" else left.text == right.text
    off = abs(left.box.top - right.box.top) + abs(left.box.bottom - right.box.bottom)
    return is_match and off < 0.25 * left.size


def environment(name: str, rows: Iterable[Iterable[str]]) -> str:
    body = r" \\ ".join(" & ".join(cells).strip() for cells in rows)
    return rf"\begin{{{name}}} {body.replace('& =', '&=')} \end{{{name}}}"
