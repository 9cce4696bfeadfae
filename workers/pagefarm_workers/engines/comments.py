"""Adds a page's comments to its result, and names the files that are pinned to it."""

import html
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import Bbox, Margin, Span
from pagefarm_core.model.parts import PageResult
from pagefarm_core.pdf.forms.annotations import Annotation, shown_annotations, wide_string
from pagefarm_core.pdf.metadata import attachment_notice
from pagefarm_workers.page.glyphs.view import to_shown

# Their `Contents` are on the page already, or describe them to a screen reader.
_NO_COMMENTS = (
    pdfium.FPDF_ANNOT_WIDGET,
    pdfium.FPDF_ANNOT_FREETEXT,
    pdfium.FPDF_ANNOT_SCREEN,
    pdfium.FPDF_ANNOT_WATERMARK,
    pdfium.FPDF_ANNOT_PRINTERMARK,
    pdfium.FPDF_ANNOT_REDACT,
)
_DRAWN_TEXT = "AutoCAD SHX Text"  # the author of the boxes that repeat a drawing's labels
_SMALLEST = 0.002  # of the page, as a block's side


def add_comments_of(pdf: Path, results: list[PageResult]) -> None:
    """There is a result for each page of `pdf`."""
    with pypdfium2.PdfDocument(pdf) as document:
        for index, result in enumerate(results):
            if result.route != "failed":
                with closing(document[index]) as page:
                    add_comments(page, result)


def add_comments(page: pypdfium2.PdfPage, result: PageResult) -> None:
    comments, files = [], []
    for annotation in shown_annotations(page):
        if annotation.subtype == pdfium.FPDF_ANNOT_FILEATTACHMENT:
            file = pdfium.FPDFAnnot_GetFileAttachment(annotation.handle)
            files.append(wide_string(pdfium.FPDFAttachment_GetName, file) if file else "")
        elif annotation.subtype not in _NO_COMMENTS and (text := _comment(annotation)):
            comments.append(Margin([Span(text)], role="comment", bbox=_bbox(annotation, page)))
    if comments:
        result.blocks = [*result.blocks, *comments]
        result.warnings = [*result.warnings, comments_notice(result.page, len(comments))]
    if files:
        notice = attachment_notice(f"Page {result.page}", files, result.page)
        result.warnings = [*result.warnings, notice]


def _comment(annotation: Annotation) -> str:
    if annotation.text("T") == _DRAWN_TEXT:
        return ""
    rich = re.sub(r"</p>|<br ?/>", " ", annotation.text("RC"))
    text = annotation.text("Contents") or html.unescape(re.sub(r"<[^<>]*>", "", rich))
    return " ".join(text.split())


def _bbox(annotation: Annotation, page: pypdfium2.PdfPage) -> Bbox:
    left, bottom, right, top = annotation.rectangle
    corners = [(left, bottom, 1), (right, top, 1)] @ to_shown(page)[:2].T / page.get_size()
    starts = np.nan_to_num(corners.min(axis=0)).clip(0, 1 - _SMALLEST)
    ends = np.nan_to_num(corners.max(axis=0)).clip(starts + _SMALLEST, 1)
    left, top, right, bottom = np.round([*starts, *ends], 4).tolist()
    return left, top, right, bottom


def comments_notice(number: int, count: int) -> Notice:
    what = "a comment, which is" if count == 1 else f"{count} comments, which are"
    return Notice(
        code="comments",
        message=f"Page {number} has {what} not in the Markdown.",
        remedy="Read the blocks of type `comment` in content.json.",
        page=number,
    )
