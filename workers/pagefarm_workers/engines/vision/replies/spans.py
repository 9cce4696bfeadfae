"""The inside of a paragraph or a cell, as MinerU's inline spans."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from lxml.html import HtmlElement

from pagefarm_workers.engines.vision.replies.markup import storable

Span = dict[str, Any]
Node: TypeAlias = HtmlElement | str

_STYLES = {
    **dict.fromkeys(["b", "strong"], "bold"),
    **dict.fromkeys(["i", "em"], "italic"),
    **dict.fromkeys(["s", "del", "strike"], "strikethrough"),
    "u": "underline",
    "sup": "superscript",
    "sub": "subscript",
}
_STYLE_TAGS = {style: tag for tag, style in reversed(_STYLES.items())}
_OWN_LINE = {"p", "div", "li", "tr", "dt", "dd", "pre", *(f"h{level}" for level in range(1, 7))}


def children(element: HtmlElement) -> Iterator[Node]:
    """Its text and its elements, in order."""
    if element.text:
        yield element.text
    for child in element:
        yield child
        if child.tail:
            yield child.tail


def latex_of(element: HtmlElement) -> str:
    return " ".join(storable(element.text_content()).split())


def spans_of(nodes: Iterable[Node]) -> list[Span]:
    spans: list[Span] = []
    for span in (span for node in nodes for span in _walk(node, ())):
        if spans and span["type"] == "text" and spans[-1].get("styles") == span["styles"]:
            spans[-1]["content"] += span["content"]
        else:
            spans.append(span)
    for span in spans:
        span["content"] = re.sub(r" {2,}", " ", re.sub(r" *\n[ \n]*", "\n", span["content"]))
    if spans:
        spans[0]["content"] = spans[0]["content"].lstrip()
        spans[-1]["content"] = spans[-1]["content"].rstrip()
    spans = [span for span in spans if span["content"]]
    return spans if plain_text(spans).strip() else []


def text_span(text: str, styles: Iterable[str] = ()) -> Span:
    return {"type": "text", "content": text, "styles": list(styles)}


def plain_text(spans: list[Span]) -> str:
    return "".join(span["content"] for span in spans)


def as_cell_html(spans: list[Span]) -> str:
    parts = []
    for span in spans:
        markup = html.escape(span["content"], quote=False).replace("\n", "<br>")
        tags = [_STYLE_TAGS[style] for style in span.get("styles", [])]
        tags += {"equation_inline": ["eq"], "code_inline": ["code"]}.get(span["type"], [])
        for tag in tags:
            markup = f"<{tag}>{markup}</{tag}>"
        parts.append(markup)
    return "".join(parts)


def _walk(node: Node, styles: tuple[str, ...]) -> Iterator[Span]:
    if isinstance(node, str):
        yield text_span(re.sub(r"[ \t\r\n]+", " ", storable(node)), styles)
    elif node.tag == "math":
        yield {"type": "equation_inline", "content": latex_of(node)}
    elif node.tag == "code":
        yield {"type": "code_inline", "content": storable(node.text_content())}
    elif node.tag == "br":
        yield text_span("\n")
    elif node.tag == "img":
        yield from _walk(node.get("alt", ""), styles)
    elif node.tag == "input":
        yield from _walk(_form_field(node), styles)
    else:
        gap = "\n" if node.tag in _OWN_LINE else " " if node.tag in ("td", "th") else ""
        if gap:
            yield text_span(gap)
        for child in children(node):
            yield from _walk(child, _with_style(styles, _STYLES.get(node.tag)))
        if node.tag == "a":
            yield from _walk(_printed_address(node), styles)
        if gap:
            yield text_span(gap)


def _with_style(styles: tuple[str, ...], style: str | None) -> tuple[str, ...]:
    scripts = ("superscript", "subscript")  # a span can't be both
    if style is None or style in styles:
        return styles
    return (*(kept for kept in styles if style not in scripts or kept not in scripts), style)


def _form_field(field: HtmlElement) -> str:
    if field.get("type") in ("checkbox", "radio"):
        return "☐" if field.get("checked") is None else "☑"
    return str(field.get("value", ""))


def _printed_address(link: HtmlElement) -> str:
    """A model sees only pixels, so a link's address was printed or made up: it becomes text."""
    address = re.match(r"https?://(\S+?)/?$", link.get("href", ""))
    return f" ({address[0]})" if address and address[1] not in link.text_content() else ""
