"""Reads line crops, and measures their words and type."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import groupby, pairwise
from math import ceil
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.first_reading import read_once
from pagefarm_workers.engines.lite.ocr.letter_heights import inked_share
from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.proofing.corrections import corrected
from pagefarm_workers.engines.lite.ocr.proofing.superscripts import LEVEL, with_superscripts
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine, Recognisers
from pagefarm_workers.engines.lite.ocr.scripts.signs import sureness
from pagefarm_workers.engines.lite.ocr.second_reading import (
    is_hard_print,
    is_outside_alphabet,
    read_again,
)
from pagefarm_workers.page.geometry import Box, Pixels
from pagefarm_workers.page.lines import PLAIN, Line, Style, Word

LETTERS = re.compile(r"[A-Za-z,;\"”][A-Za-z]")
RIGHT_WAY_UP = 0.95  # no vertical line is read upside down with this confidence
UNREAD = Reading("?", [0.5], 0, 0)
DIGITS = re.compile(r"[\d%]\d")


def read_crops(crops: list[LineCrop], recognisers: Recognisers) -> list[ReadLine]:
    """A reading for each crop with ink. One that couldn't be read has confidence 0."""
    inked = [crop for crop in crops if crop.ink.marks]
    best = {n: (crop, mark) for n, crop in enumerate(inked) if (mark := _plain_mark(crop.ink))}
    views = [(n, crop) for n, crop in enumerate(inked) if n not in best]
    # A vertical line may run up or down, so it is read both ways.
    views += [(n, crop.flipped()) for n, crop in views if crop.place.vertical]
    first = read_once([crop for _, crop in views], recognisers)
    highest: dict[int, float] = defaultdict(float)
    for (n, _), reading in zip(views, first, strict=True):
        highest[n] = max(highest[n], reading.confidence)
    rivals = [
        (n, (crop, reading))
        for (n, crop), reading in zip(views, first, strict=True)
        if reading.confidence == highest[n] or highest[n] < RIGHT_WAY_UP
    ]
    lines = [line for _, line in rivals]
    careful_alone = recognisers._replace(fast=recognisers.careful)
    if is_hard_print(lines):
        return read_crops(crops, careful_alone)
    second = read_again(lines, recognisers.careful)
    was_fast = any(reading.recogniser == "fast" for reading in first)
    if was_fast and is_outside_alphabet(second, recognisers.fast):
        return read_crops(crops, careful_alone)
    for (n, (crop, _)), reading in zip(rivals, second, strict=True):
        if n not in best or reading.confidence > best[n][1].confidence:
            best[n] = crop, reading
    return [
        (crop, corrected(x, crop.ink) if x.text.strip() else UNREAD._replace(digits=x.digits))
        for crop, x in map(best.__getitem__, range(len(inked)))
    ]


def _plain_mark(ink: LineInk) -> Reading | None:
    """A lone dash or bullet, which the recogniser would make wild guesses at."""
    if ink.extent > ink.height:
        return None
    left, top, width, height = cv2.boundingRect(ink.mask)
    if len(ink.marks) == 1 and height < 0.2 * ink.height:  # too low for a letter, however worn
        return Reading("-" if width >= 1.3 * height else ".", [0.5], 1, 0)
    if np.count_nonzero(ink.mask) < 0.62 * width * height:
        return None
    if width >= 1.5 * height and height < 0.25 * ink.height:
        return Reading("-", [0.5], 1, 0)
    if not 0.75 < width / height < 1.3 or height >= 0.5 * ink.height:
        return None
    if height <= 0.22 * ink.height:
        return Reading(".", [0.5], 1, 0)
    # Two heavy digits fill their box as well as a small disc does, but have holes.
    core = ink.mask[
        Box(left, top, left + width, top + height).grown(-width / 4, -height / 4).window
    ]
    return Reading("•", [0.5], 1, 0) if np.count_nonzero(core) > 0.95 * core.size else None


