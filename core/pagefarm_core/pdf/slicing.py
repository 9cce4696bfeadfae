"""Some pages of a PDF as a PDF of their own."""

from pathlib import Path

import pypdfium2
from pypdf import PageObject, PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject

from pagefarm_core.pdf.resources import drop_unused_resources, lists_unused_resources
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.structure import Structure

_PAGE_KEYS = ("/Resources", "/MediaBox", "/CropBox", "/Rotate", "/UserUnit", "/Group", "/Contents")
# Other keys of an annotation may lead to other pages, and from there to the whole document.
_ANNOTATION_KEYS = ("/Subtype", "/Rect", "/F", "/AP", "/AS", "/C", "/Border", "/QuadPoints", "/FT")


def slice_pdf(source: Path, indices: list[int], target: Path) -> None:
    """Write the pages at `indices`, from 0, to `target`."""
    with pypdfium2.PdfDocument(source) as document:
        _copy_with_pdfium(document, indices, target)


def write_chunk(source: Source, indices: list[int], target: Path) -> None:
    """Like `slice_pdf`, but leaves out the resources that only other pages use."""
    structure = source.structure
    pages = [source.page_objects[index] for index in indices] if structure else []
    if structure and _shares_resources(structure, pages) and _copy_lean(structure, pages, target):
        return
    try:
        _copy_with_pdfium(source.document(len(indices)), indices, target)
    except pypdfium2.PdfiumError:
        if not (structure and _copy_lean(structure, pages, target)):
            raise


def write_changed_chunk(document: pypdfium2.PdfDocument, indices: list[int], target: Path) -> None:
    """For pages that were changed in pdfium's memory, where pypdf can't see them."""
    _copy_with_pdfium(document, indices, target)
    lean = target.with_suffix(".lean")
    with Source(target) as chunk:
        chunk.read_structure(len(indices))
        structure, pages = chunk.structure, chunk.page_objects
        shrunk = structure and _shares_resources(structure, pages)
        shrunk = structure and shrunk and _copy_lean(structure, pages, lean)
    if shrunk:
        lean.replace(target)
    lean.unlink(missing_ok=True)


def _shares_resources(structure: Structure, pages: list[DictionaryObject]) -> bool:
    structure.release_streams()
    return any(lists_unused_resources(structure, page) for page in pages[:: max(len(pages) - 1, 1)])


def _copy_with_pdfium(document: pypdfium2.PdfDocument, indices: list[int], target: Path) -> None:
    with pypdfium2.PdfDocument.new() as part:
        part.import_pages(document, indices)
        part.save(target)


def _copy_lean(structure: Structure, pages: list[DictionaryObject], target: Path) -> bool:
    """False where pypdf fails, or writes what pdfium won't open."""
    try:
        writer = PdfWriter()
        for page in pages:
            writer.add_page(_detached(structure, page))
        writer.write(target)
        with pypdfium2.PdfDocument(target) as written:
            return len(written) == len(pages)
    except (OSError, MemoryError):
        raise
    except Exception:  # pypdf meets damage with errors of many types
        return False


def _detached(structure: Structure, page: DictionaryObject) -> PageObject:
    copy = PageObject()
    copy[NameObject("/Type")] = NameObject("/Page")
    for key in _PAGE_KEYS:
        if (value := structure.inherited(page, key)) is not None:
            copy[NameObject(key)] = value
    drop_unused_resources(structure, copy)
    annotations = [structure.dictionary(item) for item in structure.array(page.get("/Annots"))]
    copy[NameObject("/Annots")] = ArrayObject(
        _detached_annotation(structure, annotation) for annotation in annotations if annotation
    )
    return copy


def _detached_annotation(structure: Structure, annotation: DictionaryObject) -> DictionaryObject:
    is_web_link = "/URI" in structure.dictionary(annotation.get("/A"))
    keys = (*_ANNOTATION_KEYS, "/A") if is_web_link else _ANNOTATION_KEYS
    return DictionaryObject({key: value for key, value in annotation.items() if key in keys})
