"""Finds the spots of a text page that only OCR can read, and has them read."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.model.parts import PlacedLine
from pagefarm_core.pdf.forms.annotations import shown_annotations
from pagefarm_workers.layout.elements import Figure
from pagefarm_workers.layout.order.words import corrected_words, placed_lines
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.painting.objects import matrix_of, moved_box
from pagefarm_workers.page.glyphs.painting.pictured_writing import find_pictured_writing
from pagefarm_workers.page.glyphs.source import view_of
from pagefarm_workers.page.glyphs.view import View
from pagefarm_workers.page.lines import Line, typical_size
from pagefarm_workers.page.model import Page, Rules

if TYPE_CHECKING:
    from pagefarm_workers.engines.spot_ocr import SpotOcr

_SURROUNDINGS = 2  # heights of a row of outlines
_FIGURE_INK = 0.25  # of the row's area, in its surroundings
_LARGE = 1.4  # ems of the body text, as the height of a row
_WITHIN = 0.9  # of a rule
_LONG_ROW = 6  # of its heights: it has too many letters to be anything but writing


class Completed(NamedTuple):
    page: Page
    unread: list[Box]
    """The pictures and stamps whose writing is still unread."""
    words: list[PlacedLine]
    """What OCR has put among the page's own lines."""


def completed(
    page: Page, shown: pypdfium2.PdfPage, ocr: "Callable[[], SpotOcr] | None"
) -> Completed:
    """`ocr` is called only if there is such a spot, since it loads the models."""
    view = view_of(shown, page.frame)
    groups = find_pictured_writing(page, view) if page.pictures else []
    stamps = [box for box in _pictured_stamps(view) if box.area and page.box.holds(box)]
    headings = _outside_figures(page) if page.outlines else []
    if page.outlines:
        long = [x for x in page.outlines if x.width > _LONG_ROW * x.height or x in headings]
        page = replace(page, outlines=long)
    if ocr is None:
        return Completed(page, [*(box for group in groups for box in group), *stamps], [])

    unread, words = [], []
    for pictures in groups:
        if inset := ocr().inset_of(pictures, page, shown):
            page = page.with_inset(inset)
        else:
            unread += pictures
    if any(line.is_garbled for line in page.lines):
        given, page = page, ocr().with_garbled_words_read(page, view)
        words += corrected_words(given, page)
    if page.frame.mirrored:  # stamps and outlines would be drawn mirrored
        return Completed(page, unread + stamps, words)
    added = []
    for box in stamps:
        if (lines := ocr().stamp_in(box, view)) is None:
            unread.append(box)
        added += lines or []
    page = replace(page, stamps=[*page.stamps, *added]) if added else page
    if headings:
        read = {box: line for box in headings if (line := ocr().outlined_line(box, view))}
        page, added = _with_outlines_as(read, page), [*added, *read.values()]
    words += placed_lines(replace(page, lines=added), []) if added else []
    return Completed(page, unread, words)


def _pictured_stamps(view: View) -> list[Box]:
    """The splitter has drawn the stamps that hold text into the page, so these hold none."""
    stamps = (x for x in shown_annotations(view.page) if x.subtype == pdfium.FPDF_ANNOT_STAMP)
    return [moved_box(*stamp.rectangle, matrix_of(view.matrix)) for stamp in stamps]


def _outside_figures(page: Page) -> list[Box]:
    """Returns the rows of outlines that are no labels or parts of a chart or a drawing."""
    bare, size = _without_drawings_in(page.outlines, page), typical_size(page.lines)
    figures = index_of_boxes(x.box for x in lay_out(bare, False) if isinstance(x, Figure))

    def is_outside(row: Box) -> bool:
        around = row.grown(_SURROUNDINGS * row.height, _SURROUNDINGS * row.height)
        if row.height > _LARGE * size:  # it may stand over a photograph
            return bare.graphics.ink_in(around) < _FIGURE_INK * row.area
        return not any(map(around.touches, figures.near(around)))

    return [*filter(is_outside, page.outlines)]


def _without_drawings_in(rows: list[Box], page: Page) -> Page:
    """Straight letters were taken for rules, so those go too."""
    gone = index_of_boxes(row.grown(2, 2) for row in rows)

    def kept(rules: list[Box]) -> list[Box]:
        return [x for x in rules if all(x.share_in(y) < _WITHIN for y in gone.near(x))]

    rules = Rules(kept(page.rules.horizontal), kept(page.rules.vertical))
    return replace(page, rules=rules, graphics=page.graphics.edited([], rows))


def _with_outlines_as(read: dict[Box, Line], page: Page) -> Page:
    lines = [*page.lines]
    for box, line in read.items():
        below = (n for n, x in enumerate(lines) if x.box.y > box.y and x.box.shared_width(box) > 0)
        lines.insert(next(below, len(lines)), line)
    # OCR has found no writing in the short ones.
    outlines = [x for x in page.outlines if x not in read and x.width > _LONG_ROW * x.height]
    return replace(_without_drawings_in([*read], page), lines=lines, outlines=outlines)
