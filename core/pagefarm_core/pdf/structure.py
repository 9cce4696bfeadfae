"""A PDF's objects through pypdf, for what pdfium doesn't show: the page tree and resources."""

import logging
from collections.abc import Iterator
from typing import IO, Any, BinaryIO

from pypdf import PdfReader
from pypdf.generic import DictionaryObject, IndirectObject, NullObject, StreamObject

# pypdf logs each flaw that it works around; those that matter become the plan's warnings.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

INHERITED_KEYS = ("/Resources", "/MediaBox", "/CropBox", "/Rotate")
_MAX_DEPTH = 100
_LONGEST_HEADER = 64
_CACHED_STREAM_BYTES = 64 * 1024**2


class Locked(Exception):
    """The password doesn't open the file."""


class _Reader(PdfReader):
    wrong_offsets = False
    """Whether the index points somewhere that holds no object, which pypdf passes over."""

    def read_object_header(self, stream: IO[Any]) -> tuple[int, int]:
        offset = stream.tell()
        try:
            header = super().read_object_header(stream)
        except ValueError:
            self.wrong_offsets |= offset > 0  # some writers list unused numbers at 0
            raise
        # To pypdf, an object overwritten with zeros is white space before the next one.
        self.wrong_offsets |= offset > 0 and stream.tell() - offset > _LONGEST_HEADER
        return header


class Structure:
    def __init__(self, file: BinaryIO, password: str | None = None) -> None:
        self.reader = _Reader(file)
        if self.reader.is_encrypted and not any(map(self.reader.decrypt, ("", password or ""))):
            raise Locked
        self._streams: dict[tuple[int, int], int] = {}
        self._stream_bytes = 0
        self.font_states: dict[int, str] = {}
        """What is wrong with each font, by object number. Cached, since pages share fonts."""

    @property
    def catalog(self) -> DictionaryObject:
        return self.dictionary(self.reader.trailer.get("/Root"))

    @property
    def page_root(self) -> DictionaryObject:
        return self.dictionary(self.catalog.get("/Pages"))

    def resolve(self, value: Any) -> Any:
        """The object that a reference names, or None where it is missing or unreadable."""
        if not isinstance(value, IndirectObject):
            return value
        # Asked for an object that isn't listed, pypdf would search the whole file.
        listed = self.reader.xref.get(value.generation, {})
        if value.idnum not in listed and value.idnum not in self.reader.xref_objStm:
            return None
        try:
            found = value.get_object()
        except Exception:  # pypdf meets damage with errors of many types
            return None
        key = (value.generation, value.idnum)
        if isinstance(found, StreamObject) and key not in self._streams:
            self._streams[key] = len(found._data)
            self._stream_bytes += self._streams[key]
        return found

    def dictionary(self, value: Any) -> DictionaryObject:
        found = self.resolve(value)
        return found if isinstance(found, DictionaryObject) else DictionaryObject()

    def array(self, value: Any) -> list[Any]:
        found = self.resolve(value)
        return found if isinstance(found, list) else []

    def tree_entries(self, root: Any, key: str) -> Iterator[tuple[Any, Any]]:
        """The pairs of a name tree or a number tree, whose nodes list them under `key`."""
        nodes, seen = [self.dictionary(root)], set()
        for node in nodes:
            if id(node) not in seen:
                seen.add(id(node))
                nodes += map(self.dictionary, self.array(node.get("/Kids")))
                listed = self.array(node.get(key))
                yield from zip(listed[::2], listed[1::2], strict=False)

    def inherited(self, page: DictionaryObject, key: str) -> Any:
        for _ in range(_MAX_DEPTH):
            if key in page or not page:
                break
            page = self.dictionary(page.get("/Parent"))
        return page.get(key)

    def walk_pages(self) -> Iterator[IndirectObject | None]:
        """The leaves of the page tree, whatever its counts say. None stands for a lost page."""
        return self._leaves(self.page_root, {id(self.page_root)}, 0)

    def release_streams(self) -> None:
        """Drops cached streams. pypdf would otherwise end up holding the whole file in memory."""
        if self._stream_bytes > _CACHED_STREAM_BYTES:
            for key in self._streams:
                self.reader.resolved_objects.pop(key, None)
            self._streams, self._stream_bytes = {}, 0

    def _leaves(
        self, node: DictionaryObject, seen: set[int], depth: int
    ) -> Iterator[IndirectObject | None]:
        kids = [(kid, self.resolve(kid)) for kid in self.array(node.get("/Kids"))]
        lost = self._lost_pages(node, [found for _, found in kids])
        for kid, found in kids:
            if isinstance(found, DictionaryObject) and "/Kids" in found:
                if id(found) not in seen and depth < _MAX_DEPTH:
                    seen.add(id(found))
                    yield from self._leaves(found, seen, depth + 1)
            elif isinstance(found, DictionaryObject):
                if found.get("/Type") != "/Pages":
                    yield kid
            elif not isinstance(found, NullObject):
                yield from (None for _ in range(lost.pop()))

    def _lost_pages(self, node: DictionaryObject, kids: list[Any]) -> list[int]:
        """Shares the node's missing pages out among its lost children, last child first."""
        gaps = sum(not isinstance(kid, DictionaryObject | NullObject) for kid in kids)
        if not gaps:
            return []
        kept = sum(self._count(kid) for kid in kids if isinstance(kid, DictionaryObject))
        each, extra = divmod(max(self._count(node) - kept, gaps), gaps)
        return [each] * (gaps - extra) + [each + 1] * extra

    def _count(self, node: DictionaryObject) -> int:
        count = self.resolve(node.get("/Count"))
        return count if isinstance(count, int) else 1
