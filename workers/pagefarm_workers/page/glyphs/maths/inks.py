"""Gives each glyph the box of its ink, and finds the glyphs of formulas that the text lacks."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pypdfium2

from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.characters import (
    COUNT,
    INK_BOX,
    IS_GENERATED,
    ORIGIN,
    UNICODE,
    Glyphs,
)
from pagefarm_workers.page.glyphs.decoding.fonts import font_name
from pagefarm_workers.page.glyphs.maths.fonts import font_of, has_signs
from pagefarm_workers.page.glyphs.painting.objects import ObjectReader, matrix_of, objects_of_page
from pagefarm_workers.page.glyphs.pdfium_calls import gather, results
from pagefarm_workers.page.glyphs.text_objects import FILL, FONT, MATRIX, OBJECT, RENDER_MODE, SIZE
from pagefarm_workers.page.lines import Style

_LAST_PAINTED_MODE = 2

# In ems.
TOUCHING = 0.1  # the widest gap between two letters of a word
LEAST_INK = 0.02
_BEARING = 0.05  # beside the ink of a glyph whose advance is not known
LOST_PARENTHESIS = ord("\N{FULLWIDTH LEFT PARENTHESIS}")


class Source(NamedTuple):
    """Where the glyphs came from."""

    page: pypdfium2.PdfPage
    text_page: int
    matrix: np.ndarray
    """From the PDF's coordinates to those of the glyphs."""
    judged: np.ndarray
    """The indices of all glyphs that were tested for whether they show."""


class Glyph(NamedTuple):
    place: int
    """Its index in pdfium's text page."""
    code: int
    handle: int
    """That of its text object."""
    style: Style
    x: float
    y: float
    right: float
    size: float
    ink: Box
    rest: str = ""
    """The other letters, if it starts an upright word. `right` and `ink` are the word's then."""
    rest_places: Sequence[int] = ()


def inked(glyphs: Glyphs, source: Source) -> list[Glyph]:
    """In the order of the text page."""
    inks = _inks(glyphs.indices.tolist(), source)
    starts = np.flatnonzero(~_continue_words(glyphs))
    ends = np.r_[starts[1:], len(glyphs)]
    corners = np.minimum.reduceat(inks[:, :2], starts), np.maximum.reduceat(inks[:, 2:], starts)
    firsts, text, places = glyphs[starts], glyphs.text, glyphs.indices.tolist()
    columns = (firsts.indices, firsts.codes, firsts.objects, firsts.styles, *firsts.origins.T)
    columns += (glyphs.boxes[ends - 1, 2], firsts.sizes)
    cuts = [*map(slice, (starts + 1).tolist(), ends.tolist())]
    found = [
        *map(
            Glyph,
            *(column.tolist() for column in columns),
            map(Box._make, np.hstack(corners).tolist()),
            (text[cut] for cut in cuts),
            (places[cut] for cut in cuts),
        )
    ]
    found += _left_out(glyphs, source)
    return sorted(
        _with_unlisted(sorted(found, key=lambda x: x.place), source), key=lambda x: x.place
    )


def _continue_words(glyphs: Glyphs) -> np.ndarray:
    """Which glyphs are plainly inside a word of upright prose, as most of a page's are."""
    _, firsts, fonts = np.unique(glyphs.fonts, return_index=True, return_inverse=True)
    is_upright = [
        font_of(x.font or "", x.bold, x.italic) == (False, "rm", "") and not x.garbled
        for x in glyphs.styles[firsts]
    ]
    small = glyphs.codes | 0x20
    is_letter = np.array(is_upright)[fonts] & (small >= ord("a")) & (small <= ord("z"))
    # The letter after any other sign may stand under an accent.
    is_letter[1:] &= glyphs.codes[:-1] < 0x80
    gaps = (glyphs.origins[1:, 0] - glyphs.boxes[:-1, 2]) / glyphs.sizes[1:]
    is_next = (abs(gaps) < TOUCHING) & (np.diff(glyphs.objects) == 0)
    return np.asarray(np.r_[False, is_letter[1:] & is_letter[:-1] & is_next])


