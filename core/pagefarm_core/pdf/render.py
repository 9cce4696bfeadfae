"""Pages as pictures, within a bound on memory."""

import math

import pypdfium2
from PIL import Image


def render_page(
    page: pypdfium2.PdfPage, dpi: float, max_pixels: int, grayscale: bool = False
) -> Image.Image:
    """The page as shown, in RGB or L, at a lower dpi where `dpi` would exceed `max_pixels`."""
    width, height = page.get_size()
    bitmap = page.render(
        scale=_fitting_scale(width, height, dpi / 72, max_pixels),
        grayscale=grayscale,
    )
    try:
        # Always a copy, since the picture may share the bitmap's memory.
        picture: Image.Image = bitmap.to_pil().convert("L" if grayscale else "RGB")
        return picture
    finally:
        bitmap.close()


def _fitting_scale(width: float, height: float, scale: float, max_pixels: int) -> float:
    scale = min(scale, math.sqrt(max_pixels / (width * height)))
    while math.ceil(width * scale) * math.ceil(height * scale) > max(max_pixels, 1):
        scale *= 0.999  # sides are rounded up to whole pixels
    return scale
