"""A page's words in reading order, with their places on the page as shown."""

from collections.abc import Iterator
from itertools import pairwise

from pagefarm_core.model.parts import PlacedLine, PlacedWord
from pagefarm_workers.layout.elements import Element, Listing, Paragraph, Table
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.direction import drawn_order
from pagefarm_workers.page.lines import Line, rows_of
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.wording import line_joint


def placed_lines(page: Page, elements: list[Element]) -> list[PlacedLine]:
    """Lines that the layout left out, such as line numbers, come last."""
    lines = [line for element in elements for line in _lines_of(element, page)]
    written = [line for x in elements if isinstance(x, Paragraph) for line in x.lines]
    taken = {word.box for line in lines + written for word in line.words}
    left_out = [x for x in page.lines if not x.undetected and not _is_among(x, taken, elements)]
    return [_placed(line, page) for line in dict.fromkeys(lines + left_out)]


def corrected_words(given: Page, page: Page) -> list[PlacedLine]:
    """The words that OCR has put in place of those that a bad font gave."""
    lines = []
    for before, after in zip(given.lines, page.lines, strict=True):
        texts = () if after is before else {word.text for word in before.words}
        if texts and (words := [word for word in after.words if word.text not in texts]):
            lines.append(_placed(after.with_words(words), page))
    return lines


def _is_among(line: Line, taken: set[Box], elements: list[Element]) -> bool:
    """A table cuts lines up and trims their boxes, so there the place decides."""
    in_table = any(isinstance(x, Table) and x.box.holds(line.box) for x in elements)
    return in_table or any(word.box in taken for word in line.words)


def _lines_of(element: Element, page: Page) -> Iterator[Line]:
    if isinstance(element, Paragraph):
        yield from _with_whole_words(element.lines)
    elif isinstance(element, Table):
        yield from (line for row in element.cells for cell in row for line in cell)
    else:
        is_listing = isinstance(element, Listing)
        lines = page.lines if isinstance(element, Listing) else element.labels
        held = (line for line in lines if not is_listing or element.box.holds(line.box))
        yield from (line for row in rows_of(held) for line in row)


def _with_whole_words(lines: list[Line]) -> list[Line]:
    """A word that a line's end has broken takes the place of its longer piece, so it is found."""
    rows = [list(line.words) for line in lines]
    for above, below in pairwise(rows):
        if above and line_joint(tail := above[-1].text, head := below[0].text) == (1, ""):
            whole = tail[:-1] + head
            if len(tail) > len(head):
                above[-1] = above[-1]._replace(text=whole)
                del below[0]
            else:
                below[0] = below[0]._replace(text=whole)
                del above[-1]
    return [line.with_words(row) for line, row in zip(lines, rows, strict=True) if row]


def _placed(line: Line, page: Page) -> PlacedLine:
    frame, scale = page.frame, page.points_per_pixel

    def unmirrored(box: Box) -> Box:
        return box.mirrored(frame.upright_size[0]) if frame.mirrored else box

    box, words = unmirrored(line.box), [unmirrored(word.box) for word in line.words]
    if not line.vertical:
        # The layout has the first word in the first box, wherever it is drawn.
        order = drawn_order([word.text for word in line.words], frame.mirrored)
        words = [box for _, box in sorted(zip(order, sorted(words), strict=True))]
        turn, corner, height = 0, (box.left, box.bottom), box.height
        spans = [(word.left - box.left, word.right - box.left) for word in words]
    elif words[0].y < words[-1].y:
        turn, corner, height = -90, (box.left, box.top), box.width
        spans = [(word.top - box.top, word.bottom - box.top) for word in words]
    else:
        turn, corner, height = 90, (box.right, box.bottom), box.width
        spans = [(box.bottom - word.bottom, box.bottom - word.top) for word in words]

    def points(pixels: float) -> float:
        return round(float(pixels) * scale, 1)

    x, y = map(points, frame.shown_point(*corner))
    angle = round((turn - 90 * frame.turns - frame.skew) % 360, 2)
    placed = [
        PlacedWord(word.text, points(start), points(end))
        for word, (start, end) in zip(line.words, spans, strict=True)
    ]
    return PlacedLine(x, y, angle, points(height), placed)
