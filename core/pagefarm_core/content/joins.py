"""Puts together the pieces of paragraphs, lists and tables that the reducer has marked."""

import re
from collections.abc import Iterable, Iterator

from pagefarm_core.content import grid
from pagefarm_core.model.blocks import (
    Block,
    Cell,
    Heading,
    ListItem,
    Margin,
    Note,
    Paragraph,
    Row,
    Span,
    Table,
    merged,
    plain_text,
    split_at,
)

MOST_PAGES_JOINED = 20  # A book of one paragraph is not held in memory.
BROKEN_WORD = re.compile(r"(?:\A|(?<=\s))[^\s/@]*[^\W_][-\u2010\u2011\xad]\Z")

_BROKEN_ADDRESS = re.compile(r"(?:://|www\.)\S*[-/]\Z")
_UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")  # Chinese and Japanese
_LONGEST_WORD = 80  # characters


def joined(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Yields the pieces of each paragraph or list together, and any other block alone.

    What interrupts a paragraph comes after it. A table stays in pieces, so that it need not fit in
    memory, but its later pieces lose their repeated header, and a cut row is made whole.
    """
    pieces: list[Block] = []
    held: list[list[Block]] = []
    for block in _with_whole_rows(blocks):
        is_text = isinstance(block, Paragraph | ListItem)
        is_open = pieces and block.page - pieces[0].page < MOST_PAGES_JOINED
        if is_open and is_text and _goes_on(pieces, block, bool(held)):
            last = pieces[-1]
            if isinstance(block, Paragraph) and isinstance(last, Paragraph | ListItem):
                last.spans, block.spans = _mended(last.spans, block.spans, block.keeps_hyphen)
            pieces.append(block)
        elif is_open and not is_text and not isinstance(block, Heading):
            held.append([block])
        else:
            yield from filter(None, [pieces, *held])
            pieces, held = ([block], []) if is_text else ([], [])
            if not is_text:
                yield [block]
    yield from filter(None, [pieces, *held])


def _goes_on(pieces: list[Block], block: Block, is_interrupted: bool) -> bool:
    first = pieces[0]
    if block.continues or is_interrupted or pieces[-1].page != block.page:
        return block.continues
    return isinstance(first, ListItem) and isinstance(block, ListItem) and first.role == block.role


def _mended(before: list[Span], after: list[Span], keeps_hyphen: bool) -> tuple[list[Span], ...]:
    """Adds a space between two pieces, or moves a broken word whole to the second."""
    text, start = plain_text(before).rstrip(), plain_text(after).lstrip()[:1]
    before, tail = split_at(before, len(text))[0], text[-_LONGEST_WORD:]
    if (word := BROKEN_WORD.search(tail)) and start.isalnum() and before[-1].kind != "formula":
        before, broken = split_at(before, len(text) - len(word[0]))
        hyphen = "-" if keeps_hyphen or not start.islower() else ""
        broken[-1:] = [span._replace(text=span.text[:-1] + hyphen) for span in broken[-1:]]
        return before, merged([*broken, *after])
    if _BROKEN_ADDRESS.search(tail) or (_UNSPACED.match(tail[-1:]) and _UNSPACED.match(start)):
        return before, after
    return merged([*before, Span(" ")]), after


def _with_whole_rows(blocks: Iterable[Block]) -> Iterator[Block]:
    """Holds a table back until it is known whether its last row goes on."""
    table: Table | None = None
    header: list[Row] = []
    columns = 0
    held: list[Block] = []
    for block in blocks:
        if table and isinstance(block, Margin | Note) and block.page - table.page <= 1:
            held.append(block)
            continue
        if isinstance(block, Table):
            # A piece with other columns is a table of its own: its cells would get wrong names.
            if table and block.continues and grid.width(block.rows) == columns:
                _continue(table, block, header)
            else:
                block.continues, columns = False, grid.width(block.rows)
                header = grid.repeatable_rows(block.rows)
        yield from [table, *held] if table else []
        table, held = block if isinstance(block, Table) else None, []
        if not table:
            yield block
    yield from [table, *held] if table else []


def _continue(table: Table, piece: Table, header: list[Row]) -> None:
    rows = piece.rows[grid.repeated_rows(header, piece.rows) :]
    last = table.rows[-1] if table.rows else []
    if piece.continues_row and rows and len(rows[0]) == len(last):
        whole = [*map(_whole_cell, last, rows[0])]
        if len(rows) > 1:
            table.rows, rows = [*table.rows[:-1], whole], rows[1:]
        else:  # The next piece may go on from this row too.
            table.rows, rows = table.rows[:-1], [whole]
    piece.rows = rows


def _whole_cell(cell: Cell, rest: Cell) -> Cell:
    if not (cell.spans and rest.spans):
        return cell._replace(spans=cell.spans or rest.spans)
    before, after = _mended(cell.spans, rest.spans, False)
    return cell._replace(spans=merged([*before, *after]))
