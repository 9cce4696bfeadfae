"""What a page is made of, once its layout is known."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from pagefarm_core.model.edges import EdgeBand
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.wording import join_lines

MarginKind = Literal["header", "footer", "page_number", "aside"]
Kind = Literal["text", "title", "heading", "caption", "legend", "footnote", MarginKind]


@dataclass(eq=False)
class Paragraph:
    lines: list[Line]
    kind: Kind = "text"
    """A caption or a legend goes with the table or figure that is next to it in reading order."""
    level: int | None = None
    """The level of a heading."""
    depth: int | None = None
    """The nesting depth of a list's item, from 0."""
    is_tagged: bool = False
    """The document's own tags gave its kind and level."""
    band: EdgeBand | None = None
    """It is set for text near the page's top or bottom, which may be a running head."""

    @cached_property
    def box(self) -> Box:
        return union(line.box for line in self.lines)

    @cached_property
    def text(self) -> str:
        return join_lines(line.text for line in self.lines)


@dataclass(frozen=True, eq=False)
class TableCell:
    lines: list[Line]
    columns: int = 1
    rows: int = 1
    is_header: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    box: Box
    rows: list[list[TableCell]]
    """As in HTML, a cell that spans rows stands only in the first of them."""
    is_unsure: bool = False
    """Its grid shows signs of being wrong, or a formula in a cell has lost its shape."""

    @cached_property
    def cells(self) -> list[list[list[Line]]]:
        """The lines of each cell of each row."""
        return [[cell.lines for cell in row] for row in self.rows]


@dataclass(frozen=True, eq=False)
class Figure:
    box: Box
    labels: list[Line]
    is_formula: bool = False
    latex: str = ""
    """A formula that has its LaTeX needs no picture."""
    description: str = ""
    """The document's alternative text for it."""


@dataclass(frozen=True, eq=False)
class Listing:
    kind: Literal["code", "index"]
    box: Box
    text: str


Float = Table | Figure | Listing
Item = Line | Float
Element = Paragraph | Float


def is_margin(element: Element) -> bool:
    return isinstance(element, Paragraph) and element.kind in get_args(MarginKind)
