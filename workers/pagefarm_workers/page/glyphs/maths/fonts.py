"""Finds the character that a glyph of a maths font shows, and its alphabet."""

# ruff: noqa: RUF001

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from pagefarm_workers.page.glyphs.maths.programs import NO_GLYPH
from pagefarm_workers.page.lines import Style
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER

Alphabet = Literal["rm", "it", "bf", "bm", "bb", "cal", "frak", "sf", "tt"]
"""The endings of LaTeX's commands. `bm` is bold italic."""

ORNATE = {"bb": "DOUBLE-STRUCK", "cal": "SCRIPT", "frak": "FRAKTUR"}
"""The alphabets in which a letter means something else, with their names in Unicode."""

# Parts of signs that Unicode has no character for.
NOT, MAPS_TO, HOOK, SHAFT, ROOT_PART = "\u0338", "\ue000", "\ue001", "⎯", "⎷"

# TeX's three encodings, by code. A space is a code that is not read.
_LETTERS = (
    "ΓΔΘΛΞΠΣΥΦΨΩαβγδϵζηθικλμνξπρστυϕχψωεϑϖϱςφ↼↽⇀⇁\ue001\ue001▷◁0123456789.,</>⋆"
    "∂ABCDEFGHIJKLMNOPQRSTUVWXYZ♭♮♯⌣⌢ℓabcdefghijklmnopqrstuvwxyzıȷ℘\u20d7 "
)
_SIGNS = (
    "−·×∗÷⋄±∓⊕⊖⊗⊘⊙◯∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻←→↑↓↔↗↘≃⇐⇒⇑⇓⇔↖↙∝′∞∈∋△▽\u0338\ue000∀∃¬∅ℜℑ⊤⊥"
    "ℵABCDEFGHIJKLMNOPQRSTUVWXYZ∪∩⊎∧∨⊢⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕\\≀√⨿∇∫⊔⊓⊑⊒§†‡¶♣♢♡♠"
)
_LARGE = (
    "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪ "
    "⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√⎷⎷⎷‖  ⏞⏞⏟⏟  "
)
# Publishers' Greek fonts go by the keyboard, on which they agree for these letters.
_GREEK_KEYS = " " * ord("a") + "αβ δε γηι κλμν π ρστ     ζ"


class Font(NamedTuple):
    is_maths: bool
    """It is made for formulas, so its letters are never prose."""
    alphabet: Alphabet
    """That of its Latin letters."""
    encoding: str = ""
    """The character at each code, if it has one of TeX's encodings."""

    @property
    def is_extension(self) -> bool:
        """Whether it has only large signs, which hang from their baseline."""
        return self.encoding is _LARGE


