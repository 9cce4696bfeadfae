"""Gives each page its route, from triage, the damage found and the job's `ocr` option."""

from contextlib import closing

import pypdfium2

from pagefarm_core.errors import Notice
from pagefarm_core.model.options import OcrMode
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.pdf.forms.entries import list_entries
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.triage.page import Verdict, triage_page
from pagefarm_core.pdf.user_unit import user_unit

_FAILURES = {
    "page_lost": "is missing from the file or can't be decoded",
    "damaged_page": "is too damaged to read",
    "unreadable_picture": "holds only a picture that can't be decoded",
    "splitter_crashed": "crashed or hung the PDF library",
}
_UNREAD = {
    "no_text_layer": "has no text layer, so none of its text was read",
    "text_as_curves": "has text drawn as curves, which was not read",
    "scan_under_text": "is a scan; only the text stamped on it was read",
    "garbled_text_layer": "has a garbled text layer",
    "hidden_text_layer": "is a scan; its text is that of an earlier OCR run, unchecked",
}
# To check a picture is to inflate it. Triage has drawn most scans anyway, but not one with hidden
# text. The first size holds a page of 300 dpi, and the second one in black and white.
_CHECKED_PICTURE_BYTES = {
    **dict.fromkeys(("no_text_layer", "scan_under_text", "blank_scan"), 10 * 1024**2),
    "hidden_text_layer": 2 * 1024**2,
}
_LOSSES = {"content": "some of its content", "picture": "a picture", "font": "a font"}


class Router:
    def __init__(self, source: Source, name: str, ocr: OcrMode) -> None:
        self._source = source
        self._name = name
        self._ocr = ocr
        self._repaired = bool(source.faults)
        self.warnings: list[Notice] = []
        self.filled_pages: set[int] = set()
        """Pages with form entries, which are drawn in when their chunk is written."""

    def route(self, number: int) -> PlannedPage:
        try:
            with closing(self._source.document()[number - 1]) as page:
                unit = user_unit(self._source, number - 1)
                width, height = (side * unit for side in page.get_size())
                verdict = self._triage(number, page)
        except pypdfium2.PdfiumError:
            return self.fail(number, "damaged_page")
        verdict = self._weigh_damage(number, verdict)
        if verdict.route == "failed":
            return self.fail(number, verdict.reason)
        route, reason = verdict
        if route == "text" and self._ocr == "always":
            route, reason = "ocr", "ocr_always"
        elif route == "ocr" and self._ocr == "never":
            route = "text"
            self._warn(number, "needs_ocr", _UNREAD[reason], "Convert it with `ocr` set to `auto`.")
        return PlannedPage(page=number, route=route, reason=reason, width=width, height=height)

    def fail(self, number: int, reason: str) -> PlannedPage:
        self._warn(number, reason, _FAILURES[reason], "Export or scan that page again.")
        return PlannedPage(page=number, route="failed", reason=reason)

    def warn_of_unshown_entries(self, number: int, count: int) -> None:
        what = f"has form entries that can't be drawn into it; {count} may be missing"
        self._warn(number, "form_entry_missing", what, "Print the form to PDF from a viewer.")

    def _triage(self, number: int, page: pypdfium2.PdfPage) -> Verdict:
        verdict = triage_page(page, lambda: self._source.has_one_unmasked_picture(number))
        if not list_entries(page):
            return verdict
        self.filled_pages.add(number)
        only_entries = verdict.route == "blank" or not pypdfium2.raw.FPDFPage_CountObjects(page)
        return Verdict("text", "form_entries") if only_entries else verdict

    def _weigh_damage(self, number: int, verdict: Verdict) -> Verdict:
        """Checks for lost content, since pdfium reports no error for a damaged page."""
        loss = self._source.loss(number) if self._repaired or verdict.route == "blank" else None
        if loss == "page":
            return Verdict("failed", "page_lost")
        if loss is None or (loss == "font" and not self._repaired):
            loss = self._source.corruption(number, _CHECKED_PICTURE_BYTES.get(verdict.reason, 0))
        elif (loss, verdict.reason) == ("font", "garbled_text_layer"):
            # Without its font, garbled text is drawn garbled too, so OCR can't help.
            return Verdict("failed", "damaged_page")
        if loss is None:
            return verdict
        if verdict.route == "blank":
            return Verdict("failed", "damaged_page")
        what = f"has lost {_LOSSES[loss]}; what is left was read"
        self._warn(number, "damaged_page", what, "Check it, or get a whole copy of the file.")
        return verdict

    def _warn(self, number: int, code: str, what: str, remedy: str) -> None:
        message = f"Page {number} of {self._name} {what}."
        self.warnings.append(Notice(code=code, message=message, remedy=remedy, page=number))
