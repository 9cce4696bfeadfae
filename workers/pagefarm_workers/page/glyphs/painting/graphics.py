"""Sorts what a PDF draws into rules and graphics."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import median

import cv2
import numpy as np

from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.glyphs.painting.drawings import THICKEST_RULE, Drawings
from pagefarm_workers.page.model import Rules

_BREAK = 7  # pixels between two pieces of one rule, or between the dots of a dotted one
_SHORTEST_RULE = 12
_STRIPE_ASPECT = 8  # its width to its height, at least
_STRIPE_GAP = 3.2  # times the usual height
_FEWEST_STRIPES = 3


@dataclass(frozen=True)
class DrawnGraphics:
    marks: list[tuple[Box, float]]
    """Each with the area of its ink."""
    areas: list[Box]
    """Fills and pictures, any of which may be only a background for text."""

    def ink_in(self, box: Box) -> float:
        return sum(ink * mark.share_in(box) for mark, ink in self._index.held_by(box))

    @cached_property
    def _index(self) -> BoxIndex[tuple[Box, float]]:
        return BoxIndex(self.marks, lambda mark: mark[0])

    def clusters(self, reach: float) -> list[Box]:
        if not self.marks:
            return []
        boxes = np.array([box for box, _ in self.marks])
        cell = max(reach / 2, boxes.max() / 1000)
        cells = (boxes / cell).astype(int).clip(0)
        grid = np.zeros(cells[:, [3, 2]].max(axis=0) + 2, np.uint8)
        for left, top, right, bottom in cells.tolist():
            grid[top : bottom + 2, left : right + 2] = 1
        labels = cv2.connectedComponents(grid)[1][cells[:, 1], cells[:, 0]]
        groups: dict[int, list[Box]] = {}
        for label, (box, _) in zip(labels.tolist(), self.marks, strict=True):
            groups.setdefault(label, []).append(box)
        return sorted(map(union, groups.values()))

    def shades(self, least: float) -> list[Box]:
        return [box for box in self.areas if min(box.width, box.height) >= least]

    def edited(self, added: list[Box], removed: list[Box]) -> "DrawnGraphics":
        marks = [*self.marks, *((box, box.area) for box in added)]
        gone = index_of_boxes(removed)
        kept = [(x, ink) for x, ink in marks if not gone.any_holds(x)]
        areas = [x for x in self.areas if not any(x.share_in(box) > 0.9 for box in gone.near(x))]
        return DrawnGraphics(kept, areas)


def graphics_of(drawings: Drawings, page: Box) -> DrawnGraphics:
    """A large filled shape counts as a fill, since it may be a background for text."""
    solid = [x for x, ink in drawings.shapes if ink >= x.area / 2 > 0.005 * page.area]
    fills = [box for box, _ in drawings.fills if box.area < 0.8 * page.area]
    marks = [(x, ink) for x, ink in drawings.shapes if not ink >= x.area / 2 > 0.005 * page.area]
    return DrawnGraphics(marks, [*drawings.pictures, *fills, *solid])


def rules_of(strokes: list[Box]) -> Rules:
    level = _joined([x for x in strokes if x.height <= THICKEST_RULE and x.width >= x.height - 1])
    upright = [x for x in strokes if x.width <= THICKEST_RULE and x.height >= x.width - 1]
    return Rules(level, [x.transposed() for x in _joined([x.transposed() for x in upright])])


def cell_edges(fills: list[tuple[Box, int]], verticals: list[Box]) -> list[Box]:
    """The sides of shaded cells and rows, which divide a table as rules do.

    Word processors shade each line of a cell again, so a fill inside one of its colour has no
    edges. Nor has a background drawn in pieces, where the page's own `verticals` divide it.
    """
    if not 1 < len(fills) < 3000:
        return []
    left, top, right, bottom = np.array([box for box, _ in fills]).T
    colours = np.array([colour for _, colour in fills])
    areas = (right - left) * (bottom - top)
    backgrounds = {
        colour: union(box for box, own in fills if own == colour).grown(-THICKEST_RULE, 0)
        for colour, count in Counter(colours.tolist()).items()
        if count > 8
    }
    bordered = {colour for colour, box in backgrounds.items() if sum(map(box.holds, verticals)) > 3}
    edges = []
    for box, colour in fills:
        alike = colours == colour
        is_stacked = (abs(top - box.bottom) < 3) | (abs(bottom - box.top) < 3)
        if colour in bordered and (alike & is_stacked).any():
            continue
        covers_width = (left <= box.left + 2) & (right >= box.right - 2)
        if (
            alike
            & covers_width
            & (top <= box.top + 2)
            & (bottom >= box.bottom - 2)
            & (areas > box.area)
        ).any():
            continue
        is_in_row = (abs(top - box.top) < 3) & (abs(bottom - box.bottom) < 3)
        has_next = (is_in_row & (abs(left - box.right) < THICKEST_RULE)).any()
        if has_next or (is_in_row & (abs(right - box.left) < THICKEST_RULE)).any():
            edges += [box._replace(bottom=box.top), box._replace(top=box.bottom)]
            edges += [box._replace(right=box.left), box._replace(left=box.right)]
    return edges


def stripe_edges(fills: list[tuple[Box, int]], rules: Rules) -> list[Box]:
    """The tops and bottoms of the bands that shade every other row of a table without rules."""
    alike = defaultdict(list)
    for box, colour in fills:
        if box.width > _STRIPE_ASPECT * box.height:
            alike[colour, round(box.left), round(box.right)].append(box)
    edges: list[Box] = []
    for boxes in alike.values():
        stacks = runs(sorted(boxes, key=lambda x: x.top), lambda a, b: b.top - a.bottom < _BREAK)
        bands = [*map(union, stacks)]
        reach = _STRIPE_GAP * median(band.height for band in bands)
        for stripes in runs(bands, partial(_are_near, reach)):
            whole = union(stripes).grown(0, _BREAK)
            if len(stripes) >= _FEWEST_STRIPES and not rules.horizontal_at(whole):
                edges += (x._replace(top=y, bottom=y) for x in stripes for y in (x.top, x.bottom))
    return edges


def _are_near(reach: float, upper: Box, lower: Box) -> bool:
    return lower.top - upper.bottom < reach


def _joined(pieces: list[Box]) -> list[Box]:
    """Joins the pieces of horizontal rules. They come back from top to bottom."""
    rules = []
    for level in runs(sorted(pieces, key=lambda x: x.y), lambda a, b: b.y - a.y < 2.5):
        whole, *others = sorted(level)
        for piece in others:
            if piece.left > whole.right + _BREAK:
                rules.append(whole)
                whole = piece
            elif piece.right > whole.right:
                whole = Box(whole.left, piece.top, piece.right, piece.bottom)
        rules.append(whole)
    return [
        rule.grown(0, 0.5 * (rule.height < 1)) for rule in rules if rule.width >= _SHORTEST_RULE
    ]
