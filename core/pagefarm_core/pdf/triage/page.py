"""Decides for one page whether its text layer is good, it needs OCR, or it is blank."""

from collections.abc import Callable
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.model.plan import Route
from pagefarm_core.pdf.triage import ink, pictures
from pagefarm_core.pdf.triage.garbled import is_garbled
from pagefarm_core.pdf.triage.page_content import PageContent

# Shares of the page.
_LARGE = 0.3
_WHOLE_PAGE = 0.9
_EDGE_TO_EDGE = 0.98
_PLENTY_OF_TEXT = 0.15
_MARGIN = 0.11
_MORE_THAN_LABELS = 0.06
_A_FEW_LINES = 0.02

_NEARLY_ALL = 0.9  # of the text
_MANY_TEXT_OBJECTS = 50
_STAMP_CHARACTERS = 300
_A_FEW_WORDS_CELLS = 8
_A_FEW_WORDS_SEGMENTS = 500
_SEGMENTS_PER_LETTER = 20


class Verdict(NamedTuple):
    route: Route
    reason: str


_GOOD_TEXT = Verdict("text", "text_layer")
_HIDDEN_TEXT = Verdict("ocr", "hidden_text_layer")


def triage_page(page: pypdfium2.PdfPage, is_unmasked: Callable[[], bool]) -> Verdict:
    """The page is rendered only if its objects don't decide the route.

    `is_unmasked` says whether the page's one picture hides all that lies under it.
    """
    content = PageContent(page)
    drawn = content.pictures or content.outline_segments
    invisible = drawn and content.is_text_mostly_invisible
    if invisible and len(content.texts) >= _MANY_TEXT_OBJECTS:  # so they are not just spaces
        return _HIDDEN_TEXT
    text, unmapped = _read_text(page) if content.texts else ("", 0)
    characters = len("".join(text.split()))
    if not characters or not content.has_text:
        return _triage_without_text(page, content)
    if invisible:
        return _HIDDEN_TEXT
    if is_garbled(text, unmapped):
        return Verdict("ocr", "garbled_text_layer")
    large_pictures = content.picture_area >= _LARGE
    if large_pictures and content.text_area_under_pictures > content.text_area / 2:
        if _is_surely_under_a_scan(content, is_unmasked):
            return _HIDDEN_TEXT
        return _compare_text_and_backdrop(page, content, characters)
    outlines = max(_SEGMENTS_PER_LETTER * characters, _A_FEW_WORDS_SEGMENTS)
    has_backdrop = large_pictures or content.outline_segments > outlines
    if has_backdrop and (content.text_area < _PLENTY_OF_TEXT or characters < _STAMP_CHARACTERS):
        return _compare_text_and_backdrop(page, content, characters)
    return _GOOD_TEXT


def _is_surely_under_a_scan(content: PageContent, is_unmasked: Callable[[], bool]) -> bool:
    """False means that only drawing the page can tell."""
    if content.picture_area >= _WHOLE_PAGE and any(map(pictures.is_inked_fax, content.pictures)):
        return True
    cover, *others = content.pictures
    if others or content.picture_area < _EDGE_TO_EDGE or not pictures.is_unblended(cover):
        return False
    if pictures.is_in_a_scanners_codec(cover):
        return is_unmasked()
    # Slides and brochures use the other codecs too, so more proof is needed.
    return (
        content.text_area_under_pictures >= _NEARLY_ALL * content.text_area
        and is_unmasked()
        and (pictures.is_inked_bitmap(cover) or pictures.is_written_jpeg(cover))
    )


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
    scanned = content.picture_area >= _LARGE
    quick_proofs = (pictures.is_inked_fax, pictures.is_inked_jpeg)
    if scanned and any(proof(each) for each in content.pictures for proof in quick_proofs):
        return Verdict("ocr", "no_text_layer")
    if ink.has_ink(ink.thumbnail(page), scanned):
        curves = content.outline_segments and not scanned
        return Verdict("ocr", "text_as_curves" if curves else "no_text_layer")
    # pdfium draws nothing for a picture that it can't decode, which is not a blank page.
    if not all(map(pictures.can_decode, content.pictures)):
        return Verdict("failed", "unreadable_picture")
    return Verdict("blank", "blank_scan" if scanned else "empty_page")


def _compare_text_and_backdrop(
    page: pypdfium2.PdfPage, content: PageContent, characters: int
) -> Verdict:
    """Draws the page with and without its text, to see which of the two carries the writing."""
    whole = ink.thumbnail(page)
    for handle in content.texts:
        pdfium.FPDFPageObj_SetIsActive(handle, False)
    backdrop = ink.thumbnail(page)
    for handle in content.texts:
        pdfium.FPDFPageObj_SetIsActive(handle, True)
    typed, written = ink.changed_cells(whole, backdrop), ink.writing_cells(backdrop)
    if typed.mean() < content.text_area / 4 and written.any():
        return _HIDDEN_TEXT
    maybe_stamped = content.picture_area >= _WHOLE_PAGE and characters < _STAMP_CHARACTERS
    if maybe_stamped:
        written |= ink.large_writing_cells(backdrop)
    rows, columns = (round(side * _MARGIN) for side in typed.shape)
    body = (slice(rows, -rows or None), slice(columns, -columns or None))
    if not typed[body].any():
        mostly_backdrop = written[body].sum() >= _A_FEW_WORDS_CELLS
    elif maybe_stamped:
        mostly_backdrop = written.mean() > _A_FEW_LINES
    else:
        mostly_backdrop = written.mean() > max(_MORE_THAN_LABELS, typed.mean())
    if not mostly_backdrop:
        return _GOOD_TEXT
    return Verdict("ocr", "scan_under_text" if content.picture_area >= _LARGE else "text_as_curves")
