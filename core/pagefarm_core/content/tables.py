"""Tables, joined over pages, in which every row stands alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

from pagefarm_core.content import grid
from pagefarm_core.content.entries import Entry, PageBox, box_of, read_entries
from pagefarm_core.content.frames import DecimalMark, decimal_mark_of, frame_of
from pagefarm_core.content.inline import as_text
from pagefarm_core.content.joins import joined
from pagefarm_core.content.sections import Sections
from pagefarm_core.model import blocks
from pagefarm_core.model.blocks import Cell, Row, Span

if TYPE_CHECKING:
    import pandas

_SAMPLED = 1000  # blocks, and characters of each, that tell a document's decimal mark


@dataclass(eq=False)
class TableInfo:
    """All that is known of a table but its rows."""

    header: list[str] | None
    """A name for each column. None if the table has no header."""
    columns: int
    caption: str
    section: list[str]
    footnotes: list[str] = field(default_factory=list)
    boxes: list[PageBox] = field(default_factory=list)

    @property
    def pages(self) -> list[int]:
        return sorted({box["page"] for box in self.boxes})


@dataclass
class Table(TableInfo):
    rows: list[list[str]] = field(default_factory=list)
    """Less the header. A cell that spans is repeated in each place that it covers."""
    decimal_mark: DecimalMark | None = None
    """The one that the document's numbers use, if they show it."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Returns a frame with numbers as numbers. A column that is ambiguous stays text."""
        return frame_of(self.header, self.rows, self.decimal_mark)


@dataclass(frozen=True)
class TablePiece:
    """The rows that one block adds to a table."""

    table: TableInfo
    header: list[Row]
    """Its rows are of one length, as are those below."""
    rows: list[Row]
    footnote: str
    """Empty if an earlier piece has the same."""

    def texts(self) -> Iterator[list[str]]:
        for row in self.rows:
            yield [grid.cell_text(cell) for cell in row] + [""] * (self.table.columns - len(row))


class TableJoiner:
    """Takes a document's tables in order, as `joined` gives them."""

    def __init__(self) -> None:
        self._open: tuple[TableInfo, list[Row]] | None = None

    def add(self, block: blocks.Table | blocks.Figure, section: list[str]) -> TablePiece:
        rows = grid.rectangle(block.rows)
        if not (self._open and block.continues):
            count = grid.header_rows(block.rows) if len(rows) > 1 else 0
            header = [grid.cell_text(name) for name in column_names(rows[:count])] or None
            caption = " ".join(" ".join(as_text(x.spans) for x in block.above).split())
            self._open = TableInfo(header, grid.width(block.rows), caption, section), rows[:count]
            rows = rows[count:]
        table, header_rows = self._open
        table.boxes.append(box_of(block))
        footnote = "\n".join(as_text(legend.spans) for legend in block.below)
        if is_new := footnote and footnote not in table.footnotes:
            table.footnotes.append(footnote)
        return TablePiece(table, header_rows, rows, footnote if is_new else "")


def stream_tables(entries: Iterable[Entry]) -> Iterator[tuple[TableInfo, Iterator[list[str]]]]:
    """A table's boxes and footnotes are complete once its rows have been taken."""
    for table, pieces in groupby(_pieces(entries), lambda piece: piece.table):
        yield table, (row for piece in pieces for row in piece.texts())


def read_tables(entries: list[Entry]) -> list[Table]:
    mark = decimal_mark_of(entry.text[:_SAMPLED] for entry in entries[:_SAMPLED])
    found = stream_tables(entries)
    return [Table(rows=list(rows), decimal_mark=mark, **vars(table)) for table, rows in found]


def _pieces(entries: Iterable[Entry]) -> Iterator[TablePiece]:
    sections, joiner = Sections(), TableJoiner()
    wanted = (entry for entry in entries if entry.type in ("heading", "table"))
    for [block] in joined(read_entries(wanted)):
        if isinstance(block, blocks.Heading):
            sections.enter(block)
        elif isinstance(block, blocks.Table):
            yield joiner.add(block, sections.titles)


def column_names(header: list[Row]) -> Row:
    return [_name(column) for column in zip(*header, strict=True)]


def _name(column: tuple[Cell, ...]) -> Cell:
    """Makes one name of a column's header cells, such as `Votes / Early`."""
    cells = {grid.cell_text(cell): cell for cell in column if cell.spans}.values()
    return Cell(blocks.merged([span for x in cells for span in (Span(" / "), *x.spans)][1:]))
