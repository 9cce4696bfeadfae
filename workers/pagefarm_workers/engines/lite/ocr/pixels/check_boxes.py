"""Finds a scan's check boxes, radio buttons and ticks, which OCR skips or takes for characters."""

import re

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.pixels.ink import components, halved
from pagefarm_workers.engines.lite.ocr.pixels.misread_boxes import without_boxes
from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box, Pixels, spans
from pagefarm_workers.page.lines import Line, Word, typical_size
from pagefarm_workers.page.marks.check_boxes import (
    CheckBox,
    Surroundings,
    with_check_boxes,
    with_icons,
)
from pagefarm_workers.page.marks.looks import Look, look_of
from pagefarm_workers.page.marks.reading import Mark, read_marks
from pagefarm_workers.page.marks.typed import typed_boxes
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import IDEOGRAPH

_SMALLEST, _LARGEST = 0.6, 2.4  # ems, as the side of a frame
_SMALLEST_ICON = 0.45  # ems
_SMALLEST_RING = 0.8  # ems. A capital O is lower
_OVERFLOW = 1.8  # sides of a frame: how large it is with a tick that sticks out
_CLEARANCE = 0.2  # ems of paper beside a frame. Letters stand closer
_SIDE = 0.8  # of a frame's side, as the length of its straight part
_TRACED = 0.93  # of an empty box's outline, that another box of its column must have ink on
_COLUMN = 3  # pixels
_DARK = 0.55  # of an area, as the ink in a picture or a bar
_STRAY_INK = 0.2  # of the paper just outside a frame
_NUMBERED = re.compile(r"[A-Z]?[1-9]\d?|[A-CE-HK-NPR-U]")
_SURE = 0.9  # as a probability
_LABEL_GAP = 3  # ems
_ICON_GAP = 1  # ems of paper beside a tick or a cross. A letter has less
_INSIDE = 0.25  # of a frame's side, from its edge
_TICK_INK = 0.08  # of that inside


def with_scanned_boxes(lines: list[Line], ink: Pixels, rules: Rules) -> list[Line]:
    """`ink` is that of the upright page, without its rules."""
    if not lines:
        return lines
    size = typical_size(lines)
    marks = {mark: blot for blot in _lone_blots(ink, size) if (mark := _mark(ink, blot, size))}
    icons = _icons([mark for mark in marks if _may_be_icon(mark.look)], lines, rules)
    taken = [icon.box for icon in icons]
    lines = with_icons(without_boxes(lines, taken, ink), icons, rules) if icons else lines
    found = {
        Mark(box, _seen(look)): blot
        for (box, look), blot in marks.items()
        if look.frame and box not in taken
    }
    boxes = _believed(found, lines, ink, rules) if found else []
    boxes += _in_their_columns(boxes, lines, ink)
    blots = {mark.box: blot for mark, blot in found.items()}
    lines = without_boxes(lines, [blots.get(x.box, x.box) for x in boxes], ink) if boxes else lines
    lines, typed = typed_boxes(lines, [])
    return with_check_boxes(lines, boxes + typed, rules)


def _may_be_icon(look: Look) -> bool:
    is_on_disc = look.frame == "round" and look.ground is not None
    return look.sign in ("tick", "cross") and (is_on_disc or not look.frame)


def _icons(marks: list[Mark], lines: list[Line], rules: Rules) -> list[Word]:
    """Returns the ticks that stand by themselves in a row of text, and the crosses among them."""
    if not any(mark.look.sign == "tick" for mark in marks):
        return []
    around = Surroundings(lines, rules)
    alone = [
        mark
        for mark in marks
        if around.row_of(mark.box)
        and not any(x and x.gap < _ICON_GAP for x in around.beside(mark.box))
        and all(len(word.text) == 1 for word in around.words_in(mark.box))
    ]
    return read_marks(alone, around)[1] if any(x.look.sign == "tick" for x in alone) else []


def _believed(
    found: dict[Mark, Box], lines: list[Line], ink: Pixels, rules: Rules
) -> list[CheckBox]:
    """`found` has each mark's blot."""
    given = Surroundings(lines, rules)
    marks = [x for x in found if given.row_of(x.box) and not _is_writing(x.box, given)]
    around = Surroundings(without_boxes(lines, [found[mark] for mark in marks], ink), rules)
    return read_marks([mark for mark in marks if not _is_letter(mark, around)], around)[0]


def _in_their_columns(boxes: list[CheckBox], lines: list[Line], ink: Pixels) -> list[CheckBox]:
    """Finds the boxes whose shape a tick has spoilt, by the outline of an empty one in line."""
    models = {
        (round(box.left / _COLUMN), round(box.width / _COLUMN)): box
        for box, is_ticked in boxes
        if not is_ticked
    }
    known, found = index_of_boxes(each.box for each in boxes), []
    for model in models.values():
        for line in lines:
            place = model.moved(0, round(line.box.y - model.y))
            starts_there = -model.width < line.box.left - model.left
            if not starts_there or line.box.left - model.right > _LABEL_GAP * line.size:
                continue
            if not any(map(place.touches, known.near(place))) and (
                box := _traced(model, place, ink)
            ):
                inside = ink[box.grown(-_INSIDE * box.width, -_INSIDE * box.height).window]
                found.append(CheckBox(box, bool(inside.mean() > _TICK_INK)))
                known.items.append(box)
    return found


