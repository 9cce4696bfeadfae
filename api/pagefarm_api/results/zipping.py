"""Writes a zip as a stream."""

import struct
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from io import RawIOBase
from typing import Any, NamedTuple

_COMPRESSED_ALREADY = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".pdf")
_READABLE_FILE = 0o100644 << 16
_UNIX_TIME_FIELD = 0x5455
_BLOCK_BYTES = 64 * 1024  # each block costs the server a change of threads


class Member(NamedTuple):
    name: str
    blocks: Iterable[bytes]
    modified: float | None = None
    """Without it, the member is dated now."""


def zipped(members: Iterable[Member], compress: bool = True) -> Iterator[bytes]:
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for member in members:
            with archive.open(_header(member, compress), "w") as file:
                for block in member.blocks:
                    file.write(block)
                    if outlet.size >= _BLOCK_BYTES:
                        yield outlet.take()
    yield outlet.take()


def stored_zip_size(sizes: Mapping[str, int]) -> int:
    """The length of what `zipped` makes, without compression, of members of these sizes."""
    return sum(sizes.values()) + sum(map(len, zipped((Member(name, []) for name in sizes), False)))


def _header(member: Member, compress: bool) -> zipfile.ZipInfo:
    modified = int(member.modified or time.time())
    header = zipfile.ZipInfo(member.name, time.gmtime(modified)[:6])
    # A zip's own date has no time zone, so unzip prefers this field.
    header.extra = struct.pack("<HHBL", _UNIX_TIME_FIELD, 5, 1, modified)
    header.external_attr = _READABLE_FILE
    if compress and not member.name.endswith(_COMPRESSED_ALREADY):
        header.compress_type = zipfile.ZIP_DEFLATED
        header._compresslevel = 1  # type: ignore[attr-defined]  # public only from Python 3.13
    return header


class _Outlet(RawIOBase):
    """Collects what the zip writer has produced since it was last emptied."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self.size = 0

    def write(self, block: Any) -> int:
        self._blocks.append(bytes(block))
        self.size += len(block)
        return len(block)

    def take(self) -> bytes:
        blocks, self._blocks, self.size = self._blocks, [], 0
        return b"".join(blocks)
