"""Finds the marked content that each word of a page belongs to."""

from dataclasses import dataclass

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
import shapely

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.painting.layers import is_artifact
from pagefarm_workers.page.glyphs.painting.objects import (
    ObjectReader,
    matrix_of,
    objects_of_page,
    type_of,
)
from pagefarm_workers.page.glyphs.pdfium_calls import bind

UNMARKED, ARTIFACT = -1, -2
"""They stand in for the ids of marked content."""

_CONTENT_ID = bind("FPDFPageObj_GetMarkedContentID", "ip")
_LEAST_LEVEL = 0.4  # of the height of the word or the object, whichever is lower
_FULL_COVER = 0.7  # of a word's width; an object's box fits its ink, and a word's is looser
_TALLEST = 2.5  # heights of a word; a taller object is a watermark or a form around it


@dataclass(frozen=True)
class Marks:
    """A page's objects in the order in which they are drawn, with a row for each."""

    ids: np.ndarray
    boxes: np.ndarray
    may_have_text: np.ndarray

    def objects_at(self, words: list[Box]) -> list[int]:
        """Returns the row of the object that draws each word, or -1."""
        found, rows = np.full(len(words), -1), np.flatnonzero(self.may_have_text)
        if not (words and len(rows)):
            return [-1] * len(words)
        boxes = np.array(words)
        tree = shapely.STRtree(shapely.box(*self.boxes[rows].T))
        word, row = tree.query(shapely.box(*boxes.T))
        one, other = boxes[word], self.boxes[rows[row]]
        shared = np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])
        own, its = one[:, 2:] - one[:, :2], other[:, 2:] - other[:, :2]
        is_level = shared[:, 1] > _LEAST_LEVEL * np.minimum(own[:, 1], its[:, 1])
        cover = np.minimum(shared[:, 0] / np.maximum(own[:, 0], 1), _FULL_COVER)
        # Of two that cover a word, the wider is text that runs on under it from the cell before.
        order = np.lexsort((its[:, 0], -cover, its[:, 1] > _TALLEST * own[:, 1]))
        order = order[(is_level & (cover > 0))[order]]
        matched, best = np.unique(word[order], return_index=True)
        found[matched] = rows[row[order[best]]]
        return [*found.tolist()]


def read_marks(shown: pypdfium2.PdfPage, matrix: np.ndarray, figures: set[int]) -> Marks:
    """Lists the text, and the drawings that have the ids in `figures`. A form counts as one object.

    `matrix` takes the PDF's coordinates to the layout's.
    """
    reader, placing, rows = ObjectReader(), matrix_of(matrix), []
    for handle in objects_of_page(shown):
        may_have_text = type_of(handle) in (pdfium.FPDF_PAGEOBJ_TEXT, pdfium.FPDF_PAGEOBJ_FORM)
        if not (may_have_text or figures):
            continue
        mark = _CONTENT_ID(handle)
        if may_have_text or mark in figures:
            mark = mark if mark >= 0 else ARTIFACT if is_artifact(handle) else UNMARKED
            rows.append((mark, may_have_text, *reader.box(handle, placing)))
    table = np.array(rows, float).reshape(-1, 6)
    table = table[np.isfinite(table).all(axis=1)]
    return Marks(table[:, 0].astype(int), table[:, 2:], table[:, 1] > 0)
