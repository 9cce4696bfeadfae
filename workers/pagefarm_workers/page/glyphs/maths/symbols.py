"""Turns a page's glyphs into nodes, each with its true character and the box of its ink."""

from collections.abc import Callable
from functools import cache

import numpy as np

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import UNICODE, Glyphs
from pagefarm_workers.page.glyphs.maths import fonts
from pagefarm_workers.page.glyphs.maths.inks import (
    LEAST_INK,
    LOST_PARENTHESIS,
    TOUCHING,
    Glyph,
    Source,
    inked,
)
from pagefarm_workers.page.glyphs.maths.nodes import TALL, Node
from pagefarm_workers.page.glyphs.maths.programs import Program
from pagefarm_workers.page.glyphs.maths.signs import ACCENTS, is_known, role_of
from pagefarm_workers.page.glyphs.pdfium_calls import bind
from pagefarm_workers.page.glyphs.text_objects import FONT
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER

_IS_UNMAPPED = bind("FPDFText_HasUnicodeMapError", "ipi")

_ASCENDER = 0.58  # ems
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)
_INVISIBLE_OPERATORS = range(0x2061, 0x2065)


def read_symbols(glyphs: Glyphs, source: Source, em: float) -> list[Node]:
    program_of = cache(Program)
    nodes: list[Node] = []
    commonest = glyphs.styles[(glyphs.fonts == np.bincount(glyphs.fonts).argmax()).argmax()]
    is_prose_sans = fonts.font_of(commonest.font or "").alphabet == "sf"
    last = None
    for glyph, indices in _whole_characters(inked(glyphs, source)):
        style = glyph.style
        font = fonts.font_of(style.font or "", style.bold, style.italic)
        character = given = UNKNOWN_CHARACTER if style.garbled else chr(glyph.code)
        if font.is_maths and glyph.code <= 0xFFFF and glyph.code != LOST_PARENTHESIS:
            character = _character(glyph, font, source.text_page, program_of)
        text, alphabet = fonts.normalised(character, font)
        text, indices = text + glyph.rest, [*indices, *glyph.rest_places]
        alphabet = "rm" if alphabet == "sf" and is_prose_sans and not font.is_maths else alphabet
        is_own = last is not None and last.style.font == style.font and last.y == glyph.y
        if is_own and _continues_word(nodes, glyph, text, alphabet):
            word = nodes[-1]
            word.text, word.right = word.text + text, glyph.right
            word.indices += indices
            (left, top, _, bottom), ink = word.box, glyph.ink
            word.box = Box(left, min(top, ink.top), ink.right, max(bottom, ink.bottom))
        elif glyph.ink.width > LEAST_INK * glyph.size and glyph.code not in _INVISIBLE_OPERATORS:
            place = (glyph.ink, glyph.x, glyph.right, glyph.y, glyph.size)
            node = Node(text, role_of(text), *place, indices, alphabet, font.is_maths)
            node.is_plain = is_known(text)
            is_styled = glyph.code > 0xFFFF or given == "\N{PLANCK CONSTANT}"
            is_respelled = (
                given.isascii() if alphabet in fonts.ORNATE else is_styled and alphabet == "it"
            )
            node.is_corrected = character != given or is_respelled
            nodes.append(_measured(node, font, em))
        last = glyph
    return nodes


def _character(
    glyph: Glyph, font: fonts.Font, text_page: int, program_of: Callable[[int], Program]
) -> str:
    """That of a glyph of a maths font, which may be unmapped or mapped wrongly."""
    code, given = UNICODE(text_page, glyph.place), chr(glyph.code)
    is_mapped = code >= ord(" ") and not _IS_UNMAPPED(text_page, glyph.place)
    if is_mapped and not fonts.is_misnamed(chr(code), font):
        return chr(code) if given in (" ", UNKNOWN_CHARACTER) else given
    own, name = code, ""
    # Latin Modern is embedded with another encoding than the one that the page uses.
    if not str(glyph.style.font).startswith("LMMath"):
        program = program_of(FONT(glyph.handle))
        origin = (glyph.x, glyph.y) * 2
        ink = Box(*((a - b) / glyph.size for a, b in zip(glyph.ink, origin, strict=True)))
        name = program.names.get(own := program.own_code(code, ink), "")
    character = fonts.by_code(own, name, font)
    is_known_by_shape = glyph.code not in (code, ord(" "))
    return given if character == UNKNOWN_CHARACTER and is_known_by_shape else character


def _continues_word(nodes: list[Node], glyph: Glyph, text: str, alphabet: str) -> bool:
    """A letter under an accent stays alone."""
    if alphabet != "rm" or not nodes or nodes[-1].role != "letter" or nodes[-1].alphabet != "rm":
        return False
    word = nodes[-1]
    return (
        role_of(text) == "letter"
        and not ("\u0370" <= text < "\u0400" and fonts.may_set_formulas(glyph.style))
        and not ("\u0370" <= word.text < "\u0400" and fonts.may_set_formulas(glyph.style))
        and word.left <= glyph.x < word.right + TOUCHING * glyph.size
        and word.size == glyph.size
        and not (nodes[1:] and nodes[-2].text in ACCENTS and nodes[-2].right > word.left)
    )


def _measured(node: Node, font: fonts.Font, em: float) -> Node:
    """Settles what only a glyph's shape can tell."""
    if node.text in "φϕ":  # fonts disagree on which is which
        node.text = "ϕ" if node.baseline - node.box.top > _ASCENDER * node.size else "φ"
    if node.text == "_" and node.box.bottom < node.baseline:  # TeX has its dot at that code
        node.text, node.role = "˙", "accent"
    if node.role in ("open", "close", "bar") and not node.is_maths:
        node.size = (
            em if node.size > TALL * em else node.size
        )  # equation editors stretch a bracket by its type's size
    is_tall = node.box.height > TALL * node.size and node.role != "letter"
    is_tall |= font.is_extension and (node.role in ("open", "close", "bar") or node.text in "/\\")
    return node.centred_on(node.box.y) if is_tall or node.role == "large" else node


def _whole_characters(glyphs: list[Glyph]) -> list[tuple[Glyph, list[int]]]:
    """pdfium gives a glyph an entry for each UTF-16 unit of its text. Word doubles some letters."""
    found: list[tuple[Glyph, list[int]]] = []
    for glyph in glyphs:
        if glyph.code < 0x2100 or not found or found[-1][0].ink != glyph.ink:
            found.append((glyph, [glyph.place]))
            continue
        first, indices = found[-1]
        if 0xD800 <= first.code < 0xDC00 <= glyph.code < 0xE000:
            code = 0x10000 + (first.code - 0xD800 << 10) + glyph.code - 0xDC00
            found[-1] = first._replace(code=code), [*indices, glyph.place]
        elif first.code > 0xFFFF or glyph.code in (first.code, *_VARIATION_SELECTORS):
            indices.append(glyph.place)
        else:
            found.append((glyph, [glyph.place]))
    return found
