"""A page's tags, and how a chunk carries them.

No library copies a structure tree with its pages, so each page's part is an attachment of the
chunk. A chunk is a new file, which has none of the source's own attachments.
"""

import json
import zlib
from typing import Any, NamedTuple

import pypdfium2

ATTACHMENT = "pagefarm-tags-1"
"""The number is the version of the format."""


class Tag(NamedTuple):
    role: str
    """A standard structure type, such as `P`, `H2` or `TD`, if the document maps it to one."""
    kids: list["Tag | int"]
    """In reading order. A number is the id of marked content on the page."""
    columns: int = 1
    rows: int = 1
    alt: str = ""


def pack_tags(pages: list[Tag | None]) -> bytes | None:
    """Returns the attachment for a chunk's pages, or None if none of them has tags."""
    return zlib.compress(json.dumps(pages).encode(), 1) if any(pages) else None


def attached_tags(chunk: pypdfium2.PdfDocument) -> list[Tag | None]:
    """Returns the tags of each page of a chunk."""
    if chunk.count_attachments() != 1 or chunk.get_attachment(0).get_name() != ATTACHMENT:
        return [None] * len(chunk)
    pages = json.loads(zlib.decompress(chunk.get_attachment(0).get_data()))
    return [_tag(*page) if page else None for page in pages]


def _tag(role: str, kids: list[Any], *rest: Any) -> Tag:
    return Tag(role, [kid if isinstance(kid, int) else _tag(*kid) for kid in kids], *rest)
