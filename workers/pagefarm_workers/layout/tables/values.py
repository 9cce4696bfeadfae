"""Tells the amounts in a table's cells from its words and from the periods that head them."""

import re
from functools import lru_cache

CURRENCY_SIGN = re.compile(r"\(?(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪])")
_MONEY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|NOK|DKK|Rs\.?)"
_SIGNS = rf"(?:[-+\u2212\u2013△▲±(\[<>≤≥~≈\u223c ]|{_MONEY})*"
# After its first digit an amount may hold anything but a word: a unit, a margin or a note's mark.
_AMOUNT = re.compile(rf"{_SIGNS}[.,]?\d[\W\d]*(?:[^\W\d][\W\d]*){{0,3}}")
_TICK = re.compile(r"[✓✔√✗✘×☐☑☒]|\[[x ]\]")  # noqa: RUF001
_MEASURE = re.compile(rf"{_SIGNS}\d[\d,]*\.\d+ [a-z]{{4,8}}")
_NOTHING = re.compile(rf"{_SIGNS}(?:[-\u2013\u2212—]{{1,3}}|(?i:n[./]?[am]\.?|nil)|\*+)[ %)]*")
_VALUE = re.compile("|".join(f"(?:{x.pattern})" for x in (_AMOUNT, _NOTHING, _MEASURE, _TICK)))
_YEAR = r"(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"(?:\d\d?[-./]){{0,2}}{_YEAR}(?:(?: ?[-\u2013/] ?| vs?\.? | to )\d{{2,4}}){{0,2}}"
    r"(?: ?(?:[A-Z*]|\(\w\)))*"
    r"|\d\d?,|\d\d?/\d\d?/\d\d|[1-4][QH] ?'?\d\d(?:\d\d)?|\([$€£]? ?'?000'?s?\)|[$€£] ?'?000'?s?"
)
UNITS = re.compile(
    r"(?i)\(?(?:\S+ ){0,4}?in (?:\S{1,4} )?(?:thousands|millions?|billions?|lakhs|crores|percent)\b"
    r"|\((?:\S+ ){0,2}(?:thousands|millions?|billions?|unaudited|audited)\b"
)
"""The start of a line that gives the scale of a table's amounts."""
_LONGEST_VALUE = 32  # characters


@lru_cache(4096)
def is_value(text: str) -> bool:
    """Whether it is a number with its signs and unit, a tick, or what tables write for none."""
    return len(text) <= _LONGEST_VALUE and bool(_VALUE.fullmatch(text))


@lru_cache(4096)
def is_period(text: str) -> bool:
    """Whether it is a year, a date or a scale in figures, which may head a column of amounts."""
    return bool(_PERIOD.fullmatch(text))


@lru_cache(4096)
def is_amount(text: str) -> bool:
    return is_value(text) and not is_period(text)
