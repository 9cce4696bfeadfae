"""Reads a web page's file, and a book of such pages."""

from collections.abc import Iterator
from functools import partial

from pagefarm_core.model.blocks import Block
from pagefarm_core.office.other_files import chapters, part_at
from pagefarm_core.office.package import Package
from pagefarm_core.office.text import decoded
from pagefarm_workers.engines.office.source import Reading
from pagefarm_workers.engines.office.text.web import web_blocks


def read_web_page(reading: Reading) -> list[list[Block]]:
    return [web_blocks(reading, decoded(reading.path.read_bytes(), is_html=True), is_site=True)]


def read_book(reading: Reading) -> Iterator[list[Block]]:
    """A chapter that is damaged doesn't cost the others."""
    with Package(reading.path, "The book") as book:

        def resource(chapter: str, address: str) -> bytes | None:
            part = part_at(chapter, address)
            return b"".join(book.blocks(part)) if part in book.parts else None

        for number, chapter in enumerate(chapters(book), 1):
            reading.page = number
            blocks: list[Block] = []
            with reading.surviving(f"the missing or damaged chapter {chapter}"):
                markup = decoded(b"".join(book.blocks(chapter)), is_html=True)
                blocks = web_blocks(reading, markup, partial(resource, chapter))
            yield blocks
