"""Reads a presentation: a page for each slide."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pagefarm_core.model.blocks import (
    Block,
    Figure,
    Heading,
    Margin,
    Note,
    Paragraph,
    Span,
    Table,
    TextBlock,
    without_style,
)
from pagefarm_core.model.parts import PageResult
from pagefarm_core.office.outline import slide_parts
from pagefarm_workers.engines.office.comments import comment
from pagefarm_workers.engines.office.drawing_text import text_blocks
from pagefarm_workers.engines.office.markup import find, find_all
from pagefarm_workers.engines.office.slides.order import in_reading_order
from pagefarm_workers.engines.office.slides.shapes import Shape, shapes_of
from pagefarm_workers.engines.office.source import Part, Source
from pagefarm_workers.engines.office.spans import flattened, tidied

_MARGINS: dict[str | None, Literal["header", "footer", "page_number"]] = {
    "sldNum": "page_number",
    "ftr": "footer",
    "dt": "footer",
    "hdr": "header",
}
_SMALLEST_PICTURE = 0.1  # of the slide's width, and of its height
_BACKGROUND_COVER = 0.1  # of a picture: the share that lies under text
_HEADING_STEP = 2  # points by which a heading is larger than the text
_LONGEST_HEADING = 15  # words


def read_pages(source: Source, wanted: list[int]) -> list[PageResult]:
    slides = [source.part(name) for name in slide_parts(source.package)]
    first = next(filter(_is_shown, slides), None)
    results = []
    for number in wanted:
        source.page, slide = number, slides[number - 1]
        result = PageResult(page=number, route="text", details={"boxes": "shapes"})
        if _is_shown(slide):
            blocks = _shown_blocks(slide, slide is first)
            result.blocks = [*blocks, *_notes(slide), *_comments(slide)]
        else:
            source.hide("the whole slide")
        for block in result.blocks:
            block.evidence = None  # it has served, and the reducer has nothing to weigh
        results.append(result)
    return results


def _is_shown(slide: Part) -> bool:
    return slide.root.get("show") not in ("0", "false")


def _shown_blocks(slide: Part, is_first: bool) -> list[Block]:
    shapes = shapes_of(slide)
    decorations = [x for at, x in enumerate(shapes) if _is_decoration(x, shapes[at + 1 :])]
    margins = [shape for shape in shapes if shape.placeholder in _MARGINS]
    apart = set(map(id, decorations + margins))
    body = in_reading_order([shape for shape in shapes if id(shape) not in apart])
    for shape in body:
        if shape.is_title and isinstance(shape.blocks[0], TextBlock):
            level = 1 if is_first and shape.placeholder == "ctrTitle" else 2
            spans = tidied(without_style(flattened(shape.blocks, Span(" ")), "bold"))
            shape.blocks = [Heading(spans, level, bbox=shape.blocks[0].bbox)]
    blocks = _with_headings(body)
    for figure in (block for shape in decorations for block in shape.blocks):
        if isinstance(figure, Figure) and figure.picture:
            picture = slide.source.pictures[figure.picture]._replace(is_decoration=True)
            blocks.append(Figure(slide.source.key_of(picture), bbox=figure.bbox))
    for shape in margins:
        spans = flattened(shape.blocks, Span(" "))
        blocks.append(Margin(spans, _MARGINS[shape.placeholder], bbox=shape.blocks[0].bbox))
    return blocks


def _is_decoration(shape: Shape, in_front: list[Shape]) -> bool:
    """Tells whether it is a small picture, or one that lies behind text."""
    if not (isinstance(figure := shape.blocks[0], Figure) and figure.picture and shape.box):
        return False
    if min(shape.box.width, shape.box.height) < _SMALLEST_PICTURE:
        return True
    texts = (x.box for x in in_front if x.box and isinstance(x.blocks[0], TextBlock))
    return sum(map(shape.box.shared_area, texts)) >= _BACKGROUND_COVER * shape.box.area


def _with_headings(shapes: list[Shape]) -> list[Block]:
    """Makes headings of short bold paragraphs that are larger than the slide's text."""
    blocks = [block for shape in shapes for block in shape.blocks]
    subtitles = {id(block) for x in shapes if x.placeholder == "subTitle" for block in x.blocks}
    sizes = Counter(x.evidence.size or 0 for x in blocks if x.evidence and not x.evidence.bold)
    text_size = min(sizes, key=lambda size: (-sizes[size], size), default=0)
    candidates = {
        at: (block.evidence.size or 0, block)
        for at, block in enumerate(blocks)
        if isinstance(block, Paragraph) and id(block) not in subtitles
        if block.evidence and block.evidence.bold
        if (block.evidence.size or 0) >= text_size + _HEADING_STEP
        if len(block.text.split()) <= _LONGEST_HEADING
    }
    ranked = sorted((size for size, _ in candidates.values()), reverse=True)
    has_title = any(shape.is_title for shape in shapes)
    for at, (size, block) in candidates.items():
        is_title = not has_title and all(size > other for other in ranked[1:2])
        if is_title or sizes:
            spans = tidied(without_style(block.spans, "bold"))
            blocks[at] = Heading(spans, 2 if is_title else 3, bbox=block.bbox)
    return blocks


def _notes(slide: Part) -> Iterator[Block]:
    for notes in slide.related("notesSlide"):
        for shape in shapes_of(notes):
            for block in shape.blocks if shape.placeholder not in _MARGINS else ():
                yield Table(block.rows) if isinstance(block, Table) else Note(flattened([block]))


def _comments(slide: Part) -> Iterator[Block]:
    """Newer programs write threads of formatted text, and older ones plain comments."""
    lists = [slide.source.main.related_root(kind) for kind in ("commentAuthors", "authors")]
    authors = {x.get("id"): x.get("name") for root in lists for x in find_all(root, "*")}
    for part in slide.related("comments"):
        for thread in find_all(part.root, "*:cm"):
            for entry in (thread, *find_all(thread, "*:replyLst/*:reply")):
                spans = flattened(text_blocks(part, find(entry, "*:txBody")))
                spans = spans or [Span(entry.findtext("{*}text") or "")]
                yield from comment(spans, authors.get(entry.get("authorId")))
