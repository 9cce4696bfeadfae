"""What the API shows of a result: some pages' blocks, a search's hits, and the outline."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from pydantic import BaseModel, Field

from pagefarm_api.results.excerpts import excerpt, words_around
from pagefarm_api.results.items import IndexedEntry, content_entries, styled_entries
from pagefarm_api.results.mathml import mathml
from pagefarm_api.results.search import Match, find_matches
from pagefarm_api.results.stored import StoredResult
from pagefarm_api.results.whole_blocks import csv_text
from pagefarm_core.content import grid
from pagefarm_core.content.inline import as_html
from pagefarm_core.content.markdown import block_markdown
from pagefarm_core.model.blocks import (
    Block,
    Cell,
    Figure,
    Float,
    Formula,
    ListItem,
    Table,
    TextBlock,
    TextStyle,
)
from pagefarm_core.model.status import with_example

_CONTEXT = 60  # characters on either side of a hit
_PLACE = {"page": 3, "index": 41}
_HEADING = {**_PLACE, "level": 2, "text": "2 The season"}
_BLOCK = {**_HEADING, "type": "heading", "bbox": [0.127, 0.4, 0.3, 0.42]}


class Place(BaseModel):
    page: int
    index: int = Field(description="The block's place in `content.json`, from 0.")


class Item(BaseModel):
    depth: int
    marker: str = Field(description="A dash for any bullet, or the label as printed.")
    tick: bool | None = Field(description="The state of its check box, if it has one.")
    html: str


class ShownSpan(BaseModel):
    text: str = Field(description="Of a formula, its LaTeX; of a picture, its path.")
    styles: list[TextStyle]
    link: str | None
    kind: str = Field(description="`text`, `formula`, `code` or `picture`.")


class ShownCell(BaseModel):
    spans: list[ShownSpan]
    columns: int
    rows: int = Field(description="A cell that spans rows stands only in the first of them.")
    is_header: bool


class Styled(BaseModel):
    """An entry's texts as HTML, with their styles and links. A formula's LaTeX is in `<eq>`."""

    text: str = ""
    caption: str = ""
    footnote: str = ""
    items: list[Item] = Field([], description="Of a list.")
    rows: list[list[ShownCell]] = Field([], description="Of a table, or of a chart's data.")


class Excerpt(Place):
    html: str = Field("", description="A formula's LaTeX is in `<eq>`, and a hit in `<mark>`.")
    formulas: dict[str, str | None] = Field({}, description="The MathML for each one's LaTeX.")


class ShownBlock(IndexedEntry):
    """A block of `content.json`, with what it takes to show it."""

    markdown: str
    csv: str | None = Field(None, description="Of this piece of a table.")
    styled: Styled = Styled()
    is_continued: bool = Field(False, description="Whether a block nearby goes on from it.")
    formulas: dict[str, str | None] = Field(
        description="The MathML for each formula's LaTeX; null if it can't be typeset."
    )
    matches: list[str] = Field(description="What `q` matches in it, as it is written there.")


class BlockList(BaseModel):
    model_config = with_example(
        {"blocks": [{**_BLOCK, "markdown": "## 2 The season", "formulas": {}, "matches": []}]}
    )

    blocks: list[ShownBlock]


class Hit(Excerpt):
    number: int = Field(0, description="How many hits in its block come before it.")
    before: str
    match: str
    after: str


class HitList(BaseModel):
    model_config = with_example(
        {
            "hits": [{**_PLACE, "before": "2 The ", "match": "season", "after": ""}],
            "total": 1,
            "pages": 1,
        }
    )

    hits: list[Hit]
    total: int = Field(description="The hits in the whole result.")
    pages: int = Field(description="How many pages have one.")


class BoxList(BaseModel):
    model_config = with_example({"boxes": [[0.127, 0.4, 0.3, 0.42]]})

    boxes: list[list[float]] = Field(description="Left, top, right and bottom, from 0 to 1.")


class Heading(Excerpt):
    level: int
    text: str


class Outline(BaseModel):
    model_config = with_example({"headings": [_HEADING]})

    headings: list[Heading]


def block_list(result: StoredResult, first: int, last: int, phrase: str) -> BlockList:
    around = [*content_entries(result, first - 1, last + 1)]  # a match may cross pages
    matches = defaultdict(list)
    for match in find_matches(around, phrase):
        for block, text in match.pieces:
            matches[block.index].append(text)
    continued = {entry.continues_from for entry in around}
    return BlockList(
        blocks=[
            _shown(entry, blocks, matches[entry.index], entry.index in continued)
            for entry, blocks in styled_entries(result, first, last)
        ]
    )


def _shown(
    entry: IndexedEntry, blocks: list[Block], matches: list[str], is_continued: bool
) -> ShownBlock:
    spans = (span for block in blocks for spans in block.span_lists() for span in spans)
    formulas = [span.text for span in spans if span.kind == "formula"]
    formulas += [block.latex for block in blocks if isinstance(block, Formula) and block.latex]
    added = {
        "markdown": block_markdown(blocks),
        "csv": _csv(blocks[0]),
        "styled": _styled(blocks),
        "is_continued": is_continued,
        "formulas": _typeset(formulas),
        "matches": matches,
    }
    return ShownBlock.model_validate(dict(entry) | added)


def _styled(blocks: list[Block]) -> Styled:
    first = blocks[0]
    if isinstance(first, Float):
        notes = [*first.above, *first.below]
        caption, footnote = (
            "<br>".join(as_html(note.spans) for note in notes if note.role == role)
            for role in ("caption", "legend")
        )
        rows = first.rows if isinstance(first, Table | Figure) else []
        return Styled(caption=caption, footnote=footnote, rows=[[*map(_cell, x)] for x in rows])
    if isinstance(first, ListItem):
        return Styled(items=[_item(block) for block in blocks if isinstance(block, ListItem)])
    return Styled(text=as_html(first.spans) if isinstance(first, TextBlock) else "")


def _item(item: ListItem) -> Item:
    marker = "" if item.role == "contents" else item.marker
    return Item(depth=item.depth, marker=marker, tick=item.tick, html=as_html(item.spans))


def _cell(cell: Cell) -> ShownCell:
    return ShownCell.model_validate(cell, from_attributes=True)


def _typeset(formulas: Iterable[str]) -> dict[str, str | None]:
    return {latex: mathml(latex) for latex in dict.fromkeys(formulas)}


def _csv(block: Block) -> str | None:
    if not (isinstance(block, Table) and block.rows):
        return None
    return csv_text(map(grid.cell_text, row) for row in grid.rectangle(block.rows))


def hit_list(result: StoredResult, phrase: str, offset: int, limit: int) -> HitList:
    hits, pages, total = [], set(), 0
    earlier: Counter[int] = Counter()
    for total, match in enumerate(find_matches(content_entries(result), phrase), 1):
        entry = match.pieces[0][0]
        pages.add(entry.page)
        if offset < total <= offset + limit:
            hits.append(_hit(match, earlier[entry.index]))
        earlier.update(piece.index for piece, _ in match.pieces)
    return HitList(hits=hits, total=total, pages=len(pages))


def _hit(match: Match, number: int) -> Hit:
    entry, text, start, end = match.pieces[0][0], match.text, match.start, match.end
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    markup, formulas = excerpt(entry, text, words_around(text, start, end), (start, end))
    return Hit(
        page=entry.page,
        index=entry.index,
        number=number,
        before=before,
        match=text[start:end],
        after=after,
        html=markup,
        formulas=_typeset(formulas),
    )


def outline(result: StoredResult) -> Outline:
    return Outline(headings=[_heading(x) for x in content_entries(result) if x.type == "heading"])


def _heading(entry: IndexedEntry) -> Heading:
    markup, formulas = excerpt(entry, entry.text, (0, len(entry.text)))
    return Heading.model_validate(dict(entry) | {"html": markup, "formulas": _typeset(formulas)})
