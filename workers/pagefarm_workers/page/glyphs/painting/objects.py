"""Reads the places, colours and outlines of pdfium's page objects, given their addresses."""

import ctypes
import math
from itertools import repeat

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.pdfium_calls import address, bind

type_of = bind("FPDFPageObj_GetType", "ip")
count_segments = bind("FPDFPath_CountSegments", "ip")
has_transparency = bind("FPDFPageObj_HasTransparency", "ip")
_COUNT = bind("FPDFPage_CountObjects", "ip")
_OBJECT = bind("FPDFPage_GetObject", "ppi")
_FORM_COUNT = bind("FPDFFormObj_CountObjects", "ip")
_FORM_OBJECT = bind("FPDFFormObj_GetObject", "ppi")
_MATRIX = bind("FPDFPageObj_GetMatrix", "ipp")
_BOUNDS = bind("FPDFPageObj_GetBounds", "ippppp")
_FILL = bind("FPDFPageObj_GetFillColor", "ippppp")
_STROKE = bind("FPDFPageObj_GetStrokeColor", "ippppp")
_LINE_WIDTH = bind("FPDFPageObj_GetStrokeWidth", "ipp")
_DRAW_MODE = bind("FPDFPath_GetDrawMode", "ippp")
_SEGMENT = bind("FPDFPath_GetPathSegment", "ppi")
_POINT = bind("FPDFPathSegment_GetPoint", "ippp")
_SEGMENT_TYPE = bind("FPDFPathSegment_GetType", "ip")
_CLIP = bind("FPDFPageObj_GetClipPath", "pp")
_CLIP_PATHS = bind("FPDFClipPath_CountPaths", "ip")
_CLIP_SEGMENTS = bind("FPDFClipPath_CountPathSegments", "ipi")
_CLIP_SEGMENT = bind("FPDFClipPath_GetPathSegment", "ppii")

Matrix = tuple[float, float, float, float, float, float]
Point = tuple[float, float]
Clip = tuple[Box, bool]
"""The box around what may show of an object, and whether all in that box may."""
WHITE = 0xFFFFFF
UNKNOWN = -1  # the colour of a picture, a pattern or a gradient
STRAIGHT = 2  # pixels by which a side may be off horizontal or vertical
_NEARLY_WHITE = 250  # of 255
_ROUND_CORNER = 30  # pixels
_MOST_CORNER_POINTS = 16  # points off the straight sides of a box with round corners


def objects_of_page(page: pypdfium2.PdfPage) -> list[int]:
    handle = address(page.raw)
    return [*map(_OBJECT, repeat(handle), range(_COUNT(handle)))]


def objects_of_form(form: int) -> list[int]:
    return [*map(_FORM_OBJECT, repeat(form), range(_FORM_COUNT(form)))]


