"""Finds a scan's check boxes and radio buttons, which OCR skips or takes for characters."""

import math
import re
from dataclasses import replace

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.pixels.ink import components, halved
from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box, Pixels, spans, union
from pagefarm_workers.page.lines import Line, Word, typical_size
from pagefarm_workers.page.marks.check_boxes import Surroundings, with_check_boxes
from pagefarm_workers.page.marks.looks import Look, look_of
from pagefarm_workers.page.marks.reading import Mark, read_marks
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import IDEOGRAPH

_SMALLEST, _LARGEST = 0.6, 2.4  # ems, as the side of a frame
_SMALLEST_RING = 0.8  # ems. A capital O is lower
_OVERFLOW = 1.8  # sides of a frame: how large it is with a tick that sticks out
_CLEARANCE = 0.2  # ems of paper beside a frame. Letters stand closer
_SIDE = 0.8  # of a frame's side, as the length of its straight part
_CAPITAL, _DESCENT = 0.72, 0.2  # ems
_DEEP = re.compile(r"[gjpqy()]")
_OVERLAP = 0.3  # of a box's width
# A letter counts only if it can't be a part of its word.
_LOOK_ALIKE = re.compile(
    r"[□☐☑☒■口囗区回図凶冈因\u3007○◎◉●⊙①\u00d7√✓]|(?<![A-Z])[ODX](?=[A-Z][a-z]|$)"
)


def with_scanned_boxes(lines: list[Line], ink: Pixels, rules: Rules) -> list[Line]:
    """`ink` is that of the upright page, without its rules."""
    if not lines:
        return lines
    size = typical_size(lines)
    found = {mark: blot for blot in _lone_blots(ink, size) if (mark := _mark(ink, blot, size))}
    if not found:
        return lines
    given = Surroundings(lines, rules)
    marks = [x for x in found if given.row_of(x.box) and not _is_ideograph(x.box, given)]
    around = Surroundings(_without(lines, [found[mark] for mark in marks], ink), rules)
    boxes, _ = read_marks([mark for mark in marks if not _is_letter(mark, around)], around)
    blots = {mark.box: blot for mark, blot in found.items()}
    return with_check_boxes(_without(lines, [blots[x.box] for x in boxes], ink), boxes, rules)


def _lone_blots(ink: Pixels, size: float) -> list[Box]:
    """Finds the blots of a box's size that have paper on both sides."""
    # At half the size, the letters of a word run together, and far fewer blots are traced.
    blots = 2 * components(halved(ink * np.uint8(255)))
    short, long = blots[:, 2:].min(axis=1), blots[:, 2:].max(axis=1)
    fits = (short > _SMALLEST * size) & (long < _OVERFLOW * np.minimum(short, _LARGEST * size))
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
    for box in filter(None, (blot, _square_in(ink, blot, size))):
        look = look_of(255 - 255 * np.ascontiguousarray(ink[box.window]), 255)
        if look and look.frame:
            is_sized = _SMALLEST < box.height / size < _LARGEST
            return Mark(box, _seen(look)) if is_sized else None
    return None


def _seen(look: Look) -> Look:
    """A scan has no white on black in a box: that is a heavy cross, or a box that was inked in."""
    return Look(look.frame, "other") if look.sign and look.ground is not None else look


def _square_in(ink: Pixels, blot: Box, size: float) -> Box | None:
    """Finds the frame in a blot whose tick sticks out of it, by its four straight sides."""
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


def _is_ideograph(box: Box, around: Surroundings) -> bool:
    """Several are a square, with or without a cross. One that follows another is writing."""
    words = (word for line in around.row_of(box) for word in line.words)
    held = (x.text for x in words if x.box.left < box.left - box.width / 2 < x.box.right)
    return any(IDEOGRAPH.search(text) and not set(text) & set("□☐☑☒") for text in held)


def _is_letter(mark: Mark, around: Surroundings) -> bool:
    """Whether it is too small for the text beside it, as an O or a D is."""
    least = _SMALLEST_RING if mark.look.frame == "round" else _SMALLEST
    sizes = [neighbour.line.size for neighbour in around.beside(mark.box) if neighbour]
    return bool(sizes) and mark.box.height < least * min(sizes)


def _without(lines: list[Line], boxes: list[Box], ink: Pixels) -> list[Line]:
    """Takes out what OCR has made of the boxes."""
    index, kept = index_of_boxes(boxes), []
    for line in lines:
        near = [x for x in index.near(line.box) if x.shared_height(line.box) > x.height / 2]
        words = line.words
        for box in near:
            words = [piece for word in words for piece in _beside(word, box)]
        if words:
            kept.append(line if words == line.words else _measured_anew(line, words, ink))
    return kept


def _beside(word: Word, box: Box) -> list[Word]:
    """Returns the parts of the word that lie left and right of the box."""
    text, (left, _, right, _) = word.text, word.box
    if word.box.shared_width(box) < _OVERLAP * min(box.width, word.box.width):
        return [word]
    before, after = (x if x > box.width / 2 else 0 for x in (box.left - left, right - box.right))
    if not before and not after:
        return []
    # Its characters are taken to be evenly spread, which is near enough to find a look-alike.
    share = before / (before + after)
    places = {math.floor(share * (len(text) - 1)), math.ceil(share * (len(text) - 1))}
    alike = [n for n in sorted(places) if _LOOK_ALIKE.match(text, n)]
    cut = alike[0] if alike else round(share * len(text))
    pieces = [
        (text[:cut], word.box._replace(right=box.left - 1)),
        (text[cut + bool(alike) :], word.box._replace(left=box.right + 1)),
    ]
    return [
        word._replace(text=x, box=place, parts=()) for x, place in pieces if x and place.width > 0
    ]


def _measured_anew(line: Line, words: list[Word], ink: Pixels) -> Line:
    """A box is higher than letters, so it has made the line's type seem too large."""
    fitted = []
    for word in words:
        left, top, width, height = cv2.boundingRect(ink[word.box.window])
        own = Box(left, top, left + width, top + height).moved(*word.box[:2])
        fitted.append(word._replace(box=own) if width else word)
    whole = union(word.box for word in fitted)
    level = [x._replace(box=x.box._replace(top=whole.top, bottom=whole.bottom)) for x in fitted]
    size = min(line.size, whole.height / (_CAPITAL + _DESCENT * bool(_DEEP.search(line.text))))
    return replace(line, words=level, size=size)
