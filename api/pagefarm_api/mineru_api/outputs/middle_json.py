"""Reading a result's `middle.json`. It has a page to a line, so it is never held whole."""

import re
from collections.abc import Iterable, Iterator

from pydantic_core import from_json, to_json

from pagefarm_api.mineru_api.outputs.blocks import Block
from pagefarm_api.results.items import lines_of

_EMPTY_PAGE = re.compile(rb'^\{"page_idx":([0-9]+),"blocks":\[\]\}', re.MULTILINE)


class MiddleJson:
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._lines = lines_of(blocks)
        self._without_pages = b""

    def pages(self) -> Iterator[Block]:
        self._without_pages = next(self._lines)
        for line in self._lines:
            if line.startswith(b"{"):
                yield from_json(line.removesuffix(b","))
            else:
                self._without_pages += line

    def other_fields(self) -> Block:
        """Call it after the last page: some of them follow the pages."""
        fields: Block = from_json(self._without_pages)
        return {name: value for name, value in fields.items() if name != "pages"}


def lost_page_line(page: int) -> str:
    return f"(Page {page} could not be read.)"


def with_failures_shown(middle_json: Iterator[bytes], failed_pages: set[int]) -> Iterator[bytes]:
    """MinerU's clients know no failed page, and would show one as blank."""

    def shown(empty_page: re.Match[bytes]) -> bytes:
        index = int(empty_page[1])
        if index + 1 not in failed_pages:
            return empty_page[0]
        words = [{"type": "text", "content": lost_page_line(index + 1)}]
        block = {"type": "text", "index": 0, "bbox": [0.0, 0.0, 1.0, 1.0], "content": words}
        return to_json({"page_idx": index, "blocks": [block]})

    unfinished = b""
    for block in middle_json:
        lines, newline, unfinished = (unfinished + block).rpartition(b"\n")
        yield _EMPTY_PAGE.sub(shown, lines + newline)
    yield unfinished
