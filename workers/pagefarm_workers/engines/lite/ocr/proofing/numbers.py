"""Reads again, with care, the cells in a column of numbers that are unsure or unlike the rest."""

import re
from collections import defaultdict
from itertools import compress
from statistics import median

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.proofing.corrections import corrected, with_commas
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine, Recogniser
from pagefarm_workers.page.geometry import Pixels
from pagefarm_workers.page.wording import is_number

SURE = 0.9
UNLIKE = 0.5
"""The confidence of a number that stays unlike its column."""
NEIGHBOURS = 6
WIDER = 1.4
_NEARLY_A_NUMBER = re.compile(r"\S{1,2}|[\d.,]*[^\s\d][\d.,]*")
_THOUSANDS = re.compile(r"\d,\d{3}(?!\d)")
_POINT_FOR_COMMA = re.compile(r"\D?\d{1,3}(,\d{3})*\.\d{3}([.,]\d+)*\D?")
_COMMA_FOR_POINT = re.compile(r"\D?[\d,]+,\d{1,2}\D?")


def with_numbers_checked(lines: list[ReadLine], recogniser: Recogniser) -> list[ReadLine]:
    sure = [cell for cell in lines if len(cell[1].text) < 16 and cell[1].least >= SURE]
    suspects = [n for n, cell in enumerate(lines) if _is_suspect(*cell)]
    if not suspects or not sure:
        return lines
    sides = np.array([crop.place.box for crop, _ in sure]).T
    lines, doubts = list(lines), {}
    has_commas = any(_THOUSANDS.search(reading.text) for _, reading in lines)
    for n in suspects:
        crop, reading = lines[n]
        column = _column(crop, sure, sides)
        is_whole = not any("." in other.text for _, other in column)
        if (is_whole or not _is_like(reading.text, column)) if column else has_commas:
            reading = with_commas(reading, crop.ink, is_expected=True)
            lines[n] = crop, reading
        if not column:
            continue
        if _height(crop) < 0.4 * median(_height(other) for other, _ in column):
            lines[n] = crop, _small_mark(crop)
        elif reading.least < SURE or not _is_like(reading.text, column):
            doubts[n] = column
    views = [view for n, column in doubts.items() for view in _views(lines[n][0], column[0][0])]
    found = iter(recogniser.read(views, [WIDER, 1, 1] * len(doubts)))
    for n, column in doubts.items():
        (crop, first), beside = lines[n], column[0][1].text.strip()
        wide, after, before = next(found), next(found), next(found)
        readings = [first, corrected(wide, crop.ink), *_own_parts(after, before, beside)]
        lines[n] = crop, _voted(readings, column)
    return lines


def _is_suspect(crop: LineCrop, reading: Reading) -> bool:
    text = reading.text.strip()
    if crop.place.vertical or len(text) > 15 or not reading.probabilities:
        return False
    if not is_number(text):
        return bool(_NEARLY_A_NUMBER.fullmatch(text))
    is_small = len(text) == 1 and crop.undetected
    is_odd = _POINT_FOR_COMMA.fullmatch(text) or _COMMA_FOR_POINT.fullmatch(text)
    return reading.least < SURE or is_small or bool(is_odd)


def _column(crop: LineCrop, sure: list[ReadLine], sides: np.ndarray) -> list[ReadLine]:
    """The sure numbers above and below, nearest first, if most of the nearest lines are such."""
    box, (left, top, right, _) = crop.place.box, sides
    distance = np.abs(top - box.top)
    inline = np.flatnonzero((left < box.right) & (right > box.left) & (distance > box.height / 2))
    near = [sure[n] for n in inline[distance[inline].argsort()[: 2 * NEIGHBOURS]]]
    are_numbers = [is_number(reading.text.strip()) for _, reading in near]
    if sum(are_numbers[:NEIGHBOURS]) < max(2, 0.6 * len(near[:NEIGHBOURS])):
        return []
    return [cell for cell in compress(near, are_numbers) if cell[1].probabilities]


