"""The ink of a single line.

A page of tables has hundreds of small lines, where the overhead of each NumPy call outweighs its
work. So this module and its callers prefer OpenCV's calls and plain lists.
"""

from typing import NamedTuple

import cv2
import numpy as np

from pagefarm_workers.page.geometry import Pixels, spans

TAIL_OFFSET, RIM_OFFSET = 0.33, 0.42  # from the line's middle, as shares of its height
_AROUND = np.ones((3, 3), np.uint8)


class LineInk(NamedTuple):
    mask: Pixels
    height: int
    width: int
    marks: list[tuple[int, int]]
    """The stretches of columns that have ink."""
    tails: Pixels | None
    """The parts of the lines above and below that reach in, if any do."""

    @classmethod
    def of(cls, mask: Pixels, tails: Pixels | None = None) -> "LineInk":
        height, width = mask.shape
        return cls(
            mask, height, width, spans(cv2.reduce(mask, 0, cv2.REDUCE_MAX).view(bool)), tails
        )

    @property
    def extent(self) -> int:
        """From the first inked column to the last."""
        return self.marks[-1][1] - self.marks[0][0]

    def flipped(self) -> "LineInk":
        return LineInk.of(cv2.flip(self.mask, -1))

    def between(self, start: int, end: int) -> "LineInk":
        """These columns, which must hold all the ink. Those beyond either side are blank."""

        def fitted(mask: Pixels) -> Pixels:
            if start >= 0 and end <= self.width:
                return mask[:, start:end]
            wider = np.zeros((self.height, end - start), np.uint8)
            wider[:, max(-start, 0) : self.width - start] = mask[:, max(start, 0) : end]
            return wider

        marks = [(left - start, right - start) for left, right in self.marks]
        tails = None if self.tails is None else fitted(self.tails)
        return LineInk(fitted(self.mask), self.height, end - start, marks, tails)


def column_sums(mask: Pixels) -> np.ndarray:
    return np.asarray(cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0])


def line_ink(picture: Pixels) -> LineInk:
    """The ink of one line, dark or light."""
    ink = _binarised(picture)
    tails = _remove_foreign_marks(ink)
    return LineInk.of(ink, tails)


def without_tails(picture: Pixels, ink: LineInk) -> Pixels:
    """Erases the descenders and ascenders of nearby lines, which would be read as accents."""
    if ink.tails is None:
        return picture
    shades = sorted(picture[::4, :: ink.width // 12 + 1].tobytes())  # mostly paper
    picture = picture.copy()
    picture[cv2.dilate(ink.tails, _AROUND).view(bool)] = shades[len(shades) // 2]
    return picture


def _binarised(picture: Pixels) -> Pixels:
    dark: Pixels = cv2.threshold(picture, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    count = np.count_nonzero(dark)
    inner = dark[1:-1, 1:-1]
    rim_share = (count - np.count_nonzero(inner)) / (dark.size - inner.size)
    is_light_on_dark = rim_share + count / dark.size > 1.1
    return 1 - dark if is_light_on_dark else dark


def _remove_foreign_marks(ink: Pixels) -> Pixels | None:
    """Wipes out specks and the marks at the top and bottom edges. Returns those that are cut."""
    height = len(ink)
    speck = (height / 30) ** 2
    tails = None
    for outline in cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        _, top, width, tall = cv2.boundingRect(outline)
        is_cut = top == 0 or top + tall == height
        offset = abs((top + (tall - 1) / 2) / height - 0.5)
        if is_cut and offset > TAIL_OFFSET:
            tails = np.zeros(ink.shape, np.uint8) if tails is None else tails
            cv2.drawContours(tails, [outline], 0, 1, cv2.FILLED)
        elif offset < RIM_OFFSET and width * tall > speck:
            continue
        cv2.drawContours(ink, [outline], 0, 0, cv2.FILLED)
    return tails
