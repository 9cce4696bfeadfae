"""Mends the analyser's blocks where the page's own glyphs and rules show them to be wrong."""

import re
import unicodedata

from pagefarm_core.parts import Block
from pagefarm_workers.engines.geometry import Box, union
from pagefarm_workers.engines.text_layer.aligned_text import laid_out
from pagefarm_workers.engines.text_layer.column_order import put_left_column_first
from pagefarm_workers.engines.text_layer.direction import RIGHT_TO_LEFT, is_right_to_left
from pagefarm_workers.engines.text_layer.ink import Glyph, PageInk
from pagefarm_workers.engines.text_layer.lines import Line, running_text, set_lines
from pagefarm_workers.engines.text_layer.number_tables import number_rows
from pagefarm_workers.engines.text_layer.paragraphs import mend_paragraphs
from pagefarm_workers.engines.text_layer.ruled_tables import Table, find_tables

_DOT_LEADER = re.compile(r"(?:\. ?){10}")
_CRAMMED = re.compile(r">(?:[-\d.,%]+ ){4}[-\d.,% ]+</td>")
_PICTURES = ("image", "chart")


def mend_page(blocks: list[Block], ink: PageInk, keeps_pictures: bool) -> None:
    for block in blocks:
        if block["type"] == "table" and not block.get("angle"):
            _cut_numbers_into_cells(block, ink)
    settled = [ink.box_of(block) for block in blocks if _is_settled(block)]
    for table in find_tables(ink, settled):
        _put_table(blocks, table, ink)
    blocks[:] = [new for old in blocks for new in (laid_out(old, ink) if _is_uncut(old) else [old])]
    for block in blocks:
        if block["type"] == "equation" and not block["content"]:
            _read_equation(block, ink, keeps_pictures)
        elif block["type"] in ("header", "footer") and ink.height > 3 * ink.width:
            block["type"] = "text"  # a scroll or a well log has no running lines
    if any(RIGHT_TO_LEFT.search(str(block["content"])) for block in blocks):
        _mend_right_to_left(blocks, ink)
    else:
        put_left_column_first(blocks)
        mend_paragraphs(blocks, ink)


def _cut_numbers_into_cells(block: Block, ink: PageInk) -> None:
    """For a table left as aligned text, or whose rules made one cell of many rows of numbers."""
    box = ink.box_of(block)
    if block["content"].startswith("<table") and len(_CRAMMED.findall(block["content"])) < 2:
        return
    if any(box.holds(line) for line in ink.turned_lines):
        return
    if rows := number_rows(set_lines(ink.glyphs_in(box))):
        block["content"] = Table(box, [[(text, 1) for text in row] for row in rows]).html()


def _is_uncut(block: Block) -> bool:
    is_table = block["type"] == "table" and not block.get("angle")
    return is_table and not block["content"].startswith("<table")


def _is_settled(block: Block) -> bool:
    if block["type"] == "table" and block["content"].startswith("<table"):
        return not is_right_to_left(re.sub(r"<[^>]*>", "", block["content"]))
    return block["type"] in _PICTURES


def _put_table(blocks: list[Block], table: Table, ink: PageInk) -> None:
    """Replaces the blocks that the table touches. What they held outside it stays, as text."""
    frame = table.box._replace(top=table.box.top + 2, bottom=table.box.bottom - 2)
    touched = [
        block
        for block in blocks
        if block["type"] not in _PICTURES
        and not block.get("angle")
        and (ink.box_of(block).share_in(frame) > 0.2 or frame.share_in(ink.box_of(block)) > 0.2)
    ]
    if not touched:
        return
    above: list[Block] = []
    below: list[Block] = []
    ink.take(table.box)
    for block in touched:
        outside = ink.glyphs_in(ink.box_of(block))
        above += _paragraphs([glyph for glyph in outside if glyph.box.y < frame.top], ink)
        below += _paragraphs([glyph for glyph in outside if glyph.box.y >= frame.top], ink)
    new = {"type": "table", "bbox": ink.bbox_of(table.box), "content": table.html()}
    kept = [block for block in blocks if not any(block is gone for gone in touched)]
    # Cells taken for a running header stand first, so the table may belong further down.
    position = _position(kept, blocks.index(touched[0]), table.box, ink)
    blocks[:] = [*kept[:position], *above, new, *below, *kept[position:]]


