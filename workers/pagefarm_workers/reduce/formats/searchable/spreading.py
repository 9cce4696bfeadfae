"""Estimates where words stand, for an engine that gives only the boxes of blocks or lines."""

import math
import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, groupby

from pagefarm_core.model.blocks import Bbox, Block, Figure, Table, plain_text, text_of
from pagefarm_core.model.parts import PageResult, PlacedLine, PlacedWord
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.wording import UNSPACED
from pagefarm_workers.reduce.formats.searchable.text_layer import RIGHT_TO_LEFT

_WORD = re.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})\S)+")
_CHARACTER_SHAPE = 0.4  # its width, over the pitch of the lines
_INKED = 0.8  # of that pitch


def spread_lines(result: PageResult, width: float, height: float) -> list[PlacedLine]:
    """The page is that large as shown, in points."""
    rotation = result.details.get("rotation")
    turns = rotation // 90 % 4 if isinstance(rotation, int) else 0
    if turns % 2:
        width, height = height, width

    def upright(bbox: Bbox) -> Box:
        left, top, right, bottom = bbox
        for _ in range(turns):
            left, top, right, bottom = top, 1 - right, bottom, 1 - left
        return Box(left * width, top * height, right * width, bottom * height)

    def placed(words: list[str], box: Box) -> PlacedLine:
        x, y, across, down = box.left, box.bottom, width, height
        for _ in range(turns):
            x, y, across, down = down - y, x, down, across
        return PlacedLine(x, y, -90 * turns % 360, box.height, _spread(words, box.width))

    lines = []
    for block in result.blocks:
        boxes = [*map(upright, block.evidence.line_boxes)] if block.evidence else []
        lines += [placed(*row) for row in _rows(block, upright(block.bbox), boxes) if row[0]]
    return lines


def _rows(block: Block, box: Box, lines: list[Box]) -> Iterator[tuple[list[str], Box]]:
    if isinstance(block, Table | Figure) and block.rows:
        rows = [" ".join(plain_text(cell.spans) for cell in row) for row in block.rows]
        yield from zip(map(_WORD.findall, rows), _strips(box, len(rows)), strict=True)
        return
    text = text_of(block)
    count = max(round(math.sqrt(len(text) * _CHARACTER_SHAPE * box.height / box.width)), 1)
    # An engine with no boxes for lines may give the block's own as its only one.
    lines = lines if len(lines) > 1 else _strips(box, count)
    yield from _wrapped(_WORD.findall(text), lines)


def _strips(box: Box, count: int) -> list[Box]:
    pitch = box.height / max(count, 1)
    first = box._replace(bottom=box.top + pitch).grown(0, (_INKED - 1) * pitch / 2)
    return [first.moved(0, row * pitch) for row in range(count)]


def _wrapped(words: list[str], lines: list[Box]) -> Iterator[tuple[list[str], Box]]:
    """Each line gets a share of the characters by its length."""
    ends = list(accumulate(map(_length, words)))
    reaches = list(accumulate(line.width for line in lines))

    def line_of(index: int) -> int:
        middle = (ends[index] - _length(words[index]) / 2) / ends[-1] * reaches[-1]
        return min(bisect(reaches, middle), len(lines) - 1)

    for row, indices in groupby(range(len(words)), line_of):
        yield [words[index] for index in indices], lines[row]


def _spread(words: list[str], width: float) -> list[PlacedWord]:
    if sum(bool(RIGHT_TO_LEFT.search(word)) for word in words) > len(words) / 2:
        words = words[::-1]
    ends = list(accumulate(map(_length, words)))
    pitch = width / (ends[-1] - _space(words[-1]))
    return [
        PlacedWord(word, (end - _length(word)) * pitch, (end - _space(word)) * pitch)
        for word, end in zip(words, ends, strict=True)
    ]


def _length(word: str) -> int:
    """In Latin letters, with the space after it. An ideograph is as wide as two."""
    return len(word) + 1


def _space(word: str) -> int:
    return 0 if UNSPACED.match(word) else 1
