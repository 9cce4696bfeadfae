"""Wipes pale watermarks off a scan, and leaves pale text that belongs to the page."""

from difflib import SequenceMatcher
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.detector import Detector
from pagefarm_workers.engines.lite.ocr.pixels.ink import Raster, components, halved
from pagefarm_workers.engines.lite.ocr.recogniser import Recogniser
from pagefarm_workers.engines.lite.ocr.rotated_box import RotatedBox
from pagefarm_workers.page.geometry import Pixels

FAINTEST = 16  # shades darker than the paper
PALE = 0.55  # as a share of the text's contrast
SLANT = 7  # degrees
LARGE = 1.8  # times the height of a line
SURE = 0.8
FEWEST_CHARACTERS = 3  # different ones
COARSE = 4
CRISP = 0.7
_HALO = np.ones((5, 5), np.uint8)


class Watermark(NamedTuple):
    text: str
    place: RotatedBox
    """Where its clearest copy lies."""
    page: Raster
    """The page without the watermark."""


class _PaleLine(NamedTuple):
    place: RotatedBox
    text: str
    is_legible: bool
    is_slanted: bool
    crosses_text: bool


class _Shades(NamedTuple):
    paper: int
    limit: int
    """Pixels darker than this are text."""
    near_text: Pixels
    """A mask of half the page's size."""


def find_watermark(
    page: Raster, boxes: list[RotatedBox], detector: Detector, recogniser: Recogniser
) -> Watermark | None:
    """Reads the pale marks on their own. `boxes` are the lines found among all marks."""
    shades = _shades(page)
    if not boxes or not shades:
        return None
    places, has_letters = _large_words(page, shades), _has_pale_letters(page, shades)
    if not places and not has_letters:
        return None
    pale = np.where(shades.near_text, page.paper, page.half)
    gain = 255 / (shades.paper - shades.limit)
    pale = cv2.addWeighted(pale, gain, pale, 0, 255 - gain * shades.paper)
    if has_letters:
        places += [x for x in detector.find(Raster(pale), 8) if x.length > 1.5 * x.thickness]
    text = [box for box in boxes if _text_share(box.scaled(0.5), shades) > 0.3]
    if not places or not text:
        return None
    tilt, unit = median(box.tilt for box in text), median(box.thickness for box in text)
    pictures = [place.cut_from(pale) for place in places]
    pictures += [cv2.flip(picture, -1) for picture in pictures]
    both = recogniser.read(pictures)
    lines = []
    for place, *readings in zip(places, both, both[len(places) :], strict=False):
        best = max(readings, key=lambda reading: reading.confidence)
        is_legible = best.confidence > SURE and _is_wording(best.text)
        is_slanted = abs(place.tilt - tilt) > SLANT
        crosses = _text_share(place, shades) > 0.06
        lines.append(_PaleLine(place.scaled(2), best.text.strip(), is_legible, is_slanted, crosses))
    marks = [line for line in lines if _is_watermark(line, lines, unit)]
    if not marks:
        return None
    clearest = max(marks, key=lambda mark: (not mark.crosses_text, len(mark.text)))
    kept = [x.place for x in lines if x not in marks and not _is_piece(x, clearest.text)]
    wiped = _wiped(page, shades, [mark.place for mark in marks], kept)
    return Watermark(clearest.text, clearest.place, Raster(wiped))


def _is_wording(text: str) -> bool:
    """The hairlines of the page's own type are pale too, and read as "111"."""
    return len({*filter(str.isalnum, text)}) >= FEWEST_CHARACTERS


