"""The steps from a picture of a page to its lines and rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import cv2

from pagefarm_workers.engines.lite.ocr.crops import fit_crops
from pagefarm_workers.engines.lite.ocr.detector import Detector
from pagefarm_workers.engines.lite.ocr.pixels.check_boxes import with_scanned_boxes
from pagefarm_workers.engines.lite.ocr.pixels.graphics import ScannedGraphics
from pagefarm_workers.engines.lite.ocr.pixels.ink import Raster
from pagefarm_workers.engines.lite.ocr.pixels.rules import lift_rules
from pagefarm_workers.engines.lite.ocr.pixels.upright import (
    find_skew,
    find_turns,
    has_vertical_writing,
    upright_boxes,
)
from pagefarm_workers.engines.lite.ocr.pixels.watermarks import Watermark, find_watermark
from pagefarm_workers.engines.lite.ocr.proofing.look_alikes import with_digits, with_signs
from pagefarm_workers.engines.lite.ocr.proofing.numbers import with_numbers_checked
from pagefarm_workers.engines.lite.ocr.recogniser import Recognisers
from pagefarm_workers.engines.lite.ocr.scripts.reader import ScriptReader
from pagefarm_workers.engines.lite.ocr.scripts.unknown import find_unknown_script
from pagefarm_workers.engines.lite.ocr.transcription import line_of, read_crops
from pagefarm_workers.inference.networks import Networks
from pagefarm_workers.page.frame import Frame
from pagefarm_workers.page.geometry import Box, Pixels
from pagefarm_workers.page.glyphs.direction import in_reading_order, is_right_to_left
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.model import Page, Rules

LEGIBLE = 0.5
SURE = 0.8


@dataclass(frozen=True)
class Scan:
    """Everything here is on the upright page."""

    frame: Frame
    page: Raster
    lines: list[Line]
    illegible: list[Line]
    rules: Rules
    unknown_script: list[Box]
    """Lines with letters that the recogniser passed over."""
    watermarks: list[Line]
    lacking_languages: list[str]
    """The codes of those that would read the lines in an unknown script."""
    recognisers: list[str]
    """Those for other scripts that read any of its lines."""

    def in_reading_order(self) -> "Scan":
        """Its lines are as they are drawn until then. A page that runs leftwards is mirrored."""
        if not is_right_to_left("".join(line.text for line in self.lines)):
            return replace(self, lines=[in_reading_order(line, None) for line in self.lines])
        width = self.frame.upright_size[0]

        def mirrored(boxes: list[Box]) -> list[Box]:
            return [box.mirrored(width) for box in boxes]

        return replace(
            self,
            frame=replace(self.frame, mirrored=True),
            page=Raster(cv2.flip(self.page.gray, 1)),
            lines=[in_reading_order(line, width) for line in self.lines],
            illegible=[in_reading_order(line, width) for line in self.illegible],
            rules=Rules(mirrored(self.rules.horizontal), mirrored(self.rules.vertical)[::-1]),
            unknown_script=mirrored(self.unknown_script),
            watermarks=[in_reading_order(line, width) for line in self.watermarks],
        )

    def as_page(self, width_in_points: float) -> Page:
        graphics = ScannedGraphics.of(self.page, self.lines, self.rules)
        scale = width_in_points / self.frame.width
        page = Page(self.frame, scale, self.lines, self.rules, graphics, is_exact=False)
        return replace(page, watermarks=self.watermarks)

    @property
    def confidence(self) -> float | None:
        """The mean over the length of all lines, those too poor to keep included."""
        lines = [line for line in self.lines + self.illegible if not line.undetected]
        lengths = [max(line.box.width, line.box.height) for line in lines]
        total = sum(line.confidence * n for line, n in zip(lines, lengths, strict=True))
        return round(total / sum(lengths), 3) if lines else None


class Scanner:
    def __init__(self, networks: Networks, languages: Sequence[str] = ()) -> None:
        self._networks, self._languages = networks, languages
        self._detector = Detector(networks)
        self._recognisers = Recognisers.of(networks)

    def scan(self, shown: Raster, glyph_height: float) -> Scan:
        (height, width), careful = shown.gray.shape, self._recognisers.careful
        boxes = self._detector.find(shown, glyph_height)
        if watermark := find_watermark(shown, boxes, self._detector, careful):
            shown = watermark.page
            boxes = self._detector.find(shown, glyph_height)
        page, scripts = shown, ScriptReader(self._networks, self._languages)
        if turns := find_turns(shown.gray, boxes, self._recognisers, scripts):
            page = Raster(Frame(width, height, turns).upright(shown.gray))
            boxes = self._detector.find(page, glyph_height)
        frame = Frame(width, height, turns, find_skew(page.ink, boxes))
        if frame.skew:
            boxes = upright_boxes(Frame(page.gray.shape[1], len(page.gray), 0, frame.skew), boxes)
            page = Raster(frame.upright(shown.gray))

        unit = median([box.thickness for box in boxes] or [2 * glyph_height])
        rules, clean, clean_ink = lift_rules(page, [box.box for box in boxes], unit)
        crops = fit_crops(boxes, clean, clean_ink, rules, unit)
        readings = with_numbers_checked(read_crops(crops, self._recognisers), careful)
        readings = scripts.read(readings, clean)
        lines = with_digits(with_signs([line_of(*pair) for pair in readings]))
        lines = [line for line in lines if not _is_speck(line) and not _is_shape(line, shown.gray)]
        lines = with_scanned_boxes(lines, clean_ink, rules)
        legible = [line for line in lines if _is_legible(line)]
        illegible = [line for line in lines if not _is_legible(line)]
        if has_vertical_writing(readings, careful):
            frame = replace(frame, vertical_writing=True)
        watermarks = [_watermark_line(watermark, frame)] if watermark else []
        unknown, lacking = find_unknown_script(readings, scripts)
        others = sorted({reading.recogniser for _, reading in readings if not reading.is_first})
        scan = Scan(frame, page, legible, illegible, rules, unknown, watermarks, lacking, others)
        return scan.in_reading_order()


def _watermark_line(watermark: Watermark, frame: Frame) -> Line:
    [place] = upright_boxes(frame, [watermark.place])
    return Line([Word(watermark.text, place.box)], 0.7 * place.thickness)


def _is_speck(line: Line) -> bool:
    return line.text == "." and line.box.width < 3 * line.size


def _is_shape(line: Line, page: Pixels) -> bool:
    """Part of a picture that looks like a huge letter."""
    return len(line.text) <= 2 and min(line.box.width, line.box.height) > 0.12 * min(page.shape)


def _is_legible(line: Line) -> bool:
    if line.text.isdecimal() and len(line.text) == 1:
        return line.confidence >= LEGIBLE / 2  # its look-alikes take the rest of the probability
    return line.confidence >= (SURE if line.undetected else LEGIBLE)
