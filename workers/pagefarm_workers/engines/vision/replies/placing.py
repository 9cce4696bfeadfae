"""Gives a reply's blocks their boxes, and its figures their pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise

from PIL import Image

from pagefarm_core.model.blocks import Bbox, Block, Figure, text_of, valid_box
from pagefarm_workers.engines.vision.page_image import figure_url

_SPACING = 100  # characters; the room that a block takes besides its text


@dataclass(frozen=True)
class Reading:
    """What a reply says of a page."""

    blocks: list[Block]
    turn: int = 0
    """Degrees counter-clockwise by which the model wants the page turned and sent again."""
    estimated_boxes: bool = False
    removed_html: bool = False


def place(
    blocks: list[Block], box: Bbox, image: Image.Image, crop_of: Callable[[str], Bbox | None]
) -> list[Block]:
    """Stacks the blocks in `box`, each in a band as tall as its share of the text.

    `crop_of` finds a figure by its name. One that has no name and stands alone fills the box.
    """
    left, top, right, bottom = box
    weights = [len(text_of(block)) + _SPACING for block in blocks]
    edges = (
        top + (bottom - top) * done / (sum(weights) or 1) for done in accumulate([0, *weights])
    )
    for block, (upper, lower) in zip(blocks, pairwise(edges), strict=True):
        block.bbox = valid_box([round(side, 4) for side in (left, upper, right, lower)])
        if isinstance(block, Figure):
            crop = crop_of(block.picture or "") or (box if len(blocks) == 1 else None)
            block.picture = figure_url(image, crop) if crop else None
    return [x for x in blocks if not isinstance(x, Figure) or x.picture or x.text]
