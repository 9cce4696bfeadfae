"""OCR for the spots of a text page that its text layer misses: garbled words, pasted scans."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import pypdfium2

from pagefarm_core.model.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.lite import doubts
from pagefarm_workers.engines.lite.ocr.pixels.ink import SMALL_GLYPH, Raster, glyph_height
from pagefarm_workers.engines.lite.ocr.recogniser import Recogniser
from pagefarm_workers.engines.lite.ocr.scanner import Scanner
from pagefarm_workers.layout.order.words import placed_lines
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.frame import Frame
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.painting.pictured_writing import is_figure
from pagefarm_workers.page.glyphs.source import view_of
from pagefarm_workers.page.glyphs.view import View
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.model import Inset, Page
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER

if TYPE_CHECKING:
    from pagefarm_workers.inference.networks import Networks

_SURE = 0.9
_LINE_PIXELS = 48


class SpotOcr:
    """It loads the models of engine `lite` for the first page that needs them."""

    def __init__(self, settings: Settings, threads: int) -> None:
        self._settings = settings
        self._threads = threads

    @cached_property
    def _networks(self) -> "Networks":
        from pagefarm_workers.inference.onnx_backend.networks import OnnxNetworks

        return OnnxNetworks(self._settings, self._threads)

    def with_garbled_words_read(self, page: Page, shown: pypdfium2.PdfPage) -> Page:
        """Words that OCR is unsure of stay garbled."""
        if page.frame.mirrored:
            return page  # the recogniser reads from left to right
        view = view_of(shown, page.frame)
        lines = [self._line(x, view) if x.is_garbled and not x.vertical else x for x in page.lines]
        return replace(page, lines=lines)

    def inset_of(self, pictures: list[Box], page: Page, shown: pypdfium2.PdfPage) -> Inset | None:
        """Reads the pictures as if they were alone on the page. None if they hold no sure text."""
        raster = _alone(pictures, page, shown, 1)
        if (glyph := glyph_height(raster.ink)) < SMALL_GLYPH:
            raster = _alone(pictures, page, shown, 1.4 * SMALL_GLYPH / glyph)
            glyph = glyph_height(raster.ink)
        scan = Scanner(self._networks).scan(raster, glyph)
        if scan.unknown_script or (scan.confidence or 0) < self._settings.lite_min_confidence:
            return None
        box = union(pictures)
        return Inset(box, scan.as_page(shown.get_width()), is_figure(box, page))

    def add_findings(self, scan: Page, result: PageResult) -> None:
        """Adds what a result says of OCR's text besides its blocks."""
        elements = lay_out(scan, False)
        result.warnings += doubts.doubtful_cells(result.page, elements)
        result.doubts += doubts.unsure_numbers(elements, scan)
        result.words += placed_lines(scan, elements)

    def _line(self, line: Line, view: View) -> Line:
        words: list[Word] = []
        for is_garbled, group in groupby(line.words, lambda word: word.is_garbled):
            run = list(group)
            words += self._words(run, line.size, view) if is_garbled else run
        return line.with_words(words)

    def _words(self, words: list[Word], size: float, view: View) -> list[Word]:
        box = union(word.box for word in words).grown(0.15 * size, 0.15 * size)
        picture = view.gray(box, _LINE_PIXELS / box.height)
        padded = np.pad(picture, ((0, 0), (8, 8)), constant_values=int(np.median(picture)))
        [reading] = Recogniser(self._networks, "careful").read([padded], [1])
        given, seen = "".join(word.text for word in words), "".join(reading.text.split())
        if reading.confidence < _SURE or not re.fullmatch(_pattern(words), seen):
            return words
        if UNKNOWN_CHARACTER not in given and _are_alike(given, seen):
            return [_sound(word, word.text, word.box) for word in words]  # an unusual typeface
        texts = reading.text.split()
        if len(texts) == len(words):
            return [_sound(word, text, word.box) for word, text in zip(words, texts, strict=True)]
        return [_sound(words[0], " ".join(texts), union(word.box for word in words))]


def _pattern(words: list[Word]) -> str:
    """What OCR must agree with: the letters and figures that come from sound fonts."""
    spans = (span for word in words for span in word.spans)
    known = "".join(UNKNOWN_CHARACTER if style.garbled else text for text, style in spans)
    parts = re.split(f"{UNKNOWN_CHARACTER}+", known)
    return ".+".join(re.sub(r"\W", ".", part) for part in parts)


def _are_alike(one: str, other: str) -> bool:
    """Also in their figures, since one wrong figure is one too many."""
    has_same_figures = re.findall(r"\d", one) == re.findall(r"\d", other)
    return has_same_figures and SequenceMatcher(None, one.lower(), other.lower()).ratio() > 0.9


def _sound(word: Word, text: str, box: Box) -> Word:
    return Word(text, box, word.style._replace(garbled=False))


def _alone(pictures: list[Box], page: Page, shown: pypdfium2.PdfPage, zoom: float) -> Raster:
    """The page as shown, with only those pictures on it."""
    frame = Frame(page.frame.width, page.frame.height)
    view, whole = view_of(shown, frame), Box(0, 0, frame.width, frame.height)
    zoom = view.fitting_zoom(whole, zoom)
    gray = view.gray(whole, zoom)

    def window(box: Box) -> tuple[slice, slice]:
        return frame.placed(page.frame.shown(box)).scaled(zoom).window

    alone = np.full_like(gray, np.median(gray[window(pictures[0])]))
    paper = alone[0, 0]
    for box in pictures:
        alone[window(box)] = gray[window(box)]
    for line in page.lines:
        alone[window(line.box)] = paper
    return Raster(alone)
