"""Makes words of what a digital page draws among its text: bullets, check boxes and icons."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box, Pixels, union
from pagefarm_workers.page.glyphs.characters import Glyphs
from pagefarm_workers.page.glyphs.painting.bullets import with_drawn_bullets
from pagefarm_workers.page.glyphs.painting.drawings import (
    LARGEST_TILE,
    SMALLEST_TILE,
    THICKEST_RULE,
    Drawings,
)
from pagefarm_workers.page.glyphs.view import View
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.marks.blanks import with_blanks_filled, with_values_level
from pagefarm_workers.page.marks.check_boxes import (
    LEVEL,
    TICK_MARK,
    Surroundings,
    with_check_boxes,
    with_icons,
)
from pagefarm_workers.page.marks.looks import INK, look_of
from pagefarm_workers.page.marks.reading import Mark, read_marks
from pagefarm_workers.page.marks.typed import typed_boxes
from pagefarm_workers.page.model import Rules

_SMALLEST, _LARGEST = 0.55, 2.6  # ems. A bullet is smaller
_TOUCHING = 0.1  # ems
_MOSTLY = 0.7  # of the tiles of one size
_MOST_TILES = 3000
_FEW_TILES = 30  # more are cut from one picture
_JOINT = 2  # pixels
_ALL_BUT = 0.95  # of a rule
_ZOOM = 1.5
_GAP, _MARGIN = 1.5, 4  # pixels beside a mark: the paper between the two must be clear


def with_marks(
    lines: list[Line], drawings: Drawings, rules: Rules
) -> tuple[list[Line], Drawings, Rules]:
    """Returns the lines with those words, and the rest without what has become a word."""
    lines, typed = typed_boxes(with_values_level(with_blanks_filled(lines)), drawings.tiles)
    tiles = _beside_text(_frames_first(drawings), lines)
    if not (typed or tiles or drawings.fields):
        return with_drawn_bullets(lines, drawings), drawings, rules
    around, known = Surroundings(lines, rules), index_of_boxes(x.box for x in drawings.fields)
    boxes = [*drawings.fields, *(x for x in typed if not _meets(x.box, known))]
    known.items += (x.box for x in typed)
    drawn, icons = read_marks(_marks(_distinct(tiles, known), drawings.view, around), around)
    boxes += drawn
    lines = with_check_boxes(with_icons(lines, icons, rules), boxes, rules)
    read = index_of_boxes(
        box.grown(2, 2) for box in [x.box for x in boxes] + [x.box for x in icons]
    )

    def stays(box: Box) -> bool:
        return max(box.width, box.height) > LARGEST_TILE or not read.any_holds(box)

    if read.items:
        drawings = replace(
            drawings,
            shapes=[x for x in drawings.shapes if stays(x[0])],
            fills=[x for x in drawings.fills if stays(x[0])],
            glyph_like=[x for x in drawings.glyph_like if stays(x[0])],
            pictures=[*filter(stays, drawings.pictures)],
        )
        rules = Rules(
            *(
                [x for x in own if not _is_side(x, read)]
                for own in (rules.horizontal, rules.vertical)
            )
        )
    return with_drawn_bullets(lines, drawings), drawings, rules


def with_values_after_blanks(glyphs: Glyphs) -> Glyphs:
    """Moves to the end the letters that pdfium has sorted in among the underscores under them."""
    blanks = np.flatnonzero(glyphs.codes == ord("_"))
    (left, _, right, _), sizes = glyphs.boxes[blanks].T, glyphs.sizes[blanks[1:]]
    is_next = abs(left[1:] - right[:-1]) < _TOUCHING * sizes
    is_next &= np.diff(glyphs.origins[blanks, 1]) == 0
    is_value = np.zeros(len(glyphs), bool)
    for n in np.flatnonzero(is_next & (np.diff(blanks) > 1)).tolist():
        is_value[blanks[n] + 1 : blanks[n + 1]] = True
    return glyphs[np.argsort(is_value, kind="stable")] if is_value.any() else glyphs


def _is_side(rule: Box, boxes: BoxIndex[Box]) -> bool:
    """Whether the rule is only the side of a box, or of several that touch."""
    return sum(rule.share_in(box) for box in boxes.near(rule)) > _ALL_BUT


def _frames_first(drawings: Drawings) -> list[Box]:
    """Lists the tiles, each box before what is drawn in it and any tick that sticks out of it."""

    def middle(box: Box) -> tuple[int, int]:
        return round(box.x), round(box.y)

    squares = _ruled_squares(drawings.strokes)
    frames = {*map(middle, squares)}
    return sorted(
        [*squares, *drawings.tiles, *_pairs(drawings)],
        key=lambda x: (middle(x) not in frames, -x.area),
    )


def _pairs(drawings: Drawings) -> list[Box]:
    """Finds the ticks whose two strokes are drawn one after the other: a short one, then a long."""
    return [
        union([short, long])
        for (short, _), (long, _) in pairwise(drawings.shapes)
        if short.height < long.height < LARGEST_TILE
        and abs(short.bottom - long.bottom) < _JOINT
        and short.left < long.left < short.right < long.x
    ]


def _ruled_squares(strokes: list[Box]) -> list[Box]:
    """Finds the boxes whose sides are drawn one by one, by their tops and bottoms."""
    stacks = defaultdict(list)
    for stroke in strokes:
        left, top, right, bottom = stroke
        if SMALLEST_TILE <= right - left <= LARGEST_TILE and bottom - top < THICKEST_RULE:
            stacks[round((left + right) / 4)].append(stroke)
    pairs = (x for stack in stacks.values() for x in pairwise(sorted(stack, key=lambda x: x.top)))
    boxes = (union(pair) for pair in pairs if abs(pair[0].width - pair[1].width) < 2)
    return [box for box in boxes if abs(box.width - box.height) < 0.3 * box.width]


def _beside_text(tiles: list[Box], lines: list[Line]) -> list[Box]:
    """Keeps the tiles that are level with text of their size, if most of that size are."""
    if not tiles or not lines or len(tiles) > _MOST_TILES:
        return []
    levels, sizes = np.array(sorted((line.box.y, line.size) for line in lines)).T
    _, tops, _, bottoms = np.array(tiles).T
    middles, heights = (tops + bottoms) / 2, bottoms - tops
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, middles)
    ems = sizes[nearest]
    fits = abs(levels[nearest] - middles) < LEVEL * np.maximum(ems, heights)
    fits &= (heights > _SMALLEST * np.minimum(ems, np.median(sizes))) & (heights < _LARGEST * ems)
    kinds = heights.round().astype(int)
    fits &= (np.bincount(kinds, fits) >= _MOSTLY * np.bincount(kinds))[kinds]
    return [tile for tile, is_kept in zip(tiles, fits.tolist(), strict=True) if is_kept]


def _meets(box: Box, others: BoxIndex[Box]) -> bool:
    return any(other.holds(box) or box.holds(other) for other in others.near(box))


def _distinct(tiles: list[Box], known: BoxIndex[Box]) -> list[Box]:
    """Keeps the first of tiles that lie on each other, and adds it to `known`."""
    first = len(known.items)
    for tile in tiles:
        if not _meets(tile, known):
            known.items.append(tile)
    return known.items[first:]


def _marks(tiles: list[Box], view: View, around: Surroundings) -> list[Mark]:
    tiles = [x for x in tiles if all(TICK_MARK.fullmatch(w.text) for w in around.words_in(x))]
    places = [tile.grown(_MARGIN, 1) for tile in tiles]
    if len(tiles) > _FEW_TILES:
        whole = union(places)
        zoom = view.fitting_zoom(whole, _ZOOM)
        gray = view.gray(whole, zoom)
        pictures = [gray[x.moved(-whole.left, -whole.top).scaled(zoom).window] for x in places]
    else:
        zoom, pictures = _ZOOM, [view.gray(place, _ZOOM) for place in places]
    is_mirrored = np.linalg.det(view.matrix[:, :2]) > 0
    marks = []
    for tile, picture in zip(tiles, pictures, strict=True):
        picture = np.ascontiguousarray(picture[:, ::-1]) if is_mirrored else picture
        strip = max(round((_MARGIN - _GAP) * zoom), 1)
        if (paper := _paper_beside(picture, strip)) is not None and (
            look := look_of(np.ascontiguousarray(picture[:, strip:-strip]), paper)
        ):
            marks.append(Mark(tile, look))
    return marks


def _paper_beside(picture: Pixels, strip: int) -> int | None:
    """None if the mark is part of something larger. A tick may stick out at the top right."""
    if picture.shape[1] <= 2 * strip:
        return None
    left, right = picture[:, :strip], picture[len(picture) // 2 :, -strip:]
    paper = int(np.median(np.concatenate([left, right])))
    # A cell's wall may run close by, from top to bottom.
    are_clear = (np.ptp(side, axis=0).max() <= INK for side in (left, right))
    return paper if all(are_clear) else None