_BOLD = re.compile(r"(?i)bold|medium|mib|bmi|bsy|eu[rsf]b")
_FONTS = [
    (r"^(cm|r?n?[tp]x|mt|lm)b?-?ex|^euex|math.*extension|-M-Ex-", Font(True, "rm", _LARGE)),
    (r"^msbm|^n?[tp]xb?syb|-M-Syb|^dsrom|^bbm|^bbold|blackboard|math.*symbola", Font(True, "bb")),
    (r"^euf[mb]|^n?[tp]xb?mia|^kp-.*-M-(regular|medium$)", Font(True, "frak")),
    (r"^eus[mb]|^rsfs|math.*(calligraphy|script)", Font(True, "cal")),
    (r"^msam|^n?[tp]xb?(sy[ac]|exa)|-M-(Sy[a-z]|Exa)|^lasy|^stmary|^esint", Font(True, "rm")),
    (r"^(cm|n?[tp]x|mt|lm)b?-?sy|math.*symbol|-M-Sy", Font(True, "cal", _SIGNS)),
    (r"^(cm|r?(n|new)?[tp]x|r?mt|lm)b?-?mi|^eur[mb]|math.*italic|-M-", Font(True, "it", _LETTERS)),
    (r"^pi_|greek.*pi|mathematicalpi-?(one|four)", Font(True, "it", _GREEK_KEYS)),
    (r"math(?!ias|ilde)|^mt-?extra|^tex_cm", Font(True, "rm")),
]
_SANS = re.compile(r"(?i)sans|^(cm|sf|ec)ss|sanl|helvet|arial|^sf-|sfm")
_SIGN_FONT = re.compile(r"(?i)^(open|standard)?symbol|^euclid")
_NAMED_ALPHABETS: dict[str, Alphabet] = {
    "DOUBLE-STRUCK": "bb", "SCRIPT": "cal", "FRAKTUR": "frak", "BLACK-LETTER": "frak",
    "SANS-SERIF": "sf", "MONOSPACE": "tt", "BOLD ITALIC": "bm", "BOLD": "bf", "ITALIC": "it",
    "PLANCK": "it",
}  # fmt: skip
_SAME = str.maketrans(
    "（-–‐∗∙⋅◦∣∥∖⧵∶\u2329\u232a\u3008\u3009µ\u2126∆ħ⁄∕~^‾―ˉ’⟂⌀⎮⏐\u0302\u0303\u0304\u0305\u0307\u0308\u0301\u0300\u030c\u0306\u030a",
    "(−−−*•·∘|‖\\\\:⟨⟩⟨⟩μΩΔℏ//∼ˆ¯¯¯′⊥∅||ˆ˜¯¯˙¨´`ˇ˘˚",
) | dict(zip(range(0xF8E6, 0xF8FF), "|⎯   ⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪|⎞⎟⎠⎤⎥⎦⎫⎬⎭", strict=True))
# One publishers' typesetter moves these signs, and gives the last by its code.
_MOVED = dict(zip("¼þðÞ½’", "=+()[≃", strict=True))
_STIX_CALLIGRAPHIC_A = 0xE22D
# Glyph names that the lists lack, or that mean something else in a maths font.
_NAMES = {
    "negationslash": NOT, "mapsto": MAPS_TO, "mapstochar": MAPS_TO, "arrowhookleft": HOOK,
    "arrowhookright": HOOK, "vextendsingle": "|", "vextenddouble": "‖", "barex": "|",
    "bardblex": "‖", "radicalbt": ROOT_PART, "radicalvertex": ROOT_PART, "radicaltp": ROOT_PART,
    "bracehtipupleft": "⏟", "bracehtipupright": "⏟", "bracehtipdownleft": "⏞",
    "bracehtipdownright": "⏞", "bracehext": SHAFT, "hat": "ˆ", "tilde": "˜", "summation": "∑",
    "contintegral": "∮", "iinteg": "∬", "iiinteg": "∭", "simequal": "≅", "nequal": "≠",
    "nelement": "∉", "nequivalence": "≢", "colonequal": "≔", "doteq": "≐", "triangle": "△",
    "triangleright": "▷", "lscript": "ℓ", "greaterorequalslant": "⩾", "greaterorsimilar": "≳",
    "precedesequal": "⪯", "followsequal": "⪰", "subsetornoteql": "⊊", "integerdivide": "\\",
    "angbracketleft": "⟨", "angbracketright": "⟩", "bardbl": "‖", "prime": "′",
}  # fmt: skip
# Linotype's Mathematical Pi numbers its glyphs. Here is each first number, and a row from there.
_NUMBERED = {
    9001: "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", 9251: "αβγδεζηθικλμνξοπρσςτυφχψω", 9278: "φ", 9280: "ϵ",
    11001: "+−×÷=±∓∝∞", 11011: "∼", 11013: "≡", 11015: "≈", 11021: "<>", 11032: "′″°",
    11349: "≤≥", 20841: "|", 20849: "()[]",
}  # fmt: skip
_NAMES |= {f"H{n}": x for first, row in _NUMBERED.items() for n, x in enumerate(row, first)}
_SIZE_SUFFIX = re.compile(r"(?:[bB]igg*|text|display|wide(?:r|st)?|low)\d*$")
_LETTER_NAME = re.compile(r"([A-Za-z])(?:bbb|cal|frak|scr)$")
_LARGE_FORMS = str.maketrans("∪∩∧∨⊕⊗⊙⊎⊔", "⋃⋂⋀⋁⨁⨂⨀⨄⨆")


