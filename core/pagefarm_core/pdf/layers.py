"""Makes the layers that are switched off stay off in any copy of a page.

The catalog says which are off, and a chunk has a catalog of its own. A layer's own `Usage` is
copied along with the pages that draw in it, and pdfium obeys it.
"""

import os
import re
import shutil
from itertools import chain
from pathlib import Path
from typing import Any

from pypdf.generic import IndirectObject

from pagefarm_core.pdf.repair.object_writer import ObjectWriter, as_syntax
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.structure import Structure

_HIDDEN_ANNOTATION = "<</Type/Annot/Subtype/Text/Rect[0 0 0 0]/F 2>>"
_TAIL = 64 * 1024  # bytes
_MAX_DEPTH = 20

Key = tuple[int, int]
"""An object's number and generation."""


def write_with_layers_pinned(source: Source, target: Path) -> bool:
    """Writes a copy in which each such layer says that it is off. False if there is none."""
    if not (structure := source.structure) or not (off := _layers_that_are_off(structure)):
        return False
    objects = {key: _pinned(structure, key) for key in off}
    for page in source.page_objects:
        for item in structure.array(page.get("/Annots")):
            layer = structure.dictionary(item).get("/OC")
            if isinstance(item, IndirectObject) and not _is_on(structure, layer, off):
                objects[item.idnum, item.generation] = _HIDDEN_ANNOTATION
    shutil.copyfile(source.path, target)
    _append_update(target, objects, structure)
    return True


def is_shown(structure: Structure, layer: Any) -> bool:
    """Whether content with that `OC` entry shows."""
    return layer is None or _is_on(structure, layer, _layers_that_are_off(structure))


def _layers_that_are_off(structure: Structure) -> set[Key]:
    properties = structure.dictionary(structure.catalog.get("/OCProperties"))
    settings = structure.dictionary(properties.get("/D"))

    def listed(value: Any) -> set[Key]:
        items = structure.array(value)
        return {(x.idnum, x.generation) for x in items if isinstance(x, IndirectObject)}

    off = listed(settings.get("/OFF"))
    if structure.resolve(settings.get("/BaseState")) == "/OFF":
        off |= listed(properties.get("/OCGs")) - listed(settings.get("/ON"))
    return off


def _is_on(structure: Structure, layer: Any, off: set[Key], depth: int = 0) -> bool:
    """`layer` is a layer, a dictionary of the layers that decide, or an expression of them."""
    if depth > _MAX_DEPTH:
        return True
    membership = structure.dictionary(layer)
    if expression := structure.array(layer) or structure.array(membership.get("/VE")):
        states = [_is_on(structure, x, off, depth + 1) for x in expression[1:]]
        results = {"/And": all(states), "/Not": not all(states)}
        return results.get(str(expression[0]), any(states))
    if members := membership.get("/OCGs"):
        states = [
            _is_on(structure, x, off, depth + 1) for x in structure.array(members) or [members]
        ]
        results = {"/AllOn": all(states), "/AnyOff": not all(states), "/AllOff": not any(states)}
        return results.get(str(membership.get("/P")), any(states))
    return not isinstance(layer, IndirectObject) or (layer.idnum, layer.generation) not in off


def _pinned(structure: Structure, key: Key) -> str:
    """The layer loses its name in an encrypted file, whose strings would need its key."""
    name = structure.resolve(
        structure.dictionary(IndirectObject(*key, structure.reader)).get("/Name")
    )
    is_kept = name is not None and not structure.reader.is_encrypted
    named = as_syntax([("/Name", name)]) if is_kept else "/Name()"
    return f"<</Type/OCG{named}/Usage<</View<</ViewState/OFF>>>>>>"


def _trailer(structure: Structure) -> str:
    trailer = structure.reader.trailer
    entries = [
        (key, trailer.raw_get(key)) for key in ("/Root", "/Info", "/Encrypt") if key in trailer
    ]
    halves = [structure.resolve(half) for half in structure.array(trailer.get("/ID"))]
    spelt = (x.original_bytes.hex() for x in halves if hasattr(x, "original_bytes"))
    return as_syntax(entries) + (f"/ID[<{'><'.join(spelt)}>]" if halves else "")


def _append_update(path: Path, objects: dict[Key, str], structure: Structure) -> None:
    """Replaces objects by an incremental update, which needs no other part of the file read."""
    reader = structure.reader
    with path.open("r+b") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        previous = int(re.findall(rb"startxref\s*(\d*)", b"startxref" + file.read())[-1] or 0)
        writer = ObjectWriter(file)
        writer.keep_numbers_to(max(chain(reader.xref_objStm, *reader.xref.values())))
        for (number, generation), body in sorted(objects.items()):
            writer.list_in_file(number, file.tell() + 1, generation)
            file.write(f"\n{number} {generation} obj\n{body}\nendobj\n".encode("latin-1"))
        writer.write_index(f"{_trailer(structure)}/Prev {previous}")
