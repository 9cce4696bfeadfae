"""A page as the picture that a model sees."""

import zlib
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageDraw, ImageFont

from pagefarm_core.model.blocks import Bbox
from pagefarm_core.pdf.triage.ink import FAINTEST_INK
from pagefarm_workers.page.pictures import picture_url

_INK_SHARE = 0.0002  # more than specks or a page number, less than a word or two


@dataclass(frozen=True)
class ImageSize:
    """How large a model wants a page: a longest side, or else a resolution."""

    longest_side: int | None = None
    dpi: float = 192
    max_pixels: int = 8192 * 8192
    grid: int = 1
    """Each side is a multiple of this."""

    def pixels(self, width: float, height: float) -> tuple[int, int]:
        """For a page of that many points."""
        scale = self.longest_side / max(width, height) if self.longest_side else self.dpi / 72
        scale = min(scale, (self.max_pixels / (width * height)) ** 0.5)
        cells = [max(1, round(side * scale / self.grid)) for side in (width, height)]
        while cells[0] * cells[1] * self.grid**2 > self.max_pixels:
            cells[cells.index(max(cells))] -= 1
        return cells[0] * self.grid, cells[1] * self.grid

    def __str__(self) -> str:
        return f"{self.longest_side} px" if self.longest_side else f"{self.dpi:g} dpi"


def data_url(image: Image.Image) -> str:
    """A PNG, as models are trained on. Compression is light, since this runs for each page."""
    if image.mode == "RGB":
        red, green, blue = image.split()
        if not any(ImageChops.difference(red, other).getbbox() for other in (green, blue)):
            image = red
    return picture_url(image, "png", compress_level=1, compress_type=zlib.Z_RLE)


def compact_data_url(image: Image.Image) -> str:
    """For a host that limits the size of a request."""
    return picture_url(image, "jpeg", quality=90)


def figure_url(image: Image.Image, box: Bbox) -> str | None:
    edges = [round(edge * side) for edge, side in zip(box, image.size * 2, strict=True)]
    left, top, right, bottom = edges
    if right - left < 2 or bottom - top < 2:
        return None
    return picture_url(image.crop((left, top, right, bottom)), "jpeg", quality=90)


def has_ink(image: Image.Image) -> bool:
    shades = image.convert("L").histogram()
    paper = shades.index(max(shades))
    ink = sum(count for shade, count in enumerate(shades) if abs(shade - paper) > FAINTEST_INK)
    return ink > _INK_SHARE * image.width * image.height


def sample_page(size: tuple[int, int]) -> Image.Image:
    image = Image.new("RGB", size, "white")
    font = ImageFont.load_default(size[0] / 20)
    ImageDraw.Draw(image).text((size[0] / 8, size[1] / 8), "This is a test page.", "black", font)
    return image
