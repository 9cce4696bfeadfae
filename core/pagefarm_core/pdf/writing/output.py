"""A PDF that is written as its pages come, so that memory doesn't grow with their content."""

import zlib
from collections.abc import Iterable
from typing import BinaryIO

from pypdf.generic import TextStringObject

from pagefarm_core.model.plan import Bookmark
from pagefarm_core.pdf.repair.object_writer import ObjectWriter, as_syntax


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
        properties = self.writer.add(f"<<{info}>>")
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
