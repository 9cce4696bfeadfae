"""A workbook: a page for each sheet that shows."""

import re

from pagefarm_core.errors import DocumentError, Notice
from pagefarm_core.model.blocks import RawBlock as Block
from pagefarm_core.model.parts import PageResult
from pagefarm_core.office.outline import Sheet, sheets
from pagefarm_core.office.package import Attributes, Package
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.engines.office.blocks import drawn_paragraphs, page_of, text_block
from pagefarm_workers.engines.office.number_formats import shown_text
from pagefarm_workers.engines.office.repacking import repacked
from pagefarm_workers.engines.office.sheet_ranges import with_ranges_cut
from pagefarm_workers.vendor.office_readers import read_sheets

_FORMULA_TAG = re.compile(rb"[<:]f[ >]")
_NAMESPACE = b'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_NO_CELLS = b"<worksheet %b><sheetData/></worksheet>" % _NAMESPACE
_NO_COMMENTS = b"<comments %b><authors/><commentList/></comments>" % _NAMESPACE


def read_pages(package: Package, wanted: list[int], limits: Limits) -> list[PageResult]:
    shown, _ = sheets(package)
    chosen = {number: shown[number - 1] for number in wanted}
    formulas = {sheet.name: _uncalculated(package, sheet) for sheet in chosen.values()}
    file = repacked(package, _lightened(package, {sheet.part for sheet in chosen.values()}))
    read = read_sheets(file, formulas, shown_text, limits.max_office_memory)
    return [
        _page(package, number, sheet, read[sheet.name], formulas[sheet.name])
        for number, sheet in chosen.items()
    ]


def _lightened(package: Package, wanted: set[str]) -> dict[str, bytes]:
    """Parts to replace, since openpyxl loads every sheet and comment, and every cell of a range."""
    replaced = {}
    for part in package.related(package.main_part(), "worksheet"):
        if xml := with_ranges_cut(package, part) if part in wanted else _NO_CELLS:
            replaced[part] = xml
        replaced |= dict.fromkeys(package.related(part, "comments"), _NO_COMMENTS)
    return replaced


def _page(
    package: Package,
    number: int,
    sheet: Sheet,
    blocks: list[Block] | Exception,
    formulas: dict[str, str],
) -> PageResult:
    if isinstance(blocks, DocumentError):
        failure = Notice(
            code=blocks.code, message=blocks.message, remedy=blocks.remedy, page=number
        )
        return PageResult(page=number, route="failed", warnings=[failure])
    if isinstance(blocks, Exception):
        failure = Notice(
            code="reader_raised",
            message=f"Engine office failed on sheet {sheet.name!r}: {blocks}.",
            remedy="Open the workbook in a spreadsheet program, and save it again.",
            page=number,
        )
        return PageResult(page=number, route="failed", warnings=[failure])
    for drawing in package.related(sheet.part, "drawing"):
        for part in (drawing, *package.related(drawing, "diagramData")):
            blocks += map(text_block, drawn_paragraphs(package, part))
    title = text_block(sheet.name, "paragraph_title") | {"level": 2}
    result = page_of(number, [title, *blocks] if blocks else [])
    result.details["sheet"] = sheet.name
    if formulas:
        result.warnings.append(
            Notice(
                code="formula_not_calculated",
                message=f"The file holds no value for {len(formulas):,} of the formulas of sheet "
                f"{sheet.name!r}, first in {next(iter(formulas))}, so the formulas stand there.",
                remedy="Open the workbook in a spreadsheet program, and save it again.",
                page=number,
            )
        )
    return result


def _uncalculated(package: Package, sheet: Sheet) -> dict[str, str]:
    """By address: formulas with no stored value, as programs that don't calculate write them."""
    found: dict[str, str] = {}
    cell: Attributes = {}
    pieces: list[str] = []

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal cell
        pieces.clear()
        if tag.endswith("main}c"):
            cell = attributes

    def end(tag: str) -> None:
        if tag.endswith("main}f") and "r" in cell:
            found[cell["r"]] = f"={''.join(pieces)}"
        elif tag.endswith("main}v") and (pieces or cell.get("t") == "str"):
            found.pop(cell.get("r", ""), None)
        elif tag.endswith("main}c"):
            cell.clear()

    if _FORMULA_TAG.search(package.archive.read(sheet.part)):
        package.parse(sheet.part, start, end, pieces.append)
    return found
