"""Makes figures of displayed formulas. Those without LaTeX are kept as pictures."""

import re
from itertools import pairwise

from pagefarm_workers.layout.body_text import BodyText
from pagefarm_workers.layout.elements import Figure, Item
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, Word, merged, rows_of, share
from pagefarm_workers.page.wording import IDEOGRAPH, is_number, opens_item

# In ems.
_ROW_GAP, _SCANNED_ROW_GAP = 0.45, 0.2  # the widest between two rows of a formula
_SET_IN = 2
_MARGIN = 0.4  # around the lines, for the tall signs that they don't cover
_LEAST_TYPESET = 0.15  # of the characters are in maths fonts, italic, or scripts

_RELATION = re.compile("[=≤≥≈≠≡≅∑∫∈⊂⊆⇒⇔\uf03d]")
_WORD = re.compile(r"\b[A-Za-z]{4,}\b")
_OPENS_SENTENCE = re.compile(r"[A-Z][a-z]{1,9} [^=]")
TAG = re.compile(r"\([A-Z]?[\d.\u2013-]{1,6}[A-Za-z]?\)$")
# On a scan: a sign that only formulas have, or a variable in a relation with more than a figure.
_SCANNED_FORMULA = re.compile(
    r"[∑∏∫√∂∇∈∉⊂⊆∀∃⊗⊕≡∝]"
    r"|(?<![\w/?&=-])[^\W\d_](?:\([^()]{1,9}\))? ?[=≤≥≈≠] ?[^\s=]{0,9}?"
    r" ?[-+*/^(·] ?[^\W\d_](?![^\W\d_]{2})"
)


def extract_formulas(lines: list[Line], column: Box, body_text: BodyText) -> list[Item]:
    """A column's lines, with each displayed formula as a figure in its place."""
    if not any(_may_be_maths(line) for line in lines):
        return list(lines)

    def is_stacked(above: list[Line], below: list[Line]) -> bool:
        upper, lower = (union(line.box for line in row) for row in (above, below))
        widest = (_ROW_GAP if body_text.is_exact else _SCANNED_ROW_GAP) * body_text.size
        return lower.top - upper.bottom < widest and all(map(_is_symbols, above + below))

    items: list[Item] = []
    for rows in runs(rows_of(lines), is_stacked):
        group = [line for row in rows for line in row]
        if _is_unread(rows, group, column, body_text):
            box = union(line.box for line in group)
            items.append(
                Figure(
                    box.grown(4, _MARGIN * body_text.size if body_text.is_exact else 4), group, True
                )
            )
        else:
            items += map(_as_item, group)
    return items


def _may_be_maths(line: Line) -> bool:
    if line.is_exact:
        return line.words[0].spans[0][1].maths or bool(_RELATION.search(line.text))
    return bool(_RELATION.search(line.text) or _SCANNED_FORMULA.search(line.text))


def _as_item(line: Line) -> Item:
    if not line.is_exact:
        return _with_formulas_marked(line)
    latex, style = line.words[0].spans[0]
    if style.displayed and style.latex and not line.text[len(latex) :].strip(" .,;"):
        return Figure(line.box, [line], is_formula=True, latex=latex)
    return line


def _with_formulas_marked(line: Line) -> Line:
    """OCR reads a formula in a sentence as a flat row of signs, which its block must own up to."""
    if not _SCANNED_FORMULA.search(line.text):
        return line

    def marked(word: Word) -> Word:
        parts = tuple((text, style._replace(unread_formula=True)) for text, style in word.parts)
        return word._replace(style=word.style._replace(unread_formula=True), parts=parts)

    has_sign = [_RELATION.search(x.text) or _SCANNED_FORMULA.search(x.text) for x in line.words]
    pairs = zip(line.words, has_sign, strict=True)
    return line.with_words([marked(word) if sign else word for word, sign in pairs])


def _is_unread(rows: list[list[Line]], group: list[Line], column: Box, body_text: BodyText) -> bool:
    """Whether the rows are a displayed formula that is not LaTeX, or only in part."""
    styles = [style for line in group for word in line.words for _, style in word.spans]
    is_set_in = min(line.box.left for line in group) > column.left + _SET_IN * body_text.size
    if unread := [style for style in styles if style.unread_formula]:
        return any(style.displayed for style in unread) or (
            is_set_in and all(map(_is_symbols, group))
        )
    if any(style.latex for style in styles) or not any(_RELATION.search(x.text) for x in group):
        return False
    # Rows that each hold a relation, or mostly numbers, are a listing and read well.
    is_stacked = any(not any(_RELATION.search(line.text) for line in row) for row in rows)
    is_listing = sum(is_number(line.text) for line in group) > 0.5 * len(group) > 4
    if is_listing or sum(bool(_WORD.search(line.text)) for line in group) >= 3:
        return False
    if not body_text.is_exact:
        return is_stacked
    if not all(map(_is_symbols, group)) or opens_item(group[0].text):
        return False
    is_numbered = any(TAG.search(row[-1].text) and len(row) > 1 for row in rows)
    boxes = [union(line.box for line in row) for row in rows]
    is_typeset = share(group, lambda x: x.maths or x.italic or x.script) > _LEAST_TYPESET
    is_typeset |= is_stacked and any(a.shared_height(b) > 0 for a, b in pairwise(boxes))
    is_typeset &= not _OPENS_SENTENCE.match(group[0].text) or group[0].words[0].style.italic
    return is_numbered or (is_typeset and (is_set_in or (is_stacked and len(group) > 3)))


def has_stacked_formula(lines: list[Line]) -> bool:
    """Whether a fraction, a limit or an exponent stands apart from the row of its formula."""
    if not any(_RELATION.search(line.text) for line in lines):
        return False
    rows = [merged(row) for row in rows_of(lines)]
    return any(
        _RELATION.search(main.text)
        and not _RELATION.search(part.text)
        and not _WORD.search(part.text)
        and main.box.shared_height(part.box) > 0.1 * part.box.height
        for pair in pairwise(rows)
        for main, part in (pair, pair[::-1])
    )


def _is_symbols(line: Line) -> bool:
    words = (x for x in line.words if not any(s.latex or s.unread_formula for _, s in x.spans))
    text = " ".join(word.text for word in words)
    return len(re.findall(r"[a-z]{4,}|[A-Z]{4,} (?=[A-Z])", text)) < 2 and not IDEOGRAPH.match(
        text, 2
    )
