"""Turns a page's glyphs into nodes, each with its true character and the box of its ink."""

import ctypes
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import Glyphs
from pagefarm_workers.page.glyphs.maths import fonts
from pagefarm_workers.page.glyphs.maths.nodes import TALL, Node
from pagefarm_workers.page.glyphs.maths.signs import ACCENTS, is_known, role_of
from pagefarm_workers.page.glyphs.pdfium_calls import bind, gather
from pagefarm_workers.page.lines import Style
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER

_COUNT = bind("FPDFText_CountChars", "ip")
_UNICODE = bind("FPDFText_GetUnicode", "ipi")
_IS_UNMAPPED = bind("FPDFText_HasUnicodeMapError", "ipi")
_IS_GENERATED = bind("FPDFText_IsGenerated", "ipi")
_OBJECT = bind("FPDFText_GetTextObject", "api")
_INK_BOX = bind("FPDFText_GetCharBox", "ipipppp")
_ORIGIN = bind("FPDFText_GetCharOrigin", "ipipp")
_MATRIX = bind("FPDFText_GetMatrix", "ipip")
_SIZE = bind("FPDFText_GetFontSize", "dpi")
_COLOUR = bind("FPDFText_GetFillColor", "ipipppp")
_FONT = bind("FPDFTextObj_GetFont", "pp")
_RENDER_MODE = bind("FPDFTextObj_GetTextRenderMode", "ip")
_OBJECTS = bind("FPDFPage_CountObjects", "ip")
_PAGE_OBJECT = bind("FPDFPage_GetObject", "ppi")
_BOUNDS = bind("FPDFPageObj_GetBounds", "ippppp")
_FONT_NAME = bind("FPDFFont_GetBaseFontName", "ippi")
_FONT_DATA = bind("FPDFFont_GetFontData", "ippap")
_LAST_PAINTED_MODE = 2

# In ems.
TOUCHING = 0.1  # the widest gap between two letters of a word
_BEARING = 0.05  # beside the ink of a glyph whose advance is not known
_LEAST_INK = 0.02
_ASCENDER = 0.58
_LOST_PARENTHESIS = ord("\N{FULLWIDTH LEFT PARENTHESIS}")
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)
_INVISIBLE_OPERATORS = range(0x2061, 0x2065)


class Source(NamedTuple):
    """Where the glyphs came from."""

    page: int
    text_page: int
    matrix: np.ndarray
    """From the PDF's coordinates to those of the glyphs."""
    judged: np.ndarray
    """The indices of all glyphs that were tested for whether they show."""


class _Glyph(NamedTuple):
    index_: int
    code: int
    style: Style
    x: float
    y: float
    right: float
    size: float
    ink: Box


def read_symbols(glyphs: Glyphs, source: Source) -> list[Node]:
    columns = (glyphs.indices, glyphs.codes, glyphs.styles, *glyphs.origins.T, glyphs.boxes[:, 2])
    inks = _inks(glyphs.indices.tolist(), source)
    found = [*map(_Glyph, *(x.tolist() for x in (*columns, glyphs.sizes)), inks)]
    found = sorted([*found, *_left_out(glyphs, source)])
    found = sorted([*found, *_lost_parentheses(found, source)])
    names_of = cache(lambda font: fonts.glyph_names(_program(font)))
    nodes: list[Node] = []
    commonest = glyphs.styles[(glyphs.fonts == np.bincount(glyphs.fonts).argmax()).argmax()]
    is_prose_sans = fonts.font_of(commonest.font or "").alphabet == "sf"
    last = None
    for glyph, indices in _whole_characters(found):
        style = glyph.style
        font = fonts.font_of(style.font or "", style.bold, style.italic)
        character = given = UNKNOWN_CHARACTER if style.garbled else chr(glyph.code)
        if font.is_maths and glyph.code <= 0xFFFF and glyph.code != _LOST_PARENTHESIS:
            character = _character(glyph, font, source.text_page, names_of)
        text, alphabet = fonts.normalised(character, font)
        alphabet = "rm" if alphabet == "sf" and is_prose_sans and not font.is_maths else alphabet
        is_own = last is not None and last.style.font == style.font and last.y == glyph.y
        if is_own and _continues_word(nodes, glyph, text, alphabet):
            word = nodes[-1]
            word.text, word.right = word.text + text, glyph.right
            word.indices += indices
            (left, top, _, bottom), ink = word.box, glyph.ink
            word.box = Box(left, min(top, ink.top), ink.right, max(bottom, ink.bottom))
        elif glyph.ink.width > _LEAST_INK * glyph.size and glyph.code not in _INVISIBLE_OPERATORS:
            place = (glyph.ink, glyph.x, glyph.right, glyph.y, glyph.size)
            node = Node(text, role_of(text), *place, indices, alphabet, font.is_maths)
            node.is_plain = is_known(text)
            node.is_corrected = character != given or (alphabet in fonts.ORNATE and given.isascii())
            nodes.append(_measured(node, font, source))
        last = glyph
    return nodes


