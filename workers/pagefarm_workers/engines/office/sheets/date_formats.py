"""A date, a time or a duration as the date codes of a number format show it."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from openpyxl.utils.datetime import from_excel

DATE_CODE = r"am/pm|a/p|\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+(?:\.0+)?"

_DAY_ZERO = datetime(1899, 12, 30)
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def shown_date(value: float | date | time | timedelta, tokens: Sequence[tuple[str, str]]) -> str:
    """`tokens` are kinds with their text. Those of the kind `date` are codes, the rest is text."""
    codes = [text.lower() for kind, text in tokens if kind == "date"]
    decimals = max(len(code.partition(".")[2]) for code in codes)
    moment = _moment(value) + timedelta(seconds=0.5 / 10**decimals)  # the rest is cut off
    is_twelve_hours = any("/" in code for code in codes)
    shown = []
    for at, code in enumerate(codes):
        before, after = codes[at - 1] if at else "", "".join(codes[at + 1 : at + 2])
        is_minutes = code in ("m", "mm") and ("h" in before or after.startswith(("s", "[s")))
        if is_minutes:
            shown.append(str(moment.minute).zfill(len(code)))
        else:
            shown.append(_field(moment, code, is_twelve_hours))
    fields = iter(shown)
    return "".join(next(fields) if kind == "date" else text for kind, text in tokens)


def _moment(value: float | date | time | timedelta) -> datetime:
    if isinstance(value, int | float):
        value = from_excel(value)
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, time):
        return datetime.combine(_DAY_ZERO, value)
    assert isinstance(value, timedelta)
    if value < timedelta(0):
        raise ValueError("Excel shows no negative time")
    return _DAY_ZERO + value


def _field(moment: datetime, code: str, is_twelve_hours: bool) -> str:
    letter, width = code[0], len(code.strip("[]").partition(".")[0])
    if letter == "[":
        return str(int((moment - _DAY_ZERO).total_seconds()) // _SECONDS[code[1]]).zfill(width)
    if letter == "a":
        return code.upper().split("/")[moment.hour >= 12]
    if letter == "y":
        return str(moment.year)[-2 if width <= 2 else 0 :]
    if letter == "m" and width > 2:
        return f"{moment:%B}"[: {3: 3, 5: 1}.get(width)]
    if letter == "d" and width > 2:
        return f"{moment:%A}"[: 3 if width == 3 else None]
    hour = (moment.hour - 1) % 12 + 1 if is_twelve_hours else moment.hour
    number = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}[letter]
    return str(number).zfill(min(width, 2)) + f".{moment:%f}"[: len(code) - width]
