"""Takes out the text that a search must not find, and proves that the page looks as it did."""

import ctypes
import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from pypdf.generic import DictionaryObject

from pagefarm_core.engine_specs import TEXT_QUEUE
from pagefarm_core.model.parts import PageResult
from pagefarm_core.pdf.drawing.render import render_gray
from pagefarm_core.pdf.structure import Structure
from pagefarm_core.pdf.triage.page_content import PageContent
from pagefarm_core.pdf.writing.copying import Copier
from pagefarm_core.pdf.writing.output import Output
from pagefarm_workers.page.glyphs.source import hidden_places
from pagefarm_workers.page.glyphs.view import to_shown
from pagefarm_workers.reduce.formats.searchable.rewriting import MARK, Piece, Rewriter

_GLANCE_PIXELS = 1_000_000
_REACH = 0.0025  # of the page's longer side, around a hidden place
_UNSEEN_CHANGE = 16  # of 255
_HIDDEN = "it has text that doesn't show, which a copy would give away"
UNCOPIED = "it can't be copied as it looks"
# For a page that OCR has read, from the most text to the least.
_EARLIER_TEXT: list[Callable[[Piece], bool]] = [
    lambda piece: True,
    lambda piece: piece.is_invisible or piece.is_early,
    lambda piece: piece.is_invisible,
]


class NeedsPicture(Exception):
    """Says why."""


class Cleaned(NamedTuple):
    page: DictionaryObject
    had_hidden_text: bool = False


def cleaned(
    structure: Structure, page: DictionaryObject, shown: pypdfium2.PdfPage, result: PageResult
) -> Cleaned:
    """`page` is detached, and `shown` is the same page in pdfium."""
    if result.route == "ocr":
        return _without_earlier_text(structure, page) if PageContent(shown).texts else Cleaned(page)
    if result.engine == TEXT_QUEUE:  # it has looked already
        has_hidden = any(warning.code == "hidden_text" for warning in result.warnings)
    else:
        has_hidden = bool(PageContent(shown).texts and hidden_places(shown))
    return Cleaned(_without_hidden_text(structure, page) if has_hidden else page, has_hidden)


def _without_earlier_text(structure: Structure, page: DictionaryObject) -> Cleaned:
    before = _glance(structure, page)
    for drops in _EARLIER_TEXT:
        muted = Rewriter(structure, drops, mutes=True).page(page)
        if _look_alike(before, _glance(structure, muted)):
            rest = Rewriter(structure, drops).page(page)
            if drops is _EARLIER_TEXT[0] or not _has_hidden_text(structure, rest):
                return Cleaned(muted)
            rest = _without_hidden_text(structure, rest)
            return Cleaned(Rewriter(structure, drops, mutes=True).page(rest), had_hidden_text=True)
    raise NeedsPicture(UNCOPIED)


def _without_hidden_text(structure: Structure, page: DictionaryObject) -> DictionaryObject:
    """A piece can only go whole, so one that is partly hidden costs the page its copy."""
    with _loaded(structure, Rewriter(structure, lambda _: False, marks=True).page(page)) as marked:
        hidden = _hidden_pieces(marked)
    copy = Rewriter(structure, lambda piece: piece.number in hidden).page(page)
    looks_the_same = _look_alike(_glance(structure, page), _glance(structure, copy))
    if not hidden or not looks_the_same or _has_hidden_text(structure, copy):
        raise NeedsPicture(_HIDDEN)
    return copy


def _hidden_pieces(page: pypdfium2.PdfPage) -> set[int]:
    """Finds the pieces with no letter or figure that shows."""
    size = np.array(page.get_size())
    places = np.array(hidden_places(page)).reshape(-1, 4) * np.tile(size, 2)
    places += np.array([-1, -1, 1, 1]) * _REACH * size.max()
    matrix, are_hidden = to_shown(page)[:2], defaultdict(list)
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            if chr(min(pdfium.FPDFText_GetUnicode(text, index), 0x10FFFF)).isalnum():
                left, bottom, right, top = text.get_charbox(index)
                middle = (matrix @ ((left + right) / 2, (bottom + top) / 2, 1)).clip(0, size)
                is_in = (places[:, :2] <= middle) & (middle <= places[:, 2:])
                number = _number_of(pdfium.FPDFText_GetTextObject(text, index))
                are_hidden[number].append(is_in.all(axis=1).any())
    return {number for number, own in are_hidden.items() if all(own)}


def _number_of(text_object: Any) -> int:
    """Its innermost mark is the rewriter's."""
    last = pdfium.FPDFPageObj_CountMarks(text_object) - 1
    mark = pdfium.FPDFPageObj_GetMark(text_object, last)
    name, length = (ctypes.c_ushort * 32)(), ctypes.c_ulong()
    pdfium.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length)
    return int(bytes(name).decode("utf-16-le").rstrip("\0").removeprefix(MARK))


@contextmanager
def _loaded(structure: Structure, page: DictionaryObject) -> Iterator[pypdfium2.PdfPage]:
    """Loads a detached page as a PDF of its own, with the same layers switched off."""
    file = io.BytesIO()
    output = Output(file, [1])
    copier = Copier(structure, output)
    output.add_page(1, copier.entries(page))
    output.finish(copier.entries({"/OCProperties": structure.catalog.get("/OCProperties")}))
    with pypdfium2.PdfDocument(file.getvalue()) as document, closing(document[0]) as shown:
        yield shown


def _has_hidden_text(structure: Structure, page: DictionaryObject) -> bool:
    with _loaded(structure, page) as shown:
        return bool(PageContent(shown).texts and hidden_places(shown))


def _glance(structure: Structure, page: DictionaryObject) -> np.ndarray:
    with _loaded(structure, page) as shown:
        return render_gray(shown, math.inf, _GLANCE_PIXELS).astype(np.int16)


def _look_alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(abs(one - other).max() <= _UNSEEN_CHANGE)
