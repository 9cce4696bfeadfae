"""Surya 2's reply: labelled `div`s in reading order, each with its box."""

import re
from collections.abc import Callable
from functools import partial

from lxml.html import HtmlElement
from PIL import Image

from pagefarm_core.model.adapter.elements import blocks_of, code_block
from pagefarm_core.model.adapter.html import children, spans_of
from pagefarm_core.model.blocks import (
    WHOLE_PAGE,
    Bbox,
    Block,
    Figure,
    Heading,
    Margin,
    Note,
    Paragraph,
    Span,
    plain_text,
)
from pagefarm_workers.engines.vision.replies.markup import ACTIVE_ELEMENT, Unparsable, parse_html
from pagefarm_workers.engines.vision.replies.placing import Reading, place

_FIGURES = ("Image", "Figure", "Diagram", "Chemical-Block")
_TEXT_BLOCKS: dict[str, Callable[[list[Span]], Block]] = {
    "Caption": partial(Paragraph, role="caption"),
    "Footnote": Note,
    "Page-Header": partial(Margin, role="header"),
    "Page-Footer": partial(Margin, role="footer"),
    "Section-Header": Heading,
    "Bibliography": partial(Paragraph, role="reference"),
}


def read_surya(reply: str, image: Image.Image) -> Reading:
    markup, removed = re.subn(ACTIVE_ELEMENT, "", re.sub(r"\A\s*```\w*|```\s*\Z", "", reply))
    body = parse_html(markup)
    if markup.strip() and not body.xpath("div[@data-label]"):
        raise Unparsable("it has no labelled blocks")
    blocks: list[Block] = []
    box = WHOLE_PAGE
    for node in children(body):
        if isinstance(node, str) or node.get("data-label") is None:
            found = blocks_of([node])  # Stray text is kept, at the place of the block before.
        else:
            box = _box(node)
            found = _labelled(node)
        blocks += place(found, box, image, lambda _: None)
    return Reading(blocks, removed_html=removed > 0)


def _labelled(div: HtmlElement) -> list[Block]:
    label = div.get("data-label")
    if label == "Blank-Page":
        return []
    if label in _FIGURES:
        return [Figure(text=" ".join(plain_text(spans_of([div])).split()))]
    if label == "Code-Block" and div.text_content().strip():
        return [code_block(div)]
    if label == "Equation-Block":
        for formula in div.iter("math"):
            formula.set("display", formula.get("display", "block"))

    blocks = blocks_of(children(div))
    for number, block in enumerate(blocks if label in _TEXT_BLOCKS else []):
        is_running_head = label.startswith("Page-") and isinstance(block, Heading)
        if isinstance(block, Paragraph | Heading) and (is_running_head or block.type != "heading"):
            blocks[number] = _TEXT_BLOCKS[label](block.spans)
    return blocks


def _box(div: HtmlElement) -> Bbox:
    numbers = re.findall(r"-?\d+(?:\.\d+)?", div.get("data-bbox", ""))
    if len(numbers) != 4:
        raise Unparsable("one of its blocks has no box")
    x0, y0, x1, y1 = (min(max(float(number) / 1000, 0), 1) for number in numbers)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
