"""Finds the glyphs that don't show: clipped, masked, painted over, or in their ground's colour.

The page's objects say which glyphs may be hidden. Rendering the page with and without those
decides.
"""

import cv2
import numpy as np

from pagefarm_workers.page.geometry import Box, Pixels
from pagefarm_workers.page.glyphs.characters import Glyphs, brightness
from pagefarm_workers.page.glyphs.painting.drawings import Drawings, Paint, are_among
from pagefarm_workers.page.glyphs.painting.layers import FAINTEST, changed_pixels
from pagefarm_workers.page.glyphs.painting.objects import UNKNOWN, WHITE
from pagefarm_workers.page.glyphs.painting.pictured_writing import is_paper
from pagefarm_workers.page.glyphs.view import View

_CELL = 4  # pixels, as is the next
_TINY = 0.5
_LIKE_ITS_GROUND = 40  # of 255
_PALE = 200  # of 255
_LETTER_REACH, _TRANSCRIPT_REACH = 0.3, 0.8  # ems from a glyph's centre to its ink
_NEARLY_ALL = 0.8  # of the page's glyphs, or of its area
_TYPE_PIXELS = 14  # enough to tell a glyph from its neighbours


def _are_in_window(glyphs: Glyphs, windows: np.ndarray) -> np.ndarray:
    """`windows` has a box for each glyph. A glyph can be read if a part of its middle is inside."""
    reach = 0.2 * np.minimum(glyphs.boxes[:, 2:] - glyphs.boxes[:, :2], glyphs.sizes[:, None]) + 1
    centres = glyphs.centres
    is_inside = (centres + reach >= windows[:, :2]) & (centres - reach <= windows[:, 2:])
    return np.asarray(is_inside.all(axis=1) & (glyphs.sizes > _TINY))


def paint_at(glyphs: Glyphs, paints: list[Paint], page: Box) -> np.ndarray:
    """The index of the last paint at each glyph's middle, or -1."""
    if not paints:
        return np.full(len(glyphs), -1)
    cell = max(_CELL, page.width / 1500, page.height / 1500)
    grid = np.full((int(page.height / cell) + 1, int(page.width / cell) + 1), -1, np.int32)
    cells = (np.array([paint.box for paint in paints]) / cell).clip(0, 2000).astype(int)
    for index, (left, top, right, bottom) in enumerate(cells.tolist()):
        grid[top : bottom + 1, left : right + 1] = index
    x, y = (glyphs.centres / cell).astype(int).clip(0, np.array(grid.shape[::-1]) - 1).T
    return np.asarray(grid[y, x])


def are_hidden(
    glyphs: Glyphs,
    orders: np.ndarray,
    windows: np.ndarray,
    drawings: Drawings,
    view: View,
    page: Box,
) -> np.ndarray:
    """`orders` says when each glyph is drawn, and `windows` which box clips it."""
    paints = [*drawings.paints, Paint(-1, page, WHITE)]
    on_top = paint_at(glyphs, drawings.paints, page)
    times, boxes, colours = map(np.array, zip(*paints, strict=True))
    times, grounds, colours = times[on_top], brightness(colours)[on_top], colours[on_top]
    heights = (boxes[:, 3] - boxes[:, 1])[on_top]
    is_covered, is_clear = times > orders, glyphs.opacities == 0
    own = brightness(glyphs.colours)
    is_alike = np.where(
        colours == UNKNOWN,
        (own > _PALE) | (heights < 3 * glyphs.sizes),
        abs(own - grounds) * glyphs.opacities < _LIKE_ITS_GROUND,
    )
    is_clipped = ~_are_in_window(glyphs, windows)
    hidden = is_clear | is_clipped
    is_masked = are_among(glyphs.objects, drawings.masked)
    is_veiled = are_among(glyphs.objects, drawings.veiled)
    is_suspect = (is_covered | is_alike | is_masked | is_veiled) & ~hidden
    if not (is_suspect | hidden).any():
        return np.asarray(hidden)
    # pdfium lists only the first of two like objects, and the second may be the one that shows.
    echoes = list(drawings.texts.keys() - set(glyphs.objects.tolist()))
    if echoes:
        is_suspect |= hidden & _are_in_window(glyphs, np.array([page]))
    # Flattened transparency draws a glyph in slivers, each under a clip of its own.
    is_touched = (glyphs.boxes[:, 2:] > windows[:, :2]) & (glyphs.boxes[:, :2] < windows[:, 2:])
    is_suspect |= is_clipped & is_touched.all(axis=1) & (glyphs.sizes > _TINY)
    # Apart, or a correction would answer for the text that it was typed over.
    strata = np.where(is_veiled, 2, is_covered | hidden)
    for stratum in range(3):
        for patch in _patches(glyphs, np.flatnonzero(is_suspect & (strata == stratum)), page):
            hidden[patch] = _change_nothing(glyphs[patch], echoes, view)

    # An earlier OCR run puts its text over the scan, in no colour, or under it.
    areas = np.array([paint.box.area for paint in paints])[on_top]
    # Flattening, too, may turn some letters of a word into a picture of themselves.
    words = np.cumsum((glyphs.spaces > 0) | (np.diff(glyphs.objects, prepend=0) != 0))
    is_under_scan = (colours == UNKNOWN) & (
        (areas > _NEARLY_ALL * page.area) | np.isin(words, words[~hidden])
    )
    transcript = hidden & ~is_clipped & ((is_clear & (on_top >= 0)) | is_under_scan)
    # Text that is switched off over a picture is its transcript only if the page has no other.
    is_off = (is_veiled | is_masked) & ~is_covered & ~is_clear & hidden
    if is_off.mean() < _NEARLY_ALL:
        transcript &= ~(is_off & (is_veiled | (areas > _NEARLY_ALL * page.area)))
    # Nor is a little clear text over a photograph, which has no paper.
    if 0 < transcript.mean() < _NEARLY_ALL:
        for patch in _patches(
            glyphs, np.flatnonzero(transcript & is_clear & (colours == UNKNOWN)), page
        ):
            transcript[patch] = is_paper(view.gray(*_around(glyphs[patch], view)))
    # pdfium may list a letter with a sliver of it, and leave it out of the object that shows it.
    is_across = (glyphs.centres[:, 0] > windows[:, 0]) & (glyphs.centres[:, 0] < windows[:, 2])
    is_sliver = is_clipped & is_touched[:, 1] & is_across & ~is_covered & (colours != UNKNOWN)
    is_sliver &= hidden & ~is_clear & ~is_alike
    for chosen, reach in ((transcript, _TRANSCRIPT_REACH), (is_sliver, _LETTER_REACH)):
        if chosen.any():
            hidden[chosen] = ~_have_ink(glyphs[chosen], glyphs[~hidden], view, reach)
    return np.asarray(hidden)


