"""Chooses the notes and links of a page that go into the output."""

from typing import Any

import pypdfium2.raw as pdfium
from pypdf.generic import DictionaryObject

from pagefarm_core.pdf.layers import is_shown
from pagefarm_core.pdf.structure import Structure
from pagefarm_workers.reduce.formats.searchable.destinations import Destinations

# How an annotation looks, and what it says. Scripts, attached files and form fields stay out.
_ANNOTATION_KEYS = (
    *("/Type", "/Subtype", "/Rect", "/F", "/AP", "/AS", "/OC", "/C", "/IC", "/CA", "/Border"),
    *("/BS", "/QuadPoints", "/InkList", "/L", "/Vertices", "/Name", "/DA", "/Contents", "/T", "/M"),
)
_LEFT_OUT = ("/Popup", "/FileAttachment", "/Sound", "/Movie", "/Screen", "/RichMedia", "/3D")
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PAGE_TURNS = ("/NextPage", "/PrevPage", "/FirstPage", "/LastPage", "/GoBack", "/GoForward")


def shown_annotations(
    structure: Structure, page: DictionaryObject, destinations: Destinations
) -> list[dict[str, Any]]:
    """Copies the page's notes and links, less those that a reader doesn't see."""
    found = map(structure.dictionary, structure.array(page.get("/Annots")))
    return [
        {key: each.get(key) for key in _ANNOTATION_KEYS if key in each}
        | _link(structure, each, destinations)
        for each in found
        if each and _is_kept(structure, each)
    ]


def _is_kept(structure: Structure, annotation: DictionaryObject) -> bool:
    flags = structure.resolve(annotation.get("/F"))
    if isinstance(flags, int) and flags & _UNSEEN:
        return False
    is_wanted = structure.resolve(annotation.get("/Subtype")) not in _LEFT_OUT
    return is_wanted and is_shown(structure, annotation.get("/OC"))


def _link(
    structure: Structure, annotation: DictionaryObject, destinations: Destinations
) -> dict[str, Any]:
    action = structure.dictionary(annotation.get("/A"))
    kind = structure.resolve(action.get("/S"))
    if kind == "/URI":
        return {"/A": {"/S": kind, "/URI": action.get("/URI")}}
    if kind == "/Named" and structure.resolve(action.get("/N")) in _PAGE_TURNS:
        return {"/A": {"/S": kind, "/N": action.get("/N")}}
    target = destinations.find(action.get("/D") if kind == "/GoTo" else annotation.get("/Dest"))
    return {"/Dest": target} if target else {}
