"""Finds the figures that only their captions give away, such as drawings of straight lines."""

import re
from collections.abc import Iterator

from pagefarm_workers.layout.pictures.diagrams import NARROWEST
from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.wording import CAPTION

# In ems.
FIRST_GAP, GAP = 5, 3  # from the caption up to the drawing, and between its parts
HEAD_RULE = 0.08  # of the page's height
MOSTLY_FOUND = 0.5  # of its area

_OF_A_FIGURE = re.compile(r"(?i)fig|abb|scheme|chart|图")


def drawings_over_captions(
    page: Page, lines: list[Line], found: list[Box], keep_off: BoxIndex[Box], size: float
) -> Iterator[Box]:
    """`found` are the pictures that are known already, and `keep_off` the text and the tables."""
    captions = [x.box for x in lines if _OF_A_FIGURE.match(x.text) and CAPTION.match(x.text)]
    if not captions:
        return
    drawn = [*page.graphics.shades(size / 2), *page.graphics.clusters(size)]
    below_head = (x for x in page.rules.horizontal if x.y > HEAD_RULE * page.box.height)
    parts = index_of_boxes([*drawn, *below_head, *page.rules.vertical])
    for caption in captions:
        lane = caption._replace(top=0, bottom=caption.top - size / 4)
        ceilings = (x.bottom for x in keep_off.near(lane) if x.shared_area(lane) > 0)
        room = page.box._replace(top=max(ceilings, default=0), bottom=lane.bottom)
        inside = [x.clipped(room) for x in parts.near(lane) if x.touches(lane) and room.holds(x)]
        box = _stacked(inside, caption, size)
        is_new = box and sum(map(box.share_in, found)) < MOSTLY_FOUND
        if box and is_new and min(box.width, box.height) > NARROWEST * size:
            yield union([box, *filter(box.shared_area, found)])


def _stacked(parts: list[Box], caption: Box, size: float) -> Box | None:
    """The parts from the caption upwards, as far as the first blank."""
    own, reach = [], caption.top - FIRST_GAP * size
    for part in sorted(parts, key=lambda x: -x.bottom):
        if part.bottom < reach:
            break
        own.append(part)
        reach = min(reach, part.top - GAP * size)
    return union(own) if own else None
