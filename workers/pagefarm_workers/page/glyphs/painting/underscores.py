"""Makes glyphs of the underscores that TeX draws as rules, since its old fonts have none."""

import numpy as np

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import GUESSED_SPACE, Glyphs

# In ems.
_WIDTH = (0.25, 0.65)
_THICKEST = 0.12
_KERN = 0.06  # before the rule
_OVERLAP = 0.1  # The box of a stroke is wider than its ink.
_OFF_BASELINE = 0.14
_REACH = 0.55  # to the next letter, past a second underscore
_WIDEST = 30  # pixels
_MOST = 500  # short strokes; a page with more has a drawing


def with_underscores(glyphs: Glyphs, strokes: list[Box]) -> Glyphs:
    short = sorted(x for x in strokes if 2 * (x.bottom - x.top) < x.right - x.left < _WIDEST)
    if not len(glyphs) or not 0 < len(short) <= _MOST:
        return glyphs
    found = [(place, x) for x in short if (place := _place(x, glyphs, short)) is not None]
    if not found:
        return glyphs
    # Each starts as a copy of the glyph beside it.
    glyphs, rows = glyphs.arranged(np.r_[[place for place, _ in found], : len(glyphs)])
    for row, (_, rule) in zip(rows, found, strict=False):
        left = rule.left - _KERN * glyphs.sizes[row]
        glyphs.codes[row], glyphs.spaces[row] = ord("_"), GUESSED_SPACE
        glyphs.origins[row, 0], glyphs.boxes[row, ::2] = left, (left, rule.right)
    return glyphs


def _place(rule: Box, glyphs: Glyphs, strokes: list[Box]) -> float | None:
    """A quarter before or after the row of the glyph that the rule touches."""
    level = np.flatnonzero(abs(glyphs.origins[:, 1] - rule.y) < _OFF_BASELINE * glyphs.sizes)
    if not len(level):
        return None
    lefts, rights = glyphs.boxes[level, ::2].T
    gaps = np.maximum(lefts - rule.right, rule.left - rights)
    row, gap = int(level[gaps.argmin()]), gaps.min()
    em = glyphs.sizes[row]
    is_sized = _WIDTH[0] < rule.width / em < _WIDTH[1] and rule.height < _THICKEST * em
    if not (is_sized and -_OVERLAP * em < gap < _REACH * em):
        return None
    # The dashes of a blank to fill in, or of a line, come in longer rows.
    alike = sum(x.y == rule.y and abs(x.left - rule.left) < 1.5 * em for x in strokes)
    is_next = gap < 2 * _KERN * em or alike > 1
    side = 0.25 if glyphs.origins[row, 0] < rule.left else -0.25
    return row + side if is_next and alike <= 2 and chr(glyphs.codes[row]).isalnum() else None
