"""Reads plain text, and values that commas or the like separate."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pagefarm_core.model.blocks import Block, Code, Paragraph, Span
from pagefarm_core.model.lists import BULLETS, list_item
from pagefarm_core.office.text import decoded, text_pages
from pagefarm_workers.engines.office.sheets.cells import Grid
from pagefarm_workers.engines.office.sheets.grids import grid_blocks, value_of_text
from pagefarm_workers.engines.office.source import Reading
from pagefarm_workers.engines.office.spans import nest_lists
from pagefarm_workers.page.geometry import runs

_ITEM = re.compile(rf"[ \t]*([-*{BULLETS}]|\(?\d{{1,3}}[.)]|\(?[a-z]\))[ \t]+\S")
_COLUMN_GAP = re.compile(r"\S( {3,}|\t+ *)\S")
_SEPARATORS = "\t;|,"  # Of two that fit as well, the comma is likelier to be part of a value.
_STATED_SEPARATOR = re.compile(r'"?sep=(.)"?\n')
_SAMPLE_ROWS = 200
_LONGEST_VALUE = 2**31 - 1


def read_text(reading: Reading) -> list[list[Block]]:
    return [text_blocks(page) for page in text_pages(reading.path.read_bytes())]


def text_blocks(text: str) -> list[Block]:
    """An empty line ends a paragraph. Lines that are set in columns keep their spaces, as code."""
    blocks: list[Block] = []
    for passage in re.split(r"\n\s*\n", text.replace("\f", "\n")):
        lines = [line.rstrip() for line in passage.splitlines() if line.strip()]
        gaps = sum(bool(_COLUMN_GAP.search(_ITEM.sub("x", line, 1))) for line in lines)
        if len(lines) > 1 and 2 * gaps > len(lines):
            blocks.append(Code("\n".join(lines), "txt"))
            continue
        for first, *rest in runs(lines, lambda _, line: not _ITEM.match(line)):
            group = "\n".join([first.expandtabs(2), *map(str.strip, rest)])
            is_item = _ITEM.match(group)
            blocks.append(list_item([Span(group)]) if is_item else Paragraph([Span(group.strip())]))
    return nest_lists(blocks)


def read_values(reading: Reading) -> list[list[Block]]:
    """Values stay as they are written. Empty rows mean nothing here, unlike those of a sheet."""
    text = decoded(reading.path.read_bytes())
    csv.field_size_limit(_LONGEST_VALUE)
    if stated := _STATED_SEPARATOR.match(text):
        text, separator = text[stated.end() :], stated[1]
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(text, each))
    grid: Grid = {}
    for row in _rows(text, separator):
        if values := {at: value_of_text(x) for at, x in enumerate(map(str.strip, row), 1) if x}:
            grid[len(grid) + 1] = values
    return [grid_blocks(grid, reading.limits)]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t")


def _fit(text: str, separator: str) -> int:
    """Counts the rows that it cuts into the same number of values."""
    widths = Counter(map(len, islice(_rows(text[: 1024**2], separator), _SAMPLE_ROWS)))
    return max((count for width, count in widths.items() if width > 1), default=0)
