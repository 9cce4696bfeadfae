"""Fits the boxes of glyphs that pdfium draws in a generic font to the PDF's own widths.

pdfium widens a box to its glyph's ink, and its generic fonts keep the width at which they were last
drawn. So the spaces in a font that is not embedded would depend on the pages read before.
"""

import ctypes

import numpy as np

from pagefarm_workers.page.glyphs.pdfium_calls import bind
from pagefarm_workers.page.glyphs.text_objects import TextObjects

_FAMILY = bind("FPDFFont_GetFamilyName", "ippi")
_ADVANCE = bind("FPDFFont_GetGlyphWidth", "ipifp")
_GENERIC = (b"Chrome Sans MM", b"Chrome Serif MM")
_CODES = 0x110000


def are_generic(texts: TextObjects) -> np.ndarray:
    """Marks the horizontal and vertical objects in such a font."""
    generic = [font for font in set(texts.handles.tolist()) if _family(font) in _GENERIC]
    return np.asarray(np.isin(texts.handles, generic) & (texts.angles % 90 == 0))


def fitted(
    boxes: np.ndarray,
    origins: np.ndarray,
    codes: np.ndarray,
    owners: np.ndarray,
    texts: TextObjects,
) -> np.ndarray:
    """`owners` has the number of each glyph's text object."""
    keys = texts.fonts[owners] * _CODES + codes
    _, samples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    found = map(_advance, texts.handles[owners[samples]].tolist(), codes[samples].tolist())
    advances = np.array([*found])[kinds] * texts.ems[owners]
    # The letters of a ligature share an origin, and no character leads back to their glyph.
    is_shared = (origins[1:] == origins[:-1]).all(axis=1)
    is_known = (advances > 0) & ~np.append(is_shared, False) & ~np.append(False, is_shared)

    turns = np.radians(texts.angles[owners])
    steps = np.column_stack([np.cos(turns), np.sin(turns)]).round()
    ends = origins + steps * advances[:, None]
    sides = np.hstack([np.minimum(origins, ends), np.maximum(origins, ends)])
    return np.where(np.tile(steps != 0, 2) & is_known[:, None], sides, boxes)


def _family(font: int) -> bytes:
    name = ctypes.create_string_buffer(32)
    _FAMILY(font, name, len(name))
    return name.value


def _advance(font: int, code: int) -> float:
    """In ems."""
    width = ctypes.c_float()
    _ADVANCE(font, code, 1, ctypes.addressof(width))
    return width.value
