"""Finds displayed formulas. They are kept as pictures, since their text would be scraps."""

import re
from itertools import groupby, pairwise

from pagefarm_workers.layout.elements import Figure, Item
from pagefarm_workers.layout.prose import Prose
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, merged, rows_of, share
from pagefarm_workers.page.wording import IDEOGRAPH, is_number, opens_item

_RELATION = re.compile("[=≤≥≈≠≡∑∫∈⊂⊆⇒⇔\uf03d]")
_WORD = re.compile(r"\b[A-Za-z]{4,}\b")
_OPENS_SENTENCE = re.compile(r"[A-Z][a-z]{1,9} [^=]")
TAG = re.compile(r"\([A-Z]?[\d.\u2013-]{1,6}[A-Za-z]?\)$")


def extract_formulas(lines: list[Line], column: Box, prose: Prose) -> list[Item]:
    """A column's lines, with each displayed formula as a figure in its place."""
    items: list[Item] = []
    for is_display, group in groupby(lines, _is_display):
        if is_display:
            items += [_figure(line, prose) for line in group]
        else:
            items += _extract_unread([*group], column, prose)
    return items


def _is_display(line: Line) -> bool:
    """Whether it is a formula from the glyphs, with at most a full stop or a comma after it."""
    return line.words[0].spans[0][1].displayed and not line.text[
        len(line.words[0].spans[0][0]) :
    ].strip(" .,;")


def _figure(line: Line, prose: Prose) -> Figure:
    latex, style = line.words[0].spans[0]
    if style.latex:
        return Figure(line.box, [line], is_formula=True, latex=latex)
    return Figure(line.box.grown(4, 4), [line], is_formula=True)


def _extract_unread(lines: list[Line], column: Box, prose: Prose) -> list[Item]:
    if not any(_RELATION.search(line.text) for line in lines):
        return list(lines)

    def stacked(above: list[Line], below: list[Line]) -> bool:
        upper, lower = (union(line.box for line in row) for row in (above, below))
        is_tight = lower.top - upper.bottom < (0.45 if prose.is_exact else 0.2) * prose.size
        return is_tight and all(map(_is_symbols, above + below))

    items: list[Item] = []
    for rows in runs(rows_of(lines), stacked):
        group = [line for row in rows for line in row]
        if _is_formula(rows, group, column, prose):
            box = union(line.box for line in group)
            items.append(
                Figure(box.grown(4, 0.4 * prose.size if prose.is_exact else 4), group, True)
            )
        else:
            items += group
    return items


def _is_formula(rows: list[list[Line]], group: list[Line], column: Box, prose: Prose) -> bool:
    if not any(_RELATION.search(line.text) for line in group):
        return False
    if any(style.latex for line in group for word in line.words for _, style in word.spans):
        return False
    # Rows that each hold a relation, or mostly numbers, are a listing and read well.
    has_storeys = any(not any(_RELATION.search(line.text) for line in row) for row in rows)
    is_listing = sum(is_number(line.text) for line in group) > 0.5 * len(group) > 4
    if is_listing or sum(bool(_WORD.search(line.text)) for line in group) >= 3:
        return False
    if not prose.is_exact:
        return has_storeys
    is_set_in = min(line.box.left for line in group) > column.left + 2 * prose.size
    is_typeset = share(group, lambda style: style.maths or style.italic or style.script) > 0.15
    is_numbered = any(TAG.search(row[-1].text) and len(row) > 1 for row in rows)
    if not all(map(_is_symbols, group)) or opens_item(group[0].text):
        return False
    boxes = [union(line.box for line in row) for row in rows]
    is_typeset |= has_storeys and any(a.shared_height(b) > 0 for a, b in pairwise(boxes))
    is_typeset &= not _OPENS_SENTENCE.match(group[0].text) or group[0].words[0].style.italic
    return is_numbered or (is_typeset and (is_set_in or (has_storeys and len(group) > 3)))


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
    words = re.findall(r"[a-z]{4,}|[A-Z]{4,} (?=[A-Z])", line.text)
    return len(words) < 2 and not IDEOGRAPH.match(line.text, 2)
