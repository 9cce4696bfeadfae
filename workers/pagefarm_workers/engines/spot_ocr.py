"""Reads by OCR what a page's text layer misses: garbled words, outlines, stamps, pasted scans."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np
import pypdfium2

from pagefarm_core.model.languages import SCRIPTS
from pagefarm_core.model.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.lite import doubts
from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.pixels.ink import SMALL_GLYPH, Raster, glyph_height
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, Recogniser
from pagefarm_workers.engines.lite.ocr.rotated_box import RotatedBox
from pagefarm_workers.engines.lite.ocr.scanner import Scan, Scanner
from pagefarm_workers.engines.lite.ocr.scripts.reader import ScriptReader
from pagefarm_workers.engines.lite.ocr.scripts.signs import may_be_foreign
from pagefarm_workers.layout.order.words import placed_lines
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.frame import Frame
from pagefarm_workers.page.geometry import Box, Pixels, spans, union
from pagefarm_workers.page.glyphs.decoding.plausibility import is_indic
from pagefarm_workers.page.glyphs.direction import is_right_to_left, reading_order
from pagefarm_workers.page.glyphs.painting.layers import left_out
from pagefarm_workers.page.glyphs.painting.objects import objects_of_page
from pagefarm_workers.page.glyphs.painting.pictured_writing import is_figure
from pagefarm_workers.page.glyphs.source import view_of
from pagefarm_workers.page.glyphs.view import View
from pagefarm_workers.page.glyphs.words import ASCENT, DESCENT
from pagefarm_workers.page.lines import Line, Style, Word, rows_of
from pagefarm_workers.page.model import Inset, Page
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER

if TYPE_CHECKING:
    from pagefarm_workers.inference.networks import Networks

_SURE = 0.9  # as a probability
_SURE_STAMP = 0.8
_LINE_PIXELS = 48
_PADDING = 8  # pixels
_STAMP_PIXELS = 640  # of its longer side
_STAMP_MARGIN = 0.15  # of that side
_BODY_OF_LETTERS = 0.3  # of the fullest row of pixels. Descenders have less ink
_BOLD = 0.12  # ems, as the width of a stroke
_STROKES = {False: 0.08, True: 0.125}  # ems, as a text layer has them for regular and bold
_OUTLINED_FONT = "outlines"
_UNREAD = Reading("", [], 0, 0)
_WORDING = re.compile(r"\w\w")


class SpotOcr:
    """It loads the models of engine `lite` for the first page that needs them."""

    def __init__(self, settings: Settings, threads: int) -> None:
        self._settings = settings
        self._threads = threads
        self._languages: Sequence[str] = ()
        self._used: set[str] = set()

    def for_page(self, languages: Sequence[str], used: set[str]) -> Self:
        """`used` gets the names of the recognisers for other scripts that read any of the page."""
        self._languages, self._used = languages, used
        return self

    @cached_property
    def _networks(self) -> "Networks":
        from pagefarm_workers.inference.onnx_backend.networks import OnnxNetworks

        return OnnxNetworks(self._settings, self._threads)

    def with_garbled_words_read(self, page: Page, view: View) -> Page:
        """Words that OCR is unsure of stay garbled."""
        garbled = [line for line in page.lines if line.is_garbled and not line.vertical]
        runs = {x: [[*run] for _, run in groupby(x.words, lambda y: y.is_garbled)] for x in garbled}
        spots = [(run, x.size) for x, own in runs.items() for run in own if run[0].is_garbled]
        pictures = [_picture(union(x.box for x in run), 0.15 * size, view) for run, size in spots]
        if page.frame.mirrored:
            pictures = [cv2.flip(picture, 1) for picture in pictures]
        # A font that fails to map its syllables still tells its script.
        told = "".join(filter(is_indic, "".join(line.text for line in garbled)))
        languages = [code for x in SCRIPTS.values() if x.count(told) for code in x.packs]
        found = iter(self._read(pictures, self._languages or languages))

        def read(run: list[Word]) -> list[Word]:
            return _corrected(run, next(found)) if run[0].is_garbled else run

        done = {x: x.with_words([y for run in own for y in read(run)]) for x, own in runs.items()}
        lines = [done.get(line, line) for line in page.lines]
        return replace(page, lines=lines)

    def inset_of(self, pictures: list[Box], page: Page, shown: pypdfium2.PdfPage) -> Inset | None:
        """Reads the pictures as if they were alone on the page. None if they hold no sure text."""
        if not (scan := self.sure_scan(lambda zoom: _alone(pictures, page, shown, zoom))):
            return None
        box = union(pictures)
        return Inset(box, scan.as_page(shown.get_width()), is_figure(box, page))

    def sure_scan(self, drawn: Callable[[float], Raster]) -> Scan | None:
        """Reads what `drawn` gives at a zoom that suits its letters. None if OCR is unsure."""
        raster = drawn(1)
        if (glyph := glyph_height(raster.ink)) < SMALL_GLYPH:
            raster = drawn(1.4 * SMALL_GLYPH / glyph)
            glyph = glyph_height(raster.ink)
        scan = self._scan(raster, glyph)
        if scan.unknown_script or (scan.confidence or 0) < self._settings.lite_min_confidence:
            return None
        return scan

    def outlined_line(self, box: Box, view: View) -> Line | None:
        """Reads a row of letters that are drawn as curves. None if OCR is unsure of it."""
        picture = _picture(box, 0.2 * box.height, view)
        [reading] = self._read([picture], self._languages)
        texts = reading.text.split()
        if reading.confidence < _SURE or not _WORDING.search(reading.text):
            return None
        baseline, size, is_bold = _type_of(box, view)
        style, step = Style(_OUTLINED_FONT, is_bold), box.width / len(" ".join(texts))
        words, left = [], box.left
        for text in texts:
            right = left + step * len(text)
            place = Box(left, baseline - ASCENT * size, right, baseline + DESCENT * size)
            words.append(Word(text, place, style))
            left = right + step
        return Line(words, size, size * _STROKES[is_bold])

    def stamp_in(self, box: Box, view: View) -> list[Line] | None:
        """Reads a stamp that is a picture, apart from what it lies on. None if OCR is unsure."""
        side = max(box.width, box.height)
        with left_out(objects_of_page(view.page)):
            gray = view.gray(box, _STAMP_PIXELS / side)
        gray = cv2.normalize(gray, gray, 0, 255, cv2.NORM_MINMAX) if np.ptp(gray) else gray
        raster = Raster(np.pad(gray, round(_STAMP_MARGIN * _STAMP_PIXELS), constant_values=255))
        scan = self._scan(raster, glyph_height(raster.ink))
        lines = [x for row in rows_of(scan.lines) for x in row if _WORDING.search(x.text)]
        if scan.unknown_script or any(line.confidence < _SURE_STAMP for line in lines):
            return None
        text, style = " ".join(line.text for line in lines), Style(_OUTLINED_FONT)
        return (
            [Line([Word(text, box, style)], min(box.width, box.height) / len(lines))]
            if text
            else []
        )

    def add_findings(self, scan: Page, result: PageResult) -> None:
        """Adds what a result says of OCR's text besides its blocks."""
        elements = lay_out(scan, False)
        result.warnings += doubts.doubtful_cells(result.page, elements)
        result.doubts += doubts.unsure_numbers(elements, scan)
        result.words += placed_lines(scan, elements)

    def _scan(self, raster: Raster, glyph: float) -> Scan:
        scan = Scanner(self._networks, self._languages).scan(raster, glyph)
        self._used.update(scan.recognisers)
        return scan

    def _read(self, pictures: list[Pixels], languages: Sequence[str]) -> list[Reading]:
        """In reading order. A line in a script that nothing here reads has no confidence."""
        first = Recogniser(self._networks, "careful").read(pictures)
        crops = [LineCrop.of(RotatedBox(0, 0, x.shape[1], len(x), 0), x) for x in pictures]
        inked = {n: (x, first[n]) for n, x in enumerate(crops) if x.ink.marks}
        best = ScriptReader(self._networks, languages).read([*inked.values()])
        readings = [_UNREAD] * len(pictures)
        for n, (crop, reading) in zip(inked, best, strict=True):
            if not reading.is_first:
                self._used.add(reading.recogniser)
            if not may_be_foreign((crop, reading)):
                text = reading_order([*reading.text], is_right_to_left(reading.text))
                readings[n] = reading._replace(text=text)
        return readings


