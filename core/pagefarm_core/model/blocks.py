"""The typed blocks that every engine gives, parts store, and all outputs are written from."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from pagefarm_core.model.edges import EdgeBand

Bbox = tuple[float, float, float, float]
"""Left, top, right and bottom on the page as shown, from 0 to 1."""
WHOLE_PAGE: Bbox = (0.0, 0.0, 1.0, 1.0)

TextStyle = Literal["bold", "italic", "underline", "strikethrough", "superscript", "subscript"]
ListRole = Literal["text", "reference", "contents"]
RawBlock = dict[str, Any]
"""A block in MinerU's form, which only the adapter and the writers of MinerU's files look into."""

_THINNEST = 0.001  # of the page; MinerU's renderers refuse a box with no area


class Span(NamedTuple):
    """A stretch of text in one style. Spans and cells are tuples, since a page has thousands."""

    text: str
    """A formula has its LaTeX here, and a picture its path or a `data:` URI."""
    styles: tuple[TextStyle, ...] = ()
    link: str | None = None
    kind: Literal["text", "formula", "code", "picture", "markdown"] = "text"
    """Only a block that was read back from `content.json` has finished Markdown."""


class Cell(NamedTuple):
    spans: list[Span]
    """A line break is a newline in their text."""
    columns: int = 1
    rows: int = 1
    is_header: bool = False
    confidence: float | None = None


Row = list[Cell]
"""As in HTML, a cell that spans rows stands only in the first of them."""


@dataclass(slots=True, kw_only=True)
class Evidence:
    """What one page shows of a block. The reducer weighs it against the other pages."""

    size: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """The type's size, in points."""
    bold: bool = False
    italic: bool = False
    font: str | None = None
    colour: int = 0
    """The colour of most of its words, as 0xRRGGBB."""
    lines: int = 0
    """How many lines it has, or 0 if that is not known."""
    line_boxes: list[Bbox] = field(default_factory=list)
    """An engine that doesn't place each word may place the lines, for `searchable.pdf`."""
    ends_full: bool | None = None
    """Whether its last line reaches the margin, as that of a paragraph that goes on does."""
    starts_flush: bool | None = None
    """Whether it has several lines, of which the first is not indented."""
    is_tagged: bool = False
    """The document's own tags gave its type and level."""
    band: EdgeBand | None = None
    """It is set for text near the page's top or bottom, which may be a running head."""


@dataclass(slots=True, kw_only=True)
class BaseBlock:
    bbox: Bbox = WHOLE_PAGE
    page: int = 0
    """The page in the source, from 1. The farm fills it in."""
    evidence: Evidence | None = None
    confidence: float | None = None
    """How sure OCR is of it, from 0 to 1."""
    doubts: tuple[str, ...] = ()
    continues: bool = False
    """It goes on from an earlier block of its type, in another column or on another page."""

    def span_lists(self) -> Iterator[list[Span]]:
        """Yields each of its lists of spans, so that a caller can read or change them."""
        yield from ()


@dataclass(slots=True)
class TextBlock(BaseBlock):
    spans: list[Span]

    @property
    def text(self) -> str:
        return plain_text(self.spans)

    def span_lists(self) -> Iterator[list[Span]]:
        yield self.spans


@dataclass(slots=True)
class Heading(TextBlock):
    level: int = 2
    """From 1, which is the document's title, to 6."""
    type: Literal["heading"] = "heading"


@dataclass(slots=True)
class Paragraph(TextBlock):
    role: Literal["text", "reference", "caption", "legend"] = "text"
    """A caption, or a legend with notes, is given to the table, figure or code next to it."""
    keeps_hyphen: bool = False
    """The piece that it continues ends in a hyphen that belongs to the word."""
    type: Literal["paragraph"] = "paragraph"


@dataclass(slots=True)
class ListItem(TextBlock):
    marker: str = "-"
    """A dash for any bullet, or the label as printed, such as `3.` or `(b)`. It may be empty."""
    depth: int = 0
    tick: bool | None = None
    """The state of the check box or radio button before it."""
    role: ListRole = "text"
    type: Literal["list_item"] = "list_item"

    @property
    def opening(self) -> str:
        """The marker and the check box, each with a space after it."""
        box = "" if self.tick is None else "[x] " if self.tick else "[ ] "
        return f"{self.marker} {box}" if self.marker else box


@dataclass(slots=True)
class Note(TextBlock):
    """A footnote of the page."""

    type: Literal["note"] = "note"


@dataclass(slots=True)
class Margin(TextBlock):
    """Text outside the body. `content.json` has it, and the Markdown doesn't."""

    role: Literal["header", "footer", "page_number", "aside", "comment"] = "header"
    type: Literal["margin"] = "margin"


