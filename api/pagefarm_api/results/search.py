"""Finds a phrase in a result's blocks, whatever its case, accents, spacing and quotation marks."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pagefarm_core.content.entries import Entry

_PLAIN_MARKS = {
    **dict.fromkeys("\u2018\u2019\u201a\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d\u201e", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
}
_ACCENTED = re.compile("(.)[\u0300-\u036f]*", re.DOTALL)


class _Folding(dict[int, str]):
    """One character for one, so that a place in folded text is a place in the text."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        accented = _ACCENTED.fullmatch(unicodedata.normalize("NFKD", character))
        base = accented[1] if accented else character
        lower = base.casefold() if len(base.casefold()) == 1 else base.lower()[0]
        self[code] = _PLAIN_MARKS.get(lower, lower)
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    return text.translate(_FOLDING)


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """For folded text."""
    words = folded(unicodedata.normalize("NFC", phrase)).split()
    return re.compile(r"\s+".join(map(re.escape, words)) or "(?!)")


@dataclass(frozen=True)
class Match:
    text: str
    """All the text that was searched."""
    start: int
    end: int
    pieces: list[tuple[Entry, str]]
    """Each block that the match lies in, with its share of it."""


def find_matches(blocks: Iterable[Entry], phrase: str) -> Iterator[Match]:
    """Also where the phrase runs from one piece of a paragraph into the next."""
    pattern = phrase_pattern(phrase)
    recent: dict[str, Entry] = {}
    for block in blocks:
        for earlier in recent.values() if "continues_from" in block else ():
            if earlier["index"] == block["continues_from"]:
                yield from _across(earlier, block, pattern)
        recent[block["type"]] = block
        text = "\n".join(block[part] for part in ("caption", "text", "footnote") if block.get(part))
        for found in pattern.finditer(folded(text)):
            yield Match(text, *found.span(), [(block, text[found.start() : found.end()])])


def _across(earlier: Entry, later: Entry, pattern: re.Pattern[str]) -> Iterator[Match]:
    text, border = f"{earlier['text']} {later['text']}", len(earlier["text"])
    for start, end in (found.span() for found in pattern.finditer(folded(text))):
        if start < border < end:
            pieces = [(earlier, text[start:border]), (later, text[border + 1 : end])]
            yield Match(text, start, end, pieces)
