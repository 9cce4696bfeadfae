"""What the reducer's first pass keeps of a block, and what it then decides about it."""

import re
import unicodedata
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from pagefarm_core.model import blocks
from pagefarm_core.model.blocks import Bbox, Block, Evidence, TextBlock
from pagefarm_core.model.edges import EdgeBand
from pagefarm_core.model.parts import PageResult

MARGINS = ("header", "footer", "page_number")
TITLES = ("title", "heading")
LONGEST_TEXT = 320  # characters
SAME_SIZE, SAME_MEASURED_SIZE = 1.03, 1.1  # the ratio of two sizes of type
SAME_ROW = 0.004  # the share of the page's height
_LARGEST_BANNER = 24  # cells; a running head may be ruled like a table
_LATEST_LEAD = 16  # characters; room for a clause's number
_FONT_VARIANT = re.compile(r"\A[A-Z]{6}\+|[-,].*|(?:PS)?MT\Z")


class Style(NamedTuple):
    size: float
    bold: bool = False
    italic: bool = False
    font: str | None = None
    """The family. Without one, the size was measured and may be a tenth off."""
    colour: int = 0

    def has_size_of(self, other: "Style") -> bool:
        tolerance = SAME_SIZE if self.font and other.font else SAME_MEASURED_SIZE
        return max(self.size, other.size) <= tolerance * min(self.size, other.size)

    def is_like(self, other: "Style") -> bool:
        return self[1:4] == other[1:4] and self.has_size_of(other)


@dataclass(slots=True, eq=False)
class Summary:
    page: int
    position: int
    guess: str
    """The type that the engine gave it."""
    kind: str
    """The type that it is to have."""
    text: str
    """Only the start and the end, if the block is long."""
    length: int
    box: Bbox
    lines: int
    """0 if the engine gives no lines."""
    style: Style | None
    level: int | None
    lead: int = 0
    """Where the bold, italic or underlined words that open it end."""
    band: EdgeBand | None = None
    is_tagged: bool = False
    by_ocr: bool = False
    in_list: bool = False
    is_at_edge: bool = False
    """It opens or closes its page, wherever the engine has listed it."""
    bookmarked: bool = False
    """A bookmark names it, or else a running head, so its level is fixed."""
    cut: int = 0
    """If set, only so many characters are the heading."""
    name: str = ""
    """Of a running head, the words that name the section."""
    ends_previous: bool = False
    """It is the second piece of a heading."""

    @property
    def top(self) -> float:
        return self.box[1]

    @property
    def bottom(self) -> float:
        return self.box[3]

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def heading(self) -> str:
        return self.name or self.text[: self.cut or None]

    @property
    def is_guessed(self) -> bool:
        """Whether only its type speaks for its kind. Without a style, a model has named that."""
        return self.style is not None and not (self.bookmarked or self.is_tagged)

    def shares_a_row(self, other: "Summary") -> bool:
        return min(self.bottom, other.bottom) > max(self.top, other.top) + SAME_ROW


Page = list[Summary]


def summarise(result: PageResult, height: float) -> Page:
    """`height` is the page's, in points."""
    page = []
    for position, block in enumerate(result.blocks):
        text, kind, evidence = text_of(block), kind_of(block), block.evidence or Evidence()
        length, half = len(text), LONGEST_TEXT // 2
        summary = Summary(
            result.page,
            position,
            kind,
            kind,
            text[:half] + text[-half:] if length > LONGEST_TEXT else text,
            length,
            block.bbox,
            evidence.lines,
            _style(block, evidence, height if result.route == "text" else 0),
            block.level if isinstance(block, blocks.Heading) else None,
            lead=_lead(block),
            band=evidence.band,
            is_tagged=evidence.is_tagged,
            by_ocr=result.route == "ocr",
            in_list=isinstance(block, blocks.ListItem) and block.marker in ("-", ""),
        )
        page.append(summary)
    return page


def kind_of(block: Block) -> str:
    """The block's role if it has one, else its type. A comment counts as an aside."""
    if isinstance(block, blocks.Heading) and block.level == 1:
        is_tagged = block.evidence and block.evidence.is_tagged  # each chapter may be an H1
        return "heading" if is_tagged else "title"
    if isinstance(block, blocks.Paragraph | blocks.ListItem | blocks.Margin):
        return "aside" if block.role == "comment" else block.role
    return block.type


def text_of(block: Block) -> str:
    """It is empty for a figure, a formula, code, and any table but a small one."""
    if isinstance(block, TextBlock):
        return blocks.text_of(block)
    if isinstance(block, blocks.Table) and sum(map(len, block.rows)) <= _LARGEST_BANNER:
        has_picture = any(x.kind == "picture" for spans in block.span_lists() for x in spans)
        return "" if has_picture else " ".join(blocks.text_of(block).split())
    return ""


def letters(text: str) -> str:
    """For comparing: the letters and digits, in one case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text)).casefold()


def _style(block: Block, evidence: Evidence, height: float) -> Style | None:
    if evidence.size:
        family = evidence.font and (_FONT_VARIANT.sub("", evidence.font) or evidence.font)
        size = round(evidence.size, 1) or 0.1
        return Style(size, evidence.bold, evidence.italic, family, evidence.colour)
    if not (evidence.line_boxes and isinstance(block, TextBlock) and height > 0):
        return None
    # In a text layer, a line's box follows the size of its type.
    size = median(bottom - top for _, top, _, bottom in evidence.line_boxes) * height
    return Style(round(size, 1) or 0.1, all("bold" in span.styles for span in block.spans))


def _lead(block: Block) -> int:
    end = len(block.opening) if isinstance(block, blocks.ListItem) else 0
    for span in block.spans[:-1] if isinstance(block, TextBlock) else ():
        if end > _LATEST_LEAD:
            break
        end += len(span.text)
        if {"bold", "italic", "underline"}.intersection(span.styles):
            return end
    return 0
