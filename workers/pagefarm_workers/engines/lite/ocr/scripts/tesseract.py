"""Has Tesseract read single lines, and name a script."""

import html
import io
import math
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from pagefarm_core.model.languages import SCRIPTS, Script
from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.recogniser import Reading
from pagefarm_workers.engines.lite.ocr.scripts.pieces import reading_of, with_spaces_at_gaps
from pagefarm_workers.engines.lite.ocr.scripts.spelling import respelt
from pagefarm_workers.inference.languages.tesseract import SCRIPT_DETECTOR, Tesseract
from pagefarm_workers.page.geometry import Pixels
from pagefarm_workers.page.glyphs.direction import RIGHT_TO_LEFT, reading_order

# Of the ink's height. With more paper around a line, it invents stops and quotes. A word or two
# may fill any share of their line's height, so they are read with each of these.
MARGINS = (0.12, 0.3, 0.55)
WHITE = 0.85  # of the way from the ink's shade to the paper's
FEW_WORDS = 4  # line heights
LEAST_HEIGHT = 0.5  # of the crop's, so that a word of short letters isn't taken for capitals
SURE, FALL = 99, 5  # a character's confidence is SURE + FALL times the log of its probability
LEAST_SCRIPT_LEAD = 1  # on the detector's own scale
MOST_HEIGHT, MOST_SIDE = 96, 16_000  # pixels
_DETECT, _RAW_LINE = 0, 13  # page segmentation modes
_CHARACTER = re.compile(r"x_bboxes (\d+) \d+ (\d+) \d+; x_conf ([\d.e+-]+)'>([^<]*)<")
_SPLIT_INTO_LETTERS = ("Hangul", "Thai")  # Tesseract takes each of their letters for a word
_DETECTED = re.compile(r"Script: (\w+)\s+Script confidence: ([\d.]+)")


class _Character(NamedTuple):
    text: str
    x: float
    probability: float


@dataclass(frozen=True, eq=False)
class TesseractRecogniser:
    script: Script
    tesseract: Tesseract
    pack: str

    @property
    def name(self) -> str:
        return f"tesseract {self.pack}"

    def read(self, crops: list[LineCrop]) -> list[Reading]:
        if not crops:
            return []
        crops = [*map(_shrunk, crops)]
        views = [
            (n, *_with_margin(crop, margin))
            for n, crop in enumerate(crops)
            for margin in (
                MARGINS if crop.ink.extent < FEW_WORDS * crop.ink.height else MARGINS[:1]
            )
        ]
        output = self.tesseract.run(
            self.pack,
            _tiff([picture for _, picture, _ in views]),
            _RAW_LINE,
            tessedit_create_hocr=1,
            hocr_char_boxes=1,
            tessedit_create_txt=1,  # only this tells the spaces of those scripts
            preserve_interword_spaces=int(self.script.name in _SPLIT_INTO_LETTERS),
            tessedit_do_invert=0,
        )
        found: list[list[Reading]] = [[] for _ in crops]
        for page, (n, _, left) in zip(output.split("class='ocr_page'")[1:], views, strict=True):
            found[n].append(self._reading(page, left, crops[n]))
        return [max(readings, key=lambda x: x.confidence) for readings in found]

    def _reading(self, page: str, left: int, crop: LineCrop) -> Reading:
        line = _characters(page, self.pack)
        if RIGHT_TO_LEFT.search(text := "".join(x.text for x in line)):
            line = _as_drawn(line, reading_order(list(text), True))
        placed = [(x.text, (left + x.x) / crop.ink.width, x.probability) for x in line]
        return with_spaces_at_gaps(reading_of(placed, self.name), crop.ink)


def detect_script(tesseract: Tesseract, crops: list[LineCrop]) -> Script | None:
    """Its detector knows a dozen scripts without their packs, but needs a line or two."""
    if SCRIPT_DETECTOR not in tesseract.packs or not crops:
        return None
    width = max(crop.ink.width for crop in crops)
    page = np.vstack([np.pad(x.ink.mask, ((4, 4), (0, width - x.ink.width))) for x in crops])
    picture = _tiff([255 - 255 * np.pad(page[:MOST_SIDE, :MOST_SIDE], 16)])
    found = _DETECTED.search(
        tesseract.run(SCRIPT_DETECTOR, picture, _DETECT, min_characters_to_try=10)
    )
    if not found or float(found[2]) < LEAST_SCRIPT_LEAD:
        return None
    return SCRIPTS.get(found[1].replace("Korean", "Hangul"))


def _shrunk(crop: LineCrop) -> LineCrop:
    """It scales each line down in the end, but first spends time on every pixel."""
    if (scale := MOST_HEIGHT / crop.ink.height) >= 1:
        return crop
    size = math.ceil(scale * crop.ink.width), MOST_HEIGHT
    picture = cv2.resize(crop.picture, size, interpolation=cv2.INTER_AREA)
    mask = cv2.resize(255 * crop.ink.mask, size, interpolation=cv2.INTER_AREA) > 64
    return (
        crop._replace(picture=picture, ink=LineInk.of(mask.view(np.uint8))) if mask.any() else crop
    )


def _with_margin(crop: LineCrop, margin: float) -> tuple[Pixels, int]:
    """The line's ink, dark on light, and the column of the crop at which that picture starts."""
    left, top, width, height = cv2.boundingRect(crop.ink.mask)
    above = round(max(margin * height, (LEAST_HEIGHT * crop.ink.height - height) / 2, 2))
    beside = max(round(MARGINS[0] * height), 2)
    # It takes black from the middle row, where it would mistake the paper's grain for ink.
    ink, paper = (cv2.mean(crop.picture, x)[0] for x in (crop.ink.mask, 1 - crop.ink.mask))
    shades = (np.arange(256) - ink) / ((paper - ink) or 1) / WHITE
    picture = cv2.LUT(crop.picture, (255 * shades.clip(0, 1)).astype(np.uint8))
    picture = np.pad(picture, ((above, above), (beside, beside)), constant_values=255)
    width = min(width + 2 * beside, MOST_SIDE)
    return picture[top : top + height + 2 * above, left : left + width], left - beside


def _tiff(pictures: list[Pixels]) -> bytes:
    first, *others = map(Image.fromarray, pictures)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others, dpi=(200, 200))
    return file.getvalue()


def _characters(page: str, pack: str) -> list[_Character]:
    """In reading order. `page` is one picture's hOCR, and then its plain text."""
    found = [
        _Character(letter, (int(left) + int(right)) / 2, min(math.exp((float(x) - SURE) / FALL), 1))
        for left, right, x, letters in _CHARACTER.findall(page)
        for letter in html.unescape(letters)
    ]
    said = page.rpartition("</div>")[2].partition("<")[0]
    text = respelt(said, pack)
    found = [x for x in found if x.text != "_" or "_" in text]
    return _spread(text, found) if found else []


def _as_drawn(line: list[_Character], text: str) -> list[_Character]:
    return _spread(text, sorted((x for x in line if x.text != " "), key=lambda x: x.x))


def _spread(text: str, found: list[_Character]) -> list[_Character]:
    """Gives the text the places and probabilities of what was found, which differs in a letter."""
    count, line = len(text) - text.count(" "), []
    for letter, number in zip(text, accumulate(x != " " for x in text), strict=True):
        own = found[max(number - 1, 0) * len(found) // count]
        line.append(_Character(letter, own.x, 1 if letter == " " else own.probability))
    return line
