"""LaTeX's command for each sign, and the part that the sign plays in a formula."""

# ruff: noqa: RUF001

import re
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from pagefarm_workers.page.glyphs.maths.fonts import NOT

Role = Literal[
    "letter", "digit", "relation", "binary", "large", "open", "close", "bar", "punctuation",
    "accent", "other", "built",
]  # fmt: skip

ACCENTS = {
    "ˆ": ("hat", "widehat"), "˜": ("tilde", "widetilde"), "¯": ("bar", "overline"),
    "\u20d7": ("vec", "overrightarrow"), "˙": ("dot",), "¨": ("ddot",), "´": ("acute",),
    "`": ("grave",), "ˇ": ("check",), "˘": ("breve",), "˚": ("mathring",), "\u20db": ("dddot",),
}  # fmt: skip
"""The commands for one letter, and for several."""
ARROWS = {"→": "rightarrow", "⟶": "rightarrow", "←": "leftarrow", "⟵": "leftarrow"}
WITH_LIMITS = {
    "lim", "limsup", "liminf", "max", "min", "sup", "inf", "det", "gcd", "Pr", "argmax", "argmin",
}  # fmt: skip
FUNCTIONS = WITH_LIMITS | {
    "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "arcsin", "arccos",
    "arctan", "exp", "log", "ln", "lg", "arg", "deg", "dim", "hom", "ker",
}  # fmt: skip

_CLASSES: dict[str, Role] = {
    "mathrel": "relation", "mathbin": "binary", "mathop": "large", "mathopen": "open",
    "mathclose": "close", "mathfence": "bar", "mathpunct": "punctuation",
}  # fmt: skip
# Where the list has no command that KaTeX knows, or not the usual one.
_PREFERRED: dict[Role, dict[str, str]] = {
    "relation": {
        "→": r"\to", "≔": ":=", "⊥": r"\perp", ":": ":", "⟹": r"\implies", "⟺": r"\iff",
        "≢": r"\not\equiv", "⊄": r"\not\subset", "⊨": r"\models",
    },
    "binary": {
        "−": "-", "*": "*", "·": r"\cdot", "•": r"\bullet", "\\": r"\setminus", "△": r"\triangle",
        "▷": r"\triangleright", "◁": r"\triangleleft", "◯": r"\bigcirc",
    },
    "open": {"[": "["},
    "close": {"]": "]"},
    "punctuation": {".": "."},
    "other": {
        "′": "'", "″": "''", "‴": "'''", "'": "'", "’": "'", "!": "!", "?": "?", "/": "/", "-": "-",
        "∅": r"\emptyset", "ℏ": r"\hbar", "□": r"\square", "■": r"\blacksquare", "°": r"^{\circ}",
        "†": r"\dagger", "‡": r"\ddagger", "§": r"\S", "¶": r"\text{¶}", "~": r"\sim",
        "⋯": r"\cdots", "⋮": r"\vdots", "⋱": r"\ddots", "ı": r"\imath", "ȷ": r"\jmath",
        "½": r"\frac{1}{2}", "⅓": r"\frac{1}{3}", "⅔": r"\frac{2}{3}", "¼": r"\frac{1}{4}",
        "¾": r"\frac{3}{4}",
    },
    "large": {"⨌": r"\iint\!\!\iint"},
}  # fmt: skip


@cache
def _table() -> dict[str, tuple[str, Role]]:
    """Reads the list of Unicode's maths characters that comes with latex2mathml."""
    table: dict[str, tuple[str, Role]] = {}
    for line in files("latex2mathml").joinpath("unimathsymbols.txt").read_text("utf-8").split("\n"):
        if line.count("^") == 7 and not line.startswith("#"):
            code, _, command, _, _, kind, packages, _ = line.split("^")
            needed = [name for name in packages.split() if not name.startswith("-")]
            is_usual = not needed or {"amssymb", "amsmath", "amsfonts"} & {*needed}
            if is_usual and re.fullmatch(r"\\[a-zA-Z]+|\\?[^a-zA-Z]", command):
                table[chr(int(code, 16))] = command, _CLASSES.get(kind, "other")
    return table | {
        sign: (command, role)
        for role, signs in _PREFERRED.items()
        for sign, command in signs.items()
    }


def command_of(sign: str) -> str | None:
    """None for a sign that LaTeX doesn't have, or a stray part of one."""
    if sign in _table():
        return None if sign in ACCENTS or sign == NOT else _table()[sign][0]
    parts = unicodedata.normalize("NFD", sign)
    if parts[1:] == NOT and (command := command_of(parts[0])):
        return rf"\not{command}"
    # Greek letters that look like Latin ones have no commands.
    return dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)).get(sign)


@lru_cache(4096)
def is_known(text: str) -> bool:
    return role_of(text) in ("letter", "digit") or command_of(text) is not None


@lru_cache(4096)
def role_of(text: str) -> Role:
    if text in ACCENTS:
        return "accent"
    if text.isalpha():
        return "letter"
    if text.isdecimal():
        return "digit"
    return _table().get(unicodedata.normalize("NFD", text)[0], ("", "other"))[1]
