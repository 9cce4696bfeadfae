"""Finds the groups of objects that a page doesn't show: layers that are off, and masked forms.

pdfium obeys both when it draws, but tells of neither. So a small part of each group is drawn with
and without it.
"""

import ctypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2.raw as pdfium

from pagefarm_core.pdf.forms.entries import STAMP_MARK
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.painting.objects import Matrix, ObjectReader, type_of
from pagefarm_workers.page.glyphs.pdfium_calls import bind
from pagefarm_workers.page.glyphs.view import View

_SET_ACTIVE = bind("FPDFPageObj_SetIsActive", "ipi")
_COUNT_MARKS = bind("FPDFPageObj_CountMarks", "ip")
_MARK = bind("FPDFPageObj_GetMark", "ppi")
_MARK_NAME = bind("FPDFPageObjMark_GetName", "ippip")
_MARK_STRING = bind("FPDFPageObjMark_GetParamStringValue", "ipppip")
_MARK_VALUE_TYPE = bind("FPDFPageObjMark_GetParamValueType", "ipp")

FAINTEST = 12  # of 255: a smaller change of a pixel doesn't show
_SAMPLE_SIDE = 40  # pixels
_ZOOM = 0.5
_MOST_TRIALS = 100  # groups of a page. The text of further ones is judged glyph by glyph
_LAYER, _STAMP, _ARTIFACT = (f"{x}\0".encode("utf-16-le") for x in ("OC", STAMP_MARK, "Artifact"))


@contextmanager
def left_out(objects: list[int]) -> Iterator[None]:
    """Inside this block, the page is drawn without those objects."""
    for handle in objects:
        _SET_ACTIVE(handle, False)
    try:
        yield
    finally:
        for handle in objects:
            _SET_ACTIVE(handle, True)


def changed_pixels(objects: list[int], view: View, box: Box, zoom: float) -> np.ndarray:
    """Returns a mask of the pixels of `box` that look different without the objects."""
    whole = view.colour(box, zoom)
    with left_out(objects):
        without = view.colour(box, zoom)
    return np.asarray(cv2.inRange(cv2.absdiff(whole, without), (0,) * 3, (FAINTEST,) * 3) == 0)


class Marked(NamedTuple):
    layers: list[list[int]]
    """The objects of each layer."""
    stamped: list[int]
    """The objects of the stamps that the splitter drew in."""


def marked_content(handles: list[int]) -> Marked:
    buffer, length = ctypes.create_string_buffer(256), ctypes.c_ulong()
    room = ctypes.addressof(buffer), len(buffer), ctypes.addressof(length)

    def group_of(mark: int) -> object:
        name = buffer[: length.value] if _MARK_NAME(mark, *room) else b""
        if name != _LAYER:
            return _STAMP if name == _STAMP else None
        # Layers may share a name, but of two such only the one that is off has a `Usage`.
        if _MARK_STRING(mark, b"Name", *room):
            return buffer[: length.value], _MARK_VALUE_TYPE(mark, b"Usage")
        return mark

    known: dict[int, object] = {}
    groups: dict[object, list[int]] = {}
    for handle, count in zip(handles, map(_COUNT_MARKS, handles), strict=True):
        for number in range(count) if count > 0 else ():
            if (mark := _MARK(handle, number)) not in known:
                known[mark] = group_of(mark)
            if (group := known[mark]) is not None:
                groups.setdefault(group, []).append(handle)
    stamped = groups.pop(_STAMP, [])
    return Marked([*groups.values()], stamped)


def is_artifact(handle: int) -> bool:
    name, length = ctypes.create_string_buffer(len(_ARTIFACT)), ctypes.c_ulong()
    for number in range(_COUNT_MARKS(handle)):
        _MARK_NAME(_MARK(handle, number), name, len(name), ctypes.addressof(length))
        if name.raw == _ARTIFACT:
            return True
    return False


class Trials:
    """Says whether groups of one page's objects show."""

    def __init__(self, view: View, reader: ObjectReader) -> None:
        self._view, self._reader = view, reader
        self._count = 0
        self.pictures: list[int] = []
        """They are left out of a sample, since to decode one takes longer than all else."""

    def shows(self, group: list[int], matrix: Matrix, window: Box) -> bool | None:
        """Returns None once the page has had its share of trials."""
        self._count += 1
        if self._count > _MOST_TRIALS:
            return None
        texts = (x for x in reversed(group) if type_of(x) == pdfium.FPDF_PAGEOBJ_TEXT)
        sample = next(texts, group[-1])
        left, top, right, bottom = self._place([sample], matrix, window)
        part = Box(left, top, min(right, left + _SAMPLE_SIDE), min(bottom, top + _SAMPLE_SIDE))
        with left_out(self.pictures):
            if self._changes([sample], part):
                return True
        return self._changes(group, self._place(group, matrix, window))

    def _place(self, objects: Iterable[int], matrix: Matrix, window: Box) -> Box:
        return union(self._reader.box(x, matrix) for x in objects).grown(1, 1).clipped(window)

    def _changes(self, objects: list[int], box: Box) -> bool:
        zoom = self._view.fitting_zoom(box, _ZOOM)
        return box.area > 0 and bool(changed_pixels(objects, self._view, box, zoom).any())
