"""The characters of fonts whose codes are only positions: Symbol, Wingdings and their kin."""

# ruff: noqa: RUF001

import re
import string
from functools import lru_cache

_PRIVATE = 0xF000  # Windows puts a symbol font's codes here


def _table(*stretches: tuple[int, str]) -> dict[int, int]:
    """Each stretch is a first code and the characters from there on. A space skips a code."""
    pairs = (pair for first, text in stretches for pair in enumerate(text, first))
    return {code: ord(character) for code, character in pairs if character != " "}


def _private(table: dict[int, int]) -> dict[int, int]:
    return {code + _PRIVATE: character for code, character in table.items()}


_SYMBOL = _table(
    (0x21, "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"),
    (0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
    (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"),
    (0xE0, "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"),
)
_WINGDINGS = _table(
    (0x21, "✏✂✁   ☎✆✉"),
    (0x36, "⌛⌨"),
    (0x3F, "✍ ✌   ☜☞☝☟ ☺😐☹ ☠⚐ ✈☼ ❄ ✞ ✠✡☪☯"),
    (0x6C, "●○■□☐❑❒◆◆◆❖◆☒ ⌘❀✿❝❞"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9E, "·•▪○○○◉◎○▪☐ ✦★✶✴✹✵"),
    (0xD7, "◄➢▲▼"),
    (0xDF, "←→↑↓↖↗↙↘←➔↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xFB, "✗✓☒☑"),
)
_WINGDINGS_2 = _table((0x4F, "✗✓☒☑☒☒"), (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩"), (0x96, "•●●○○○◉◉ ▪■■■☐"))
_WINGDINGS_3 = _table((0x21, "←→↑↓"), (0x70, "▲▼△▽◀▶◁▷"), (0x7D, "►"), (0x84, "►"))
_WEBDINGS = _table(
    (0x33, "◀▶▲▼"), (0x3C, "■●"), (0x61, "✓ ☐"), (0x67, "■"), (0x6E, "●"), (0x72, "✗")
)
# A character that Symbol has was mapped rightly, whatever stands at its code.
_SYMBOL_MISREAD = {
    code: character
    for code, character in _SYMBOL.items()
    if code not in _SYMBOL.values() and chr(code) not in "-*~µ·"
}
# LibreOffice draws Symbol with this font, which has no Latin letters, and maps it as it was typed.
_SYMBOL_LETTERS = {ord(letter): _SYMBOL[ord(letter)] for letter in string.ascii_letters}
# Journals' typesetters put the Greek alphabet in the place of the Latin one, in its own order.
_GREEK_IN_ORDER = _table((0x41, "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ"), (0x61, "αβγδεζηθικλμνξ πρστυφχψω"))
_FONTS = [
    (re.compile(r"(?i)^opensymbol"), _SYMBOL, _SYMBOL_LETTERS),
    (re.compile(r"^AdvGreek[MB]"), {}, _SYMBOL_LETTERS),
    (re.compile(r"^AdvPSMP1[0-3]$"), {}, _GREEK_IN_ORDER),
    (re.compile(r"(?i)^symbol(?:mt|ps|std)?(?:$|[-,])|^standardsym"), _SYMBOL, _SYMBOL_MISREAD),
    (re.compile(r"(?i)wingdings[- ]?2"), _WINGDINGS_2, _WINGDINGS_2),
    (re.compile(r"(?i)wingdings[- ]?3"), _WINGDINGS_3, _WINGDINGS_3),
    (re.compile(r"(?i)wingdings"), _WINGDINGS, _WINGDINGS),
    (re.compile(r"(?i)webdings"), _WEBDINGS, _WEBDINGS),
    (re.compile(r"(?i)symbol"), _SYMBOL, {}),
]
_BRACKET_PARTS = dict.fromkeys(range(0xF8E5, 0xF8FF), ord(" "))
_TABLES = [(name, _private(table) | misread | _BRACKET_PARTS) for name, table, misread in _FONTS]
_FONT_AWESOME = _table((0xF00C, "✓✗"), (0xF046, "☑"), (0xF057, "✗✓"), (0xF096, "☐"), (0xF14A, "☑"))
_TABLES += [
    (re.compile(r"(?i)font ?awesome"), _FONT_AWESOME),
    (
        re.compile(r"(?i)itf[- ]?rupee"),
        dict.fromkeys(map(ord, f"`{string.ascii_letters}"), ord("₹")),
    ),
]


@lru_cache(1024)
def symbol_table(font_name: str) -> dict[int, int] | None:
    """From the codes that such a font extracts as to the characters that it shows."""
    return next((table for name, table in _TABLES if name.search(font_name)), None)
