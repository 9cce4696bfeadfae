"""Makes the blocks of a sheet's values, whichever type of file they come from."""

import re
from collections.abc import Iterator

from pagefarm_core.model.blocks import Block, Paragraph, Span
from pagefarm_core.office.memory import BYTES_PER_CELL, check_memory
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.engines.office.sheets.cells import Grid, Value
from pagefarm_workers.engines.office.sheets.regions import Region, columns_of, lines_of, regions
from pagefarm_workers.engines.office.sheets.tables import table_of

_FIGURE = re.compile(r"[^\w]*\d[\W\dT]*")  # a number, an amount, a date or a time


def value_of_text(text: str) -> Value:
    """For a file that doesn't say which of its values are numbers."""
    return Value([Span(text)], not _FIGURE.fullmatch(text))


def grid_blocks(grid: Grid, limits: Limits) -> list[Block]:
    blocks: list[Block] = []
    needed = 0  # A few values can make a large table of gaps.
    for region in regions(lines_of(grid), set()):
        needed += BYTES_PER_CELL * len(region.lines) * len(columns_of(region.lines))
        check_memory("The sheet", needed, limits)
        blocks += (block for _, block in region_blocks(region))
    return blocks


def region_blocks(region: Region) -> Iterator[tuple[int, Block]]:
    """Yields each with its row."""
    if region.is_table:
        yield region.lines[0].number, table_of(region.lines)
    else:
        for line in region.lines:
            for column in sorted(line.values):
                yield line.number, Paragraph([*line.values[column].spans])
