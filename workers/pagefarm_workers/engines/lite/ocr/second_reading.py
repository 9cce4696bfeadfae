"""Has the careful recogniser read again what the first reading can't be trusted with."""

import re

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.proofing.repeats import Repeats
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine, Recogniser
from pagefarm_workers.engines.lite.ocr.unsure_words import (
    Stretch,
    unsure_share,
    unsure_stretches,
)
from pagefarm_workers.inference.networks import LINE_HEIGHTS, STEP
from pagefarm_workers.page.geometry import Pixels

SURE_LINE = 0.95  # a line's confidence
ROOMY, CROWDED_NUMBERS, CROWDED_EXACT, CROWDED = 0.48, 0.58, 0.64, 0.7  # characters a step
NARROWEST, WIDER = 0.8, 1.3  # width scales
MOST_OF_A_LINE = 0.7
HARD_PRINT = 0.25  # of the width of a page's long lines
FEW_LINES = 5
_EXACT = re.compile(r"\d[\d.,]\d|[/@]\w")  # numbers and addresses, which must not lose a character
_ACCENTED = re.compile("[\u00c0-\u02af\u1e00-\u1eff]")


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


def is_hard_print(lines: list[ReadLine]) -> bool:
    """Whether so much is unsure that the fast recogniser's sure words have errors too."""
    prose = [(crop, reading) for crop, reading in lines if crop.is_long]
    return len(prose) >= FEW_LINES and unsure_share(prose) > HARD_PRINT


def is_outside_alphabet(readings: list[Reading], fast: Recogniser) -> bool:
    """Whether second readings found accented letters that the fast recogniser lacks.

    It would have passed others of their kind as plain letters, and been sure of them.
    """
    text = "".join(reading.text for reading in readings if reading.confidence > SURE_LINE)
    return sum(not fast.knows(letter) for letter in _ACCENTED.findall(text)) > 1


def _second_tries(
    crop: LineCrop, reading: Reading, repeats: Repeats
) -> list[tuple[Stretch | None, float]]:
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
    stretches = unsure_stretches(reading, ink, repeats)
    is_mostly_unsure = sum(x.width for x in stretches) > MOST_OF_A_LINE * ink.extent
    if is_mostly_unsure or repeats.is_odd_number(crop, reading):
        return [(None, max(roomy, 1))]
    narrowest = NARROWEST if text.isascii() else 1  # accents need the room
    return [(stretch, max(roomy, narrowest)) for stretch in stretches]


def _is_better(again: Reading, first: Reading) -> bool:
    """A crowded reading may be sure and still have lost characters."""
    return again.confidence > first.confidence - 0.02 * (first.confidence >= SURE_LINE)


def _columns(stretch: Stretch, ink: LineInk) -> tuple[int, int]:
    """The stretch's ink and some paper on either side, short of its neighbours."""
    left, right, margin = stretch.left, stretch.right, ink.height // 4
    return max(left.start, left.end - margin), min(right.end, right.start + margin)


def _picture(crop: LineCrop, stretch: Stretch | None) -> Pixels:
    return crop.picture[:, slice(*_columns(stretch, crop.ink))] if stretch else crop.picture


def _spliced(line: Reading, part: Reading, stretch: Stretch, ink: LineInk) -> Reading:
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