class ObjectReader:
    """Each `matrix` takes the coordinates of an object's page or form to the caller's."""

    def __init__(self) -> None:
        self._floats, self._ints = (ctypes.c_float * 6)(), (ctypes.c_uint * 4)()
        self._to_floats = [ctypes.addressof(self._floats) + 4 * n for n in range(4)]
        self._to_ints = [ctypes.addressof(self._ints) + 4 * n for n in range(4)]
        self._to_x, self._to_y = self._to_floats[:2]

    def box(self, handle: int, matrix: Matrix) -> Box:
        _BOUNDS(handle, *self._to_floats)
        left, bottom, right, top = self._floats[:4]
        return moved_box(left, bottom, right, top, matrix)

    def matrix(self, handle: int, outer: Matrix) -> Matrix:
        """Returns the matrix for the points of a path, or for the objects of a form."""
        _MATRIX(handle, self._to_x)
        a, b, c, d, e, f = self._floats[:]
        g, h, i, j, k, m = outer
        linear = g * a + i * b, h * a + j * b, g * c + i * d, h * c + j * d
        return (*linear, g * e + i * f + k, h * e + j * f + m)

    def opacity(self, handle: int) -> float:
        return self._ints[3] / 255 if _FILL(handle, *self._to_ints) else 1

    def colours(self, path: int) -> tuple[int | None, int | None]:
        """Returns the colours of its fill and its stroke, with None for what is not painted."""
        _DRAW_MODE(path, *self._to_ints[:2])
        is_filled, is_stroked = self._ints[:2]
        fill = self._colour(_FILL(path, *self._to_ints)) if is_filled else None
        return fill, self._colour(_STROKE(path, *self._to_ints)) if is_stroked else None

    def line_width(self, path: int, matrix: Matrix) -> float:
        scale = math.hypot(*self.matrix(path, matrix)[:2])
        _LINE_WIDTH(path, self._to_x)
        return float(self._floats[0] * scale)

    def straight_outlines(self, path: int, matrix: Matrix, box: Box) -> list[list[Point]] | None:
        """Returns the points of each subpath, if all their sides are horizontal or vertical."""
        outlines: list[list[Point]] = []
        a, b, c, d, e, f = self.matrix(path, matrix)
        corners, corner = 0, min(_ROUND_CORNER, box.width / 6, box.height / 6)
        floats, last_x, last_y = self._floats, 0.0, 0.0
        for segment in map(_SEGMENT, repeat(path), range(count_segments(path))):
            _POINT(segment, self._to_x, self._to_y)
            u, v, kind = floats[0], floats[1], _SEGMENT_TYPE(segment)
            x, y = a * u + c * v + e, b * u + d * v + f
            across, down = abs(x - last_x), abs(y - last_y)
            if kind == pdfium.FPDF_SEGMENT_MOVETO or not outlines:
                outlines.append([])
            elif kind == pdfium.FPDF_SEGMENT_BEZIERTO or (across >= STRAIGHT and down >= STRAIGHT):
                corners += 1
                if corners > _MOST_CORNER_POINTS or across > corner or down > corner:
                    return None
            outlines[-1].append((x, y))
            last_x, last_y = x, y
        return outlines

    def clips(self, handles: list[int], matrix: Matrix, window: Box) -> list[Clip]:
        """Returns each object's clip. Objects share their clip's points, so each is read once."""
        paths = [*map(_CLIP, handles)]
        counts = [*map(_CLIP_PATHS, paths)]
        if max(counts, default=0) <= 0:
            return [(window, True)] * len(handles)
        known: dict[tuple[int | None, ...], Clip] = {(): (window, True)}
        parts: dict[int, Clip] = {}
        clips = []
        for path, count in zip(paths, counts, strict=True):
            firsts = tuple([_CLIP_SEGMENT(path, n, 0) for n in range(count)]) if count > 0 else ()
            if (clip := known.get(firsts)) is None:
                box, is_box = window, True
                for number, first in enumerate(firsts):
                    if first:
                        if first not in parts:
                            parts[first] = self._clip_part(path, number, matrix)
                        box, is_box = box.clipped(parts[first][0]), is_box and parts[first][1]
                clip = known[firsts] = box, is_box
            clips.append(clip)
        return clips

    def _clip_part(self, path: int, number: int, matrix: Matrix) -> Clip:
        a, b, c, d, e, f = matrix
        points = []
        for index in range(_CLIP_SEGMENTS(path, number)):
            _POINT(_CLIP_SEGMENT(path, number, index), self._to_x, self._to_y)
            x, y = self._floats[:2]
            points.append((a * x + c * y + e, b * x + d * y + f))
        return around(points), len({round(side) for point in points for side in point}) <= 4

    def _colour(self, was_read: int) -> int | None:
        if not was_read:
            return UNKNOWN
        red, green, blue, alpha = self._ints[:]
        is_white = red > _NEARLY_WHITE and green > _NEARLY_WHITE and blue > _NEARLY_WHITE
        return (WHITE if is_white else red << 16 | green << 8 | blue) if alpha else None


def matrix_of(rows: np.ndarray) -> Matrix:
    """From two rows of three."""
    a, b, c, d, e, f = rows.T.flatten().tolist()
    return a, b, c, d, e, f


def moved_box(left: float, bottom: float, right: float, top: float, matrix: Matrix) -> Box:
    a, b, c, d, e, f = matrix
    if b or c:
        corners = ((x, y) for x in (left, right) for y in (bottom, top))
        return around([(a * x + c * y + e, b * x + d * y + f) for x, y in corners])
    left, right = (right, left) if a < 0 else (left, right)
    bottom, top = (top, bottom) if d < 0 else (bottom, top)
    return Box(a * left + e, d * bottom + f, a * right + e, d * top + f)


def around(points: list[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))
