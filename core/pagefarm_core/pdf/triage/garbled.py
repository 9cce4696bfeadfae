"""Whether a text layer gives other characters than the page shows. No dictionary is used."""

import re
import string
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

_SAMPLE = 20_000
_LATIN_WORD = re.compile(r"[A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u1e00-\u1eff]{4,}")
# Accented letters count as vowels, which errs towards "sound".
_UNSPEAKABLE = re.compile(r"^[b-df-hj-np-tv-xz]+$|[b-df-hj-np-tv-xz]{5}|q[b-df-hj-np-tv-z]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_PASSAGE_WORDS = 50
# Each of these codes lists the characters in everyday use first, up to this lead byte.
_COMMON_HAN = {"gb2312": b"\xf8", "big5": b"\xc7", "shift_jis": b"\x99"}
# These mix within a word in Chinese, Japanese and Korean, and in formulas.
_MIXING_SCRIPTS = {
    *("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH"),
    *("LATIN", "GREEK", "MATHEMATICAL", "MODIFIER", "SCRIPT", "DOUBLE", "MICRO"),
}


def is_garbled(text: str, unmapped: int = 0) -> bool:
    """`unmapped` counts the glyphs that gave no character at all."""
    unmapped = unmapped * _SAMPLE // max(len(text), _SAMPLE)
    text = text[:_SAMPLE]
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    kinds, numbers = (column.tolist() for column in np.unique(codes, return_counts=True))
    counts = Counter(
        {x: n for x, n in zip(map(chr, kinds), numbers, strict=True) if not x.isspace()}
    )
    return (
        _has_no_meaning(counts, unmapped)
        or _is_punctuation_soup(counts, text)
        or _is_wrong_code_page(counts)
        or _has_random_han(counts)
        or _mixes_scripts(counts, text)
        or _has_shuffled_letters(text)
    )


def _has_no_meaning(counts: Counter[str], unmapped: int) -> bool:
    """Control, private and unassigned codes. Bullets and large brackets give a few kinds only."""
    meaningless = [
        count
        for character, count in counts.items()
        if character == "\ufffd" or unicodedata.category(character) in ("Cc", "Co", "Cn", "Cs")
    ]
    share = (sum(meaningless) + unmapped) / max(counts.total() + unmapped, 1)
    return share > 0.6 or (share > 0.25 and len(meaningless) >= 12)


def _is_punctuation_soup(counts: Counter[str], text: str) -> bool:
    """A subset font that numbers its glyphs from `!` on, in the order of their first use."""
    if not all(counts[character] for character in "!\"#$%&'"):
        return False
    squeezed = re.sub(r"(.)\1+", r"\1", "".join(text.split()))
    return sum(character in string.punctuation for character in squeezed) > 0.45 * len(squeezed)


def _is_wrong_code_page(counts: Counter[str]) -> bool:
    """Cyrillic, Greek or Chinese bytes read as Western ones give little but accented letters."""
    accented = [count for character, count in counts.items() if "\xc0" <= character <= "\xff"]
    letters = sum(count for character, count in counts.items() if character.isalpha())
    return len(accented) >= 10 and sum(accented) > 0.45 * letters


def _has_random_han(counts: Counter[str]) -> bool:
    han = [character for character in counts if "\u3400" <= character <= "\u9fff"]
    return len(han) >= 20 and sum(map(_is_rare_han, han)) > 0.35 * len(han)


@cache
def _is_rare_han(character: str) -> bool:
    return not any(
        b"" < character.encode(code, "ignore") < end for code, end in _COMMON_HAN.items()
    )


def _mixes_scripts(counts: Counter[str], text: str) -> bool:
    """Glyph numbers read as Unicode land in another script with each letter."""
    if len({_script(character) for character in counts} - {""}) < 4:
        return False
    pairs = [pair for pair in pairwise(map(_script, text)) if all(pair)]
    return len(pairs) >= 20 and sum(one != other for one, other in pairs) > 0.25 * len(pairs)


@cache
def _script(character: str) -> str:
    if not character.isalpha():
        return ""
    script = re.split("[ -]", unicodedata.name(character, ""))[0]
    return "LATIN" if script in _MIXING_SCRIPTS else script


def _has_shuffled_letters(text: str) -> bool:
    """Detects unpronounceable words, which come from a font that maps to the wrong letters.

    Judged by passages, since one font of several may be wrong, and on distinct words, since a
    table repeats its abbreviations.
    """
    tokens = dict.fromkeys(text.split())  # which spares the pattern most of the text
    words = dict.fromkeys(_LATIN_WORD.findall(" ".join(tokens)))
    odd = [*map(_is_unspeakable, words)]
    if len(odd) < 15:
        return False
    count = max(len(odd) // _PASSAGE_WORDS, 1)
    passages = [odd[len(odd) * n // count : len(odd) * (n + 1) // count] for n in range(count)]
    return sum(sum(passage) > 0.3 * len(passage) for passage in passages) >= count / 3


@lru_cache(50_000)
def _is_unspeakable(word: str) -> bool:
    if word[1:].islower():  # so it is of one part
        return bool(_UNSPEAKABLE.search(word.lower()))
    return any(
        len(part) > 3 and _UNSPEAKABLE.search(part.lower()) for part in _CAMEL_HUMP.split(word)
    )
