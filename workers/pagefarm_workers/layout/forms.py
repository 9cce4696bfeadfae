"""Tells a form, whose frames and shades only arrange its questions, from tables and figures."""

from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Rules

# In ems.
LOWEST_FIELD, HIGHEST_FIELD = 0.6, 5
WIDE_FIELD = 4  # a narrower one may be a box to tick
CORNER = 0.25  # between the ends of two rules that meet
TALL_RULE = 0.6  # of the area's height


def is_form(box: Box, lines: list[Line], rules: Rules, size: float) -> bool:
    """Whether the area has boxes to fill in, with most of its words outside them.

    A table with small boxes to tick is not a form.
    """
    inner = rules.within(box.grown(-size / 2, -CORNER * size))
    entries = _entry_boxes(inner, box.right - CORNER * size, size)
    index = index_of_boxes(entries)
    if len(entries) < 2 or sum(index.any_holds(line.box) for line in lines) > len(lines) / 2:
        return False
    verticals = [v for v in inner.vertical if v.shared_height(box) > TALL_RULE * box.height]
    return len(verticals) < 2 or sum(entry.width > WIDE_FIELD * size for entry in entries) >= 2


def _entry_boxes(rules: Rules, limit: float, size: float) -> list[Box]:
    """Finds input fields: low rectangles that end left of `limit`.

    A field's side ends at a corner, while a table cell's border runs on.
    """
    boxes = []
    for side in (v for v in rules.vertical if LOWEST_FIELD < v.height / size < HIGHEST_FIELD):
        near = rules.horizontal_at(side.grown(size, size))
        starting = [rule for rule in near if abs(rule.left - side.x) < CORNER * size]
        ends = [rule for rule in starting for y in side[1::2] if abs(rule.y - y) < CORNER * size]
        if ends and (right := min(rule.right for rule in ends)) < limit:
            boxes.append(side._replace(right=right))
    return boxes
