"""A Word document: its blocks, each on the page where it starts."""

import re
from collections import defaultdict

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import RawBlock as Block
from pagefarm_core.model.parts import PageResult
from pagefarm_core.office.package import Package
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.engines.office.blocks import page_of
from pagefarm_workers.engines.office.repacking import repacked
from pagefarm_workers.engines.office.word_body import DEPTH, LABEL, NOTE, PAGE, WordBody
from pagefarm_workers.engines.office.word_numbering import BULLET
from pagefarm_workers.vendor.office_readers import read_word

_MARKDOWN_NUMBER = re.compile(r"[0-9]{1,9}[.)]")
_PAGE_REFERENCE = re.compile(r"(?i) ([0-9]+|[ivxlc]+)\Z")  # the reader drops those of the contents


def read_pages(package: Package, wanted: list[int], _limits: Limits) -> list[PageResult]:
    body = WordBody(package)
    pages = _by_page(read_word(repacked(package, body.parts())))
    source_text = body.paragraphs()
    results = []
    for number in wanted:
        texts = source_text[number]
        if any(block["type"] == "index" for block in pages[number]):
            texts = [_PAGE_REFERENCE.sub("", text) for text in texts]
        results.append(page_of(number, _with_labels(pages[number]), texts))
        if number in body.pages_with_hidden_text:
            results[-1].warnings.append(_hidden_text(number))
    return results


def _by_page(sections: list[list[Block]]) -> dict[int, list[Block]]:
    """A section's header and footer stand once, on its first page."""
    pages: dict[int, list[Block]] = defaultdict(list)
    page = 1
    for blocks in sections:
        first_page = next((int(x["element"][PAGE]) for x in blocks if "element" in x), page)
        for block in blocks:
            if block["type"] in ("header", "footer"):
                position = 0 if block["type"] == "header" else len(pages[first_page])
                pages[first_page].insert(position, block)
            else:
                page = int(block.get("element", {}).get(PAGE, page))
                pages[page].append(block)
    return pages


def _with_labels(blocks: list[Block]) -> list[Block]:
    """Labelled paragraphs become nested lists, and other labelled blocks begin with the label."""
    result: list[Block] = []
    open_lists: list[tuple[int, Block]] = []
    for block in blocks:
        marks = block.get("paragraph", {})
        label, has_spans = marks.get(LABEL), isinstance(block.get("content"), list)
        if label and block["type"] == "text":
            _add_item(block, label, int(marks[DEPTH]), open_lists, result)
            continue
        open_lists.clear()
        if NOTE in marks and has_spans:
            block["type"] = "page_footnote"
        elif label and label != BULLET and has_spans:
            block["content"].insert(0, {"type": "text", "content": f"{label} "})
        result.append(block)
    return result


def _add_item(
    item: Block, label: str, depth: int, open_lists: list[tuple[int, Block]], result: list[Block]
) -> None:
    while open_lists and open_lists[-1][0] > depth:
        open_lists.pop()
    if not open_lists or open_lists[-1][0] < depth:
        opened: Block = {"type": "list", "content": []}
        (open_lists[-1][1]["content"] if open_lists else result).append(opened)
        open_lists.append((depth, opened))
    if label != BULLET:  # Markdown knows no labels such as `(a)`, so a bullet goes before those
        item["list_label"] = label if _MARKDOWN_NUMBER.fullmatch(label) else f"- {label}"
    open_lists[-1][1]["content"].append(item)


def _hidden_text(page: int) -> Notice:
    return Notice(
        code="hidden_text",
        message=f"Page {page} has text that is formatted as hidden, which was left out.",
        remedy="If it was meant to be removed, delete it from the source, which still has it.",
        page=page,
    )
