"""Cuts a line into pieces that are read apart, and joins their readings."""

from bisect import bisect_left
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine
from pagefarm_workers.page.geometry import Pixels, runs

SPACE = 0.15  # line heights
MARGIN = 0.25  # line heights of paper on either side of a piece
HEADROOM = 0.35  # line heights beyond the detector's box
BODY = 1.6  # times the height of the rows that hold the middle half of a line's ink
MARK_REACH = 0.9  # heights of the body, from a letter to its vowel or tone mark
SLACK = 0.3  # line heights by which Tesseract may misplace a character
SPECK = 1 / 30  # line heights
_AROUND = np.ones((3, 3), np.uint8)


class Piece(NamedTuple):
    """The columns from one mark of a line to another."""

    left: int
    right: int

    def crop(self, line: LineCrop) -> LineCrop:
        """It has a margin of blank paper in place of its neighbours."""
        margin = ((0, 0), (round(MARGIN * line.ink.height),) * 2)
        paper = int(np.median(line.picture[:, :: line.ink.width // 50 + 1]))
        picture = np.pad(line.picture[:, slice(*self)], margin, constant_values=paper)
        mask = np.pad(line.ink.mask[:, slice(*self)], margin)
        return line._replace(picture=picture, ink=LineInk.of(mask))

    def placed(self, reading: Reading, line: LineInk) -> Reading:
        """Moves the positions from its crop to the whole line."""
        margin = round(MARGIN * line.height)
        width = self.right - self.left + 2 * margin
        xs = (self.left - margin + position * width for position in reading.positions)
        return reading._replace(positions=[x / line.width for x in xs])

    def part_of(self, line: ReadLine) -> Reading:
        """The characters of the line's reading that stand here."""
        (crop, reading), slack = line, SPACE / 2 * line[0].ink.height
        left, right = (self.left - slack) / crop.ink.width, (self.right + slack) / crop.ink.width
        return reading_of(
            [x for x in reading.characters if left < x[1] < right], reading.recogniser
        )

    def marks(self, line: LineInk) -> list[tuple[int, int]]:
        return line.marks[slice(*(bisect_left(line.marks, (x,)) for x in self))]


def words_in(line: LineInk) -> list[Piece]:
    words = runs(line.marks, lambda one, other: other[0] - one[1] < SPACE * line.height)
    return [Piece(word[0][0], word[-1][1]) for word in words]


def joined(pieces: list[tuple[Piece, Reading]], line: LineInk, recogniser: str) -> Reading:
    """The readings have their positions on the whole line."""
    pieces = sorted((x for x in pieces if x[1].text), key=lambda x: x[0])
    characters: list[tuple[str, float, float]] = []
    for (before, _), (piece, reading) in pairwise(pieces[:1] + pieces):
        if piece.left - before.right >= SPACE * line.height:
            characters.append((" ", (before.right + piece.left) / 2 / line.width, 1))
        characters += reading.characters
    return reading_of(characters, recogniser)


def reading_of(characters: list[tuple[str, float, float]], recogniser: str) -> Reading:
    """Each character comes with its position and its probability. Outer spaces are dropped."""
    inked = [n for n, (text, _, _) in enumerate(characters) if text != " "]
    characters = characters[inked[0] : inked[-1] + 1] if inked else []
    return Reading(
        text="".join(text for text, _, _ in characters),
        positions=sorted(position for _, position, _ in characters),
        confidence=mean([sure for text, _, sure in characters if text != " "] or [0]),
        crowding=0,
        probabilities=[sure for _, _, sure in characters],
        recogniser=recogniser,
    )


def with_spaces_at_gaps(reading: Reading, line: LineInk) -> Reading:
    """Moves roughly placed characters to their own side of the gap that each space stands for."""
    xs = [position * line.width for position in reading.positions]
    gaps = [(start, end) for (_, start), (end, _) in pairwise(line.marks)]
    for n in (n for n, letter in enumerate(reading.text) if letter == " "):
        left, right = xs[n - 1] - SLACK * line.height, xs[n + 1] + SLACK * line.height
        if near := [gap for gap in gaps if gap[1] > left and gap[0] < right]:
            start, end = max(near, key=lambda gap: gap[1] - gap[0])
            xs = [*(min(x, start - 1) for x in xs[:n]), start, *(max(x, end) for x in xs[n + 1 :])]
            gaps = [gap for gap in gaps if gap[0] > start]
    return reading._replace(positions=[x / line.width for x in xs])


def with_headroom(crop: LineCrop, page: Pixels) -> LineCrop:
    """Cuts the line out again with its vowel and tone marks, which the detector's box cuts off."""
    box, height = crop.place.box, crop.ink.height
    if crop.place.angle or page[box.window].shape != crop.picture.shape:
        return crop
    window = box.grown(0, HEADROOM * height).window
    picture, above = page[window].copy(), box.window[0].start - window[0].start
    ink, paper = (cv2.mean(crop.picture, x)[0] for x in (crop.ink.mask, 1 - crop.ink.mask))
    mask = ((picture < (ink + paper) / 2) == (ink < paper)).view(np.uint8)
    own = _own_ink(mask, np.pad(crop.ink.mask.sum(axis=1), (above, 0)), height)
    if not own.any():
        return crop
    picture[cv2.dilate(mask - own, _AROUND) > own] = paper
    # Its height stays the unit of all sizes, unless its marks need more.
    _, top, _, tall = cv2.boundingRect(own)
    rows = slice(max(min(above, top - 1), 0), max(above + height, top + tall + 1))
    return crop._replace(picture=picture[rows], ink=LineInk.of(own[rows]))


def _own_ink(mask: Pixels, inked_rows: np.ndarray, height: int) -> Pixels:
    """The letters along the line's body, and the marks that are nearer to them than to others."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    top, bottom = np.searchsorted(inked_rows.cumsum() / inked_rows.sum(), (0.25, 0.75))
    body, offsets = max(BODY * (bottom - top), height / 4), abs(centres[:, 1] - (top + bottom) / 2)
    is_mark = stats[:, cv2.CC_STAT_AREA] > (SPECK * height) ** 2
    is_mark[0] = False
    is_own = is_mark & (offsets < 0.75 * body)
    is_letter = (stats[:, cv2.CC_STAT_HEIGHT] > 0.8 * body) & (offsets > 1.5 * body)
    is_foreign = (np.isin(np.arange(count), labels[[0, -1]]) | is_letter) & is_mark & ~is_own

    def distances_to(chosen: np.ndarray) -> np.ndarray:
        field = cv2.distanceTransform((~chosen[labels]).view(np.uint8), cv2.DIST_L2, 3)
        least, inked = np.full(count, np.inf), mask.view(bool)
        np.minimum.at(least, labels[inked], field[inked])
        return least

    is_near = distances_to(is_own) < np.minimum(distances_to(is_foreign), MARK_REACH * body)
    own: Pixels = (is_mark & is_near)[labels].view(np.uint8)
    return own
