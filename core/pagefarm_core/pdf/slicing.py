"""Some pages of a PDF as a PDF of their own."""

from pathlib import Path

import pypdfium2


def slice_pdf(source: Path, indices: list[int], target: Path) -> None:
    """Write the pages at `indices`, from 0, to `target`."""
    with pypdfium2.PdfDocument(source) as document, pypdfium2.PdfDocument.new() as part:
        part.import_pages(document, indices)
        part.save(target)
