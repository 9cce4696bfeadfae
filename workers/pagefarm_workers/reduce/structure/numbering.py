"""The numbers that headings start with."""

import re
from functools import lru_cache
from typing import NamedTuple

from pagefarm_workers.page.wording import roman_value

_ROMAN = r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})(?<=[IVX])"  # never empty, as before "Index"
_CHINESE = "[一二三四五六七八九十百]{1,4}"
_ORDINAL = rf"(\d{{1,3}}|{_ROMAN}|[A-Z])\b(?!\.\d)[.:]?"
_DOTTED = r"((?:[A-Z]?\d{1,2}|[A-Z])(?:\.\d{1,2})+)"
_SECTION = r"(?:(?i:section|article|clause|artikel|abschnitt|art[ií]culo|статья)\s|§)"
# Each pattern has one group, which is the number. The first that matches counts.
_SCHEMES = {
    "part": rf"(?i:part|book|teil|partie|parte|deel|часть)\s+{_ORDINAL}",
    "chapter": (
        r"(?i:chapter|appendix|annex|kapitel|anhang|chapitre|annexe|cap[ií]tulo|capitolo|anexo"
        rf"|hoofdstuk|глава)\s+{_ORDINAL}"
    ),
    "section": rf"{_SECTION}\s*{_ORDINAL}",
    **{f"第{unit}": rf"第\s*({_CHINESE}|\d{{1,3}})\s*{unit}" for unit in "部章节節条"},
    "一、": rf"({_CHINESE})、",
    "(一)": rf"[(\uff08]({_CHINESE})[)\uff09]",
    "1、": r"(\d{1,2})、",
    "(1)": r"[(\uff08](\d{1,2})[)\uff09]",
    "1.1": rf"(?:{_SECTION}\s*)?{_DOTTED}[.:]?(?=\s|[^\x00-\x7f])",
    "1": r"([A-Z]?\d{1,2})[.:]?(?=\s+\D)",
    "I.": rf"({_ROMAN})\.\s",
    "A.": r"([A-Z])\.\s",
    "(a)": r"\(?([a-z])[.)]\s",
}
_ANY_SCHEME = re.compile(rf"\s*(?:{'|'.join(_SCHEMES.values())})\s*")
_CHINESE_ORDER = ("第部", "第章", "第节", "第節", "一、", "(一)", "1、", "(1)")
_PARENTS = ("1", "1.1", "chapter", "section")
DIVISIONS = ("part", "chapter", "第部", "第章")
"""Schemes whose headings lie under no other heading in the same type, but an earlier of these."""


class Number(NamedTuple):
    scheme: str
    parts: tuple[int, ...]
    end: int
    """Where the heading's words start."""

    def is_beside(self, other: "Number") -> bool:
        return self.scheme == other.scheme and len(self.parts) == len(other.parts)

    def follows(self, other: "Number") -> bool:
        return self.is_beside(other) and self.parts == (*other.parts[:-1], other.parts[-1] + 1)

    def is_under(self, other: "Number") -> bool:
        if self.scheme in _CHINESE_ORDER and other.scheme in _CHINESE_ORDER:
            return _CHINESE_ORDER.index(self.scheme) > _CHINESE_ORDER.index(other.scheme)
        is_deeper = len(self.parts) > len(other.parts) and other.scheme in _PARENTS
        return is_deeper and self.parts[: len(other.parts)] == other.parts


@lru_cache(maxsize=256)
def number_of(text: str) -> Number | None:
    if not (match := _ANY_SCHEME.match(text)):
        return None
    scheme, number = next(x for x in zip(_SCHEMES, match.groups(), strict=True) if x[1])
    return Number(scheme, tuple(_value(part, scheme) for part in number.split(".")), match.end())


def _value(part: str, scheme: str) -> int:
    if digits := re.search(r"\d+", part):
        return int(digits[0])
    if not part.isascii():
        total = digit = 0
        for sign in part:
            if unit := {"十": 10, "百": 100}.get(sign):
                total, digit = total + unit * (digit or 1), 0
            else:
                digit = "一二三四五六七八九".index(sign) + 1
        return total + digit
    if scheme not in ("A.", "1.1") and re.fullmatch(_ROMAN, part):
        return roman_value(part)
    return ord(part.upper()) - ord("A") + 1
