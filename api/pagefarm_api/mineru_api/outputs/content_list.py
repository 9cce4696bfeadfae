"""MinerU's content list: a flat list of blocks, with boxes from 0 to 1000."""

from collections.abc import Iterable, Iterator

from pagefarm_api.mineru_api.outputs.blocks import (
    VISUAL_TYPES,
    body_text,
    image_path,
    inline,
    list_items,
    parts,
)
from pagefarm_core.model.blocks import RawBlock

_BODY_FIELDS = {"table": "table_body", "code": "code_body"}


def content_list(pages: Iterable[RawBlock]) -> Iterator[RawBlock]:
    for page in pages:
        for block in page["blocks"]:
            item = _visual_item(block) if block["type"] in VISUAL_TYPES else _item(block)
            if block.get("bbox"):
                item["bbox"] = [int(1000 * side) for side in block["bbox"]]
            yield item | {"page_idx": page["page_idx"]}


def _item(block: RawBlock) -> RawBlock:
    kind = block["type"]
    if kind in ("list", "index"):
        items = [*list_items(block)]
        if kind == "index":
            return {"type": kind, "list_items": ["    " * depth + text for depth, text in items]}
        texts = [text for _, text in items]
        return {"type": kind, "sub_type": block.get("sub_type") or "text", "list_items": texts}
    text = inline(block["content"])
    if kind in ("doc_title", "paragraph_title"):
        return {"type": "text", "text": text, "text_level": block["level"]}
    if kind == "ref_text":
        return {"type": "list", "sub_type": kind, "list_items": [text]}
    if kind == "equation":
        latex = {"text": text.strip(), "text_format": "latex"} if text.strip() else {}
        return {"type": kind, "img_path": image_path(block), **latex}
    return {"type": kind, "text": text}


def _visual_item(block: RawBlock) -> RawBlock:
    kind = block["type"]
    item: RawBlock = {"type": kind}
    if kind != "code":
        item["img_path"] = image_path(block)
    if block.get("sub_type") and kind != "table":
        item["sub_type"] = block["sub_type"]
    for role in ("caption", "footnote"):
        item[f"{kind}_{role}"] = [inline(part["content"]) for part in parts(block, role)]
    if (body := body_text(block)) or kind in ("chart", "code"):
        item[_BODY_FIELDS.get(kind, "content")] = body
    return item
