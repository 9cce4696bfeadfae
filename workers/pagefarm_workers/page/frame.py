"""Turns a page upright, and maps places on it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pagefarm_workers.page.geometry import Box, Pixels

# Undoes the blur of linear interpolation. The two together are several times faster than cubic.
_SHARPEN = np.array([-1, 14, -1], np.float32) / 12
_SHORTEST_SIDE = 0.002  # of the page


@dataclass(frozen=True)
class Frame:
    """How the page as shown is turned to stand upright."""

    width: int
    height: int
    turns: int = 0
    """Quarter turns, counter-clockwise."""
    skew: float = 0
    """Further degrees, counter-clockwise."""
    mirrored: bool = False
    """Left and right are swapped, so that right-to-left text is laid out like any other."""
    vertical_writing: bool = False
    """One of the turns only lays vertical text horizontally. Pictures are upright without it."""

    @property
    def matrix(self) -> np.ndarray:
        """From the page as shown to the upright page, before any mirroring."""
        return self._transform[0]

    @property
    def rotation(self) -> int:
        """The degrees, counter-clockwise, that turn the page's letters and pictures upright."""
        return 90 * ((self.turns - self.vertical_writing) % 4)

    @property
    def upright_size(self) -> tuple[int, int]:
        return self._transform[1]

    @cached_property
    def _transform(self) -> tuple[np.ndarray, tuple[int, int]]:
        matrix = cv2.getRotationMatrix2D((0, 0), 90 * self.turns + self.skew, 1)
        corners = (
            np.array([(x, y, 1) for x in (0, self.width) for y in (0, self.height)]) @ matrix.T
        )
        matrix[:, 2] = -corners.min(axis=0)
        width, height = np.ptp(corners, axis=0).round().astype(int).tolist()
        return matrix, (width, height)

    @cached_property
    def _inverse(self) -> list[list[float]]:
        return list(cv2.invertAffineTransform(self._transform[0]).tolist())

    def upright(self, picture: Pixels) -> Pixels:
        return self.upright_part(picture, Box(0, 0, *self._transform[1]))

    def upright_part(self, picture: Pixels, box: Box) -> Pixels:
        """The part of the upright page in `box`, from a picture of the page as shown."""
        if not self.skew:
            return (cv2.rotate(picture, 3 - self.turns) if self.turns else picture)[box.window]
        matrix, (width, height) = self._transform
        rows, columns = box.window
        size = (min(columns.stop, width) - columns.start, min(rows.stop, height) - rows.start)
        moved = matrix - [(0, 0, columns.start), (0, 0, rows.start)]
        paper = [float(np.median(picture[::16, ::16]))] * 3
        turned = cv2.warpAffine(picture, moved, size, borderValue=paper)
        sharp: Pixels = cv2.sepFilter2D(turned, -1, _SHARPEN, _SHARPEN)
        return sharp

    def placed(self, bbox: Sequence[float]) -> Box:
        """A `bbox` from 0 to 1 on the page as shown, as an upright box. The reverse of `shown`."""
        left, top, right, bottom = bbox
        shown = Box(left * self.width, top * self.height, right * self.width, bottom * self.height)
        box = shown.transformed(self.matrix.tolist())
        return box.mirrored(self.upright_size[0]) if self.mirrored else box

    def shown_point(self, x: float, y: float) -> tuple[float, float]:
        """From the upright page, before any mirroring, to pixels of the page as shown."""
        (a, b, c), (d, e, f) = self._inverse
        return a * x + b * y + c, d * x + e * y + f

    def shown(self, box: Box) -> list[float]:
        """An upright box as a `bbox` from 0 to 1 on the page as shown."""
        box = box.mirrored(self.upright_size[0]) if self.mirrored else box
        left, top, right, bottom = box.transformed(self._inverse)
        left, right = _shares(left / self.width, right / self.width)
        top, bottom = _shares(top / self.height, bottom / self.height)
        return [left, top, right, bottom]


def _shares(start: float, end: float) -> tuple[float, float]:
    """Keeps a stretch between 0 and 1, and gives it some length."""
    start = min(max(start, 0.0), 1 - _SHORTEST_SIDE)
    return round(start, 4), round(min(max(end, start + _SHORTEST_SIDE), 1.0), 4)
