"""Text with its place on the upright page."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from pagefarm_workers.engines.geometry import Box, union
from pagefarm_workers.engines.lite.wording import join_words


@dataclass(frozen=True)
class Word:
    text: str
    box: Box


@dataclass(frozen=True, eq=False)
class Line:
    """A stretch of text with no wide gap in it: a line of a column, or of a cell."""

    words: list[Word]
    size: float
    """The type size, in pixels."""
    stroke: float = 0
    """The thickness of the letters' strokes, in pixels."""
    confidence: float = 1
    standing: bool = False
    """It runs up or down the page."""
    stray: bool = False
    """A mark that the detector passed over, so perhaps dirt."""
    digits: str = ""
    """What it says if it can only be a whole number."""

    @cached_property
    def box(self) -> Box:
        return union(word.box for word in self.words)

    @cached_property
    def text(self) -> str:
        return join_words(word.text for word in self.words)

    def with_words(self, words: list[Word]) -> "Line":
        return replace(self, words=words)


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Lines that stand side by side, top to bottom and left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: (line.box.y, line.box.left)):
        if rows and _is_beside(line, rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.box.left) for row in rows]


def _is_beside(line: Line, row: list[Line]) -> bool:
    if any(line.box.shared_width(other.box) > line.size for other in row):
        return False
    nearest = min(row, key=lambda other: (len(other.text) < 2, abs(other.box.x - line.box.x)))
    shared = line.box.shared_height(nearest.box)
    level = abs(line.box.y - nearest.box.y) < 0.4 * max(line.size, nearest.size)
    return level or shared > 0.6 * min(line.box.height, nearest.box.height)


def merged(row: list[Line]) -> Line:
    """One line from lines that stand side by side."""
    longest = max(row, key=lambda line: len(line.text))
    return longest.with_words([word for line in row for word in line.words])


def typical_size(lines: Iterable[Line]) -> float:
    """The size of the median character."""
    sizes = sorted(line.size for line in lines for _ in line.text)
    return sizes[len(sizes) // 2] if sizes else 28