def _height(crop: LineCrop) -> int:
    return int(cv2.boundingRect(crop.ink.mask)[3])


def _small_mark(crop: LineCrop) -> Reading:
    """A dash or a speck, which the recogniser may have taken for a digit."""
    _, _, width, height = cv2.boundingRect(crop.ink.mask)
    is_dash = width > 1.2 * height and len(crop.ink.marks) == 1  # several are a leader's dots
    return Reading("-" if is_dash else ".", [0.5], SURE, 0)


def _is_like(text: str, column: list[ReadLine]) -> bool:
    """Whether it is a number, with the column's signs for thousands and for decimals."""
    text, others = text.strip(), " ".join(reading.text for _, reading in column)
    if _POINT_FOR_COMMA.fullmatch(text):
        return not _THOUSANDS.search(others)
    if _COMMA_FOR_POINT.fullmatch(text):
        return not re.search(r"\.\d{1,2}\b", others)
    return is_number(text)


def _views(crop: LineCrop, neighbour: LineCrop) -> list[Pixels]:
    """Alone, after a sure number and before it: among digits, a 0 is not taken for a letter."""
    height = max(crop.ink.height, neighbour.ink.height)
    own, other = _levelled(crop, height), _levelled(neighbour, height)
    margin = np.full((height, height // 4), 255, np.uint8)
    rows = ([own], [other, own], [own, other])
    return [np.hstack([margin, *row, margin]) for row in rows]


def _levelled(crop: LineCrop, height: int) -> Pixels:
    """Black on white, with the ink in the middle and little paper at its sides."""
    left, top, width, tall = cv2.boundingRect(crop.ink.mask)
    picture = cv2.normalize(crop.picture, crop.picture.copy(), 0, 255, cv2.NORM_MINMAX)
    if cv2.mean(picture, crop.ink.mask)[0] > cv2.mean(picture)[0]:
        picture = 255 - picture
    side = height // 16 + 1
    shift = np.array([[1, 0, side - left], [0, 1, (height - tall) // 2 - top]], np.float32)
    level: Pixels = cv2.warpAffine(picture, shift, (width + 2 * side, height), borderValue=(255,))
    return level


def _own_parts(after: Reading, before: Reading, beside: str) -> list[Reading]:
    """The two readings without the neighbour's characters. One that misread those is left out."""
    parts = []
    for reading, own in ((after, slice(len(beside), None)), (before, slice(-len(beside)))):
        found = [x for x in zip(reading.text, reading.probabilities, strict=True) if x[0] != " "]
        text = "".join(char for char, _ in found)
        if text[own] and text in (beside + text[own], text[own] + beside):
            places = np.linspace(0, 1, len(text[own]) + 2)[1:-1].tolist()
            parts.append(Reading(text[own], places, 1, 0, probabilities=[p for _, p in found[own]]))
    return parts


def _voted(readings: list[Reading], column: list[ReadLine]) -> Reading:
    """Majority vote; the share is the confidence. Text unlike the column has less weight."""
    votes: dict[str, float] = defaultdict(float)
    for reading in readings:
        votes[reading.text.strip()] += reading.least * (
            1 if _is_like(reading.text, column) else 0.2
        )
    text = max(votes, key=votes.__getitem__)
    if not votes[text] or (text.isalpha() and readings[0].text.isalpha()):
        return readings[0]
    same = [reading for reading in readings if reading.text.strip() == text]
    rivals = sum(vote for other, vote in votes.items() if other == text or is_number(other))
    confidence = max(reading.least for reading in same) * votes[text] / rivals
    if any(map(str.isdigit, text)) and not _is_like(text, column):
        confidence = min(confidence, UNLIKE)
    chosen = same[0]._replace(probabilities=[confidence] * len(same[0].text))
    return chosen._replace(confidence=max(confidence, same[0].confidence * (len(same) > 1), 0.5))
