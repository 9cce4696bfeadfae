"""Has the careful recogniser read again what the first reading can't be trusted with."""

import re
from bisect import bisect, bisect_left
from functools import cache
from itertools import compress, pairwise
from operator import lt
from statistics import median
from typing import NamedTuple

import numpy as np

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.proofing.repeats import WORD, Repeats
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, Recogniser
from pagefarm_workers.inference.networks import LINE_HEIGHTS, STEP
from pagefarm_workers.page.geometry import Pixels, runs

SURE_LETTER, SURE_DIGIT, SURE_SIGN = 0.9, 0.97, 0.8  # probabilities
SURE_ALONE = 0.99  # for a character with no neighbours to go by
LIKELY = 0.5  # enough for a letter of a word that the page repeats
SURE_LINE = 0.95  # a line's confidence
ROOMY, CROWDED_NUMBERS, CROWDED_EXACT, CROWDED = 0.48, 0.58, 0.64, 0.7  # characters a step
NARROWEST, WIDER = 0.8, 1.3  # width scales
REACH = 0.5  # line heights from a character's middle, beyond which ink is not its own
SHORTEST = 1.6  # line heights; a shorter word is read with its neighbour
THIN_SPACE = 0.4  # of the usual space of its line
MOST_OF_A_LINE = 0.7
_EXACT = re.compile(r"\d[\d.,]\d|[/@]\w")  # numbers and addresses, which must not lose a character
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,](?=\d)")
_ACCENTED = re.compile("[\u00c0-\u02af\u1e00-\u1eff]")
_COMMON_SIGNS = "\u2018\u2019\u201c\u201d\u2013\u2014•§"

ReadLine = tuple[LineCrop, Reading]


class _Cut(NamedTuple):
    """A place where a line may be cut: a gap in its ink that was read as a space, or an end."""

    before: int
    """How many characters come before it."""
    after: int
    """The number of the first character after it."""
    start: int
    end: int
    """The gap's columns."""


class _Stretch(NamedTuple):
    left: _Cut
    right: _Cut

    @property
    def width(self) -> int:
        return self.right.start - self.left.end


def read_again(lines: list[ReadLine], careful: Recogniser) -> list[Reading]:
    """One call of the recogniser, for whole lines and for single words of the others."""
    repeats = Repeats(lines)
    wanted = [
        (n, stretch, scale)
        for n, line in enumerate(lines)
        for stretch, scale in reversed(_second_tries(*line, repeats))
    ]
    pictures = [_picture(lines[n][0], stretch) for n, stretch, _ in wanted]
    found = careful.read(pictures, [scale for *_, scale in wanted])
    readings = [reading for _, reading in lines]
    for (n, stretch, _), again in zip(wanted, found, strict=True):
        crop, first = lines[n][0], readings[n]
        if stretch:
            readings[n] = _spliced(first, again, stretch, crop.ink)
        elif first.recogniser == "fast":
            is_worse = repeats.is_odd_number(crop, again) and repeats.is_usual_number(crop, first)
            readings[n] = first if is_worse else again
        elif _is_better(again, first):
            readings[n] = again
    return readings


def unsure_share(lines: list[ReadLine]) -> float:
    """How much of the width of what the fast recogniser read would be read again."""
    fast = [(crop.ink, reading) for crop, reading in lines if reading.recogniser == "fast"]
    unknown = Repeats([])
    unsure = sum(x.width for ink, first in fast for x in _unsure_stretches(first, ink, unknown))
    return unsure / max(sum(ink.width for ink, _ in fast), 1)


def is_outside_alphabet(readings: list[Reading], fast: Recogniser) -> bool:
    """Whether second readings found accented letters that the fast recogniser lacks.

    It would have passed others of their kind as plain letters, and been sure of them.
    """
    text = "".join(reading.text for reading in readings if reading.confidence > SURE_LINE)
    return sum(not fast.knows(letter) for letter in _ACCENTED.findall(text)) > 1


def _second_tries(
    crop: LineCrop, reading: Reading, repeats: Repeats
) -> list[tuple[_Stretch | None, float]]:
    """What to read again, from left to right, and at which width scale. None is the whole line."""
    text, ink = reading.text, crop.ink
    is_numbers = sum(map(str.isdigit, text)) > 0.4 * len(text)
    limit = CROWDED_NUMBERS if is_numbers else CROWDED_EXACT if _EXACT.search(text) else CROWDED
    roomy = len(text) / ROOMY * STEP / (ink.width / ink.height * LINE_HEIGHTS["careful"])
    if reading.crowding > limit:
        return [(None, roomy)]
    if reading.recogniser == "careful":
        is_unsure = reading.confidence < SURE_LINE or (is_numbers and reading.width_scale < 0.85)
        return [(None, max(WIDER * reading.width_scale, 1))] if is_unsure else []
    stretches = _unsure_stretches(reading, ink, repeats)
    is_mostly_unsure = sum(x.width for x in stretches) > MOST_OF_A_LINE * ink.extent
    if is_mostly_unsure or repeats.is_odd_number(crop, reading):
        return [(None, max(roomy, 1))]
    narrowest = NARROWEST if text.isascii() else 1  # accents need the room
    return [(stretch, max(roomy, narrowest)) for stretch in stretches]


