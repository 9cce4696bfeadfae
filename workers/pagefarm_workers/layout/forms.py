"""Tells a form, whose frames and shades only arrange its questions, from tables and figures."""

from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Rules


def is_form(box: Box, lines: list[Line], rules: Rules, size: float) -> bool:
    """Whether the area has boxes to fill in, with most of its words outside them.

    A table with small boxes to tick is not a form.
    """
    inner = rules.within(box.grown(-size / 2, -size / 4))
    entries = _entry_boxes(inner, box.right - size / 4, size)
    index = index_of_boxes(entries)
    if len(entries) < 2 or sum(index.any_holds(line.box) for line in lines) > len(lines) / 2:
        return False
    verticals = [v for v in inner.vertical if v.shared_height(box) > 0.6 * box.height]
    return len(verticals) < 2 or sum(entry.width > 4 * size for entry in entries) >= 2


def _entry_boxes(rules: Rules, limit: float, size: float) -> list[Box]:
    """Finds input fields: low rectangles that end left of `limit`.

    A field's side ends at a corner, while a table cell's border runs on.
    """
    boxes = []
    for side in (v for v in rules.vertical if 0.6 * size < v.height < 5 * size):
        near = rules.horizontal_at(side.grown(size, size))
        starting = [rule for rule in near if abs(rule.left - side.x) < size / 4]
        ends = [rule for rule in starting for y in side[1::2] if abs(rule.y - y) < size / 4]
        if ends and (right := min(rule.right for rule in ends)) < limit:
            boxes.append(side._replace(right=right))
    return boxes
