"""Tells the formulas in a row from the prose around them."""

# ruff: noqa: RUF001

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from pagefarm_workers.page.geometry import runs
from pagefarm_workers.page.glyphs.maths.fonts import ORNATE
from pagefarm_workers.page.glyphs.maths.inks import TOUCHING
from pagefarm_workers.page.glyphs.maths.latex import QUAD, THIN_SPACE, WORD_SPACE, is_sign, words_of
from pagefarm_workers.page.glyphs.maths.nodes import Node
from pagefarm_workers.page.glyphs.maths.rows import Item, nodes_of
from pagefarm_workers.page.glyphs.maths.signs import FUNCTIONS

_LONGEST_PRODUCTS = {"it": 3, "bf": 2, "bm": 2}  # letters that may be variables, and not a word
_PROSE_SIGNS, _MARKS = set('-’‘“”"—?$%&@_'), set("§¶©®™◯✓")
_LONGEST_SYMBOL = 3  # letters and digits, with those of its script
_SQUEEZE = 0.06  # ems by which a space may be thinner than the others in its line
_LONGEST_ARGUMENTS = 12  # tokens
_NOTE_MARKS = re.compile(r"[*†‡§¶⋆•,\d]*")

Kind = Literal["maths", "variable", "function", "word", "number", "operator", "sign", "prose sign"]


@dataclass(slots=True)
class Token:
    """A word, a number or a sign, with its scripts."""

    items: list[Item]
    kind: Kind
    text: str
    node: Node
    left: float
    right: float

    @property
    def has_scripts(self) -> bool:
        return bool(self.items[-1].sub or self.items[-1].sup)


def tokens_of(items: Sequence[Item], em: float) -> list[Token]:
    tokens: list[Token] = []
    for group in words_of(items, em):
        text = "".join(item.node.text for item in group if item.node)
        node, kind = group[0].node or group[0].nodes[0], _kind(group, text)
        if text == ":" and tokens and node.left - tokens[-1].right > TOUCHING * em:
            kind = "operator"  # prose has no space before a colon, or a word there
        elif text in ("•", "∘") and not tokens:
            kind = "prose sign"
        tokens.append(Token(group, kind, text, node, group[0].left, group[-1].right))
    return tokens


def _kind(group: list[Item], text: str) -> Kind:
    node = group[0].node
    if (
        node
        and node.role in ("relation", "binary")
        and (node.is_maths or text not in ":*•")
        and text not in _MARKS
    ):
        return "operator"
    if group[-1].scripts and _has_scripts_of_maths(group[-1]):
        return "maths"
    if node is None:
        return "sign"
    if text in FUNCTIONS and node.alphabet == "rm" and not node.latex:
        return "function"
    if _is_maths(node):
        return "maths"
    if node.role == "letter":
        is_short = len(text) <= (_LONGEST_PRODUCTS.get(node.alphabet, 1) if text.isascii() else 1)
        is_variable = is_short and (node.alphabet != "rm" or is_sign(text) or node.latex)
        return "variable" if is_variable else "word"
    if node.role == "digit":
        return "number"
    return (
        "prose sign" if text in _MARKS or (not node.is_maths and text in _PROSE_SIGNS) else "sign"
    )


def _has_scripts_of_maths(item: Item) -> bool:
    nodes = [x for row in item.scripts for x in row.nodes]
    is_sum = any(x.role == "binary" for x in nodes) and any(x.alphabet == "it" for x in nodes)
    return is_sum or any(map(_is_maths, nodes)) or bool(item.node and item.sub and item.sup)


def _is_maths(node: Node) -> bool:
    """Upright Latin letters don't count, since publishers' fonts give them for Greek ones."""
    is_variable = node.role == "letter" and (node.alphabet != "rm" or not node.text.isascii())
    has_limits = bool(node.latex) and node.text in FUNCTIONS
    return (
        has_limits
        or node.role in ("built", "large")
        or (node.is_maths and (is_variable or bool(node.latex)))
    )


def formulas_in(tokens: list[Token], em: float) -> Iterator[list[Token]]:
    """The stretches of a row that are formulas."""
    if not any(
        token.kind in ("maths", "operator", "variable") or token.has_scripts or token.node.is_maths
        for token in tokens
    ):
        return
    # Justified lines squeeze their spaces, until they are as thin as those in a formula.
    spaces = [b.left - a.right for a, b in pairwise(tokens) if a.kind == b.kind == "word"]
    thinnest = min(WORD_SPACE, median(spaces) / em - _SQUEEZE) if spaces else WORD_SPACE
    links = {id(b): _is_linked(tokens, n, em, thinnest) for n, b in enumerate(tokens) if n}
    for run in runs(tokens, lambda _, b: links[id(b)]):
        if (span := _trimmed(run)) and is_formula(span):
            yield span


