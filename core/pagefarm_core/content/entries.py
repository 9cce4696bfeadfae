"""Writes blocks as the entries of `content.json`, and reads them back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import not_
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, Field

from pagefarm_core.content.inline import FORMULA, as_markdown, as_text, says_more_than_its_text
from pagefarm_core.content.markdown import LIST_INDENT, html_table
from pagefarm_core.model.adapter.html import parse_table
from pagefarm_core.model.blocks import (
    Bbox,
    Block,
    Cell,
    Code,
    Figure,
    Float,
    Formula,
    Heading,
    ListItem,
    Margin,
    Note,
    Paragraph,
    Row,
    Span,
    Table,
    TextBlock,
    enclosing,
    merged,
)
from pagefarm_core.model.lists import list_item, with_lists

FORMAT_VERSION = 1

_LEFT_OUT = ("header", "footer", "page_number", "comment")
_IF_SET = Field(exclude_if=not_)
_IF_KNOWN = Field(exclude_if=lambda value: value is None)


class Entry(BaseModel):
    """A block of `content.json`, which docs/reference/results.md describes."""

    type: str
    text: str
    level: int | None = None
    page: int
    bbox: Bbox
    confidence: Annotated[float | None, _IF_KNOWN] = None
    markdown: Annotated[str, _IF_SET] = ""
    hyphen: Annotated[bool, _IF_SET] = False
    html: Annotated[str | None, _IF_SET] = None
    image: Annotated[str | None, _IF_SET] = None
    caption: Annotated[str, _IF_SET] = ""
    footnote: Annotated[str, _IF_SET] = ""
    description: Annotated[str, _IF_SET] = ""
    language: Annotated[str | None, _IF_SET] = None
    cell_confidences: Annotated[list[list[float | None]], _IF_SET] = []
    continues_row: Annotated[bool, _IF_SET] = False
    continues: Annotated[bool, _IF_SET] = False
    continues_from: Annotated[int | None, _IF_KNOWN] = None


class Content(BaseModel):
    """The whole file, for a reader that can hold it in memory."""

    blocks: list[Entry]

    def by_page(self) -> dict[int, list[Entry]]:
        pages = defaultdict(list)
        for entry in self.blocks:
            pages[entry.page].append(entry)
        return pages


class PageBox(TypedDict):
    page: int
    bbox: list[float]


def box_of(block: Block) -> PageBox:
    return {"page": block.page, "bbox": list(block.bbox)}


def type_of(block: Block) -> str:
    if isinstance(block, ListItem):
        return "index" if block.role == "contents" else "list"
    if isinstance(block, Paragraph | Margin):
        return "text" if block.role in ("caption", "legend") else block.role
    if isinstance(block, Figure):
        return "chart" if block.is_chart else "image"
    return {"note": "footnote", "formula": "equation"}.get(block.type, block.type)


class EntryWriter:
    """Takes a document's pages in order."""

    def __init__(self) -> None:
        self._count = 0
        self._last: dict[str, int] = {}
        """For each type, the position of the last entry that another could go on from."""

    def entries(self, page: list[Block]) -> Iterator[Entry]:
        for item in with_lists(page):
            first, entry = (item[0], _list(item)) if isinstance(item, list) else (item, _one(item))
            if first.continues:
                entry.continues, entry.continues_from = True, self._last.get(entry.type)
            self._last[entry.type] = self._count
            if entry.type == "list":  # A paragraph may be the rest of its last item.
                self._last["text"] = self._count
            self._count += 1
            yield entry