def _position(blocks: list[Block], position: int, box: Box, ink: PageInk) -> int:
    while position < len(blocks) and _is_straight_above(ink.box_of(blocks[position]), box):
        position += 1
    return position


def _is_straight_above(upper: Box, lower: Box) -> bool:
    return upper.bottom <= lower.top + 2 and lower.left <= upper.x <= lower.right


def _paragraphs(glyphs: list[Glyph], ink: PageInk) -> list[Block]:
    paragraphs: list[list[Line]] = []
    for line in set_lines(glyphs):
        if not paragraphs or line.box.top - paragraphs[-1][-1].box.bottom > 0.6 * line.size:
            paragraphs.append([])
        paragraphs[-1].append(line)
    return [_text_block(lines, ink) for lines in paragraphs]


def _text_block(lines: list[Line], ink: PageInk) -> Block:
    return {
        "type": "text",
        "bbox": ink.bbox_of(union(line.box for line in lines)),
        "lines": [{"bbox": ink.bbox_of(line.box)} for line in lines],
        "content": [{"type": "text", "content": running_text(lines)}],
    }


def _index_block(lines: list[Line], ink: PageInk) -> Block:
    entries = {"type": "text", "content": "\n".join(running_text([line]) for line in lines)}
    return _text_block(lines, ink) | {"type": "index", "content": [entries]}


def _read_equation(block: Block, ink: PageInk, keeps_pictures: bool) -> None:
    """The analyser keeps only a picture of an equation, and takes prose and contents for one."""
    lines = set_lines(ink.glyphs_in(ink.box_of(block)))
    text = running_text(lines)
    if _DOT_LEADER.search(text):
        block.update(_index_block(lines, ink))
        return
    words = re.findall(r"[^\W\d_]{3,}", text)
    has_signs = any(unicodedata.category(char) == "Sm" for char in text)
    fewest_words, least_share = (6, 0.6) if has_signs else (1, 0.5)
    is_wordy = len(words) >= fewest_words and len("".join(words)) > least_share * len(text)
    is_prose = is_wordy or is_right_to_left(text)
    if lines and not block.get("angle") and (is_prose or not keeps_pictures):
        block.update(_text_block(lines, ink))


def _mend_right_to_left(blocks: list[Block], ink: PageInk) -> None:
    """The analyser joins the pieces of each line from left to right, or keeps them apart."""
    prose = {
        id(block): ink.box_of(block)
        for block in blocks
        if isinstance(block["content"], list) and not block.get("angle")
    }
    absorbed: set[int] = set()
    for block in blocks:
        if id(block) not in prose or not RIGHT_TO_LEFT.search(str(block["content"])):
            continue
        box = prose.pop(id(block))
        while pieces := [key for key, other in prose.items() if _is_piece_of(other, box)]:
            box = union([box, *map(prose.pop, pieces)])
            absorbed.update(pieces)
        if lines := set_lines(ink.take(box)):
            make = _index_block if block["type"] == "index" else _text_block
            block.update(make(lines, ink), type=block["type"])
    blocks[:] = [block for block in blocks if id(block) not in absorbed]


def _is_piece_of(piece: Box, block: Box) -> bool:
    """Inside the block, or a bullet or a phrase just beside one of its lines."""
    gap = max(piece.left - block.right, block.left - piece.right)
    is_level = block.top <= piece.y <= block.bottom
    is_small = piece.height < 24 and piece.width < block.width / 2
    return is_level and (piece.share_in(block) > 0.3 or (is_small and gap < 1.5 * piece.height))
