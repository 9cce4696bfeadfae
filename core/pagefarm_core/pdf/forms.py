"""Filled form fields and typed notes, made part of their page so that every reader sees them."""

import ctypes
import textwrap
import unicodedata
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_FONT_SIZE = 10


@dataclass(frozen=True)
class Entry:
    """Something that was filled in. A ticked box has no text."""

    text: str
    box: tuple[float, float, float, float]


def list_entries(page: pypdfium2.PdfPage) -> list[Entry]:
    entries = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        if not annotation:
            continue
        text = _entered_text(annotation, page.formenv)
        if text is not None and not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            rect = pdfium.FS_RECTF()
            pdfium.FPDFAnnot_GetRect(annotation, rect)
            left, right = sorted((rect.left, rect.right))
            bottom, top = sorted((rect.bottom, rect.top))
            if left < right and bottom < top:
                entries.append(Entry(text, (left, bottom, right, top)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return entries


def flattened_copy(
    document: pypdfium2.PdfDocument, indices: list[int]
) -> tuple[pypdfium2.PdfDocument, int]:
    """The pages as a new document, and the number of their entries that could not be drawn.

    Flattening in place would lose the size and the resources that a page inherits.
    """
    entries = []
    for index in indices:
        # Loading a page also has pdfium draw the appearances that its fields lack.
        with closing(document[index]) as page:
            entries.append(list_entries(page))
    copy = pypdfium2.PdfDocument.new()
    copy.import_pages(document, indices)
    return copy, sum(_flatten(copy, index, own) for index, own in enumerate(entries) if own)


def _flatten(document: pypdfium2.PdfDocument, index: int, entries: list[Entry]) -> int:
    page = document[index]
    before = _text_in(page, entries)
    pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    page.close()
    page = document[index]
    undrawn = 0
    for entry, old, new in zip(entries, before, _text_in(page, entries), strict=True):
        foreign = {letter for letter in entry.text if not letter.encode("cp1252", "ignore")}
        if foreign:
            undrawn += foreign.isdisjoint(unicodedata.normalize("NFKC", new) + new)
        elif entry.text and new == old and entry.text not in new:
            _write(document, page, entry)
    page.close()
    return undrawn


def _entered_text(annotation: Any, form: Any) -> str | None:
    subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
    if subtype == pdfium.FPDF_ANNOT_FREETEXT:
        return _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != pdfium.FPDF_ANNOT_WIDGET:
        return None
    state = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"AS")
    if state or (form and pdfium.FPDFAnnot_GetFormFieldType(form, annotation) in _BOXES):
        return None if state in ("", "Off") else ""
    if not form:
        return _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"V") or None
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return None
    return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation) or None


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace").strip()


def _text_in(page: pypdfium2.PdfPage, entries: list[Entry]) -> list[str]:
    text_page = page.get_textpage()
    texts = [text_page.get_text_bounded(*entry.box) for entry in entries]
    text_page.close()
    return texts


def _write(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage, entry: Entry) -> None:
    """Draw an entry that has a value but no appearance, as simple form fillers leave it."""
    left, bottom, right, top = entry.box
    size = max(min(_FONT_SIZE, top - bottom), 4)
    columns = max(int((right - left) / (size / 2)), 20)
    lines = [line for part in entry.text.splitlines() for line in textwrap.wrap(part, columns)]
    for row, line in enumerate(lines, 1):
        text = pdfium.FPDFPageObj_NewTextObj(document, b"Helvetica", size)
        encoded = ctypes.create_string_buffer(f"{line}\0".encode("utf-16-le"))
        pdfium.FPDFText_SetText(text, ctypes.cast(encoded, pdfium.FPDF_WIDESTRING))
        pdfium.FPDFPageObj_Transform(text, 1, 0, 0, 1, left + 2, top - 1.15 * size * row)
        pdfium.FPDFPage_InsertObject(page, text)
    page.gen_content()