def _left_out(glyphs: Glyphs, source: Source) -> Iterator[Glyph]:
    """The glyphs of maths fonts that were dropped as spaces or as unreadable: mostly brackets.

    No one has judged whether they show, so they count only between glyphs that do, in their colour.
    """
    page, judged = source.text_page, np.sort(source.judged)
    others = np.setdiff1d(np.arange(COUNT(page)), judged, assume_unique=True)
    others = others[results(IS_GENERATED, page, others.tolist()) == 0]
    colours = dict(zip(glyphs.indices.tolist(), glyphs.colours.tolist(), strict=True))
    name_of = cache(font_name)
    for index in others.tolist():
        handle = OBJECT(page, index)
        style = Style(name := name_of(FONT(handle)) if handle else "")
        if not (font_of(name).is_maths or has_signs(style)):
            continue
        place = int(np.searchsorted(judged, index))
        beside = [colours.get(x) for x in judged[max(place - 1, 0) : place + 1].tolist()]
        red, green, blue, alpha = gather(FILL, page, [index], np.uint32, 4)[0].tolist()
        is_painted = alpha and RENDER_MODE(handle) <= _LAST_PAINTED_MODE
        if is_painted and None not in beside and red << 16 | green << 8 | blue in beside:
            ink = Box(*_inks([index], source)[0].tolist())
            x, y = (source.matrix @ [*gather(ORIGIN, page, [index], np.float64, 2)[0], 1]).tolist()
            a, b, *_ = gather(MATRIX, page, [index], np.float32, 6)[0].tolist()
            size = abs(SIZE(page, index)) * math.hypot(*source.matrix[:, :2] @ [a, b])
            code = ord(" ") if font_of(name).is_maths else UNICODE(page, index)
            if ink.height > LEAST_INK * size > 0:
                yield Glyph(
                    index, code, handle, style, x, y, ink.right + _BEARING * size, size, ink
                )


def _with_unlisted(found: list[Glyph], source: Source) -> list[Glyph]:
    """Adds what the page's objects draw and pdfium's text page doesn't list.

    A sign that OpenType assembles from pieces is listed with its first piece only.
    """
    ends = {glyph.handle: n for n, glyph in enumerate(found)}
    names = {glyph.style.font or "" for glyph in found}
    has_extension = any(font_of(name).is_extension for name in names)
    tall = [x for x in found if x.ink.height > 2 * x.size] if has_extension else []
    partners = [x for x in tall if UNICODE(source.text_page, x.place) == ord("!")]
    name_of, last = cache(font_name), 0
    box_of = partial(ObjectReader().box, matrix=matrix_of(source.matrix))
    for handle in objects_of_page(source.page):
        last = ends.get(handle, last)
        glyph, font = found[last], (partners or handle not in ends) and FONT(handle)
        if font and font_of(name_of(font)).is_extension:
            lost = _lost_parentheses(box_of(handle), partners, tall)
            found += [x._replace(place=glyph.place + 1) for x in lost]
        elif (
            font
            and handle not in ends
            and font == FONT(glyph.handle)
            and font_of(name_of(font)).is_maths
        ):
            box = box_of(handle)
            if box.touches(glyph.ink.grown(1, 1)) and not chr(glyph.code).isalnum():
                ink = union([box, glyph.ink])
                found[last] = glyph._replace(ink=ink, right=max(glyph.right, ink.right))
    return found


def _lost_parentheses(box: Box, partners: list[Glyph], tall: list[Glyph]) -> Iterator[Glyph]:
    """TeX's tallest "(" has the code of a space, and pdfium drops a space that follows another.

    It is known by its partner, and by an object that is as tall and has ink where no glyph is.
    """
    for partner in (x for x in partners if abs(x.ink.top - box.top) < 1 < x.x - box.left):
        _, top, _, bottom = partner.ink
        for left in (box.left, box.right - partner.ink.width):
            ink = Box(left, top, left + partner.ink.width, bottom)
            if box.holds(ink) and not any(ink.holds(x.ink) for x in tall):
                tall.append(
                    partner._replace(code=LOST_PARENTHESIS, x=left, right=ink.right, ink=ink)
                )
                yield tall[-1]


def _inks(indices: list[int], source: Source) -> np.ndarray:
    left, right, bottom, top = gather(INK_BOX, source.text_page, indices, np.float64, 4).T
    ones = np.ones(len(indices))
    one, other = source.matrix @ [left, top, ones], source.matrix @ [right, bottom, ones]
    return np.vstack([np.minimum(one, other), np.maximum(one, other)]).T
