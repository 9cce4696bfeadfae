"""Reads pieces, and measures their words and type."""

import re
from bisect import bisect
from dataclasses import replace
from itertools import pairwise
from math import ceil
from statistics import median

import cv2
import numpy as np

from pagefarm_workers.engines.geometry import Box, Pixels, spans
from pagefarm_workers.engines.lite.lines import Line, Word
from pagefarm_workers.engines.lite.ocr.corrections import corrected
from pagefarm_workers.engines.lite.ocr.detector import Strip
from pagefarm_workers.engines.lite.ocr.ink import isolate_line
from pagefarm_workers.engines.lite.ocr.pieces import Piece
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, Recogniser
from pagefarm_workers.engines.lite.ocr.squeezing import read_lines
from pagefarm_workers.engines.lite.ocr.upright import cut_out
from pagefarm_workers.engines.lite.wording import IDEOGRAPH

TALL = re.compile(r"[^\Wacegmnopqrsuvwxyz_]|[()\[\]/%?!]")
DEEP = re.compile(r"[gjpqy()\[\]]")
LETTERS = re.compile(r"[A-Za-z,;\"”][A-Za-z]")
UNREAD = Reading("?", [0.5], 0, 0)
DIGITS = re.compile(r"[\d%]\d")


def transcribe(pieces: list[Piece], gray: Pixels, recogniser: Recogniser) -> list[Line]:
    """One line for each piece with ink; a line that couldn't be read has confidence 0."""
    isolated = [isolate_line(_picture(gray, piece.strip)) for piece in pieces]
    marks = [_plain_mark(ink) for _, ink in isolated]
    unread = [line for line, mark in zip(isolated, marks, strict=True) if not mark]
    readings = iter(read_lines(unread, recogniser))
    lines = []
    for piece, (picture, ink), mark in zip(pieces, isolated, marks, strict=True):
        reading = mark or next(readings)
        if piece.strip.standing:
            [flipped] = recogniser.read([picture[::-1, ::-1].copy()])
            if flipped.confidence > reading.confidence:
                reading, ink = flipped, ink[::-1, ::-1].copy()
        if ink.any():
            reading = (
                corrected(reading, ink)
                if reading.text.strip()
                else replace(UNREAD, digits=reading.digits)
            )
            lines.append(_line(piece, ink, reading))
    return lines


def _picture(gray: Pixels, strip: Strip) -> Pixels:
    if strip.angle == 0 and min(strip.box) >= 0 and gray[strip.box.window].size:
        return gray[strip.box.window]  # sharper than any interpolation
    return cut_out(gray, strip)


def _plain_mark(ink: Pixels) -> Reading | None:
    """A lone dash or bullet, which the recogniser would make wild guesses at."""
    _, _, width, height = cv2.boundingRect(ink)
    if not width or width > len(ink) or np.count_nonzero(ink) < 0.62 * width * height:
        return None
    if width >= 1.5 * height and height < 0.25 * len(ink):
        return Reading("-", [0.5], 1, 0)
    is_spot = 0.75 < width / height < 1.3 and height < 0.5 * len(ink)
    return Reading("•" if height > 0.22 * len(ink) else ".", [0.5], 1, 0) if is_spot else None


def _line(piece: Piece, ink: Pixels, reading: Reading) -> Line:
    strip = piece.strip
    parts = _words(reading, ink, _type_size(reading.text, ink))
    # Word by word, so that an initial, a footnote mark or a slant doesn't count.
    sizes = [_type_size(text, ink[:, int(left) : ceil(right)]) for text, left, right in parts]
    size = median(size for size, part in zip(sizes, parts, strict=True) for _ in part[0])
    if strip.standing:
        words = [Word(reading.text.strip(), strip.box.grown(0, -0.2 * strip.thickness))]
    else:
        _, top, _, height = cv2.boundingRect(ink)
        words = [
            Word(text, Box(left, top, right, top + height).moved(*strip.box[:2]))
            for text, left, right in parts
        ]
    outline = np.count_nonzero(np.diff(ink, axis=0)) + np.count_nonzero(np.diff(ink, axis=1))
    stroke = 2.5 * int(ink.sum()) / max(int(outline), 1)
    confidence = reading.confidence * _share_read(reading, ink)
    return Line(words, size, stroke, confidence, strip.standing, piece.stray, reading.digits)


def _share_read(reading: Reading, ink: Pixels) -> float:
    """The recogniser passes over a script that it doesn't know, and is sure of the rest."""
    height, width = ink.shape
    near = np.zeros(width, bool)
    for char, position in zip(reading.text, reading.positions, strict=True):
        x = round(position * width)
        near[max(0, x - height) : x + height] |= not char.isspace()
    inked = ink.sum(axis=0)
    return float(inked[near].sum() / inked.sum())


def _type_size(text: str, ink: Pixels) -> float:
    """How much of the type's size is inked depends on which letters there are."""
    if not any(map(str.isalnum, text)) or not ink.any():
        return 0.8 * len(ink)
    ink_height = int(np.ptp(np.flatnonzero(ink.any(axis=1)))) + 1
    if IDEOGRAPH.search(text):
        return ink_height / 0.92
    below = 0.21 if DEEP.search(text) else 0.12 * bool(re.search("[,;]", text))
    return ink_height / (0.49 + 0.21 * bool(TALL.search(text)) + below)


def _words(reading: Reading, ink: Pixels, size: float) -> list[tuple[str, float, float]]:
    """Each word with its left and right edge: the reading's spaces, moved to gaps in the ink."""
    text, marks = reading.text, spans(ink.any(axis=0))
    gaps = [(before[1], after[0]) for before, after in pairwise(marks)]
    middles = [(start + end) / 2 for start, end in gaps]
    places = [position * ink.shape[1] for position in reading.positions]
    inked = [index for index, char in enumerate(text) if not char.isspace()]
    joints = []
    for before, after in pairwise(inked):
        between = gaps[bisect(middles, places[before]) : bisect(middles, places[after])]
        middle = (places[before] + places[after]) / 2
        start, end = max(between, key=lambda gap: gap[1] - gap[0], default=(middle, middle))
        joints.append((before, after, start, end))
    spaces = [end - start for before, after, start, end in joints if after > before + 1]
    space = max(0.9 * median(spaces), 0.2 * size) if len(spaces) > 2 else 0.8 * size

    words: list[tuple[str, float, float]] = []
    first, left = inked[0], float(marks[0][0])
    for index, (before, after, start, end) in enumerate(joints):
        # The recogniser drops spaces now and then, most often between two numbers.
        limit = space if LETTERS.match(text, before) else 0.8 * size
        limit = 0.4 * size if DIGITS.match(text, before) else limit
        around = joints[max(0, index - 1) : index + 2]
        is_misplaced = any(b > a + 1 and e - s < 0.6 * (end - start) for a, b, s, e in around)
        if after > before + 1 or (end - start > limit and not is_misplaced):
            words.append((text[first : before + 1], left, max(start, left + 1)))
            first, left = after, end
    return [*words, (text[first : inked[-1] + 1], left, max(marks[-1][1], left + 1))]
