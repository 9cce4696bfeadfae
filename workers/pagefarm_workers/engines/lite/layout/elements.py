"""What a page is made of, once its layout is known."""

from dataclasses import dataclass
from functools import cached_property

from pagefarm_workers.engines.geometry import Box, union
from pagefarm_workers.engines.lite.lines import Line
from pagefarm_workers.engines.lite.wording import join_lines


@dataclass(eq=False)
class Paragraph:
    lines: list[Line]
    kind: str = "text"
    """One of MinerU's block types."""
    level: int | None = None
    """Of a heading."""

    @cached_property
    def box(self) -> Box:
        return union(line.box for line in self.lines)

    @cached_property
    def text(self) -> str:
        return join_lines(line.text for line in self.lines)


@dataclass(frozen=True, eq=False)
class Table:
    box: Box
    html: str


@dataclass(frozen=True, eq=False)
class Figure:
    box: Box
    labels: list[Line]


Item = Line | Table | Figure
Element = Paragraph | Table | Figure
