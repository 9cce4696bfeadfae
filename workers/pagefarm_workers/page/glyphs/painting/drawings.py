"""Collects a page's rules, fills, shapes and pictures from its objects."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.pdf.forms.annotations import Annotation, shown_annotations
from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box, are_new
from pagefarm_workers.page.glyphs.painting import objects
from pagefarm_workers.page.glyphs.painting.layers import Trials, marked_content
from pagefarm_workers.page.glyphs.painting.objects import STRAIGHT, UNKNOWN, WHITE, Matrix, around
from pagefarm_workers.page.glyphs.view import View
from pagefarm_workers.page.marks.check_boxes import CheckBox

THICKEST_RULE = 9  # pixels
SMALLEST_TILE, LARGEST_TILE = 12, 72  # pixels
_TILE_ASPECT = 1.7
_STROKE_WIDTH = 3  # pixels
MOST_RULE_SEGMENTS = 7
_LINE_SEGMENTS = 3  # at most, of a path that is one line
_PALE_SEAM = 200  # of 255
_MAX_DEPTH = 20
_SMALL_FORM = 20  # objects. In such a form, a mask over a part of its text is noticed too
_PUSH_BUTTON = 1 << 16  # a flag of a field
_TEXT, _PATH = pdfium.FPDF_PAGEOBJ_TEXT, pdfium.FPDF_PAGEOBJ_PATH
_IMAGE, _FORM = pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_FORM


class Paint(NamedTuple):
    """Anything large enough to be a background for text, or to cover it."""

    order: int
    box: Box
    colour: int


@dataclass
class Drawings:
    view: View
    """It draws the page in the coordinates of these boxes."""
    strokes: list[Box] = field(default_factory=list)
    """Horizontal or vertical, in the pieces in which they are drawn."""
    fills: list[tuple[Box, int]] = field(default_factory=list)
    """Rectangles and their colours."""
    shapes: list[tuple[Box, float]] = field(default_factory=list)
    """All other paths, and about how much ink each has."""
    glyph_like: list[tuple[Box, int]] = field(default_factory=list)
    """The filled paths that are intricate or white, and how many segments each has."""
    pictures: list[Box] = field(default_factory=list)
    tiles: list[Box] = field(default_factory=list)
    """The paths and pictures that have the size and shape of a check box or an icon."""
    paints: list[Paint] = field(default_factory=list)
    """In the order in which they are drawn."""
    fields: list[CheckBox] = field(default_factory=list)
    """The check boxes and radio buttons of a form."""
    texts: dict[int, tuple[float, ...]] = field(default_factory=dict)
    """For each text object: when it is drawn, its group's opacity, and the box that clips it."""
    masked: list[int] = field(default_factory=list)
    """The text objects that may be under a soft mask, or whose clip is not a box."""
    veiled: list[int] = field(default_factory=list)
    """The text objects of layers and forms that seem not to show."""
    stamped: list[int] = field(default_factory=list)
    """The text objects of stamps."""

    def settings_of(self, objects: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the three parts of `texts`, with a row for each of the objects."""
        is_first = are_new(objects)
        unclipped = (0, 1, -np.inf, -np.inf, np.inf, np.inf)
        settings = (self.texts.get(x, unclipped) for x in objects[is_first].tolist())
        table = np.fromiter(settings, np.dtype((float, len(unclipped)))).T
        columns = table.take(is_first.cumsum() - 1, axis=1)
        return columns[0], columns[1], columns[2:].T

    def are_stamped(self, objects: np.ndarray) -> np.ndarray:
        return are_among(objects, self.stamped)

    def without(self, box: Box) -> "Drawings":
        return replace(
            self,
            strokes=[x for x in self.strokes if not box.holds(x)],
            fills=[x for x in self.fills if not box.holds(x[0])],
            shapes=[x for x in self.shapes if not box.holds(x[0])],
            glyph_like=[x for x in self.glyph_like if not box.holds(x[0])],
            pictures=[x for x in self.pictures if not box.holds(x)],
            tiles=[x for x in self.tiles if not box.holds(x)],
            fields=[x for x in self.fields if not box.holds(x.box)],
        )


def are_among(objects: np.ndarray, chosen: list[int]) -> np.ndarray:
    return np.isin(objects, chosen) if chosen else np.zeros(len(objects), bool)


def read_drawings(shown: pypdfium2.PdfPage, matrix: np.ndarray, box: Box) -> Drawings:
    """`matrix` takes the PDF's coordinates to those of `box`, the part that is read."""
    collector = _Collector(View(shown, matrix))
    group = _Group(objects.matrix_of(matrix), box)
    collector.visit(objects.objects_of_page(shown), group)
    for annotation in shown_annotations(shown):
        place = objects.moved_box(*annotation.rectangle, group.matrix)
        if place.touches(box):
            collector.add_annotation(annotation, place)
    return collector.drawings


class _Group(NamedTuple):
    """What the objects of a page or of a form have in common."""

    matrix: Matrix
    window: Box
    opacity: float = 1
    depth: int = 0
    is_masked: bool = False
    is_veiled: bool = False
    is_stamp: bool = False


class _Collector:
    def __init__(self, view: View) -> None:
        self.drawings = Drawings(view)
        self._reader = objects.ObjectReader()
        self._trials = Trials(view, self._reader)
        self._order = 0
        self._coloured = index_of_boxes([])

    def add_annotation(self, annotation: Annotation, box: Box) -> None:
        if annotation.subtype == pdfium.FPDF_ANNOT_WIDGET:
            is_push_button = int(annotation.number("Ff") or 0) & _PUSH_BUTTON
            if (state := annotation.text("AS")) and not is_push_button and box.area:
                self.drawings.fields.append(CheckBox(box, state != "Off"))
        elif annotation.subtype != pdfium.FPDF_ANNOT_FREETEXT:
            self.drawings.paints.append(Paint(self._order + 1, box, UNKNOWN))

    def visit(self, handles: list[int], group: _Group) -> None:
        drawings, reader = self.drawings, self._reader
        kinds = [*map(objects.type_of, handles)]
        if _IMAGE in kinds:
            self._trials.pictures += (x for x, k in zip(handles, kinds, strict=True) if k == _IMAGE)
        special = self._special(handles, kinds, group)
        clips = reader.clips(handles, group.matrix, group.window)
        for handle, kind, (clip, is_box) in zip(handles, kinds, clips, strict=True):
            self._order += 1
            own = special.get(handle, group)
            if kind == _TEXT:
                drawings.texts[handle] = (self._order, own.opacity, *clip)
                # Text that is merely translucent is too common to be drawn twice for it.
                may_be_masked = objects.has_transparency(handle) and reader.opacity(handle) == 1
                if may_be_masked or own.is_masked or not is_box:
                    drawings.masked.append(handle)
                if own.is_veiled:
                    drawings.veiled.append(handle)
                if own.is_stamp:
                    drawings.stamped.append(handle)
            elif kind == _FORM:
                self._visit_form(handle, own, clip)
            elif not own.is_veiled and (box := reader.box(handle, own.matrix)).touches(clip):
                if own.is_stamp:  # its frame is no rule, but its ground may cover text
                    self._add_paint(box.clipped(clip), UNKNOWN)
                elif kind == _PATH:
                    self._add_path(handle, own.matrix, box.clipped(clip))
                else:
                    self._add_picture(box.clipped(clip), kind)

    def _special(self, handles: list[int], kinds: list[int], group: _Group) -> dict[int, _Group]:
        """Finds the objects of stamps, and those of layers and forms that don't show."""
        layers, stamped = marked_content(handles)
        special = dict.fromkeys(stamped, group._replace(is_stamp=True))
        if group.depth and _TEXT in kinds:  # a form may be in a layer, or under a mask
            layers = [handles, *layers]
        for layer in layers if not group.is_veiled else ():
            if not (shows := self._trials.shows(layer, group.matrix, group.window)):
                unseen = group._replace(is_masked=True, is_veiled=shows is False)
                special |= dict.fromkeys(layer, unseen)
        return special

    def _visit_form(self, form: int, outer: _Group, clip: Box) -> None:
        if outer.depth >= _MAX_DEPTH:
            return
        handles, opacity = objects.objects_of_form(form), self._reader.opacity(form)
        may_be_masked = len(handles) <= _SMALL_FORM and objects.has_transparency(form)
        inner = outer._replace(
            matrix=self._reader.matrix(form, outer.matrix),
            window=clip,
            opacity=outer.opacity * opacity,
            depth=outer.depth + 1,
            is_masked=outer.is_masked or (bool(may_be_masked) and opacity == 1),
        )
        self.visit(handles, inner)

    def _add_paint(self, box: Box, colour: int) -> None:
        self.drawings.paints.append(Paint(self._order, box, colour))

    def _add_picture(self, box: Box, kind: int) -> None:
        if min(box.width, box.height) <= THICKEST_RULE:
            self.drawings.strokes.append(box)  # some writers draw rules as pictures
            return
        if kind == _IMAGE:
            self.drawings.pictures.append(box)
        else:
            self.drawings.fills.append((box, UNKNOWN))  # a gradient
        self._add_paint(box, UNKNOWN)
        self._add_tile(box)

    def _add_tile(self, box: Box) -> None:
        short, long = sorted((box.width, box.height))
        if short >= SMALLEST_TILE and long <= min(LARGEST_TILE, _TILE_ASPECT * short):
            self.drawings.tiles.append(box)

    def _add_path(self, path: int, matrix: Matrix, box: Box) -> None:
        drawings, (fill, stroke) = self.drawings, self._reader.colours(path)
        is_inked, is_filled = stroke not in (None, WHITE), fill not in (None, WHITE)
        is_thin = box.width <= THICKEST_RULE or box.height <= THICKEST_RULE
        if not is_thin:
            self._add_tile(box)
            if fill is not None:
                self._add_paint(box, fill)
            elif stroke is not None and self._reader.line_width(path, matrix) > THICKEST_RULE:
                self._add_paint(box, stroke)
        segments = objects.count_segments(path)
        if fill == WHITE or (fill is not None and segments > MOST_RULE_SEGMENTS):
            drawings.glyph_like.append((box, segments))
        if not (is_filled or is_inked):
            # A white line shows only on a colour, where it divides cells as any rule does.
            if is_thin and WHITE in (fill, stroke) and self._coloured.any_holds(box):
                drawings.strokes += [box] * (segments <= MOST_RULE_SEGMENTS)
            return
        # Equation editors stroke the bars of several fractions as one path.
        may_be_several = fill is None and segments > _LINE_SEGMENTS
        if is_thin and segments <= MOST_RULE_SEGMENTS and not may_be_several:
            if is_inked or not self._is_seam(fill):
                drawings.strokes.append(box)
        elif (outlines := self._reader.straight_outlines(path, matrix, box)) is None:
            ink = box.area / 2 if is_filled else (box.width + box.height) * _STROKE_WIDTH
            drawings.shapes.append((box, ink))
        else:
            for outline in outlines:
                self._add_rectangle(outline, box, fill if is_filled else None, is_inked)

    def _add_rectangle(
        self, outline: list[objects.Point], box: Box, fill: int | None, is_inked: bool
    ) -> None:
        if not (whole := around(outline)).touches(box):
            return
        whole = whole.clipped(box)
        if whole.width <= THICKEST_RULE or whole.height <= THICKEST_RULE:
            self.drawings.strokes.append(whole)
            return
        if is_inked:
            sides = (around([*pair]) for pair in pairwise(outline))
            straight = (x for x in sides if min(x.width, x.height) < STRAIGHT and x.touches(box))
            self.drawings.strokes += [side.clipped(box) for side in straight]
        if fill is not None:
            self.drawings.fills.append((whole, fill))
            self._coloured.items.append(whole.grown(_STROKE_WIDTH, _STROKE_WIDTH))

    def _is_seam(self, fill: int | None) -> bool:
        """Word processors close the gaps between shaded cells with strips of their pale colour."""
        is_pale = fill is not None and fill > 0 and min(fill.to_bytes(3)) > _PALE_SEAM
        return is_pale and any(colour == fill for _, colour in self.drawings.fills[-20:])
