"""The parts of the blocks of `middle.json`."""

import html
from collections.abc import Iterator

from pagefarm_core.content.inline import as_markdown
from pagefarm_core.model.adapter.mineru import spans_of
from pagefarm_core.model.blocks import RawBlock

VISUAL_TYPES = ("image", "chart", "table", "code")


def inline(content: str | list[RawBlock]) -> str:
    """Writes spans as Markdown. A string, such as code or LaTeX, is given as it is."""
    return content if isinstance(content, str) else as_markdown(spans_of(content))


def list_items(block: RawBlock, depth: int = 0) -> Iterator[tuple[int, str]]:
    """Yields each item of a list or a table of contents, with how deeply it is nested."""
    for child in block["content"]:
        if child["type"] in ("list", "index"):
            yield from list_items(child, depth + 1)
        elif text := inline(child["content"]):
            yield depth, f"- {text.strip()}" if block["type"] == "index" else text


def parts(block: RawBlock, role: str) -> list[RawBlock]:
    """A visual block's `body`, `caption` or `footnote` children."""
    return [child for child in block["content"] if child["type"].endswith(role)]


def body_text(block: RawBlock) -> str:
    """A table's HTML, the words in a figure, or code."""
    text = inline(parts(block, "body")[0]["content"])
    if block["type"] == "code":
        return text
    if text.lstrip().startswith("<table"):
        return text.replace("<eq>", " $").replace("</eq>", "$ ").strip()
    if block["type"] == "table" and text:  # aligned text, where cells could not be told apart
        return f"<pre>{html.escape(text, quote=False)}</pre>"
    return text.strip()


def image_path(block: RawBlock) -> str:
    holder = parts(block, "body")[0] if block["type"] in VISUAL_TYPES else block
    return holder.get("image_path") or ""
