"""Structure that shows in a page's words, whichever engine read them."""

import re

from docvortex.schema import MERGE_TRANSPARENT_BLOCK_TYPES

from pagefarm_core.parts import Block
from pagefarm_workers.finishing.blocks import plain_text
from pagefarm_workers.finishing.docvortex_calls import Page

_SECTION_NUMBER = re.compile(r"[A-Z]?\d{1,2}((?:\.\d{1,2})+)\.?\s")
_UNFINISHED = re.compile(r"[^\W\d_][-\u2010\u2011,]?\Z")
_LETTERED_ITEM = re.compile(r"[a-z]{1,4}[.)]\s|o\s")
_SHORTEST_PARAGRAPH = 60  # characters; a label or a list item doesn't run on


def tidy(previous: Page | None, page: Page) -> None:
    for block in page["blocks"]:
        if block["type"] == "paragraph_title" and block["level"] == 2:
            _level_by_number(block)
    if previous and previous["page_idx"] == page["page_idx"] - 1:
        ending, opening = _body(previous)[-1:], _body(page)[:1]
        if ending and opening and _runs_on(ending[0], opening[0]):
            opening[0]["continues_prev"] = True


def _level_by_number(heading: Block) -> None:
    """Readers give every heading one level, but 2.3 lies below 2."""
    if number := _SECTION_NUMBER.match(plain_text(heading["content"])):
        heading["level"] = min(2 + number[1].count("."), 6)


def _body(page: Page) -> list[Block]:
    return [block for block in page["blocks"] if block["type"] not in MERGE_TRANSPARENT_BLOCK_TYPES]


def _runs_on(ending: Block, opening: Block) -> bool:
    """docvortex goes by line boxes, so it misses ragged text and a last short line."""
    if not ending["type"] == opening["type"] == "text":
        return False
    before, after = plain_text(ending["content"]).rstrip(), plain_text(opening["content"]).lstrip()
    is_unfinished = len(before) >= _SHORTEST_PARAGRAPH and _UNFINISHED.search(before[-2:])
    return bool(is_unfinished) and after[:1].islower() and not _LETTERED_ITEM.match(after)
