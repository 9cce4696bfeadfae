"""Streams the long lists of a result's JSON files, which have an item to a line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import Field
from pydantic_core import from_json

from pagefarm_api.results.stored import StoredResult
from pagefarm_core.content.entries import Entry
from pagefarm_core.content.json_lines import JsonListReader
from pagefarm_core.errors import Conflict
from pagefarm_core.model.adapter.mineru import adapt_middle
from pagefarm_core.model.blocks import Block, Figure, Paragraph
from pagefarm_core.model.manifest import CONTENT_FILE, MIDDLE_FILE

# A quotation mark inside a string is escaped, so a document's text can't match this.
_PAGE = re.compile(rb'"page(?:_idx)?":([0-9]+)')


class IndexedEntry(Entry):
    index: int = Field(description="The block's place in `content.json`, from 0.")


def content_entries(
    result: StoredResult, first: int = 1, last: int | None = None
) -> Iterator[IndexedEntry]:
    """Yields the entries of those pages."""
    with _unedited(CONTENT_FILE):
        for index, line in _lines(result, CONTENT_FILE, first, last):
            yield IndexedEntry.model_validate(from_json(line) | {"index": index})


def styled_entries(
    result: StoredResult, first: int, last: int
) -> list[tuple[IndexedEntry, list[Block]]]:
    """Pairs each entry of those pages with its block, or its list's items, in all their styles."""
    entries = [*content_entries(result, first, last)]
    with _unedited(MIDDLE_FILE):
        lines = _lines(result, MIDDLE_FILE, first - 1, last - 1)
        styled = [adapt_middle(raw) for _, line in lines for raw in from_json(line)["blocks"]]
    if len(entries) != len(styled):
        raise edited(CONTENT_FILE)
    return [(entry, _completed(x, entry)) for entry, x in zip(entries, styled, strict=True)]


def _completed(blocks: list[Block], entry: Entry) -> list[Block]:
    """Adds what MinerU's schema has no place for."""
    for block in blocks:
        block.page = entry.page
    first = blocks[0]
    first.continues = entry.continues
    if isinstance(first, Figure):
        first.description = entry.description
    elif isinstance(first, Paragraph):
        first.keeps_hyphen = entry.hyphen
    return blocks


def edited(path: str) -> Conflict:
    return Conflict(
        "result_edited",
        f"The result's {path} is no longer as the farm wrote it.",
        "Download the result, or convert the document again.",
    )


@contextmanager
def _unedited(path: str) -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise edited(path) from None


def _lines(
    result: StoredResult, path: str, first: int, last: int | None
) -> Iterator[tuple[int, bytes]]:
    """Only the lines of the wanted pages are parsed."""
    for index, line in enumerate(JsonListReader(result.stream(path)).unparsed()):
        if not (page := _PAGE.search(line)):
            raise ValueError("an item names no page")
        if last is not None and int(page[1]) > last:
            return
        if int(page[1]) >= first:
            yield index, line
