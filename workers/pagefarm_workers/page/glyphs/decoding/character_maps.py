"""Checks the characters that each font claims against the shapes that it draws."""

import re
import string
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import INK_BOX, Glyphs
from pagefarm_workers.page.glyphs.decoding.plausibility import disguised_figures, is_misshapen
from pagefarm_workers.page.glyphs.decoding.signs import SIDE, mark_of, sign_of
from pagefarm_workers.page.glyphs.decoding.symbol_fonts import symbol_table
from pagefarm_workers.page.glyphs.maths.fonts import font_of
from pagefarm_workers.page.glyphs.pdfium_calls import gather
from pagefarm_workers.page.glyphs.view import View
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER

_FEW_KINDS = 16  # of glyphs that a page takes from a font of signs
_DESCENDER = 0.15  # ems
_MARK_KINDS = 8  # of glyphs that a page takes from a font of icons
_SMALLEST_MARK = 0.45  # ems, as the side of a box or a tick
_TALLEST_SIGN = 0.62  # ems. A taller cross is no sign of multiplication
_ALPHANUMERIC = frozenset(string.ascii_letters + string.digits)
_SIGN_DISGUISES = frozenset(string.digits + ",.#$!&@¼þ¡£§")
_TEX_LIGATURES = {11: "ﬀ", 12: "ﬁ", 14: "ﬃ", 15: "ﬄ", 27: "ﬀ", 28: "ﬁ", 29: "ﬂ", 30: "ﬃ", 31: "ﬄ"}
_TEX_FONT = re.compile(r"(?i)$|(cm|sf|ec)[a-z]{1,5}\d|[tf]\d+$")  # its bitmap fonts have no name
_EXPERT_SET = 0xF700  # Adobe's small capitals and old-style figures are ASCII, moved here


class _Shape(NamedTuple):
    """A kind of glyph, and the box of its ink in type sizes, upwards from its origin."""

    sample: int
    character: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom


def with_true_characters(glyphs: Glyphs, text_page: int, page: pypdfium2.PdfPage) -> Glyphs:
    """Corrects what can be, and styles the rest `garbled`. The coordinates are the PDF's own."""
    if not len(glyphs):
        return glyphs
    keys = glyphs.fonts * (glyphs.codes.max() + 1) + glyphs.codes
    keys = keys.astype(np.min_scalar_type(keys.max()))  # numpy sorts short numbers in linear time
    _, samples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    shapes = _shapes(glyphs[samples], samples, text_page)
    cuts = [0, *(np.flatnonzero(np.diff(glyphs.fonts[samples])) + 1).tolist(), len(samples)]
    characters: list[str] = []
    for start, end in pairwise(cuts):
        font, sample = shapes[start:end], samples[start]
        style = glyphs.styles[sample]
        if table := symbol_table(style.font):
            font = [x._replace(character=_symbol(x, table)) for x in font]
        is_small = len(font) <= _FEW_KINDS
        may_have_marks = len(font) <= _MARK_KINDS and not style.maths
        for n, shape in enumerate(font):
            is_suspect = is_small or shape.character == "`" or _is_unmapped(shape.character)
            if is_suspect and (sign := _by_shape(shape, glyphs, page, may_have_marks)):
                font[n] = shape._replace(character=sign)
        is_text = not (table or style.maths) and glyphs.opacities[sample] > 0
        given, number = "".join([x.character for x in font]), glyphs.fonts[sample]
        if is_text and (figures := disguised_figures(glyphs, given, number)) is not None:
            glyphs.restyle(figures, garbled=True)
        if is_text and (_is_garbled(font) or is_misshapen(glyphs, given, number, style.font)):
            glyphs.restyle((kinds >= start) & (kinds < end), garbled=True)
            characters += map(_plain, font)
        else:
            is_tex = len(font) > _FEW_KINDS and bool(_TEX_FONT.match(style.font))
            found = [
                _by_code(x, is_tex) if _is_unmapped(x.character) else x.character for x in font
            ]
            # These are the parts of large brackets. A letter that is lost must leave a trace.
            are_parts = font_of(style.font).is_extension
            characters += [x.replace(UNKNOWN_CHARACTER, " ") for x in found] if are_parts else found
    codes = np.array([*map(ord, characters)])[kinds]
    is_blank, mapped = codes == ord(" "), replace(glyphs, codes=codes)
    return mapped[~is_blank] if is_blank.any() else mapped


@lru_cache(4096)
def _is_unmapped(character: str) -> bool:
    is_control = character < " " or "\x7f" <= character <= "\x9f"
    return is_control or "\ue000" <= character <= "\uf8ff" or character == UNKNOWN_CHARACTER


def _shapes(glyphs: Glyphs, samples: np.ndarray, text_page: int) -> list[_Shape]:
    left, right, bottom, top = gather(INK_BOX, text_page, glyphs.indices.tolist(), float, 4).T
    x, y = np.array([[left, right], [bottom, top]]) - glyphs.origins.T[:, None]
    cos, sin = np.cos(np.radians(glyphs.angles)), np.sin(np.radians(glyphs.angles))
    along, up = (x * cos + y * sin) / glyphs.sizes, (y * cos - x * sin) / glyphs.sizes
    sides = np.array([along.min(0), up.min(0), along.max(0), up.max(0)])
    sides[:, abs(cos * sin) > 0.03] = np.nan  # the box of a slanted glyph says little of it
    characters = map(chr, glyphs.codes.tolist())
    return [*map(_Shape, samples.tolist(), characters, *sides.tolist())]


