"""Reads OpenDocument's sheets, whose cells hold their text as it shows."""

from collections.abc import Iterator

from pagefarm_core.model.blocks import Block, Heading, Span
from pagefarm_core.office.memory import BYTES_PER_CELL, check_memory
from pagefarm_core.office.package import Package
from pagefarm_workers.engines.office.legacy.open_document import DRAW, OFFICE, TABLE, TEXT, Content
from pagefarm_workers.engines.office.markup import Element, integer
from pagefarm_workers.engines.office.sheets.cells import LAST_COLUMN, LAST_ROW, Grid, Value
from pagefarm_workers.engines.office.sheets.grids import grid_blocks
from pagefarm_workers.engines.office.sheets.hidden import Lines, Shown, without_lines
from pagefarm_workers.engines.office.source import Reading

_PARAGRAPH, _TYPE = f"{TEXT}p", f"{OFFICE}value-type"
_HEIGHT, _WIDTH = f"{TABLE}number-rows-spanned", f"{TABLE}number-columns-spanned"
_GAPS = {f"{TEXT}s": " ", f"{TEXT}tab": " ", f"{TEXT}line-break": "\n"}


def read_sheets(reading: Reading) -> Iterator[list[Block]]:
    with Package(reading.path, "The file") as package:
        content = Content(package)
    for number, sheet in enumerate(list(content.root.iter(f"{TABLE}table")), 1):
        name, reading.page = sheet.get(f"{TABLE}name", ""), number
        if content.is_hidden(sheet):
            reading.omit(f"the hidden sheet {name!r}")
            yield []
            continue
        reading.details[number] = {"sheet": name}
        comments = content.take_hidden(sheet, reading)
        if sheet.find(f".//{DRAW}*") is not None:
            reading.omit("pictures, charts and shapes")
        rows, columns = (Lines(_hidden(sheet, line)) for line in ("row", "column"))
        grid = without_lines(_grid(sheet, reading), Shown(rows, columns, set()), reading)
        blocks = grid_blocks(grid, reading.limits) + comments
        yield [Heading([Span(name)], 2), *blocks] if blocks else []


def _numbered(elements: Iterator[Element], line: str) -> Iterator[tuple[range, Element]]:
    """Yields each with the numbers of the rows or the columns that it stands for."""
    at, end = 1, 1 + (LAST_ROW if line == "row" else LAST_COLUMN)
    repeated = f"{TABLE}number-{line}s-repeated"
    for element in elements:
        count = _count(element.get(repeated))
        yield range(at, min(at + count, end)), element
        at += count


def _hidden(sheet: Element, line: str) -> set[int]:
    """What a filter or an outline has folded is data, and stays."""
    hidden: set[int] = set()
    for numbers, element in _numbered(sheet.iter(f"{TABLE}table-{line}"), line):
        is_folded = element.getparent().tag.endswith("-group")
        if element.get(f"{TABLE}visibility") == "collapse" and not is_folded:
            hidden.update(numbers)
    return hidden


def _grid(sheet: Element, reading: Reading) -> Grid:
    grid: Grid = {}
    needed = 0
    for rows, row in _numbered(sheet.iter(f"{TABLE}table-row"), "row"):
        values: dict[int, Value] = {}
        for columns, cell in _numbered(iter(row), "column"):
            if cell.tag == f"{TABLE}table-cell" and len(cell) and (value := _value(cell)):
                values.update(dict.fromkeys(columns, value))
        needed += BYTES_PER_CELL * len(values) * len(rows)
        check_memory("The sheet", needed, reading.limits)
        grid.update({number: dict(values) for number in rows} if values else {})
    return grid


def _value(cell: Element) -> Value | None:
    lines = [line for line in cell if line.tag == _PARAGRAPH]
    if not (text := "\n".join(map(_text, lines)).strip()):
        return None
    link = cell.find(f"{TEXT}p/{TEXT}a") if len(lines[0]) else None
    address = None if link is None else link.get("{http://www.w3.org/1999/xlink}href")
    stated = dict(cell.items())  # Asking for each by its name is slow.
    return Value(
        [Span(text, link=address)],
        stated.get(_TYPE, "string") == "string",
        rows=_count(stated.get(_HEIGHT)),
        columns=_count(stated.get(_WIDTH)),
    )


def _count(stated: str | None) -> int:
    return max(integer(stated, 1), 1) if stated else 1


def _text(element: Element) -> str:
    if not len(element):
        return element.text or ""
    inner = (_GAPS.get(x.tag, "") + _text(x) + (x.tail or "") for x in element)
    return (element.text or "") + "".join(inner)
