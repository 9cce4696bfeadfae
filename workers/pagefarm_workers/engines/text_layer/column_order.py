"""The analyser can read a right column first when that starts a little higher than the left."""

from itertools import pairwise

from pagefarm_core.parts import Block
from pagefarm_workers.engines.geometry import Box, runs, union

_MARGINAL = ("header", "footer", "page_number", "aside_text", "page_footnote")
_LEAST_SHARED_HEIGHT = 0.3  # of the page
_LEAST_WIDTH_RATIO = 0.7  # a narrow sidebar may well come after the text


def put_left_column_first(blocks: list[Block]) -> None:
    places = [index for index, block in enumerate(blocks) if block["type"] not in _MARGINAL]
    columns = runs((blocks[index] for index in places), lambda a, b: _half(a) == _half(b))
    for number, (first, second) in enumerate(pairwise(columns)):
        if (_half(first[0]), _half(second[0])) == ("right", "left") and _are_a_pair(first, second):
            columns[number : number + 2] = second, first
            break
    for index, block in zip(places, (block for run in columns for block in run), strict=True):
        blocks[index] = block


def _half(block: Block) -> str:
    box = Box(*block["bbox"])
    return "left" if box.right <= 0.52 else "right" if box.left >= 0.48 else "both"


def _are_a_pair(*columns: list[Block]) -> bool:
    one, other = (union(Box(*block["bbox"]) for block in column) for column in columns)
    narrow, wide = sorted((one.width, other.width))
    return one.shared_height(other) >= _LEAST_SHARED_HEIGHT and narrow >= _LEAST_WIDTH_RATIO * wide
