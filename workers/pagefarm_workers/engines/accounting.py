"""Finds writing that reached no block, and words the warnings about it."""

import re
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pypdfium2

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import Block, Figure, Formula, text_of
from pagefarm_core.model.doubts import Doubt, DoubtCode
from pagefarm_core.model.parts import PageResult
from pagefarm_core.pdf.triage import ink
from pagefarm_workers.layout.text.line_numbers import without_line_numbers
from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import typical_size
from pagefarm_workers.page.model import Page

_LETTERS = re.compile(r"[^\W_]+")
_LEAST_CELLS = 12  # of `ink.writing_cells`: about five words
_MANY_CELLS = 100
_LEAST_PER_CELL = 0.5  # characters; 99 pages in 100 have more than 1.2
_SHORT_TEXT = 12_000  # characters, among which a whole line is found fastest by a search
_MOST_PLACES = 3
_SEVERAL_WORDS = 3
_MANY_OF_THE_WORDS = 0.02


def unread_writing(number: int, places: list[Box], remedy: str) -> list[Notice]:
    """Here and below, places are on the page as shown, from 0 to 1."""
    what = "has writing that was not read"
    return notices("unread_writing", number, what, places, remedy)


def hidden_text(number: int, places: list[Box]) -> list[Notice]:
    what = "has text that doesn't show and was left out"
    remedy = "If it was meant to be removed, redact the source: the text is still in that file."
    return notices("hidden_text", number, what, places, remedy)


def garbled_text(number: int, places: list[Box], remedy: str) -> list[Notice]:
    what = "has a font that gives other characters than it shows, so words may be wrong"
    return notices("garbled_text", number, what, places, remedy)


def as_shown(boxes: Iterable[Box], page: Page) -> list[Box]:
    return [Box(*page.frame.shown(box)) for box in boxes]


def garbled_lines(page: Page) -> list[Box]:
    return as_shown((line.box for line in page.lines if line.is_garbled), page)


def is_badly_garbled(pages: list[Page]) -> bool:
    """A lost ligature or accent leaves a long page legible. A wrong figure is one too many."""
    words = [word for page in pages for line in page.lines for word in line.words]
    garbled = [word.text for word in words if word.is_garbled]
    has_figure = any(character.isdigit() for text in garbled for character in text)
    return has_figure or len(garbled) >= min(_SEVERAL_WORDS, _MANY_OF_THE_WORDS * len(words))


def unread_lines(page: Page, blocks: list[Block]) -> list[Box]:
    """The lines, typed or drawn, that lie in no block or have words that no block has."""
    spaced = " ".join(map(text_of, blocks)).replace("\N{SOFT HYPHEN}", "")
    said, words = spaced.replace(" ", ""), cache(lambda: set(_LETTERS.findall(spaced)))
    placed = [(page.frame.placed(x.bbox).grown(4, 4), x) for x in blocks]
    boxes = index_of_boxes(box for box, _ in placed)
    formulas = index_of_boxes(box for box, block in placed if isinstance(block, Formula))

    def is_said(text: str) -> bool:
        if len(spaced) < _SHORT_TEXT and text.rstrip("-") in spaced:
            return True
        # Nearly all are whole words, which spares a search of the page's text.
        return all(word in words() or word in said for word in _LETTERS.findall(text))

    lost = {
        line
        for line in page.lines
        if not (boxes.any_holds(line.box) and is_said(line.text))
        and _LETTERS.search(line.text)
        and not formulas.any_holds(line.box)
    }
    if lost:
        lost.intersection_update(without_line_numbers(page.lines, typical_size(page.lines)))
    outlines = [x for x in page.outlines if not boxes.any_holds(x)]
    return as_shown([*outlines, *(line.box for line in lost)], page)


def unread_ink(page: pypdfium2.PdfPage, blocks: list[Block]) -> list[Box]:
    """The rows of ink that look like writing and lie in no block, if there is enough of it."""
    grey = ink.thumbnail(page).copy()
    height, width = grey.shape
    paper = np.median(grey[::8, ::8])
    for block in blocks:
        box = Box(*np.multiply(block.bbox, (width, height) * 2))
        grey[box.grown(5, 5).window] = paper
    cells = ink.writing_cells(grey)
    cells &= np.roll(cells, 1, axis=1) | np.roll(cells, -1, axis=1)
    if cells.sum() < _LEAST_CELLS:
        return []
    rows, columns = cells.shape
    found = np.argwhere(cells).tolist()
    return [Box(x / columns, y / rows, (x + 1) / columns, (y + 1) / rows) for y, x in found]


def _ink_beyond(page: pypdfium2.PdfPage, blocks: list[Block]) -> list[Box]:
    """All the writing, if the blocks say far less: they are a summary, or a refusal."""
    if any(isinstance(block, Figure) for block in blocks):  # its strokes may look like writing
        return []
    cells, said = unread_ink(page, []), sum(len(text_of(block)) for block in blocks)
    return [union(cells)] if len(cells) > max(_MANY_CELLS, said / _LEAST_PER_CELL) else []


def check_against_ink(pdf: Path, results: list[PageResult]) -> None:
    """Adds the warnings and doubts. There is a result for each page of `pdf`."""
    remedy = "Check it against the page, or read the page with another engine."
    with pypdfium2.PdfDocument(pdf) as document:
        for index, result in enumerate(results):
            if result.blocks:  # An empty page has a warning of its own.
                find = _ink_beyond if result.details.get("boxes") == "estimated" else unread_ink
                with closing(document[index]) as page:
                    places = find(page, result.blocks)
                result.warnings = [*result.warnings, *unread_writing(result.page, places, remedy)]
                result.doubts = [*result.doubts, *doubts_at("unread_writing", places)]


def notices(code: str, number: int, what: str, places: list[Box], remedy: str) -> list[Notice]:
    if not places:
        return []
    bands = _bands(places)
    where = "; ".join(map(_in_words, bands if len(bands) <= _MOST_PLACES else [union(bands)]))
    return [
        Notice(code=code, message=f"Page {number} {what}: {where}.", remedy=remedy, page=number)
    ]


def doubts_at(code: DoubtCode, places: list[Box]) -> list[Doubt]:
    """Places that lie close together share one doubt."""
    columns = (_bands([place.transposed() for place in band]) for band in _banded(places))
    return [Doubt(code=code, bbox=box.transposed()) for column in columns for box in column]


def _bands(places: list[Box]) -> list[Box]:
    return [union(band) for band in _banded(places)]


def _banded(places: list[Box]) -> list[list[Box]]:
    """Groups with clear space between them, from top to bottom."""
    bands: list[list[Box]] = []
    reach = -1.0
    for place in sorted(places, key=lambda box: box.top):
        if place.top >= reach + 0.03:
            bands.append([])
        bands[-1].append(place)
        reach = max(reach, place.bottom)
    return bands


def _in_words(place: Box) -> str:
    left, top, right, bottom = (round(100 * side) for side in place)
    return f"{top} to {bottom}% down and {left} to {right}% across"
