"""Passages for a retrieval index: a document's text, cut along its structure."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TypedDict

from pydantic_core import to_json

from pagefarm_core.content import markdown
from pagefarm_core.content.entries import Entry, PageBox, box_of, read_entries
from pagefarm_core.content.joins import MOST_PAGES_JOINED, joined
from pagefarm_core.content.packing import Draft, Packer
from pagefarm_core.content.sections import Sections
from pagefarm_core.content.tables import TableJoiner, TablePiece
from pagefarm_core.model.blocks import (
    Block,
    Code,
    Figure,
    Formula,
    Heading,
    ListItem,
    Paragraph,
    Row,
    Span,
    Table,
    TextBlock,
    merged,
)
from pagefarm_core.model.manifest import ManifestSource
from pagefarm_core.model.names import digest
from pagefarm_core.model.options import PASSAGE_CHARS

FORMAT_VERSION = 1


class Passage(TypedDict):
    id: str
    document: str
    text: str
    section: list[str]
    pages: list[int]
    boxes: list[PageBox]
    format_version: int


def cut_passages(
    entries: Iterable[Entry], source: ManifestSource, size: int | None = None
) -> Iterator[Passage]:
    """None is longer than `size` characters, and none crosses a heading."""
    return assign_to(
        source, map(_passage, _Cutter(size or PASSAGE_CHARS).cut(read_entries(entries)))
    )


def assign_to(source: ManifestSource, passages: Iterable[Passage]) -> Iterator[Passage]:
    """Names the document in each. An id depends on no other passage, unless that is its twin."""
    recent: dict[int, Counter[str]] = {}
    for passage in passages:
        page = passage["pages"][0]
        if page not in recent:  # only what a paragraph has held back can follow from earlier pages
            recent = {n: keys for n, keys in recent.items() if n >= page - MOST_PAGES_JOINED}
        seen = recent.setdefault(page, Counter())
        key = digest(source.name, source.sha256 or "", str(passage["pages"]), passage["text"])
        seen[key] += 1
        yield {**passage, "id": digest(key, str(seen[key])), "document": source.name}


def as_line(passage: Passage) -> bytes:
    """With the line breaks of Unicode escaped too, since some readers split at them."""
    line = to_json(passage)
    for mark in "\x85\u2028\u2029":
        line = line.replace(mark.encode(), b"\\u%04x" % ord(mark))
    return line + b"\n"


def _passage(draft: Draft) -> Passage:
    return Passage(
        id="",
        document="",
        text=draft.text,
        section=draft.section,
        pages=sorted({box["page"] for box in draft.boxes}),
        boxes=draft.boxes,
        format_version=FORMAT_VERSION,
    )


class _Cutter:
    def __init__(self, size: int) -> None:
        self._sections, self._tables = Sections(), TableJoiner()
        self._packer = Packer(size, self._sections)

    def cut(self, blocks: Iterable[Block]) -> Iterator[Draft]:
        for pieces in joined(blocks):
            if isinstance(block := pieces[0], Heading):
                self._heading(block)
            elif isinstance(block, TextBlock):
                self._text([piece for piece in pieces if isinstance(piece, TextBlock)])
            elif isinstance(block, Table) and not block.picture:
                self._table(self._tables.add(block, self._sections.titles), block)
            elif isinstance(block, Figure) and block.rows:
                self._add(markdown.picture(block), block)
                self._table(TableJoiner().add(block, self._sections.titles), block)
            else:
                self._other(block)
            yield from self._packer.take()
        self._packer.finish()
        yield from self._packer.take()

    def _add(self, text: str, block: Block, opening: str = "", closing: str = "") -> None:
        self._packer.add(text, lambda *_: [box_of(block)], opening, closing)

    def _text(self, pieces: list[TextBlock]) -> None:
        texts = list(markdown.text_pieces(pieces, is_plain=True))
        edges = list(accumulate(map(len, texts), initial=0))

        def boxes(start: int, end: int) -> list[PageBox]:
            placed = zip(pieces, edges, edges[1:], strict=False)
            return [box_of(piece) for piece, first, last in placed if first < end and last > start]

        self._packer.add("".join(texts), boxes)

    def _heading(self, block: Heading) -> None:
        """A heading with no text of its own stays with the first section under it."""
        if self._packer.draft.has_body or block.level <= self._sections.level:
            self._packer.finish()
        text = _plain([block])
        if len(text) > self._packer.room:
            self._packer.finish()
        self._sections.enter(block)
        self._add(text, block)
        self._packer.draft.has_body = False

    def _other(self, block: Formula | Table | Figure | Code) -> None:
        if isinstance(block, Formula):
            if block.latex:
                self._add(block.latex, block, "$$\n", "\n$$")
            self._add(markdown.picture(block), block)
            return
        if isinstance(block, Code):
            self._add(_plain(block.above), block)
            self._add(block.text, block, *markdown.code_fences(block))
        else:
            words = markdown.paragraph(block.text) if isinstance(block, Figure) else ""
            parts = (markdown.picture(block), words, _plain(block.above))
            self._add("\n\n".join(filter(None, parts)), block)
        self._add(_plain(block.below), block)

    def _table(self, piece: TablePiece, block: Table | Figure) -> None:
        """Every passage of a table opens with its header, and with its caption if that is short."""
        packer, table = self._packer, piece.table
        names = _once_each(piece.names) or [[]] * table.columns
        head = f"{markdown.pipe_row(names, True)}\n{markdown.pipe_rule(table.columns)}"
        caption = whole_caption = markdown.paragraph(table.caption)
        lines = [markdown.pipe_row(_once_each(row), True) for row in piece.rows]
        if caption and len(caption) + len(head) < packer.size / 2:
            head, caption = f"{caption}\n\n{head}", ""
        if len(table.boxes) == 1:
            packer.make_room(sum(len(text) + 1 for text in (caption, head, *lines)) + 1)
            self._add(caption, block)
            if all(len(head) + len(line) >= packer.size for line in lines):
                self._add(f"{'' if caption else whole_caption}\n\n{_listed(names)}", block)

        for row, line in zip(piece.rows, lines, strict=True):
            if len(head) + len(line) >= packer.size:  # A line for each cell can be cut.
                self._add(_listed(_once_each(row), names), block)
                continue
            if packer.draft.ends_with is table and len(line) <= packer.room + 1:
                packer.append(line, [box_of(block)], "\n")
            else:
                if len(head) + len(line) >= packer.room:
                    packer.finish()
                packer.append(f"{head}\n{line}", [box_of(block)])
            packer.draft.ends_with = table
        self._add(_plain(block.below) if piece.footnote else "", block)


def _plain(blocks: Iterable[Heading | Paragraph]) -> str:
    return "\n\n".join("".join(markdown.text_pieces([block], is_plain=True)) for block in blocks)


def _once_each(row: Row) -> list[list[Span]]:
    """A cell that spans columns stands in the first. One that spans rows stands in each."""
    cells = (cell.spans if n == 0 or cell is not row[n - 1] else [] for n, cell in enumerate(row))
    return [[x._replace(text=x.text.replace("\n", " ")) for x in spans] for spans in cells]


def _listed(cells: list[list[Span]], names: list[list[Span]] | None = None) -> str:
    named = zip(names or [[]] * len(cells), cells, strict=False)
    items = [ListItem(merged([*name, Span(": " * bool(name)), *x])) for name, x in named if x]
    return "".join(markdown.text_pieces(items, is_plain=True))
