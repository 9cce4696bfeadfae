"""What the API shows of a result: some pages' blocks, a search's hits, and the outline."""

import csv
import io
from collections import defaultdict

from pydantic import BaseModel, ConfigDict, Field

from pagefarm_api.results.items import content_entries, edited, styled_blocks
from pagefarm_api.results.mathml import mathml
from pagefarm_api.results.search import Match, find_matches
from pagefarm_api.results.stored import StoredResult
from pagefarm_core.content import grid
from pagefarm_core.content.entries import Entry
from pagefarm_core.content.markdown import block_markdown
from pagefarm_core.content.spreadsheet import spreadsheet_cell
from pagefarm_core.model.blocks import Block, Figure, Formula, Table
from pagefarm_core.model.manifest import CONTENT_FILE
from pagefarm_core.model.status import with_example

_CONTEXT_CHARACTERS = 60
_PLACE = {"page": 3, "index": 41}
_HEADING = {**_PLACE, "level": 2, "text": "2 The season"}


class Place(BaseModel):
    page: int
    index: int = Field(description="The block's place in `content.json`, from 0.")


class ShownBlock(Place):
    """Beside these stand the block's fields from `content.json`."""

    model_config = ConfigDict(extra="allow")

    markdown: str
    csv: str | None = Field(None, description="Of a table. A cell that spans is repeated.")
    formulas: dict[str, str | None] = Field(
        description="The MathML for each formula's LaTeX; null if it can't be typeset."
    )
    matches: list[str] = Field(description="What `q` matches in it, as it is written there.")


class BlockList(BaseModel):
    model_config = with_example(
        {"blocks": [{**_HEADING, "markdown": "## 2 The season", "formulas": {}, "matches": []}]}
    )

    blocks: list[ShownBlock]


class Hit(Place):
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


class Heading(Place):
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
            matches[block["index"]].append(text)
    blocks = [block for block in around if first <= block["page"] <= last]
    styled = [*styled_blocks(result, first, last)]
    if len(blocks) != len(styled):
        raise edited(CONTENT_FILE)
    return BlockList(
        blocks=[
            _shown(block, twin, matches[block["index"]])
            for block, twin in zip(blocks, styled, strict=True)
        ]
    )


def _shown(entry: Entry, blocks: list[Block], matches: list[str]) -> ShownBlock:
    if isinstance(figure := blocks[0], Figure):  # MinerU's schema has no place for it.
        figure.description = entry.get("description", "")
    spans = (span for block in blocks for spans in block.span_lists() for span in spans)
    formulas = [span.text for span in spans if span.kind == "formula"]
    formulas += [block.latex for block in blocks if isinstance(block, Formula) and block.latex]
    added = {
        "markdown": block_markdown(blocks),
        "csv": _csv(blocks[0]),
        "formulas": {latex: mathml(latex) for latex in formulas},
        "matches": matches,
    }
    return ShownBlock.model_validate(entry | added)


def _csv(block: Block) -> str | None:
    if not (isinstance(block, Table) and block.rows):
        return None
    text = io.StringIO()
    rows = (map(grid.cell_text, row) for row in grid.rectangle(block.rows))
    csv.writer(text).writerows(map(spreadsheet_cell, row) for row in rows)
    return text.getvalue()


def hit_list(result: StoredResult, phrase: str, offset: int, limit: int) -> HitList:
    hits, pages, total = [], set(), 0
    for total, match in enumerate(find_matches(content_entries(result), phrase), 1):
        pages.add(match.pieces[0][0]["page"])
        if offset < total <= offset + limit:
            hits.append(_hit(match))
    return HitList(hits=hits, total=total, pages=len(pages))


def _hit(match: Match) -> Hit:
    block, text = match.pieces[0][0], match.text
    return Hit(
        page=block["page"],
        index=block["index"],
        before=text[max(match.start - _CONTEXT_CHARACTERS, 0) : match.start],
        match=text[match.start : match.end],
        after=text[match.end : match.end + _CONTEXT_CHARACTERS],
    )


def outline(result: StoredResult) -> Outline:
    headings = (block for block in content_entries(result) if block["type"] == "heading")
    return Outline(headings=[*map(Heading.model_validate, headings)])
