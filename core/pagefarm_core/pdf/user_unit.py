"""Pages whose unit is not the point. pdfium, and so every engine, ignores `/UserUnit`."""

from contextlib import closing
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.pdf.source import Source

_SMALLEST, _LARGEST = 0.001, 75_000  # points; the second is the most that Acrobat takes


def user_unit(source: Source, index: int) -> float:
    """The length of the page's unit, in points."""
    if not source.structure or index >= len(source.page_objects):
        return 1
    unit = source.structure.resolve(source.page_objects[index].get("/UserUnit"))
    return float(unit) if isinstance(unit, int | float) and _SMALLEST <= unit <= _LARGEST else 1


def convert_to_points(source: Source, indices: list[int], chunk: Path) -> None:
    """Scales the pages of `chunk`, which are the source's at `indices`, to their true size."""
    units = [user_unit(source, index) for index in indices]
    if all(unit == 1 for unit in units):
        return
    with pypdfium2.PdfDocument(chunk.read_bytes()) as document:
        for index, unit in enumerate(units):
            if unit != 1:
                with closing(document[index]) as page:
                    _scale(page, unit)
        document.save(chunk)


def _scale(page: pypdfium2.PdfPage, factor: float) -> None:
    box, matrix = [side * factor for side in page.get_bbox()], (factor, 0, 0, factor, 0, 0)
    page.set_mediabox(*box)
    page.set_cropbox(*box)
    pdfium.FPDFPage_TransFormWithClip(page, pdfium.FS_MATRIX(*matrix), None)
    pdfium.FPDFPage_TransformAnnots(page, *matrix)  # only their rectangles
    quad = pdfium.FS_QUADPOINTSF()
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        for number in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
            pdfium.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
            scaled = (factor * getattr(quad, name) for name, _ in quad._fields_)
            pdfium.FPDFAnnot_SetAttachmentPoints(annotation, number, pdfium.FS_QUADPOINTSF(*scaled))
        pdfium.FPDFPage_CloseAnnot(annotation)
