"""Tells whether the order of a page's tags contradicts the page.

Slides and brochures are often tagged in the order in which their boxes were made.
"""

from itertools import pairwise

import numpy as np

from pagefarm_workers.layout.elements import Element, Paragraph
from pagefarm_workers.layout.tagged.paragraphs import is_below, runs_on
from pagefarm_workers.layout.tagged.pieces import Piece
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.wording import ends_sentence, starts_mid_sentence

_MAX_STRIPS = 5000
_MOST_CUTS = 1  # in a page's sentences; the layout may have joined two lines wrongly


def goes_backwards(boxes: list[Box], size: float) -> bool:
    """Whether a box comes after one that is below it, or after the column on its right."""
    width = min(max((box.right for box in boxes), default=0) / size, _MAX_STRIPS)
    lowest = np.zeros(max(int(width), 0) + 1)  # the lowest top so far, in strips of one em
    for box in boxes:
        strips = lowest[max(int(box.left / size) + 1, 0) : max(int(box.right / size), 0)]
        if (strips > box.y).any():
            return True
        strips[:] = np.maximum(strips, box.top)
    return any(b.right < a.left and b.top < a.top + size / 2 for a, b in pairwise(boxes))


def cuts_sentences(as_laid_out: list[Piece], as_tagged: list[Piece]) -> bool:
    """Whether lines that run on are parted, as when the tags go across two columns."""
    following = dict(pairwise(as_tagged))
    cuts = sum(
        a.source is b.source and is_below(a.line, b.line) and runs_on(a.line, b.line)
        for a, b in pairwise(as_laid_out)
        if isinstance(a.source, Paragraph) and following.get(a) is not b
    )
    return cuts > _MOST_CUTS


def count_loose_ends(elements: list[Element]) -> int:
    """Counts the paragraphs that start in the middle of a sentence that nothing has opened."""
    texts = [x for x in elements if isinstance(x, Paragraph) and x.kind in ("text", "heading")]
    return sum(
        starts_mid_sentence(b.lines[0].text)
        and (a.kind != "text" or ends_sentence(a.lines[-1].text))
        for a, b in pairwise(texts)
    )