def _character(
    glyph: _Glyph, font: fonts.Font, text_page: int, names_of: Callable[[int], dict[int, str]]
) -> str:
    """That of a glyph of a maths font, which may be unmapped or mapped wrongly."""
    code, given = _UNICODE(text_page, glyph.index_), chr(glyph.code)
    is_mapped = code >= ord(" ") and not _IS_UNMAPPED(text_page, glyph.index_)
    if is_mapped and not fonts.is_misnamed(chr(code), font):
        return chr(code) if given == " " else given
    # Latin Modern is embedded with another encoding than the one that the page uses.
    is_named = not str(glyph.style.font).startswith("LMMath")
    names = names_of(_FONT(_OBJECT(text_page, glyph.index_))) if is_named else {}
    character = fonts.by_code(code, names.get(code, ""), font)
    is_known_by_shape = glyph.code not in (code, ord(" "))
    return given if character == UNKNOWN_CHARACTER and is_known_by_shape else character


def _continues_word(nodes: list[Node], glyph: _Glyph, text: str, alphabet: str) -> bool:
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


def _measured(node: Node, font: fonts.Font, source: Source) -> Node:
    """Settles what only a glyph's shape can tell."""
    if node.text in "φϕ":  # fonts disagree on which is which
        node.text = "ϕ" if node.baseline - node.box.top > _ASCENDER * node.size else "φ"
    if node.role in ("open", "close", "bar") and not node.is_maths:
        # Equation editors stretch a bracket upwards, which is no larger type.
        index = node.indices[0]
        a, b, c, d, _, _ = gather(_MATRIX, source.text_page, [index], np.float32, 6)[0].tolist()
        node.size *= min((a * a + b * b) / (abs(a * d - b * c) or 1), 1)
    is_tall = node.box.height > TALL * node.size and node.role != "letter"
    is_tall |= font.is_extension and (node.role in ("open", "close", "bar") or node.text in "/\\")
    return node.centred_on(node.box.y) if is_tall or node.role == "large" else node


def _whole_characters(glyphs: list[_Glyph]) -> Iterator[tuple[_Glyph, list[int]]]:
    """pdfium gives a glyph an entry for each UTF-16 unit of its text. Word doubles some letters."""
    found: list[tuple[_Glyph, list[int]]] = []
    for glyph in glyphs:
        if glyph.code < 0x2100 or not found or found[-1][0].ink != glyph.ink:
            found.append((glyph, [glyph.index_]))
            continue
        first, indices = found[-1]
        if 0xD800 <= first.code < 0xDC00 <= glyph.code < 0xE000:
            code = 0x10000 + (first.code - 0xD800 << 10) + glyph.code - 0xDC00
            found[-1] = first._replace(code=code), [*indices, glyph.index_]
        elif first.code > 0xFFFF or glyph.code in (first.code, *_VARIATION_SELECTORS):
            indices.append(glyph.index_)
        else:
            found.append((glyph, [glyph.index_]))
    return iter(found)


