"""What a page is made of, learnt without drawing it."""

import ctypes
from functools import cached_property
from typing import Any, TypeAlias

import pypdfium2
import pypdfium2.raw as pdfium

_MAX_DEPTH = 20  # forms inside forms
_GLYPH_SEGMENTS = 8  # in one path
_LARGE_PICTURE = 0.1  # of the page

_Matrix: TypeAlias = pypdfium2.PdfMatrix | None


class PageContent:
    """Areas are shares of the page's area. Handles are valid while the page is open.

    The text is measured only on demand, since the route of most pages doesn't depend on its area.
    """

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.texts: list[Any] = []
        self.pictures: list[pypdfium2.PdfImage] = []
        self.picture_area = 0.0
        self.outline_segments = 0
        """Segments of the paths that are intricate enough to be letters."""
        self._page, self._page_box = page, page.get_bbox()
        self._matrices: list[_Matrix] = []
        self._texts_under_pictures = 0
        self._box = [ctypes.c_float() for _ in range(4)]
        raw, count = page.raw, pdfium.FPDFPage_CountObjects(page)
        self._visit([pdfium.FPDFPage_GetObject(raw, index) for index in range(count)], None, 0)

    @property
    def text_area(self) -> float:
        return sum(self._text_areas)

    @property
    def text_area_under_pictures(self) -> float:
        return sum(self._text_areas[: self._texts_under_pictures])

    @property
    def is_text_mostly_invisible(self) -> bool:
        areas = [self._text_areas[n] for n, text in enumerate(self.texts) if _is_invisible(text)]
        return bool(areas) and sum(areas) > self.text_area / 2

    @property
    def has_text(self) -> bool:
        """Visible text counts even if it has no height, since this machine may lack its font."""
        return any(
            self._area(text, matrix) or (not _is_invisible(text) and self._is_on_page(text, matrix))
            for text, matrix in zip(self.texts, self._matrices, strict=True)
        )

    @cached_property
    def _text_areas(self) -> list[float]:
        return [*map(self._area, self.texts, self._matrices)]

    def _visit(self, handles: list[Any], matrix: _Matrix, depth: int) -> None:
        for handle in handles:
            if (kind := pdfium.FPDFPageObj_GetType(handle)) == pdfium.FPDF_PAGEOBJ_TEXT:
                self.texts.append(handle)
                self._matrices.append(matrix)
            elif kind == pdfium.FPDF_PAGEOBJ_PATH:
                segments = pdfium.FPDFPath_CountSegments(handle)
                if segments >= _GLYPH_SEGMENTS:
                    self.outline_segments += segments
            elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                area = self._area(handle, matrix)
                self.pictures.append(pypdfium2.PdfObject(handle, self._page))
                self.picture_area += area
                if area >= _LARGE_PICTURE:
                    self._texts_under_pictures = len(self.texts)
            elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
                self._visit_form(handle, matrix, depth)

    def _visit_form(self, form: Any, outer: _Matrix, depth: int) -> None:
        raw = pdfium.FS_MATRIX()
        pdfium.FPDFPageObj_GetMatrix(form, raw)
        matrix = pypdfium2.PdfMatrix.from_raw(raw)
        count = pdfium.FPDFFormObj_CountObjects(form)
        handles = [pdfium.FPDFFormObj_GetObject(form, index) for index in range(count)]
        self._visit(handles, matrix.multiply(outer) if outer else matrix, depth + 1)

    def _bounds(self, handle: Any, matrix: _Matrix) -> list[float]:
        if not pdfium.FPDFPageObj_GetBounds(handle, *self._box):
            return [0, 0, 0, 0]
        box = [side.value for side in self._box]
        return list(matrix.on_rect(*box)) if matrix else box

    def _is_on_page(self, handle: Any, matrix: _Matrix) -> bool:
        left, bottom, right, top = self._bounds(handle, matrix)
        page_left, page_bottom, page_right, page_top = self._page_box
        return bool(
            left < page_right and right > page_left and bottom < page_top and top > page_bottom
        )

    def _area(self, handle: Any, matrix: _Matrix) -> float:
        left, bottom, right, top = self._bounds(handle, matrix)
        page_left, page_bottom, page_right, page_top = self._page_box
        if left < page_left or bottom < page_bottom or right > page_right or top > page_top:
            left, bottom = max(left, page_left), max(bottom, page_bottom)
            right, top = min(right, page_right), min(top, page_top)
        width, height = right - left, top - bottom
        if width <= 0 or height <= 0:
            return 0
        return float(width * height / ((page_right - page_left) * (page_top - page_bottom)))


def _is_invisible(text: Any) -> bool:
    return bool(pdfium.FPDFTextObj_GetTextRenderMode(text) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)
