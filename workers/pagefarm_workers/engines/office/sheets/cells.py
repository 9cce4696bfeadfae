"""Reads the cells of a sheet that hold something, as they show."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree
from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.utils.datetime import from_ISO8601, to_excel

from pagefarm_core.model.blocks import Span
from pagefarm_workers.engines.office.check_boxes import box
from pagefarm_workers.engines.office.markup import (
    Element,
    R,
    S,
    choose_alternatives,
    find_all,
    integer,
    is_true,
)
from pagefarm_workers.engines.office.sheets.number_formats import shown_text
from pagefarm_workers.engines.office.sheets.workbook import CellStyle, Workbook, rich_text
from pagefarm_workers.engines.office.source import PARSER_OPTIONS, Part
from pagefarm_workers.engines.office.spans import in_font, tidied, unescaped

LAST_COLUMN, LAST_ROW = 16_384, 1_048_576
_SPARE_PLACES = 20_000  # the empty cells that all of a sheet's ranges may cover
_PLACES_PER_VALUE, _PLACES_PER_RANGE = 4, 50  # a form merges many small ranges with no value
_PLAIN = CellStyle()
_SHOWS_NOTHING = re.compile(";{2,3}")
_CELL_PICTURE = re.compile(r'DISPIMG\("([^"]+)"')


class Value(NamedTuple):
    spans: list[Span]
    is_text: bool = True
    style: CellStyle = _PLAIN
    rows: int = 1
    columns: int = 1


Grid = dict[int, dict[int, Value]]
"""The values by row and column, both from 1."""


class Range(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def parse(cls, reference: str) -> "Range | None":
        """Whole columns name no rows, and whole rows no columns."""
        try:
            left, top, right, bottom = range_boundaries(reference)
        except ValueError:
            return None
        area = cls(left or 1, top or 1, right or LAST_COLUMN, bottom or LAST_ROW)
        return area if reference and area.left <= area.right and area.top <= area.bottom else None


class Cells:
    """Its memory and its time follow the number of values, whatever ranges the sheet names."""

    def __init__(self, part: Part, workbook: Workbook) -> None:
        self.part, self._workbook = part, workbook
        self.rows: Grid = {}
        self.uncalculated: list[str] = []
        """These are the addresses of the formulas that have no stored value."""
        self.pictured: dict[tuple[int, int], str] = {}
        """WPS Office puts a picture into a cell by a formula that names it."""
        self.hidden_rows: list[int] = []
        self.has_blanked_values = False
        self.root = self._stream()
        choose_alternatives(self.root, use_fallbacks=False)
        self._row_numbers = sorted(self.rows)
        self._column_numbers = sorted({column for row in self.rows.values() for column in row})
        self._add_links()
        self._merge()

    def within(self, area: Range) -> Iterator[tuple[int, int]]:
        """Yields the row and the column of each value there."""
        rows, columns = self._lines(area)
        for row in self._row_numbers[rows.start : rows.stop]:
            for column in self._column_numbers[columns.start : columns.stop]:
                if column in self.rows[row]:
                    yield row, column

    def _stream(self) -> Element:
        """Reads the rows one by one, and returns the rest of the sheet's XML."""
        number = 0
        with self.part.source.package.archive.open(self.part.name) as file:
            rows = etree.iterparse(file, tag=f"{S}row", **PARSER_OPTIONS)
            for _, row in rows:
                number = integer(row.get("r"), number + 1)  # one with no address is the next
                if values := dict(self._values(row, number)):
                    self.rows.setdefault(number, {}).update(values)
                is_hidden = is_true(row.get("hidden")) or row.get("ht") in ("0", "0.0")
                if is_hidden and not integer(row.get("outlineLevel")):
                    self.hidden_rows.append(number)
                row.clear()
        etree.strip_elements(rows.root, f"{S}sheetData")
        return rows.root

    def _values(self, row: Element, number: int) -> Iterator[tuple[int, Value]]:
        column = 0
        for cell in row.iterchildren(f"{S}c"):
            letters = cell.get("r", "").strip("$0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            if len(cell) and (value := self._value(cell, number, column)).spans:
                yield column, value

    def _value(self, cell: Element, row: int, column: int) -> Value:
        kind, style = cell.get("t"), self._workbook.styles.get(cell.get("s", "0"), _PLAIN)
        stored = formula = None
        spans: list[Span] = []
        for node in cell:
            if node.tag == f"{S}v":
                stored = node.text or ("" if kind == "str" else None)
            elif node.tag == f"{S}f":
                formula = node.text or ""
            elif node.tag == f"{S}is":
                spans = rich_text(node)
        if formula and (picture := _CELL_PICTURE.search(formula)):
            self.pictured[row, column] = picture[1]
            return Value([])
        if stored is not None:
            spans = self._shown(stored, kind, style)
        elif formula is not None and not spans:
            self.uncalculated.append(f"{get_column_letter(column)}{row}")
            spans = [Span(f"={formula}")]
        is_text = kind in ("s", "str", "inlineStr")
        if style.number_format[:2] == ";;" and _SHOWS_NOTHING.fullmatch(style.number_format):
            is_blanked = not is_text or style.number_format == ";;;"
            self.has_blanked_values |= is_blanked
            spans = [] if is_blanked else spans
        if len(spans) == 1 and not spans[0].styles:  # text with runs states its own fonts
            text = in_font(spans[0].text, style.font)
            if style.styles or text != spans[0].text:
                spans = tidied([Span(text, style.styles)])
        return Value(spans, is_text, style)

    def _shown(self, stored: str, kind: str | None, style: CellStyle) -> list[Span]:
        try:
            if kind == "s":
                return self._workbook.strings[int(stored)]
            if kind == "b":
                if style.is_check_box:
                    return tidied([box(is_true(stored))])
                return [Span("TRUE" if stored in ("1", "true") else "FALSE")]
            if kind == "d":
                text = shown_text(to_excel(from_ISO8601(stored)), style.number_format)
            elif kind in ("str", "e", "inlineStr"):
                return tidied([Span(unescaped(stored))])
            else:
                number = int(stored) if stored.isdecimal() else float(stored)
                text = shown_text(number, style.number_format, self._workbook.is_1904)
        except ValueError:
            text = stored.strip()
        return [Span(text)] if text else []

    def _add_links(self) -> None:
        for link, area in self._ranges("s:hyperlinks/s:hyperlink"):
            if address := self.part.links.get(link.get(f"{R}id", "")):
                for row, column in self.within(area):
                    value = self.rows[row][column]
                    spans = [span._replace(link=address) for span in value.spans]
                    self.rows[row][column] = value._replace(spans=spans)

    def _merge(self) -> None:
        """Only the first cell of a merged range shows."""
        for _, area in self._ranges("s:mergeCells/s:mergeCell"):
            for row, column in list(self.within(area)):
                value = self.rows[row].pop(column)
                if (row, column) == (area.top, area.left):
                    height, width = area.bottom - row + 1, area.right - column + 1
                    self.rows[row][column] = value._replace(rows=height, columns=width)

    def _ranges(self, path: str) -> Iterator[tuple[Element, Range]]:
        """Passes over the largest, if together they cover far more cells than have values."""

        def places(area: Range) -> int:
            rows, columns = self._lines(area)
            return len(rows) * len(columns)

        named = ((node, Range.parse(node.get("ref", ""))) for node in find_all(self.root, path))
        ranges = sorted(((node, area) for node, area in named if area), key=lambda x: places(x[1]))
        values = sum(map(len, self.rows.values()))
        room = _SPARE_PLACES + _PLACES_PER_VALUE * values + _PLACES_PER_RANGE * len(ranges)
        for node, area in ranges:
            if (room := room - places(area)) >= 0:
                yield node, area

    def _lines(self, area: Range) -> tuple[range, range]:
        """Returns where the rows and the columns with values there are in their sorted lists."""
        rows, columns = self._row_numbers, self._column_numbers
        return (
            range(bisect_left(rows, area.top), bisect_right(rows, area.bottom)),
            range(bisect_left(columns, area.left), bisect_right(columns, area.right)),
        )
