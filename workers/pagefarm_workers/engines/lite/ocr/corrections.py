"""Mends the recogniser's habitual slips where the ink plainly shows otherwise."""

import re
from bisect import bisect
from dataclasses import replace

import numpy as np

from pagefarm_workers.engines.geometry import Pixels, spans
from pagefarm_workers.engines.lite.ocr.ink import blots
from pagefarm_workers.engines.lite.ocr.recogniser import Reading

_THOUSANDS_POINT = re.compile(r"(?<=\d)\.(?= ?\d{3}(?!\d))")


def corrected(reading: Reading, ink: Pixels) -> Reading:
    return _with_dashes(_with_commas(reading, ink), ink)


def _with_commas(reading: Reading, ink: Pixels) -> Reading:
    """A small comma reads as a point, which makes 5,947 a thousandth of itself."""
    text = list(reading.text)
    for point in _THOUSANDS_POINT.finditer(reading.text):
        x = reading.positions[point.start()] * ink.shape[1]
        left, top, width, height, _ = blots(ink).T
        distance = np.abs(left + width / 2 - x)
        is_digit = (distance < 1.5 * len(ink)) & (height > 0.4 * len(ink))
        is_mark = (distance < 0.3 * len(ink)) & (height < 0.4 * len(ink))
        if is_digit.any() and is_mark.any():
            drop = (top + height)[is_mark].max() - np.median((top + height)[is_digit])
            if drop >= max(2, 0.11 * np.median(height[is_digit])):
                text[point.start()] = ","
    return replace(reading, text="".join(text))


def _with_dashes(reading: Reading, ink: Pixels) -> Reading:
    """A long dash between two words is often left out, and the words run together."""
    height, width = ink.shape
    middle = ink[round(0.4 * height) : round(0.7 * height)].sum(axis=0)
    is_thin = (middle > 0) & (middle == ink.sum(axis=0)) & (middle < 0.17 * height)
    text, positions = reading.text, list(reading.positions)
    for start, end in spans(is_thin):
        if 0.45 * height < end - start < 1.2 * height:
            position = (start + end) / 2 / width
            index = bisect(positions, position)
            if index and re.fullmatch(r"[a-z,\"”][A-Za-z]", text[index - 1 : index + 1]):
                text = f"{text[:index]}—{text[index:]}"
                positions.insert(index, position)
    return replace(reading, text=text, positions=positions)
