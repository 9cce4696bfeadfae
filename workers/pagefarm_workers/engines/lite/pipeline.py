"""Reads one page. The result depends on that page alone."""

import gc
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageDraw, ImageFont
from pydantic import JsonValue

from pagefarm_core.errors import EngineBroken, PagefarmError
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.parts import PageResult
from pagefarm_core.pdf.drawing.render import render_bgr, render_gray
from pagefarm_workers.engines import accounting
from pagefarm_workers.engines.lite import doubts
from pagefarm_workers.engines.lite.ocr.pixels.ink import SMALL_GLYPH, Raster, glyph_height
from pagefarm_workers.engines.lite.ocr.scanner import Scanner
from pagefarm_workers.inference.model_files import REMEDY
from pagefarm_workers.inference.networks import Networks
from pagefarm_workers.layout.blocks import blocks_of
from pagefarm_workers.layout.check.page import layout_doubts
from pagefarm_workers.layout.elements import Figure, is_margin
from pagefarm_workers.layout.order.words import placed_lines
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.geometry import Box, Pixels

DPI = 200
MIN_SIDE = 1800
USUAL_PIXELS = 8_000_000
MAX_PIXELS = 40_000_000
GOOD_GLYPH = 14
PROOF = "Total 1234567890"  # recognisers of other scripts know at least the digits


@cache
def prepare_process(threads: int) -> None:
    cv2.setNumThreads(threads)
    _keep_freed_memory()
    gc.freeze()  # or every few pages, a full collection walks all the imported modules


def self_test(networks: Networks) -> None:
    picture = Image.new("L", (320, 96), "white")
    ImageDraw.Draw(picture).text((30, 30), PROOF, "black", ImageFont.load_default(28))
    page = Raster(np.array(picture))
    try:
        text = " ".join(line.text for line in Scanner(networks).scan(page, 20).lines)
    except PagefarmError:
        raise
    except Exception as error:  # models of the wrong kind fail in many ways
        message = f"The OCR models fail on a test page: {error}"
        raise EngineBroken("bad_lite_models", message, REMEDY) from error
    if PROOF.split()[1] not in text:
        message = f"The OCR models read {text!r} on a test page that says {PROOF!r}."
        raise EngineBroken("bad_lite_models", message, REMEDY)


def read_page(
    page: pypdfium2.PdfPage,
    number: int,
    networks: Networks,
    min_confidence: float,
    languages: Sequence[str] = (),
) -> PageResult:
    scan = Scanner(networks, languages).scan(*_rendered(page))

    @cache
    def colour() -> Pixels:
        size = (scan.frame.width, scan.frame.height)
        picture = render_bgr(page, 72 * size[0] / page.get_width(), MAX_PIXELS)
        if picture.shape[1::-1] != size:  # by a pixel, from rounding
            picture = cv2.resize(picture, size)
        return picture

    def figure(box: Box) -> Image.Image:
        box = box.mirrored(scanned.box.width) if scan.frame.mirrored else box
        part = scan.frame.upright_part(colour(), box)
        picture = Image.fromarray(cv2.cvtColor(part, cv2.COLOR_BGR2RGB))
        return picture.rotate(-90, expand=True) if scan.frame.vertical_writing else picture

    scanned = scan.as_page(page.get_width())
    elements = lay_out(scanned, number == 1)
    # What couldn't be read is kept as a picture: all of the page, or those places.
    whole, unread = Figure(scanned.box, []), []
    found = doubts.unsure_lines(scan, scanned, elements)
    if not scan.lines or all(map(is_margin, elements)) or scan.confidence is None:
        elements, warnings = [whole], [doubts.no_text(number)]
        found.append(Doubt(code="unread_writing"))
    elif scan.confidence < min_confidence:
        elements, warnings = (
            [*elements, whole],
            [doubts.low_confidence(number, scan.confidence)],
        )
        found.append(Doubt(code="low_confidence"))
    else:
        unread = doubts.unread_places(scan, scanned, elements)
        warnings = doubts.doubtful_cells(number, elements)
        found += doubts.unsure_numbers(elements, scanned) + layout_doubts(scanned, elements)
        elements = doubts.with_pictures_of(unread + scan.unknown_script, elements)
    blocks = blocks_of(elements, scanned, figure)
    unknown = accounting.as_shown(scan.unknown_script, scanned)
    lost = doubts.lost_lines(scanned, elements, blocks) + accounting.as_shown(unread, scanned)
    warnings += doubts.unknown_script(number, unknown, scan.lacking_languages, languages)
    warnings += accounting.unread_writing(number, lost, doubts.CHECK_THE_PICTURE)
    found += accounting.doubts_at("unknown_script", unknown)
    found += accounting.doubts_at("unread_writing", lost)
    details: dict[str, JsonValue] = {"rotation": scan.frame.rotation, "skew": scan.frame.skew}
    details["recognisers"] = [*scan.recognisers]
    return PageResult(
        page=number,
        route="ocr",
        blocks=blocks,
        confidence=scan.confidence,
        words=placed_lines(scanned, elements) if elements != [whole] else [],
        warnings=warnings,
        doubts=found,
        details={name: detail for name, detail in details.items() if detail},
    )


def _keep_freed_memory() -> None:
    """Spares each page-sized array a fresh mapping, whose page faults cost more than its work.

    Once glibc has freed one large block, it serves blocks up to that size from its heap and keeps
    twice as much there: see M_MMAP_THRESHOLD in mallopt(3).
    """
    np.empty(31 * 2**20, np.uint8)


def _rendered(page: pypdfium2.PdfPage) -> tuple[Raster, float]:
    """The page in gray, large enough for its small type, and the height of that type's letters."""
    dpi = max(DPI, 72 * MIN_SIDE / max(page.get_size()))
    usual = Raster(render_gray(page, dpi, USUAL_PIXELS))
    glyph = glyph_height(usual.ink)
    if glyph >= SMALL_GLYPH:
        return usual, glyph
    dpi = 72 * usual.gray.shape[1] / page.get_width() * GOOD_GLYPH / glyph
    larger = Raster(render_gray(page, dpi, MAX_PIXELS))
    return larger, glyph * len(larger.gray) / len(usual.gray)
