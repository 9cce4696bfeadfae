"""Decides whether a tagged table replaces what the layout made of its words."""

import re
from collections import Counter, defaultdict
from itertools import pairwise, takewhile
from typing import NamedTuple

from pagefarm_workers.layout.elements import Element, Figure, Paragraph, Table, TableCell
from pagefarm_workers.layout.tagged.grid import Cell, Grid, grid_of, lines_up, table_rows, width_of
from pagefarm_workers.layout.tagged.pieces import Piece, Pieces, length_of
from pagefarm_workers.layout.tagged.regions import Region, TaggedTable
from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import union
from pagefarm_workers.page.lines import Line, merged, rows_of
from pagefarm_workers.page.wording import ends_sentence, starts_mid_sentence

_LEADER_WORD = re.compile(r"[.·…]{3,}")
_LONGEST_CELL = 600  # characters; without a header, a table with longer ones is columns of prose
_LEAST_SHARE = 0.8  # of the characters of a figure or a listing, for a table to replace it


class TakenTable(NamedTuple):
    table: Table
    pieces: list[Piece]


def take_tables(tagged: list[TaggedTable], pieces: Pieces) -> list[TakenTable]:
    everything = [piece for own in pieces.values() for piece in own]
    by_region: dict[Region | None, list[Piece]] = defaultdict(list)
    for piece in everything:
        by_region[piece.region].append(piece)
    index = BoxIndex(everything, lambda piece: piece.line.box)
    found = [
        x for rows in tagged if (x := _table(_without_titles(rows, by_region), by_region, index))
    ]
    used = {piece for table in found for piece in table.pieces}
    found = [_under_repeated_header(table, pieces, used) for table in found]
    while True:  # a table that is given up leaves words behind, which may count against another
        used = {piece for table in found for piece in table.pieces}
        kept = {x for x in {piece.source for piece in used} if not _gives_way(x, pieces[x], used)}
        if not kept:
            return found
        found = [table for table in found if kept.isdisjoint(x.source for x in table.pieces)]


def _without_titles(rows: TaggedTable, by_region: dict[Region | None, list[Piece]]) -> TaggedTable:
    """A spreadsheet's titles and notes are tagged as rows."""

    def is_outside(y: int) -> bool:
        filled = [own for cell in rows[y] if (own := by_region[cell.region])]
        is_alone = len(filled) == len(rows[y]) == 1
        return not filled or (is_alone and isinstance(filled[0][0].source, Paragraph))

    inside = [y for y in range(len(rows)) if not is_outside(y)]
    return rows[inside[0] : inside[-1] + 1] if inside else []


def _table(
    rows: TaggedTable, by_region: dict[Region | None, list[Piece]], index: BoxIndex[Piece]
) -> TakenTable | None:
    own = [piece for row in rows for cell in row for piece in by_region[cell.region]]
    cells = [[TableCell(_lines(by_region[x.region]), *x[1:]) for x in row] for row in rows]
    grid = grid_of(cells) if own else None
    if not grid or len(grid) < 2 or width_of(grid) < 2 or not lines_up(grid):
        return None
    box = union(piece.line.box for piece in own)
    if not all(_is_leader(piece.line) for piece in {*index.held_by(box)}.difference(own)):
        return None  # such as the entries of a form, which have no tags
    has_header = _is_header_row(grid[0])
    if not has_header and any(len(cell.text) > _LONGEST_CELL for row in grid for cell in row):
        return None
    sources = {piece.source for piece in own}
    has_fewer_rows = all(isinstance(x, Table) and len(x.rows) < len(grid) for x in sources)
    if len(sources) == 1 and has_fewer_rows and _has_wrapped_rows(grid):
        return None
    table = Table(box, table_rows(grid, _count_header_rows(grid, own)))
    return TakenTable(table, [*dict.fromkeys([*own, *index.held_by(box)])])


def _lines(pieces: list[Piece]) -> list[Line]:
    lines = [
        piece.line.with_words(words) if len(words) < len(piece.line.words) else piece.line
        for piece in pieces
        if (words := [word for word in piece.line.words if not _LEADER_WORD.fullmatch(word.text)])
    ]
    return [merged(row) for row in rows_of(lines)] if lines[1:] else lines


