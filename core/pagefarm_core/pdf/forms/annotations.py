"""Reads the annotations of a page that a viewer shows."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

Rectangle = tuple[float, float, float, float]
"""Left, bottom, right and top, in the PDF's own coordinates."""

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSED_OVER = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)


class Annotation(NamedTuple):
    place: int
    """Its index among the page's annotations."""
    subtype: int
    handle: Any

    @property
    def rectangle(self) -> Rectangle:
        rect = pdfium.FS_RECTF()
        pdfium.FPDFAnnot_GetRect(self.handle, rect)
        left, right = sorted((rect.left, rect.right))
        bottom, top = sorted((rect.bottom, rect.top))
        return left, bottom, right, top

    def has(self, key: str) -> bool:
        return bool(pdfium.FPDFAnnot_HasKey(self.handle, key.encode()))

    def text(self, key: str) -> str:
        """Returns the string or the name under that key, or an empty string."""
        return wide_string(pdfium.FPDFAnnot_GetStringValue, self.handle, key.encode())

    def number(self, key: str) -> float | None:
        value = ctypes.c_float()
        is_set = pdfium.FPDFAnnot_GetNumberValue(self.handle, key.encode(), value)
        return value.value if is_set else None


def shown_annotations(page: pypdfium2.PdfPage) -> Iterator[Annotation]:
    """Yields all but links and pop-up windows. Each is valid until the next is asked for."""
    for place in range(pdfium.FPDFPage_GetAnnotCount(page)):
        if not (handle := pdfium.FPDFPage_GetAnnot(page, place)):
            continue
        try:
            subtype = pdfium.FPDFAnnot_GetSubtype(handle)
            if subtype not in _PASSED_OVER and not pdfium.FPDFAnnot_GetFlags(handle) & _UNSEEN:
                yield Annotation(place, subtype, handle)
        finally:
            pdfium.FPDFPage_CloseAnnot(handle)


def wide_string(getter: Callable[..., int], *arguments: Any) -> str:
    """Calls one of pdfium's functions that fill a buffer with UTF-16."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace").strip()
