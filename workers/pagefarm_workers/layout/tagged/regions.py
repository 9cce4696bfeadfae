"""Flattens a page's tags into regions: paragraphs, headings, items, cells and figures."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pagefarm_core.pdf.tags.model import Tag

Role = Literal["text", "title", "heading", "item", "caption", "note", "cell", "figure"]

_DEEPEST_LEVEL = 6
_HEADINGS = ("H", "H1", "H2", "H3", "H4", "H5", "H6")
_BLOCKS: dict[str, Role] = {
    **dict.fromkeys(_HEADINGS, "heading"),
    "Title": "title",
    "LI": "item",
    "Caption": "caption",
    "Note": "note",
    "FENote": "note",
    "P": "text",
    "TOCI": "text",
    "BibEntry": "text",
}
_GROUPS = frozenset(
    {"Document", "Part", "Art", "Sect", "Div", "BlockQuote", "Aside", "TOC", "Index", "L"}
    | {"Table", "THead", "TBody", "TFoot", "TR", "TH", "TD"}
)


@dataclass(eq=False)
class Region:
    role: Role
    level: int = 0
    """The level of a heading, or the depth of an item."""
    alt: str = ""
    marks: list[int] = field(default_factory=list)
    """The ids of its marked content, in reading order."""


class TaggedCell(NamedTuple):
    region: Region
    columns: int
    rows: int
    is_header: bool


TaggedTable = list[list[TaggedCell]]


class Regions:
    def __init__(self, root: Tag) -> None:
        self.all: list[Region] = []
        """In reading order."""
        self.tables: list[TaggedTable] = []
        self._visit(root, None, ())

    def _add(self, region: Region) -> Region:
        self.all.append(region)
        return region

    def _visit(self, tag: Tag | int, region: Region | None, path: tuple[str, ...]) -> Region | None:
        """Adds the content to `region`, or to new ones. Returns the region for what follows it."""
        if isinstance(tag, int):
            region = region or self._add(Region("text"))
            region.marks.append(tag)
            return region
        if tag.role == "Figure" or (tag.role == "Formula" and not region):
            self._add(Region("figure", alt=tag.alt, marks=[*_marks(tag)]))
            return region
        if tag.role == "Table" and _is_data_table(tag):
            self._add_table(tag, path)
            return None
        role, inner = _BLOCKS.get(tag.role), region
        # The first paragraph in an item, a note or a caption is that block itself.
        is_first = region is not None and region.role != "text" and role == "text"
        if role and not is_first:
            inner = self._add(Region(role, _level(tag.role, path)))
        elif tag.role in _GROUPS and region and region.marks:
            inner = None
        for kid in tag.kids:
            inner = self._visit(kid, inner, (*path, tag.role))
        if role == "note":  # it stands in the paragraph that refers to it
            return region
        return None if role or tag.role in _GROUPS else inner

    def _add_table(self, table: Tag, path: tuple[str, ...]) -> None:
        rows = []
        for part in (kid for kid in table.kids if isinstance(kid, Tag)):
            if part.role == "Caption":
                self._visit(part, None, path)
            for row in _rows(part):
                rows.append([self._cell(cell, part.role == "THead") for cell in _cells(row)])
        self.tables.append(rows)

    def _cell(self, cell: Tag, is_in_head: bool) -> TaggedCell:
        region = self._add(Region("cell", marks=[*_marks(cell)]))
        return TaggedCell(region, cell.columns, cell.rows, is_in_head or cell.role == "TH")


def _level(role: str, path: tuple[str, ...]) -> int:
    if role == "LI":
        return max(path.count("L") - 1, 0)
    if role == "H":
        return min(max(path.count("Sect"), 1), _DEEPEST_LEVEL)
    return int(role[1]) if role in _HEADINGS else 0


def _is_data_table(table: Tag) -> bool:
    """A table with one column, or with tables in its cells, only arranges the page."""
    rows = [_cells(row) for row in _rows(table)]
    is_outer = any(_holds_table(cell) for row in rows for cell in row)
    return max(map(len, rows), default=0) > 1 and len(rows) > 1 and not is_outer


def _holds_table(tag: Tag) -> bool:
    return tag.role == "Table" or any(_holds_table(x) for x in tag.kids if isinstance(x, Tag))


def _rows(tag: Tag) -> Iterator[Tag]:
    if tag.role == "TR":
        yield tag
    else:
        yield from (row for kid in tag.kids if isinstance(kid, Tag) for row in _rows(kid))


def _cells(row: Tag) -> list[Tag]:
    return [kid for kid in row.kids if isinstance(kid, Tag) and kid.role in ("TH", "TD")]


def _marks(tag: Tag) -> Iterator[int]:
    for kid in tag.kids:
        yield from [kid] if isinstance(kid, int) else _marks(kid)