def _is_leader(line: Line) -> bool:
    return bool(_LEADER_WORD.fullmatch(line.text.replace(" ", "")))


def _has_wrapped_rows(grid: Grid) -> bool:
    """Whether a sentence goes on from a cell into the one below, as when each line is a row."""
    for above, below in pairwise(grid):
        texts = {cell.columns: cell.text for cell in above}
        for cell in below if len(above) != len(below) else ():
            if starts_mid_sentence(cell.text) and not ends_sentence(texts.get(cell.columns, ".")):
                return True
    return False


def _is_header_row(row: list[Cell]) -> bool:
    """A header cell alone in the first column is the label of a section."""
    return all(cell.is_header for cell in row) and any(cell.columns.start for cell in row)


def _count_header_rows(grid: Grid, pieces: list[Piece]) -> int:
    """Many authors mark no header, or only the first of its rows."""
    count = len([*takewhile(_is_header_row, grid)]) % len(grid)
    if not count and not any(cell.is_amount or cell.text.endswith(":") for cell in grid[0]):
        count = int(not any(isinstance(piece.source, Table) for piece in pieces))
    if not count:
        guessed = [x.line.box.y for x in pieces if _is_in_guessed_header(x)]
        floor = max(guessed, default=0)
        count = len([*takewhile(lambda row: row and row[0].box.top < floor, grid[:-1])])
        count = next((y for y in range(1, count) if any(x.is_amount for x in grid[y])), count)
    while 0 < count < len(grid) - 1 and not any(cell.is_amount for cell in grid[count]):
        spans = (x for x in grid[count - 1] if x.columns.start or len(x.rows) > 1)
        is_parted = len(grid[count]) > 1 and any(len(x.columns) > 1 for x in spans)
        if not is_parted and not any(len(cell.rows) > 1 for cell in grid[count - 1]):
            break
        count += 1
    return count


def _is_in_guessed_header(piece: Piece) -> bool:
    y, x = piece.cell
    return isinstance(piece.source, Table) and piece.source.rows[y][x].is_header


def _under_repeated_header(taken: TakenTable, pieces: Pieces, used: set[Piece]) -> TakenTable:
    """A header that is repeated from the page before is an artifact, which the layout has read."""
    table, source = taken.table, taken.pieces[0].source
    if not isinstance(source, Table):
        return taken
    above = [*takewhile(lambda x: x.is_artifact and x not in used, pieces[source])]
    rows = source.rows[: above[-1].cell[0] + 1] if above else []
    is_whole = sum(len(cell.lines) for row in rows for cell in row) == len(above)
    is_next = pieces[source][len(above) :][:1] == taken.pieces[:1]
    if not (rows and is_whole and is_next) or _width(rows[0]) != _width(table.rows[0]):
        return taken
    head = [[TableCell(x.lines, x.columns, x.rows, True) for x in row] for row in rows]
    body = [[TableCell(x.lines, x.columns, x.rows) for x in row] for row in table.rows]
    box = union([table.box, *(piece.line.box for piece in above)])
    return TakenTable(Table(box, head + body), [*above, *taken.pieces])


def _width(row: list[TableCell]) -> int:
    return sum(cell.columns for cell in row)


def _gives_way(source: Element, own: list[Piece], used: set[Piece]) -> bool:
    """Whether an element of the layout can be given up, so that the rest of it becomes text."""
    rest = [piece for piece in own if piece not in used]
    if isinstance(source, Table):
        # Text has a paragraph's tag for each cell, or one cell in a row. Anything else is a row.
        cells = {(x.region if x.region and x.region.role != "cell" else None, x.cell) for x in rest}
        return max(Counter((region, y) for region, (y, _) in cells).values(), default=0) < 2
    if isinstance(source, Figure) and source.latex:
        return False
    return isinstance(source, Paragraph) or length_of(rest) <= (1 - _LEAST_SHARE) * length_of(own)
