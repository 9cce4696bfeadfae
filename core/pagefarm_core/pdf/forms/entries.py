"""Lists what was put on a page afterwards: form entries, typed notes and stamps."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.pdf.forms.annotations import (
    Annotation,
    Rectangle,
    shown_annotations,
    wide_string,
)

STAMP_MARK = "PagefarmStamp"
"""The tag of the marked content in which a stamp is drawn into its page."""

_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_EMPTY_STATES = ("", "Off")
_TICK = "X"
_MAX_DEPTH = 20

Kind = Literal["value", "box", "stamp"]


@dataclass(frozen=True)
class Entry:
    index: int
    """Its place among the page's annotations."""
    kind: Kind
    text: str
    """What is drawn for it if it has no appearance. An empty box has none."""
    box: Rectangle


def list_entries(page: pypdfium2.PdfPage) -> list[Entry]:
    entries = []
    for annotation in shown_annotations(page):
        if content := _content(annotation, page.formenv):
            left, bottom, right, top = box = annotation.rectangle
            if left < right and bottom < top:
                entries.append(Entry(annotation.place, *content, box))
    return entries


def count_unshown(page: pypdfium2.PdfPage, entries: list[Entry]) -> int:
    """Counts the entries that are missing from the page's text, since no font has their script."""
    with closing(page.get_textpage()) as text_page:
        text = text_page.get_text_range()
    shown = set(text + unicodedata.normalize("NFKC", text))
    foreign = ({c for c in entry.text if not c.encode("cp1252", "ignore")} for entry in entries)
    return sum(bool(letters) and letters.isdisjoint(shown) for letters in foreign)


def _content(annotation: Annotation, form: Any) -> tuple[Kind, str] | None:
    if annotation.subtype == pdfium.FPDF_ANNOT_STAMP:
        return _stamp(annotation)
    if annotation.subtype == pdfium.FPDF_ANNOT_FREETEXT:
        text = annotation.text("Contents")
        return ("value", text) if text or _draws_text(annotation) else None
    if annotation.subtype != pdfium.FPDF_ANNOT_WIDGET:
        return None
    handle = annotation.handle
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, handle) if form else None
    if kind == pdfium.FPDF_FORMFIELD_PUSHBUTTON:
        return None
    if (state := annotation.text("AS")) or kind in _BOXES:
        return "box", "" if (state or annotation.text("V")) in _EMPTY_STATES else _TICK
    if not form:
        return ("value", text) if (text := annotation.text("V")) else None
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, handle) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return None
    text = wide_string(pdfium.FPDFAnnot_GetFormFieldValue, form, handle)
    return ("value", text) if text else None


def _stamp(annotation: Annotation) -> tuple[Kind, str] | None:
    """A stamp that is only a picture is left for OCR. Without an appearance, its name shows."""
    if annotation.has("AP"):
        return ("stamp", "") if _draws_text(annotation) else None
    words = re.findall(r"[A-Z][a-z]+", annotation.text("Name") or "Draft")
    return ("stamp", " ".join(words).upper()) if words else None


def _draws_text(annotation: Annotation) -> bool:
    count = pdfium.FPDFAnnot_GetObjectCount(annotation.handle)
    return _has_text((pdfium.FPDFAnnot_GetObject(annotation.handle, n) for n in range(count)), 0)


def _has_text(objects: Iterable[Any], depth: int) -> bool:
    for each in objects:
        kind = pdfium.FPDFPageObj_GetType(each)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            return True
        if kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            count = pdfium.FPDFFormObj_CountObjects(each)
            if _has_text((pdfium.FPDFFormObj_GetObject(each, n) for n in range(count)), depth + 1):
                return True
    return False
