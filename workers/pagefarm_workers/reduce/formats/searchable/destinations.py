"""Where a source's links lead, as places in the output."""

from functools import cached_property
from typing import Any

from pypdf.generic import ByteStringObject, IndirectObject, NameObject, TextStringObject

from pagefarm_core.pdf.structure import Structure
from pagefarm_core.pdf.writing.copying import Syntax


class Destinations:
    def __init__(self, structure: Structure, pages: dict[int, int]) -> None:
        """`pages` has the output's object for each of its pages, by number in the source."""
        self._structure, self._pages = structure, pages

    def find(self, given: Any) -> list[Any] | None:
        """Translates a destination or its name. Gives None if its page is not in the output."""
        page, view = self._locate(given)
        return [Syntax(f"{self._pages[page]} 0 R"), *view] if page in self._pages else None

    def name_tree(self, without: set[int]) -> list[Any]:
        """Lists the names that other files may link to, less those on the pages `without`."""
        entries: list[Any] = []
        for name, given in sorted(self._named.items()):
            if self._locate(given)[0] not in without and (target := self.find(given)):
                entries += [Syntax(f"<{name.hex()}>"), target]
        return entries

    def _locate(self, given: Any) -> tuple[int, list[Any]]:
        """Gives the page's number in the source, or 0, and how the page is shown."""
        target = self._structure.resolve(given)
        if name := _spelled(target):
            target = self._structure.resolve(self._named.get(name))
        if isinstance(target, dict):
            target = target.get("/D")
        page, *view = self._structure.array(target) or [None]
        if isinstance(page, IndirectObject):
            return self._numbers.get(page.idnum, 0), view
        return page + 1 if isinstance(page, int) else 0, view  # some writers give its index

    @cached_property
    def _numbers(self) -> dict[int, int]:
        leaves = enumerate(self._structure.walk_pages(), 1)
        return {leaf.idnum: number for number, leaf in leaves if isinstance(leaf, IndirectObject)}

    @cached_property
    def _named(self) -> dict[bytes, Any]:
        """A file may have both the catalog's older dictionary and a tree of names."""
        structure = self._structure
        older = structure.dictionary(structure.catalog.get("/Dests"))
        tree = structure.dictionary(structure.catalog.get("/Names")).get("/Dests")
        entries = (*older.items(), *self._structure.tree_entries(tree, "/Names"))
        return {name: value for key, value in entries if (name := _spelled(structure.resolve(key)))}


def _spelled(name: Any) -> bytes:
    """Names are compared by their bytes, which need not be text."""
    if isinstance(name, NameObject):
        return name[1:].encode(errors="replace")
    return name.original_bytes if isinstance(name, TextStringObject | ByteStringObject) else b""
