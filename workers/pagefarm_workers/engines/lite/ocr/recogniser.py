"""Reads pictures of single lines."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise, repeat
from operator import mul, truediv
from typing import NamedTuple

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.inference.networks import (
    MAX_LINE_WIDTH,
    STEP,
    Networks,
    Steps,
    line_height,
)
from pagefarm_workers.page.geometry import Pixels

SHORT = 12  # steps
NEARLY_READ, CLOSE, SURE_SPACE = 0.01, 0.1, 0.6  # probabilities
_DIGIT_IN_A_WORD = re.compile(r"\b(?=\w{5})[A-Za-z][a-z]*(\d)[a-z]+\b")


class Reading(NamedTuple):
    text: str
    positions: list[float]
    """The position of each character, from 0 to 1 along the picture."""
    confidence: float
    crowding: float
    """Characters per step."""
    digits: str = ""
    """What a short line says if it can only be a whole number."""
    width_scale: float = 1
    """The scale that was really used, since a line is a whole number of steps wide."""
    probabilities: Sequence[float] = ()
    """One for each character, with 1 for a space. Empty for a mark recognised by its shape."""
    recogniser: str = "careful"
    """A pace, or the name of a recogniser for another script."""
    unsure_gaps: Sequence[float] = ()
    """The positions at which a letter or a space may have been left out, or a space put in."""

    @property
    def is_first(self) -> bool:
        """Whether no recogniser for another script has had the last word."""
        return self.recogniser in ("fast", "careful")

    @property
    def characters(self) -> list[tuple[str, float, float]]:
        """Each with its position and its probability."""
        return [*zip(self.text, self.positions, self.probabilities, strict=True)]

    @property
    def least(self) -> float:
        """The probability of the least sure character."""
        return min(self.probabilities, default=self.confidence)

    def inserted(self, character: str, position: float) -> "Reading":
        """A copy with a character added that the recogniser left out."""
        at = bisect(self.positions, position)
        return self._replace(
            text=self.text[:at] + character + self.text[at:],
            positions=[*self.positions[:at], position, *self.positions[at:]],
            probabilities=[*self.probabilities[:at], 1, *self.probabilities[at:]],
        )


ReadLine = tuple[LineCrop, Reading]


class _Rival(NamedTuple):
    """The second most probable character at a step."""

    character: str
    probability: float

    @property
    def may_be_left_out(self) -> bool:
        return self.character.isalnum() or (self.character == " " and self.probability > CLOSE)


class Recogniser:
    def __init__(self, networks: Networks, name: str) -> None:
        self.name, self.line_height = name, line_height(name)
        self._networks = networks
        self._characters = networks.traits.alphabets[name].characters

    def knows(self, character: str) -> bool:
        return character in self._characters

    def natural_width(self, picture: Pixels) -> float:
        return float(picture.shape[1] / len(picture) * self.line_height)

    def read(self, pictures: list[Pixels], width_scales: Sequence[float] = ()) -> list[Reading]:
        """`width_scales[i]` scales line i's width before recognition; below 1 is faster."""
        if not pictures:
            return []
        natural = [*map(self.natural_width, pictures)]
        widths = [*map(_in_whole_steps, map(mul, natural, width_scales or repeat(1)))]
        found = self._networks.recognise(self.name, [*map(self._resized, pictures, widths)])
        return [*map(self._decoded, found, map(truediv, widths, natural))]

    def _resized(self, picture: Pixels, width: int) -> Pixels:
        method = cv2.INTER_AREA if len(picture) > 1.5 * self.line_height else cv2.INTER_LINEAR
        line: Pixels = cv2.resize(picture, (width, self.line_height), interpolation=method)
        return line

    def _decoded(self, steps: Steps, width_scale: float) -> Reading:
        """CTC: a character starts wherever the best class changes to one that isn't blank."""
        best, probabilities = steps.classes[:, 0].tolist(), steps.probabilities[:, 0].tolist()
        starts = [n for n, (old, new) in enumerate(pairwise([0, *best])) if new and new != old]
        found = [(char, step) for step in starts for char in self._characters[best[step]]]
        inked = [probabilities[step] for char, step in found if not char.isspace()]
        # A character that lies between two steps is unsure in one of them.
        for n in starts:
            if best[n + 1 : n + 2] == [best[n]]:
                probabilities[n] = max(probabilities[n : n + 2])
        rivals = self._rivals(steps, best)
        gaps = [n for char, n in found if char == " " and probabilities[n] < SURE_SPACE]
        gaps += [n for n, rival in rivals.items() if not best[n] and rival.may_be_left_out]
        text, digits = _with_letters(found, rivals), ""
        if len(best) <= SHORT:
            digits = text if text.isascii() and text.isdigit() else _as_digits(steps.digits, starts)
        return Reading(
            text=text,
            positions=[(step + 0.5) / len(best) for _, step in found],
            confidence=sum(inked) / len(inked) if inked else 0,
            crowding=len(found) / len(best),
            digits=digits,
            width_scale=width_scale,
            probabilities=[1 if char == " " else probabilities[n] for char, n in found],
            recogniser=self.name,
            unsure_gaps=[(n + 0.5) / len(best) for n in gaps],
        )

    def _rivals(self, steps: Steps, best: list[int]) -> dict[int, _Rival]:
        """By step. A character that was read at the step before or after is no rival."""
        seconds = zip(steps.classes[:, 1].tolist(), steps.probabilities[:, 1].tolist(), strict=True)
        return {
            n: _Rival(self._characters[second], probability)
            for n, (second, probability) in enumerate(seconds)
            if probability > NEARLY_READ and second not in best[max(n - 1, 0) : n + 2]
        }


class Recognisers(NamedTuple):
    fast: Recogniser
    """The careful one again, where there is no other."""
    careful: Recogniser

    @classmethod
    def of(cls, networks: Networks) -> "Recognisers":
        careful = Recogniser(networks, "careful")
        has_fast = "fast" in networks.traits.alphabets
        return cls(Recogniser(networks, "fast") if has_fast else careful, careful)


def _in_whole_steps(width: float) -> int:
    return min(max(round(width / STEP), 2) * STEP, MAX_LINE_WIDTH)


def _with_letters(found: list[tuple[str, int]], rivals: dict[int, _Rival]) -> str:
    """The text. A lone digit inside a word gives way to a letter that came close."""
    characters = [character for character, _ in found]
    for match in _DIGIT_IN_A_WORD.finditer("".join(characters)):
        letter, probability = rivals.get(found[match.start(1)][1], ("", 0))
        if probability > CLOSE and letter.isalpha() and len(letter) == 1:
            characters[match.start(1)] = letter
    return "".join(characters)


def _as_digits(probabilities: np.ndarray, starts: list[int]) -> str:
    steps = starts or [int(probabilities.max(axis=1).argmax())]
    found = probabilities[steps]
    return "".join(map(str, found.argmax(axis=1))) if found.max(axis=1).min() > 0.01 else ""
