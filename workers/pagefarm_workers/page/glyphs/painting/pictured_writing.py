"""Finds the pictures on a digital page that are mostly writing, such as a pasted scan."""

import re

import cv2
import numpy as np

from pagefarm_workers.page.geometry import Box, Pixels, union
from pagefarm_workers.page.glyphs.view import View
from pagefarm_workers.page.model import Page

_LEAST_WIDTH = 300  # pixels, as is the next
_LEAST_HEIGHT = 20
_PAPER, _INK = 30, 60  # of 255, from the usual shade
_MOSTLY_PAPER = 0.55
_ZOOM = 0.6
_FEWEST_LETTERS = 25
_MORE_THAN_LABELS = 250
_FIGURE_CAPTION = re.compile(r"(?i)(fig(ure|\.)?|abbildung|图)\s*[A-Z]?\d")


def find_pictured_writing(page: Page, view: View) -> list[list[Box]]:
    """Groups of such pictures with none of the page's own text between them."""

    def is_clear(box: Box) -> bool:
        return sum(box.shared_area(line.box) for line in page.lines) < 0.01 * box.area

    body = page.box.grown(0, -0.2 * page.box.height)
    groups: list[list[Box]] = []
    for box in _whole_pictures(page.pictures):
        if box.width < _LEAST_WIDTH or box.height < _LEAST_HEIGHT or not is_clear(box):
            continue
        # A letterhead has a few words, and a diagram its labels.
        is_decoration = not body.holds(box) or box.area < 0.012 * body.area or is_figure(box, page)
        gray = view.gray(box, view.fitting_zoom(box, _ZOOM))
        if not is_writing(gray, _MORE_THAN_LABELS if is_decoration else _FEWEST_LETTERS):
            continue
        if groups and _is_next(box, groups[-1]) and is_clear(union([box, *groups[-1]])):
            groups[-1].append(box)
        else:
            groups.append([box])
    return groups


def is_figure(box: Box, page: Page) -> bool:
    near = (line for line in page.lines if box.grown(0, 4 * line.size).touches(line.box))
    return any(_FIGURE_CAPTION.match(line.text) for line in near)


def _is_next(box: Box, group: list[Box]) -> bool:
    return box.grown(0, 4 * _LEAST_HEIGHT).touches(union(group))


def _whole_pictures(pictures: list[Box]) -> list[Box]:
    """Joins the strips that printer drivers cut a picture into."""
    wholes: list[Box] = []
    for box in sorted(pictures, key=lambda box: (round(box.left), round(box.right), box.top)):
        last = wholes[-1] if wholes else None
        if (
            last
            and abs(last.left - box.left) + abs(last.right - box.right) < 2 > box.top - last.bottom
        ):
            wholes[-1] = union([last, box])
        else:
            wholes.append(box)
    return sorted(wholes, key=lambda box: box.top)


def is_paper(gray: Pixels) -> bool:
    """Whether most of the picture has one shade."""
    sample = gray[::4, ::4]
    return bool((abs(sample - np.median(sample)) < _PAPER).mean() >= _MOSTLY_PAPER)


def is_writing(gray: Pixels, fewest: int) -> bool:
    """Whether the picture is plain paper with rows of small marks, apart from straight rules."""
    if not is_paper(gray):
        return False
    ink = (cv2.absdiff(gray, np.full_like(gray, np.median(gray[::4, ::4]))) > _INK).view(np.uint8)
    rules = [
        cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(x, np.uint8)) for x in ((1, 45), (45, 1))
    ]
    if (
        cv2.countNonZero(cv2.erode(rules[0] | rules[1], np.ones((7, 7), np.uint8)))
        > 0.02 * ink.size
    ):
        return False  # bars, or the dark parts of a photograph
    ink &= ~cv2.dilate(rules[0] | rules[1], np.ones((3, 3), np.uint8))
    return _is_in_rows(ink, fewest) or _is_in_rows(cv2.transpose(ink), fewest)


def _is_in_rows(ink: Pixels, fewest: int) -> bool:
    heights = cv2.connectedComponentsWithStats(ink)[2][1:, cv2.CC_STAT_HEIGHT]
    heights = heights[(heights >= 4) & (heights <= 60)]
    if len(heights) < fewest:
        return False
    letter = round(float(np.median(heights)))
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, letter + 1), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    _, _, width, height, area = stats.T
    is_row = (width > 2 * height) & (height > 0.7 * letter) & (height < 3.5 * letter)
    is_row &= area > 0.35 * width * height
    return bool(is_row[labels[ink > 0]].mean() > 0.7)
