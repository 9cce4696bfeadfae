"""A PDF that is written as its pages come, so that memory doesn't grow with their content."""

import io
import zlib
from collections.abc import Iterable
from typing import Any, BinaryIO

from pypdf.generic import (
    DictionaryObject,
    IndirectObject,
    NameObject,
    PdfObject,
    StreamObject,
    TextStringObject,
)

from pagefarm_core.model.plan import Bookmark
from pagefarm_core.pdf.repair.object_writer import ObjectWriter, as_syntax
from pagefarm_core.pdf.structure import Structure

# Through these, a copy would reach pages and text that must stay out.
_NOT_FOLLOWED = ("/Page", "/Pages", "/Catalog", "/StructElem", "/StructTreeRoot")
_NOT_COPIED = ("/PieceInfo", "/Metadata", "/AF")


class Output:
    def __init__(self, file: BinaryIO, pages: Iterable[int]) -> None:
        file.write(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
        self.writer = ObjectWriter(file)
        self._root = self.writer.new_number()
        self.pages = {page: self.writer.new_number() for page in pages}
        """The object of each page, by its number in the source. Links lead to later pages too."""

    def add_page(self, page: int, entries: str) -> None:
        self.writer.add(f"<</Type/Page/Parent {self._root} 0 R{entries}>>", self.pages[page])

    def add_deflated(self, data: bytes, entries: str = "") -> int:
        return self.writer.add_stream(f"{entries}/Filter/FlateDecode", [zlib.compress(data)])

    def finish(self, catalog: str = "", info: str = "") -> None:
        """Ends the file. Both arguments are further entries, of its catalog and its properties."""
        kids = " ".join(f"{number} 0 R" for number in self.pages.values())
        self.writer.add(f"<</Type/Pages/Kids[{kids}]/Count {len(self.pages)}>>", self._root)
        root = self.writer.add(f"<</Type/Catalog/Pages {self._root} 0 R{catalog}>>")
        properties = self.writer.add(f"<</Producer(Pagefarm){info}>>")
        self.writer.write_index(f"/Root {root} 0 R/Info {properties} 0 R")

    def add_outline(self, bookmarks: list[Bookmark]) -> str:
        """Writes the bookmarks that lead to its pages, and gives the catalog's entry."""
        kept = [bookmark for bookmark in bookmarks if bookmark.page in self.pages]
        if not kept:
            return ""
        root = self.writer.new_number()
        entries, path = {root: "/Type/Outlines"}, [(-1, root)]
        children: dict[int, list[int]] = {}
        for bookmark in kept:
            while path[-1][0] >= bookmark.depth:
                path.pop()
            number, parent = self.writer.new_number(), path[-1][1]
            entries[number] = as_syntax([("/Title", TextStringObject(bookmark.title))])
            entries[number] += f"/Parent {parent} 0 R/Dest[{self.pages[bookmark.page]} 0 R/Fit]"
            if siblings := children.setdefault(parent, []):
                entries[siblings[-1]] += f"/Next {number} 0 R"
                entries[number] += f"/Prev {siblings[-1]} 0 R"
            siblings.append(number)
            path.append((bookmark.depth, number))
        for parent, own in children.items():
            count = len(own) if parent == root else -len(own)  # the top level alone is open
            entries[parent] += f"/First {own[0]} 0 R/Last {own[-1]} 0 R/Count {count}"
        for number, body in entries.items():
            self.writer.add(f"<<{body}>>", number)
        return f"/Outlines {root} 0 R"


class Syntax(str):
    """A value that is written as it stands, such as a reference to an object of the output."""


class Copier:
    """Copies objects of one PDF, each once. Streams keep their bytes and their filters."""

    def __init__(self, structure: Structure, output: Output) -> None:
        self._structure, self._output = structure, output
        self._numbers: dict[int, int] = {}
        self._waiting: list[tuple[int, Any]] = []

    def entries(self, dictionary: dict[str, Any]) -> str:
        """Spells the entries for a dictionary's brackets, and writes all that they refer to."""
        try:
            return self._entries(dictionary)
        finally:
            while self._waiting:
                self._write(*self._waiting.pop())

    def _write(self, number: int, value: Any) -> None:
        if isinstance(value, StreamObject):
            own = {key: item for key, item in value.items() if key != "/Length"}
            self._output.writer.add_stream(self._entries(own), [value._data], number)
        else:
            self._output.writer.add(self._syntax(value), number)

    def _entries(self, dictionary: dict[str, Any]) -> str:
        kept = ((key, value) for key, value in dictionary.items() if key not in _NOT_COPIED)
        return "".join(f"{_written(NameObject(key))} {self._syntax(value)}" for key, value in kept)

    def _syntax(self, value: Any) -> str:
        if isinstance(value, Syntax):
            return value
        if isinstance(value, IndirectObject):
            return self._reference(value)
        if isinstance(value, StreamObject):  # one that was made in memory
            return f"{self._queue(value)} 0 R"
        if isinstance(value, dict):
            return f"<<{self._entries(value)}>>"
        if isinstance(value, list):
            return f"[{' '.join(map(self._syntax, value))}]"
        return "null" if value is None else _written(value)

    def _reference(self, reference: IndirectObject) -> str:
        if reference.idnum not in self._numbers:
            found = self._structure.resolve(reference)
            kind = found.get("/Type") if isinstance(found, DictionaryObject) else None
            if found is None or kind in _NOT_FOLLOWED:
                return "null"
            self._numbers[reference.idnum] = self._queue(found)
        return f"{self._numbers[reference.idnum]} 0 R"

    def _queue(self, value: Any) -> int:
        number = self._output.writer.new_number()
        self._waiting.append((number, value))
        return number


def _written(value: PdfObject) -> str:
    buffer = io.BytesIO()
    value.write_to_stream(buffer)
    return buffer.getvalue().decode("latin-1")
