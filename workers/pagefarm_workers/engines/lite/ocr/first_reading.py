"""Reads every line once, as narrow as is safe, since a recogniser's time goes with width."""

from statistics import median

import cv2

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, Recognisers
from pagefarm_workers.engines.lite.ocr.unsure_words import unsure_share
from pagefarm_workers.inference.networks import LINE_HEIGHTS, STEP
from pagefarm_workers.page.geometry import Pixels

SAMPLES = 5
MIN_SCALE, MAX_SCALE = 0.66, 1.2
IDEAL = {"fast": 0.46, "careful": 0.58}  # characters a step
MOST_UNSURE = 0.5  # of the samples' width; beyond it, two readings cost more than a careful one
MOST_INK = 0.87  # of the height of a picture for the fast recogniser


def read_once(lines: list[LineCrop], recognisers: Recognisers) -> list[Reading]:
    """A few long lines come first, to choose the recogniser and to see how dense the type is."""
    long = [n for n, line in enumerate(lines) if line.is_long]
    strokes = {n: _strokes(lines[n]) for n in long}
    samples = dict.fromkeys(long[len(long) // 10 :: len(long) // SAMPLES + 1], 1.0)

    def read(scales: dict[int, float]) -> dict[int, Reading]:
        found = recogniser.read([pictures[n] for n in scales], list(scales.values()))
        return dict(zip(scales, found, strict=True))

    recogniser = recognisers.fast
    pictures = [
        _without_margins(line) if recogniser.name == "fast" else line.picture for line in lines
    ]
    readings = read(samples)
    if unsure_share([(lines[n], reading) for n, reading in readings.items()]) > MOST_UNSURE:
        recogniser, pictures = recognisers.careful, [line.picture for line in lines]
        readings = read(samples)
    per_stroke = median([len(readings[n].text) / strokes[n] for n in samples] or [1])

    def scale(n: int) -> float:
        if n not in strokes:
            return 1  # cells are never narrowed
        steps = recogniser.natural_width(pictures[n]) / STEP
        wanted = per_stroke * strokes[n] / IDEAL[recogniser.name] / steps
        return min(max(wanted, MIN_SCALE), MAX_SCALE)

    readings |= read({n: scale(n) for n in range(len(lines)) if n not in samples})
    return [readings[n] for n in range(len(lines))]


def _without_margins(line: LineCrop) -> Pixels:
    """The rows around the ink. Its letters keep the size that they have for the careful one."""
    _, top, _, tall = cv2.boundingRect(line.ink.mask)
    height = line.ink.height
    rows = max(height * LINE_HEIGHTS["fast"] / LINE_HEIGHTS["careful"], tall / MOST_INK)
    start = max(0, round(min(top + (tall - rows) / 2, height - rows)))
    return line.picture[start : start + max(1, round(rows))]


def _strokes(line: LineCrop) -> float:
    """How often one of the line's busier rows passes between ink and paper."""
    changes = line.ink.mask[:, 1:] ^ line.ink.mask[:, :-1]
    edges = sorted(cv2.reduce(changes, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel().tolist())
    return float(max(edges[-len(edges) // 6], 1))
