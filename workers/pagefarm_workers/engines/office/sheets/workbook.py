"""What a workbook's sheets share: its strings, its cell styles and its calendar."""

from typing import NamedTuple

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS

from pagefarm_core.model.blocks import Span
from pagefarm_workers.engines.office.markup import (
    Element,
    S,
    find,
    find_all,
    integer,
    is_set,
    value_of,
)
from pagefarm_workers.engines.office.source import PARSER_OPTIONS, Part
from pagefarm_workers.engines.office.spans import Styles, styles_of, tidied

# These built-in formats follow the viewer's locale, so they get the one form that is never misread.
_LOCAL_FORMATS = {
    **dict.fromkeys([14, *range(27, 32), 34, 35, 36, *range(50, 59)], "yyyy-mm-dd"),
    22: "yyyy-mm-dd hh:mm",
    32: "hh:mm",
    33: "hh:mm:ss",
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',  # openpyxl's lacks the `;`
    47: "mm:ss.0",
}


class CellStyle(NamedTuple):
    number_format: str = "General"


class Workbook:
    def __init__(self, main: Part) -> None:
        self.strings = [text for part in main.related("sharedStrings") for text in _strings(part)]
        root = main.related_root("styles")
        stated = find_all(root, "s:numFmts/s:numFmt")
        codes = {integer(x.get("numFmtId")): x.get("formatCode", "General") for x in stated}
        self._codes = {**BUILTIN_FORMATS, **_LOCAL_FORMATS, **codes}
        styles = enumerate(find_all(root, "s:cellXfs/s:xf"))
        self.styles = {str(number): self._style(style) for number, style in styles}

    def _style(self, style: Element) -> CellStyle:
        code = self._codes.get(integer(style.get("numFmtId")), "General")
        return CellStyle(code)


def rich_text(string: Element) -> list[Span]:
    """Reads a string, without the phonetic guides that East Asian text may have."""
    spans = []
    for node in string:
        if node.tag == f"{S}t":
            spans.append(Span(node.text or ""))
        elif node.tag == f"{S}r":
            font, text = find(node, "s:rPr"), node.findtext(f"{S}t") or ""
            spans.append(Span(text, _font_styles(font)))
    return tidied(spans)


def _strings(part: Part) -> list[list[Span]]:
    strings = []
    with part.source.package.archive.open(part.name) as file:
        for _, string in etree.iterparse(file, tag=f"{S}si", **PARSER_OPTIONS):
            strings.append(rich_text(string))
            string.clear()
    return strings


def _font_styles(font: Element | None) -> Styles:
    return styles_of(
        bold=is_set(font, "s:b"),
        italic=is_set(font, "s:i"),
        underline=is_set(font, "s:u") and value_of(font, "s:u") != "none",
        strikethrough=is_set(font, "s:strike"),
        superscript=value_of(font, "s:vertAlign") == "superscript",
        subscript=value_of(font, "s:vertAlign") == "subscript",
    )
