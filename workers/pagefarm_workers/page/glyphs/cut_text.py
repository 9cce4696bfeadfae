"""Keeps text that is cut off at its cell's edge apart from the text of the next cell."""

from dataclasses import replace

import numpy as np

from pagefarm_workers.page.glyphs.characters import Glyphs
from pagefarm_workers.page.glyphs.doubles import twins

_CELL_GAP = 1.3  # ems, which the layout takes for a gap between two cells
_LEAST_OVERFLOW = 0.05  # ems
_SIDE_BEARING = 0.12  # ems
_NARROWEST = 0.5  # of the text's own width


def with_gaps_at_cuts(glyphs: Glyphs, windows: np.ndarray, is_shown: np.ndarray) -> Glyphs:
    """Narrows the boxes of each run of text that a side of its clip's window cuts off."""
    left, right, sizes = glyphs.boxes[:, 0], glyphs.boxes[:, 2], glyphs.sizes
    # The tail of a j reaches back past its origin, and may leave a window that holds its line.
    pen = np.minimum(glyphs.origins[:, 0], glyphs.centres[:, 0])
    overflows = np.array([windows[:, 0] - pen, right - windows[:, 2]])
    if not (is_cut := overflows > _LEAST_OVERFLOW * sizes).any():
        return glyphs
    # Flattened transparency draws a line in slivers, which go on in one another.
    has_twin = np.isin(np.arange(len(glyphs)), twins(glyphs))
    is_outside = overflows.max(axis=0) > right - left
    goes_on = np.where(is_outside, is_shown, has_twin & is_cut.any(axis=0))
    is_cut &= ~has_twin
    # Where the next letter follows at once, the window has cut only a side bearing.
    is_met = np.append(abs(left[1:] - right[:-1]) < _SIDE_BEARING * sizes[1:], False)
    is_cut[1] &= ~(is_met & np.roll(is_shown, -1) & (overflows[1] < _SIDE_BEARING * sizes))
    # pdfium drops the clip of an object that lies inside it, and browsers make one of each glyph.
    follows = (windows[1:] == windows[:-1]).all(axis=1)
    is_cut_at_right, is_cut_at_left = is_cut[1, 1:], is_cut[0, :-1]
    follows |= is_cut_at_right & (left[:-1] >= windows[1:, 0]) & (right[:-1] <= windows[1:, 2])
    follows |= is_cut_at_left & (left[1:] >= windows[:-1, 0]) & (right[1:] <= windows[:-1, 2])
    follows &= abs(np.diff(glyphs.origins[:, 1])) < sizes[1:] / 2
    follows &= np.maximum(left[1:] - right[:-1], left[:-1] - right[1:]) < sizes[1:]
    starts, boxes = np.flatnonzero(np.r_[True, ~follows]), glyphs.boxes.copy("F")
    ends, cuts = [*starts[1:], len(glyphs)], np.logical_or.reduceat(is_cut, starts, axis=1)
    for run in np.flatnonzero(cuts.any(axis=0) & ~np.logical_or.reduceat(goes_on, starts)):
        own = starts[run] + np.flatnonzero(is_shown[starts[run] : ends[run]])
        if not len(own) or abs(glyphs.angles[own[0]]) > 1:
            continue
        # A window that fits the ink cuts only side bearings, or the tip of a slanted letter.
        is_whole, style = len(own) == ends[run] - starts[run], glyphs.styles[own[-1]]
        if is_whole and (cuts[:, run].all() or style.italic or style.maths):
            continue
        start = left[own].min()
        width = max(right[own].max() - start, 1)
        gaps = cuts[:, run] * _CELL_GAP * sizes[own[0]]
        gaps *= min(1, (1 - _NARROWEST) * width / gaps.sum())
        boxes[own, ::2] = start + gaps[0] + (boxes[own, ::2] - start) * (1 - gaps.sum() / width)
    return replace(glyphs, boxes=boxes)
