"""Notices letters that the recogniser doesn't know. It leaves them out, and is sure of the rest."""

import re
from bisect import bisect
from statistics import median

import cv2

from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine, Recogniser
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.wording import IDEOGRAPH

PRINTED = 0.9
LEAST_SKIPPED = 3
_VIETNAMESE = re.compile("[a-zđ][ươ]")
_NARROW = " .,:;-iljI"


def lines_in_unknown_script(lines: list[ReadLine], recogniser: Recogniser) -> list[Box]:
    is_printed = median([reading.confidence for _, reading in lines] or [0]) > PRINTED
    skipped = []
    for crop, reading in lines:
        if _VIETNAMESE.search(reading.text) and not recogniser.knows("ạ"):
            skipped.append((crop.place.box, LEAST_SKIPPED))  # it drops tone marks too
        elif not crop.undetected and (count := _skipped_letters(reading, crop.ink)) > 1:
            # Poor print and handwriting lose letters too, but are read with less confidence.
            share = count / len(crop.ink.marks)
            is_telling = reading.confidence > PRINTED and share > 0.06
            if is_telling or (is_printed and count > 5 and share > 0.25):
                skipped.append((crop.place.box, count))
    return [box for box, _ in skipped] if sum(n for _, n in skipped) >= LEAST_SKIPPED else []


def _skipped_letters(reading: Reading, ink: LineInk) -> int:
    """How many marks of a letter's size gave no character."""
    if len(ink.marks) < len(reading.text) - reading.text.count(" ") + 2:
        return 0
    characters = zip(reading.text, reading.positions, strict=True)
    xs = [position * ink.width for char, position in characters if char != " "]
    letters = [
        (left, right)
        for left, right in ink.marks
        if right - left > 0.22 * ink.height
        and cv2.boundingRect(ink.mask[:, left:right])[3] > 0.28 * ink.height
    ]
    # The parts of an ideograph are marks of their own.
    read = sum(x not in _NARROW for x in reading.text) + 2 * len(IDEOGRAPH.findall(reading.text))
    slack = 0.04 * ink.height
    unread = sum(bisect(xs, left - slack) == bisect(xs, right + slack) for left, right in letters)
    return max(0, min(unread, len(letters) - read))
