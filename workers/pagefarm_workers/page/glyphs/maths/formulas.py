"""Takes the formulas out of a page's glyphs, and gives them back as words of its lines.

Each is one wide glyph meanwhile, so that it finds its line as any glyph does.
"""

# ruff: noqa: RUF001

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.characters import GUESSED_SPACE, Glyphs
from pagefarm_workers.page.glyphs.maths.displays import Formula, find_formulas
from pagefarm_workers.page.glyphs.maths.fonts import font_of, has_signs
from pagefarm_workers.page.glyphs.maths.nodes import Node, Pool
from pagefarm_workers.page.glyphs.maths.pieces import join_pieces
from pagefarm_workers.page.glyphs.maths.rows import Row, rows_of
from pagefarm_workers.page.glyphs.maths.structures import build_structures
from pagefarm_workers.page.glyphs.maths.symbols import Source, read_symbols
from pagefarm_workers.page.glyphs.maths.verification import is_sound, strays
from pagefarm_workers.page.lines import Line, Style, Word

_FIRST_STAND_IN = 0xF0000  # a plane of private codes
_WIDEST_SPACE, _WIDEST_GAP_IN_TURN = 0.95, 30  # ems, as is the next
_THICKEST_BAR = 0.3
_SHORTEST_LINE = 12  # glyphs
# What prose takes from a font of signs.
_MARKS = np.array([*map(ord, "•·◦∗*†‡§¶©®™°±×−-→■□♦◊✓")])
_SIGNS = np.array([*map(ord, "=+∑∏∫∂√∈≡≠")])


class StandIn(NamedTuple):
    text: str
    box: Box | None
    """Only if the formula is displayed. Others have the height of their line."""


def has_maths(glyphs: Glyphs) -> bool:
    """A look at the fonts' names, which is all that other pages pay."""
    starts = np.flatnonzero(np.diff(glyphs.fonts, prepend=-1))
    for font, style in dict(
        zip(glyphs.fonts[starts].tolist(), glyphs.styles[starts], strict=True)
    ).items():
        if font_of(style.font or "").is_maths:
            if not np.isin(glyphs.codes[glyphs.fonts == font], _MARKS).all():
                return True
        elif has_signs(style) and np.isin(glyphs.codes[glyphs.fonts == font], _SIGNS).any():
            return True
    return False


def with_stand_ins(
    glyphs: Glyphs, strokes: list[Box], source: Source
) -> tuple[Glyphs, list[Box], list[StandIn]]:
    """The glyphs with one in the place of each formula's, and the strokes that are in none."""
    em = float(np.median(glyphs.sizes))
    pool = Pool(read_symbols(glyphs, source), strokes)
    join_pieces(pool)
    build_structures(
        pool, [x for x in strokes if x.height < min(x.width / 2, _THICKEST_BAR * em)], em
    )
    rows = rows_of(pool.nodes, _WIDEST_SPACE, _WIDEST_GAP_IN_TURN)

    glyphs = glyphs[np.ones(len(glyphs), bool)]  # a copy
    places = dict(zip(glyphs.indices.tolist(), range(len(glyphs)), strict=True))
    is_kept, stand_ins, bars = np.ones(len(glyphs), bool), list[StandIn](), set[Box]()
    for formula, nodes, is_read in _verified(find_formulas(rows, pool), rows, pool):
        own = sorted(places[index] for node in nodes for index in node.indices if index in places)
        if not own:
            continue
        bars.update(rule for node in nodes for rule in node.rules)
        first, is_kept[own[1:]] = own[0], False
        left, right = min(node.left for node in nodes), max(node.right for node in nodes)
        y, size = formula.main.baseline, formula.main.size
        glyphs.codes[first], glyphs.sizes[first] = _FIRST_STAND_IN + len(stand_ins), size
        glyphs.origins[first], glyphs.boxes[first] = (left, y), (left, y - size, right, y)
        glyphs.spaces[first] = max(glyphs.spaces[first], GUESSED_SPACE)
        glyphs.styles[first] = style = _style(glyphs.styles[first], formula, is_read)
        box = union(node.box for node in nodes) if formula.is_displayed else None
        stand_ins.append(StandIn(formula.latex if style.latex else _text(nodes, size), box))
    return glyphs[is_kept], [x for x in strokes if x not in bars], stand_ins


def _verified(
    formulas: list[Formula], rows: list[Row], pool: Pool
) -> Iterator[tuple[Formula, list[Node], bool]]:
    """Each formula, the nodes that it takes from the page, and whether it can be trusted.

    One with strays takes them along, even if they read as formulas by themselves.
    """
    short = (row.nodes for row in rows if len(row.items) < _SHORTEST_LINE)
    loose = {
        x for nodes in short if sum(len(x.text) for x in nodes) < _SHORTEST_LINE for x in nodes
    }
    used: set[Node] = set()
    for formula in sorted(formulas, key=lambda formula: -len(formula.nodes)):
        own = formula.nodes
        if not used.issuperset(own):
            faults = strays(own + formula.tag, formula.main.size, pool, loose)
            is_read = not faults and used.isdisjoint(own) and all(map(is_sound, formula.lines))
            taken = [x for x in faults if isinstance(x, Node) and x in loose]
            nodes = [x for x in (*own, *taken, *formula.tag) if x not in used]
            used.update(nodes)
            yield formula, nodes, is_read


def _style(first: Style, formula: Formula, is_read: bool) -> Style:
    """`first` is that of its first glyph."""
    if is_read and formula.is_figures:
        return first
    style = Style(first.font, maths=True, colour=first.colour, link=first.link)
    return style._replace(latex=is_read, unread_formula=not is_read, displayed=formula.is_displayed)


def _text(nodes: list[Node], em: float) -> str:
    """What can be said of a formula that was not read: its symbols in a row."""
    text, right = "", np.inf
    for node in nodes:
        text += " " * (node.left - right > 0.15 * em) + node.text
        right = node.right
    return "".join(x for x in text if x.isprintable() and x != "\N{REPLACEMENT CHARACTER}") or "?"


def spelled_out(lines: list[Line], stand_ins: list[StandIn]) -> list[Line]:
    """The lines with each formula's text in the place of its stand-in."""
    texts = {_FIRST_STAND_IN + n: stand_in.text for n, stand_in in enumerate(stand_ins)}

    def spelled(word: Word) -> Word:
        if not (own := [stand_ins[ord(x) - _FIRST_STAND_IN] for x in word.text if ord(x) in texts]):
            return word
        parts = tuple((text.translate(texts), style) for text, style in word.parts)
        return Word(word.text.translate(texts), own[0].box or word.box, word.style, parts)

    return [
        line if line.text.isascii() else line.with_words([*map(spelled, line.words)])
        for line in lines
    ]
