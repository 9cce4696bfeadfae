"""Reads HTML as spans and cells. Only text, styles, links and pictures carry over."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import lxml.html
from lxml.html import HtmlElement

from pagefarm_core.model.blocks import Cell, Row, Span, TextStyle, merged, plain_text

Node: TypeAlias = HtmlElement | str

WIDEST_CELL = 200  # columns
TALLEST_CELL = 500  # rows

_STYLES: dict[str, TextStyle] = {
    **dict.fromkeys(["b", "strong"], "bold"),
    **dict.fromkeys(["i", "em"], "italic"),
    **dict.fromkeys(["s", "del", "strike"], "strikethrough"),
    "u": "underline",
    "sup": "superscript",
    "sub": "subscript",
}
_OWN_LINE = ("p", "div", "li", "tr", "dt", "dd", "pre", "h1", "h2", "h3", "h4", "h5", "h6")
_GAPS = dict.fromkeys(_OWN_LINE, "\n") | {"td": " ", "th": " "}
_FORMULA = re.compile(r"<(eq|math)\b[^<>]*>((?:(?!</?(?:eq|math|td|th)>).)*)</\1>", re.DOTALL)
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")


def is_table(text: str) -> bool:
    return bool(re.search(r"<table[\s>]", text, re.I) and re.search(r"<t[dh]\b", text, re.I))


def parse(markup: str) -> HtmlElement:
    """Returns one element that holds it all."""
    parser = lxml.html.HTMLParser(remove_comments=True, huge_tree=True, encoding="utf-8")
    document = f"<html><body>{markup}</body></html>".encode(errors="ignore")
    body = lxml.html.document_fromstring(document, parser).body
    if body.xpath("*/" * 100 + "*"):
        raise ValueError("its tags are nested too deeply")
    return body


def parse_table(markup: str) -> tuple[list[Row], list[Span]]:
    """Returns the rows, and the text that stands outside their cells."""
    return table_of(parse(_FORMULA.sub(_escape_formula, markup)))


def table_of(table: HtmlElement) -> tuple[list[Row], list[Span]]:
    """Does what `parse_table` does for an element. A table inside a cell becomes its text."""
    rows: list[Row] = [[]]
    outside: list[Node] = []

    def collect(parent: HtmlElement, in_head: bool) -> None:
        for node in children(parent):
            if isinstance(node, str) or node.tag in ("caption", "script", "style"):
                outside.append(node)
            elif node.tag in ("td", "th"):
                rows[-1].append(_cell(node, in_head))
            elif node.tag == "tr":
                rows.append([])
                collect(node, in_head)
                # A row that cells from above fill has none of its own.
                rows.extend([[]] if rows[-1] else [_COVERED, []])
            else:
                collect(node, in_head or node.tag == "thead")

    collect(table, False)
    found = [[] if row is _COVERED else row for row in rows if row or row is _COVERED]
    return found if any(found) else [], spans_of(outside)


_COVERED: Row = []


def children(element: HtmlElement) -> Iterator[Node]:
    """Yields its text and its elements, in order."""
    if element.text:
        yield element.text
    for child in element:
        yield child
        if child.tail:
            yield child.tail


def spans_of(nodes: Iterable[Node]) -> list[Span]:
    """White space is collapsed, as a browser does it."""
    spans = merged(span for node in nodes for span in _walk(node, (), None))
    last = len(spans) - 1
    for number, span in enumerate(spans):
        text = re.sub(r" {2,}", " ", re.sub(r" *\n[ \n]*", "\n", span.text))
        text = text.lstrip() if number == 0 else text
        spans[number] = span._replace(text=text.rstrip() if number == last else text)
    has_content = plain_text(spans).strip() or any(span.kind == "picture" for span in spans)
    return [span for span in spans if span.text] if has_content else []


def latex_of(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def whole_number(text: str | None, default: int = 1) -> int:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,9}\s*", text) else default


def _cell(cell: HtmlElement, in_head: bool) -> Cell:
    if len(cell):
        spans = spans_of(children(cell))
    else:
        text = _WHITE_SPACE.sub(" ", cell.text or "").strip()
        spans = [Span(text)] if text else []
    columns = min(whole_number(cell.get("colspan")) or 1, WIDEST_CELL)
    rows = min(whole_number(cell.get("rowspan")) or 1, TALLEST_CELL)
    return Cell(spans, columns, rows, in_head or cell.tag == "th")


def _walk(node: Node, styles: tuple[TextStyle, ...], link: str | None) -> Iterator[Span]:
    if isinstance(node, str):
        yield Span(_WHITE_SPACE.sub(" ", node), styles, link)
    elif node.tag in ("math", "eq"):
        yield Span(latex_of(node), (), link, "formula")
    elif node.tag == "code":
        yield Span(str(node.text_content()), (), link, "code")
    elif node.tag == "br":
        yield Span("\n")
    elif node.tag == "img" and node.get("src"):
        yield Span(node.get("src"), kind="picture")
    elif node.tag == "img":
        yield from _walk(node.get("alt", ""), styles, link)
    elif node.tag not in ("script", "style"):
        if (style := _STYLES.get(node.tag)) and style not in styles:
            styles = (*styles, style)
        link = node.get("href") if node.tag == "a" else link
        yield (gap := Span(_GAPS.get(node.tag, "")))
        for child in children(node):
            yield from _walk(child, styles, link)
        yield gap


def _escape_formula(match: re.Match[str]) -> str:
    """The parser would take the `<b` of `a<b` for a tag."""
    latex = re.sub(r"</?m[a-z]+\b[^<>]*>", "", match[2]) if match[1] == "math" else match[2]
    return f"<eq>{html.escape(html.unescape(latex), quote=False)}</eq>"
