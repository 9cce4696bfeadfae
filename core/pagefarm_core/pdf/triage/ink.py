"""What a small grey picture of a page shows: any ink at all, and ink that looks like writing."""

import math

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from PIL import Image

from pagefarm_core.pdf.drawing.render import render_gray

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]

_CELL = 16
_COARSE = 4
THUMBNAIL_PIXELS = 750_000
_MIN_DPI = 60
_MAX_PIXELS = 12_000_000
_SCANNER_EDGE = 0.02
FAINTEST_INK = 24
_WIDEST_DUST = 5
_SMALLEST_MARK = 800
"""Summed contrast of pixels close together; dust has less, and the shortest word has more."""


def thumbnail(page: pypdfium2.PdfPage) -> Grey:
    """About 90 dpi for a letter page: just enough to show the strokes of small type."""
    width, height = page.get_size()
    dpi = max(72 * math.sqrt(THUMBNAIL_PIXELS / (width * height)), _MIN_DPI)
    return render_gray(page, dpi, _MAX_PIXELS)


def has_ink(grey: Grey, scanned: bool) -> bool:
    """Errs towards True. On a scan, dust, paper grain and the scanner's edge don't count."""
    if not scanned:
        return int(grey.max()) - int(grey.min()) > 8
    edge = int(min(grey.shape) * _SCANNER_EDGE)
    inner = grey[edge : grey.shape[0] - edge, edge : grey.shape[1] - edge]
    darkest, lightest = np.percentile(inner[::4, ::4], (1, 99))
    if lightest - darkest > 80:
        return True
    cells = _cells(inner)
    paper = np.partition(cells, _CELL**2 // 2, axis=2)[..., _CELL**2 // 2, None]
    contrast = np.abs(cells.astype(np.int16) - paper)
    grain = float(np.median(contrast[..., ::16]))
    contrast[contrast <= max(FAINTEST_INK, min(6 * grain, 64))] = 0
    return _has_mark(contrast)


def _has_mark(contrast: NDArray[np.int16]) -> bool:
    """Whether any block of 2 x 2 cells has ink that is darker and wider than a speck of dust."""
    sums = np.pad(contrast.sum(axis=2), ((0, 1), (0, 1)))
    sums = sums[:-1, :-1] + sums[1:, :-1] + sums[:-1, 1:] + sums[1:, 1:]
    for row, column in np.argwhere(sums >= _SMALLEST_MARK):
        cell_row, cell_column, pixel = np.nonzero(contrast[row : row + 2, column : column + 2])
        height = np.ptp(cell_row * _CELL + pixel // _CELL) + 1
        width = np.ptp(cell_column * _CELL + pixel % _CELL) + 1
        if max(height, width) > _WIDEST_DUST:
            return True
    return False


def changed_cells(one: Grey, other: Grey) -> Mask:
    differs = np.abs(one.astype(np.int16) - other) > FAINTEST_INK
    return np.asarray(_cells(differs.view(np.uint8)).any(axis=2))


def writing_cells(grey: Grey) -> Mask:
    """Cells with thin dark strokes in both directions on even, light paper, unlike a photograph."""
    cells = _cells(grey)
    lightest = cells.max(axis=2, keepdims=True).astype(np.int16)
    contrast = lightest - cells.min(axis=2, keepdims=True)
    on_paper = (cells >= lightest - contrast // 8).mean(axis=2) >= 0.4
    dark = (cells < lightest - contrast // 3).reshape(*cells.shape[:2], _CELL, _CELL)
    horizontal = (dark[..., 1:] != dark[..., :-1]).sum(axis=(2, 3))
    vertical = (dark[..., 1:, :] != dark[..., :-1, :]).sum(axis=(2, 3))
    legible = (lightest[..., 0] >= 140) & (contrast[..., 0] >= 56)
    strokes = on_paper & legible & (np.minimum(horizontal, vertical) >= 12)
    strokes &= horizontal + vertical >= 36
    dark &= legible[..., None, None]
    upright = strokes & _between_gaps(dark)
    sideways = strokes & _between_gaps(dark.transpose(1, 0, 3, 2)).T
    return np.asarray(upright if upright.sum() >= sideways.sum() else sideways)


def large_writing_cells(grey: Grey) -> Mask:
    """The same for letters several cells high, such as those of a marker pen."""
    coarse = writing_cells(np.asarray(Image.fromarray(grey).reduce(_COARSE)))
    rows, columns = (math.ceil(side / _CELL) for side in grey.shape)
    return coarse.repeat(_COARSE, axis=0).repeat(_COARSE, axis=1)[:rows, :columns]


def _between_gaps(dark: Mask) -> Mask:
    """Cells with a clear row of pixels just above and just below, as in a line of writing.

    The lines of a drawing run on through such rows.
    """
    inked = np.pad(dark.max(axis=3), ((1, 1), (0, 1), (0, 0)))
    clear = ~(inked[:, :-1] | inked[:, 1:])
    upper, lower = clear[..., : _CELL // 2].any(axis=2), clear[..., _CELL // 2 :].any(axis=2)
    return np.asarray((upper[1:-1] | lower[:-2]) & (lower[1:-1] | upper[2:]))


def _cells(grey: Grey) -> Grey:
    """Cuts the picture into cells: an array of shape (rows, columns, pixels in a cell)."""
    padded = np.pad(grey, [(0, -side % _CELL) for side in grey.shape], mode="edge")
    rows, columns = (side // _CELL for side in padded.shape)
    return padded.reshape(rows, _CELL, columns, _CELL).swapaxes(1, 2).reshape(rows, columns, -1)
