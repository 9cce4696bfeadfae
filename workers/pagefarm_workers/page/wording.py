"""What the characters of a line say about it, and how lines join."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pagefarm_core.model.lists import BULLETS

UNKNOWN_CHARACTER = "\N{REPLACEMENT CHARACTER}"
IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]")
CASELESS = re.compile("[\u05d0-\u065f\u066e-\u06d3\u0900-\u109f\u1200-\u17ff\uac00-\ud7a3]")
"""A letter of an alphabet without capitals, which can't show where a sentence starts."""
# Thai, Lao, Burmese and Khmer have spaces between phrases, and none between words.
_PHRASED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_INDIC = re.compile("[\u0900-\u0963\u0970-\u0dff]")  # `\w` matches none of their vowel signs
_NEEDLESS_SPACE = re.compile(f"(?<={UNSPACED.pattern}) (?={UNSPACED.pattern})")
NUMBER = re.compile(r"[-+\u2212\u2013(<>~$€£¥]*[.,]?\d[\d.,:/%)*\u2013-]*[%KMBT]?|[-\u2013—]")
BULLET = re.compile(rf"[{BULLETS}]\s*|[-\u2013*]\s+")
TICK = re.compile(r"\[[x ]\](?= \S)|[✓✔✗✘☐☑☒□]")
"""A check box or a tick before its label."""
ENUMERATOR = re.compile(
    r"(\(?(\d{1,3}|[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)]|\[\d{1,3}\]\.?)(?=\s|$)"
    r"|[\uff08(][\d一二三四五六七八九十]{1,3}[\uff09)]|[\d一二三四五六七八九十]{1,3}、"
)
LEADER = re.compile(r"[.·…](?:(?: ?[.·…]){3} ?|(?<=…)…)")
SECTION_NUMBER = re.compile(r"(§ ?|[A-Z])?\d{1,3}(\.\d{1,3}){1,4}\.?(?=\s[^a-z]|$)")
CAPTION = re.compile(
    r"(?i)(fig(ur[ae])?|tab(le|leau|la|ela|elle)?|abb(ildung)?|exhibit|chart|scheme|cuadro|listing|图|表)"
    r"\.?\s*[A-Z]?[-.]?\d|Table [IVX]+\b"
)
PAGE_WORD = r"page|pg\.|seite|p[aá]gina|strona|sida|стр\."
OF_WORD = "/|of|von|de|sur|di|van"
"""With `PAGE_WORD`, the words of a page label such as "Page 3 of 8"."""
_BROKEN_WORD = re.compile(r"(?!.*(?:[/@]\S*[./]|www\.)).*\w[-\u2010\xad]")  # and no address
_ADDRESS = re.compile(r"\W?(?:https?:|ftp:|www\.|doi:10\.)")
_OPEN_ADDRESS = ("-", "_", "=", "&", "?", "#", "%", "~", "//", "www.", "http:", "https:")
_ADDRESS_REST = re.compile(
    r"[/?#&_~%.-]+\w|[\w-]+[/_=?&#%]|[\w-]+\.\w|\w+-\w+-|(html?|pdf|com|org)\b"
)
_LETTER_OR_SPACE = bytes(ord("a" if chr(code).isalpha() else " ") for code in range(256))
_CONJUNCTIONS = ("and", "or", "und", "oder", "sowie", "bzw.")
_LONGEST_STOP = 8  # characters, with its quotation marks and a note's number
_STOP = re.compile(
    r"[.!?:\u061f\u06d4\u0964。\uff01\uff1f\uff1a][\"'”\u2019)\]\uff09]*[\d⁰¹²³⁴-⁹*]{0,2}$"
)


def join_words(words: Iterable[str]) -> str:
    """With spaces, except between characters of scripts that have none."""
    text = " ".join(words)
    return text if text.isascii() else _NEEDLESS_SPACE.sub("", text)


def line_joint(before: str, after: str) -> tuple[int, str]:
    """How many characters a line's end loses (a hyphen), and what stands before the next line."""
    tail, head = before[before.rfind(" ") + 1 :][-200:], after.partition(" ")[0]
    if tail.isascii() and head.isascii() and tail.rstrip(",;").isalpha():
        return 0, " "
    if _BROKEN_WORD.fullmatch(tail) and head[:1].isalnum():
        if head in _CONJUNCTIONS:  # "two- and three-masted"
            return 0, " "
        return int(tail[-2].islower() and head[0].islower()), ""
    is_unspaced = UNSPACED.match(tail[-1:]) or UNSPACED.match(head)
    is_unspaced = is_unspaced or (_PHRASED.match(tail[-1:]) and _PHRASED.match(head))
    return 0, "" if is_unspaced or _is_one_address(tail, head) else " "


def _is_one_address(tail: str, head: str) -> bool:
    """An address may end in a slash or a stop too, so then its rest must look like one."""
    if not _ADDRESS.search(tail) or _ADDRESS.match(head) or tail.endswith((",", ";", ")", "]")):
        return False
    is_last_part = tail.endswith("/") and head.islower() and head.endswith((".", ")", "),"))
    return is_last_part or tail.endswith(_OPEN_ADDRESS) or bool(_ADDRESS_REST.match(head))


def join_lines(lines: Iterable[str]) -> str:
    """Rejoins words and addresses that a line's end has broken."""
    text = ""
    for line in lines:
        lost, joint = line_joint(text, line) if text else (0, "")
        text = text[: len(text) - lost] + joint + line
    return text


@lru_cache(4096)
def is_number(text: str) -> bool:
    """Whether it is a number, or the dash that tables use for none."""
    return bool(NUMBER.fullmatch(text))


def roman_value(numeral: str) -> int:
    values = [{"I": 1, "V": 5, "X": 10, "L": 50}[letter] for letter in numeral.upper()]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)


def is_marker(text: str) -> bool:
    """Whether it is only what opens an item of a list or a numbered heading."""
    marker = BULLET.fullmatch(f"{text} ") or ENUMERATOR.fullmatch(text)
    return bool(marker or SECTION_NUMBER.fullmatch(text))


def opens_item(text: str) -> bool:
    return bool(BULLET.match(text) or ENUMERATOR.match(text) or TICK.match(text))


def ends_sentence(text: str) -> bool:
    end = text[-_LONGEST_STOP:]
    return bool(_STOP.search(end)) and not (end[-1].isdigit() and re.search(r"\d\.\d+$", text))


def ends_mid_word(text: str) -> bool:
    """Whether it ends in a hyphenated word, or in the middle of a range of numbers."""
    return bool(re.search(r"\w[-\u2010\xad]$|\d\u2013$", text[-2:]))


def starts_mid_sentence(text: str) -> bool:
    """A name such as "eBay" or "mRNA" may open one."""
    return text[:1].islower() and not text[1:2].isupper() and not ENUMERATOR.match(text)


@lru_cache(4096)
def word_count(text: str) -> float:
    """Counts words made of letters. Two ideographs count as one, and so do five Thai letters."""
    if text.isascii():
        return f" {text}".encode().translate(_LETTER_OR_SPACE).count(b" aa")
    text, ideographs = IDEOGRAPH.subn(" ", text)
    text, phrased = _PHRASED.subn(" ", text)
    return len(re.findall(r"[^\W\d_]{2,}", _INDIC.sub("a", text))) + ideographs / 2 + phrased / 5
