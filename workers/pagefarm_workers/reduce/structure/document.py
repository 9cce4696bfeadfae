"""The reducer's first pass over the pages, and the changes that it makes to their blocks."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, cast

from pagefarm_core.model.blocks import (
    Block,
    Heading,
    ListItem,
    Margin,
    Note,
    Paragraph,
    Span,
    TextBlock,
    enclosing,
    merged,
    plain_text,
    split_at,
    without_style,
)
from pagefarm_core.model.parts import PageResult
from pagefarm_core.model.plan import Bookmark
from pagefarm_workers.reduce.structure.bookmarks import mark_bookmarked
from pagefarm_workers.reduce.structure.headings import body_style, mark_headings
from pagefarm_workers.reduce.structure.hyphens import Spellings
from pagefarm_workers.reduce.structure.levels import assign_levels
from pagefarm_workers.reduce.structure.named_sections import as_bookmarks, name_sections
from pagefarm_workers.reduce.structure.running_heads import mark_running_heads
from pagefarm_workers.reduce.structure.summary import MARGINS, TITLES, Summary, summarise, text_of


class Structure:
    def __init__(
        self, results: Iterable[tuple[PageResult, float]], bookmarks: list[Bookmark]
    ) -> None:
        """Takes each page that was read, with its height in points."""
        self.spellings = Spellings()
        pages = []
        for result, height in results:
            if result.blocks:
                pages.append(summarise(result, height))
                self.spellings.learn(result.blocks)
        body = body_style(pages)
        names = name_sections(pages, mark_running_heads(pages, body))
        mark_bookmarked(pages, bookmarks)
        mark_headings(pages, body)
        if not any(block.bookmarked for page in pages for block in page):
            mark_bookmarked(pages, as_bookmarks(pages, names))
        assign_levels(pages)
        self._changes = {
            (block.page, block.position): block
            for page in pages
            for block in page
            if block.kind != block.guess
            or block.kind in TITLES
            or (block.is_at_edge and block.kind == "text")
        }

    def applied(self, result: PageResult) -> list[Block]:
        """Returns a page's blocks with the types and levels that were decided."""
        above: list[Block] = []
        body: list[Block] = []
        below: list[Block] = []
        last: Block | None = None
        for position, block in enumerate(result.blocks):
            change = self._changes.get((result.page, position))
            if change is None:
                body.append(block)
            elif change.ends_previous and isinstance(last, Heading):
                last.spans = without_style([*last.spans, Span(" "), *_spans(block)], "bold")
                last.bbox = enclosing([last.bbox, block.bbox])
            else:
                edge = above if change.top < 0.5 else below
                pieces = _changed(block, change)
                (edge if change.is_at_edge else body).extend(pieces)
                last = pieces[0]

        blocks = [*sorted(above, key=_row), *body, *sorted(below, key=_row)]
        for block in blocks:
            self.spellings.resolve_soft_hyphens(block)
        return blocks


def _row(block: Block) -> float:
    return round(block.bbox[1], 2)


def _changed(block: Block, change: Summary) -> list[Block]:
    kind, spans = change.kind, _spans(block)
    rest: list[Span] = []
    changed: Block
    if kind in TITLES:
        if change.name:
            spans = [Span(change.name)]
        elif change.cut:
            spans, rest = split_at(spans, change.cut)
        level = 1 if kind == "title" else max(change.level or 2, 2)
        changed = Heading(without_style(spans, "bold"), level)
    elif kind == change.guess:
        return [block]
    elif kind in MARGINS:
        changed = Margin(spans, cast(Literal["header", "footer", "page_number"], kind))
    else:
        changed = Note(spans) if kind == "note" else Paragraph(spans)
    changed.page, changed.bbox, changed.evidence = block.page, block.bbox, block.evidence
    changed.confidence, changed.doubts = block.confidence, block.doubts
    if not (text := plain_text(rest)).strip():
        return [changed]
    body = Paragraph(split_at(rest, len(text) - len(text.lstrip()))[1], confidence=block.confidence)
    return [changed, replace(body, page=block.page, bbox=block.bbox, evidence=block.evidence)]


def _spans(block: Block) -> list[Span]:
    if isinstance(block, ListItem):
        return merged([Span(block.opening), *block.spans])
    return block.spans if isinstance(block, TextBlock) else [Span(text_of(block))]