def _patches(glyphs: Glyphs, chosen: np.ndarray, page: Box) -> list[np.ndarray]:
    """A few groups that lie far apart, since the time to draw goes by area."""
    groups = [chosen] if len(chosen) else []
    for axis in (1, 0):
        parts: list[np.ndarray] = []
        for group in groups:
            order = group[np.argsort(glyphs.centres[group, axis])]
            gaps = np.diff(glyphs.centres[order, axis]) > max(page.width, page.height) / 6
            parts += map(np.sort, np.split(order, np.flatnonzero(gaps) + 1))
        groups = parts
    return groups


def _change_nothing(glyphs: Glyphs, echoes: list[int], view: View) -> np.ndarray:
    box, zoom = _around(glyphs, view)
    changed = changed_pixels([*np.unique(glyphs.objects).tolist(), *echoes], view, box, zoom)
    # The tips of tall letters may stick out from under a bar, so a letter's middle decides.
    is_letter = np.array([chr(code).isalnum() for code in glyphs.codes.tolist()])
    sides = glyphs.boxes[:, 2:] - glyphs.boxes[:, :2]
    reach = np.where(is_letter[:, None], np.minimum(sides, glyphs.sizes[:, None] * 0.6), sides) / 2
    hidden = _counts(changed, glyphs.centres, 0.8 * reach, box, zoom) == 0
    return _by_neighbours(hidden, is_letter, glyphs)


def _by_neighbours(hidden: np.ndarray, is_letter: np.ndarray, glyphs: Glyphs) -> np.ndarray:
    """Thin marks and tails are hard to judge by pixels, so they follow the rest of their word."""
    before, after = np.roll(hidden, 1), np.roll(hidden, -1)
    steps = np.hypot(*(glyphs.centres - np.roll(glyphs.centres, 1, axis=0)).T)
    follows = (steps > 0) & (steps < 1.2 * glyphs.sizes)
    is_enclosed = follows & np.roll(follows, -1) & (before == after)
    is_mark = follows & ~is_letter
    return np.asarray(np.where(is_enclosed & ~is_letter, before, hidden & (before | ~is_mark)))


def _have_ink(glyphs: Glyphs, shown: Glyphs, view: View, width: float) -> np.ndarray:
    """Whether the page has strokes at each glyph's place that no other glyph accounts for."""
    box, zoom = _around(glyphs, view)
    gray: Pixels = view.gray(box, zoom)
    edges = np.zeros(gray.shape, bool)
    edges[:, 1:] = abs(np.diff(gray.astype(np.int16), axis=1)) > 2 * FAINTEST
    for place in shown.boxes.tolist():
        edges[Box(*place).moved(-box.left, -box.top).scaled(zoom).window] = False
    reach = glyphs.sizes[:, None] * (width, _LETTER_REACH)
    return np.asarray(_counts(edges, glyphs.centres, reach, box, zoom) > 0)


def _around(glyphs: Glyphs, view: View) -> tuple[Box, float]:
    box = Box(*glyphs.boxes[:, :2].min(axis=0), *glyphs.boxes[:, 2:].max(axis=0)).grown(2, 2)
    return box, view.fitting_zoom(box, min(_TYPE_PIXELS / glyphs.sizes.min(), 1))


def _counts(
    mask: np.ndarray, centres: np.ndarray, reach: np.ndarray, box: Box, zoom: float
) -> np.ndarray:
    """How many pixels are set around each centre. The mask shows `box`."""
    sums = cv2.integral(mask.view(np.uint8))
    limit = np.array(mask.shape[::-1])
    starts = np.rint((centres - reach - box[:2]) * zoom).astype(int).clip(0, limit - 1)
    ends = np.rint((centres + reach - box[:2]) * zoom).astype(int).clip(starts + 1, limit)
    (left, top), (right, bottom) = starts.T, ends.T
    return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
