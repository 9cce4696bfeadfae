"""Makes paragraphs of the pieces of lines, weighing the tags' boundaries against the layout's.

Neither is trusted alone: some writers tag each line as a paragraph, and others a whole page.
"""

from dataclasses import replace

from pagefarm_workers.layout.body_text import is_wordy
from pagefarm_workers.layout.elements import Paragraph
from pagefarm_workers.layout.tagged.pieces import Piece, Pieces
from pagefarm_workers.page.geometry import Box, runs
from pagefarm_workers.page.lines import Line, Style, merged, share, typical_size
from pagefarm_workers.page.wording import (
    SECTION_NUMBER,
    ends_sentence,
    opens_item,
    starts_mid_sentence,
    word_count,
)

_WIDEST_LINE_GAP = 1.8  # ems, as is the next
_WIDEST_WORD_GAP = 3.0
_FULL_LINE = 0.8  # of its paragraph's width
_LONGEST_HEADING = 30  # words, as are the next two
_LONGEST_HEADING_WITH_STOP = 14
_FULL_LINE_WORDS = 6
_LARGER_TYPE = 1.1  # times the body's size
_MOSTLY = 0.8  # of the characters


def is_heading(pieces: list[Piece], size: float, body: Style) -> bool:
    """Authors put a heading's style on plain text, as contracts do to number their clauses."""

    def stands_out(style: Style) -> bool:
        return style.bold or style.italic or style.underlined or style.colour != body.colour

    lines = [piece.line for piece in pieces]
    text = " ".join(line.text for line in lines)
    longest = _LONGEST_HEADING_WITH_STOP if text.endswith((".", ",", ";")) else _LONGEST_HEADING
    if not any(map(str.isalnum, text)) or word_count(text) > longest:
        return False
    if typical_size(lines) > _LARGER_TYPE * size or share(lines, stands_out) > _MOSTLY:
        return True
    is_numbered = SECTION_NUMBER.match(text) and not ends_sentence(text) and len(lines) == 1
    return bool(is_numbered) or text.isupper() or all(map(_is_guessed_heading, pieces))


def runs_on(one: Line, other: Line) -> bool:
    return not ends_sentence(one.text) and starts_mid_sentence(other.text)


def is_below(one: Line, other: Line) -> bool:
    return _is_in_next_row(one, other) and one.box.shared_width(other.box) > 0


def _is_in_next_row(one: Line, other: Line) -> bool:
    gap = other.box.top - one.box.bottom
    return -one.size / 2 < gap < _WIDEST_LINE_GAP * one.size and other.box.left < one.box.right


def _is_beside(one: Line, other: Line) -> bool:
    return one.box.shared_height(other.box) > one.size / 2 and other.box.x > one.box.right


def _wraps(one: Line, other: Line, paragraph: Box) -> bool:
    """Whether a line ends only because it is full."""
    if not is_wordy(one, _FULL_LINE_WORDS):
        return False
    if not ends_sentence(one.text):
        return one.box.width > _FULL_LINE * paragraph.width
    has_room = one.box.right + one.size + other.words[0].box.width < paragraph.right
    is_flush = abs(other.box.left - paragraph.left) < other.size / 2
    return not has_room and is_flush and other.text[0].isalpha() and not opens_item(other.text)


def continues(one: Piece, other: Piece) -> bool:
    """Whether two pieces that follow each other are in one paragraph."""
    a, b, source = one.line, other.line, one.source
    is_one_paragraph = source is other.source and isinstance(source, Paragraph)
    is_near = b.box.left - a.box.right < _WIDEST_WORD_GAP * a.size
    is_beside = _is_beside(a, b) and (is_near or is_one_paragraph)
    if one.region is not other.region:
        if not _role(one) == _role(other) == "text" or not (is_beside or is_below(a, b)):
            return False
        return is_one_paragraph and (is_beside or runs_on(a, b) or _wraps(a, b, source.box))
    if is_one_paragraph and (not one.region or b.box.y > a.box.top):
        return True
    if not one.region or not (is_beside or _is_in_next_row(a, b)):
        return False
    if _role(one) in ("heading", "title") or runs_on(a, b):
        return True
    if _is_guessed_heading(one) or _is_guessed_heading(other) or opens_item(b.text):
        return False
    return is_beside or not isinstance(source, Paragraph)


def paragraph_of(run: list[Piece], pieces: Pieces, trusts_depths: bool) -> Paragraph:
    """The layout's guess stands where the tags say no more than that it is a paragraph."""
    first, source = run[0], run[0].source
    rows = runs((piece.line for piece in run), _is_beside)
    paragraph = Paragraph([merged(row) for row in rows])
    if isinstance(source, Paragraph):
        is_same = run == pieces[source]
        if is_same or (first is pieces[source][0] and run[-1].source is source):
            paragraph = replace(source, lines=source.lines if is_same else paragraph.lines)
        elif all(piece.source is source for piece in run) and _is_guessed_heading(first):
            paragraph.kind, paragraph.level = "heading", source.level or 2
        elif first is pieces[source][0] and not _is_guessed_heading(first):
            paragraph = replace(source, lines=paragraph.lines)
    if paragraph.kind in ("header", "footer", "aside"):  # its tags have made it content
        paragraph = Paragraph(paragraph.lines)
    level = first.region.level if first.region else 0
    match _role(first):
        case "heading":
            return Paragraph(paragraph.lines, "heading", level, is_tagged=True)
        case "title":
            return Paragraph(paragraph.lines, "title")
        case "item" if paragraph.kind == "text" and opens_item(paragraph.text):
            paragraph.depth = level if trusts_depths else paragraph.depth or 0
        case "caption" if paragraph.kind != "legend":
            return Paragraph(paragraph.lines, "caption")
    return paragraph


def _role(piece: Piece) -> str | None:
    return piece.region.role if piece.region else None


def _is_guessed_heading(piece: Piece) -> bool:
    return isinstance(piece.source, Paragraph) and piece.source.kind in ("heading", "title")
