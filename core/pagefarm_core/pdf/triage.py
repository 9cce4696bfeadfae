"""Decides for one page whether its text layer is good, it needs OCR, or it is blank."""

from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.pdf import ink
from pagefarm_core.pdf.garbled import is_garbled
from pagefarm_core.pdf.page_content import PageContent, read_content
from pagefarm_core.plan import Route

# Shares of the page's area.
_SCAN_SIZE = 0.35
_PLENTY_OF_TEXT = 0.15
_MARGIN = 0.11
_INKED_BILEVEL_BYTES = 12_000
_OUTLINE_SEGMENTS_PER_CHARACTER = 30


class Verdict(NamedTuple):
    route: Route
    reason: str


_GOOD_TEXT = Verdict("text", "text_layer")
_HIDDEN_TEXT = Verdict("ocr", "hidden_text_layer")


def triage_page(page: pypdfium2.PdfPage) -> Verdict:
    """The page is drawn only where its objects leave a doubt."""
    content = read_content(page)
    text, unmapped = _read_text(page) if content.texts else ("", 0)
    characters = len("".join(text.split()))
    if not characters or not content.text_area:
        return _triage_without_text(page, content)
    if content.invisible_text_area > content.text_area / 2:
        return _HIDDEN_TEXT if content.pictures or content.outline_segments else _GOOD_TEXT
    if is_garbled(text, unmapped):
        return Verdict("ocr", "garbled_text_layer")
    large_pictures = content.picture_area >= _SCAN_SIZE
    many_outlines = content.outline_segments > max(
        _OUTLINE_SEGMENTS_PER_CHARACTER * characters, 999
    )
    maybe_covered = content.text_area_under_pictures > content.text_area / 2 and large_pictures
    if maybe_covered or (
        (large_pictures or many_outlines)
        and (content.text_area < _PLENTY_OF_TEXT or characters < 500)
    ):
        return _compare_text_and_backdrop(page, content)
    return _GOOD_TEXT


def _read_text(page: pypdfium2.PdfPage) -> tuple[str, int]:
    """The text, and the number of glyphs that pdfium left out of it."""
    text_page = page.get_textpage()
    count = text_page.count_chars()
    text = text_page.get_text_range(errors="replace") if count > 0 else ""
    text_page.close()
    return text, max(count - len(text.encode("utf-16-le")) // 2, 0)


def _triage_without_text(page: pypdfium2.PdfPage, content: PageContent) -> Verdict:
    if not pdfium.FPDFPage_CountObjects(page) and not pdfium.FPDFPage_GetAnnotCount(page):
        return Verdict("blank", "empty_page")
    scanned = content.picture_area >= _SCAN_SIZE
    inked = scanned and any(_is_inked_bilevel(page, handle) for handle in content.pictures)
    if inked or ink.has_ink(ink.glance(page), scanned):
        curves = content.outline_segments and not scanned
        return Verdict("ocr", "text_as_curves" if curves else "no_text_layer")
    # pdfium draws nothing for a picture that it can't decode, which is not a blank page.
    if not all(map(_can_decode, content.pictures)):
        return Verdict("failed", "unreadable_picture")
    return Verdict("blank", "blank_scan" if scanned else "empty_page")


def _is_inked_bilevel(page: pypdfium2.PdfPage, handle: Any) -> bool:
    """The fax codecs shrink a blank page to almost nothing, so size tells without decoding."""
    return pdfium.FPDFImageObj_GetImageDataRaw(handle, None, 0) > _INKED_BILEVEL_BYTES and bool(
        {"CCITTFaxDecode", "JBIG2Decode"} & set(pypdfium2.PdfObject(handle, page).get_filters())
    )


def _can_decode(handle: Any) -> bool:
    bitmap = pdfium.FPDFImageObj_GetBitmap(handle)
    if bitmap:
        pdfium.FPDFBitmap_Destroy(bitmap)
    return bool(bitmap)


def _compare_text_and_backdrop(page: pypdfium2.PdfPage, content: PageContent) -> Verdict:
    """Draws the page with and without its text, to see which of the two carries the writing."""
    whole = ink.glance(page)
    for handle in content.texts:
        pdfium.FPDFPageObj_SetIsActive(handle, False)
    backdrop = ink.glance(page)
    for handle in content.texts:
        pdfium.FPDFPageObj_SetIsActive(handle, True)
    typed, written = ink.changed_cells(whole, backdrop), ink.writing_cells(backdrop)
    if typed.mean() < content.text_area / 4 and written.any():
        return _HIDDEN_TEXT
    rows, columns = (round(side * _MARGIN) for side in typed.shape)
    body = (slice(rows, -rows or None), slice(columns, -columns or None))
    only_stamped = not typed[body].any() and written[body].sum() >= 8
    if not only_stamped and written.mean() < max(0.04, 2 * typed.mean()):
        return _GOOD_TEXT
    scanned = content.picture_area >= _SCAN_SIZE
    return Verdict("ocr", "scan_under_text" if scanned else "text_as_curves")