def _is_better(again: Reading, first: Reading) -> bool:
    """A crowded reading may be sure and still have lost characters."""
    return again.confidence > first.confidence - 0.02 * (first.confidence >= SURE_LINE)


def _unsure_stretches(reading: Reading, ink: LineInk, repeats: Repeats) -> list[_Stretch]:
    places = _unsure_places(reading, ink, repeats)
    if not places and " " not in reading.text:
        return []
    cuts = _cuts(reading, ink)
    if len(spaces := cuts[1:-1]) > 2:
        thin = THIN_SPACE * median(cut.end - cut.start for cut in spaces)
        places += [x for cut in spaces if cut.end - cut.start < thin for x in (cut.start, cut.end)]
    middles = [(cut.start + cut.end) / 2 for cut in cuts[1:-1]]
    words = {bisect(middles, place) for place in places}
    for n in sorted(words):
        if cuts[n + 1].start - cuts[n].end < SHORTEST * ink.height:
            words.add(n - 1 if n else min(1, len(middles)))
    together = runs(sorted(words), lambda one, other: other == one + 1)
    return [_Stretch(cuts[numbers[0]], cuts[numbers[-1] + 1]) for numbers in together]


def _unsure_places(reading: Reading, ink: LineInk, repeats: Repeats) -> list[float]:
    """The columns of characters that are unsure or rare, and of those that may be missing."""
    text, xs = reading.text, [position * ink.width for position in reading.positions]
    # A point or a comma between digits matters as much as they do.
    limits = [*map(_sure_from, _IN_A_NUMBER.sub("0", text))]
    if len(text) == 1:
        limits[0] = max(limits[0], SURE_ALONE)
    for word in WORD.finditer(text):
        if word[0] in repeats.words:
            limits[word.start() : word.end()] = [LIKELY] * len(word[0])
        elif repeats.is_near_miss(word[0]):
            limits[word.start()] = np.inf
    places = list(compress(xs, map(lt, reading.probabilities, limits)))
    reach = round(REACH * ink.height)
    places += [x * ink.width + side for x in reading.unsure_gaps for side in (-reach, reach)]
    inked = [round(x) for char, x in zip(text, xs, strict=True) if char != " "]
    for left, right in pairwise([-reach, *inked, ink.width + reach]):
        if right - left > 2 * reach and (unread := ink.mask[:, left + reach : right - reach]).any():
            places += (left + reach + np.flatnonzero(unread.any(axis=0))).tolist()
    return places


@cache
def _sure_from(character: str) -> float:
    """Beyond ASCII, the fast recogniser is sure of look-alikes for what its alphabet lacks."""
    if not character.isascii() and character not in _COMMON_SIGNS:
        return np.inf
    return SURE_DIGIT if character.isdigit() else SURE_LETTER if character.isalpha() else SURE_SIGN


def _cuts(reading: Reading, ink: LineInk) -> list[_Cut]:
    """The line's two ends, and between them the widest gap at each space."""
    text, xs = reading.text, [position * ink.width for position in reading.positions]
    gaps = [(start, end) for (_, start), (end, _) in pairwise(ink.marks)]
    middles = [(start + end) / 2 for start, end in gaps]
    cuts = [_Cut(0, 0, 0, ink.marks[0][0])]
    for space in re.finditer(r"(?<=\S)\s+(?=\S)", text):
        before, after = space.span()
        between = gaps[bisect(middles, xs[before - 1]) : bisect_left(middles, xs[after])]
        if between:
            cuts.append(_Cut(before, after, *max(between, key=lambda gap: gap[1] - gap[0])))
    return [*cuts, _Cut(len(text), len(text), ink.marks[-1][1], ink.width)]


def _columns(stretch: _Stretch, ink: LineInk) -> tuple[int, int]:
    """The stretch's ink and some paper on either side, short of its neighbours."""
    left, right, margin = stretch.left, stretch.right, ink.height // 4
    return max(left.start, left.end - margin), min(right.end, right.start + margin)


def _picture(crop: LineCrop, stretch: _Stretch | None) -> Pixels:
    return crop.picture[:, slice(*_columns(stretch, crop.ink))] if stretch else crop.picture


def _spliced(line: Reading, part: Reading, stretch: _Stretch, ink: LineInk) -> Reading:
    """The line with the stretch's characters replaced. Those before it keep their numbers."""
    if not part.text.strip():
        return line
    own = slice(len(part.text) - len(part.text.lstrip()), len(part.text.rstrip()))
    (left, right), start, end = _columns(stretch, ink), stretch.left.after, stretch.right.before
    text = line.text[:start] + part.text[own] + line.text[end:]
    positions = [(left + x * (right - left)) / ink.width for x in part.positions[own]]
    sure = [*line.probabilities[:start], *part.probabilities[own], *line.probabilities[end:]]
    inked = [x for char, x in zip(text, sure, strict=True) if not char.isspace()]
    return line._replace(
        text=text,
        positions=sorted([*line.positions[:start], *positions, *line.positions[end:]]),
        probabilities=sure,
        confidence=sum(inked) / len(inked),
    )
