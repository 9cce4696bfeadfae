"""Fits the detector's boxes to the ink, so that each crop is one line of one column or cell."""

import math
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.pixels.line_ink import (
    LineInk,
    column_sums,
    line_ink,
    without_tails,
)
from pagefarm_workers.engines.lite.ocr.pixels.undetected_lines import (
    attach_undetected,
    find_undetected,
)
from pagefarm_workers.engines.lite.ocr.rotated_box import RotatedBox
from pagefarm_workers.page.geometry import Box, Pixels, spans
from pagefarm_workers.page.model import Rules

LONG = 8  # line heights
MIN_LEADER = 6
SPECK, TALLEST_DOT = 0.09, 0.2  # line heights
MIN_GUTTER_LINES = 5


class LineCrop(NamedTuple):
    place: RotatedBox
    picture: Pixels
    """What the recogniser is shown."""
    ink: LineInk
    undetected: bool

    @classmethod
    def of(cls, place: RotatedBox, picture: Pixels) -> "LineCrop":
        """The picture as it is, for a line that was cut out by other means."""
        return cls(place, picture, line_ink(picture), False)

    @property
    def is_long(self) -> bool:
        """Shorter lines are mostly cells."""
        return self.ink.width > LONG * self.ink.height

    def flipped(self) -> "LineCrop":
        return self._replace(picture=cv2.flip(self.picture, -1), ink=self.ink.flipped())


def fit_crops(
    detected: list[RotatedBox], gray: Pixels, ink: Pixels, rules: Rules, unit: float
) -> list[LineCrop]:
    turned: list[RotatedBox] = []
    boxes: list[Box] = []
    for place in detected:
        drift = abs(math.sin(math.radians(place.tilt))) * place.length
        if drift > 0.3 * place.thickness and place.length > 2.5 * place.thickness:
            turned.append(place)
        elif stack := _stacked_rows(box := place.box, ink, unit):
            boxes += stack
        elif place.vertical and place.length > max(1.6 * place.thickness, 1.8 * unit):
            turned.append(place._replace(angle=90))
        else:
            boxes.append(box)
    undetected = find_undetected(ink, boxes, turned, unit)
    parts = dict(x for box in _joined(boxes, ink) for x in _cut_at_gaps(box, gray, ink, rules))
    boxes, undetected = attach_undetected(list(parts), undetected, rules)
    sides = np.array(boxes).reshape(-1, 4).T
    boxes = [part for box in boxes for part in _cut_at_gutters(box, sides, ink)]
    return [
        *(_crop(place, place.cut_from(gray)) for place in turned),
        *(_level_crop(box, gray, parts.get(box)) for box in boxes),
        *(_level_crop(box, gray, undetected=True) for box in undetected),
    ]


def _level_crop(
    box: Box, gray: Pixels, ink: LineInk | None = None, undetected: bool = False
) -> LineCrop:
    place, picture = RotatedBox(box.x, box.y, box.width, box.height, 0), gray[box.window]
    if min(box) < 0 or not picture.size:
        picture, ink = place.cut_from(gray), None
    return _crop(place, picture, ink, undetected)


def _crop(
    place: RotatedBox, picture: Pixels, ink: LineInk | None = None, undetected: bool = False
) -> LineCrop:
    ink = ink or line_ink(picture)
    return LineCrop(place, without_tails(picture, ink), ink, undetected)


def _joined(boxes: list[Box], ink: Pixels) -> list[Box]:
    """Joins the boxes of a line that share ink, which would be read twice."""
    whole: list[Box] = []
    unfinished: list[int] = []
    for box in sorted(boxes):
        left, top, right, bottom = box
        unfinished = [index for index in unfinished if whole[index].right > left]
        for index in unfinished:
            if (other := whole[index]).bottom <= top or other.top >= bottom:
                continue
            height = max(bottom, other.bottom) - min(top, other.top)
            overlap = Box(left, top, other.right, bottom)
            if other.shared_height(box) >= 0.65 * height and ink[overlap.window].any():
                longer = max(box, other, key=lambda box: box.width)
                whole[index] = longer._replace(left=other.left, right=max(right, other.right))
                break
        else:
            unfinished.append(len(whole))
            whole.append(box)
    return whole


