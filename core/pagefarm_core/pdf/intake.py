"""The quick check of a source, before a job is accepted."""

from pathlib import Path

import pypdfium2
from PIL import Image, ImageSequence
from pydantic import BaseModel

from pagefarm_core.errors import DocumentError
from pagefarm_core.settings.limits import Limits


class SourceInfo(BaseModel):
    pages: int
    decrypted: bool = False


def open_document(source: Path, name: str) -> pypdfium2.PdfDocument:
    try:
        with source.open("rb") as file:
            if b"%PDF" in file.read(1024):
                return pypdfium2.PdfDocument(source)
        document = pypdfium2.PdfDocument.new()
        for frame in ImageSequence.Iterator(Image.open(source)):
            page = document.new_page(frame.width * 72 / 200, frame.height * 72 / 200)
            picture = pypdfium2.PdfImage.new(document)
            picture.set_bitmap(pypdfium2.PdfBitmap.from_pil(frame.convert("RGB")))
            picture.set_matrix(pypdfium2.PdfMatrix().scale(*page.get_size()))
            page.insert_obj(picture)
            page.gen_content()
        return document
    except (pypdfium2.PdfiumError, OSError) as error:
        raise DocumentError("damaged_document", f"{name} can't be opened: {error}") from error


def inspect_source(
    source: Path,
    name: str,
    limits: Limits,
    password: str | None = None,
    decrypted: Path | None = None,
) -> SourceInfo:
    with open_document(source, name) as document:
        return SourceInfo(pages=len(document))
