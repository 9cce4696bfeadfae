"""Gives back to the body what the analyser wrongly takes for a running header or footer.

Those are left out of the Markdown, so a mistake loses text.
"""

import re
from collections import Counter
from typing import Any

from pagefarm_workers.finishing.blocks import plain_text

_MARGINAL = ("header", "footer", "page_number")
_EDGE = 0.08
_DEEPEST = 0.22
_SAME_HEIGHT = 0.008
_FEWEST_PAGES = 6
_PAGE_NUMBER = re.compile(r"[1-9]\d{0,2}")  # a longer one is more likely a total or an invoice's


def restore_body_text(pages: list[list[dict[str, Any]]]) -> None:
    """What really runs stands at one height on many pages, and a footer repeats its words."""
    for block in (block for page in pages for block in page if _is_marginal(block)):
        if block["bbox"][1] > _DEEPEST and block["bbox"][3] < 1 - _DEEPEST:
            _make_text(block)
    if len(pages) < _FEWEST_PAGES:
        for page in pages:
            _mark_numbered_rows(page)
        return
    heights = [{block["bbox"][1] for block in page if _is_marginal(block)} for page in pages]
    wordings = Counter(_wording(block) for page in pages for block in page if _is_marginal(block))
    for page in pages:
        for block in filter(_is_marginal, page):
            _, top, _, bottom = block["bbox"]
            if top > _EDGE and bottom < 1 - _EDGE:
                alike = sum(any(abs(top - y) < _SAME_HEIGHT for y in tops) for tops in heights)
                if alike < len(pages) / 4 and not _is_lone_number(block, page):
                    _make_text(block)
            wording = _wording(block)
            if block["type"] == "footer" and len(wording) > 12 and wordings[wording] <= 2:
                block["type"] = "page_footnote"


def _mark_numbered_rows(page: list[dict[str, Any]]) -> None:
    """With too few pages to see what repeats, a page number marks its line at the page's edge."""
    texts = [block for block in page if block["type"] == "text"]
    for number in (x for x in texts if _PAGE_NUMBER.fullmatch(plain_text(x["content"]).strip())):
        _, top, _, bottom = number["bbox"]
        row = [x for x in texts if abs(x["bbox"][1] - top) + abs(x["bbox"][3] - bottom) < 0.01]
        rest = [x["bbox"] for x in page if x not in row and x["type"] not in _MARGINAL]
        is_header = bottom < _EDGE and all(box[1] > bottom + _SAME_HEIGHT for box in rest)
        is_footer = top > 1 - _EDGE and all(box[3] < top - _SAME_HEIGHT for box in rest)
        if rest and len(row) <= 3 and (is_header or is_footer):
            for block in row:
                block["type"] = "header" if is_header else "footer"
            number["type"] = "page_number"


def _make_text(block: dict[str, Any]) -> None:
    block.update(type="text", lines=[{"bbox": block["bbox"]}])


def _is_marginal(block: dict[str, Any]) -> bool:
    return block["type"] in _MARGINAL and bool(block["content"]) and not block.get("angle")


def _is_lone_number(block: dict[str, Any], page: list[dict[str, Any]]) -> bool:
    """The first page of a chapter may have its number at the foot, where the others have none."""
    is_lowest = all(other["bbox"][3] <= block["bbox"][1] for other in page if other is not block)
    return block["type"] == "page_number" and is_lowest


def _wording(block: dict[str, Any]) -> str:
    return "".join(filter(str.isalpha, plain_text(block["content"])))
