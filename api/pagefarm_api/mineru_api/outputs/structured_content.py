"""MinerU's structured content: the pages of `middle.json`, with each block as Markdown."""

import re

from pagefarm_api.mineru_api.outputs.blocks import (
    VISUAL_TYPES,
    body_text,
    image_path,
    inline,
    list_items,
    parts,
)
from pagefarm_core.content.inline import backtick_fence
from pagefarm_core.model.blocks import RawBlock

_LEFT_OUT = ("content", "index", "guess_lang", "image_path")
_BLOCK_MARKER = re.compile(r"\A( {0,3})((?:#{1,6}|[-+])[ \t])")


def structured_page(page: RawBlock) -> RawBlock:
    return {"page_idx": page["page_idx"], "blocks": [_block(block) for block in page["blocks"]]}


def _block(block: RawBlock) -> RawBlock:
    fields = {name: value for name, value in block.items() if name not in _LEFT_OUT}
    fields["content"] = _markdown(block)
    if block["type"] in VISUAL_TYPES:
        for role in ("caption", "footnote"):
            fields[f"{role}s"] = [_annotation(part) for part in parts(block, role)]
    if path := image_path(block):
        fields["image_source"] = path
    return fields


def _annotation(part: RawBlock) -> RawBlock:
    box = {"bbox": part["bbox"]} if part.get("bbox") else {}
    return box | {"content": _markdown(part)}


def _markdown(block: RawBlock) -> str:
    kind = block["type"]
    if kind in ("list", "index"):
        return "\n".join("    " * depth + text for depth, text in list_items(block))
    if kind == "code" and block.get("sub_type") != "algorithm":
        fence = backtick_fence(code := body_text(block), 3)
        return f"{fence}{block.get('guess_lang') or ''}\n{code}\n{fence}"
    if kind in VISUAL_TYPES:
        return body_text(block)
    if kind == "equation":
        return inline(block["content"]).strip()
    return _BLOCK_MARKER.sub(r"\1\\\2", inline(block["content"]))
