"""Text with its place on the upright page."""

import math
from bisect import bisect, bisect_left, insort
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER, join_words


class Style(NamedTuple):
    font: str | None = None
    bold: bool = False
    italic: bool = False
    monospaced: bool = False
    maths: bool = False
    """The font is one of mathematical letters or signs."""
    colour: int = 0
    """As 0xRRGGBB."""
    underlined: bool = False
    struck: bool = False
    script: int = 0
    """1 if raised, -1 if lowered."""
    link: str | None = None
    garbled: bool = False
    """The font seems to show other characters than it gives."""
    latex: bool = False
    """The text is a whole formula, as LaTeX."""
    unread_formula: bool = False
    """The text stands for a formula whose structure could not be read."""
    displayed: bool = False
    """It is a formula, read or not, on lines of its own."""


_LONG_ROW = 16  # lines
_USUAL_SIZE = 28  # pixels, or 10 points
_LEVEL = 0.4  # ems between the centres of lines that are side by side
_LEAST_OVERLAP = 0.6  # of the lower one's height, if their centres are further apart
_LEFT = attrgetter("box.left")
PLAIN = Style()
Span = tuple[str, Style]


class Word(NamedTuple):
    text: str
    box: Box
    style: Style = PLAIN
    """That of most of its characters."""
    parts: tuple[Span, ...] = ()
    """Only if its style changes on the way."""
    confidence: float = 1
    """OCR's, in the least sure of its characters."""

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.parts or ((self.text, self.style),)

    @property
    def is_garbled(self) -> bool:
        is_in_bad_font = any(x.garbled for _, x in self.parts) if self.parts else self.style.garbled
        return is_in_bad_font or UNKNOWN_CHARACTER in self.text


@dataclass(eq=False, slots=True)
class Line:
    """A stretch of text with no wide gap in it: a line of a column, or of a cell."""

    words: list[Word]
    size: float
    """The type size, in pixels."""
    stroke: float = 0
    """The thickness of the letters' strokes, in pixels."""
    confidence: float = 1
    vertical: bool = False
    """It runs up or down the page."""
    undetected: bool = False
    """A mark that the detector passed over, so perhaps dirt."""
    digits: str = ""
    """What it says if it can only be a whole number."""
    box: Box = field(init=False)
    text: str = field(init=False)
    style: Style | None = field(init=False)
    """That of all its characters, or None if they differ. It spares a look at each word."""

    def __post_init__(self) -> None:
        if len(self.words) == 1:
            self.text, self.box, style, parts = self.words[0][:4]
            self.style = None if parts else style
        else:
            texts, boxes, styles, spans, *_ = zip(*self.words, strict=True)
            self.text, self.box = join_words(texts), union(boxes)
            is_uniform = styles.count(styles[0]) == len(styles) and not any(spans)
            self.style = styles[0] if is_uniform else None

    @property
    def is_exact(self) -> bool:
        """Whether it was read from a PDF's glyphs, and not by OCR."""
        return self.words[0].style.font is not None

    @property
    def is_garbled(self) -> bool:
        if self.style:
            return self.style.garbled or UNKNOWN_CHARACTER in self.text
        return any(word.is_garbled for word in self.words)

    def with_words(self, words: list[Word]) -> "Line":
        traits = (self.confidence, self.vertical, self.undetected, self.digits)
        return Line(words, self.size, self.stroke, *traits)


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Groups lines that are side by side into rows, from top to bottom and left to right."""
    rows: list[_Row] = []
    for line in sorted(lines, key=lambda line: (line.box.top + line.box.bottom, line.box.left)):
        if not (rows and rows[-1].takes(line)):
            rows.append(_Row(line))
    return [row.lines if row.is_even else sorted(row.lines, key=_LEFT) for row in rows]


class _Row:
    # The centres and numbers of a long row's single characters, and of its other lines.
    _places: tuple[list[tuple[float, int]], ...] = ()
    _widest = 0.0

    def __init__(self, first: Line) -> None:
        self.lines = [first]
        self.is_even = True
        """Its lines have one top and one bottom, and each starts after the one before."""

    def takes(self, line: Line) -> bool:
        """Adds the line if it belongs here. It lies no higher than those before it."""
        box, last = line.box, self.lines[-1]
        _, top, right, bottom = last.box
        if self.is_even and box.top == top < bottom == box.bottom and box.left >= right:
            self.lines.append(line)
        elif self.is_even and box.top > bottom and box.top - top > _LEVEL * (last.size + line.size):
            return False
        elif _is_beside(line, self._around(box)):
            self.lines.append(line)
            self.is_even = False
        else:
            return False
        return True

    def _around(self, box: Box) -> list[Line]:
        """At least the lines that overlap the box, and the next of each kind on both sides."""
        if len(self.lines) < _LONG_ROW:
            return self.lines
        self._places = self._places or ([], [])
        for number in range(sum(map(len, self._places)), len(self.lines)):
            line = self.lines[number]
            insort(self._places[len(line.text) > 1], (line.box.x, number))
            self._widest = max(self._widest, line.box.width)
        left, right = (box.left - self._widest / 2, 0), (box.right + self._widest / 2, 0)
        near = (
            number
            for places in self._places
            for _, number in places[
                max(bisect_left(places, left) - 1, 0) : bisect(places, right) + 1
            ]
        )
        return [self.lines[number] for number in sorted(near)]


def _is_beside(line: Line, row: list[Line]) -> bool:
    box, nearest, least = line.box, row[0], (True, math.inf)
    for other in row:
        if box.shared_width(other.box) > line.size:
            return False
        left, _, right, _ = other.box
        if (rank := (len(other.text) < 2, abs(left + right - box.left - box.right))) < least:
            nearest, least = other, rank
    if abs(box.y - nearest.box.y) < _LEVEL * max(line.size, nearest.size):
        return True
    return box.shared_height(nearest.box) > _LEAST_OVERLAP * min(box.height, nearest.box.height)


def merged(row: list[Line]) -> Line:
    """One line from lines that are side by side."""
    if len(row) == 1:
        return row[0]
    longest = max(row, key=lambda line: len(line.text))
    return longest.with_words([word for line in row for word in line.words])


def share(lines: Iterable[Line], has: Callable[[Style], object]) -> float:
    """The share of the characters whose style passes the test."""
    passed = total = 0
    for line in lines:
        total += (count := len(line.text) - line.text.count(" "))
        if line.style:
            passed += count if has(line.style) else 0
        else:
            passed += sum(len(x.text) - x.text.count(" ") for x in line.words if has(x.style))
    return passed / (total or 1)


def typical_size(lines: Iterable[Line]) -> float:
    """The size of the median character."""
    counts: dict[float, int] = {}
    for line in lines:
        counts[line.size] = counts.get(line.size, 0) + len(line.text)
    left = sum(counts.values()) // 2
    for size in sorted(counts):
        if (left := left - counts[size]) < 0:
            return size
    return _USUAL_SIZE
