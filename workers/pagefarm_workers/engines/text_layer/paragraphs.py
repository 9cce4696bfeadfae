"""Mends how the analyser grouped a page's lines into paragraphs, items and headings."""

import re

from pagefarm_core.parts import Block
from pagefarm_workers.engines.geometry import Box, union
from pagefarm_workers.engines.lite.wording import ends_sentence, join_lines, opens_item, word_count
from pagefarm_workers.engines.text_layer.ink import PageInk
from pagefarm_workers.finishing.blocks import plain_text

_BULLETS = "•●◦▪‣"
_FULL_LINE_WORDS = 6
_LONGEST_HEADING = 80
_SHORTEST_PROSE = 60  # characters
_BROKEN_WORD = re.compile(r"[^\W\d_][-\u2010\u2011]\Z")


def mend_paragraphs(blocks: list[Block], ink: PageInk) -> None:
    blocks[:] = [item for block in blocks for item in _cut_at_bullets(block, ink)]
    _join_lone_lines(blocks, ink)
    for index in reversed(range(len(blocks) - 1)):  # a heading may stand above another
        if _is_heading(blocks[index], blocks[index + 1], blocks, ink):
            blocks[index].update(type="paragraph_title", level=2)
            for span in blocks[index]["content"]:
                span.pop("styles", None)


def _is_prose(block: Block) -> bool:
    is_text = block["type"] == "text" and isinstance(block["content"], list)
    return is_text and bool(block["content"] and block.get("lines")) and not block.get("angle")


def _join_lone_lines(blocks: list[Block], ink: PageInk) -> None:
    """On a page whose tables confuse it, the analyser makes a paragraph of each line."""
    joined: list[Block] = []
    last_line = None
    for block in blocks:
        is_lone = _is_prose(block) and len(block["lines"]) == 1
        line = (ink.box_of(block), plain_text(block["content"]).strip()) if is_lone else None
        if last_line and line and _runs_on(*last_line, *line):
            _append(joined[-1], block)
        else:
            joined.append(block)
        last_line = line
    blocks[:] = joined


def _runs_on(upper: Box, before: str, lower: Box, after: str) -> bool:
    """A full line, and one set solid below it."""
    size = upper.height
    is_below = -0.3 * size < lower.top - upper.bottom < 0.3 * size
    is_alike = abs(lower.height - size) < 0.15 * size and abs(lower.left - upper.left) < 0.3 * size
    if not (is_below and is_alike) or word_count(before) < _FULL_LINE_WORDS or opens_item(after):
        return False
    if after[:1].islower() and not ends_sentence(before):
        return upper.width > 0.85 * lower.width
    # Else only a line that is set to the margin shows that it goes on.
    return abs(upper.right - lower.right) < 0.1 * size and not before[-1].isdigit()


def _append(paragraph: Block, line: Block) -> None:
    last, after = paragraph["content"][-1], plain_text(line["content"]).lstrip()
    before = plain_text(paragraph["content"]).rstrip()
    if last["type"] == "text" and _BROKEN_WORD.search(before[-2:]) and after[:1].islower():
        last["content"] = last["content"].rstrip()[:-1]
    elif join_lines([before[-1], after[0]]) != before[-1] + after[0]:
        paragraph["content"].append({"type": "text", "content": " "})
    paragraph["content"] += line["content"]
    paragraph["lines"] += line["lines"]
    paragraph["bbox"] = [*union([Box(*paragraph["bbox"]), Box(*line["bbox"])])]


def _cut_at_bullets(block: Block, ink: PageInk) -> list[Block]:
    """Only if each bullet opens a line: between words it is punctuation."""
    if not _is_prose(block):
        return [block]
    inner = sum(map(plain_text(block["content"]).strip()[1:].count, _BULLETS))
    if not inner:
        return [block]
    lines = block["lines"]
    starts = [n for n, line in enumerate(lines) if n and _opens_with_bullet(ink.box_of(line), ink)]
    contents = _cut_spans(block["content"])
    if not inner == len(starts) == len(contents) - 1:
        return [block]
    groups = [lines[a:b] for a, b in zip([0, *starts], [*starts, None], strict=True)]
    return [
        block | {"content": spans, "lines": own, "bbox": [*union(Box(*x["bbox"]) for x in own)]}
        for spans, own in zip(contents, groups, strict=True)
    ]


def _opens_with_bullet(line: Box, ink: PageInk) -> bool:
    start = line._replace(right=line.left + line.height)
    return any(glyph.text in _BULLETS for glyph in ink.glyphs_in(start) if glyph.text)


def _cut_spans(spans: list[Block]) -> list[list[Block]]:
    items: list[list[Block]] = [[]]
    for span in spans:
        if span["type"] != "text":
            items[-1].append(span)
            continue
        for piece in filter(None, re.split(rf"\s*(?=[{_BULLETS}])", span["content"])):
            if piece[0] in _BULLETS and plain_text(items[-1]).strip():
                items.append([])
            items[-1].append(span | {"content": piece})
    return items


def _is_heading(block: Block, following: Block, page: list[Block], ink: PageInk) -> bool:
    """A short bold line, alone in its row and set apart, at the head of prose."""
    if not _is_prose(block) or len(block["lines"]) > 1 or not _is_bold(block):
        return False
    text, box = plain_text(block["content"]).strip(), ink.box_of(block)
    if len(text) > _LONGEST_HEADING or not word_count(text) or text[-1] in ".,:;":
        return False
    below = ink.box_of(following)
    leads_prose = following["type"] == "paragraph_title" or (
        _is_prose(following)
        and not _is_bold(following)
        and len(plain_text(following["content"])) >= _SHORTEST_PROSE
    )
    is_close = abs(below.left - box.left) < box.height and 0 < below.top - box.top < 4 * box.height
    clear = box._replace(top=box.top - 0.6 * box.height, right=max(box.right, below.right))
    is_apart = not any(ink.box_of(x).share_in(clear) for x in page if x is not block)
    return leads_prose and is_close and is_apart


def _is_bold(block: Block) -> bool:
    inked = [span for span in block["content"] if plain_text([span]).strip()]
    return bool(inked) and all("bold" in span.get("styles", ()) for span in inked)
