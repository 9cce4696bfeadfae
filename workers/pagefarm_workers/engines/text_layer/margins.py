"""Gives back to the body what the analyser wrongly takes for a running header or footer.

Those are left out of the Markdown, so a mistake loses text.
"""

from typing import Any

_MARGINAL = ("header", "footer", "page_number")
_EDGE = 0.08
_SAME_HEIGHT = 0.008
_FEWEST_PAGES = 4


def restore_body_text(pages: list[list[dict[str, Any]]]) -> None:
    """A running header away from the paper's edge stands at one height on many pages."""
    if len(pages) < _FEWEST_PAGES:
        return
    heights = [{block["bbox"][1] for block in page if _is_marginal(block)} for page in pages]
    for page in pages:
        for block in filter(_is_marginal, page):
            _, top, _, bottom = block["bbox"]
            if top > _EDGE and bottom < 1 - _EDGE:
                alike = sum(any(abs(top - y) < _SAME_HEIGHT for y in tops) for tops in heights)
                if alike < len(pages) / 4 and not _is_lone_number(block, page):
                    block.update(type="text", lines=[{"bbox": block["bbox"]}])
            if block["type"] == "footer" and _starts_with_note_mark(block):
                block["type"] = "page_footnote"


def _is_marginal(block: dict[str, Any]) -> bool:
    return block["type"] in _MARGINAL and bool(block["content"]) and not block.get("angle")


def _is_lone_number(block: dict[str, Any], page: list[dict[str, Any]]) -> bool:
    """The first page of a chapter may have its number at the foot, where the others have none."""
    is_lowest = all(other["bbox"][3] <= block["bbox"][1] for other in page if other is not block)
    return block["type"] == "page_number" and is_lowest


def _starts_with_note_mark(block: dict[str, Any]) -> bool:
    spans = block["content"]
    return isinstance(spans, list) and "superscript" in spans[0].get("styles", ())
