"""Tells ink from paper, whatever the paper's shade."""

import cv2
import numpy as np

from pagefarm_workers.engines.geometry import Box, Pixels

USUAL_GLYPH_HEIGHT = 14.0


def paper_of(gray: Pixels, reach: int = 21) -> Pixels:
    """The picture with all marks thinner than `reach` wiped out."""
    paper: Pixels = cv2.morphologyEx(gray, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    return paper


def ink_of(gray: Pixels) -> Pixels:
    """1 where there is ink, else 0."""
    ink: Pixels = (cv2.subtract(paper_of(gray), gray) > 70).view(np.uint8)
    return ink


def blots(mask: Pixels) -> np.ndarray:
    """One row for each connected mark: left, top, width, height and count of pixels."""
    return np.asarray(cv2.connectedComponentsWithStats(mask)[2][1:])


def blot_boxes(mask: Pixels) -> list[Box]:
    return sorted(Box(x, y, x + w, y + h) for x, y, w, h, _ in blots(mask).tolist())


def glyph_height(ink: Pixels) -> float:
    """The height of the page's smaller letters, whichever way up it is."""
    sizes = blots(ink)[:, 2:4]
    sides = np.sort(sizes.max(axis=1)[(sizes.min(axis=1) >= 3) & (sizes.max(axis=1) <= 150)])
    sides = sides[sides >= 5]
    if len(sides) < 5:
        return USUAL_GLYPH_HEIGHT
    weights = np.cumsum(sides)  # by size, so that specks count for little
    return float(sides[np.searchsorted(weights, 0.3 * weights[-1])])


def line_ink(picture: Pixels) -> Pixels:
    """The ink of one line, dark or light."""
    return isolate_line(picture)[1]


def isolate_line(picture: Pixels) -> tuple[Pixels, Pixels]:
    """The picture and its ink, less the tails of the lines around it: they read as accents."""
    dark = cv2.threshold(picture, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    rim = np.concatenate([dark[0], dark[-1], dark[:, 0], dark[:, -1]])
    ink = 1 - dark if rim.mean() + dark.mean() > 1.1 else dark
    _, labels, stats, centres = cv2.connectedComponentsWithStats(ink)
    height = len(picture)
    is_cut = (stats[:, 1] == 0) | (stats[:, 1] + stats[:, 3] == height)
    offset = np.abs(centres[:, 1] / height - 0.5)
    foreign = is_cut & (offset > 0.33)
    own = ~foreign & (offset < 0.42) & (stats[:, 4] > (height / 30) ** 2)
    own[0] = foreign[0] = False
    if foreign.any():
        tails = cv2.dilate(foreign.astype(np.uint8)[labels], np.ones((3, 3), np.uint8))
        picture = np.where(tails, np.uint8(np.median(picture[ink == 0])), picture)
    return picture, own.astype(np.uint8)[labels]