def body_entries(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Leaves out running heads, page numbers, line numbers and comments."""
    for entry in entries:
        is_line_numbers = entry.type == "aside" and re.fullmatch(r"[\d\s]*", entry.text)
        if entry.type not in _LEFT_OUT and not is_line_numbers:
            yield entry


def read_entries(entries: Iterable[Entry]) -> Iterator[Block]:
    """The blocks lack the styles that `content.json` doesn't keep, such as bold."""
    for entry in body_entries(entries):
        for number, block in enumerate(_blocks(entry)):
            block.page, block.bbox = entry.page, entry.bbox
            block.continues = number == 0 and entry.continues
            yield block


def _rows_of(entry: Entry) -> tuple[list[Row], list[Span]]:
    """Returns a table's rows, and the caption that its HTML may hold."""
    if entry.html:
        return parse_table(entry.html)
    # Release 0.1.0 gave no HTML for aligned text, or for a picture.
    lines = entry.text.splitlines() or [entry.image or ""]
    return [[Cell([Span(x)]) for x in re.split(r"\s{2,}", line.strip())] for line in lines], []


def _entry(text: str, blocks: Sequence[Block], **more: Any) -> Entry:
    first = blocks[0]
    return Entry(
        type=type_of(first),
        text=text,
        level=first.level if isinstance(first, Heading) else None,
        page=first.page,
        bbox=[round(side, 4) for side in enclosing(block.bbox for block in blocks)],
        confidence=min((x.confidence for x in blocks if x.confidence is not None), default=None),
        **{name: value for name, value in more.items() if value},
    )


def _one(block: Block) -> Entry:
    if isinstance(block, Formula):
        return _entry(block.latex, [block], image=block.picture)
    if not isinstance(block, TextBlock):
        return _float(block)
    markdown = says_more_than_its_text(block.spans) and as_markdown(block.spans, is_plain=True)
    hyphen = isinstance(block, Paragraph) and block.keeps_hyphen
    return _entry(as_text(block.spans), [block], markdown=markdown, hyphen=hyphen)


def _list(items: list[ListItem]) -> Entry:
    is_contents = items[0].role == "contents"
    openings = [" " * LIST_INDENT * x.depth + ("" if is_contents else x.opening) for x in items]
    text, markdown = (
        "\n".join(opening + write(x.spans) for opening, x in zip(openings, items, strict=True))
        for write in (as_text, lambda spans: as_markdown(spans, is_plain=True))
    )
    has_more = any(says_more_than_its_text(item.spans) for item in items)
    return _entry(text, items, markdown=has_more and markdown)


def _float(block: Table | Figure | Code) -> Entry:
    around = {
        name: "\n".join(as_text(x.spans) for x in (*block.above, *block.below) if x.role == role)
        for name, role in (("caption", "caption"), ("footnote", "legend"))
    }
    if isinstance(block, Code):
        return _entry(block.text, [block], **around, language=block.language)
    lines = ("\t".join([" ".join(as_text(x.spans).split()) for x in row]) for row in block.rows)
    text, markup = "\n".join(lines), block.rows and html_table(block.rows)
    if isinstance(block, Figure):
        around["description"] = block.description
        return _entry(text or block.text, [block], html=markup, image=block.picture, **around)
    markup = markup or html_table([[Cell([Span(block.picture or "", kind="picture")])]])
    has_confidences = block.confidence is not None
    return _entry(
        text,
        [block],
        html=markup,
        image=block.picture,
        **around,
        cell_confidences=has_confidences and [[x.confidence for x in row] for row in block.rows],
        continues_row=block.continues_row,
    )


def _blocks(entry: Entry) -> list[Block]:
    kind, text, markdown = entry.type, entry.text, entry.markdown
    if kind in ("list", "index"):
        lines = [_spans(x, bool(markdown)) for x in (markdown or text).splitlines() if x.strip()]
        return [list_item(spans, "text" if kind == "list" else "contents") for spans in lines]
    if kind == "equation":
        return [Formula(text, entry.image)]
    if kind in ("table", "image", "chart", "code"):
        return [_read_float(entry)]
    if kind == "heading":
        return [Heading(_spans(text), entry.level or 1)]
    spans = _spans(markdown or text, bool(markdown))
    if kind in ("footnote", "aside"):
        return [Note(spans) if kind == "footnote" else Margin(spans, "aside")]
    return [Paragraph(spans, "reference" if kind == "reference" else "text", entry.hyphen)]


def _read_float(entry: Entry) -> Table | Figure | Code:
    rows, inner = _rows_of(entry) if entry.type == "table" or entry.html else ([], [])
    block: Float
    if entry.type == "code":
        block = Code(entry.text, entry.language)
    elif entry.type == "table":
        block = Table(rows, entry.image, continues_row=entry.continues_row)
    else:
        block = Figure(entry.image, "" if rows else entry.text, entry.type == "chart", rows)
        block.description = entry.description
    captions = (_spans(entry.caption), inner)
    block.above = [Paragraph(spans, "caption") for spans in captions if spans]
    block.below = [Paragraph(x, "legend") for x in [_spans(entry.footnote)] if x]
    return block


def _spans(text: str, is_markdown: bool = False) -> list[Span]:
    if is_markdown:
        return [Span(text, kind="markdown")]
    pieces = enumerate(FORMULA.split(text))
    return merged(Span(piece, kind="formula" if n % 2 else "text") for n, piece in pieces)
