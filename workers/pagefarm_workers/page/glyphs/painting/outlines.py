"""Finds text that is drawn as curves, such as a heading whose font was turned into outlines."""

from bisect import bisect
from statistics import median

from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.glyphs.painting.drawings import MOST_RULE_SEGMENTS, Drawings
from pagefarm_workers.page.lines import Line, typical_size

_LOWEST, _HIGHEST = 8, 220  # pixels
_MOST_PATHS = 4000
_BASELINE = 0.06  # of a letter's height, by which a round one overshoots
_WIDEST_GAP = 2.5  # heights of a letter: straight letters between them are no curves
_WORD_SPACE = 0.7  # heights of a row
_SEGMENTS = 16  # of an average letter
_MOST_SEGMENTS = 360  # for each square of a row's height. A drawing has more
_FEWEST_LETTERS = 3
_MANY_LETTERS = 10
_MARGIN, _EDGE = 0.1, 0.05  # of the page's height
_HEADING_GAP = 1.5  # heights of a heading, from it to its text
_HEADING = 0.9  # ems of the body text, as the height of a heading's ink


def outlined_rows(drawings: Drawings, page: Box, lines: list[Line]) -> list[Box]:
    """A logo in a margin doesn't count, and nor does a short word in small type."""
    intricate = (x for x in drawings.glyph_like if x[1] > MOST_RULE_SEGMENTS)
    paths = [x for x in intricate if _LOWEST < x[0].height < _HIGHEST]
    if not paths or len(paths) > _MOST_PATHS:
        return []
    rows = _rows_of_letters([box for box, _ in paths if box.width < 2 * box.height])
    rows += [
        (box, segments // _SEGMENTS)
        for box, segments in paths
        if box.width >= 2 * box.height
        and _SEGMENTS * box.width / box.height < 2 * segments
        and _FEWEST_LETTERS * _SEGMENTS < segments < _MOST_SEGMENTS * box.width / box.height
    ]
    if not rows:
        return []
    size, text = typical_size(lines), BoxIndex(lines)
    parts = [
        x for x, _ in (*drawings.shapes, *drawings.fills, *drawings.glyph_like)
    ] + drawings.strokes
    others, body = index_of_boxes(parts), page.grown(0, -_MARGIN * page.height)
    taken = index_of_boxes([])
    for row, letters in sorted(rows, key=lambda row: -row[0].area):
        if taken.any_holds(row) or any(_overlap(row, x.box) for x in text.near(row)):
            continue
        box = _whole_row(row, others.near(row.grown(2 * row.height, row.height / 2)))
        is_heading, is_long = box.height > _HEADING * size, letters >= _MANY_LETTERS
        if body.holds(box):
            is_writing = is_heading or is_long
        else:
            below = box._replace(top=box.bottom, bottom=box.bottom + _HEADING_GAP * box.height)
            has_text = any(below.touches(line.box) for line in text.near(below))
            is_inside = page.grown(0, -_EDGE * page.height).holds(box)
            is_writing = is_inside and is_heading and (is_long or has_text)
        if is_writing:
            taken.items.append(box)
    return sorted(taken.items, key=lambda box: box.top)


def _rows_of_letters(letters: list[Box]) -> list[tuple[Box, int]]:
    """Finds close shapes of several widths on one baseline, and counts them."""
    letters = sorted(letters, key=lambda box: box.bottom)
    levels = runs(letters, lambda a, b: b.bottom - a.bottom < max(1.5, _BASELINE * a.height))
    return [
        (union(row), len(row))
        for level in levels
        for row in runs(sorted(level), _follows)
        if len(row) >= _FEWEST_LETTERS
        and len({round(box.width) for box in row}) >= min(len(row) // 2 + 1, 4)
        and max(box.height for box in row) < 2 * median(box.height for box in row)
    ]


def _overlap(one: Box, other: Box) -> bool:
    return one.shared_area(other) > 0.3 * min(one.area, other.area)


def _follows(one: Box, other: Box) -> bool:
    height = max(one.height, other.height)
    return -0.2 * height < other.left - one.right < _WIDEST_GAP * height


def _whole_row(row: Box, near: list[Box]) -> Box:
    """Adds the letters that are straight or that descend, and dots and accents."""
    height, band = row.height, row.grown(0, 0.45 * row.height)
    parts = sorted(
        x for x in near if band.top < x.top and x.bottom < band.bottom and x.width < 2 * row.height
    )
    middle = bisect(parts, row)
    for part in (*parts[middle:], *reversed(parts[:middle])):
        if part.shared_width(row) > -_WORD_SPACE * height:
            row = union([row, part])
    return row
