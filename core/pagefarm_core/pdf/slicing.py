"""Some pages of a PDF as a PDF of their own."""

from contextlib import closing
from pathlib import Path

import pypdfium2
from pypdf import PageObject, PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject

from pagefarm_core.pdf.forms.appearances import draw_entries
from pagefarm_core.pdf.forms.entries import count_unshown, list_entries
from pagefarm_core.pdf.repair.resources import lists_unused_resources
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.structure import Structure
from pagefarm_core.pdf.tags.model import ATTACHMENT, attached_tags, pack_tags
from pagefarm_core.pdf.writing.copying import detached

# Other keys of an annotation may lead to other pages, and from there to the whole document.
_ANNOTATION_KEYS = (
    *("/Subtype", "/Rect", "/F", "/AP", "/AS", "/C", "/CA", "/Border", "/QuadPoints"),
    *("/FT", "/Ff", "/Contents", "/RC", "/Name", "/FS"),
)


def slice_pdf(source: Path, indices: list[int], target: Path) -> None:
    """Writes a chunk's pages at `indices`, from 0, to `target`, with their tags."""
    with pypdfium2.PdfDocument(source) as document:
        tags = attached_tags(document)
        _copy_with_pdfium(document, indices, target, pack_tags([tags[index] for index in indices]))


def write_chunk(
    source: Source, indices: list[int], target: Path, tags: bytes | None = None
) -> None:
    """Like `slice_pdf`, but leaves out the resources that only other pages use."""
    if _needs_pypdf(source, indices) and _copy_with_pypdf(source, indices, target, tags):
        return
    try:
        _copy_with_pdfium(source.document(len(indices)), indices, target, tags)
    except pypdfium2.PdfiumError:
        if not _copy_with_pypdf(source, indices, target, tags):
            raise


def write_filled_chunk(
    source: Source, indices: list[int], target: Path, tags: bytes | None = None
) -> list[int]:
    """Like `write_chunk`, with form entries drawn in. Gives each page's count of unshown ones."""
    document, entries = source.document(len(indices)), []
    for index in indices:
        # Loading a page also has pdfium draw, in its memory, the appearances that fields lack.
        with closing(document[index]) as page:
            entries.append(list_entries(page))
    filled = target.with_suffix(".filled")
    _copy_with_pdfium(document, indices, target)
    try:
        writer = PdfWriter(clone_from=target)
        for copy, own in zip(writer.pages, entries, strict=True):
            if own:
                draw_entries(writer, copy, own)
        writer.write(filled)
        with Source(filled) as chunk:
            chunk.read_structure(len(indices))
            write_chunk(chunk, list(range(len(indices))), target, tags)
            pages = zip(chunk.document(), entries, strict=True)
            return [count_unshown(page, own) if own else 0 for page, own in pages]
    except (OSError, MemoryError):
        raise
    except Exception:  # pypdf can't edit these pages; they are read without their entries
        _copy_with_pdfium(document, indices, target, tags)
        return [len(own) for own in entries]
    finally:
        filled.unlink(missing_ok=True)


def _needs_pypdf(source: Source, indices: list[int]) -> bool:
    """pdfium copies every resource listed, and drops all content where one stream is missing."""
    if not (structure := source.structure):
        return False
    structure.release_streams()
    pages = [source.page_objects[index] for index in indices]
    pieces = (piece for page in pages for piece in structure.array(page.get("/Contents")))
    if any(structure.resolve(piece) is None for piece in pieces):
        return True
    return any(lists_unused_resources(structure, page) for page in (pages[0], pages[-1]))


def _copy_with_pdfium(
    document: pypdfium2.PdfDocument, indices: list[int], target: Path, tags: bytes | None = None
) -> None:
    with pypdfium2.PdfDocument.new() as part:
        part.import_pages(document, indices)
        if tags:
            part.new_attachment(ATTACHMENT).set_data(tags)
        part.save(target)


def _copy_with_pypdf(source: Source, indices: list[int], target: Path, tags: bytes | None) -> bool:
    """False where pypdf fails, or writes what pdfium won't open."""
    if not source.structure:
        return False
    try:
        writer = PdfWriter()
        for index in indices:
            writer.add_page(_detached(source.structure, source.page_objects[index]))
        if tags:
            writer.add_attachment(ATTACHMENT, tags)
        writer.write(target)
        with pypdfium2.PdfDocument(target) as written:
            return len(written) == len(indices)
    except (OSError, MemoryError):
        raise
    except Exception:  # pypdf meets damage with errors of many types
        return False


def _detached(structure: Structure, page: DictionaryObject) -> PageObject:
    copy = PageObject()
    copy[NameObject("/Type")] = NameObject("/Page")
    copy.update(detached(structure, page).items())
    annotations = [structure.dictionary(item) for item in structure.array(page.get("/Annots"))]
    copy[NameObject("/Annots")] = ArrayObject(
        _detached_annotation(structure, annotation) for annotation in annotations if annotation
    )
    return copy


def _detached_annotation(structure: Structure, annotation: DictionaryObject) -> DictionaryObject:
    is_web_link = "/URI" in structure.dictionary(annotation.get("/A"))
    keys = (*_ANNOTATION_KEYS, "/A") if is_web_link else _ANNOTATION_KEYS
    return DictionaryObject({key: value for key, value in annotation.items() if key in keys})
