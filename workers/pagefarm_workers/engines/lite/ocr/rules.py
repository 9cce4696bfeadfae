"""Finds the straight rules of tables and frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from pagefarm_workers.engines.geometry import Box, Pixels, union
from pagefarm_workers.engines.lite.ocr.ink import blot_boxes, paper_of

CONTRAST = 32
FRINGE = 2


@dataclass(frozen=True)
class Rules:
    across: list[Box]
    down: list[Box]

    def within(self, box: Box) -> "Rules":
        return Rules(
            [rule for rule in self.across if box.touches(rule)],
            [rule for rule in self.down if box.touches(rule)],
        )


def lift_rules(gray: Pixels, text: list[Box], unit: float) -> tuple[Rules, Pixels]:
    """The rules, and the page without them: beside a number, a rule would be read as a 1."""
    reach = 2 * round(0.2 * unit) + 3
    paper = paper_of(gray, reach)
    marks = (cv2.subtract(paper, gray) > CONTRAST).view(np.uint8)
    across, across_mask = _level_rules(marks, text, 3 * unit, unit)
    turned_text = [box.transposed() for box in text]
    down, down_mask = _level_rules(cv2.transpose(marks), turned_text, 1.8 * unit, unit)
    mask = cv2.dilate(across_mask | cv2.transpose(down_mask), np.ones((2, 2), np.uint8))
    return Rules(across, [rule.transposed() for rule in down]), np.where(mask, paper, gray)


def _level_rules(
    marks: Pixels, text: list[Box], length: float, unit: float
) -> tuple[list[Box], Pixels]:
    kernel = np.ones((1, round(length) | 1), np.uint8)
    # Thickened first, so that a thin rule that steps by a pixel stays whole.
    thick = cv2.dilate(marks, np.ones((2, 1), np.uint8))
    long = cv2.morphologyEx(thick, cv2.MORPH_OPEN, kernel, borderValue=0)
    lefts, tops, rights, bottoms = np.array(text).reshape(-1, 4).T
    pieces, mask = [], np.zeros_like(marks)
    for piece in blot_boxes(long):
        inside = np.minimum(rights, piece.right) - np.maximum(lefts, piece.left)
        inside = inside[(tops <= piece.y) & (piece.y <= bottoms)]
        if inside.max(initial=0) > 0.85 * piece.width:
            continue  # a stroke of a large letter, an underline, or letters that run together
        drawn = np.count_nonzero(long[piece.window])
        solid = np.count_nonzero(marks[piece.window])
        if drawn < 0.5 * unit * piece.width and solid >= 0.9 * piece.width:
            pieces.append(piece)
            around = piece.grown(2, 2 * FRINGE).window
            mask[around] |= _with_fringe(long[around], marks[around])
    return _joined(pieces, unit), mask


def _with_fringe(rule: Pixels, marks: Pixels) -> Pixels:
    """A rule's marks and its ragged edge, but not the letters that touch it."""
    reach = np.ones((2 * FRINGE + 1, 3), np.uint8)
    near = cv2.dilate(rule, reach)
    letters = cv2.dilate(marks & (1 - near), reach)
    wiped: Pixels = marks & (rule | (near & (1 - letters)))
    return wiped


def _joined(pieces: list[Box], unit: float) -> list[Box]:
    """Mends the breaks that scanning leaves in a rule."""
    rules: list[Box] = []
    for piece in pieces:
        reach = piece.grown(0.6 * unit, 0.1 * unit)
        for index, rule in enumerate(rules):
            if reach.touches(rule):
                rules[index] = union([rule, piece])
                break
        else:
            rules.append(piece)
    return sorted(rules, key=lambda rule: rule.y)
