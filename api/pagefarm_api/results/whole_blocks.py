"""A paragraph, a list or a table with all its pieces, from however many pages."""

import csv
import io
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, Field

from pagefarm_api.results.items import content_entries, styled_entries
from pagefarm_api.results.stored import StoredResult
from pagefarm_core.content.entries import Entry
from pagefarm_core.content.joins import joined
from pagefarm_core.content.markdown import TableWriter, block_markdown, with_captions
from pagefarm_core.content.spreadsheet import spreadsheet_cell
from pagefarm_core.content.tables import stream_tables
from pagefarm_core.errors import NotFound
from pagefarm_core.model.blocks import Block, Table
from pagefarm_core.model.status import with_example


class WholeBlock(BaseModel):
    model_config = with_example({"pages": [3, 4], "markdown": "The season ended.", "csv": None})

    pages: list[int] = Field(description="Those that its pieces are on.")
    markdown: str = Field(description="As in `document.md`.")
    csv: str | None = Field(description="Of a table, as the format `tables` writes it.")


def whole_block(result: StoredResult, index: int) -> WholeBlock:
    pages = _pieces_around(result, index)
    on_those_pages = styled_entries(result, min(pages.values()), max(pages.values()))
    pieces = [(entry, blocks) for entry, blocks in on_those_pages if entry.index in pages]
    entries = [entry for entry, _ in pieces]
    groups = [*joined(block for _, blocks in pieces for block in blocks)]
    if entries[0].type == "table":
        own = _same_table(groups, [entry.index for entry in entries].index(index))
        entries, groups = entries[own], groups[own]
    return WholeBlock(
        pages=sorted({entry.page for entry in entries}),
        markdown=_markdown(groups),
        csv=_csv(entries),
    )


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(spreadsheet_cell, row) for row in rows)
    return text.getvalue()


def _pieces_around(result: StoredResult, index: int) -> dict[int, int]:
    """Returns the page of each entry that is joined with this one, by the entry's index."""
    chains: dict[int | None, dict[int, int]] = {}
    """Each is kept under its last entry, while a later one can go on from that."""
    last_of_type: dict[str, int] = {}
    wanted: dict[int, int] = {}
    for entry in content_entries(result):
        chain = chains.pop(entry.continues_from, {})
        chain[entry.index] = entry.page
        chains.pop(last_of_type.get(entry.type), None)
        chains[entry.index], last_of_type[entry.type] = chain, entry.index
        if entry.index == index:
            wanted = chain
        if wanted and next(reversed(wanted)) not in chains:
            break
    if not wanted:
        raise NotFound("block_not_found", "The result has no such block.", "List a page's blocks.")
    return wanted


def _same_table(groups: list[list[Block]], place: int) -> slice:
    """Joining can find that a piece is a table of its own."""
    starts = [number for number, [block] in enumerate(groups) if not block.continues]
    start = max((number for number in starts if number <= place), default=0)
    return slice(start, min((number for number in starts if number > place), default=None))


def _markdown(groups: list[list[Block]]) -> str:
    tables = [block for block, *_ in groups if isinstance(block, Table)]
    if not (tables and tables[0].rows):
        return "\n\n".join(map(block_markdown, groups))
    writer = TableWriter(tables[0].rows)
    for piece in tables[1:]:
        writer.add(piece.rows)
    below = (legend for piece in tables for legend in piece.below)
    return with_captions(writer.markdown(), tables[0].above, below)


def _csv(entries: Sequence[Entry]) -> str | None:
    if entries[0].type != "table" and entries[0].html:  # a chart's data
        entries = [entries[0].model_copy(update={"type": "table"})]
    for table, rows in stream_tables(entries):
        return csv_text([*filter(None, [table.header]), *rows])
    return None
