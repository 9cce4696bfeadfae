"""Reads a table's printed numbers as numbers, for pandas."""

import re
from collections.abc import Iterable
from itertools import permutations
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from pagefarm_core.errors import PagefarmError

if TYPE_CHECKING:
    import pandas

DecimalMark = Literal[".", ","]

_CURRENCY = r"(?:[A-Z]{1,2}\$|[$€£¥₹₩₽₺]|\b(?:USD|EUR|GBP|JPY|CHF|CNY|CAD|AUD|INR|SEK|NOK|DKK)\b)"
_MINUS = r"[-\u2212\u2013]"
_NOTE_MARKS = r"(?:[ ]?(?:[*†‡§]+|\((?:[a-z]|\d|[⁰¹²³⁴-⁹]+)\)|[⁰¹²³⁴-⁹][,⁰¹²³⁴-⁹]*))*"
_PRINTED = re.compile(
    rf"""
    (?P<before>(?:{_CURRENCY}|{_MINUS}|[+( ])*)
    (?P<digits>[.,]?\d(?:[\d.,'\u2019 ]*\d)?)
    (?P<after>(?:{_CURRENCY}|[%) -])*?) {_NOTE_MARKS}
    """,
    re.VERBOSE,
)
_NOTHING = re.compile(
    rf"(?:{_CURRENCY}|[-\u2212\u2013\u2014%*. ])*|(?i:n[/.]?[am]\.?|nil)(?:[ ]?%)?"
)
_FORMS: dict[DecimalMark, re.Pattern[str]] = {
    mark: re.compile(
        rf"(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{other}'\u2019 ]\d{{3}}){{1,4}}"
        rf"|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})?"  # In India, two digits make a group.
        rf"(?:[{mark}]\d+)?"
    )
    for mark, other in permutations(get_args(DecimalMark))
}
_DIGITS = re.compile(r"\d[\d.,]*\d")
_ENGLISH = re.compile(r"(?i)\b(?:the|and|of)\b|[$£]")
_POWER_OF_TEN = re.compile(r"10⁻?[⁰¹²³⁴-⁹]+")


class _Printed(NamedTuple):
    digits: str
    is_negative: bool
    currency: str | None


def decimal_mark_of(texts: Iterable[str]) -> DecimalMark | None:
    """Finds the mark that the texts' numbers show to be theirs. English writes a point."""
    votes: dict[DecimalMark, int] = {".": 0, ",": 0}
    is_english = False
    for text in texts:
        is_english = is_english or bool(_ENGLISH.search(text))
        for marks in map(_marks_that_fit, _DIGITS.findall(text)):
            votes[marks[0] if marks else "."] += len(marks) == 1
    if min(votes.values()) * 4 < max(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "." if is_english and votes["."] >= votes[","] else None


def frame_of(
    header: list[str] | None, rows: list[list[str]], usual_mark: DecimalMark | None
) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise PagefarmError(
            "pandas_missing", "A frame needs pandas.", "Install it: pip install pandas"
        ) from None

    # A title that spans the table is repeated in each column, but it is only the row's label.
    rows = [row[:1] + [""] * (len(row) - 1) if _is_title(row) else row for row in rows]
    header, rows = _with_units_in_header(header, rows)
    mark = decimal_mark_of(text for row in rows for text in row) or usual_mark
    columns = (list(column) for column in zip(*rows, strict=True))
    frame = pandas.DataFrame({n: _numbers(texts, mark) or texts for n, texts in enumerate(columns)})
    return (
        frame if not header else frame.reindex(columns=range(len(header))).set_axis(header, axis=1)
    )


def _is_title(row: list[str]) -> bool:
    return len(row) > 1 and len(set(row)) == 1 and not _read(row[0])


def _with_units_in_header(
    header: list[str] | None, rows: list[list[str]]
) -> tuple[list[str] | None, list[list[str]]]:
    """A row such as "(in millions)" or "(unaudited)" above the numbers belongs to the names."""
    while header and len(rows) > 1 and not rows[0][0] and any(map(_read, rows[-1][1:])):
        if not all(text.startswith("(") and not _read(text) for text in rows[0] if text):
            break
        header = [f"{name} {text}".strip() for name, text in zip(header, rows[0], strict=True)]
        rows = rows[1:]
    return header, rows


def _numbers(texts: list[str], usual_mark: DecimalMark | None) -> list[float] | None:
    """Returns None for a column that is not all numbers, or that can be read in two ways."""
    cells = [None if _NOTHING.fullmatch(text) else _read(text) or text for text in texts]
    printed = [cell for cell in cells if isinstance(cell, _Printed)]
    if not printed or any(isinstance(cell, str) for cell in cells):
        return None
    if len({cell.currency for cell in printed} - {None}) > 1:
        return None
    marks = [mark for mark in _FORMS if all(_FORMS[mark].fullmatch(x.digits) for x in printed)]
    if len(marks) == 2 and any(re.search("[.,]", cell.digits) for cell in printed):
        marks = [usual_mark] if usual_mark else []
    if not marks:
        return None
    return [_value(x, marks[0]) if isinstance(x, _Printed) else float("nan") for x in cells]


def _read(text: str) -> _Printed | None:
    if not (match := _PRINTED.fullmatch(text)) or _POWER_OF_TEN.search(text):
        return None
    signs = match["before"] + match["after"]
    if signs.count("(") != signs.count(")"):
        return None
    currency = re.search(_CURRENCY, signs)
    is_negative = bool(re.search(rf"\(|{_MINUS}", signs))
    return _Printed(match["digits"], is_negative, currency and currency[0])


def _marks_that_fit(digits: str) -> list[DecimalMark]:
    return [mark for mark, form in _FORMS.items() if form.fullmatch(digits)]


def _value(cell: _Printed, mark: DecimalMark) -> float:
    whole, has_fraction, fraction = cell.digits.partition(mark)
    whole = re.sub(r"\D", "", whole)
    value = float(f"{whole}.{fraction}") if has_fraction else int(whole)
    return -value if cell.is_negative else value
