"""Copies pages of a PDF without the rest of their document."""

from typing import Any

from pypdf.generic import ArrayObject, DictionaryObject, IndirectObject, NameObject, StreamObject

from pagefarm_core.pdf.repair.object_writer import spelled
from pagefarm_core.pdf.repair.resources import drop_unused_resources
from pagefarm_core.pdf.structure import INHERITED_KEYS, Structure
from pagefarm_core.pdf.writing.output import Output

_OWN = ("/UserUnit", "/Group", "/BleedBox", "/TrimBox", "/ArtBox")
# Through these, a copy would reach pages and text that must stay out.
_NOT_FOLLOWED = ("/Page", "/Pages", "/Catalog", "/StructElem", "/StructTreeRoot")
_NOT_COPIED = ("/PieceInfo", "/Metadata", "/AF")


def detached(structure: Structure, page: DictionaryObject) -> DictionaryObject:
    """Copies the page with no annotations, and with only the resources that it draws on."""
    values = {key: structure.inherited(page, key) for key in INHERITED_KEYS}
    values |= {key: page.get(key) for key in _OWN}
    copy = DictionaryObject({NameObject(k): v for k, v in values.items() if v is not None})
    pieces = structure.array(page.get("/Contents")) or [page.get("/Contents")]
    kept = (piece for piece in pieces if isinstance(structure.resolve(piece), DictionaryObject))
    copy[NameObject("/Contents")] = ArrayObject(kept)
    drop_unused_resources(structure, copy)
    return copy


class Syntax(str):
    """A value that is written as it stands, such as a reference to an object of the output."""


class Copier:
    """Copies objects of one PDF, each once. Streams keep their bytes and their filters."""

    def __init__(self, structure: Structure, output: Output) -> None:
        self._structure, self._output = structure, output
        self._numbers: dict[int, int] = {}
        self._waiting: list[tuple[int, Any]] = []
        self.layers_off: list[Syntax] = []
        """The layers that it has copied which say of themselves that they are off."""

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
        return "".join(f"{spelled(NameObject(key))} {self._syntax(value)}" for key, value in kept)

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
        return "null" if value is None else spelled(value)

    def _reference(self, reference: IndirectObject) -> str:
        if reference.idnum not in self._numbers:
            found = self._structure.resolve(reference)
            kind = found.get("/Type") if isinstance(found, DictionaryObject) else None
            if found is None or kind in _NOT_FOLLOWED:
                return "null"
            number = self._numbers[reference.idnum] = self._queue(found)
            if kind == "/OCG" and self._view_state(found) == "/OFF":
                self.layers_off.append(Syntax(f"{number} 0 R"))
        return f"{self._numbers[reference.idnum]} 0 R"

    def _view_state(self, layer: DictionaryObject) -> Any:
        usage = self._structure.dictionary(layer.get("/Usage"))
        return self._structure.dictionary(usage.get("/View")).get("/ViewState")

    def _queue(self, value: Any) -> int:
        number = self._output.writer.new_number()
        self._waiting.append((number, value))
        return number
