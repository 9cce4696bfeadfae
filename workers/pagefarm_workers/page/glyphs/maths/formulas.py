"""Takes the formulas out of a page's glyphs, and gives them back as words of its lines.

Each is one wide glyph meanwhile, so that it finds its line as any glyph does.
"""

# ruff: noqa: RUF001

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import GUESSED_SPACE, Glyphs
from pagefarm_workers.page.glyphs.maths.displays import Formula, find_formulas
from pagefarm_workers.page.glyphs.maths.fonts import as_text, font_of, has_signs
from pagefarm_workers.page.glyphs.maths.inks import Source
from pagefarm_workers.page.glyphs.maths.nodes import SMALLER, Node, Pool, joined
from pagefarm_workers.page.glyphs.maths.pieces import join_pieces
from pagefarm_workers.page.glyphs.maths.rows import Row, rows_of, with_interleaved_joined
from pagefarm_workers.page.glyphs.maths.structures import build_structures
from pagefarm_workers.page.glyphs.maths.symbols import read_symbols
from pagefarm_workers.page.glyphs.maths.verification import is_sound, loose_nodes, strays
from pagefarm_workers.page.lines import Line, Style, Word

_FIRST_STAND_IN = 0xF0000  # a plane of private codes
_WIDEST_SPACE, _WIDEST_GAP_IN_TURN = 0.95, 30  # ems, as are the next two
_THICKEST_BAR = 0.3
_PADDING = 0.35  # between a formula and the punctuation after it, which is no space
# What prose takes from a font of signs.
_MARKS = np.array([*map(ord, "•·◦∗*†‡§¶©®™°±×−-→■□♦◊✓")])
_SIGNS = np.array([*map(ord, "=+∑∏∫∂√∈≡≠≅")])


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
        elif has_signs(style):
            own = glyphs[glyphs.fonts == font]
            is_script = own.sizes < SMALLER * np.median(glyphs.sizes)
            if (np.isin(own.codes, _SIGNS) | (is_script & (own.codes == ord("−")))).any():
                return True
    return False


def with_stand_ins(
    glyphs: Glyphs, strokes: list[Box], source: Source
) -> tuple[Glyphs, list[Box], list[StandIn]]:
    """The glyphs with one in the place of each formula's, and the strokes that are in none."""
    em = float(np.median(glyphs.sizes))
    pool = Pool(read_symbols(glyphs, source, em), strokes)
    join_pieces(pool)
    build_structures(
        pool, [x for x in strokes if x.height < min(x.width / 2, _THICKEST_BAR * em)], em
    )
    rows = with_interleaved_joined(rows_of(pool.nodes, _WIDEST_SPACE, _WIDEST_GAP_IN_TURN))

    stand_ins, new, used = list[StandIn](), list[tuple[Node, int, Style | None]](), set[Node]()
    for formula, nodes, is_read in _verified(find_formulas(rows, pool), rows, pool):
        used.update(nodes)
        node = joined(nodes[0], nodes)
        node.baseline, node.size = formula.main.baseline, formula.main.size
        style = Style(
            "",
            maths=True,
            latex=is_read,
            unread_formula=not is_read,
            displayed=formula.is_displayed,
        )
        new.append((node, _FIRST_STAND_IN + len(stand_ins), style))
        text = formula.latex if is_read else _text(nodes, node.size)
        stand_ins.append(StandIn(text, node.box if formula.is_displayed else None))
    corrected = (x for x in pool.nodes if x.is_corrected and x.is_plain and x not in used)
    new += [
        (node, ord(as_text(node.text, node.alphabet)), None)
        for node in corrected
        if len(node.text) == 1
    ]
    bars = {rule for node in used for rule in node.rules}
    return _replaced(glyphs, new), [x for x in strokes if x not in bars], stand_ins


def _replaced(glyphs: Glyphs, new: list[tuple[Node, int, Style | None]]) -> Glyphs:
    """Puts one glyph, with a code and perhaps a style, in the place of each node's."""
    taken = [index for node, *_ in new for index in node.indices]
    kept = np.flatnonzero(~np.isin(glyphs.indices, taken))
    # A glyph that was left out has no row of its own, so it starts as a copy of the next.
    firsts = np.searchsorted(glyphs.indices, [node.indices[0] for node, *_ in new])
    glyphs, rows = glyphs.arranged(np.r_[firsts.clip(max=len(glyphs) - 1), kept])
    for row, (node, code, style) in zip(rows, new, strict=False):
        y, old = node.baseline, glyphs.styles[row]
        glyphs.codes[row], glyphs.sizes[row], glyphs.origins[row] = code, node.size, (node.left, y)
        glyphs.boxes[row] = node.left, y - node.size, node.right, y
        glyphs.spaces[row] = GUESSED_SPACE
        if style and row + 1 < len(glyphs) and chr(glyphs.codes[row + 1]) in ".,;)":
            x, level = glyphs.origins[row + 1]
            if max(abs(x - node.right), abs(level - y)) < _PADDING * node.size:
                glyphs.boxes[row, 2], glyphs.spaces[row + 1] = x, 0
        glyphs.styles[row] = (
            style._replace(font=old.font, colour=old.colour, link=old.link) if style else old
        )
    return glyphs


def _verified(
    formulas: list[Formula], rows: list[Row], pool: Pool
) -> Iterator[tuple[Formula, list[Node], bool]]:
    """Each formula, the nodes that it takes from the page, and whether it can be trusted.

    One with strays takes them along, even if they read as formulas by themselves.
    """
    loose, used = loose_nodes(rows, pool), set[Node]()
    for formula in sorted(formulas, key=lambda formula: -len(formula.nodes)):
        own = formula.nodes
        if used.issuperset(own):
            continue
        faults = [x for x in strays(own, formula.main, pool, loose) if x not in formula.extras]
        is_read = not faults and used.isdisjoint(own) and all(map(is_sound, formula.lines))
        taken = [x for x in faults if isinstance(x, Node) and x in loose]
        nodes = [x for x in (*own, *taken, *formula.extras) if x not in used]
        used.update(nodes)
        yield formula, nodes, is_read


def _text(nodes: list[Node], em: float) -> str:
    """What can be said of a formula that was not read: its symbols in a row."""
    text, right = "", np.inf
    for node in nodes:
        text += " " * (node.left - right > 0.15 * em) + node.text
        right = node.right
    return (
        "".join(x for x in text if x.isprintable() and x != "\N{REPLACEMENT CHARACTER}").strip()
        or "?"
    )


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
