"""Reads MinerU's blocks: the raw ones of engines and of format 1, and those of `middle.json`."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from statistics import median
from typing import Any, Literal, get_args

from pydantic import TypeAdapter

from pagefarm_core.model.adapter.html import is_table, parse_table
from pagefarm_core.model.blocks import (
    BaseBlock,
    Bbox,
    Block,
    Cell,
    Code,
    Evidence,
    Figure,
    Formula,
    Heading,
    ListItem,
    Margin,
    Note,
    Paragraph,
    RawBlock,
    Row,
    Span,
    Table,
    TextStyle,
    plain_text,
    valid_box,
)
from pagefarm_core.model.lists import BULLETS, list_item

_MARGINS: dict[str, Literal["header", "footer", "page_number", "aside"]] = {
    "header": "header",
    "footer": "footer",
    "page_number": "page_number",
    "aside_text": "aside",
}
_ANNOTATION = re.compile(r"(?:(?:image|chart|table|code)_)?(caption|footnote)")
_BULLET = re.compile(rf"[{BULLETS}]\s*\S")
_DISPLAYED = re.compile(r"\A\s*\\\[(.*)\\\]\s*\Z", re.DOTALL)
_FULL_LINE = 0.8  # of its block's width
_EVIDENCE = TypeAdapter(Evidence)


def adapt(given: Iterable[Block | RawBlock]) -> list[Block]:
    """Typed blocks pass as they are. Raises `ValueError` for a raw one that makes no sense."""
    given = list(given)
    try:
        frames = [_box(x) for x in given if _type(x) == "list" and not _is_nested(x)]
        texts = [_box(x) for x in given if _type(x) in ("text", "ref_text")]
        blocks: list[Block] = []
        for raw in given:
            if isinstance(raw, BaseBlock):
                blocks.append(raw)
            elif _is_nested(raw):
                blocks += _nested_items(raw, 0, _box(raw), has_markers=False)
            # A list is only a frame around its items, unless there are none.
            elif raw["type"] != "list" or not any(_lies_in(box, _box(raw)) for box in texts):
                blocks += _blocks(raw, any(_lies_in(_box(raw), frame) for frame in frames))
    except (TypeError, LookupError, AttributeError) as error:
        raise ValueError(f"a block is not in MinerU's form: {error}") from error
    return blocks


def adapt_page(page: dict[str, Any]) -> dict[str, Any]:
    """Takes the fields of a `PageResult`. Format 1 kept some facts beside their blocks."""
    page = dict(page)
    blocks, layout = list(page.get("blocks", ())), dict(page.get("layout", ()))
    beside = {
        "evidence": page.pop("evidence", {}),
        "rotation": layout.pop("image_rotations", {}),
    }
    for name, values in beside.items():
        for position, value in values.items():
            blocks[int(position)] = blocks[int(position)] | {name: value}
    blocks = adapt(blocks)
    confidences = {valid_box(x["bbox"]): x for x in page.pop("block_confidences", ())}
    for block in blocks if confidences else ():
        _add_confidences(block, confidences.get(block.bbox, {}))
    return page | {"blocks": blocks, "layout": layout}


def adapt_middle(block: RawBlock) -> list[Block]:
    """Takes a block of `middle.json`, where a list holds its items, and a table its captions."""
    if _is_nested(block):
        return [*_nested_items(block, 0, _box(block), has_markers=True)]
    if block["type"] not in ("image", "chart", "table", "code"):
        return _blocks(block, False)
    parts = block["content"]
    place = next(number for number, part in enumerate(parts) if part["type"].endswith("_body"))
    found = _float(block | parts[place] | {"type": block["type"]})
    found.above += map(_paragraph, parts[:place])
    found.below += map(_paragraph, parts[place + 1 :])
    return [found]


def spans_of(content: str | list[RawBlock] | None, link: str | None = None) -> list[Span]:
    if isinstance(content, str):
        return [Span(content, (), link)]
    spans = []
    for span in content or ():
        if span["type"] == "hyperlink":
            spans += spans_of(span.get("content"), link or span.get("url"))
        elif not isinstance(text := span.get("content") or "", str):
            raise TypeError(f"the content of a span of type {span['type']!r} must be a string")
        elif span["type"] in ("equation_inline", "code_inline"):
            spans.append(Span(text, (), link, "code" if "code" in span["type"] else "formula"))
        else:
            given = span.get("styles") or ()
            spans.append(Span(text, tuple(x for x in get_args(TextStyle) if x in given), link))
    return spans


def rows_of_aligned_text(text: str) -> list[Row]:
    """Cuts the lines into cells at the gaps that run down through all of them."""
    lines = [line for line in text.expandtabs().splitlines() if line.strip()]
    columns = zip_longest(*lines, fillvalue=" ")
    inked = "".join(" " if set(column) == {" "} else "x" for column in columns)
    cells = [match.span() for match in re.finditer(r"x+(?: x+)*", inked)]
    return [[Cell([Span(line[start:end].strip())]) for start, end in cells] for line in lines]


def _blocks(raw: RawBlock, in_list: bool) -> list[Block]:
    blocks: list[Block]
    if raw["type"] == "index":
        blocks = [ListItem([Span(line)], role="contents") for line in _text(raw).splitlines()]
    else:
        blocks = [_block(raw, in_list)]
    for block in blocks:
        block.bbox, block.evidence = _box(raw), _evidence(raw)
        block.doubts = (raw["doubt"],) if isinstance(raw.get("doubt"), str) else ()
    return blocks


def _block(raw: RawBlock, in_list: bool) -> Block:
    kind = str(raw["type"])
    if kind in ("image", "chart", "table", "code", "algorithm"):
        return _float(raw)
    if kind == "equation":
        return Formula(_DISPLAYED.sub(r"\1", _text(raw)).strip(), _picture(raw))
    spans = spans_of(raw.get("content"))
    if kind == "doc_title":
        return Heading(spans, 1)
    if kind in ("paragraph_title", "title"):
        level = raw.get("level")
        return Heading(spans, max(level, 2) if type(level) is int else 2)
    if kind == "page_footnote":
        return Note(spans)
    if kind in _MARGINS:
        return Margin(spans, _MARGINS[kind])
    if kind in ("text", "ref_text") and (in_list or _BULLET.match(plain_text(spans))):
        return list_item(spans, "text" if kind == "text" else "reference")
    return _paragraph(raw)


def _paragraph(raw: RawBlock) -> Paragraph:
    kind, paragraph = str(raw["type"]), Paragraph(spans_of(raw.get("content")), bbox=_box(raw))
    if annotation := _ANNOTATION.fullmatch(kind):
        paragraph.role = "caption" if annotation[1] == "caption" else "legend"
    elif kind == "ref_text":
        paragraph.role = "reference"
    elif kind not in ("text", "list", "formula_number", "phonetic"):
        raise ValueError(f"there is no block type {kind!r}")
    return paragraph


def _float(raw: RawBlock) -> Table | Figure | Code:
    text = _text(raw)
    if raw["type"] in ("code", "algorithm"):
        code = re.sub(r"\A```\w*\n(.*)\n```\s*\Z", r"\1", text, flags=re.DOTALL)
        return Code(code, "txt" if raw["type"] == "algorithm" else raw.get("guess_lang"))
    rows, outside = parse_table(text) if is_table(text) else ([], [])
    found: Table | Figure
    if raw["type"] == "table":
        rows = rows or ([] if is_table(text) else rows_of_aligned_text(text))
        found = Table(rows, _picture(raw), continues_row=1 in (raw.get("cell_merge") or ()))
    else:
        words = "" if rows else html.unescape(text)
        found = Figure(_picture(raw), words, raw["type"] == "chart", rows, raw.get("sub_type"))
    found.above = [Paragraph(outside, "caption", bbox=_box(raw))] if outside else []
    found.rotation = raw.get("rotation", 0)
    return found


def _nested_items(raw: RawBlock, depth: int, box: Bbox, has_markers: bool) -> Iterator[ListItem]:
    start = raw.get("start")
    number = start if isinstance(start, int) and start >= 0 else 1
    for child in raw["content"]:
        if child["type"] in ("list", "index"):
            yield from _nested_items(child, depth + 1, box, has_markers)
            continue
        item = ListItem(spans_of(child["content"]))
        if raw["type"] == "index":
            item.role = "contents"
        elif has_markers:
            item = list_item(item.spans, "reference" if child["type"] == "ref_text" else "text")
        else:
            counted = f"{number}." if raw.get("attribute") == "ordered" else "-"
            label = child.get("list_label", "").removeprefix("- ").strip()
            item.marker, number = label or counted, number + 1
        item.depth, item.bbox = item.depth + depth, _box(child) if child.get("bbox") else box
        yield item


def _evidence(raw: RawBlock) -> Evidence | None:
    evidence = Evidence()
    with suppress(ValueError):  # It only guides the reducer, so it must not cost a page.
        evidence = _EVIDENCE.validate_python(raw.get("evidence") or {})
    if lines := [valid_box(line.get("bbox")) for line in raw.get("lines") or ()]:
        lefts, tops, rights, bottoms = zip(*lines, strict=True)
        height = median(bottom - top for top, bottom in zip(tops, bottoms, strict=True))
        evidence.lines, evidence.line_boxes = len(lines), lines
        if len(lines) > 1:
            evidence.ends_full = rights[-1] - min(lefts) > _FULL_LINE * (max(rights) - min(lefts))
            evidence.starts_flush = lefts[0] - min(lefts) < height / 2
    return None if evidence == Evidence() else evidence


def _add_confidences(block: Block, stored: dict[str, Any]) -> None:
    block.confidence = stored.get("confidence")
    if isinstance(block, Table):
        for row, values in zip(block.rows, stored.get("cells") or (), strict=False):
            if len(row) == len(values):
                row[:] = [x._replace(confidence=y) for x, y in zip(row, values, strict=True)]


def _type(block: Block | RawBlock) -> str | None:
    return None if isinstance(block, BaseBlock) else block["type"]


def _is_nested(raw: Any) -> bool:
    """Whether it is a list that holds its items. Any other has spans, or nothing."""
    content = raw.get("content")
    if raw["type"] not in ("list", "index") or not isinstance(content, list):
        return False
    return any(x["type"] != "hyperlink" and isinstance(x.get("content"), list) for x in content)


def _text(raw: RawBlock) -> str:
    spans = spans_of(raw.get("content"))
    return "".join(f"${x.text}$" if x.kind == "formula" else x.text for x in spans)


def _picture(raw: RawBlock) -> str | None:
    return raw.get("image_base64") or raw.get("image_path")


def _box(raw: Any) -> Bbox:
    return valid_box(raw.get("bbox"))


def _lies_in(box: Bbox, frame: Bbox) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return frame[0] < x < frame[2] and frame[1] < y < frame[3]
