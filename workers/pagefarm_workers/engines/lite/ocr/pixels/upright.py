"""Finds how a scanned page is turned and skewed."""

import math
from statistics import mean, median

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.recogniser import (
    ReadLine,
    Recogniser,
    Recognisers,
)
from pagefarm_workers.engines.lite.ocr.rotated_box import RotatedBox
from pagefarm_workers.engines.lite.ocr.scripts.reader import FOUND, ScriptReader
from pagefarm_workers.engines.lite.ocr.scripts.signs import (
    GUESSED,
    PRINTED,
    is_poor_latin,
    sureness,
)
from pagefarm_workers.page.frame import Frame
from pagefarm_workers.page.geometry import Pixels
from pagefarm_workers.page.wording import IDEOGRAPH

FIRST_SAMPLES, SAMPLE_LINES = 2, 7
DECISIVE = 0.5  # a lead in summed confidence
READABLE, CLEAR = 0.75, 0.9  # confidences
LOW_THICKNESS = 0.8  # of a line's box, since the fast recogniser takes no margins
MIN_SKEW, MAX_SKEW = 0.08, 30
SKEW_POINTS = 25_000
LINE_PITCH = 256


def upright_boxes(frame: Frame, boxes: list[RotatedBox]) -> list[RotatedBox]:
    (a, b, c), (d, e, f) = frame.matrix.tolist()
    turn = 90 * frame.turns + frame.skew
    moved = []
    for x, y, length, thickness, angle in boxes:
        centre = (a * x + b * y + c, d * x + e * y + f)
        moved.append(RotatedBox(*centre, length, thickness, (angle - turn + 45) % 180 - 45))
    return moved


