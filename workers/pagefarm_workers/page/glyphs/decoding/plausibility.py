"""Finds wrong character maps that the heights of glyphs don't give away."""

import re
import unicodedata

import numpy as np

from pagefarm_workers.page.glyphs.characters import FIRST_CJK, WRITTEN_SPACE, Glyphs

_FIGURE_WIDTHS = (0.44, 0.72)  # ems
_CAPITAL_WIDTH = 2 / 3  # ems. Eight capitals of Helvetica and Arial have it
_DIGITS = 10
_TRUE_CAPITALS = 3  # that may happen to be as wide as the figures of their font
_FEWEST_KINDS = 3  # of capitals of one width, in a font that has no other letters
_MANY_KINDS = 6  # the same among other letters: few typefaces have so many of a figure's width
_FEWEST_FIGURES = 6
_LIKE_WIDTHS = 0.004  # ems
_PUNCTUATED = re.compile(r"\w[.,]\w\w")

_INDIC = (0x0900, 0x0DFF)
_LETTER, _SIGN, _VIRAMA, _OTHER_MARK, _FOREIGN = "LSVMF"
_MISSPELT = re.compile(r"(?<![LM])[SV]|[LSVM]F|F[LSVM]")
_FEWEST_MISSPELT = 0.01  # of a font's characters
# These fonts draw Devanagari for the codes of Latin letters.
_LEGACY_FONT = re.compile(r"(?i)kruti ?dev|devlys|chanakya|shivaji0|preeti|kantipur|shusha")


def disguised_figures(glyphs: Glyphs, characters: str, font: int) -> np.ndarray | None:
    """Returns a mask of the font's capitals that are all as wide as each other, as figures are.

    `characters` are all that the font gives on this page.
    """
    capitals = [ord(x) for x in characters if x.isupper()]
    if len(capitals) < _FEWEST_KINDS or any(map(str.isdigit, characters)):
        return None
    own = np.flatnonzero(glyphs.fonts == font)
    codes = glyphs.codes[own]
    widths = (glyphs.boxes[own, 2] - glyphs.boxes[own, 0]) / glyphs.sizes[own]
    fits = (widths > _FIGURE_WIDTHS[0]) & (widths < _FIGURE_WIDTHS[1])
    fits &= (abs(widths - _CAPITAL_WIDTH) > _LIKE_WIDTHS) & (abs(glyphs.angles[own]) < 1)
    fits &= (codes[:, None] == capitals).any(axis=1)
    if fits.sum() < _FEWEST_FIGURES:
        return None
    usual = np.bincount(np.rint(widths[fits] / _LIKE_WIDTHS).astype(int)).argmax()
    is_even = abs(widths / _LIKE_WIDTHS - usual) < 1
    kinds = len(set(codes[fits & is_even].tolist()))
    if not _FEWEST_KINDS <= kinds <= _DIGITS + _TRUE_CAPITALS:
        return None
    letters = {x for x in codes[~(fits & is_even)].tolist() if chr(x).isalpha()}
    if glyphs.styles[own[0]].monospaced:  # all its characters have one width
        is_shifted = kinds >= _MANY_KINDS and max(capitals) - min(capitals) < _DIGITS
        is_wrong = not letters and (is_shifted or bool(_PUNCTUATED.search(_spelt(glyphs, own, {}))))
    elif letters:  # and so have the Latin ones of a Chinese font
        is_proportional = any(chr(x).isalpha() and x < FIRST_CJK for x in codes[~is_even].tolist())
        is_wrong = kinds >= _MANY_KINDS and is_proportional and _are_apart(glyphs, own, is_even)
    else:
        is_wrong = True
    return np.isin(np.arange(len(glyphs)), own[fits & is_even]) if is_wrong else None


def _spelt(glyphs: Glyphs, chosen: np.ndarray, table: dict[int, str]) -> str:
    """pdfium guesses a space where a sign is drawn back over its letter, so those are left out."""
    pairs = zip(glyphs.codes[chosen].tolist(), glyphs.spaces[chosen].tolist(), strict=True)
    return "".join(" " * (space == WRITTEN_SPACE) + table.get(x, chr(x)) for x, space in pairs)


def _are_apart(glyphs: Glyphs, own: np.ndarray, is_even: np.ndarray) -> bool:
    """Whether those capitals follow each other, and don't stand among other letters."""
    is_letter = np.array([chr(x).isalpha() for x in glyphs.codes[own].tolist()])
    is_capital = is_even & np.array([chr(x).isupper() for x in glyphs.codes[own].tolist()])
    is_joined = (glyphs.spaces[own[1:]] == 0) & (np.diff(own) == 1) & is_letter[1:] & is_letter[:-1]
    among_own = (is_joined & is_capital[1:] & is_capital[:-1]).sum()
    among_others = (is_joined & (is_capital[1:] != is_capital[:-1])).sum()
    return bool(among_own >= _FEWEST_KINDS and among_own > 2 * among_others)


def is_indic(character: str) -> bool:
    return _INDIC[0] <= ord(character) <= _INDIC[1]


def is_misshapen(glyphs: Glyphs, characters: str, font: int, name: str) -> bool:
    """Whether the font gives syllables that no Indic script can have.

    Such a script has more glyphs than characters, so a map of single glyphs gives vowel signs
    with no consonant, or letters of another script in the place of conjuncts.
    """
    if characters.isascii() or not any(map(is_indic, characters)):
        return bool(_LEGACY_FONT.search(name))
    own = np.flatnonzero(glyphs.fonts == font)
    classes = {code: _class_of(chr(code)) for code in set(glyphs.codes[own].tolist())}
    text = _spelt(glyphs, own, classes)
    return len(_MISSPELT.findall(text)) > max(_FEWEST_MISSPELT * len(own), 1)


def _class_of(character: str) -> str:
    name = unicodedata.name(character, "")
    if not is_indic(character):
        is_joiner = "JOINER" in name
        is_foreign = not name or (character.isalpha() and not character.isascii())
        return _OTHER_MARK if is_joiner else _FOREIGN if is_foreign else " "
    if "VOWEL SIGN" in name:
        return _SIGN
    if "VIRAMA" in name:
        return _VIRAMA
    return _LETTER if character.isalpha() else _OTHER_MARK if "SIGN" in name else " "