@dataclass(slots=True)
class Formula(BaseBlock):
    latex: str = ""
    picture: str | None = None
    """It stands in for LaTeX that could not be read."""
    type: Literal["formula"] = "formula"


@dataclass(slots=True, kw_only=True)
class Float(BaseBlock):
    """A block that can have captions and legends."""

    above: list[Paragraph] = field(default_factory=list)
    below: list[Paragraph] = field(default_factory=list)
    rotation: int = 0
    """The degrees by which MinerU turned its picture upright."""

    def span_lists(self) -> Iterator[list[Span]]:
        yield from (paragraph.spans for paragraph in (*self.above, *self.below))


@dataclass(slots=True)
class Table(Float):
    rows: list[Row] = field(default_factory=list)
    picture: str | None = None
    """It stands in for rows that could not be read."""
    continues_row: bool = False
    """Its first row below any repeated header is the rest of the last row of the piece before."""
    type: Literal["table"] = "table"

    def span_lists(self) -> Iterator[list[Span]]:
        yield from Float.span_lists(self)
        yield from (cell.spans for row in self.rows for cell in row)


@dataclass(slots=True)
class Figure(Float):
    picture: str | None = None
    """An engine gives a `data:` URI, and a stored block has a path such as `images/3f9c.jpg`."""
    text: str = ""
    """The words in it, or a model's account of it."""
    is_chart: bool = False
    rows: list[Row] = field(default_factory=list)
    """The data of a chart."""
    subject: str | None = None
    """What an engine says that it shows, such as `flowchart`."""
    description: str = ""
    """The document's own alternative text for it."""
    type: Literal["figure"] = "figure"

    def span_lists(self) -> Iterator[list[Span]]:
        yield from Float.span_lists(self)
        yield from (cell.spans for row in self.rows for cell in row)


@dataclass(slots=True)
class Code(Float):
    text: str = ""
    language: str | None = None
    type: Literal["code"] = "code"


Block = Heading | Paragraph | ListItem | Note | Margin | Formula | Table | Figure | Code
StoredBlock = Annotated[Block, Field(discriminator="type")]


def plain_text(spans: Iterable[Span]) -> str:
    return "".join([span.text for span in spans if span.kind != "picture"])


def text_of(block: Block, read: Callable[[list[Span]], str] = plain_text) -> str:
    """Returns all that a block prints, with a space between its marker, cells and captions."""
    own = block.latex if isinstance(block, Formula) else ""
    own = block.text if isinstance(block, Figure | Code) else own
    own = block.opening.rstrip() if isinstance(block, ListItem) else own
    return " ".join(filter(None, [own, *map(read, block.span_lists())]))


def without_style(spans: Iterable[Span], style: TextStyle) -> list[Span]:
    return merged(x._replace(styles=tuple(y for y in x.styles if y != style)) for x in spans)


def merged(spans: Iterable[Span]) -> list[Span]:
    """Joins neighbours that look the same, and drops empty spans."""
    joined: list[Span] = []
    for span in spans:
        if joined and span.kind == "text" and joined[-1][1:] == span[1:]:
            joined[-1] = Span(joined[-1].text + span.text, span.styles, span.link)
        elif span.text:
            joined.append(span)
    return joined


def split_at(spans: list[Span], offset: int) -> tuple[list[Span], list[Span]]:
    """Cuts the spans at an offset of their plain text. Only one of kind `text` is cut in two."""
    for number, span in enumerate(spans):
        if offset <= 0:
            return spans[:number], spans[number:]
        if offset < len(span.text) and span.kind in ("text", "markdown"):
            head, tail = (span._replace(text=x) for x in (span.text[:offset], span.text[offset:]))
            return [*spans[:number], head], [tail, *spans[number + 1 :]]
        offset -= len(plain_text([span]))
    return spans, []


def valid_box(value: Any) -> Bbox:
    """Clips a box to the page and gives it some thickness. What is no box is the whole page."""
    try:
        x0, y0, x1, y1 = map(float, value)
    except (TypeError, ValueError):
        return WHOLE_PAGE
    if not math.isfinite(x0 + y0 + x1 + y1):
        return WHOLE_PAGE
    (left, right), (top, bottom) = _extent(x0, x1), _extent(y0, y1)
    return left, top, right, bottom


def boxes_overlap(one: Bbox, other: Bbox) -> bool:
    return all(max(one[i], other[i]) < min(one[i + 2], other[i + 2]) for i in (0, 1))


def enclosing(boxes: Iterable[Bbox]) -> Bbox:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _extent(one: float, other: float) -> tuple[float, float]:
    start, end = sorted(min(max(side, 0.0), 1.0) for side in (one, other))
    if round(end / _THINNEST) > round(start / _THINNEST):
        return start, end
    start = min(round(start, 3), 1 - _THINNEST)
    return start, round(start + _THINNEST, 3)
