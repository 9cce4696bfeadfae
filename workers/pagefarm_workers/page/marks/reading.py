"""Decides which small marks are check boxes or icons, and not a legend's keys or a plot's points.

Marks of one kind and size are judged together.
"""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from pagefarm_workers.page.geometry import Box, runs
from pagefarm_workers.page.lines import Word
from pagefarm_workers.page.marks.check_boxes import CheckBox, Surroundings
from pagefarm_workers.page.marks.looks import Look

_ICONS = {"tick": "✓", "cross": "✗"}
_LIKE_SIZES = 1.2  # the ratio of two marks' sizes
_MOSTLY = 0.7  # of a group
_BLACK = 70  # of 255
_COLUMN = 4  # pixels between the middles of marks that line up


class Mark(NamedTuple):
    box: Box
    look: Look

    @property
    def is_empty(self) -> bool:
        return self.look.sign is None and self.look.ground is None

    @property
    def is_key(self) -> bool:
        """Whether it is plainly filled or hatched, as the key of a legend is."""
        return self.look.sign in (None, "pattern") and not self.is_empty


def read_marks(marks: list[Mark], around: Surroundings) -> tuple[list[CheckBox], list[Word]]:
    """Returns the check boxes, and the ticks and crosses that stand for themselves."""
    boxes: list[CheckBox] = []
    placed = _placed(marks, around)

    def if_placed(group: list[Mark]) -> list[Mark]:
        own = [mark for mark in group if mark in placed]
        return own if len(own) >= _MOSTLY * len(group) else []

    icons = [mark for mark in marks if not mark.look.frame]
    framed = sorted((x for x in marks if x.look.frame), key=lambda x: (x.look.frame, x.box.height))
    for _, of_frame in groupby(framed, lambda mark: mark.look.frame):
        for group in runs(of_frame, lambda a, b: b.box.height < _LIKE_SIZES * a.box.height):
            if _are_icons(group, around):
                icons += (mark for mark in group if mark.look.sign in _ICONS)
            else:
                boxes += _check_boxes(if_placed(group), around)
    icons = if_placed(icons)
    # A lone cross may be a button that closes something, or a sign of multiplication.
    if len(icons) == 1 and icons[0].look.sign == "cross":
        icons = []
    return boxes, [Word(_ICONS[str(mark.look.sign)], mark.box) for mark in icons]


def _are_icons(group: list[Mark], around: Surroundings) -> bool:
    """A cross on a solid ground or in a ring means no, while a cross in a box means yes."""
    if any(mark.is_empty for mark in group):
        return False
    if group[0].look.frame == "round":
        return True
    solid = [mark for mark in group if mark.look.ground is not None and mark.look.sign in _ICONS]
    return any(x.look.sign == "cross" or not around.has_label_on_right(x.box) for x in solid)


def _placed(marks: list[Mark], around: Surroundings) -> set[Mark]:
    """Returns the marks that have a label or a cell, or line up with another."""
    columns = Counter(round(mark.box.x / _COLUMN) for mark in marks)
    rows = Counter(round(2 * mark.box.y) for mark in marks)

    def is_placed(box: Box) -> bool:
        column = round(box.x / _COLUMN)
        is_in_column = columns[column - 1] + columns[column] + columns[column + 1] > 1
        is_in_line = is_in_column or rows[round(2 * box.y)] > 1
        return is_in_line or around.has_label(box) or around.is_in_a_cell(box)

    return {mark for mark in marks if is_placed(mark.box)}


def _check_boxes(group: list[Mark], around: Surroundings) -> list[CheckBox]:
    empty = [mark for mark in group if mark.is_empty]
    keys = [mark for mark in group if mark.is_key]
    signs = ("tick", "cross", "dot", "other") if empty else ("tick", "cross")
    ticked = [mark for mark in group if mark.look.sign in signs]
    are_black = all(x.look.ground is not None and x.look.ground < _BLACK for x in keys)
    if are_black and len(empty) > 1:  # they are ticked by being filled in
        ticked += keys
    elif keys and not any(mark.look.sign in _ICONS for mark in ticked):
        return []
    if not ticked and not _is_blank_form(empty, around):
        return []
    return [CheckBox(mark.box, not mark.is_empty) for mark in (*empty, *ticked)]


def _is_blank_form(empty: list[Mark], around: Surroundings) -> bool:
    """A box that ends a proof has no label after it, and a ring alone may be a letter."""
    if not empty or (empty[0].look.frame == "round" and len(empty) < 2):
        return False
    shares_row = len({round(mark.box.y / _COLUMN) for mark in empty}) < len(empty)
    return shares_row or any(
        around.has_label_on_right(mark.box) or around.is_in_a_cell(mark.box) for mark in empty
    )