def find_turns(
    gray: Pixels, boxes: list[RotatedBox], recognisers: Recognisers, scripts: ScriptReader
) -> int:
    """Takes the axis from most lines, and the direction from reading a few of them both ways."""
    lines = [box for box in boxes if box.length > 2 * box.thickness]
    horizontal = [line for line in lines if not line.vertical]
    vertical = [line for line in lines if line.vertical]
    # Vertical column headings may outweigh the short numbers under them.
    sideways = _extent(vertical) > 1.5 * _extent(horizontal) and len(vertical) > len(horizontal)
    lines = sorted(vertical if sideways else horizontal, key=lambda line: -line.length)
    lines = lines[: max(SAMPLE_LINES, len(lines) // 2)]
    samples = lines[:: max(1, len(lines) // SAMPLE_LINES)][:SAMPLE_LINES]
    ways = _read_both_ways(gray, samples[:FIRST_SAMPLES], recognisers.fast)
    forwards, backwards = ([*map(sureness, way)] for way in ways)
    sums = sum(forwards), sum(backwards)
    if abs(sums[0] - sums[1]) <= DECISIVE or max(sums) < CLEAR * FIRST_SAMPLES:
        ways = _read_both_ways(gray, samples, recognisers.careful)
        forwards, backwards = ([*map(sureness, way)] for way in ways)
    if not forwards:
        return 0
    # Another script may look more like Latin upside down, so a turn needs more than a guess.
    seems_upright = not sideways and mean(forwards) > mean(backwards)
    is_unsure = max(median(forwards), median(backwards)) < (GUESSED if seems_upright else PRINTED)
    if is_unsure and not (seems_upright and is_poor_latin(ways[0])):
        scores = scripts.scores([crop for way in ways for crop, _ in way[:FIRST_SAMPLES]])
        if max(scores) >= FOUND:
            half = len(scores) // 2
            forwards, backwards = [max(scores[:half])], [max(scores[half:])]
    if max(median(forwards), median(backwards)) < READABLE:
        return 0
    lead = mean(forwards) - mean(backwards)
    if sideways:
        return 1 if lead >= 0 else 3
    return 2 if lead < -0.05 else 0


def _read_both_ways(
    gray: Pixels, lines: list[RotatedBox], recogniser: Recogniser
) -> tuple[list[ReadLine], list[ReadLine]]:
    """Reads the middles of the lines as they lie, and upside down."""
    share = LOW_THICKNESS if recogniser.name == "fast" else 1
    middles = [
        x._replace(length=min(x.length, 8 * x.thickness), thickness=share * x.thickness)
        for x in lines
    ]
    crops = [LineCrop.of(middle, middle.cut_from(gray)) for middle in middles]
    crops = [crop for crop in crops if crop.ink.marks]
    crops += [crop.flipped() for crop in crops]
    readings = recogniser.read([crop.picture for crop in crops])
    found = list(zip(crops, readings, strict=True))
    return found[: len(found) // 2], found[len(found) // 2 :]


def has_vertical_writing(lines: list[ReadLine], recogniser: Recogniser) -> bool:
    """Detects vertical CJK: its characters read the same when each is turned upright."""
    if not lines:
        return False
    crop, reading = max(lines, key=lambda line: len(line[1].text))
    pairs = zip(reading.text, reading.positions, strict=True)
    found = [(char, x * crop.ink.width) for char, x in pairs if IDEOGRAPH.match(char)][:10]
    if len(found) < 3 or crop.place.vertical:
        return False
    size, middle = cv2.boundingRect(crop.ink.mask)[3] + 2, crop.ink.height / 2
    cells = [cv2.getRectSubPix(crop.picture, (size, size), (x, middle)) for _, x in found]
    [again] = recogniser.read([np.hstack([np.rot90(cell, -1) for cell in cells])])
    return sum(char in again.text for char, _ in found) > len(found) / 2


def _extent(lines: list[RotatedBox]) -> float:
    return sum(line.length for line in lines)


def find_skew(ink: Pixels, boxes: list[RotatedBox]) -> float:
    """The lines' own tilt, refined to the angle at which rows of ink stand out most sharply."""
    lines = [box for box in boxes if box.length > 3 * box.thickness and not box.vertical]
    if not lines or max(ink.shape) > 30_000:  # OpenCV turns nothing longer
        return 0
    lines.sort(key=lambda line: line.tilt)
    weights = np.cumsum([line.length for line in lines])
    skew = lines[int(np.searchsorted(weights, weights[-1] / 2))].tilt
    if abs(skew) > MAX_SKEW:  # steeper lines are more likely a chart's labels
        return 0
    xs, ys = _ink_points(ink, [x for x in lines if x.length > 12 * x.thickness], skew)
    if not len(xs):
        return 0

    def sharpness(angle: float) -> float:
        rows = np.rint(ys - xs * math.tan(math.radians(angle))).astype(np.intp)
        counts = np.bincount(rows - rows.min())
        return float(counts @ counts)

    for step in (0.25, 0.05):
        nearest_first = [skew + step * n for n in sorted(range(-5, 6), key=abs)]
        skew = max(nearest_first, key=sharpness)
    return round(skew, 2) if abs(skew) >= MIN_SKEW else 0


def _ink_points(
    ink: Pixels, long_lines: list[RotatedBox], skew: float
) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of a sample of the ink.

    Where there are long lines, each is moved to rows of its own: two columns' lines may not align.
    """
    stride = np.count_nonzero(ink) // SKEW_POINTS + 1
    sample = np.ascontiguousarray(ink[:, ::stride])
    ys, xs = np.divmod(np.flatnonzero(sample.view(bool)), sample.shape[1])
    if len(long_lines) >= 10:
        owner_map, slope = np.zeros(sample.shape, np.uint16), math.tan(math.radians(skew))
        shifts = [0]
        for number, line in enumerate(long_lines, 1):
            cv2.fillConvexPoly(owner_map, line.corners // np.array([stride, 1], np.int32), number)
            shifts.append(number * LINE_PITCH - round(line.y - line.x * slope))
        owners = owner_map[ys, xs]
        xs, ys = xs[owners > 0], (ys + np.take(shifts, owners))[owners > 0]
    return (xs * stride).astype(np.float32), ys.astype(np.float32)
