"""Knows the common signs of arithmetic by their shape. Publishers' fonts often misname them."""

from functools import cache

import cv2
import numpy as np

from pagefarm_workers.page.geometry import Pixels
from pagefarm_workers.page.marks.looks import look_of

SIDE = 32
_THICKEST = 6.5  # pixels from a stroke's middle to the farthest ink
_WIDEST_GAP = 2.5
_RING = [(50 + 45 * np.cos(n / 2), 50 + 45 * np.sin(n / 2)) for n in range(14)]
# Strokes through points in hundredths of the ink's box, from its top left.
_STROKES = [
    ("+", [[(0, 50), (100, 50)], [(50, 0), (50, 100)]]),
    ("\N{MULTIPLICATION SIGN}", [[(3, 3), (97, 97)], [(3, 97), (97, 3)]]),
    ("=", [[(0, 12), (100, 12)], [(0, 88), (100, 88)]]),
    ("±", [[(0, 38), (100, 38)], [(50, 0), (50, 76)], [(0, 95), (100, 95)]]),
    ("±", [[(0, 48), (100, 48)], [(50, 0), (50, 95)], [(0, 95), (100, 95)]]),
    ("÷", [[(0, 50), (100, 50)], [(50, 5), (50, 15)], [(50, 85), (50, 95)]]),
    ("<", [[(100, 5), (0, 50), (100, 95)]]),
    (">", [[(0, 5), (100, 50), (0, 95)]]),
    ("≤", [[(100, 5), (0, 38), (100, 72)], [(0, 95), (100, 95)]]),
    ("≥", [[(0, 5), (100, 38), (0, 72)], [(0, 95), (100, 95)]]),
    ("°", [_RING]),
]
_MARKS: dict[tuple[str | None, str | None], str] = {
    (None, "tick"): "✓",
    (None, "cross"): "✗",
    ("square", None): "□",
    ("square", "tick"): "☑",
    ("square", "cross"): "☒",
    ("round", None): "○",
    ("round", "dot"): "◉",
}


def sign_of(gray: Pixels) -> str | None:
    """`gray` is a picture of the box of a glyph's ink."""
    square = cv2.resize(gray, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    ink = square < (int(square.min()) + int(square.max())) / 2
    if ink.mean() > 0.75:  # light on dark
        ink = ~ink
    if not ink.any():
        return None
    to_ink = _distances(ink)
    fits = [
        (beside + 2 * gap, sign)
        for sign, strokes, to_strokes in _templates()
        if (beside := to_strokes[ink].max()) < _THICKEST
        and (gap := to_ink[strokes].max()) < _WIDEST_GAP
    ]
    return min(fits)[1] if fits else None


def mark_of(gray: Pixels) -> str | None:
    """Returns the box, tick or cross that a glyph shows. `gray` has paper around its ink."""
    look = look_of(gray, int(gray[0, 0]))
    if not look or (look.ground is not None and look.sign not in ("tick", "cross")):
        return None
    is_box = look.frame == "square" and look.ground is None
    return _MARKS.get((look.frame if is_box or look.sign in (None, "dot") else None, look.sign))


@cache
def _templates() -> list[tuple[str, np.ndarray, np.ndarray]]:
    templates = []
    for sign, strokes in _STROKES:
        picture = np.zeros((SIDE, SIDE), np.uint8)
        points = [np.rint(np.array(x) * (SIDE - 1) / 100).astype(np.int32) for x in strokes]
        cv2.polylines(picture, points, False, (1,))
        templates.append((sign, picture > 0, _distances(picture > 0)))
    return templates


def _distances(mask: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3))
