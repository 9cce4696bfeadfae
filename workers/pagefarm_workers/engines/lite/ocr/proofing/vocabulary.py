"""The words that a page repeats, which vouch for their unsure copies and betray near misses."""

import re
from collections import Counter
from collections.abc import Iterable

from pagefarm_workers.engines.lite.ocr.recogniser import Reading

WORD = re.compile(r"\b[A-Za-z]{4,}\b")
SURE = 0.9
OFTEN = 2
SHORTEST_NEAR_MISS = 6  # letters; shorter words have too many real neighbours


class Vocabulary:
    def __init__(self, readings: Iterable[Reading]) -> None:
        counts = Counter(
            word[0]
            for reading in readings
            for word in WORD.finditer(reading.text)
            if min(reading.probabilities[word.start() : word.end()]) >= SURE
        )
        self._words = {word for word, count in counts.items() if count >= OFTEN}
        self._near = {near for word in self._words for near in _shortened(word)}

    def __contains__(self, word: str) -> bool:
        return word in self._words

    def is_near_miss(self, word: str) -> bool:
        """Whether one letter within it is all that sets it apart from one of the words."""
        if word in self._words or len(word) < SHORTEST_NEAR_MISS:
            return False
        return not self._near.isdisjoint([word, *_shortened(word)])


def _shortened(word: str) -> list[str]:
    """Without each letter in turn. The first and the last stay, as capitals and endings vary."""
    return [word[:n] + word[n + 1 :] for n in range(1, len(word) - 1)]
