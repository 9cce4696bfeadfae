"""`document.md` for MinerU's clients, which index it as they get it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from pagefarm_api.mineru_api.outputs.failed_pages import lost_page_line
from pagefarm_core.content.json_lines import lines_of
from pagefarm_core.model.parts import IMAGES_FOLDER

_BLOCK_BYTES = 64 * 1024
_PATH = rf"({IMAGES_FOLDER}/\w+\.\w+)"
_FIGURE = re.compile(rf'!\[[^\[\]]*\]\({_PATH}\)|<img [^<>]*?src="{_PATH}"[^<>]*>'.encode())
_LOST_PAGE = re.compile(rb"<!-- page ([0-9]+) could not be read: .* -->")


def client_markdown(
    stored: Iterable[bytes], failed_pages: Collection[int], address_of: Callable[[str], str | None]
) -> Iterator[bytes]:
    """`address_of` gives what a figure links to in place of its path, or None to leave it out."""

    def relinked(figure: re.Match[bytes]) -> bytes:
        path = figure[1] or figure[2]
        address = address_of(path.decode())
        return figure[0].replace(path, address.encode()) if address else b""

    block = bytearray()
    for number, line in enumerate(lines_of(stored)):
        block += b"\n" if number else b""
        lost = _LOST_PAGE.fullmatch(line)
        if lost and int(lost[1]) in failed_pages:  # nobody sees a comment once it is rendered
            block += lost_page_line(int(lost[1])).encode()
        else:
            block += _FIGURE.sub(relinked, line)
        if len(block) >= _BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)
