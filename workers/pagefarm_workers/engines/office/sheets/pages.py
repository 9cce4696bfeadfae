"""Reads a workbook: a page for each sheet that shows."""

import heapq
from collections.abc import Iterator

from pagefarm_core.errors import DocumentError, Notice
from pagefarm_core.model.blocks import Block, Formula, Heading, Span, plain_text
from pagefarm_core.model.parts import PageResult
from pagefarm_core.office.memory import BYTES_PER_CELL, BYTES_PER_CHARACTER, check_memory
from pagefarm_core.office.outline import Sheet, sheets
from pagefarm_workers.engines.office.charts import Points
from pagefarm_workers.engines.office.graphics import embedded_formula, graphic_blocks
from pagefarm_workers.engines.office.markup import Element, R, attribute, find, find_all, integer
from pagefarm_workers.engines.office.sheets import remarks
from pagefarm_workers.engines.office.sheets.cells import Cells, Range, Value
from pagefarm_workers.engines.office.sheets.grids import region_blocks
from pagefarm_workers.engines.office.sheets.hidden import shown_lines, without_lines
from pagefarm_workers.engines.office.sheets.regions import Line, columns_of, lines_of, regions
from pagefarm_workers.engines.office.sheets.workbook import Workbook
from pagefarm_workers.engines.office.source import Source
from pagefarm_workers.engines.office.spans import flattened, tidied

_CELL_PICTURES = "xl/cellimages.xml"
_SAVE_AGAIN = "Open the workbook in a spreadsheet program, and save it again."


def read_pages(source: Source, wanted: list[int]) -> list[PageResult]:
    reader, (shown, _) = _Reader(source), sheets(source.package)
    return [reader.page(number, shown[number - 1]) for number in wanted]


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source, self._workbook = source, Workbook(source.main)
        self._used_bytes = 0
        self._plotted: dict[str, Cells] = {}

    def page(self, number: int, sheet: Sheet) -> PageResult:
        """A sheet that fails doesn't cost the others."""
        self._source.page, used_before = number, self._used_bytes
        try:
            cells = Cells(self._source.part(sheet.part), self._workbook)
            blocks = self._blocks(sheet.name, cells)
        except MemoryError:
            raise
        except Exception as error:
            self._used_bytes = used_before
            failure = _failure(number, sheet, error)
            return PageResult(page=number, route="failed", warnings=[failure])
        result = PageResult(page=number, route="text", details={"sheet": sheet.name})
        result.blocks = blocks
        if cells.uncalculated:
            message = (
                f"The file holds no value for {len(cells.uncalculated):,} of the formulas of sheet "
                f"{sheet.name!r}, first in {cells.uncalculated[0]}, so the formulas stand there."
            )
            code = "formula_not_calculated"
            result.warnings += [Notice(code=code, message=message, remedy=_SAVE_AGAIN, page=number)]
        return result

    def _blocks(self, name: str, cells: Cells) -> list[Block]:
        self._add_cell_pictures(cells)
        drawn = sorted(self._drawings(cells), key=lambda placed: placed[0])
        for row, column, spans in remarks.check_boxes(cells.part):
            _add_to_cell(cells, row, column, spans)
        shown = shown_lines(cells)
        if cells.has_blanked_values:
            self._source.hide("values whose format shows nothing")
        lines = lines_of(without_lines(cells.rows, shown, self._source))
        drawn = [(shown.rows.place(row), block) for row, block in drawn]
        written: list[tuple[int, Block]] = []
        for region in regions(lines, shown.spacers):
            self._take_room(name, region.lines)
            written += region_blocks(region)
        blocks = [block for _, block in heapq.merge(written, drawn, key=lambda placed: placed[0])]
        for embedded in find_all(cells.root, "s:oleObjects/s:oleObject"):
            blocks += map(Formula, filter(None, [embedded_formula(cells.part, embedded)]))
        blocks += remarks.comments(cells.part, shown)
        blocks += remarks.margins(cells.root) if blocks else ()
        return [Heading([Span(name)], 2), *blocks] if blocks else []

    def _take_room(self, name: str, lines: list[Line]) -> None:
        """A small file can make a large table, of gaps or of one long text in many cells."""
        spans = (span for line in lines for value in line.values.values() for span in value.spans)
        self._used_bytes += BYTES_PER_CHARACTER * sum(len(span.text) for span in spans)
        self._used_bytes += BYTES_PER_CELL * len(lines) * len(columns_of(lines))
        check_memory(f"Sheet {name!r}", self._used_bytes, self._source.limits)

    def _drawings(self, cells: Cells) -> Iterator[tuple[int, Block]]:
        """Yields the blocks of the shapes with their rows. A picture in a table joins its cell."""
        tops: dict[int, int] = {}  # for each column: its first row with a value
        for drawing in cells.part.related("drawing"):
            for number in sorted(cells.rows, reverse=True):
                tops |= dict.fromkeys(cells.rows[number], number)
            for anchor in drawing.root:
                (row, column), (last_row, _) = _corner(anchor, "from"), _corner(anchor, "to")
                blocks = graphic_blocks(drawing, anchor, cells=self._points)
                is_picture = len(blocks) == 1 and find(anchor, "*:pic") is not None
                is_in_table = cells.rows.get(row) and tops.get(column, row) < row
                if is_picture and is_in_table and last_row <= row + 1:
                    _add_to_cell(cells, row, column, flattened(blocks))
                else:
                    yield from ((row, block) for block in blocks)

    def _add_cell_pictures(self, cells: Cells) -> None:
        if cells.pictured and _CELL_PICTURES in self._source.package.parts:
            part = self._source.part(_CELL_PICTURES)
            named = {attribute(x, ".//*:cNvPr", "name"): x for x in find_all(part.root, "*")}
            for (row, column), name in cells.pictured.items():
                if name in named:
                    _add_to_cell(cells, row, column, flattened(graphic_blocks(part, named[name])))

    def _points(self, reference: str) -> Points:
        """Looks up what a chart plots, on any sheet."""
        title, _, address = reference.rpartition("!")
        title, main = title.strip("'").replace("''", "'"), self._source.main
        if title not in self._plotted:
            entries = (x for x in find_all(main.root, "s:sheets/s:sheet") if x.get("name") == title)
            if part := next((main.target(entry.get(f"{R}id")) for entry in entries), None):
                self._plotted[title] = Cells(part, self._workbook)
        cells, area = self._plotted.get(title), Range.parse(address)
        if not (cells and area):
            return {}
        shown = shown_lines(cells)
        return {
            row - area.top + column - area.left: plain_text(cells.rows[row][column].spans)
            for row, column in cells.within(area)
            if not shown.hides(row, column)
        }


def _corner(anchor: Element, name: str) -> tuple[int, int]:
    row, column = (integer(anchor.findtext(f"{{*}}{name}/{{*}}{x}")) + 1 for x in ("row", "col"))
    return row, column


def _add_to_cell(cells: Cells, row: int, column: int, spans: list[Span]) -> None:
    value = cells.rows.get(row, {}).get(column, Value([]))
    if spans := tidied([*spans, Span(" "), *value.spans]):
        cells.rows.setdefault(row, {})[column] = value._replace(spans=spans)


def _failure(page: int, sheet: Sheet, error: Exception) -> Notice:
    if isinstance(error, DocumentError):
        return error.notice.model_copy(update={"page": page})
    message = f"Engine office failed on sheet {sheet.name!r}: {error}."
    return Notice(code="reader_raised", message=message, remedy=_SAVE_AGAIN, page=page)
