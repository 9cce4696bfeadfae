"""What all the glyphs of a text object share: font, size, angle and colour."""

from typing import NamedTuple

import numpy as np
import pypdfium2.raw as pdfium

from pagefarm_workers.page.glyphs.decoding.fonts import font_style
from pagefarm_workers.page.glyphs.pdfium_calls import bind, gather, results
from pagefarm_workers.page.lines import Style

OBJECT = bind("FPDFText_GetTextObject", "api")
MATRIX = bind("FPDFText_GetMatrix", "ipip")
SIZE = bind("FPDFText_GetFontSize", "dpi")
FILL = bind("FPDFText_GetFillColor", "ipipppp")
_STROKE = bind("FPDFText_GetStrokeColor", "ipipppp")
FONT = bind("FPDFTextObj_GetFont", "ap")
RENDER_MODE = bind("FPDFTextObj_GetTextRenderMode", "ip")
_SAMPLE_STEPS = (12, 3, 1)  # glyphs
_LEAST_SLANT = 0.15  # the sine of the angle by which italics lean


class TextObjects(NamedTuple):
    """Each array has a row for each object, and most are described at `Glyphs`."""

    angles: np.ndarray
    sizes: np.ndarray
    styles: np.ndarray
    colours: np.ndarray
    opacities: np.ndarray
    fonts: np.ndarray
    handles: np.ndarray
    """The address of its font."""
    ems: np.ndarray
    """The length of an em along its baseline."""


def objects_of(text_page: int, indices: np.ndarray, is_reordered: bool) -> np.ndarray:
    """The address of each glyph's object.

    pdfium lists an object's glyphs together, unless it has reordered right-to-left text. So it is
    asked about a sample, and then about ever more of the glyphs between two samples that differ.
    """
    objects, is_open = np.zeros(len(indices), np.int64), np.ones(len(indices), bool)
    for step in (1,) if is_reordered else _SAMPLE_STEPS:
        asked = np.flatnonzero(is_open[::step])
        samples = objects[::step].copy()
        samples[asked] = results(OBJECT, text_page, indices[asked * step].tolist())
        objects = samples.repeat(step)[: len(indices)]
        is_open = (np.diff(samples, append=-1) != 0).repeat(step)[: len(indices)]
        is_open[::step] = False
    return objects


def read_text_objects(text_page: int, handles: list[int], samples: list[int]) -> TextObjects:
    """`samples` has the index of one glyph of each object."""
    a, b, c, d, _, _ = gather(MATRIX, text_page, samples, np.float32, 6).astype(float).T
    nominal = np.array([SIZE(text_page, index) for index in samples])
    stretch = np.maximum(np.hypot(a, b), 1e-9)
    sizes = np.abs(nominal * (a * d - b * c)) / stretch
    angles = np.degrees(np.arctan2(b, a)) + 180 * (nominal < 0)
    is_slanted = np.abs(a * c + b * d) > _LEAST_SLANT * stretch * np.hypot(c, d)
    # The modes from 4 on paint as the first four do, and clip besides.
    modes = np.array([*map(RENDER_MODE, handles)], int).clip(0) % 4
    colours, opacities = _paints(text_page, samples, modes)
    is_bold = modes == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE
    fonts = [*map(FONT, handles)]
    looks = list(zip(fonts, is_bold.tolist(), is_slanted.tolist(), colours.tolist(), strict=True))
    known = {look: _style(*look) for look in set(looks)}
    styles = np.fromiter(map(known.get, looks), object, len(looks))
    numbers = np.unique(fonts, return_inverse=True)[1]
    own = np.array(fonts, np.int64), abs(nominal) * stretch
    return TextObjects(angles, sizes, styles, colours, opacities, numbers, *own)


def _paints(text_page: int, samples: list[int], modes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each object's colour and opacity. Its stroke gives the colour where its fill doesn't show."""
    paints = gather(FILL, text_page, samples, np.uint32, 4)
    is_stroke_only = modes == pdfium.FPDF_TEXTRENDERMODE_STROKE
    paints[is_stroke_only | (modes == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE), 3] = 0
    stroked = np.flatnonzero(is_stroke_only | (modes == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE))
    if len(stroked):
        fills = paints[stroked]
        strokes = gather(_STROKE, text_page, [samples[n] for n in stroked], np.uint32, 4)
        paints[stroked] = np.where(fills[:, 3:], fills, strokes)
        paints[stroked, 3] = np.maximum(fills[:, 3], strokes[:, 3])
    return paints[:, :3] @ [1 << 16, 1 << 8, 1], paints[:, 3] / 255


def _style(font: int, is_bold: bool, is_slanted: bool, colour: int) -> Style:
    style = font_style(font)
    return style._replace(
        bold=style.bold or is_bold, italic=style.italic or is_slanted, colour=colour
    )
