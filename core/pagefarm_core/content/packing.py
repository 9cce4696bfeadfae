"""Packs Markdown into passages of a given size, and cuts what is too long at the best break."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from pagefarm_core.content.sections import Sections
from pagefarm_core.model.blocks import Block, Heading, ListItem, Paragraph

SMALL_BODY = 100  # characters; a passage with less says too little to be found
MOSTLY_EMPTY = 0.25  # of a passage's size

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
_WORD = re.compile(r"\s*\S+")
_PICTURE = re.compile(r"!\[[^\]]*\]\([^)]*\)")

BlocksBetween = Callable[[int, int], list[Block]]


@dataclass
class Draft:
    text: str = ""
    blocks: list[Block] = field(default_factory=list)
    bodies: Counter[tuple[str, ...]] = field(default_factory=Counter)
    """For each of its sections, the characters that are neither headings nor pictures."""
    ends_with: object = None
    """What its last text came from, if more of that may follow on the next line."""

    @property
    def body(self) -> int:
        return self.bodies.total()

    @property
    def section(self) -> list[str]:
        """The headings above most of its text."""
        headings = max(reversed(self.bodies), key=self.bodies.__getitem__)
        return list(headings)


class Packer:
    def __init__(self, size: int, length: Callable[[str], int], sections: Sections) -> None:
        self.size, self.length, self._sections = size, length, sections
        self.draft = Draft()
        self._finished: list[Draft] = []
        self._small = min(SMALL_BODY, size // 4) if length is len else SMALL_BODY

    def fits(self, text: str, separator: str = "\n\n") -> bool:
        """Whether the open passage has room for it."""
        return self.fits_alone(self.draft.text + separator + text if self.draft.text else text)

    def fits_alone(self, text: str) -> bool:
        return self.length(text) <= self.size

    def take(self, is_last: bool = False) -> Iterator[Draft]:
        """Yields the finished passages. The newest waits, since a small one may yet join it."""
        if is_last and not self._join_previous():
            self.finish()
        while len(self._finished) > (not is_last):
            yield self._finished.pop(0)

    def finish(self) -> None:
        if self.draft.text:
            self._finished.append(self.draft)
        self.draft = Draft()

    def end_section(self) -> None:
        """A small rest joins the passage before it, or else opens the next."""
        has_heading = any(isinstance(block, Heading) for block in self.draft.blocks)
        if self.draft.body >= self._small:
            self.finish()
        elif not has_heading:
            self._join_previous()

    def append(self, text: str, blocks: list[Block], separator: str = "\n\n") -> None:
        draft = self.draft
        draft.text += separator + text if draft.text else text
        body = "" if isinstance(blocks[0], Heading) else _PICTURE.sub("", text)
        draft.bodies[tuple(self._sections.titles)] += len(body)
        draft.ends_with = None
        draft.blocks += blocks

    def make_room(self, text: str) -> None:
        """Starts a new passage for what doesn't fit, unless that would leave little in this one."""
        is_used = self.length(self.draft.text) > MOSTLY_EMPTY * self.size
        if is_used and self.draft.body >= self._small and not self.fits(text):
            self.finish()

    def add(self, text: str, blocks: BlocksBetween, opening: str = "", closing: str = "") -> None:
        """Each part that is cut from `text` stands between `opening` and `closing`."""
        if self.length(opening + closing) > self.size / 2:
            text, opening, closing = opening + text + closing, "", ""
        whole = opening + text + closing
        self.make_room(whole)
        if opening.startswith("$$") and not self.fits(whole) and self.fits_alone(whole):
            self.finish()  # A formula is not cut for the sake of what stands before it.

        def part(start: int, end: int) -> str:
            return text[start:end].rstrip().lstrip("\n" if opening else None)

        start = 0
        while start < len(text):
            end = self._cut(text, start, lambda end: opening + part(start, end) + closing)
            if part(start, end):
                self.append(opening + part(start, end) + closing, blocks(start, end))
            if (start := end) < len(text):
                self.finish()

    def _cut(self, text: str, start: int, part_to: Callable[[int], str]) -> int:
        """Finds the last of the strongest breaks that leave a part a third as long as it may be.

        None lies inside a formula or a word, unless that alone is too long for a passage.
        """
        reach = self.size
        while self.fits(part_to(start + reach)):
            if start + reach >= len(text):
                return len(text)
            reach *= 2
        ends = range(start + 1, min(start + reach, len(text)) + 1)
        limit = start + bisect(ends, False, key=lambda end: not self.fits(part_to(end)))
        if len(text) - limit < self._small < (limit - start) / 2:
            limit = len(text) - self._small  # The rest is not left too small.

        formulas = [x.span() for x in _FORMULA.finditer(text, start, 2 * (start + reach))]
        for pattern in _BREAKS:
            earliest = start if pattern is _BREAKS[-1] else start + (limit - start) // 3
            for end in reversed([match.end() for match in pattern.finditer(text, earliest, limit)]):
                if not any(a < end < b for a, b in formulas) and self.fits(part_to(end)):
                    return end
        limit = next((a for a, b in formulas if start < a < limit < b), limit)
        first = _FORMULA.match(text, start) or _WORD.match(text, start)
        if self.draft.text and first and self.fits_alone(part_to(first.end())):
            return start
        return limit if self.draft.text else max(limit, start + 1)

    def _join_previous(self) -> bool:
        small = self.draft
        if not (self._finished and small.text and small.body < self._small):
            return False
        previous = self._finished[-1]
        if not self.fits_alone(text := f"{previous.text}\n\n{small.text}"):
            return False
        previous.text, previous.blocks, self.draft = text, previous.blocks + small.blocks, Draft()
        return True


def overlapping(
    drafts: Iterable[Draft], overlap: int, size: int, length: Callable[[str], int]
) -> Iterator[Draft]:
    """Opens each passage that goes on with prose with the last words of the one before."""
    ending, last = "", None
    for draft in drafts:
        text, blocks = draft.text, draft.blocks
        if isinstance(last, Paragraph | ListItem) and isinstance(blocks[0], Paragraph | ListItem):
            formulas = [match.span() for match in _FORMULA.finditer(ending)]
            starts = [0, *(match.end() for match in _BREAKS[-1].finditer(ending))]
            starts = [at for at in starts if not any(a < at < b for a, b in formulas)]
            first = bisect(starts, False, key=lambda at: length(ending[at:]) <= overlap)
            gap = " " if last is blocks[0] else "\n\n"
            longer = (ending[at:] + gap + text for at in starts[first:])
            if joined := next((x for x in longer if length(x) <= size), None):
                draft.text, draft.blocks = joined, [last, *blocks]
        ending, last = text.rpartition("\n\n")[2], blocks[-1]
        yield draft
