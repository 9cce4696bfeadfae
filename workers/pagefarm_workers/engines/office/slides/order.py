"""Puts the shapes of a slide in reading order, by cutting it along its empty strips."""

from collections.abc import Iterator
from typing import NamedTuple

from pagefarm_core.model.blocks import Paragraph
from pagefarm_workers.engines.office.slides.shapes import Shape
from pagefarm_workers.page.geometry import Box

_MOST_SLACK = 0.02  # of the slide: how far a shape's empty edge may reach into its neighbour
_SLACK_SHARE = 0.25  # of the shape
_LONGEST_SUBHEADING = 5  # words, if it is not bold


class _Placed(NamedTuple):
    core: Box
    shape: Shape


def in_reading_order(shapes: list[Shape]) -> list[Shape]:
    """The title comes first, and shapes with no place come last."""
    titles = [shape for shape in shapes if shape.is_title]
    others = [shape for shape in shapes if not shape.is_title]
    placed = [_Placed(_core(shape.box), shape) for shape in others if shape.box]
    return [*titles, *_ordered(placed), *(shape for shape in others if not shape.box)]


def _core(box: Box) -> Box:
    return box.grown(*(-min(_MOST_SLACK, _SLACK_SHARE * side) for side in (box.width, box.height)))


def _ordered(placed: list[_Placed]) -> Iterator[Shape]:
    rows = _strips(placed, is_across=True)
    parts = [part for group in _under_subheadings(rows) for part in _columns_or_rows(group)]
    if len(parts) > 1:
        for part in parts:
            yield from _ordered(part)
    else:
        yield from (x.shape for x in sorted(placed, key=lambda x: (x.core.top, x.core.left)))


def _strips(placed: list[_Placed], is_across: bool) -> list[list[_Placed]]:
    """Splits the shapes into rows, or into columns, wherever no shape lies across the cut."""
    strips: list[list[_Placed]] = []
    reach = 0.0
    for each in sorted(placed, key=lambda each: each.core[is_across]):
        start, end = each.core[is_across], each.core[is_across + 2]
        if not strips or start >= reach:
            strips.append([])
            reach = end
        strips[-1].append(each)
        reach = max(reach, end)
    return strips


def _under_subheadings(rows: list[list[_Placed]]) -> Iterator[list[list[_Placed]]]:
    """Groups a row of shapes that look alike with the rows that stand in its columns.

    A row of a label and its value doesn't look alike, and so is read across.
    """
    group: list[list[_Placed]] = []
    heads, columns = None, 0
    for row in rows:
        own = _strips(row, is_across=False)
        looks = {_look(min(column, key=lambda x: x.core.top).shape) for column in own}
        stands_under = heads and len(_strips(group[0] + row, is_across=False)) == columns
        if stands_under and looks != heads:
            group.append(row)
            continue
        if group:
            yield group
        group, columns = [row], len(own)
        heads = looks if len(looks) == 1 and columns > 1 else None
    yield group


def _columns_or_rows(rows: list[list[_Placed]]) -> list[list[_Placed]]:
    columns = _strips([each for row in rows for each in row], is_across=False)
    return columns if len(columns) > 1 else rows


def _look(shape: Shape) -> tuple[object, ...]:
    first, *rest = shape.blocks
    if not (isinstance(first, Paragraph) and first.evidence):
        return (first.type,)
    is_short = first.evidence.bold or len(first.text.split()) <= _LONGEST_SUBHEADING
    return first.evidence.size, first.evidence.bold, is_short and not rest
