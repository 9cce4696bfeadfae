"""Turns a rotated or skewed page upright, and maps places on it back."""

import math
from dataclasses import dataclass
from statistics import mean, median

import cv2
import numpy as np

from pagefarm_workers.engines.geometry import Box, Pixels
from pagefarm_workers.engines.lite.ocr.detector import Strip
from pagefarm_workers.engines.lite.ocr.recogniser import Recogniser

SAMPLE_LINES = 7
READABLE = 0.75
MIN_SKEW, MAX_SKEW = 0.08, 30


@dataclass(frozen=True)
class Frame:
    """How the page as shown is turned to stand upright."""

    width: int
    height: int
    turns: int = 0
    """Quarter turns, counter-clockwise."""
    skew: float = 0
    """Further degrees, counter-clockwise."""

    def _transform(self) -> tuple[np.ndarray, tuple[int, int]]:
        matrix = cv2.getRotationMatrix2D((0, 0), 90 * self.turns + self.skew, 1)
        corners = _corners(Box(0, 0, self.width, self.height)) @ matrix.T
        matrix[:, 2] = -corners.min(axis=0)
        width, height = np.ptp(corners, axis=0).round().astype(int).tolist()
        return matrix, (width, height)

    def upright(self, picture: Pixels) -> Pixels:
        if not self.skew:
            return np.ascontiguousarray(np.rot90(picture, self.turns))
        paper = [float(np.median(picture[::8, ::8]))] * 3
        turned: Pixels = cv2.warpAffine(
            picture, *self._transform(), flags=cv2.INTER_CUBIC, borderValue=paper
        )
        return turned

    def upright_strips(self, strips: list[Strip]) -> list[Strip]:
        matrix, _ = self._transform()
        turn = 90 * self.turns + self.skew
        moved = []
        for strip in strips:
            x, y = (matrix @ (strip.x, strip.y, 1)).tolist()
            moved.append(strip._replace(x=x, y=y, angle=(strip.angle - turn + 45) % 180 - 45))
        return moved

    def shown(self, box: Box) -> list[float]:
        """An upright box as a `bbox` from 0 to 1 on the page as shown."""
        corners = _corners(box) @ cv2.invertAffineTransform(self._transform()[0]).T
        corners /= (self.width, self.height)
        start = corners.min(axis=0).clip(0, 0.998)
        end = corners.max(axis=0).clip(start + 0.002, 1)
        return [round(side, 4) for side in [*start.tolist(), *end.tolist()]]


def _corners(box: Box) -> np.ndarray:
    return np.array([(x, y, 1.0) for x in (box.left, box.right) for y in (box.top, box.bottom)])


def cut_out(gray: Pixels, strip: Strip) -> Pixels:
    """The strip's part of the page, lying flat."""
    reach = math.hypot(strip.length, strip.thickness) / 2 + 2
    rows, columns = Box(strip.x, strip.y, strip.x, strip.y).grown(reach, reach).window
    centre = (strip.x - columns.start, strip.y - rows.start)
    matrix = cv2.getRotationMatrix2D(centre, strip.angle, 1)
    matrix[:, 2] += (strip.length / 2 - centre[0], strip.thickness / 2 - centre[1])
    size = (max(1, round(strip.length)), max(1, round(strip.thickness)))
    flat: Pixels = cv2.warpAffine(
        gray[rows, columns], matrix, size, borderMode=cv2.BORDER_REPLICATE
    )
    return flat


def find_turns(gray: Pixels, strips: list[Strip], recogniser: Recogniser) -> int:
    """Most lines give the axis, and reading a few of them both ways gives the direction."""
    lines = [strip for strip in strips if strip.length > 2 * strip.thickness]
    lying = [strip for strip in lines if not strip.standing]
    standing = [strip for strip in lines if strip.standing]
    # Standing column headings may outweigh the short numbers under them.
    sideways = _extent(standing) > 1.5 * _extent(lying) and len(standing) > len(lying)
    lines = sorted(standing if sideways else lying, key=lambda strip: -strip.length)
    lines = lines[: max(SAMPLE_LINES, len(lines) // 2)]
    samples = [
        cut_out(gray, strip._replace(length=min(strip.length, 8 * strip.thickness)))
        for strip in lines[:: max(1, len(lines) // SAMPLE_LINES)][:SAMPLE_LINES]
    ]
    forwards, backwards = [], []
    for sample in samples:
        as_found, flipped = recogniser.read([sample, sample[::-1, ::-1].copy()])
        forwards.append(as_found.confidence)
        backwards.append(flipped.confidence)
        if abs(sum(forwards) - sum(backwards)) > 0.6:
            break
    if not samples or max(median(forwards), median(backwards)) < READABLE:
        return 0
    lead = mean(forwards) - mean(backwards)
    if sideways:
        return 1 if lead >= 0 else 3
    return 2 if lead < -0.05 else 0


def _extent(strips: list[Strip]) -> float:
    return sum(strip.length for strip in strips)


def find_skew(ink: Pixels, strips: list[Strip]) -> float:
    """The lines' own tilt, refined to the angle at which rows of ink stand out most sharply."""
    lines = [s for s in strips if s.length > 3 * s.thickness and not s.standing]
    if not lines or max(ink.shape) > 30_000:  # OpenCV turns nothing longer
        return 0
    lines.sort(key=lambda strip: strip.tilt)
    weights = np.cumsum([strip.length for strip in lines])
    skew = lines[int(np.searchsorted(weights, weights[-1] / 2))].tilt
    ys, xs, owners = _ink_points(ink, [s for s in lines if s.length > 12 * s.thickness])
    if abs(skew) > MAX_SKEW or not len(ys):  # steeper lines are more likely a chart's labels
        return 0

    def sharpness(angle: float) -> float:
        rows = np.round(ys - xs * math.tan(math.radians(angle))).astype(int)
        counts = np.unique(rows + owners * 100_000, return_counts=True)[1]
        return float(np.square(counts).sum())

    for step in (0.25, 0.05):
        nearest_first = [skew + step * n for n in sorted(range(-5, 6), key=abs)]
        skew = max(nearest_first, key=sharpness)
    return round(skew, 2) if abs(skew) >= MIN_SKEW else 0


def _ink_points(ink: Pixels, long_lines: list[Strip]) -> tuple[np.ndarray, ...]:
    """A sample of the ink, by line where there are long ones: two columns' lines may not align."""
    owners = ink.astype(np.uint16)
    if len(long_lines) >= 10:
        owners[:] = 0
        for number, strip in enumerate(long_lines, 1):
            cv2.fillConvexPoly(owners, strip.corners, number)
        owners *= ink
    stride = np.count_nonzero(owners) // 50_000 + 1
    ys, xs = np.nonzero(owners[:, ::stride])
    return ys, xs * stride, owners[ys, xs * stride].astype(int)
