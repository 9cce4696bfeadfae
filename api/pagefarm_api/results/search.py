"""Finds a phrase in a result's blocks, whatever its case, accents, spacing and quotation marks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from latex2mathml.symbols_parser import SYMBOLS

from pagefarm_api.results.items import IndexedEntry

_PLAIN_MARKS = {
    **dict.fromkeys("\u2018\u2019\u201a\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d\u201e", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
}
_ACCENTED = re.compile("(.)[\u0300-\u036f]*", re.DOTALL)
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_LIGATURES = {
    "ffi": "ffi|\ufb03|f\ufb01|\ufb00i",
    "ffl": "ffl|\ufb04|f\ufb02|\ufb00l",
    "ff": "ff|\ufb00",
    "fi": "fi|\ufb01",
    "fl": "fl|\ufb02",
    "st": "st|\ufb05|\ufb06",
}
_UNIT = re.compile("|".join([*_LIGATURES, r"\s*[=+<>^_]\s*", r"\s+", "."]))
_OPERATORS = set("=+<>^_")
_AROUND_OPERATOR = "[ \n\xa0{}]{0,3}"  # A tab parts a table's cells.
_SCRIPT = r"(?:[_^]\{?)?"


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
    """Returns a pattern for folded text. It finds a formula also as that looks when typeset."""
    phrase = _INVISIBLE.sub("", unicodedata.normalize("NFC", phrase))
    units = _UNIT.findall(folded(_LIGATURE.sub(lambda x: _expanded(x[0]), phrase)).strip())
    pattern = ""
    for before, unit in zip(["", *units], units, strict=False):
        if {before.strip(), unit.strip()} & _OPERATORS and before:
            spaced = before[-1].isspace() or unit[0].isspace()
            pattern += r"[\s{}]{0,9}" if spaced else _AROUND_OPERATOR
        elif before.isalpha() and unit.isdigit():
            pattern += _SCRIPT
        pattern += _unit_pattern(unit)
    return re.compile(pattern or "(?!)")


def _unit_pattern(unit: str) -> str:
    if unit.isspace():
        return r"\s+"
    if unit in _LIGATURES:
        return f"(?:{_LIGATURES[unit]})"
    if unit.isascii() or len(unit) > 1:
        return re.escape(unit.strip())
    commands = (re.escape(command) + "(?![a-z]) ?" for command in _commands().get(unit, ()))
    return f"(?:{'|'.join([re.escape(unit), re.escape(folded(_expanded(unit))), *commands])})"


def _expanded(character: str) -> str:
    return unicodedata.normalize("NFKC", character)


@cache
def _commands() -> dict[str, set[str]]:
    """Returns the LaTeX commands for each symbol, both folded."""
    commands = defaultdict(set)
    for command, code in SYMBOLS.items():
        if re.fullmatch(r"\\[A-Za-z]+", command):
            commands[folded(chr(int(code, 16)))].add(command.lower())
    return commands


@dataclass(frozen=True)
class Match:
    text: str
    """All the text that was searched."""
    start: int
    end: int
    pieces: list[tuple[IndexedEntry, str]]
    """Each block that the match lies in, with its share of it."""


def find_matches(blocks: Iterable[IndexedEntry], phrase: str) -> Iterator[Match]:
    """Also where the phrase runs from one piece of a paragraph into the next."""
    pattern = phrase_pattern(phrase)
    recent: dict[str, IndexedEntry] = {}
    for block in blocks:
        for earlier in recent.values():
            if earlier.index == block.continues_from:
                yield from _across(earlier, block, pattern)
        recent[block.type] = block
        text = "\n".join(
            filter(None, [block.caption, block.text, block.description, block.footnote])
        )
        for found in pattern.finditer(folded(text)):
            yield Match(text, *found.span(), [(block, text[found.start() : found.end()])])


def _across(
    earlier: IndexedEntry, later: IndexedEntry, pattern: re.Pattern[str]
) -> Iterator[Match]:
    text, border = f"{earlier.text} {later.text}", len(earlier.text)
    for start, end in (found.span() for found in pattern.finditer(folded(text))):
        if start < border < end:
            pieces = [(earlier, text[start:border]), (later, text[border + 1 : end])]
            yield Match(text, start, end, pieces)
