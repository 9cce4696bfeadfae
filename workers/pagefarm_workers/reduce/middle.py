"""Writes `middle.json`, in the schema that MinerU's renderers take."""

import html
from itertools import groupby
from typing import IO, Any

from pagefarm_core import __version__
from pagefarm_core.content.json_lines import JsonListWriter
from pagefarm_core.content.markdown import html_table
from pagefarm_core.model.blocks import (
    Block,
    Code,
    Figure,
    Float,
    Formula,
    Heading,
    ListItem,
    Margin,
    Note,
    Paragraph,
    RawBlock,
    Span,
    Table,
    enclosing,
    merged,
)
from pagefarm_core.model.lists import with_lists
from pagefarm_core.model.plan import Plan

_TYPES = {"reference": "ref_text", "aside": "aside_text", "comment": "aside_text"}
_SPAN_TYPES = {"formula": "equation_inline", "code": "code_inline"}
_NOT_IN_SCHEMA = ("md", "txt", "eml", "msg", "zip")
_DEEPEST_LIST = 20


class MiddleWriter:
    def __init__(self, file: IO[bytes], plan: Plan) -> None:
        fields = {
            "schema": "docvortex.middle",
            "schema_version": "2.0",
            "is_full_document": len(plan.pages) == plan.source_pages,
            "metadata": {
                "file_suffix": "html" if plan.file_type in _NOT_IN_SCHEMA else plan.file_type,
                "producer": {"name": "pagefarm", "version": __version__},
                "document": plan.metadata | {"page_count": plan.source_pages},
            },
        }
        self._pages = JsonListWriter(file, fields, "pages")
        self._layouts: list[dict[str, Any]] = []

    def add(self, number: int, blocks: list[Block], width: float, height: float) -> None:
        items = list(with_lists(blocks))
        written = [_block(item, index) for index, item in enumerate(items)]
        self._pages.add({"page_idx": number - 1, "blocks": written})
        layout = {"page_idx": number - 1, "width_pt": width, "height_pt": height}
        turned = {
            str(n): x.rotation for n, x in enumerate(items) if isinstance(x, Float) and x.rotation
        }
        self._layouts.append(layout | _present(image_rotations=turned))

    def finish(self) -> None:
        self._pages.finish(extensions={"docvortex_layout": {"version": 1, "pages": self._layouts}})


def _block(block: Block | list[ListItem], index: int) -> RawBlock:
    if isinstance(block, list):
        listed = _list(block, 0) | {"index": index, "bbox": enclosing(x.bbox for x in block)}
        if listed["type"] == "index":
            return listed
        kind = _TYPES.get(block[0].role, "text")
        return listed | {"sub_type": kind} | _present(continues_prev=block[0].continues)

    place = {"index": index, "bbox": block.bbox}
    if isinstance(block, Table | Figure | Code):
        return _float(block, place)
    if isinstance(block, Formula):
        picture = _present(image_path=block.picture)
        return {"type": "equation", **place, "content": block.latex, **picture}
    more, kind = {}, "page_footnote" if isinstance(block, Note) else "text"
    if isinstance(block, Heading):
        kind, more = "doc_title" if block.level == 1 else "paragraph_title", {"level": block.level}
    elif isinstance(block, Margin):
        kind = _TYPES.get(block.role, block.role)
    elif isinstance(block, Paragraph):
        kind, more = _TYPES.get(block.role, "text"), _present(continues_prev=block.continues)
    return {"type": kind, **place, "content": _spans(block.spans), **more}


def _list(items: list[ListItem], nesting: int) -> RawBlock:
    is_contents, depth = items[0].role == "contents", min(item.depth for item in items)
    content = []
    for is_inner, run in groupby(items, lambda x: x.depth > depth and nesting < _DEEPEST_LIST):
        if is_inner:
            content.append(_list(list(run), nesting + 1))
            continue
        for item in run:
            spans = merged([Span("" if is_contents else item.opening), *item.spans])
            kind = _TYPES.get(item.role, "text")
            content.append({"type": kind, "bbox": item.bbox, "content": _spans(spans)})
    return {"type": "index" if is_contents else "list", "content": content}


def _float(block: Table | Figure | Code, place: RawBlock) -> RawBlock:
    if isinstance(block, Code):
        kind, body = "code", {"content": block.text}
        more = {"sub_type": "code", "guess_lang": block.language or "txt"}
    else:
        # MinerU's renderers pass the words in a figure through as HTML.
        words = html.escape(block.text, quote=False) if isinstance(block, Figure) else ""
        body = {"content": html_table(block.rows) if block.rows else words}
        body |= _present(image_path=block.picture)
        if isinstance(block, Figure):
            kind, more = "chart" if block.is_chart else "image", _present(sub_type=block.subject)
        else:
            cell_merge = block.continues_row and [1] * len(block.rows[0])
            kind, more = "table", _present(continues_prev=block.continues, cell_merge=cell_merge)

    def annotation(paragraph: Paragraph) -> RawBlock:
        role = "footnote" if paragraph.role == "legend" else "caption"
        return {
            "type": f"{kind}_{role}",
            "bbox": paragraph.bbox,
            "content": _spans(paragraph.spans),
        }

    own = {"type": f"{kind}_body", **place, **body}
    content = [*map(annotation, block.above), own, *map(annotation, block.below)]
    return {"type": kind, **place, "content": content, **more}


def _spans(spans: list[Span]) -> list[RawBlock]:
    written: list[RawBlock] = []
    for link, group in groupby((x for x in spans if x.kind != "picture"), lambda span: span.link):
        leaves = [
            {"type": _SPAN_TYPES.get(span.kind, "text"), "content": span.text}
            | _present(styles=span.styles)
            for span in group
        ]
        written += [{"type": "hyperlink", "url": link, "content": leaves}] if link else leaves
    return written


def _present(**fields: Any) -> RawBlock:
    return {name: value for name, value in fields.items() if value}
