"""What a page repeats vouches for its unsure copies, and betrays the sure ones that are wrong."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

import cv2

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine

WORD = re.compile(r"\b[A-Za-z]{4,}\b")
SURE = 0.9
OFTEN_A_WORD, OFTEN_A_FORM = 2, 3
SHORTEST_NEAR_MISS = 6  # letters; shorter words have too many real neighbours
SAME_WIDTH = 0.22  # digit heights, or about a third of a digit's width
SPACE = 0.48  # digit heights
_NUMBER = re.compile(r"(?=.*\d)[\W\d]{1,24}")


class Repeats:
    def __init__(self, lines: list[ReadLine]) -> None:
        counts = Counter(
            word[0]
            for _, reading in lines
            for word in WORD.finditer(reading.text)
            if min(reading.probabilities[word.start() : word.end()]) >= SURE
        )
        self.words = {word for word, count in counts.items() if count >= OFTEN_A_WORD}
        self._near = {near for word in self.words for near in _shortened(word)}
        widths = defaultdict(list)
        for crop, reading in lines:
            if form := _form(reading):
                widths[form].append(crop.ink.extent)
        self._widths = {form: median(x) for form, x in widths.items() if len(x) >= OFTEN_A_FORM}

    def is_near_miss(self, word: str) -> bool:
        """Whether one letter within it is all that sets it apart from one of the words."""
        if word in self.words or len(word) < SHORTEST_NEAR_MISS:
            return False
        return not self._near.isdisjoint([word, *_shortened(word)])

    def is_usual_number(self, crop: LineCrop, reading: Reading) -> bool:
        """Whether the page has more of its form and width, and each wide gap in it is a space."""
        if (usual := self._widths.get(form := _form(reading))) is None:
            return False
        digit = cv2.boundingRect(crop.ink.mask)[3]
        gaps = sum(end - start > SPACE * digit for (_, start), (end, _) in pairwise(crop.ink.marks))
        return abs(crop.ink.extent - usual) <= SAME_WIDTH * digit and gaps <= form.count(" ")

    def is_odd_number(self, crop: LineCrop, reading: Reading) -> bool:
        """A number that lost a digit or gained a sign is not a usual one."""
        return bool(_form(reading)) and not self.is_usual_number(crop, reading)


def _shortened(word: str) -> list[str]:
    """Without each letter in turn. The first and the last stay, as capitals and endings vary."""
    return [word[:n] + word[n + 1 :] for n in range(1, len(word) - 1)]


def _form(reading: Reading) -> str:
    """For a line that is a number: `00.0%` for `38.5%`. A lone 1 is narrower than other digits."""
    text = reading.text.strip()
    if not _NUMBER.fullmatch(text):
        return ""
    return text if text == "1" else re.sub(r"\d", "0", text)