def _is_linked(tokens: list[Token], n: int, em: float, space: float) -> bool:
    """Whether token `n` would be in one formula with the one before. `space` parts words."""
    a, b = tokens[n - 1 : n + 1]
    gap, kinds = (b.left - a.right) / em, {a.kind, b.kind}
    if gap > QUAD or "prose sign" in kinds:
        return False
    if gap > max(space, TOUCHING) and any(_is_prose(tokens, x, em) for x in (n - 1, n)):
        return False
    if _is_note_mark(a):
        opens_note = n == 1 and sum(x.kind == "word" for x in tokens) > 1
        if opens_note or (b.kind == "word" and len(b.text) > _LONGEST_SYMBOL):
            return False
    if gap < THIN_SPACE:
        return True
    if "operator" in kinds:
        return not (_is_prose(tokens, n - 1, em) or _is_prose(tokens, n, em) or _ends_clause(a))
    if gap < WORD_SPACE:
        return kinds != {"word"}
    if a.text == "," and b.kind in ("maths", "variable"):
        before = tokens[max(n - _LONGEST_ARGUMENTS, 0) : n]
        if sum((x.node.role == "open") - (x.node.role == "close") for x in before) > 0:
            return tokens[n - 2].kind in ("maths", "variable")
    if _ends_clause(a) or any(x.kind == "word" and not x.node.is_maths for x in (a, b)):
        return False
    if (a.node.role == "open" and a.node.is_maths) or (b.node.role == "close" and b.node.is_maths):
        return True
    if a.node.role == "close" and b.node.role == "bar" and b.node.is_maths and tokens[n + 1 :]:
        return tokens[n + 1].left - b.right > WORD_SPACE * em  # the bar of a set's condition
    if "function" in kinds:
        return a.kind == "function" or a.kind != "sign" or a.node.role == "close"
    return all(x.kind == "maths" or x.node.is_maths or x.node.is_centred for x in (a, b))


def _is_note_mark(token: Token) -> bool:
    item = token.items[0]
    if item.node or item.sub:
        return False
    return bool(_NOTE_MARKS.fullmatch("".join(node.text for node in item.nodes)))


def _ends_clause(token: Token) -> bool:
    return token.node.role == "punctuation" and not token.node.is_maths and token.text != ";"


def _is_prose(tokens: list[Token], n: int, em: float) -> bool:
    """Whether it is a word that has no script or argument, and stands between no two operators."""
    token, beside = tokens[n], tokens[max(n - 1, 0) : n + 2]
    if token.kind != "word" or token.has_scripts or len(token.text) == 1 or token.text.isupper():
        return False
    last = beside[-1]
    is_called = last.node.role in ("open", "bar") and last.left - token.right < THIN_SPACE * em
    return not (is_called or token.node.is_maths) and sum(x.kind == "operator" for x in beside) < 2


def _trimmed(span: list[Token]) -> list[Token]:
    """Leaves out the sentence's punctuation and brackets, and an ending such as that of "nth"."""
    while span:
        first, last = span[0], span[-1]
        depth = sum((x.node.role == "open") - (x.node.role == "close") for x in span)
        is_ending = (
            last.kind == "word"
            and span[1:]
            and (span[-2].kind in ("maths", "variable") or span[-2].text == "(")
        )
        if not (last.node.is_maths or last.has_scripts or last.node.is_centred) and (
            last.node.role in ("punctuation", "open")
            or last.text == ":"
            or (last.node.role == "close" and depth < 0)
            or (is_ending and len(last.text) > 1 and last.text.islower())
        ):
            span = span[:-1]
        elif not (first.node.is_maths or first.has_scripts or first.node.is_centred) and (
            first.node.role in ("punctuation", "close") or (first.node.role == "open" and depth > 0)
        ):
            span = span[1:]
        else:
            break
    return span


def is_formula(span: list[Token]) -> bool:
    """Text says these as well: a lone symbol, figures such as 5 ± 2, and the Greek in a unit."""
    kinds = [token.kind for token in span]
    nodes = nodes_of(item for token in span for item in token.items)
    if any(node.role in ("built", "large") for node in nodes):
        return True
    if len(span) == 1 and len(nodes) <= _LONGEST_SYMBOL and _reads_as_text(span):
        return len(span[0].items[-1].scripts) > 1 or any(
            x.alphabet in ORNATE or x.text == "′" or (x.is_maths and x.alphabet in ("bf", "bm"))
            for x in nodes
        )
    if "maths" in kinds:
        letter = span[kinds.index("maths")]
        is_lone = kinds.count("maths") == 1 and is_sign(letter.text) and not letter.has_scripts
        return not (is_lone and "word" in kinds and {*kinds} <= {"maths", "word", "number"})
    if any(
        x.node.is_maths and x.items[0].node and (x.node.is_centred or not x.node.is_plain)
        for x in span
    ):
        return True
    if "variable" in kinds or "function" in kinds:
        is_indexed = any(x.kind == "variable" and _has_index(x) for x in span)
        has_relation = any(x.node.role == "relation" for x in span) and kinds.count("variable") > 1
        return is_indexed or has_relation or any(node.is_maths for node in nodes)
    return False


def _has_index(token: Token) -> bool:
    item = token.items[-1]
    above = "".join(node.text for node in item.sup.nodes) if item.sup else ""
    return bool(item.sub or token.node.latex or not _NOTE_MARKS.fullmatch(above))


def is_text_in_a_cell(span: list[Token]) -> bool:
    """A power in a product is not, since plain text would make "πr2" of it."""
    letters = [token for token in span if token.node.role == "letter" and token.node.is_maths]
    has_power = any(token.items[-1].sup for token in letters)
    return _reads_as_text(span) and not (has_power and len(letters) > 1)


def _reads_as_text(span: list[Token]) -> bool:
    """Whether plain characters say it all, with one level of scripts, drawn in turn."""
    items = [item for token in span for item in token.items]
    drawn = [index for item in items for index in sorted(x.indices[0] for x in item.nodes)]
    return drawn == sorted(drawn) and all(
        all(node.is_plain and node.role != "large" for node in item.nodes)
        and not any(inner.scripts for row in item.scripts for inner in row.items)
        for item in items
    )
