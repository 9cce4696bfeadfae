"""Puts the shapes of a slide in reading order, by cutting it along its empty strips."""

from collections.abc import Iterator
from typing import NamedTuple

from pagefarm_workers.engines.office.slides.shapes import Shape
from pagefarm_workers.page.geometry import Box

_MOST_SLACK = 0.02  # of the slide: how far a shape's empty edge may reach into its neighbour
_SLACK_SHARE = 0.25  # of the shape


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
    parts = rows if len(rows) > 1 else _strips(placed, is_across=False)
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
