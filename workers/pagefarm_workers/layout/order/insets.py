"""Lays out a page's insets on their own, and puts their blocks in the page's order."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

from PIL import Image

from pagefarm_core.model.blocks import Block
from pagefarm_workers.layout.blocks import blocks_of
from pagefarm_workers.layout.elements import Element, Paragraph, is_margin
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.frame import Frame
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.model import Page

Draw = Callable[[Frame, Box], Image.Image]


def blocks_with_insets(page: Page, elements: list[Element], draw: Draw | None) -> list[Block]:
    """`draw` gives a part of the page, upright in that frame."""
    insets = {inset.box: inset for inset in page.insets}
    blocks: list[Block] = []
    for inset, group in groupby(_ordered(page, elements), lambda x: insets.get(x.box)):
        if inset:
            blocks += _blocks([*map(_as_body, lay_out(inset.page, False))], inset.page, draw)
        if not inset or inset.is_figure:
            blocks += _blocks(list(group), page, draw)
    return blocks


def _ordered(page: Page, elements: list[Element]) -> list[Element]:
    """The page's elements, with upright text above or below a sideways table kept there."""
    upright = [inset.box for inset in page.insets if not inset.page.frame.turns]
    if not (upright and page.frame.turns and page.lines):
        return elements
    _, top, _, bottom = page.frame.shown(union(x.box for x in page.lines if not x.vertical))

    def rank(element: Element) -> int:
        y = Box(*page.frame.shown(element.box)).y
        return (y > bottom) - (y < top) if element.box in upright else 0

    return sorted(elements, key=rank)


def _as_body(x: Element) -> Element:
    return Paragraph(x.lines) if isinstance(x, Paragraph) and is_margin(x) else x


def _blocks(elements: list[Element], page: Page, draw: Draw | None) -> list[Block]:
    return blocks_of(elements, page, partial(draw, page.frame) if draw else None)