def _stacked_rows(box: Box, ink: Pixels, unit: float) -> list[Box]:
    """Splits a column of short numbers, which the detector takes for one vertical line."""
    if box.height < 1.25 * unit:
        return []
    # The box's ends may reach into the rows above and below, which have boxes of their own.
    window = box.grown(0, 0.5 * unit).window
    top = window[0].start
    rows = [
        (start, end)
        for start, end in spans(ink[window].any(axis=1))
        if end - start > SPECK * unit and box.top < top + (start + end) / 2 < box.bottom
    ]
    full = [(start, end) for start, end in rows if 0.4 * unit < end - start < 1.1 * unit]
    gaps = [after[0] - before[1] for before, after in pairwise(full)]
    if not gaps or len(full) < 0.7 * len(rows) - 1 or min(gaps) < 0.1 * unit:
        return []
    if median(gaps) < 0.15 * unit or any(end - start > 1.5 * unit for start, end in rows):
        return []
    return [
        Box(box.left, top + start, box.right, top + end).grown(0, 0.2 * unit) for start, end in full
    ]


def _cut_at_gaps(
    box: Box, gray: Pixels, ink: Pixels, rules: Rules
) -> list[tuple[Box, LineInk | None]]:
    """Cuts at rules, at wide gaps, and at narrow ones that go on above and below.

    A line that is only trimmed comes with its ink. Parts don't, as they may differ in shade.
    """
    rows, columns = box.window
    picture, height = gray[rows, columns], box.height
    if not picture.size or not (marks := _without_leaders(own := line_ink(picture))):
        return []
    left, right, y = box.left - 3, box.right + 3, box.y
    walls = [
        rule.x - columns.start
        for rule in rules.vertical
        if rule.right > left and rule.left < right and rule.top < y < rule.bottom
    ]

    def stretch(start: int, end: int) -> Box:
        return Box(columns.start + start, box.top, columns.start + end, box.bottom)

    cuts = [
        (start, end)
        for (_, start), (end, _) in pairwise(marks)
        if end - start > 1.5 * height
        or (walls and any(start - 2 <= x <= end + 2 for x in walls))
        or (end - start >= 0.55 * height and _is_channel(stretch(start, end), ink))
    ]
    edges = [marks[0][0], *(x for cut in cuts for x in cut), marks[-1][1]]
    parts = [part.grown(0.25 * height, 0) for part in map(stretch, edges[::2], edges[1::2])]
    start, end = round(parts[0].left), round(parts[0].right)
    added = (ink[rows, start : columns.start], ink[rows, columns.stop : end])
    is_trimmed = not cuts and len(marks) == len(own.marks) and start >= 0 and end <= gray.shape[1]
    if not is_trimmed or any(map(np.count_nonzero, added)):
        return [(part, None) for part in parts]
    return [(parts[0], own.between(start - columns.start, end - columns.start))]


def _without_leaders(ink: LineInk) -> list[tuple[int, int]]:
    """The inked stretches of a line, without dot leaders."""
    if len(ink.marks) < MIN_LEADER:
        return ink.marks
    starts = [start for start, _ in ink.marks]
    is_dot = np.maximum.reduceat(column_sums(ink.mask), starts) < 0.2 * ink.height
    kept = list(ink.marks)
    for first, end in reversed(spans(is_dot)):
        steps = [after - before for before, after in pairwise(starts[first:end])]
        if end - first >= MIN_LEADER and median(steps) < ink.height:
            # Arabic letters have as little ink in each column, but they rise and fall.
            heights = [cv2.boundingRect(ink.mask[:, a:b])[3] for a, b in ink.marks[first:end]]
            if median(heights) < TALLEST_DOT * ink.height:
                del kept[first:end]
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


def _cut_at_gutters(box: Box, sides: np.ndarray, ink: Pixels) -> list[Box]:
    """Cuts a line that runs through a gutter, however narrow, which the lines around it keep."""
    unit = box.height
    if box.width <= 5 * unit:
        return [box]
    left, top, right, _ = sides
    near = (np.abs(top - box.top) < 12 * unit) & (right - left > 8 * unit)
    left, right = left[near], right[near]
    for start in np.sort(left[(left > box.left + 3 * unit) & (left < box.right - 2 * unit)]):
        starts = left[np.abs(left - start) < unit / 2]
        if len(starts) < MIN_GUTTER_LINES:
            continue
        ends = right[(start - 1.5 * unit < right) & (right < start + unit / 2)]
        crossing = (left < start - unit) & (right > start + unit)
        if min(len(starts), len(ends)) < max(MIN_GUTTER_LINES, 1.5 * crossing.sum()):
            continue
        end, start = median(ends.tolist()), median(starts.tolist())
        gutter = Box(end, box.top, start, box.bottom).grown(0.2 * unit, -0.2 * unit)
        if ink[gutter.window].sum() < 0.3 * ink[box.window].mean() * gutter.area:
            rest = _cut_at_gutters(box._replace(left=start), sides, ink)
            return [box._replace(right=end), *rest]
    return [box]
