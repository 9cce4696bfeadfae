"""Finds bullets that are drawn as shapes, as browsers draw them, and makes them text."""

from collections import Counter

from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.painting.drawings import Drawings
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.wording import BULLET

# In type sizes. A check box or a legend's key is larger.
_SMALLEST, _LARGEST = 0.2, 0.6
_NEAREST, _FARTHEST = 0.2, 1.5


def with_drawn_bullets(lines: list[Line], drawings: Drawings) -> list[Line]:
    """A dot beside a label is no bullet, so some must stand in a column."""
    boxes = [box for box, _ in (*drawings.shapes, *drawings.fills)] + drawings.strokes
    dots = index_of_boxes(x for x in boxes if 0.8 * x.height < x.width < 1.25 * x.height)
    if len(dots.items) < 2:
        return lines
    index = BoxIndex(lines)
    found = {line: dot for line in lines if (dot := _dot_before(line, dots))}
    found = {line: dot for line, dot in found.items() if _stands_clear(dot, line, index)}
    columns = Counter((round(dot.left), round(line.size)) for line, dot in found.items())
    sizes = {size for (_, size), count in columns.items() if count > 1}
    return [
        _bulleted(line, found[line]) if line in found and round(line.size) in sizes else line
        for line in lines
    ]


def _stands_clear(dot: Box, line: Line, lines: BoxIndex[Line]) -> bool:
    halo = dot.grown(line.size / 2, 0)
    return not any(halo.touches(x.box) for x in lines.near(halo) if x is not line)


def _dot_before(line: Line, dots: BoxIndex[Box]) -> Box | None:
    """None if there are several, as in a chart or a dotted rule."""
    box, size = line.box, line.size
    near = [
        dot
        for dot in dots.near(Box(box.left, box.y, box.left, box.y).grown(_FARTHEST * size, size))
        if abs(dot.y - box.y) < 0.3 * size and _NEAREST < (box.left - dot.right) / size < _FARTHEST
    ]
    if len(near) != 1 or line.vertical or BULLET.match(line.text):
        return None
    [dot] = near
    return dot if _SMALLEST < dot.width / line.size < _LARGEST else None


def _bulleted(line: Line, dot: Box) -> Line:
    box = line.words[0].box._replace(left=dot.left, right=dot.right)
    return line.with_words([Word("•", box), *line.words])