def _shades(page: Raster) -> _Shades | None:
    """None if the page has no dark text, or such uneven paper that its stains would be read."""
    counts = cv2.calcHist([page.gray[::7]], [0], page.ink[::7], [256], [0, 256]).ravel().cumsum()
    darkest = int(np.searchsorted(counts, 0.05 * counts[-1]))
    sample = page.half[::16, ::16].ravel()
    paper = int(np.partition(sample, 2 * len(sample) // 3)[2 * len(sample) // 3])
    is_even = np.mean(cv2.absdiff(page.paper[::16, ::16].copy(), (paper,)) < FAINTEST / 2) > 0.7
    if not counts[-1] or paper - darkest < 120 or not is_even:
        return None
    limit = round(paper - PALE * (paper - darkest))
    return _Shades(paper, limit, cv2.dilate((page.half < limit).view(np.uint8), _HALO))


def _has_pale_letters(page: Raster, shades: _Shades) -> bool:
    depth = cv2.subtract(page.paper, page.half)
    cv2.subtract(depth, depth, depth, mask=shades.near_text)
    marks = cv2.threshold(depth, FAINTEST, 1, cv2.THRESH_BINARY)[1]
    if cv2.countNonZero(marks) < 500 or not _is_printed(depth):
        return False
    sides = components(marks)[:, 2:]
    return bool(np.count_nonzero((sides.min(axis=1) >= 6) & (sides.max(axis=1) < 150)) >= 6)


def _is_printed(depth: np.ndarray) -> bool:
    """Print has sharp edges. Stains, and ink that shows through, fade into the paper."""
    faint, clear = (np.count_nonzero(depth > x * FAINTEST) for x in (0.75, 1.5))
    return bool(clear > CRISP * faint)


def _large_words(page: Raster, shades: _Shades) -> list[RotatedBox]:
    """Rows of pale shapes too large for the detector, at half the page's size."""
    every = np.s_[::COARSE, ::COARSE]
    small = np.where(shades.near_text[every], page.paper[every], page.half[every])
    pale = ((small > shades.limit) & (small < shades.paper - FAINTEST)).view(np.uint8)
    letters = []
    for outline in cv2.findContours(pale, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        # Shaded cells and bars are rectangles, which have few corners.
        if len(outline) > 8 and max(sides := cv2.boundingRect(outline)[2:]) < len(pale) / 2:
            letters += [outline] if min(sides) >= 8 else []
    if len(letters) < 3 or not _is_printed(shades.paper - small[small > shades.limit].astype(int)):
        return []
    shapes = cv2.drawContours(np.zeros_like(pale), letters, -1, 1, cv2.FILLED)
    reach = round(0.6 * median(cv2.boundingRect(letter)[3] for letter in letters))
    joined = cv2.morphologyEx(shapes, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    words = [x for x in map(RotatedBox.around, outlines) if x.length > 1.8 * x.thickness]
    return [word.grown(0.4 * word.thickness).scaled(COARSE) for word in words]


def _text_share(place: RotatedBox, shades: _Shades) -> float:
    core = place._replace(thickness=0.7 * place.thickness)
    return float(core.cut_from(shades.near_text).mean())


def _is_watermark(line: _PaleLine, lines: list[_PaleLine], unit: float) -> bool:
    if not line.is_legible:
        return False
    if line.place.thickness > LARGE * unit and (line.crosses_text or line.is_slanted):
        return True
    copies = [x for x in lines if SequenceMatcher(None, line.text, x.text).ratio() > 0.75]
    is_tiled = len(copies) > 2 and any(x.crosses_text or x.is_slanted for x in copies)
    return is_tiled or (line.is_slanted and line.crosses_text)


def _is_piece(line: _PaleLine, wording: str) -> bool:
    shared = sum(x.size for x in SequenceMatcher(None, line.text, wording).get_matching_blocks())
    return line.is_slanted or line.crosses_text or shared >= 0.8 * len(line.text)


def _wiped(
    page: Raster, shades: _Shades, marks: list[RotatedBox], kept: list[RotatedBox]
) -> Pixels:
    """All that is as pale as `marks` becomes paper, but for rules and the `kept` lines."""
    gray = page.gray
    inside = np.zeros_like(gray)
    for mark in marks:
        cv2.fillConvexPoly(inside, mark.corners, 1)
    own = (halved(inside) > shades.near_text) & (page.half < shades.paper - FAINTEST)
    tone = np.percentile(page.half[own], 5) if own.any() else shades.limit
    # Thin strokes are darker than they look at half size.
    is_pale = gray > max(tone - 0.3 * (shades.paper - tone), shades.limit - FAINTEST)
    drawn = (gray < shades.paper - FAINTEST).view(np.uint8)
    thin = drawn - cv2.morphologyEx(drawn, cv2.MORPH_OPEN, _HALO)
    for shape in ((1, 81), (81, 1)):
        is_pale &= cv2.morphologyEx(thin, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) == 0
    for place in kept:
        is_pale[place.box.window] = False
    return np.where(is_pale, np.uint8(shades.paper), gray)
