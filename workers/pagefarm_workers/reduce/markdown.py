"""Writes `document.md`: all pages as one text, with paragraphs, lists and tables joined."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pagefarm_core.content.joins import joined
from pagefarm_core.content.markdown import TableWriter, block_markdown, with_captions
from pagefarm_core.model.blocks import Block, Margin, Note, Paragraph, Table


@dataclass
class DocumentPage:
    number: int
    blocks: list[Block]
    failure: str | None = None


@dataclass
class _OpenTable:
    rows: TableWriter
    above: list[Paragraph]
    below: list[Paragraph]
    after: list[str] = field(default_factory=list)
    """The footnotes and the page markers that fall inside it."""

    def close(self) -> list[str]:
        return [with_captions(self.rows.markdown(), self.above, self.below), *self.after]


def document_markdown(pages: Iterable[DocumentPage], page_markers: bool) -> Iterator[str]:
    """Yields the file in pieces, as the pages come. It changes their blocks."""
    separator = ""
    for piece in filter(str.strip, _pieces(pages, page_markers)):
        yield separator + piece
        separator = "\n\n"
    yield separator[:1]


def _pieces(pages: Iterable[DocumentPage], page_markers: bool) -> Iterator[str]:
    comments: deque[tuple[int, str]] = deque()

    def body() -> Iterator[Block]:
        for page in pages:
            comments.extend((page.number, text) for text in _comments(page, page_markers))
            yield from (block for block in page.blocks if not isinstance(block, Margin))

    table: _OpenTable | None = None
    for blocks in joined(body()):
        block, due = blocks[0], []
        while comments and comments[0][0] <= block.page:
            due.append(comments.popleft()[1])
        if table and isinstance(block, Note):
            table.after += [*due, block_markdown(blocks)]
        elif table and isinstance(block, Table) and block.continues:
            # What stands above a later piece repeats the caption, or says that it is continued.
            table.rows.add(block.rows)
            table.below += block.below
            table.after += due
        else:
            yield from [*table.close(), *due] if table else due
            table = None
            if isinstance(block, Table) and block.rows:
                table = _OpenTable(TableWriter(block.rows), block.above, block.below)
            else:
                yield block_markdown(blocks)
    yield from table.close() if table else []
    yield from (text for _, text in comments)


def _comments(page: DocumentPage, page_markers: bool) -> Iterator[str]:
    if page_markers:
        yield f"<!-- page: {page.number} -->"
    if page.failure:
        cause = " ".join(re.sub(r"[<>]|-(?=-)", "", page.failure).split())
        yield f"<!-- page {page.number} could not be read: {cause} -->"
