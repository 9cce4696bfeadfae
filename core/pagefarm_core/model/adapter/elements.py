"""Finds the paragraphs, headings, lists, tables, formulas and figures in parsed HTML."""

import re
from collections.abc import Iterable, Iterator

from lxml.html import HtmlElement

from pagefarm_core.model.adapter.html import (
    Node,
    children,
    latex_of,
    spans_of,
    table_of,
    whole_number,
)
from pagefarm_core.model.blocks import (
    Block,
    Code,
    Figure,
    Formula,
    Heading,
    ListItem,
    Paragraph,
    Span,
    Table,
    plain_text,
)
from pagefarm_core.model.lists import list_item

_CONTAINERS = ("p", "div", "blockquote", "center", "figure", "dl", "dt", "dd", "li", "hr")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_OWN_BLOCK = (*_CONTAINERS, *_HEADINGS, "ul", "ol", "table", "pre", "img", "figcaption")


def blocks_of(nodes: Iterable[Node]) -> list[Block]:
    """The blocks have no boxes yet, and a figure's `picture` is only the name that it was given."""
    blocks: list[Block] = []
    inline: list[Node] = []
    for node in nodes:
        if _is_block(node):
            blocks += [*_paragraph(spans_of(inline)), *_block(node)]
            inline = []
        else:
            inline.append(node)
    return blocks + _paragraph(spans_of(inline))


def code_block(element: HtmlElement) -> Code:
    for line_break in element.iter("br", "p"):
        line_break.tail = "\n" + (line_break.tail or "")
    classes = " ".join(code.get("class", "") for code in element.iter("code"))
    language = re.search(r"language-([\w+#-]+)", classes)
    return Code(element.text_content().strip("\n").rstrip(), language[1] if language else "txt")


def _is_block(node: Node) -> bool:
    if isinstance(node, str):
        return False
    if node.tag == "math":
        return bool(node.get("display") == "block")
    return node.tag in _OWN_BLOCK or node.find(".//table") is not None


def _block(element: HtmlElement) -> list[Block]:
    tag = element.tag
    if tag in _HEADINGS:
        return [Heading(spans, int(tag[1]))] if (spans := spans_of([element])) else []
    if tag == "math":
        return [Formula(latex)] if (latex := latex_of(element)) else []
    if tag == "pre":
        return [code] if (code := code_block(element)).text else []
    if tag == "img":
        return [Figure(element.get("data-name", ""), plain_text(spans_of([element])))]
    if tag == "figcaption":
        return _paragraph(spans_of([element]), is_caption=True)
    if tag == "table":
        rows, caption = table_of(element)
        return [*_paragraph(caption, is_caption=True), *([Table(rows)] if rows else [])]
    if tag in ("ul", "ol"):
        return list(_list(element))
    return blocks_of(children(element))


def _paragraph(spans: list[Span], is_caption: bool = False) -> list[Block]:
    return [Paragraph(spans, "caption" if is_caption else "text")] if spans else []


def _list(element: HtmlElement) -> Iterator[Block]:
    """A table or a formula inside an item ends the list, which goes on after it."""
    number = whole_number(element.get("start")) - 1
    for node in children(element):
        marker = ""
        if not isinstance(node, str) and node.tag == "li":
            number = whole_number(node.get("value"), number + 1)
            marker = "-" if element.tag == "ul" else f"{number}."
        for block in blocks_of([node]):
            if isinstance(block, Paragraph):
                block, marker = _item(block.spans, marker), ""
            elif isinstance(block, ListItem):
                block.depth += 1
            yield block


def _item(spans: list[Span], marker: str) -> ListItem:
    """Models often write the printed marker into the item as well."""
    item = list_item(spans)
    if marker == "-" and item.marker not in ("", "-"):
        return ListItem(spans)
    item.marker = item.marker or marker
    item.depth = 0 if marker else 1  # A further paragraph stands under its item.
    return item
