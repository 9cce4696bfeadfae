"""Fits the detector's strips to the ink, so that each piece is one line of one column or cell."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from pagefarm_workers.engines.geometry import Box, Pixels, runs, spans, union
from pagefarm_workers.engines.lite.ocr.detector import Strip
from pagefarm_workers.engines.lite.ocr.ink import line_ink
from pagefarm_workers.engines.lite.ocr.rules import Rules
from pagefarm_workers.engines.lite.ocr.strays import attach_strays, find_strays

MIN_LEADER = 6


@dataclass(frozen=True)
class Piece:
    strip: Strip
    """What the recogniser is shown."""
    stray: bool = False


def level_strip(box: Box) -> Strip:
    return Strip(box.x, box.y, box.width, box.height, 0)


def fit_strips(
    strips: list[Strip], gray: Pixels, ink: Pixels, rules: Rules, unit: float
) -> list[Piece]:
    pieces: list[Piece] = []
    boxes: list[Box] = []
    for strip in strips:
        drift = abs(np.sin(np.radians(strip.tilt))) * strip.length
        if drift > 0.3 * strip.thickness and strip.length > 2.5 * strip.thickness:
            pieces.append(Piece(strip))
        elif stack := _stacked_rows(strip.box, ink, unit):
            boxes += stack
        elif strip.standing and strip.length > max(1.6 * strip.thickness, 1.8 * unit):
            pieces.append(Piece(strip._replace(angle=90)))
        else:
            boxes.append(strip.box)
    strays = find_strays(ink, boxes, [piece.strip for piece in pieces], unit)
    boxes = [part for box in _mended(boxes, ink) for part in _cut_at_gaps(box, gray, ink, rules)]
    boxes, strays = attach_strays(boxes, strays, rules)
    places = np.array(boxes)
    boxes = [part for box in boxes for part in _cut_at_gutters(box, places, ink)]
    pieces += [Piece(level_strip(box)) for box in boxes]
    return pieces + [Piece(level_strip(box), stray=True) for box in strays]


def _mended(boxes: list[Box], ink: Pixels) -> list[Box]:
    """Joins the boxes of a line that share ink, which would be read twice."""
    whole: list[Box] = []
    for box in sorted(boxes):
        for index, other in enumerate(whole):
            if (
                other.right <= box.left
                or other.shared_height(box) < 0.65 * union([box, other]).height
            ):
                continue
            if ink[box._replace(right=other.right).window].any():
                longer = max(box, other, key=lambda box: box.width)
                whole[index] = longer._replace(left=other.left, right=max(box.right, other.right))
                break
        else:
            whole.append(box)
    return whole


def _stacked_rows(box: Box, ink: Pixels, unit: float) -> list[Box]:
    """The detector takes a column of short numbers for one standing line."""
    if box.height < 1.25 * unit:
        return []
    rows = spans(ink[box.window].any(axis=1))
    full = [(start, end) for start, end in rows if 0.4 * unit < end - start < 1.1 * unit]
    gaps = [after[0] - before[1] for before, after in pairwise(full)]
    if not gaps or len(full) < 0.7 * len(rows) - 1 or min(gaps) < 0.1 * unit:
        return []
    if np.median(gaps) < 0.15 * unit or any(end - start > 1.5 * unit for start, end in rows):
        return []
    top = box.window[0].start
    return [
        Box(box.left, top + start, box.right, top + end).grown(0, 0.2 * unit) for start, end in full
    ]


def _cut_at_gaps(box: Box, gray: Pixels, ink: Pixels, rules: Rules) -> list[Box]:
    """Cuts at rules, at wide gaps, and at narrow ones that go on above and below."""
    rows, columns = box.window
    if not gray[rows, columns].size:
        return []
    marks = [
        Box(columns.start + start, box.top, columns.start + end, box.bottom)
        for start, end in _without_leaders(line_ink(gray[rows, columns]))
    ]
    walls = [rule.x for rule in rules.down if rule.top < box.y < rule.bottom]

    def together(before: Box, after: Box) -> bool:
        gap = Box(before.right, box.top, after.left, box.bottom)
        if gap.width > 1.5 * box.height or any(gap.left - 2 <= x <= gap.right + 2 for x in walls):
            return False
        return gap.width < 0.55 * box.height or not _is_channel(gap, ink)

    parts = [union(part) for part in runs(marks, together)]
    return [part.grown(0.25 * box.height, 0) for part in parts]


def _without_leaders(ink: Pixels) -> list[tuple[int, int]]:
    """The stretches of a line's ink, less the rows of dots that lead the eye to a number."""
    marks = spans(ink.any(axis=0))
    inked = ink.sum(axis=0)
    kept = []
    for is_dot, group in groupby(marks, lambda mark: inked[slice(*mark)].max() < 0.2 * len(ink)):
        run = list(group)
        steps = np.diff([start for start, _ in run])
        is_leader = is_dot and len(run) >= MIN_LEADER and np.median(steps) < len(ink)
        kept += [] if is_leader else run
    return kept


def _is_channel(gap: Box, ink: Pixels) -> bool:
    """Whether a gap goes on through the inked lines above or below it."""
    reach = 3.5 * gap.height
    for stretch in (gap._replace(top=gap.top - reach), gap._replace(bottom=gap.bottom + reach)):
        clear = spans(~ink[stretch.window].any(axis=0))
        beside = ink[stretch.grown(2 * gap.height, 0).window].any(axis=1)
        if beside.mean() > 0.4 and any(end - start > 0.45 * gap.height for start, end in clear):
            return True
    return False


def _cut_at_gutters(box: Box, boxes: np.ndarray, ink: Pixels) -> list[Box]:
    """Cuts a line that runs through a gutter, however narrow, which the lines around it keep."""
    unit = box.height
    left, top, right, _ = boxes.T
    near = (np.abs(top - box.top) < 12 * unit) & (right - left > 8 * unit)
    left, right = left[near], right[near]
    for start in np.sort(left[(left > box.left + 3 * unit) & (left < box.right - 2 * unit)]):
        starts = left[np.abs(left - start) < unit / 2]
        ends = right[(start - 1.5 * unit < right) & (right < start + unit / 2)]
        crossing = (left < start - unit) & (right > start + unit)
        if min(len(starts), len(ends)) < max(5, 1.5 * crossing.sum()):
            continue
        end, start = float(np.median(ends)), float(np.median(starts))
        gutter = Box(end, box.top, start, box.bottom).grown(0.2 * unit, -0.2 * unit)
        if ink[gutter.window].sum() < 0.3 * ink[box.window].mean() * gutter.area:
            rest = _cut_at_gutters(box._replace(left=start), boxes, ink)
            return [box._replace(right=end), *rest]
    return [box]
