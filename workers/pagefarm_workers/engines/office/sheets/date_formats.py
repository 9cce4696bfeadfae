"""A date, a time or a duration as the date codes of a number format show it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

DATE_CODE = r"am/pm|a/p|\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+(?:\.0+)?|g+|e+|bb+|aaa+"

_DAY_ZERO = datetime(1899, 12, 30)
_DAYS_TO_1904 = 1462
_FALSE_LEAP_DAY = 60  # Excel counts a 29 February 1900, which there was not
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_JAPANESE_ERAS = [
    (datetime(2019, 5, 1), "R", "令和"),
    (datetime(1989, 1, 8), "H", "平成"),
    (datetime(1926, 12, 25), "S", "昭和"),
    (datetime(1912, 7, 30), "T", "大正"),
    (datetime(1868, 1, 1), "M", "明治"),
]
_MINGUO_ZERO, _BUDDHIST_ZERO = 1911, -543  # the years before their first
_JAPANESE = re.compile(r"411\]|-ja\b")
_TAIWANESE = re.compile(r"404\]|-zh-tw")
_CHINESE = re.compile(r"[48c]04\]|-zh\b")
_KOREAN = re.compile(r"412\]|-ko\b")
_BUDDHIST_CALENDAR = re.compile(r"-[0-9a-f]{0,2}07[0-9a-f]{4}\]|,[0-9a-f]?0?7\]")


def shown_date(days: float, tokens: Sequence[tuple[str, str]], locale: str, is_1904: bool) -> str:
    """`tokens` are kinds with their text. Those of the kind `date` are codes, the rest is text.

    A negative duration is shown without its sign. A negative date raises `ValueError`.
    """
    codes = [text.lower() for kind, text in tokens if kind == "date"]
    if days < 0 and not is_1904 and any(code[0] in "ydgeb" for code in codes):
        raise ValueError("Excel shows no date before 1900")
    decimals = max(len(code.partition(".")[2]) for code in codes)
    elapsed = timedelta(days=abs(days), seconds=0.5 / 10**decimals)  # the rest is cut off
    moment = _DAY_ZERO + elapsed + timedelta(_DAYS_TO_1904 if is_1904 else days < _FALSE_LEAP_DAY)
    is_twelve_hours = any("/" in code for code in codes)
    # Only Japanese formats name an era without saying whose.
    locale = locale or ("-411]" if any(code[0] == "g" for code in codes) else "")
    shown = []
    for at, code in enumerate(codes):
        before, after = codes[at - 1] if at else "", "".join(codes[at + 1 : at + 2])
        if code[0] == "[":
            shown.append(
                str(int(elapsed.total_seconds()) // _SECONDS[code[1]]).zfill(len(code) - 2)
            )
        elif code in ("m", "mm") and ("h" in before or after.startswith(("s", "[s"))):
            shown.append(str(moment.minute).zfill(len(code)))
        elif code[0] in "ygeb":
            shown.append(_year_or_era(moment, code, locale))
        elif code.startswith("aaa"):
            shown.append(_eastern_weekday(moment, len(code) > 3, locale))
        else:
            shown.append(_field(moment, code, is_twelve_hours))
    fields = iter(shown)
    return "".join(next(fields) if kind == "date" else text for kind, text in tokens)


def _year_or_era(moment: datetime, code: str, locale: str) -> str:
    year, names = moment.year, ("", "", "")
    if code[0] in "yb":
        is_buddhist = code[0] == "b" or _BUDDHIST_CALENDAR.search(locale)
        return str(year - _BUDDHIST_ZERO if is_buddhist else year)[-2 if len(code) <= 2 else 0 :]
    if _TAIWANESE.search(locale):
        year, names = year - _MINGUO_ZERO, ("民國", "民國", "中華民國")
    elif _JAPANESE.search(locale):
        start, letter, name = next(era for era in _JAPANESE_ERAS if era[0] <= moment)
        year, names = year - start.year + 1, (letter, name[0], name)
    if code[0] == "g":
        return names[min(len(code), 3) - 1]
    return "元" if year == 1 and "gannen" in locale else str(year).zfill(min(len(code), 2))


def _eastern_weekday(moment: datetime, is_long: bool, locale: str) -> str:
    if _CHINESE.search(locale):
        return "星期" * is_long + "一二三四五六日"[moment.weekday()]
    if _KOREAN.search(locale):
        return "월화수목금토일"[moment.weekday()] + "요일" * is_long
    return "月火水木金土日"[moment.weekday()] + "曜日" * is_long


def _field(moment: datetime, code: str, is_twelve_hours: bool) -> str:
    letter, width = code[0], len(code.partition(".")[0])
    if letter == "a":
        return code.upper().split("/")[moment.hour >= 12]
    if letter == "m" and width > 2:
        return f"{moment:%B}"[: {3: 3, 5: 1}.get(width)]
    if letter == "d" and width > 2:
        return f"{moment:%A}"[: 3 if width == 3 else None]
    hour = (moment.hour - 1) % 12 + 1 if is_twelve_hours else moment.hour
    number = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}[letter]
    return str(number).zfill(min(width, 2)) + f".{moment:%f}"[: len(code) - width]
