"""A page as its source found it, before any layout."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.frame import Frame
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line


@dataclass(frozen=True)
class Rules:
    horizontal: list[Box]
    """From top to bottom."""
    vertical: list[Box]

    def within(self, box: Box) -> "Rules":
        return Rules(self.horizontal_at(box), self.vertical_at(box))

    def horizontal_at(self, box: Box) -> list[Box]:
        return [*filter(box.touches, self._horizontal.near(box))]

    def vertical_at(self, box: Box) -> list[Box]:
        return [*filter(box.touches, self._vertical.near(box))]

    @cached_property
    def _horizontal(self) -> BoxIndex[Box]:
        return index_of_boxes(self.horizontal)

    @cached_property
    def _vertical(self) -> BoxIndex[Box]:
        return index_of_boxes(self.vertical)


class Graphics(Protocol):
    """What is drawn on a page that is neither text nor a rule."""

    def ink_in(self, box: Box) -> float:
        """The area of ink inside the box."""

    def clusters(self, reach: float) -> list[Box]:
        """The boxes of marks that lie within `reach` of each other."""

    def shades(self, least: float) -> list[Box]:
        """Areas of another shade than the paper: bars, photographs, or a background for text."""

    def edited(self, added: list[Box], removed: list[Box]) -> "Graphics":
        """A copy in which `added` are solid ink and `removed` are empty."""


@dataclass(frozen=True, eq=False)
class Inset:
    """A part that is laid out on its own: a sideways table, or the writing in a picture."""

    box: Box
    page: "Page"
    """The whole page in the inset's own frame, with nothing else on it."""
    is_figure: bool = False
    """Its picture is kept too."""


@dataclass(frozen=True)
class Page:
    """Boxes are in pixels of the upright page, which has about 200 to the inch."""

    frame: Frame
    points_per_pixel: float
    lines: list[Line]
    rules: Rules
    graphics: Graphics
    is_exact: bool
    """Its characters, sizes and styles are the document's own, and not OCR's estimates."""
    pictures: list[Box] = field(default_factory=list)
    """Where a digital page has bitmaps."""
    outlines: list[Box] = field(default_factory=list)
    """Rows of shapes that may be letters drawn as curves."""
    watermarks: list[Line] = field(default_factory=list)
    stamps: list[Line] = field(default_factory=list)
    """They may lie across other text, so they are placed after the layout."""
    hidden: list[Box] = field(default_factory=list)
    """Where the file has letters that don't show."""
    insets: list[Inset] = field(default_factory=list)

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.frame.upright_size)

    def with_inset(self, inset: Inset) -> "Page":
        """A copy in which the inset replaces the graphics in its box."""
        graphics = self.graphics.edited([], [inset.box])
        return replace(self, graphics=graphics, insets=[*self.insets, inset])
