"""What a small grey picture of a page shows: any ink at all, and ink that looks like writing."""

import math

import numpy as np
import pypdfium2
from numpy.typing import NDArray

from pagefarm_core.pdf.render import render_page

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]

_CELL = 16
_PIXELS = 750_000
_MIN_DPI = 60
_MAX_PIXELS = 12_000_000
_SCANNER_EDGE = 0.02
_FAINTEST_INK = 24
_SMALLEST_MARK = 9
"""Pixels of ink close together; dust is smaller, and a short word in small type is larger."""


def glance(page: pypdfium2.PdfPage) -> Grey:
    """About 90 dpi for a letter page: just enough to show the strokes of small type."""
    width, height = page.get_size()
    dpi = max(72 * math.sqrt(_PIXELS / (width * height)), _MIN_DPI)
    return np.asarray(render_page(page, dpi, _MAX_PIXELS, grayscale=True))


def has_ink(grey: Grey, scanned: bool) -> bool:
    """In doubt, yes. On a scan, dust, the paper's grain and the scanner's edge are not ink."""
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
    ink = (contrast > max(_FAINTEST_INK, min(6 * grain, 64))).sum(axis=2)
    ink = np.pad(ink, ((0, 1), (0, 1)))
    neighbourhoods = ink[:-1, :-1] + ink[1:, :-1] + ink[:-1, 1:] + ink[1:, 1:]
    return bool(neighbourhoods.max() >= _SMALLEST_MARK)


def changed_cells(one: Grey, other: Grey) -> Mask:
    differs = np.abs(one.astype(np.int16) - other) > _FAINTEST_INK
    return np.asarray(_cells(differs.view(np.uint8)).any(axis=2))


def writing_cells(grey: Grey) -> Mask:
    """Cells with thin dark strokes in both directions on even, light paper, unlike a photograph."""
    cells = _cells(grey)
    lightest = cells.max(axis=2, keepdims=True).astype(np.int16)
    contrast = lightest - cells.min(axis=2, keepdims=True)
    on_paper = (cells >= lightest - contrast // 8).mean(axis=2) >= 0.4
    dark = (cells < lightest - contrast // 3).reshape(*cells.shape[:2], _CELL, _CELL)
    across = (dark[..., 1:] != dark[..., :-1]).sum(axis=(2, 3))
    down = (dark[..., 1:, :] != dark[..., :-1, :]).sum(axis=(2, 3))
    legible = (lightest[..., 0] >= 140) & (contrast[..., 0] >= 56)
    return np.asarray(on_paper & legible & (np.minimum(across, down) >= 12) & (across + down >= 36))


def _cells(grey: Grey) -> Grey:
    """Rows by columns by the pixels of one cell."""
    padded = np.pad(grey, [(0, -side % _CELL) for side in grey.shape], mode="edge")
    rows, columns = (side // _CELL for side in padded.shape)
    return padded.reshape(rows, _CELL, columns, _CELL).swapaxes(1, 2).reshape(rows, columns, -1)
