"""Makes typed blocks of a page's elements."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from statistics import fmean

from PIL import Image

from pagefarm_core.model import blocks
from pagefarm_core.model.blocks import Block, Evidence, Span
from pagefarm_core.model.lists import list_item
from pagefarm_workers.layout.body_text import is_wordy
from pagefarm_workers.layout.elements import Element, Figure, Listing, Paragraph, Table, TableCell
from pagefarm_workers.layout.inline import spans_of
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Style, merged, rows_of, share, typical_size
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.pictures import picture_url
from pagefarm_workers.page.wording import BULLET

MAX_FIGURE_SIDE = 3000  # pixels
FIGURE_MARGIN = 6  # pixels
SURE_LABEL = 0.9  # OCR's confidence
BOLD_STROKE = 1.25  # times the usual one, for type of the same size
NEARLY_ALL = 0.8  # of a block's characters
FULL_LINE = 0.75  # of its paragraph's width
FIRST_LINE_INDENT = 0.5  # ems
_LONGEST_JPEG = 60_000  # pixels

Picture = Callable[[Box], Image.Image]


def blocks_of(elements: list[Element], page: Page, picture: Picture | None) -> list[Block]:
    """`picture` draws a part of the upright page. Without it, a formula is given as its text."""
    maker = _BlockMaker(page, picture)
    return [block for element in elements for block in maker.make(element)]


def least_confidence(lines: list[Line]) -> float:
    return round(min(word.confidence for line in lines for word in line.words), 3)


class _BlockMaker:
    def __init__(self, page: Page, picture: Picture | None) -> None:
        self._page, self._picture = page, picture

    def make(self, element: Element) -> Iterator[Block]:
        found: list[Block]
        if isinstance(element, Paragraph):
            found = [self._text(element)]
        elif isinstance(element, Table):
            found = [self._table(element)]
        elif isinstance(element, Figure):
            found = [self._figure(element)]
        else:
            found = self._listing(element)
        for block in found:
            left, top, right, bottom = self._page.frame.shown(element.box)
            block.bbox = left, top, right, bottom
            yield block

    def _text(self, paragraph: Paragraph) -> Block:
        kind, lines = paragraph.kind, paragraph.lines
        spans = spans_of(lines, ("bold", "underline") if kind in ("title", "heading") else ())
        block: Block
        if kind in ("title", "heading"):
            level = max(paragraph.level or 2, 1 if paragraph.is_tagged else 2)
            block = blocks.Heading(spans, 1 if kind == "title" else level)
        elif kind == "footnote":
            block = blocks.Note(spans)
        elif kind == "text" and (paragraph.depth is not None or _is_bulleted(paragraph)):
            block = list_item(spans)
            block.depth = paragraph.depth or 0
        elif kind == "text" or kind == "caption" or kind == "legend":
            block = blocks.Paragraph(spans, kind)
        else:
            block = blocks.Margin(spans, kind)
        block.evidence, block.confidence = self._evidence(paragraph), self._mean_confidence(lines)
        block.doubts = ("formula_picture",) if share(lines, _is_unread_formula) else ()
        return block

    def _evidence(self, paragraph: Paragraph) -> Evidence:
        lines, box = paragraph.lines, paragraph.box
        styles: Counter[Style] = Counter()
        for line in lines:
            if line.style:
                styles[line.style] += len(line.words)
            else:
                styles.update(word.style for word in line.words)
        usual = max(styles, key=styles.__getitem__)

        def is_mostly(has: Callable[[Style], bool]) -> bool:
            return any(map(has, styles)) and share(lines, has) > NEARLY_ALL

        if self._page.is_exact:
            is_bold = is_mostly(lambda style: style.bold)
        else:
            is_bold = all(line.stroke / line.size > BOLD_STROKE * self._weight for line in lines)
        first, last = lines[0], lines[-1]
        is_full = last.box.width > FULL_LINE * box.width and is_wordy(last)
        is_indented = first.box.left - box.left > FIRST_LINE_INDENT * first.size
        return Evidence(
            size=max(round(typical_size(lines) * self._page.points_per_pixel, 1), 0.1),
            bold=is_bold,
            italic=is_mostly(lambda style: style.italic),
            font=usual.font or None,
            colour=usual.colour,
            lines=len(lines),
            ends_full=is_full or last.text.endswith("-"),
            starts_flush=len(lines) > 1 and not is_indented,
            is_tagged=paragraph.is_tagged,
            band=paragraph.band,
        )

    @cached_property
    def _weight(self) -> float:
        """The page's usual thickness of strokes, in ems."""
        strokes = sorted(line.stroke / line.size for line in self._page.lines for _ in line.words)
        return strokes[len(strokes) // 2] if strokes else 0

    def _table(self, table: Table) -> Block:
        """A table's confidence is that of its worst cell."""
        block = blocks.Table([[self._cell(cell) for cell in row] for row in table.rows])
        if not self._page.is_exact:
            known = (x.confidence for row in block.rows for x in row if x.confidence is not None)
            block.confidence = min(known, default=0)
        lines = (line for row in table.rows for cell in row for line in cell.lines)
        doubts = {
            "unsure_table": table.is_unsure,
            "formula_picture": share(lines, _is_unread_formula),
        }
        block.doubts = tuple(code for code, applies in doubts.items() if applies)
        return block

    def _cell(self, cell: TableCell) -> blocks.Cell:
        spans = spans_of(cell.lines, ("bold",) if cell.is_header else ())
        confidence = None if self._page.is_exact or not spans else least_confidence(cell.lines)
        return blocks.Cell(spans, cell.columns, cell.rows, cell.is_header, confidence)

    def _listing(self, listing: Listing) -> list[Block]:
        lines = [] if self._page.is_exact else self._page.lines
        confidence = self._mean_confidence([x for x in lines if listing.box.holds(x.box)])
        if listing.kind == "code":
            return [blocks.Code(listing.text, confidence=confidence)]
        entries = ([Span(entry)] for entry in listing.text.splitlines())
        return [blocks.ListItem(x, role="contents", confidence=confidence) for x in entries]

    def _figure(self, figure: Figure) -> Block:
        if figure.latex:
            return blocks.Formula(figure.latex)
        block: Block
        box = figure.box.grown(FIGURE_MARGIN, FIGURE_MARGIN)
        picture = _jpeg(self._picture(box)) if self._picture else None
        if figure.is_formula and not picture:
            block = self._text(Paragraph([merged(row) for row in rows_of(figure.labels)]))
        elif figure.is_formula and self._page.is_exact:
            block = blocks.Formula(picture=picture)
        else:
            labels = (merged(row).text for row in rows_of(filter(_is_sure, figure.labels)))
            block = blocks.Figure(picture, "\n".join(labels), description=figure.description)
        block.doubts = ("formula_picture",) if figure.is_formula else ()
        return block

    def _mean_confidence(self, lines: list[Line]) -> float | None:
        if self._page.is_exact:
            return None
        return round(fmean([word.confidence for line in lines for word in line.words] or [0]), 3)


def _is_bulleted(paragraph: Paragraph) -> bool:
    """Whether it starts with a bullet and has text after it. A lone bullet is an ornament."""
    bullet = BULLET.match(paragraph.lines[0].text)
    return bool(bullet and (paragraph.lines[1:] or paragraph.text[bullet.end() :]))


def _is_unread_formula(style: Style) -> bool:
    return style.unread_formula


def _is_sure(label: Line) -> bool:
    return label.is_exact or (label.confidence >= SURE_LABEL and len(label.text) > 1)


def _jpeg(picture: Image.Image) -> str:
    shorter = min(picture.size) / max(picture.size)
    side = min(round(MAX_FIGURE_SIDE / shorter), _LONGEST_JPEG)
    picture.thumbnail((side, side))
    return picture_url(picture, "jpeg", quality=85)
