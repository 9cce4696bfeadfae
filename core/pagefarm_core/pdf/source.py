"""An opened PDF: pdfium's view of its pages, and pypdf's view of its objects."""

import logging
import os
from itertools import islice
from pathlib import Path
from typing import Self

import pypdfium2
import pypdfium2.raw as pdfium
from pypdf.generic import DictionaryObject

from pagefarm_core.pdf.repair.rebuild import FAULTS_KEY
from pagefarm_core.pdf.repair.resources import (
    Loss,
    find_corruption,
    find_loss,
    has_one_unmasked_picture,
)
from pagefarm_core.pdf.structure import Structure

# It would advise a pdfium built with XFA; such forms get a warning in the plan.
logging.getLogger("pypdfium2").setLevel(logging.ERROR)

_PDFIUM_CACHE_BYTES = 128 * 1024**2
_PDFIUM_CACHE_PAGES = 500


class Source:
    def __init__(self, path: Path, password: str | None = None) -> None:
        self.path = path
        self._password = password
        self._document = self._open()
        self._pages_used = 0
        self._file = path.open("rb")
        self.page_count: int = len(self._document)
        self.structure: Structure | None = None
        """None where pypdf can't read what pdfium can."""
        self.page_objects: list[DictionaryObject] = []
        """The leaves of the page tree; an empty dictionary for a lost one."""
        self.faults: list[str] = []
        """What was wrong with the file before it was repaired."""

    def read_structure(self, most_pages: int) -> None:
        try:
            structure = Structure(self._file, self._password)
            leaves = islice(structure.walk_pages(), most_pages)
            self.page_objects = [structure.dictionary(leaf) for leaf in leaves]
            self.structure = structure
            names = structure.array(structure.page_root.get(FAULTS_KEY))
            self.faults = [str(name).removeprefix("/") for name in names]
        except Exception:  # pypdf meets damage with errors of many types
            self.structure, self.page_objects = None, []

    def document(self, pages: int = 1) -> pypdfium2.PdfDocument:
        """The document, for work on `pages` more pages. Close all earlier pages first.

        pdfium keeps every stream that it has read, so the file is opened anew now and then.
        """
        bytes_used = self._pages_used * self.path.stat().st_size / max(self.page_count, 1)
        if bytes_used > _PDFIUM_CACHE_BYTES or self._pages_used > _PDFIUM_CACHE_PAGES:
            self._document.close()
            self._document, self._pages_used = self._open(), 0
        self._pages_used += pages
        return self._document

    def loss(self, number: int) -> Loss | None:
        if not self.structure:
            return None
        self.structure.release_streams()
        return find_loss(self.structure, self.page_objects[number - 1])

    def corruption(self, number: int, most_picture_bytes: int) -> Loss | None:
        if not self.structure:
            return None
        self.structure.release_streams()
        return find_corruption(self.structure, self.page_objects[number - 1], most_picture_bytes)

    def has_one_unmasked_picture(self, number: int) -> bool:
        if not self.structure:
            return False
        self.structure.release_streams()
        return has_one_unmasked_picture(self.structure, self.page_objects[number - 1])

    def close(self) -> None:
        self._document.close()
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> pypdfium2.PdfDocument:
        password = self._password.encode(errors="replace") if self._password else None
        # pypdfium2 would report a file without pages by the error code of an earlier file.
        handle = pdfium.FPDF_LoadDocument(os.fsencode(self.path), password)
        if not handle:
            raise pypdfium2.PdfiumError("It can't be opened.", err_code=pdfium.FPDF_GetLastError())
        document = pypdfium2.PdfDocument(handle)
        document.init_forms()
        return document
