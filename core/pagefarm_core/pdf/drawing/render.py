"""Pages as pictures, within a bound on memory."""

import math
from contextlib import closing

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from PIL import Image


def render_page(page: pypdfium2.PdfPage, dpi: float, max_pixels: int) -> Image.Image:
    """The page as shown, at a lower dpi where `dpi` would exceed `max_pixels`."""
    pixels = render_bgr(page, dpi, max_pixels)
    return Image.frombytes("RGB", pixels.shape[1::-1], pixels.data, "raw", "BGR")


def render_bgr(page: pypdfium2.PdfPage, dpi: float, max_pixels: int) -> NDArray[np.uint8]:
    scale, bgr = _fitting_scale(page, dpi, max_pixels), pypdfium2.raw.FPDFBitmap_BGR
    return _pixels(page.render(scale=scale, force_bitmap_format=bgr))


def render_gray(page: pypdfium2.PdfPage, dpi: float, max_pixels: int) -> NDArray[np.uint8]:
    # With `grayscale=True`, pdfium takes up to three times as long over a scan.
    scale, gray = _fitting_scale(page, dpi, max_pixels), pypdfium2.raw.FPDFBitmap_Gray
    return _pixels(page.render(scale=scale, force_bitmap_format=gray))


def _pixels(bitmap: pypdfium2.PdfBitmap) -> NDArray[np.uint8]:
    with closing(bitmap):
        return np.array(bitmap.to_numpy(), np.uint8, order="C")  # a copy, which outlives the bitmap


def _fitting_scale(page: pypdfium2.PdfPage, dpi: float, max_pixels: int) -> float:
    width, height = page.get_size()
    scale: float = min(dpi / 72, math.sqrt(max_pixels / (width * height)))
    while math.ceil(width * scale) * math.ceil(height * scale) > max(max_pixels, 1):
        scale *= 0.999  # sides are rounded up to whole pixels
    return scale
