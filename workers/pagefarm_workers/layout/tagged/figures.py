"""Gives figures the alternative text that their tags have."""

import re
from collections import defaultdict
from dataclasses import replace

from pagefarm_workers.layout.elements import Element, Figure
from pagefarm_workers.layout.tagged.marks import Marks
from pagefarm_workers.layout.tagged.regions import Region
from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box, union

_LEAST_OVERLAP = 0.5  # of the tagged drawing's area
_LEAST_PART = 0.1  # of the figure's area; an icon doesn't describe the diagram around it
# What programs fill in unasked: a file's name or address, a shape's name, or a machine's guess.
_NO_DESCRIPTION = re.compile(
    r"(?i)\W*$|.*\.(png|jpe?g|gif|bmp|tiff?|svg|[ew]mf|eps|pdf|webp)$|(https?|cid|file|[a-z]):\S"
    r"|((picture|image|figure|graphic|chart|diagram|object|shape|rectangle|group)s?)?[\s\d_]*$"
    r"|.*(automatically generated|AI-generated content|no alt(ernative)? text)"
)


def with_descriptions(
    elements: list[Element], regions: list[Region], marks: Marks
) -> list[Element]:
    texts = {x: " ".join(x.alt.replace("\0", " ").split()) for x in regions if x.alt}
    texts = {region: text for region, text in texts.items() if not _NO_DESCRIPTION.match(text)}
    if not texts:
        return elements
    drawn = defaultdict(list)
    for mark, box in zip(marks.ids.tolist(), marks.boxes.tolist(), strict=True):
        drawn[mark].append(Box(*box))
    boxes = {x: union(own) for x in texts if (own := [y for mark in x.marks for y in drawn[mark]])}
    index = BoxIndex(boxes, boxes.__getitem__)

    def described(figure: Figure) -> Figure:
        own = (
            texts[region]
            for region in index.near(figure.box)
            if figure.box.share_in(boxes[region]) > _LEAST_PART
            and max(boxes[region].share_in(figure.box), figure.box.share_in(boxes[region]))
            > _LEAST_OVERLAP
        )
        description = " ".join(dict.fromkeys(own))
        return replace(figure, description=description) if description else figure

    return [described(x) if isinstance(x, Figure) and not x.is_formula else x for x in elements]
