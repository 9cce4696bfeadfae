"""Sets glyphs into lines and text by their positions alone."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from pagefarm_workers.engines.geometry import Box, union
from pagefarm_workers.engines.text_layer.direction import is_right_to_left, reading_order
from pagefarm_workers.engines.text_layer.ink import Glyph

_WORD_GAP = 0.12  # of a line's height
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")
_HYPHENS = "\x02\xad\ufffe"  # what pdfium gives for a hyphen that ends a line


@dataclass(frozen=True)
class Line:
    glyphs: list[Glyph]
    """From left to right, with ink at both ends."""
    box: Box
    baseline: float
    size: float

    def phrases(self) -> list[Box]:
        """The runs of words that stand apart, as the cells of a row do."""
        phrases: list[Box] = []
        for box in (glyph.box for glyph in self.glyphs if not glyph.text.isspace()):
            if phrases and box.left - phrases[-1].right < 0.6 * self.size:
                phrases[-1] = phrases[-1]._replace(right=max(box.right, phrases[-1].right))
            else:
                phrases.append(box)
        return phrases

    def text(self, right_to_left: bool) -> str:
        drawn, reach = [self.glyphs[0].text], self.glyphs[0].box.right
        for before, glyph in pairwise(self.glyphs):
            is_apart = glyph.box.left - reach > _WORD_GAP * self.size
            if is_apart and not _UNSPACED.match(before.text + glyph.text):
                drawn.append(" ")
            drawn.append(glyph.text)
            reach = max(reach, glyph.box.right)
        return " ".join(reading_order(drawn, right_to_left).split())


def set_lines(glyphs: list[Glyph]) -> list[Line]:
    if not glyphs:
        return []
    size = median(glyph.box.height for glyph in glyphs)
    baselines = sorted({glyph.baseline for glyph in glyphs})
    numbers = {baselines[0]: 0}
    for above, baseline in pairwise(baselines):
        numbers[baseline] = numbers[above] + (baseline - above > 0.45 * size)
    rows: list[list[Glyph]] = [[] for _ in range(numbers[baselines[-1]] + 1)]
    for glyph in sorted(glyphs, key=lambda glyph: glyph.box.x):
        rows[numbers[glyph.baseline]].append(glyph)
    return [line for row in rows if (line := _line(row))]


def running_text(lines: list[Line]) -> str:
    right_to_left = is_right_to_left("".join(glyph.text for line in lines for glyph in line.glyphs))
    text = ""
    for line in (line.text(right_to_left) for line in lines):
        is_broken_word = re.search(rf"\w[-\u2010\u2011{_HYPHENS}]\Z", text[-2:])
        joint = "" if not text or is_broken_word or _UNSPACED.match(text[-1] + line) else " "
        text = text.rstrip(_HYPHENS) + joint + line
    return text


def _line(row: list[Glyph]) -> Line | None:
    inked = [number for number, glyph in enumerate(row) if not glyph.text.isspace()]
    if not inked:
        return None
    ink = [row[number] for number in inked]
    return Line(
        row[inked[0] : inked[-1] + 1],
        union(glyph.box for glyph in ink),
        median(glyph.baseline for glyph in ink),
        median(glyph.box.height for glyph in ink),
    )
