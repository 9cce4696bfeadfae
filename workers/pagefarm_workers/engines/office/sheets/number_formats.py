"""A cell's value as its number format shows it (ECMA-376 part 1, 18.8.31), in English.

docvortex's own formatter ignores date patterns and misplaces literals, so it gets only fractions
and exponents.
"""

import operator
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from pagefarm_workers.engines.office.sheets.date_formats import DATE_CODE, shown_date
from pagefarm_workers.vendor.office_readers import fraction_or_exponent

_TOKEN = re.compile(
    rf"""(?xis)
    "(?P<quoted>[^"]*)"? | \\(?P<escaped>.) | (?P<padding>[_*].)
    | \[\$(?P<currency>[^-\]]*)[^\]]*\]
    | \[(?P<condition>(?:<=|>=|<>|[<>=])-?[0-9]*\.?[0-9]+)\]
    | (?P<general>general|@)
    | (?P<special>(?:[0#?]+\ )?[0#?]+/[0-9#?]+ | [0#?]+(?:\.[0#?]*)?e[-+][0#?]+)
    | (?P<date>{DATE_CODE})
    | (?P<colour>\[[^\]]*\])
    | (?P<digit>[0#?]) | (?P<point>\.) | (?P<comma>,) | (?P<percent>%) | (?P<end>;) | (?P<text>.)
    """
)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_COMMON = re.compile(r"(#,##)?0(\.0+)?")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)  # room for the largest float


class _Token(NamedTuple):
    kind: str
    text: str


@dataclass
class _Section:
    tokens: list[_Token]
    condition: str | None = None
    locale: str = ""
    """The tag that names a language and a calendar, such as `[$-411]`, in lower case."""

    def takes(self, value: float) -> bool:
        sign = (self.condition or "").rstrip("-.0123456789")
        return not self.condition or _COMPARISONS[sign](value, float(self.condition[len(sign) :]))

    @cached_property
    def is_date(self) -> bool:
        """Beside the places for digits, letters are a unit that lacks its quotes."""
        kinds = {token.kind for token in self.tokens}
        return "date" in kinds and not kinds & {"digit", "general"}

    @cached_property
    def common_form(self) -> tuple[str, str, Decimal, str] | None:
        """For formats such as `$#,##0.00`: the text around, Python's format, and the last place."""
        kinds = [token.kind for token in self.tokens]
        places = [at for at, kind in enumerate(kinds) if kind != "text"]
        texts = [token.text for token in self.tokens]
        if not places or "text" in kinds[places[0] : places[-1]]:
            return None
        if not (found := _COMMON.fullmatch("".join(texts[places[0] : places[-1] + 1]))):
            return None
        before, after = "".join(texts[: places[0]]), "".join(texts[places[-1] + 1 :])
        return before, ",f" if found[1] else "f", Decimal(f"0{found[2] or ''}"), after


def shown_text(value: float, code: str, is_1904: bool = False) -> str:
    """A value that its format can't show comes out plain, where Excel would show ####.

    A date is a number of days, which a workbook counts from 1900 or from 1904.
    """
    if code == "General" and isinstance(value, int):
        return str(value)
    try:
        return _number(value, _sections(code), is_1904).strip()
    except (ArithmeticError, ValueError):
        return str(value)


def is_date_format(code: str) -> bool:
    return _sections(code)[0].is_date


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    sections = [_Section([])]
    for match in _TOKEN.finditer(code):
        kind = match.lastgroup or "text"
        text = match[kind]
        if kind == "end":
            sections.append(_Section([]))
        elif kind == "condition":
            sections[-1].condition = text
        elif kind in ("quoted", "escaped", "currency"):
            sections[-1].tokens.append(_Token("text", text))
            if kind == "currency":
                sections[-1].locale = match[0].lower()
        elif kind not in ("padding", "colour"):
            sections[-1].tokens.append(_Token(kind, text))
    # The fourth section, or a last one with `@`, is for text.
    is_for_text = len(sections) > 1 and _Token("general", "@") in sections[-1].tokens
    return sections[: len(sections) - is_for_text][:3]


def _number(value: float, sections: list[_Section], is_1904: bool) -> str:
    if any(section.condition for section in sections):
        section = next((x for x in sections if x.takes(value)), _sections("General")[0])
        shows_sign = section.takes(1) or section.takes(0)
    else:
        index = 1 if value < 0 else 2 if value == 0 else 0
        section = sections[index if index < len(sections) else 0]
        shows_sign = section is sections[0]
    if section.is_date:
        text = shown_date(value, section.tokens, section.locale, is_1904)
        return f"-{text}" if value < 0 and shows_sign else text
    text = _magnitude(abs(value), section)
    is_signed = value < 0 and shows_sign and re.search("[1-9]", text)  # not if it rounds to zero
    return f"-{text.lstrip()}" if is_signed else text


def _magnitude(value: float, section: _Section) -> str:
    if section.common_form:  # most cells of a large sheet take this short way
        before, form, last_place, after = section.common_form
        return f"{before}{_EXACT.quantize(Decimal(f'{value:.15g}'), last_place):{form}}{after}"
    tokens = section.tokens
    places = [at for at, token in enumerate(tokens) if token.kind == "digit"]
    shown = [token.text for token in tokens]
    for at, token in enumerate(tokens):
        if token.kind == "general":
            shown[at] = str(value) if isinstance(value, int) else f"{value:.15g}".upper()
        elif token.kind == "special":
            shown[at] = " ".join(fraction_or_exponent(value, token.text).split()) or "0"
    if not places:
        return "".join(shown)

    point = next((at for at, token in enumerate(tokens) if token.kind == "point"), len(tokens))
    whole, decimals = [at for at in places if at < point], [at for at in places if at > point]
    power, is_grouped = 2 * sum(token.kind == "percent" for token in tokens), False
    for at in range(places[0], len(tokens)):
        if tokens[at].kind == "comma" and tokens[at - 1].kind in ("digit", "comma"):
            shown[at] = ""
            if whole and at < whole[-1]:
                is_grouped = True
            else:
                power -= 3  # a comma after the digits counts in thousands
    number = Decimal(f"{value:.15g}").scaleb(power, _EXACT)
    rounded = number.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT)
    integer, _, fraction = f"{rounded:f}".partition(".")

    needed = "".join(tokens[at].text for at in whole).lstrip("#?")
    _fill_whole(shown, whole, point, integer.lstrip("0").zfill(len(needed)), is_grouped)
    needed = "".join(tokens[at].text for at in decimals).rstrip("#?")
    fraction = fraction.rstrip("0").ljust(len(needed), "0")
    for position, at in enumerate(decimals):
        shown[at] = fraction[position : position + 1]
    return "".join(shown)


def _fill_whole(
    shown: list[str], places: list[int], point: int, digits: str, is_grouped: bool
) -> None:
    """From the right, a digit for each place; the first place takes all that are left."""
    figures = [
        digit + "," * (is_grouped and rest > 0 and rest % 3 == 0)
        for rest, digit in zip(reversed(range(len(digits))), digits, strict=True)
    ]
    for at in reversed(places[1:]):
        shown[at] = figures.pop() if figures else ""
    if places:
        shown[places[0]] = "".join(figures)
    else:
        shown[point] = "".join(figures) + "."