@lru_cache(1024)
def font_of(name: str, is_bold: bool = False, is_italic: bool = False) -> Font:
    for pattern, font in _FONTS:
        if re.search(pattern, name, re.IGNORECASE):
            is_bold = font.alphabet == "it" and bool(_BOLD.search(name))
            return font._replace(alphabet="bm") if is_bold else font
    if is_bold or is_italic:
        return Font(False, "it" if not is_bold else "bm" if is_italic else "bf")
    return Font(False, "sf" if _SANS.search(name) else "rm")


def may_set_formulas(style: Style) -> bool:
    return font_of(style.font or "").is_maths or has_signs(style)


def has_signs(style: Style) -> bool:
    """Whether it is the Symbol font or one like it, which prose uses as much as formulas do."""
    return bool(_SIGN_FONT.match(style.font or ""))


def is_misnamed(character: str, font: Font) -> bool:
    """Whether a font with one of TeX's encodings gives a glyph's code in place of its character."""
    if font.encoding is _GREEK_KEYS:
        return character.isascii() and character.isalpha()
    known = font.encoding + ("()-" if font.encoding is _LETTERS else "()[]+=-*:!")
    return bool(font.encoding) and character.isascii() and character not in known


def by_code(code: int, name: str, font: Font) -> str:
    """The character of a glyph that the PDF maps to none. Its `name` may be empty."""
    if name == NO_GLYPH and code:  # the PDF has renumbered the font's glyphs
        return UNKNOWN_CHARACTER
    if letter := _LETTER_NAME.match(name):
        return letter[1]
    stem = _SIZE_SUFFIX.sub("", name)
    found = _NAMES.get(name) or _NAMES.get(stem) or (_listed(stem) if stem.isalpha() else "")
    if len(found) == 1 and not (found == chr(code) and is_misnamed(found, font)):
        return found.translate(_LARGE_FORMS) if font.is_extension else found
    if font.alphabet in ORNATE and code < 128 and chr(code).isupper():
        return chr(code)
    return font.encoding[code : code + 1].strip() or UNKNOWN_CHARACTER


def _listed(name: str) -> str:
    """Adobe's list is the quicker to import. That of pypdf has TeX's names too."""
    from fontTools.agl import toUnicode

    if found := toUnicode(name):
        return str(found)
    from pypdf._codecs import adobe_glyphs

    return adobe_glyphs.get(f"/{name}", "")


@lru_cache(8192)
def normalised(character: str, font: Font) -> tuple[str, Alphabet]:
    """One spelling for each sign, and a letter apart from its alphabet."""
    if font.encoding is _SIGNS:
        character = _MOVED.get(character, character)
    if font.alphabet == "cal" and 0 <= (number := ord(character) - _STIX_CALLIGRAPHIC_A) < 26:
        return chr(ord("A") + number), "cal"
    if not font.is_maths and character in "-’~":
        return character, font.alphabet
    character = character.translate(_SAME)
    name = unicodedata.name(character, "")
    is_styled = character >= "\U0001d400" or "ℂ" <= character <= "ℴ"
    if is_styled and character not in "ℓℏℜℑ℘":
        for word, alphabet in _NAMED_ALPHABETS.items():
            if word in name:
                # One step only, or each variant of a Greek letter would become the usual one.
                return chr(int(unicodedata.decomposition(character).split()[-1], 16)), alphabet
    if font.alphabet in ORNATE and not (character.isascii() and character.isalpha()):
        return character, "bb" if character.isdigit() and font.alphabet == "bb" else "rm"
    return character, font.alphabet


def as_text(character: str, alphabet: Alphabet) -> str:
    """Unicode's own character for a letter of an ornate alphabet."""
    letter = unicodedata.name(character, "").replace("LATIN ", "").replace("LETTER ", "")
    name = f"{ORNATE.get(alphabet)} {letter}"
    for known in (f"MATHEMATICAL {name}", name, name.replace("FRAKTUR", "BLACK-LETTER")):
        with suppress(KeyError):
            return unicodedata.lookup(known)
    return character
