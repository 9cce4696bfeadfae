"""Corrects the recogniser's habitual slips where the ink plainly shows otherwise."""

import re
from bisect import bisect
from itertools import compress
from statistics import median

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.pixels.ink import components
from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk, column_sums
from pagefarm_workers.engines.lite.ocr.recogniser import Reading
from pagefarm_workers.page.geometry import spans
from pagefarm_workers.page.wording import IDEOGRAPH

PRINTED = 0.9  # below this confidence, a thin stroke more likely joins handwritten letters
_THOUSANDS_POINT = re.compile(r"(?<=\d)(?<!\b0)\.(?= ?\d{3}(?!\d))")
_AFTER_PERCENT = re.compile(r"[\d., ]+%6")
_AROUND_DASH = re.compile(r"[a-z,\"”][A-Za-z]")


def corrected(reading: Reading, ink: LineInk) -> Reading:
    reading = with_commas(_without_percent_ring(reading, ink), ink)
    return _with_stops(_with_dashes(reading, ink), ink)


def _without_percent_ring(reading: Reading, ink: LineInk) -> Reading:
    """A percent sign's lower ring may be read again, as a digit. A note's mark stands higher."""
    if not _AFTER_PERCENT.fullmatch(reading.text):
        return reading
    _, top, _, height = cv2.boundingRect(ink.mask)
    end = ink.marks[-1][1]
    if not ink.mask[top + 3 * height // 4 :, max(end - height // 3, 0) : end].any():
        return reading
    return reading._replace(
        text=reading.text[:-1],
        positions=reading.positions[:-1],
        probabilities=reading.probabilities[:-1],
    )


def with_commas(reading: Reading, ink: LineInk, is_expected: bool = False) -> Reading:
    """Restores small commas that were read as points, which would turn 5,947 into 5.947.

    A slender mark need hardly drop below the digits, and not at all where a comma is expected.
    """
    points = [point.start() for point in _THOUSANDS_POINT.finditer(reading.text)]
    if not points:
        return reading
    text = list(reading.text)
    left, top, width, height = components(ink.mask).T
    for point in points:
        distance = np.abs(left + width / 2 - reading.positions[point] * ink.width)
        is_digit = (distance < 1.5 * ink.height) & (height > 0.4 * ink.height)
        is_mark = (distance < 0.3 * ink.height) & (height < 0.4 * ink.height)
        if is_digit.any() and is_mark.any():
            drop = (top + height)[is_mark].max() - median((top + height)[is_digit].tolist())
            digit, slender = median(height[is_digit].tolist()), (height / width)[is_mark].max()
            is_tall = slender > 1.2 if is_expected else slender > 1.35 and drop >= 0.045 * digit
            if is_tall or drop >= max(2, 0.11 * digit):
                text[point] = ","
    return reading._replace(text="".join(text))


def _with_dashes(reading: Reading, ink: LineInk) -> Reading:
    """A long dash between two words is often left out, and the words run together."""
    height, width = ink.height, ink.width
    if reading.confidence < PRINTED or height < 3 or not _AROUND_DASH.search(reading.text):
        return reading
    middle = column_sums(ink.mask[round(0.4 * height) : round(0.7 * height)])
    is_thin = (middle > 0) & (middle == column_sums(ink.mask)) & (middle < 0.17 * height)
    for start, end in spans(is_thin):
        if 0.45 * height < end - start < 1.2 * height:
            position = (start + end) / 2 / width
            index = bisect(reading.positions, position)
            if index and _AROUND_DASH.fullmatch(reading.text[index - 1 : index + 1]):
                reading = reading.inserted("—", position)
    return reading


def _with_stops(reading: Reading, ink: LineInk) -> Reading:
    """Vertical CJK is read on its side, where its stops stand at the top and are left out."""
    if reading.text.isascii() or len(IDEOGRAPH.findall(reading.text)) < 0.6 * len(reading.text):
        return reading
    _, top, _, size = cv2.boundingRect(ink.mask)
    starts = [left for left, _ in ink.marks[1:]] + [ink.width + size]
    for (left, right), following in zip(ink.marks, starts, strict=True):
        if not 0.14 * size < right - left < 0.42 * size or following - right < 0.35 * size:
            continue
        mark = ink.mask[:, left:right]
        _, y, width, height = cv2.boundingRect(mark)
        near = (abs(x * ink.width - (left + right) / 2) < 0.6 * size for x in reading.positions)
        is_read = any(not (x.isalnum() or x.isspace()) for x in compress(reading.text, near))
        if not is_read and height > 0.14 * size and y + height < top + 0.45 * size:
            is_ring = not mark[y + height // 2, width // 2]
            reading = reading.inserted("。" if is_ring else "、", right / ink.width)
    return reading