def _left_out(glyphs: Glyphs, source: Source) -> Iterator[_Glyph]:
    """The glyphs of maths fonts that were dropped as spaces or as unreadable: mostly brackets.

    No one has judged whether they show, so they count only between glyphs that do, in their colour.
    """
    page, judged = source.text_page, np.sort(source.judged)
    others = np.setdiff1d(np.arange(_COUNT(page)), judged, assume_unique=True).tolist()
    colours = dict(zip(glyphs.indices.tolist(), glyphs.colours.tolist(), strict=True))
    name_of = cache(_name)
    for index in (index for index in others if not _IS_GENERATED(page, index)):
        handle = _OBJECT(page, index)
        name = name_of(_FONT(handle)) if handle else ""
        if not (fonts.font_of(name).is_maths or fonts.has_signs(Style(name))):
            continue
        place = int(np.searchsorted(judged, index))
        beside = [colours.get(x) for x in judged[max(place - 1, 0) : place + 1].tolist()]
        red, green, blue, alpha = gather(_COLOUR, page, [index], np.uint32, 4)[0].tolist()
        is_painted = alpha and _RENDER_MODE(handle) <= _LAST_PAINTED_MODE
        if is_painted and None not in beside and red << 16 | green << 8 | blue in beside:
            [ink] = _inks([index], source)
            x, y = (source.matrix @ [*gather(_ORIGIN, page, [index], np.float64, 2)[0], 1]).tolist()
            a, b, *_ = gather(_MATRIX, page, [index], np.float32, 6)[0].tolist()
            size = abs(_SIZE(page, index)) * math.hypot(*source.matrix[:, :2] @ [a, b])
            code = _UNICODE(page, index) if not fonts.font_of(name).is_maths else ord(" ")
            if ink.height > _LEAST_INK * size > 0:
                yield _Glyph(index, code, Style(name), x, y, ink.right + _BEARING * size, size, ink)


def _lost_parentheses(found: list[_Glyph], source: Source) -> Iterator[_Glyph]:
    """TeX's tallest "(" has the code of a space, and pdfium drops a space that follows another.

    It is known by its partner, and by an object that is as tall and has ink where no glyph is.
    """
    large = [x for x in found if x.ink.height > 2 * x.size and x.style.font]
    large = [x for x in large if fonts.font_of(x.style.font).is_extension]
    partners = [x for x in large if _UNICODE(source.text_page, x.index_) == ord("!")]
    ends = {_OBJECT(source.text_page, x.index_): x for x in found} if partners else {}
    last = found[0]
    for handle in (_PAGE_OBJECT(source.page, n) for n in range(_OBJECTS(source.page) * bool(ends))):
        last, sides = ends.get(handle, last), np.zeros(4, np.float32)
        if not (font := _FONT(handle)) or not fonts.font_of(_name(font)).is_extension:
            continue
        _BOUNDS(handle, *(sides.ctypes.data + n * sides.itemsize for n in range(4)))
        corners = source.matrix @ [sides[::2], sides[1::2], (1, 1)]
        box = Box(*corners.min(axis=1).tolist(), *corners.max(axis=1).tolist())
        for partner in (x for x in partners if abs(x.ink.top - box.top) < 1 < x.x - box.left):
            _, top, _, bottom = partner.ink
            for left in {box.left, box.right - partner.ink.width}:
                ink = Box(left, top, left + partner.ink.width, bottom)
                if box.holds(ink) and not any(ink.holds(x.ink) for x in large):
                    place = {"index_": last.index_ + 1, "x": left, "right": ink.right, "ink": ink}
                    large.append(partner._replace(code=_LOST_PARENTHESIS, **place))
                    yield large[-1]


def _inks(indices: list[int], source: Source) -> list[Box]:
    left, right, bottom, top = gather(_INK_BOX, source.text_page, indices, np.float64, 4).T
    one, other = (
        source.matrix @ [x, y, np.ones(len(x))] for x, y in [(left, top), (right, bottom)]
    )
    return [*map(Box, *np.minimum(one, other).tolist(), *np.maximum(one, other).tolist())]


def _name(font: int) -> str:
    buffer = ctypes.create_string_buffer(256)
    _FONT_NAME(font, buffer, len(buffer))
    return buffer.value.decode("utf-8", "replace").split("+")[-1]


def _program(font: int) -> bytes:
    length = ctypes.c_size_t()
    _FONT_DATA(font, None, 0, ctypes.addressof(length))
    buffer = ctypes.create_string_buffer(length.value)
    _FONT_DATA(font, buffer, length.value, ctypes.addressof(length))
    return buffer.raw
