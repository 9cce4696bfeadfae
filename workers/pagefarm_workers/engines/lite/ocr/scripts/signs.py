"""Tells from a line's first reading that its script is another one.

The recogniser passes over letters that it doesn't know and is sure of the rest, or it makes wild
guesses. None of these signs takes a network's time.
"""

import re
from bisect import bisect
from collections.abc import Iterable
from itertools import compress, pairwise
from statistics import median

import cv2

from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine
from pagefarm_workers.page.wording import IDEOGRAPH

PRINTED = 0.9  # a confidence; poor print and handwriting lose letters too, but are read with less
GUESSED, CLEAN = 0.6, 0.96  # confidences
LEAST_SKIPPED = 3  # letters
FEW_SKIPPED, MANY_SKIPPED = 0.06, 0.25  # of a line's marks
SHORTEST, LEAST_EVIDENCE = 2, 4  # line heights, of one line and of all
MUCH = 0.3  # of the lines' length
LACKED_LETTERS = {"Vietnamese": "ạ", "Greek": "ά"}
_WORDS = {
    "Vietnamese": re.compile("[a-zđĐ][ươ]"),
    "Greek": re.compile("[\u03b1-\u03c9]{3}.* .*[\u03b1-\u03c9]{2}|[\u03b1-\u03c9]{5}"),
}
_SMALL_LETTER = re.compile("[a-z]")
_NARROW = " .,:;-iljI"


def named_script(reading: Reading) -> str | None:
    """The recogniser has a part of the letters of these two, which gives them away."""
    if reading.text.isascii() or not reading.is_first:
        return None
    return next((name for name, words in _WORDS.items() if words.search(reading.text)), None)


def may_be_foreign(line: ReadLine) -> bool:
    crop, reading = line
    if crop.undetected or not reading.is_first or crop.ink.extent < SHORTEST * crop.ink.height:
        return False
    return sureness(line) < GUESSED or bool(_lost_letters(line, is_printed=True))


def suspects(lines: list[ReadLine]) -> dict[int, ReadLine]:
    """The lines that may be foreign, by number. In Latin handwriting, a poor reading is no sign."""
    found = {n: line for n, line in enumerate(lines) if may_be_foreign(line)}
    if found and is_poor_latin(lines):
        return {n: line for n, line in found.items() if _lost_letters(line, is_printed=False)}
    return found


def is_poor_latin(lines: list[ReadLine]) -> bool:
    """Whether they are read unsurely, but much of them as small letters that fill the line."""
    latin = [
        line
        for line in lines
        if GUESSED <= line[1].confidence < CLEAN
        and len(_SMALL_LETTER.findall(line[1].text)) >= max(length([line]), 0.6 * len(line[1].text))
    ]
    return not _is_printed(lines) and length(latin) > MUCH * length(lines)


def are_telling(lines: Iterable[ReadLine]) -> bool:
    """Whether those that may be foreign are worth the time that it takes to find out."""
    return length(lines) >= LEAST_EVIDENCE


def length(lines: Iterable[ReadLine]) -> float:
    """In line heights."""
    return sum(crop.ink.width / crop.ink.height for crop, _ in lines)


def surely_foreign(lines: list[ReadLine]) -> list[ReadLine]:
    """The lines that have lost letters for no other reason than their script."""
    is_printed = _is_printed(lines)
    lost = [_lost_letters(line, is_printed) for line in lines]
    return list(compress(lines, lost)) if sum(lost) >= LEAST_SKIPPED else []


def sureness(line: ReadLine) -> float:
    """The reading's confidence, lowered by the share of the ink that gave no character."""
    crop, reading = line
    return reading.confidence and reading.confidence * _share_read(reading, crop.ink)


def _is_printed(lines: list[ReadLine]) -> bool:
    return median([reading.confidence for _, reading in lines] or [0]) > PRINTED


def _lost_letters(line: ReadLine, is_printed: bool) -> int:
    crop, reading = line
    if not reading.is_first:
        return 0
    if named_script(reading):
        return LEAST_SKIPPED
    if crop.undetected or (count := _skipped_letters(reading, crop.ink)) <= 1:
        return 0
    share = count / len(crop.ink.marks)
    is_sure = reading.confidence > PRINTED and share > FEW_SKIPPED
    is_much = is_printed and count >= 2 * LEAST_SKIPPED and share > MANY_SKIPPED
    return count if is_sure or is_much else 0


def _share_read(reading: Reading, ink: LineInk) -> float:
    """The recogniser passes over a script that it doesn't know, and is sure of the rest."""
    reach, width = ink.height, ink.width
    if width < 4 * reach and len(ink.marks) <= len(reading.text):
        return 1.0  # a cell with a character for each mark
    characters = zip(reading.text, reading.positions, strict=True)
    xs = [round(position * width) for char, position in characters if not char.isspace()]
    xs = [ink.marks[0][0] - reach, *xs, ink.marks[-1][1] + reach]
    unread = [ink.mask[:, a + reach : b - reach] for a, b in pairwise(xs) if b - a > 2 * reach]
    return 1 - sum(map(cv2.countNonZero, unread)) / cv2.countNonZero(ink.mask) if unread else 1.0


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
