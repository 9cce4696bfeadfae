"""Groups glyphs into rows, whatever the order in which they are drawn."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pagefarm_workers.page.glyphs.characters import Glyphs
from pagefarm_workers.page.glyphs.doubles import near_pairs

# In type sizes.
SCRIPT_SIZE = 0.87  # smaller type may be a superscript or a subscript
_MOST_SIZE_RATIO = 2.2
_WIDEST_JUSTIFIED_SPACE = 2.5
_TOUCHING = 0.5
_FARTHEST_SCRIPT = 0.6  # from the baseline
_FARTHEST_SHADOW = 0.3


@dataclass(slots=True)
class Stretch:
    """Glyphs that follow each other in the PDF and on the page."""

    indices: np.ndarray
    left: float
    right: float
    baseline: float
    size: float
    smallest: float
    """The size of its smallest glyph."""


def find_rows(glyphs: Glyphs) -> list[Stretch]:
    """Joins stretches that were drawn in turn, then those that all but touch."""
    drawn: list[Stretch] = []
    for stretch in _stretches(glyphs):
        if not drawn or not _join(drawn[-1], stretch, glyphs, _WIDEST_JUSTIFIED_SPACE, 1.2):
            drawn.append(stretch)
    rows: list[Stretch] = []
    levels: dict[int, list[Stretch]] = defaultdict(list)
    step = float(np.median(glyphs.sizes))
    for stretch in sorted(drawn, key=lambda stretch: stretch.left):
        level = round(stretch.baseline / step)
        reach = stretch.left - _TOUCHING * _MOST_SIZE_RATIO * stretch.size
        for row in levels[level][-3:] + levels[level - 1][-3:] + levels[level + 1][-3:]:
            if row.right >= reach and _join(row, stretch, glyphs, _TOUCHING, 0.3):
                break
        else:
            levels[level].append(stretch)
            rows.append(stretch)
    for row in rows:
        if row.smallest < SCRIPT_SIZE * row.size:
            _measure_by_text(row, glyphs)
    return sorted(rows, key=lambda row: row.indices[0])


def _stretches(glyphs: Glyphs) -> list[Stretch]:
    left, right = glyphs.boxes[:, 0], glyphs.boxes[:, 2]
    y, sizes = glyphs.origins[:, 1], glyphs.sizes
    size = np.maximum(sizes[1:], sizes[:-1])
    follows = (abs(np.diff(y)) < 0.05 * size) & (abs(np.diff(sizes)) < 0.05 * size)
    follows &= (np.diff(left) > -0.6 * size) & (left[1:] - right[:-1] < 0.6 * size)
    starts = np.flatnonzero(np.append(True, ~follows))
    left, right = np.minimum.reduceat(left, starts), np.maximum.reduceat(right, starts)
    measures = np.array([left, right, y[starts], sizes[starts], np.minimum.reduceat(sizes, starts)])
    indices = np.arange(len(glyphs))
    parts = [indices[start:end] for start, end in pairwise([*starts.tolist(), len(glyphs)])]
    # Text is drawn twice for a shadow, or to look bold.
    y, reach = y[starts], np.minimum(_FARTHEST_SHADOW * sizes[starts], (right - left) * 2 / 3)
    first, second = np.sort(near_pairs(np.add.reduceat(glyphs.codes, starts), left, y, reach), 0)
    is_near = abs(left[first] - left[second]) + abs(y[first] - y[second]) < reach[second]
    copies = {
        other
        for one, other in zip(first[is_near], second[is_near], strict=True)
        if np.array_equal(glyphs.codes[parts[one]], glyphs.codes[parts[other]])
    }
    return [x for n, x in enumerate(map(Stretch, parts, *measures.tolist())) if n not in copies]


def _join(
    row: Stretch, stretch: Stretch, glyphs: Glyphs, widest_gap: float, widest_overlap: float
) -> bool:
    """Adds the stretch to the row, if it belongs there."""
    small, large = (row.size, stretch.size) if row.size < stretch.size else (stretch.size, row.size)
    gap, shift = (stretch.left - row.right) / large, abs(stretch.baseline - row.baseline) / large
    is_near = shift < _FARTHEST_SCRIPT and gap < widest_gap and stretch.right >= row.left
    if not is_near or large > _MOST_SIZE_RATIO * small:
        return False
    is_script = small < SCRIPT_SIZE * large
    is_in_line = gap > -widest_overlap and (is_script or shift < 0.35)
    if gap > 0.6:
        is_in_line = shift < 0.1 and (not is_script or gap < 1)
    if gap <= -0.1 and (is_script or shift <= 0.1) and _fill_gaps(row, stretch, glyphs, large):
        sets_the_size = is_script and stretch.size > row.size
    elif is_in_line:
        sets_the_size = _outweighs(stretch, row, is_script, is_raised=is_script and shift > 0.08)
        row.indices = np.concatenate([row.indices, stretch.indices])
    else:
        return False
    if sets_the_size:
        row.baseline, row.size = stretch.baseline, stretch.size
    row.right, row.smallest = max(row.right, stretch.right), min(row.smallest, stretch.smallest)
    return True


def _fill_gaps(row: Stretch, stretch: Stretch, glyphs: Glyphs, size: float) -> bool:
    """Browsers leave gaps in a line for its exponents and links, and draw those afterwards."""
    boxes, own = glyphs.boxes, set(stretch.indices)
    indices = list(heapq.merge(row.indices, stretch.indices, key=lambda index: boxes[index, 0]))
    seams = ((a, b) for a, b in pairwise(indices) if (a in own) != (b in own))
    if any(boxes[a, 2] - boxes[b, 0] > 0.1 * size for a, b in seams):
        return False
    row.indices, row.left = np.array(indices), min(row.left, stretch.left)
    return True


def _outweighs(stretch: Stretch, row: Stretch, is_script: bool, is_raised: bool) -> bool:
    """Whether the stretch that goes on the row's end gives the row its size and baseline."""
    if is_raised:
        return len(row.indices) < 8 and stretch.size > row.size
    # Small capitals give way to the full size sooner than other type does.
    factor = 0.5 if is_script and stretch.size > row.size else 2
    return stretch.right - stretch.left > factor * (row.right - row.left)


def _measure_by_text(row: Stretch, glyphs: Glyphs) -> None:
    """A tall bracket or one large word must not set its row's size, and so make it a heading."""
    indices = row.indices
    is_small = glyphs.sizes[indices] < SCRIPT_SIZE * row.size
    if is_small.sum() < 4:
        return
    large = [*map(chr, glyphs.codes[indices[~is_small]])]
    letters = [index for index in indices[is_small] if chr(glyphs.codes[index]).isalpha()]
    if any(map(str.isalnum, large)):  # the rest may be exponents, or small capitals
        level = (x for x in letters if abs(glyphs.origins[x, 1] - row.baseline) < 0.05 * row.size)
        letters = [index for index in level if chr(glyphs.codes[index]).islower()]
    if len(letters) > max(3, 3 * sum(map(str.isalnum, large))):
        first = max(letters, key=lambda index: glyphs.sizes[index])
        row.size, row.baseline = float(glyphs.sizes[first]), float(glyphs.origins[first, 1])
