"""Finds where the lines of text lie."""

import math

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.pixels.ink import Raster, halved
from pagefarm_workers.engines.lite.ocr.rotated_box import RotatedBox
from pagefarm_workers.inference.networks import MAX_TILE_SIDE, Networks, Pace
from pagefarm_workers.page.geometry import Box, Pixels

GLYPH_PIXELS = {"fast": 9, "careful": 8}  # the least letter height at which lines stay apart
MIN_SIDE = 125  # such heights
LARGE_TYPE = 1 / 140  # of the page's longer side
MAX_PIXELS = 16_000_000
OVERLAP = 64
TILE = MAX_TILE_SIDE - 2 * OVERLAP
EDGE_THRESHOLD = int(0.3 * 255)
LINE_THRESHOLD = 0.5 * 255
UNCLIP = 1.6  # the network marks only the core of a line


class Detector:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    def find(self, page: Raster, glyph_height: float) -> list[RotatedBox]:
        gray = page.gray
        # The fast one is less sure of where dense type ends, and there reading takes the time.
        is_large = glyph_height > LARGE_TYPE * max(gray.shape)
        pace: Pace = "fast" if is_large and self._networks.traits.has_fast_detector else "careful"
        scale = GLYPH_PIXELS[pace] / min(glyph_height, max(gray.shape) / MIN_SIDE)
        scale = min(scale, 1, math.sqrt(MAX_PIXELS / gray.size))
        size = [max(1, round(side * scale)) for side in gray.shape[::-1]]
        text_map = self._text_map(pace, _shrunk(page.half if scale <= 0.5 else gray, size))
        cores = cv2.dilate((text_map > EDGE_THRESHOLD).view(np.uint8), np.ones((2, 2), np.uint8))
        boxes = []
        for outline in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            core = RotatedBox.around(outline)
            if core.thickness >= 2 and _mean_inside(text_map, outline) >= LINE_THRESHOLD:
                margin = UNCLIP * core.length * core.thickness / (core.length + core.thickness)
                boxes.append(core.grown(margin).scaled(1 / scale))
        return sorted(boxes, key=lambda box: (box.y, box.x))

    def _text_map(self, pace: Pace, gray: Pixels) -> Pixels:
        """For each pixel, the probability that it is text. Tiles bound the memory."""
        tiles = [
            ((rows, columns), (kept_rows, kept_columns), window)
            for rows, kept_rows in _tiles(gray.shape[0])
            for columns, kept_columns in _tiles(gray.shape[1])
            if (window := _marked_window(gray[rows, columns]))
        ]
        found = self._networks.detect(pace, [gray[place][window] for place, _, window in tiles])
        text_map = np.zeros_like(gray)
        for (place, kept, window), part in zip(tiles, found, strict=True):
            tile = np.zeros_like(gray[place])
            tile[window] = part
            text_map[place][kept] = tile[kept]
        return text_map


def _shrunk(gray: Pixels, size: list[int]) -> Pixels:
    """Averages over areas, which OpenCV does quickly only when it halves a picture exactly."""
    while max(gray.shape) >= 2 * max(size):
        gray = halved(gray)
    if max(gray.shape) > 1.25 * max(size):
        return halved(cv2.resize(gray, [2 * side for side in size]))
    small: Pixels = cv2.resize(gray, size)
    return small


def _marked_window(tile: Pixels) -> tuple[slice, slice] | None:
    """The tile without its blank margins, which would take the network as long as text."""
    contrast = cv2.morphologyEx(tile, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    left, top, width, height = cv2.boundingRect((contrast > 16).view(np.uint8))
    return Box(left, top, left + width, top + height).grown(12, 12).window if width else None


def _tiles(length: int) -> list[tuple[slice, slice]]:
    """Each tile's stretch of a side, and the part of that stretch which is kept."""
    step = math.ceil(length / math.ceil(length / TILE))
    return [
        (slice(max(0, start - OVERLAP), start + step + OVERLAP), slice(min(start, OVERLAP), None))
        for start in range(0, length, step)
    ]


def _mean_inside(text_map: Pixels, outline: np.ndarray) -> float:
    left, top, width, height = cv2.boundingRect(outline)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [outline], 1, offset=(-left, -top))
    return float(cv2.mean(text_map[top : top + height, left : left + width], mask)[0])
