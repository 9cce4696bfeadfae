"""Reads the files of Office 97-2003, and RTF."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from pagefarm_core.model.adapter.mineru import adapt
from pagefarm_core.model.blocks import (
    Block,
    Figure,
    Formula,
    Heading,
    RawBlock,
    Span,
    without_style,
)
from pagefarm_core.office.compound import BinarySheet, binary_sheets, has_word_comments, slide_count
from pagefarm_workers.engines.office.sheets.cells import Grid
from pagefarm_workers.engines.office.sheets.grids import grid_blocks, value_of_text
from pagefarm_workers.engines.office.sheets.hidden import Lines, Shown, without_lines
from pagefarm_workers.engines.office.sheets.number_formats import shown_text
from pagefarm_workers.engines.office.sheets.workbook import BUILT_IN_FORMATS
from pagefarm_workers.engines.office.source import Reading
from pagefarm_workers.engines.office.spans import nest_lists, tidied
from pagefarm_workers.vendor import office_readers as vendor

_HIDDEN_IN_RTF = re.compile(rb"(?<!\\)\\v1?(?![a-z0-9])")


def adapted(reading: Reading, raw: list[RawBlock]) -> list[Block]:
    """Gives docvortex's blocks as typed ones, whose pictures are loaded like any others."""
    blocks = nest_lists(adapt(raw))
    for block in blocks:
        if isinstance(block, Heading):
            block.spans = without_style(block.spans, "bold")
        elif isinstance(block, Figure):  # A chart's data says more than its picture.
            picture = None if block.rows else block.picture
            block.picture = _key(reading, picture) if picture else None
            block.text, block.description = "", block.text
        for spans in block.span_lists():
            if spans:
                keyed = (
                    x._replace(text=_key(reading, x.text)) if x.kind == "picture" else x
                    for x in spans
                )
                spans[:] = tidied(keyed)
    return blocks


def read_word(reading: Reading) -> list[list[Block]]:
    from pagefarm_workers.vendor.word_97 import word_sections  # It loads docvortex.

    sections, has_hidden_text = word_sections(reading.path.read_bytes())
    if has_hidden_text:
        reading.hide("text that is formatted as hidden")
    if has_word_comments(reading.path, "The file"):
        reading.omit("comments")
    return [adapted(reading, [block for section in sections for block in section])]


def read_rich_text(reading: Reading) -> list[list[Block]]:
    data = reading.path.read_bytes()
    if _HIDDEN_IN_RTF.search(data):
        reading.hide("text that is formatted as hidden")
    if rb"{\*\annotation" in data:
        reading.omit("comments")
    pages = vendor.raw_pages("rtf", data[data.index(b"{") :])
    return [adapted(reading, [block for page in pages for block in page])]


def read_slides(reading: Reading) -> list[list[Block]]:
    """Slides that were recovered from a damaged file, beyond those that it lists, join the last."""
    pages: list[list[Block]] = [[] for _ in range(slide_count(reading.path, "The file"))]
    for number, slide in enumerate(vendor.shown_slides(reading.path.read_bytes()), 1):
        reading.page = min(number, len(pages))
        if slide is None:
            reading.hide("the whole slide")
        else:
            pages[reading.page - 1] += adapted(reading, slide)
    return pages


def read_sheets(reading: Reading) -> Iterator[list[Block]]:
    sheets = vendor.binary_worksheets(reading.path.read_bytes(), BUILT_IN_FORMATS, shown_text)
    listed = binary_sheets(reading.path, "The file")
    for sheet in sheets:
        if not listed[sheet.order].is_shown:
            reading.omit(f"the hidden sheet {sheet.name!r}")
    if any(not each.has_cells for each in listed):
        reading.omit("a sheet that has no cells")
    for number, sheet in enumerate((x for x in sheets if listed[x.order].is_shown), 1):
        reading.page = number
        blocks = _sheet_blocks(reading, sheet, listed[sheet.order])
        yield [Heading([Span(sheet.name)], 2), *blocks] if blocks else []


def _sheet_blocks(reading: Reading, sheet: Any, listed: BinarySheet) -> list[Block]:
    reading.details[reading.page] = {"sheet": sheet.name}
    grid: Grid = {}
    for (row, column), cell in sheet.cells.items():
        if text := cell.value.text.strip():
            value = value_of_text(text)
            value.spans[0] = Span(text, link=cell.hyperlink)
            grid.setdefault(row + 1, {})[column + 1] = value
    for top, left, bottom, right in sheet.merges:
        first = grid.get(top + 1, {}).get(left + 1)
        for row in (grid[number + 1] for number in range(top, bottom + 1) if number + 1 in grid):
            for column in [x for x in row if left < x <= right + 1]:
                del row[column]
        if first:
            height, width = bottom - top + 1, right - left + 1
            grid[top + 1][left + 1] = first._replace(rows=height, columns=width)
    shown = Shown(Lines(listed.hidden_rows), Lines(listed.hidden_columns), set())
    blocks = grid_blocks(without_lines(grid, shown, reading), reading.limits)
    blocks += (Figure(_key(reading, image.image_base64)) for image in sheet.images)
    blocks += (Formula(equation.latex) for equation in sheet.equations)
    if sheet.charts:
        reading.omit("charts")
    if listed.has_comments:
        reading.omit("comments")
    return blocks


def _key(reading: Reading, url: str) -> str:
    """An address outside the file gives no data, and so counts as a damaged picture."""
    is_data = url.startswith("data:")
    return reading.key_of_data(base64.b64decode(url.rpartition(",")[2]) if is_data else b"")
