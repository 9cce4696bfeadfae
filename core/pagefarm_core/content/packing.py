"""Packs Markdown into passages of a given size, and cuts what is too long at the best break."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pagefarm_core.content.entries import PageBox
from pagefarm_core.content.sections import Sections

_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"\n",
        r"[.!?\u061f\u0964][\"'\u201d\u2019)]?\s+(?![a-z\d])|[\u3002\uff01\uff1f]",  # a sentence
        r"[;:,]\s|[\uff0c\uff1b\u3001]",
        r"\s",
    )
]
_FORMULA = re.compile(r"(?<!\\)\$[^\s$](?:[^$\n]*[^\s$])?\$")
_LEAST_ROOM = 40  # characters

BoxesBetween = Callable[[int, int], list[PageBox]]


@dataclass
class Draft:
    text: str = ""
    section: list[str] = field(default_factory=list)
    boxes: list[PageBox] = field(default_factory=list)
    has_body: bool = False
    """Whether it has more than headings."""
    ends_with: object = None
    """What its last text came from, if more of that may follow on the next line."""


class Packer:
    def __init__(self, size: int, sections: Sections) -> None:
        self.size, self._sections = size, sections
        self.draft = Draft()
        self._finished: list[Draft] = []

    @property
    def room(self) -> int:
        """For a new paragraph in the open passage."""
        return self.size - len(self.draft.text) - 2 * bool(self.draft.text)

    def take(self) -> Iterator[Draft]:
        finished, self._finished = self._finished, []
        return iter(finished)

    def finish(self) -> None:
        if self.draft.text:
            self._finished.append(self.draft)
        self.draft = Draft()

    def append(self, text: str, boxes: list[PageBox], separator: str = "\n\n") -> None:
        draft = self.draft
        draft.text += separator + text if draft.text else text
        draft.section, draft.has_body, draft.ends_with = self._sections.titles, True, None
        for box in boxes:
            if box not in draft.boxes[-1:]:
                draft.boxes.append(box)

    def make_room(self, length: int) -> None:
        """Starts a new passage for what doesn't fit, unless that would leave a heading alone."""
        if length > self.room and self.draft.has_body and self.room < self.size * 0.75:
            self.finish()

    def add(self, text: str, boxes: BoxesBetween, opening: str = "", closing: str = "") -> None:
        """Each part that is cut from `text` stands between `opening` and `closing`."""
        if len(opening + closing) > self.size - _LEAST_ROOM:
            text, opening, closing = opening + text + closing, "", ""
        frame = len(opening + closing)
        self.make_room(len(text) + frame)
        # A formula that fits a passage of its own is not cut for the sake of this one.
        whole = len(text) if opening.startswith("$$") else _opening_formula(text)
        if self.room < whole + frame <= self.size:
            self.finish()
        start = 0
        while start < len(text):
            if self.room - frame < min(_LEAST_ROOM, len(text) - start):
                self.finish()
            end = _cut(text, start, start + self.room - frame)
            if part := text[start:end].rstrip().lstrip("\n" if opening else None):
                self.append(opening + part + closing, boxes(start, end))
            if (start := end) < len(text):
                self.finish()


def _opening_formula(text: str) -> int:
    formula = _FORMULA.match(text)
    return formula.end() if formula else 0


def _cut(text: str, start: int, limit: int) -> int:
    """Finds the last of the strongest breaks that leave a part a third as long as it may be.

    None lies inside a formula, unless the formula alone is too long.
    """
    if limit >= len(text):
        return len(text)
    formulas = [x.span() for x in _FORMULA.finditer(text, start, 2 * limit - start)]
    for pattern in _BREAKS:
        earliest = start if pattern is _BREAKS[-1] else start + (limit - start) // 3
        ends = (match.end() for match in pattern.finditer(text, earliest, limit))
        if free := [end for end in ends if not any(a < end < b for a, b in formulas)]:
            return free[-1]
    return next((a for a, b in formulas if start < a < limit < b), limit)
