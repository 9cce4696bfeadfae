"""Joins the accents that are drawn as glyphs of their own to their letters."""

import re
import unicodedata
from dataclasses import replace

import numpy as np

from pagefarm_workers.page.glyphs.characters import NO_SPACE, Glyphs

_COMBINING = dict(
    zip(
        "´`¨ˆ^˜~¸˛ˇ˘˚˙¯˝",  # noqa: RUF001
        "\u0301\u0300\u0308\u0302\u0302\u0303\u0303\u0327\u0328\u030c\u0306\u030a\u0307\u0304\u030b",
        strict=True,
    )
)
ACCENTS = "".join(_COMBINING)
_ACCENT = re.compile(f"[{ACCENTS}]")
_REACH = (0.15, 0.35)  # ems sideways and upwards, between an accent and its letter


def with_accents_in_place(
    glyphs: Glyphs, accent: re.Pattern[str] = _ACCENT, reach: tuple[float, float] = _REACH
) -> Glyphs:
    """Some writers draw a line's accents after its letters. Each now follows its own letter."""
    text = glyphs.text
    if not (accents := [found.start() for found in accent.finditer(text)]):
        return glyphs
    x, (starts, y), owners = glyphs.centres[:, 0], glyphs.origins.T, np.arange(len(glyphs))
    letters = np.setdiff1d(owners, accents, assume_unique=True)
    letters = letters[np.argsort(y[letters], kind="stable")]
    sideways, upwards = np.outer(reach, glyphs.sizes[accents])
    rows = np.searchsorted(y[letters], [y[accents] - upwards, y[accents] + upwards]).T
    for index, widest, (start, end) in zip(accents, sideways, rows, strict=True):
        if start < end:
            row = letters[start:end]
            # The glyphs of one cluster have its origin, wherever their boxes are.
            distances = abs(x[row] - x[index]) * (starts[row] != starts[index])
            if distances.min() < widest and text[letter := row[distances.argmin()]].isalpha():
                owners[index] = letter
    return attached(glyphs, owners)


def attached(glyphs: Glyphs, owners: np.ndarray) -> Glyphs:
    """Each glyph that has another for its owner follows it, in its place, size and style."""
    is_moved = owners != np.arange(len(glyphs))
    if not is_moved.any():
        return glyphs
    order = np.lexsort((is_moved, owners))
    placed = glyphs[owners[order]]
    spaces = np.where(is_moved[order], NO_SPACE, placed.spaces)
    return replace(placed, codes=glyphs.codes[order], spaces=spaces)


def composed(letters: list[str], boxes: np.ndarray) -> list[str]:
    """A word's letters with their accents. An empty string is left where an accent was."""
    letters = letters[:]
    for index, letter in enumerate(letters):
        if letter in _COMBINING:
            x = (boxes[index, 0] + boxes[index, 2]) / 2
            for n in (index - 1, index + 1):
                if 0 <= n < len(letters) and letters[n].isalpha() and boxes[n, 0] < x < boxes[n, 2]:
                    base = letters[n].replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
                    letters[n] = unicodedata.normalize("NFC", base + _COMBINING[letter])
                    letters[index] = ""
                    break
    return letters
