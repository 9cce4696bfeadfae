"""Passages for a retrieval index: a document's text, cut along its structure."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from itertools import accumulate, groupby
from typing import TypedDict

from pydantic import JsonValue
from pydantic_core import to_json

from pagefarm_core.content import markdown
from pagefarm_core.content.entries import Entry, PageBox, box_of, read_entries, type_of
from pagefarm_core.content.grid import cell_text
from pagefarm_core.content.joins import MOST_PAGES_JOINED, joined
from pagefarm_core.content.packing import Draft, Packer, overlapping
from pagefarm_core.content.sections import Sections
from pagefarm_core.content.tables import TableJoiner, TablePiece, column_names
from pagefarm_core.model.blocks import (
    Block,
    Cell,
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
    boxes_overlap,
    merged,
)
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.manifest import Manifest, ManifestSource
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
    types: list[str]
    doubts: list[str]
    metadata: dict[str, JsonValue]
    format_version: int


def cut_passages(
    entries: Iterable[Entry],
    manifest: Manifest,
    size: int | None = None,
    length: Callable[[str], int] = len,
    overlap: int = 0,
) -> Iterator[Passage]:
    """None is longer than `size`, and only one that would be small crosses a heading."""
    size = size or PASSAGE_CHARS
    drafts = _Cutter(size - overlap, length).cut(read_entries(entries))
    drafts = overlapping(drafts, overlap, size, length) if overlap else drafts
    doubts = {page.page: page.doubt_boxes for page in manifest.pages if page.doubt_boxes}
    passages = (_passage(draft, doubts, manifest.options.metadata or {}) for draft in drafts)
    return assign_to(manifest.source, passages)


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


def _passage(
    draft: Draft, doubts: dict[int, list[Doubt]], metadata: dict[str, JsonValue]
) -> Passage:
    codes = {
        x.code
        for block in draft.blocks
        for x in doubts.get(block.page, ())
        if x.bbox is None or boxes_overlap(x.bbox, block.bbox)
    }
    return Passage(
        id="",
        document="",
        text=draft.text,
        section=draft.section,
        pages=sorted({block.page for block in draft.blocks}),
        boxes=[box for box, _ in groupby(map(box_of, draft.blocks))],
        types=list(dict.fromkeys(map(type_of, draft.blocks))),
        doubts=sorted(codes),
        metadata=deepcopy(metadata),
        format_version=FORMAT_VERSION,
    )


class _Cutter:
    def __init__(self, size: int, length: Callable[[str], int]) -> None:
        self._sections, self._tables = Sections(), TableJoiner()
        self._packer = Packer(size, length, self._sections)

    def cut(self, blocks: Iterable[Block]) -> Iterator[Draft]:
        for pieces in joined(blocks):
            if isinstance(block := pieces[0], Heading):
                self._heading(block)
            elif isinstance(block, TextBlock):
                self._text(pieces)
            elif isinstance(block, Table) and not block.picture:
                self._table(self._tables.add(block, self._sections.titles), block)
            elif isinstance(block, Figure) and block.rows:
                self._add(markdown.picture(block), block)
                self._table(TableJoiner().add(block, self._sections.titles), block)
            else:
                self._other(block)
            yield from self._packer.take()
        yield from self._packer.take(is_last=True)

    def _add(self, text: str, block: Block, opening: str = "", closing: str = "") -> None:
        self._packer.add(text, lambda *_: [block], opening, closing)

    def _text(self, pieces: list[Block]) -> None:
        texts = list(markdown.text_pieces([x for x in pieces if isinstance(x, TextBlock)], True))
        edges = list(accumulate(map(len, texts), initial=0))

        def between(start: int, end: int) -> list[Block]:
            placed = zip(pieces, edges, edges[1:], strict=False)
            return [piece for piece, first, last in placed if first < end and last > start]

        self._packer.add("".join(texts), between)

    def _heading(self, block: Heading) -> None:
        self._packer.end_section()
        if not self._packer.fits(text := _plain([block])):
            self._packer.finish()
        self._sections.enter(block)
        self._add(text, block)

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
        titles, header = _without_titles(piece.header)
        names = _once_each(column_names(header)) or [[]] * table.columns
        head = f"{markdown.pipe_row(names, True)}\n{markdown.pipe_rule(table.columns)}"
        caption = whole_caption = markdown.paragraph(
            "\n".join(filter(None, [table.caption, *titles]))
        )
        lines = [markdown.pipe_row(_once_each(row), True) for row in piece.rows]
        if caption and packer.length(caption + head) < packer.size / 2:
            head, caption = f"{caption}\n\n{head}", ""
        if len(table.boxes) == 1:
            packer.make_room("\n".join([caption, head, *lines]))
            self._add(caption, block)
            if not any(packer.fits_alone(f"{head}\n{line}") for line in lines):
                self._add(f"{'' if caption else whole_caption}\n\n{_listed(names)}", block)

        for row, line in zip(piece.rows, lines, strict=True):
            if packer.draft.ends_with is table and packer.fits(line, "\n"):
                packer.append(line, [block], "\n")
            elif packer.fits_alone(text := f"{head}\n{line}"):
                if not packer.fits(text):
                    packer.finish()
                packer.append(text, [block])
            else:  # The row is too long, but a line for each cell can be cut.
                self._add(_listed(_once_each(row), names), block)
                continue
            packer.draft.ends_with = table
        self._add(_plain(block.below) if piece.footnote else "", block)


def _plain(blocks: Iterable[Heading | Paragraph]) -> str:
    return "\n\n".join("".join(markdown.text_pieces([block], is_plain=True)) for block in blocks)


def _without_titles(header: list[Row]) -> tuple[list[str], list[Row]]:
    """Takes out what spans all the columns of values, so that it is not in each one's name."""
    titles = []
    header = [list(row) for row in header]
    for row in header if len(header) > 1 and len(header[0]) > 2 else []:
        if row[1].spans and all(cell is row[1] for cell in row[2:]):
            titles.append(cell_text(title := row[1]))
            row[:] = [Cell([]) if cell is title else cell for cell in row]
    return list(dict.fromkeys(titles)), header


def _once_each(row: Row) -> list[list[Span]]:
    """A cell that spans columns stands in the first. One that spans rows stands in each."""
    cells = (cell.spans if n == 0 or cell is not row[n - 1] else [] for n, cell in enumerate(row))
    return [[x._replace(text=x.text.replace("\n", " ")) for x in spans] for spans in cells]


def _listed(cells: list[list[Span]], names: list[list[Span]] | None = None) -> str:
    named = zip(names or [[]] * len(cells), cells, strict=False)
    items = [ListItem(merged([*name, Span(": " * bool(name)), *x])) for name, x in named if x]
    return "".join(markdown.text_pieces(items, is_plain=True))
