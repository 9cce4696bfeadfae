"""What a page is made of, learnt without drawing it."""

import ctypes
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

_INVISIBLE = pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
_NO_TEXT = pdfium.FPDF_TEXTRENDERMODE_UNKNOWN
_MAX_DEPTH = 20
_GLYPH_SEGMENTS = 8
_LARGE_PICTURE = 0.1


@dataclass
class PageContent:
    """Areas are shares of the page's area. Handles are valid while the page is open."""

    texts: list[Any] = field(default_factory=list)
    pictures: list[pypdfium2.PdfImage] = field(default_factory=list)
    text_area: float = 0
    invisible_text_area: float = 0
    text_area_under_pictures: float = 0
    picture_area: float = 0
    has_undrawn_text: bool = False
    """Text on the page that has no height: this machine may lack its font."""
    outline_segments: int = 0
    """Segments of the paths that are intricate enough to be letters."""


def read_content(page: pypdfium2.PdfPage) -> PageContent:
    content = PageContent()
    count = pdfium.FPDFPage_CountObjects(page)
    handles = [pdfium.FPDFPage_GetObject(page.raw, index) for index in range(count)]
    _Survey(content, page).visit(handles, None, 0)
    return content


class _Survey:
    def __init__(self, content: PageContent, page: pypdfium2.PdfPage) -> None:
        self._content = content
        self._page = page
        self._page_box = page.get_bbox()
        self._box = (ctypes.c_float * 4)()
        self._sides = [
            ctypes.pointer(ctypes.c_float.from_buffer(self._box, 4 * side)) for side in range(4)
        ]

    def visit(self, handles: list[Any], matrix: pypdfium2.PdfMatrix | None, depth: int) -> None:
        content = self._content
        for handle in handles:
            # A scan has an object for each word, and its mode tells its kind too.
            if (mode := pdfium.FPDFTextObj_GetTextRenderMode(handle)) != _NO_TEXT:
                area = self._area(handle, matrix)
                content.texts.append(handle)
                content.text_area += area
                if mode == _INVISIBLE:
                    content.invisible_text_area += area
                elif not area:
                    content.has_undrawn_text |= self._is_on_page(handle, matrix)
            elif (kind := pdfium.FPDFPageObj_GetType(handle)) == pdfium.FPDF_PAGEOBJ_PATH:
                segments = pdfium.FPDFPath_CountSegments(handle)
                if segments >= _GLYPH_SEGMENTS:
                    content.outline_segments += segments
            elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                area = self._area(handle, matrix)
                content.pictures.append(pypdfium2.PdfObject(handle, self._page))
                content.picture_area += area
                if area >= _LARGE_PICTURE:
                    content.text_area_under_pictures = content.text_area
            elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
                self._visit_form(handle, matrix, depth)

    def _visit_form(self, form: Any, outer: pypdfium2.PdfMatrix | None, depth: int) -> None:
        raw = pdfium.FS_MATRIX()
        pdfium.FPDFPageObj_GetMatrix(form, raw)
        matrix = pypdfium2.PdfMatrix.from_raw(raw)
        count = pdfium.FPDFFormObj_CountObjects(form)
        handles = [pdfium.FPDFFormObj_GetObject(form, index) for index in range(count)]
        self.visit(handles, matrix.multiply(outer) if outer else matrix, depth + 1)

    def _bounds(self, handle: Any, matrix: pypdfium2.PdfMatrix | None) -> list[float]:
        if not pdfium.FPDFPageObj_GetBounds(handle, *self._sides):
            return [0, 0, 0, 0]
        box = self._box[:]
        return list(matrix.on_rect(*box)) if matrix else box

    def _is_on_page(self, handle: Any, matrix: pypdfium2.PdfMatrix | None) -> bool:
        left, bottom, right, top = self._bounds(handle, matrix)
        page_left, page_bottom, page_right, page_top = self._page_box
        return bool(
            left < page_right and right > page_left and bottom < page_top and top > page_bottom
        )

    def _area(self, handle: Any, matrix: pypdfium2.PdfMatrix | None) -> float:
        left, bottom, right, top = self._bounds(handle, matrix)
        page_left, page_bottom, page_right, page_top = self._page_box
        if left < page_left or bottom < page_bottom or right > page_right or top > page_top:
            left, bottom = max(left, page_left), max(bottom, page_bottom)
            right, top = min(right, page_right), min(top, page_top)
        width, height = right - left, top - bottom
        if width <= 0 or height <= 0:
            return 0
        return float(width * height / ((page_right - page_left) * (page_top - page_bottom)))
