"""What a workbook's sheets share: its strings, its cell styles and its calendar."""

from typing import NamedTuple

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS

from pagefarm_core.model.blocks import Span
from pagefarm_workers.engines.office.markup import (
    Element,
    S,
    attribute,
    find,
    find_all,
    integer,
    is_set,
    is_true,
    value_of,
)
from pagefarm_workers.engines.office.source import PARSER_OPTIONS, Part
from pagefarm_workers.engines.office.spans import Styles, in_font, styles_of, tidied, unescaped

# These built-in formats follow the viewer's locale, so they get the one form that is never misread.
_LOCAL_FORMATS = {
    **dict.fromkeys([14, *range(27, 32), 34, 35, 36, *range(50, 59)], "yyyy-mm-dd"),
    22: "yyyy-mm-dd hh:mm",
    32: "hh:mm",
    33: "hh:mm:ss",
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',  # openpyxl's lacks the `;`
    47: "mm:ss.0",
}
BUILT_IN_FORMATS: dict[int, str] = {**BUILTIN_FORMATS, **_LOCAL_FORMATS}


class CellStyle(NamedTuple):
    number_format: str = "General"
    is_bold: bool = False
    styles: Styles = ()
    """These are the styles of its font that change what the text means."""
    font: str | None = None
    is_check_box: bool = False


class Workbook:
    def __init__(self, main: Part) -> None:
        self.is_1904 = is_true(attribute(main.root, "s:workbookPr", "date1904"))
        self.strings = [text for part in main.related("sharedStrings") for text in _strings(part)]
        root = main.related_root("styles")
        stated = find_all(root, "s:numFmts/s:numFmt")
        codes = {integer(x.get("numFmtId")): x.get("formatCode", "General") for x in stated}
        self._codes = BUILT_IN_FORMATS | codes
        self._fonts = dict(enumerate(find_all(root, "s:fonts/s:font")))
        styles = enumerate(find_all(root, "s:cellXfs/s:xf"))
        self.styles = {str(number): self._style(style) for number, style in styles}

    def _style(self, style: Element) -> CellStyle:
        code = self._codes.get(integer(style.get("numFmtId")), "General")
        font = self._fonts.get(integer(style.get("fontId")))
        styles = tuple(x for x in _font_styles(font) if x not in ("bold", "italic", "underline"))
        is_check_box = find(style, ".//*:xfComplement") is not None
        return CellStyle(code, is_set(font, "s:b"), styles, value_of(font, "s:name"), is_check_box)


def rich_text(string: Element) -> list[Span]:
    """Reads a string, without the phonetic guides that East Asian text may have."""
    spans = []
    for node in string:
        if node.tag == f"{S}t":
            spans.append(Span(unescaped(node.text or "")))
        elif node.tag == f"{S}r":
            font, text = find(node, "s:rPr"), node.findtext(f"{S}t") or ""
            text = in_font(unescaped(text), value_of(font, "s:rFont"))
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
