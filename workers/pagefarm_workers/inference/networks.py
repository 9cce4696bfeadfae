"""What OCR asks of its networks, wherever they run."""

import string
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Pace = Literal["fast", "careful"]
"""Which of the two detectors, or of the two recognisers for the bundled scripts."""

LINE_HEIGHTS: dict[Pace, int] = {"fast": 32, "careful": 48}
"""Both were trained on 48 pixels. A third of that is margin, which the fast one goes without."""
STEP = 8
"""The pixels of a line's width behind each output of a recogniser."""
MAX_LINE_WIDTH = 4000
MAX_TILE_SIDE = 1728


def line_height(recogniser: str) -> int:
    """A recogniser is named by its pace, or by its script if that is another."""
    return LINE_HEIGHTS["fast" if recogniser == "fast" else "careful"]


@dataclass(frozen=True)
class Alphabet:
    characters: list[str]
    """By class. The first is CTC's blank."""

    def __contains__(self, character: str) -> bool:
        return character in self.characters

    @cached_property
    def digits(self) -> list[int]:
        """The classes of 0 to 9."""
        return [self.characters.index(x) for x in string.digits if x in self.characters]


class Traits(NamedTuple):
    """What the callers of the networks must know of them."""

    alphabets: Mapping[str, Alphabet]
    """One for each recogniser, by its name. There is always a careful one."""
    has_fast_detector: bool


class Steps(NamedTuple):
    """What a recogniser saw at each step along one line."""

    classes: NDArray[np.integer]
    """A row for each step, with the two most probable classes as indices into the alphabet."""
    probabilities: NDArray[np.float32]
    """The probabilities of those classes."""
    digits: NDArray[np.float32]
    """A row for each step, with the probabilities of the digits."""


class Networks(Protocol):
    """Each call may be a round trip to another process, so ask for much at once."""

    traits: Traits

    def detect(self, pace: Pace, tiles: list[Pixels]) -> list[Pixels]:
        """For each pixel of each gray tile, the probability that it is text, from 0 to 255."""

    def recognise(self, name: str, lines: list[Pixels]) -> list[Steps]:
        """`lines` are gray, as high as `line_height` says, and a whole number of steps wide."""
