"""Tells watermarks, which are no part of what a page says, from its text and its stamps."""

from collections import Counter
from itertools import pairwise

import numpy as np

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import Glyphs, brightness
from pagefarm_workers.page.glyphs.painting.drawings import Paint
from pagefarm_workers.page.glyphs.painting.objects import WHITE
from pagefarm_workers.page.glyphs.painting.visibility import paint_at

_PALE = 150  # of 255
_COLOURED = 80  # of 255, between the channels of a colour
_LONGEST_STAMP = 0.42  # of the page's width
_SLANTED = 8  # degrees from horizontal or vertical


def are_pale(glyphs: Glyphs) -> np.ndarray:
    return np.asarray(255 - (255 - brightness(glyphs.colours)) * glyphs.opacities > _PALE)


def are_watermarks(glyphs: Glyphs, paints: list[Paint], page: Box) -> np.ndarray:
    """Glyphs of one style are judged together, so tiles in the margins go with the rest."""
    found = np.zeros(len(glyphs), bool)
    if not len(glyphs):
        return found
    is_slanted = abs(glyphs.angles - 90 * np.rint(glyphs.angles / 90)) > _SLANTED
    is_plain = ~(is_pale := are_pale(glyphs)) & ~is_slanted
    if is_plain.all() and glyphs.sizes.max() <= 3 * glyphs.sizes.min():
        return found
    usual = float(np.median(glyphs.sizes[is_plain])) if is_plain.any() else np.inf
    is_odd = ~is_plain | (glyphs.sizes > 3 * usual)
    if not is_odd.any() or is_odd.all():
        return found
    grounds = np.array([*(paint.colour for paint in paints), WHITE])[paint_at(glyphs, paints, page)]
    traits = np.column_stack([glyphs.colours, glyphs.sizes.round(), glyphs.angles.round()])
    odd = np.flatnonzero(is_odd)
    looks = np.unique(traits[odd], axis=0, return_inverse=True)[1].ravel()
    text = glyphs[~is_odd]
    for look in np.flatnonzero(np.bincount(looks) >= 3):
        own = odd[looks == look]
        stamp, first = glyphs[own], own[0]
        is_large = stamp.sizes[0] > 2.5 * usual
        is_faint = is_pale[first] and np.median(brightness(grounds[own])) > 230
        is_grey = np.ptp(list(int(stamp.colours[0]).to_bytes(3))) < 30 or stamp.opacities[0] < 1
        is_central = page.grown(0, -page.height / 4).holds(Box(*stamp.boxes.mean(axis=0)))
        if is_slanted[first]:
            is_stamp = is_large or (is_faint and (_repeats(stamp) or len(stamp) > 20))
        else:
            is_stamp = is_faint and is_grey and is_large and is_central and len(stamp) < 40
        least = 0.3 if not is_pale[first] else 0.08 if _repeats(stamp) else 0.15
        found[own] = is_stamp or _share_over(stamp, text) > least
    return found


def are_rubber_stamps(glyphs: Glyphs, is_watermark: np.ndarray, page: Box) -> np.ndarray:
    """Returns those of the watermarks that are small, in a strong colour, and said once."""
    found = np.zeros(len(glyphs), bool)
    if not is_watermark.any():
        return found
    is_strong = is_watermark & ~are_pale(glyphs)
    for colour in set(glyphs.colours[is_strong].tolist()):
        stamp = glyphs[own := is_strong & (glyphs.colours == colour)]
        length = np.hypot(*np.ptp(stamp.centres, axis=0))
        is_coloured = np.ptp([*colour.to_bytes(3)]) > _COLOURED
        found[own] = is_coloured and length < _LONGEST_STAMP * page.width and not _repeats(stamp)
    return found


def _repeats(stamp: Glyphs) -> bool:
    """Whether it says the same three times or more."""
    text = stamp.text
    pairs = Counter(pairwise(text))
    return len(pairs) > 3 and sum(n for n in pairs.values() if n >= 3) > 0.9 * len(text) - 3 > 0


def _share_over(stamp: Glyphs, text: Glyphs) -> float:
    """The share of the stamp's glyphs that stand on other letters, and not as their shadow."""
    sample = stamp[np.arange(0, len(stamp), len(stamp) // 100 + 1)]
    reach = 0.3 * np.minimum(sample.boxes[:, 2:] - sample.boxes[:, :2], sample.sizes[:, None])
    reach = reach + 0.15 * float(np.median(text.sizes))
    (x, y), (own_x, own_y) = text.centres.T, sample.centres.T
    meets = (abs(x - own_x[:, None]) < reach[:, :1]) & (abs(y - own_y[:, None]) < reach[:, 1:])
    is_shadow = (meets & (text.codes == sample.codes[:, None])).any(axis=1)
    return 0 if is_shadow.mean() > 0.8 else float(meets.any(axis=1).mean())