def line_of(crop: LineCrop, reading: Reading) -> Line:
    place, box, ink, mask = crop.place, crop.place.box, crop.ink, crop.ink.mask
    reading, raised = with_superscripts(reading, ink)
    size = _type_size(reading.text, mask)
    parts = _words(reading, ink, size)
    if len(parts) > 1:
        # Word by word, so that an initial, a footnote mark or a slant doesn't count.
        sizes = []
        for own, left, right in parts:
            text = reading.text[own]
            sizes += [_type_size(text, mask[:, int(left) : ceil(right)])] * len(text)
        size = median(sizes)
    if place.vertical:
        whole = slice(parts[0][0].start, parts[-1][0].stop)
        words = [_word(reading, whole, box.grown(0, -0.2 * place.thickness), raised)]
    else:
        _, y, _, height = cv2.boundingRect(mask)
        x, top, bottom = box.left, box.top + y, box.top + (y + height)
        words = [
            _word(reading, own, Box(x + left, top, x + right, bottom), raised)
            for own, left, right in parts
        ]
    outline = np.count_nonzero(mask[1:] ^ mask[:-1]) + np.count_nonzero(mask[:, 1:] ^ mask[:, :-1])
    stroke = 2.5 * int(np.count_nonzero(mask)) / max(int(outline), 1)
    confidence = sureness((crop, reading))
    return Line(words, size, stroke, confidence, place.vertical, crop.undetected, reading.digits)


def _word(reading: Reading, own: slice, box: Box, raised: set[int]) -> Word:
    text, confidence = reading.text[own], min(reading.probabilities[own] or [reading.confidence])
    if not raised or raised.isdisjoint(range(own.start, own.stop)):
        return Word(text, box, PLAIN, (), confidence)
    parts = []
    for is_raised, numbers in groupby(range(own.start, own.stop), raised.__contains__):
        part = "".join(reading.text[n] for n in numbers)
        parts.append((part.translate(LEVEL), Style(script=1)) if is_raised else (part, PLAIN))
    return Word("".join(part for part, _ in parts), box, PLAIN, tuple(parts), confidence)


def _type_size(text: str, mask: Pixels) -> float:
    """Estimates the font size from the ink's height, which depends on the letters in it."""
    share = inked_share(text)
    ink_height = cv2.boundingRect(mask)[3] if share and mask.size else 0
    return ink_height / share if ink_height else 0.8 * len(mask)


def _words(reading: Reading, ink: LineInk, size: float) -> list[tuple[slice, float, float]]:
    """Each word's characters and edges: the reading's spaces, moved to gaps in the ink."""
    text, marks = reading.text, ink.marks
    inked = [index for index, char in enumerate(text) if not char.isspace()]
    joints = _joints(reading, ink, inked, 0.2 * size)
    spaces = [joint.width for joint in joints.values() if joint.is_space]
    space = max(0.9 * median(spaces), 0.2 * size) if len(spaces) > 2 else 0.8 * size

    def is_dropped_space(number: int, width: float) -> bool:
        """The recogniser drops spaces now and then, most often between two numbers."""
        limit = space if LETTERS.match(text, inked[number]) else 0.8 * size
        if width <= (0.4 * size if DIGITS.match(text, inked[number]) else limit):
            return False
        around = (joints[n] for n in (number - 1, number + 1) if n in joints)
        return not any(joint.is_space and joint.width < 0.6 * width for joint in around)

    words: list[tuple[slice, float, float]] = []
    first, left = inked[0], float(marks[0][0])
    for number, (start, width, is_space) in joints.items():
        if is_space or is_dropped_space(number, width):
            words.append((slice(first, inked[number] + 1), left, max(start, left + 1)))
            first, left = inked[number + 1], start + width
    return [*words, (slice(first, inked[-1] + 1), left, max(marks[-1][1], left + 1))]


class _Joint(NamedTuple):
    """The widest gap in the ink between two characters."""

    start: float
    width: float
    is_space: bool


def _joints(reading: Reading, ink: LineInk, inked: list[int], least: float) -> dict[int, _Joint]:
    """Joint n follows character `inked[n]`. Only spaces and gaps wider than `least` are given."""
    places = [reading.positions[index] * ink.width for index in inked]
    widest: dict[int, tuple[float, float]] = {}
    for (_, start), (end, _) in pairwise(ink.marks):
        number = bisect_left(places, (start + end) / 2) - 1
        if number not in widest or end - start > widest[number][1]:
            widest[number] = (start, end - start)
    joints = {}
    for number, (before, after) in enumerate(pairwise(inked)):
        gap = widest.get(number)
        if after > before + 1:
            left, width = gap or ((places[number] + places[number + 1]) / 2, 0)
            joints[number] = _Joint(left, width, True)
        elif gap and gap[1] > least:
            joints[number] = _Joint(*gap, False)
    return joints