def _corrected(words: list[Word], reading: Reading) -> list[Word]:
    given, seen = "".join(word.text for word in words), "".join(reading.text.split())
    has_syllables = any(map(is_indic, given))
    if reading.confidence < _SURE or not re.fullmatch(_pattern(words), seen):
        return words
    if has_syllables and not any(map(is_indic, seen)):
        return words
    if not has_syllables and UNKNOWN_CHARACTER not in given and _are_alike(given, seen):
        return [_sound(word, word.text, word.box) for word in words]  # an unusual typeface
    texts = reading.text.split()
    if len(texts) == len(words):
        return [_sound(word, text, word.box) for word, text in zip(words, texts, strict=True)]
    return [_sound(words[0], " ".join(texts), union(word.box for word in words))]


def _picture(box: Box, margin: float, view: View) -> Pixels:
    """Draws a line for the recogniser, dark on light."""
    box = box.grown(margin, margin)
    picture = view.gray(box, _LINE_PIXELS / box.height)
    if np.median(picture) < picture.mean():
        picture = 255 - picture
    return np.pad(picture, ((0, 0), (_PADDING, _PADDING)), constant_values=int(np.median(picture)))


def _type_of(box: Box, view: View) -> tuple[float, float, bool]:
    """Measures the baseline and the size of the letters in the box, and whether they are bold."""
    zoom = 2 * _LINE_PIXELS / box.height
    gray = view.gray(box.grown(2, 0), zoom)
    contrast = cv2.absdiff(gray, np.full_like(gray, np.median(gray[:, 0])))
    ink = contrast > contrast.max() / 2
    rows = ink.sum(axis=1)
    height = (np.flatnonzero(rows >= _BODY_OF_LETTERS * rows.max())[-1] + 1) / zoom
    # Most stretches of ink along a row of pixels cross a stem.
    stem = np.median([end - start for row in ink[::4] for start, end in spans(row)] or [0]) / zoom
    size = float(height / ASCENT)
    return float(box.top + height), size, bool(stem > _BOLD * size)


def _pattern(words: list[Word]) -> str:
    """What OCR must agree with: the letters and figures that come from sound fonts."""
    parts_of_words = (span for word in words for span in word.spans)
    known = "".join(UNKNOWN_CHARACTER if style.garbled else text for text, style in parts_of_words)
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
