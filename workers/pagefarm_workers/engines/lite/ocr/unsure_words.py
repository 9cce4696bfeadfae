"""Finds the words of a line that the fast recogniser can't be trusted with."""

import re
from bisect import bisect, bisect_left
from functools import cache
from itertools import compress, pairwise, repeat
from operator import lt
from statistics import median
from typing import NamedTuple

import numpy as np

from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.proofing.repeats import WORD, Repeats
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine
from pagefarm_workers.page.geometry import runs

SURE_LETTER, SURE_DIGIT, SURE_SIGN = 0.9, 0.97, 0.8  # probabilities
SURE_ALONE = 0.99  # for a character with no neighbours to go by
SMALL_PRINT = 28  # pixels; in a lower line, a wrong letter is often sure
LIKELY = 0.5  # enough for a letter of a word that the page repeats
REACH = 0.5  # line heights from a character's middle, beyond which ink is not its own
SHORTEST = 1.6  # line heights; a shorter word is read with its neighbour
THIN_SPACE = 0.4  # of the usual space of its line
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,](?=\d)")
_SPLIT_NUMBER = re.compile(r"(?<=\d) (?=\d)")  # in prose, it is more likely loose kerning
_MORE_MARKS = '"\u201c\u201d%%'  # each stands here once for every mark beyond its first
_COMMON_SIGNS = "\u2018\u2019\u201c\u201d\u2013\u2014•§"
_DIGIT_AMONG_LETTERS = re.compile(r"[a-z]\d|\d(?!(?:st|nd|rd|th)\b)[a-z]")


class Cut(NamedTuple):
    """A place where a line may be cut: a gap in its ink that was read as a space, or an end."""

    before: int
    """How many characters come before it."""
    after: int
    """The number of the first character after it."""
    start: int
    end: int
    """The gap's columns."""


class Stretch(NamedTuple):
    left: Cut
    right: Cut

    @property
    def width(self) -> int:
        return self.right.start - self.left.end


def unsure_stretches(reading: Reading, ink: LineInk, repeats: Repeats) -> list[Stretch]:
    places, cuts = _unsure_places(reading, ink, repeats), _cuts(reading, ink)
    # A narrow letter is easily left out, but its mark is still there.
    starts = [start for start, _ in ink.marks]
    for left, right in pairwise(cuts):
        word = reading.text[left.after : right.before]
        marks = bisect_left(starts, right.start) - bisect_left(starts, left.end)
        if marks > len(word) + sum(map(word.count, _MORE_MARKS)):
            places.append(left.end)
    if len(spaces := cuts[1:-1]) > 2:
        thin = THIN_SPACE * median(cut.end - cut.start for cut in spaces)
        places += [x for cut in spaces if cut.end - cut.start < thin for x in (cut.start, cut.end)]
    middles = [(cut.start + cut.end) / 2 for cut in cuts[1:-1]]
    words = {bisect(middles, place) for place in places}
    for n in sorted(words):
        if cuts[n + 1].start - cuts[n].end < SHORTEST * ink.height:
            words.add(n - 1 if n else min(1, len(middles)))
    together = runs(sorted(words), lambda one, other: other == one + 1)
    return [Stretch(cuts[numbers[0]], cuts[numbers[-1] + 1]) for numbers in together]


def unsure_share(lines: list[ReadLine]) -> float:
    """How much of the width of what the fast recogniser read would be read again."""
    fast = [(crop.ink, reading) for crop, reading in lines if reading.recogniser == "fast"]
    repeats = Repeats(lines)
    unsure = sum(x.width for ink, first in fast for x in unsure_stretches(first, ink, repeats))
    return unsure / max(sum(ink.width for ink, _ in fast), 1)


def _unsure_places(reading: Reading, ink: LineInk, repeats: Repeats) -> list[float]:
    """The columns of characters that are unsure or rare, and of those that may be missing."""
    text, xs = reading.text, [position * ink.width for position in reading.positions]
    # A point or a comma between digits matters as much as they do.
    letter = SURE_DIGIT if ink.height < SMALL_PRINT else SURE_LETTER
    limits = [*map(_sure_from, _IN_A_NUMBER.sub("0", text), repeat(letter))]
    if len(text) == 1:
        limits[0] = max(limits[0], SURE_ALONE)
    for word in WORD.finditer(text):
        if word[0] in repeats.words:
            limits[word.start() : word.end()] = [LIKELY] * len(word[0])
        elif repeats.is_near_miss(word[0]):
            limits[word.start()] = np.inf
    places = list(compress(xs, map(lt, reading.probabilities, limits)))
    for mixed in _DIGIT_AMONG_LETTERS.finditer(text):
        places += xs[mixed.start() : mixed.end() + 2]  # a space after a 1 may be none
    if WORD.search(text):
        places += [xs[n] for x in _SPLIT_NUMBER.finditer(text) for n in (x.start() - 1, x.end())]
    reach = round(REACH * ink.height)
    places += [x * ink.width + side for x in reading.unsure_gaps for side in (-reach, reach)]
    inked = [round(x) for char, x in zip(text, xs, strict=True) if char != " "]
    for left, right in pairwise([-reach, *inked, ink.width + reach]):
        if right - left > 2 * reach and (unread := ink.mask[:, left + reach : right - reach]).any():
            places += (left + reach + np.flatnonzero(unread.any(axis=0))).tolist()
    return places


@cache
def _sure_from(character: str, letter: float) -> float:
    """Beyond ASCII, the fast recogniser is sure of look-alikes for what its alphabet lacks."""
    if not character.isascii() and character not in _COMMON_SIGNS:
        return np.inf
    return SURE_DIGIT if character.isdigit() else letter if character.isalpha() else SURE_SIGN


def _cuts(reading: Reading, ink: LineInk) -> list[Cut]:
    """The line's two ends, and between them the widest gap at each space."""
    text, xs = reading.text, [position * ink.width for position in reading.positions]
    gaps = [(start, end) for (_, start), (end, _) in pairwise(ink.marks)]
    middles = [(start + end) / 2 for start, end in gaps]
    cuts = [Cut(0, 0, 0, ink.marks[0][0])]
    for space in re.finditer(r"(?<=\S)\s+(?=\S)", text):
        before, after = space.span()
        between = gaps[bisect(middles, xs[before - 1]) : bisect_left(middles, xs[after])]
        if between:
            cuts.append(Cut(before, after, *max(between, key=lambda gap: gap[1] - gap[0])))
    return [*cuts, Cut(len(text), len(text), ink.marks[-1][1], ink.width)]
