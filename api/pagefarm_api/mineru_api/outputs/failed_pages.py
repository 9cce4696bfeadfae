"""Shows MinerU's clients the pages that could not be read."""

import re
from collections.abc import Iterator

from pydantic_core import to_json

_EMPTY_PAGE = re.compile(rb'^\{"page_idx":([0-9]+),"blocks":\[\]\}', re.MULTILINE)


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
