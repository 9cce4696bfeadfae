"""Writes what form fields, typed notes and stamps show into the content of their page.

pdfium's own flattening gathers them in one group, which MinerU takes for a figure, and its
editing functions rewrite a whole page, losing colours and spacing.
"""

import textwrap
from typing import Any

from pypdf import PageObject, PdfWriter, Transformation
from pypdf.errors import PyPdfError
from pypdf.generic import (
    ArrayObject,
    ContentStream,
    DictionaryObject,
    NameObject,
    PdfObject,
    RectangleObject,
    StreamObject,
)

from pagefarm_core.pdf.forms.entries import STAMP_MARK, Entry

_FONT = "/PagefarmEntry"
_HELVETICA = {
    "/Type": "/Font",
    "/Subtype": "/Type1",
    "/BaseFont": "/Helvetica",
    "/Encoding": "/WinAnsiEncoding",
}
_FONT_SIZE = 10  # points
_SHOWING = (b"Tj", b"TJ", b"'", b'"', b"Do")


def draw_entries(writer: PdfWriter, page: PageObject, entries: list[Entry]) -> None:
    resources = _own_dictionary(page, "/Resources")
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in _HELVETICA.items()})
    _own_dictionary(resources, "/Font")[NameObject(_FONT)] = font
    annotations = list(page.annotations or [])
    drawings = []
    for entry in entries:
        annotation = annotations[entry.index] if entry.index < len(annotations) else None
        drawings.append(b"q\n" + _drawing(annotation, entry, resources) + b"\nQ\n")
    drawn = {entry.index for entry in entries}
    kept = [annotation for index, annotation in enumerate(annotations) if index not in drawn]
    markers = [_marker(entry) for entry in entries if entry.kind == "box"]
    page[NameObject("/Annots")] = ArrayObject([*kept, *map(writer._add_object, markers)])
    contents = page.get("/Contents")
    pieces = _resolved(contents) if isinstance(_resolved(contents), list) else [contents]
    pieces = [piece for piece in pieces if isinstance(_resolved(piece), StreamObject)]
    first, last = _add_stream(writer, b"q\n"), _add_stream(writer, b"\nQ\n" + b"".join(drawings))
    page[NameObject("/Contents")] = ArrayObject([first, *pieces, last])


def _drawing(annotation: Any, entry: Entry, resources: DictionaryObject) -> bytes:
    if entry.kind == "box":
        return b"q\n%s\nQ\n%s" % (_appearance(annotation, entry, resources) or b"", _cross(entry))
    drawing = _appearance(annotation, entry, resources) or _plain_text(entry)
    return (
        b"/%s BMC\n%s\nEMC" % (STAMP_MARK.encode(), drawing) if entry.kind == "stamp" else drawing
    )


def _cross(entry: Entry) -> bytes:
    """Draws an X in a ticked box, which every engine can read, whatever the tick's own look."""
    left, bottom, right, top = entry.box
    size, x, y = 0.8 * min(right - left, top - bottom), (left + right) / 2, (bottom + top) / 2
    start = f"{x - 0.33 * size:f} {y - 0.36 * size:f} Td"
    return f"BT {_FONT} {size:f} Tf {start} ({entry.text}) Tj ET".encode() if entry.text else b""


def _marker(entry: Entry) -> DictionaryObject:
    """Returns a widget that draws nothing, and tells engine `text` of a box and its state."""
    names = {"/Type": "/Annot", "/Subtype": "/Widget", "/AS": "/Yes" if entry.text else "/Off"}
    marker = DictionaryObject({NameObject(key): NameObject(name) for key, name in names.items()})
    marker[NameObject("/Rect")] = RectangleObject(entry.box)
    return marker


def _appearance(annotation: Any, entry: Entry, resources: DictionaryObject) -> bytes | None:
    """Returns the entry as its author's program drew it, if that shows text, or a box as empty."""
    try:
        form = _resolved(annotation)["/AP"]["/N"]
        form = form["/Off"] if entry.kind == "box" else form
        content = ContentStream(form, None)
        placing = _placing(form, entry)
        if entry.kind != "box" and not any(
            operator in _SHOWING and operands[-1] for operands, operator in content.operations
        ):
            return None
    except (LookupError, TypeError, ValueError, ZeroDivisionError, PyPdfError):
        return None
    names = {}
    for kind, listed in (_resolved(form.get("/Resources")) or {}).items():
        if isinstance(_resolved(listed), dict):
            target = _own_dictionary(resources, kind)
            for name, resource in _resolved(listed).items():
                names[name] = NameObject(f"{_FONT}{entry.index}.{name[1:]}")
                target[names[name]] = resource
    content.operations = [
        (operands if isinstance(operands, dict) else _renamed(operands, names), operator)
        for operands, operator in content.operations
    ]
    return placing + content.get_data()


def _renamed(operands: list[Any], names: dict[str, NameObject]) -> list[Any]:
    return [names.get(each, each) if isinstance(each, NameObject) else each for each in operands]


def _placing(form: Any, entry: Entry) -> bytes:
    """Fits the appearance's box to the annotation's, as a viewer does."""
    a, b, c, d, e, f = map(float, _resolved(form.get("/Matrix")) or (1, 0, 0, 1, 0, 0))
    own = Transformation((a, b, c, d, e, f))
    x0, y0, x1, y1 = map(float, form["/BBox"])
    xs, ys = zip(*(own.apply_on((x, y)) for x in (x0, x1) for y in (y0, y1)), strict=True)
    left, bottom, right, top = entry.box
    scale = (right - left) / (max(xs) - min(xs)), (top - bottom) / (max(ys) - min(ys))
    matrix = own.translate(-min(xs), -min(ys)).scale(*scale).translate(left, bottom).ctm
    return b"%f %f %f %f %f %f cm " % matrix + b"%f %f %f %f re W n\n" % (x0, y0, x1 - x0, y1 - y0)


def _plain_text(entry: Entry) -> bytes:
    """Draws the entry as plain text, for want of an appearance."""
    left, bottom, right, top = entry.box
    size = max(min(_FONT_SIZE, top - bottom), 4)
    columns = max(int((right - left) / (size / 2)), 20)
    lines = [line for part in entry.text.splitlines() for line in textwrap.wrap(part, columns)]
    shown = " T* ".join(f"<{line.encode('cp1252', 'replace').hex()}> Tj" for line in lines)
    start = f"{left + 2:f} {top - size:f} Td"
    return f"BT {_FONT} {size:f} Tf {1.15 * size:f} TL {start} {shown} ET".encode()


def _resolved(value: Any) -> Any:
    return value.get_object() if isinstance(value, PdfObject) else value


def _own_dictionary(owner: DictionaryObject, key: str) -> DictionaryObject:
    """Replaces the dictionary with a copy, since other pages may share the original."""
    shared = _resolved(owner.get(key))
    copy = DictionaryObject(shared.items() if isinstance(shared, dict) else ())
    owner[NameObject(key)] = copy
    return copy


def _add_stream(writer: PdfWriter, data: bytes) -> PdfObject:
    stream = StreamObject()
    stream.set_data(data)
    return writer._add_object(stream)