def _traced(model: Box, place: Box, ink: Pixels) -> Box | None:
    """Returns the box near `place` that has ink all along the model's outline."""
    outline, around = ink[model.window], place.grown(4, round(place.height / 3))
    area = ink[around.window]
    if area.shape != (around.height, around.width) or area.mean() > _DARK:
        return None
    thick = cv2.dilate(area, np.ones((2, 2), np.uint8))
    _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(thick, outline, cv2.TM_CCORR))
    box = Box(0, 0, model.width, model.height).moved(around.left + x, around.top + y)
    near, far = box.grown(2, 2), box.grown(4, 4)
    outside = np.count_nonzero(ink[far.window]) - np.count_nonzero(ink[near.window])
    is_clear = outside < _STRAY_INK * (far.area - near.area)
    return box if is_clear and best > _TRACED * np.count_nonzero(outline) else None


def _lone_blots(ink: Pixels, size: float) -> list[Box]:
    """Finds the blots of a box's size that have paper on both sides."""
    # At half the size, the letters of a word run together, and far fewer blots are traced.
    blots = 2 * components(halved(ink * np.uint8(255)))
    short, long = blots[:, 2:].min(axis=1), blots[:, 2:].max(axis=1)
    fits = (short > _SMALLEST_ICON * size) & (long < _OVERFLOW * np.minimum(short, _LARGEST * size))
    reach, found = max(round(_CLEARANCE * size), 2), []
    for left, top, width, height in blots[fits].tolist():
        rows, right = ink[top + height // 3 : top + height], left + width
        beside = rows[:, max(left - reach, 0) : left], rows[:, right : right + reach]
        if all(np.count_nonzero(side) < reach for side in beside):
            x, y, width, height = cv2.boundingRect(ink[top : top + height, left:right])
            found.append(Box(x, y, x + width, y + height).moved(left, top))
    return found


def _mark(ink: Pixels, blot: Box, size: float) -> Mark | None:
    own = ink[blot.window]
    if not (own.any(axis=0).all() and own.any(axis=1).all()):  # it is several letters
        return None
    bare = None
    for box in filter(None, (blot, _square_in(ink, blot, size))):
        look = look_of(255 - 255 * np.ascontiguousarray(ink[box.window]), 255)
        if look and look.frame:
            is_sized = _SMALLEST < box.height / size < _LARGEST
            return Mark(box, look) if is_sized else None
        if look and box is blot:
            bare = Mark(blot, look)
    return bare


def _seen(look: Look) -> Look:
    """A scan has no white on black in a box: that is a heavy cross, or a box that was inked in."""
    return Look(look.frame, "other") if look.sign and look.ground is not None else look


def _square_in(ink: Pixels, blot: Box, size: float) -> Box | None:
    """Finds the frame in a blot whose tick sticks out of it, by its four straight sides."""
    if min(blot.width, blot.height) <= _SMALLEST * size:  # as most letters and digits are
        return None
    thick = cv2.dilate(ink[blot.window], np.ones((2, 2), np.uint8))
    length = round(_SIDE * max(_SMALLEST * size, min(blot.width, blot.height) / _OVERFLOW))
    rows, columns = (
        spans(cv2.erode(x, np.ones((1, length), np.uint8), borderValue=0).any(axis=1))
        for x in (thick, cv2.transpose(thick))
    )
    if len(rows) < 2 or len(columns) < 2:
        return None
    box = Box(columns[0][0], rows[0][0], columns[-1][1], rows[-1][1]).moved(blot.left, blot.top)
    return box if min(box.width, box.height) > _SMALLEST * size else None


def _is_writing(box: Box, around: Surroundings) -> bool:
    """Whether it is a number in a frame, or one of the ideographs that look like a box."""
    if any(_NUMBERED.fullmatch(x.text) and x.confidence > _SURE for x in around.words_in(box)):
        return True
    words = (word for line in around.row_of(box) for word in line.words)
    held = (x.text for x in words if x.box.left < box.left - box.width / 2 < x.box.right)
    return any(IDEOGRAPH.search(text) and not set(text) & set("□☐☑☒") for text in held)


def _is_letter(mark: Mark, around: Surroundings) -> bool:
    """Whether it is too small for the text beside it, as an O or a D is."""
    least = _SMALLEST_RING if mark.look.frame == "round" else _SMALLEST
    sizes = [neighbour.line.size for neighbour in around.beside(mark.box) if neighbour]
    return bool(sizes) and mark.box.height < least * min(sizes)
