"""Short ways to look at an engine's typed blocks."""

from pagefarm_core.content.markdown import html_table
from pagefarm_core.model.blocks import Table, text_of
from pagefarm_workers.reduce.structure import summary

_MINERU_NAMES = {
    "title": "doc_title",
    "heading": "paragraph_title",
    "reference": "ref_text",
    "legend": "footnote",
    "contents": "index",
    "aside": "aside_text",
    "note": "page_footnote",
    "figure": "image",
    "formula": "equation",
}


def kind_of(block):
    """MinerU's name for it, in which the tests also write the blocks that they give."""
    return _MINERU_NAMES.get(kind := summary.kind_of(block), kind)


def kinds(blocks):
    return [kind_of(block) for block in blocks]


def contents(result, kind):
    """The text of each block of that kind, or a table's HTML."""
    found = (block for block in result.blocks if kind_of(block) == kind)
    return [html_table(x.rows) if isinstance(x, Table) else text_of(x) for x in found]