def _is_garbled(font: list[_Shape]) -> bool:
    """Whether many glyphs reach higher or lower than the characters that they claim to be."""
    inked = [shape for shape in font if shape.height > 0.01]
    if len(inked) < 4:  # It may be a font of Greek letters that gives "lm" for "μm".
        return any(x.character in "bclmv" and x.bottom < -_DESCENDER for x in inked)
    tops = [shape.top for shape in inked if "a" <= shape.character <= "z"]
    tallest = sorted(shape.top for shape in inked)[len(inked) * 4 // 5]
    # In a font of capitals or small capitals, all the small letters are of one height.
    has_cases = bool(tops) and max(tops) - min(tops) > 0.2 * tallest
    unit = max(tallest, 0.65)
    wrong = [shape for shape in inked if _contradicts(shape, unit, has_cases)]
    if all(x.character.isupper() and x.bottom > -0.1 for x in wrong):  # small capitals?
        return len(wrong) > 0.25 * len(inked) and _mixes_heights(inked, unit)
    has_dot_for_letter = any(x.character.isalpha() and x.top < 0.3 * unit for x in wrong)
    return len(wrong) >= max(0.17 * len(inked), 3) or (has_dot_for_letter and len(inked) < 14)


def _mixes_heights(font: list[_Shape], unit: float) -> bool:
    capitals = [shape.top > 0.85 * unit for shape in font if shape.character.isupper()]
    return 0.25 < sum(capitals) / len(capitals) < 0.75


def _contradicts(shape: _Shape, unit: float, has_cases: bool) -> bool:
    """`unit` is the height of a capital."""
    character, bottom, top = shape.character, shape.bottom / unit, shape.top / unit
    is_short, descends = top < 0.82, bottom < -0.17
    if character in _ALPHANUMERIC and top - bottom < 0.42:
        return True
    if character in "acemnorsuvwx":
        return descends or (has_cases and top > 0.92)
    if character in "bdhikl":
        return descends or (has_cases and is_short)
    if character in "gpqy":
        return has_cases and not descends
    if "A" <= character <= "Z":
        return is_short or (descends and character not in "JQ")
    if character in ".,-\"'*^`=+":
        return top - bottom > 0.9 or (character in "\"'`^" and bottom < 0.1)
    if character in "()[]{}":
        return bottom > -0.04
    if character in "!#$%&?\\" or character in "àáâãäåèéêëìíîïñòóôõöùúûü":
        return is_short
    if "\u3400" <= character <= "\u9fff":
        return max(shape.width, shape.height) < 0.62
    return _is_unmapped(character) and not 0x21 <= ord(character) - _EXPERT_SET <= 0x7A


def _symbol(shape: _Shape, table: dict[int, int]) -> str:
    """The character of a symbol font's glyph.

    Some writers renumber the glyphs, so a round letter above the baseline is a bullet.
    """
    character = shape.character.translate(table)
    is_round = 0.2 < shape.height < 0.45 and abs(shape.width - shape.height) < 0.08
    return "•" if character.isalpha() and is_round and shape.bottom > 0.05 else character


def _plain(shape: _Shape) -> str:
    if shape.height <= 0.01:
        return " "
    return UNKNOWN_CHARACTER if _is_unmapped(shape.character) else shape.character


def _by_code(shape: _Shape, is_tex: bool) -> str:
    code = ord(shape.character)
    if 0x21 <= code - _EXPERT_SET <= 0x7A:
        return chr(code - _EXPERT_SET)
    if is_tex and code in _TEX_LIGATURES and shape.height > 0.6:
        return _TEX_LIGATURES[code]
    return _plain(shape)


def _by_shape(
    shape: _Shape, glyphs: Glyphs, page: pypdfium2.PdfPage, may_be_mark: bool
) -> str | None:
    character, width, height = shape.character, shape.width, shape.height
    if character in "ðÞ" and shape.bottom < -0.1 and width < 0.35:
        return "(" if character == "ð" else ")"
    if character == "`" and shape.bottom < 0.1 and height > 0.5:
        return "₹"  # as the first fonts that had this sign encoded it
    may_be_sign = character in _SIGN_DISGUISES or _is_unmapped(character)
    is_bar = 0 < height < 0.13 and width > 0.2 and 0.15 < shape.bottom < 0.4
    if is_bar and (may_be_sign or (character < "\u0100" and character.isalpha())):
        return "-" if width < 0.4 else "\N{MINUS SIGN}" if width < 0.85 else "—"
    is_raised = shape.bottom > 0.25
    if not (may_be_sign and width > max(0.75 * height, 0.22 if is_raised else 0.38) and height > 0):
        return None
    angle, origin = np.radians(glyphs.angles[shape.sample]), glyphs.origins[shape.sample]
    turn = np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
    view = View(page, np.column_stack([turn, -turn @ origin]) / glyphs.sizes[shape.sample])
    box = Box(shape.left, -shape.top, shape.right, -shape.bottom)
    if may_be_mark and _is_unmapped(character) and min(width, height) > _SMALLEST_MARK:
        mark = mark_of(view.gray(box.grown(0.1 * width, 0.1 * width), 2 * SIDE / width))
        if mark and (mark != "✗" or height > _TALLEST_SIGN):
            return mark
    sign = sign_of(view.gray(box, 2 * SIDE / width))
    return sign if (sign == "°") == is_raised and (character, sign) != ("0", "°") else None
