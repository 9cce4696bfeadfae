"""Takes out of a scan's lines what OCR has made of its check boxes."""

import math
import re
from dataclasses import replace

import cv2

from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box, Pixels, union
from pagefarm_workers.page.lines import Line, Word

_CAPITAL, _DESCENT = 0.72, 0.2  # ems
_DEEP = re.compile(r"[gjpqy()]")
_OVERLAP = 0.3  # of a box's width
# A letter counts only if it can't be a part of its word.
_LOOK_ALIKE = re.compile(
    r"[□☐☑☒■口囗区回図凶冈因\u3007○◎◉●⊙①\u00d7√✓]|^[\u4e00-\u9fff](?=[A-Za-z])"
    r"|(?<![A-Z])[ODX](?=[A-Z][a-z]|$)"
)
_SEAM = re.compile(r"(?<=[a-z?:.,])[A-Z]")


def without_boxes(lines: list[Line], boxes: list[Box], ink: Pixels) -> list[Line]:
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
    cut = round(share * len(text))
    seams = [n for n in (cut, cut + 1, cut - 1) if before and after and _SEAM.match(text, n)]
    cut = next(iter(alike + seams), cut)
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
