"""Reads the writing in an Office file's picture by OCR, such as a pasted scan or a screenshot."""

import numpy as np
from PIL import Image, ImageOps, ImageStat

from pagefarm_core.errors import EngineBroken
from pagefarm_core.model.blocks import Block, Figure, Heading, Margin, Note, Paragraph, Span
from pagefarm_core.model.options import JobOptions
from pagefarm_workers.engines.lite.ocr.pixels.ink import Raster
from pagefarm_workers.engines.office.pictures import Writing
from pagefarm_workers.engines.spot_ocr import SpotOcr
from pagefarm_workers.layout.blocks import blocks_of
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.geometry import Pixels
from pagefarm_workers.page.glyphs.painting.pictured_writing import is_writing

_FEWEST_LETTERS = 8
_MORE_THAN_A_LOGO = 40  # letters
_LOOKING_SIDES = (1600, 700, 300)  # pixels, so that letters of any size are found at one of them
_READING_SIDE = 2400  # pixels
_MOST_PIXELS = 16_000_000
_MARGIN = 24  # pixels of paper around the picture, whose writing may touch its edge
_DARK = 110  # the gray, from 0 to 255, below which the paper is dark and the writing light
_POINTS_PER_PIXEL = 0.36


def writing_in(
    image: Image.Image, is_decoration: bool, ocr: SpotOcr, options: JobOptions
) -> Writing:
    """`ocr` loads its models for the first picture that looks like writing."""
    gray = _dark_on_light(image)
    fewest = _MORE_THAN_A_LOGO if is_decoration else _FEWEST_LETTERS
    zooms = dict.fromkeys(min(side / max(gray.size), 1) for side in _LOOKING_SIDES)
    if not any(is_writing(_resized(gray, zoom), fewest) for zoom in zooms):
        return Writing([])
    usual = min(_READING_SIDE / max(gray.size), 1)
    try:
        scan = options.ocr != "never" and ocr.for_page(options.languages, set()).sure_scan(
            lambda zoom: Raster(_resized(gray, zoom * usual))
        )
    except EngineBroken:  # the file's own text is still worth having
        scan = None
    if not scan:
        return Writing([], is_unread=True)
    page = scan.as_page(_POINTS_PER_PIXEL * scan.frame.width)
    blocks = map(_as_body, blocks_of(lay_out(page, False), page, None))
    return Writing([block for block in blocks if block])


def _dark_on_light(image: Image.Image) -> Image.Image:
    gray = image.convert("L")
    if image.mode == "RGBA":
        gray = Image.composite(gray, Image.new("L", image.size, "white"), image.getchannel("A"))
    return ImageOps.invert(gray) if _paper(gray) < _DARK else gray


def _paper(gray: Image.Image) -> int:
    return ImageStat.Stat(gray).median[0]


def _resized(gray: Image.Image, zoom: float) -> Pixels:
    zoom = min(zoom, (_MOST_PIXELS / (gray.width * gray.height)) ** 0.5)
    size = max(round(gray.width * zoom), 1), max(round(gray.height * zoom), 1)
    resized = gray.resize(size, Image.Resampling.BOX if zoom < 1 else Image.Resampling.BICUBIC)
    return np.array(ImageOps.expand(resized, _MARGIN, _paper(resized)))


def _as_body(block: Block) -> Block | None:
    """A picture's headings and margins are not those of the document."""
    if isinstance(block, Heading | Margin | Note | Paragraph):
        return Paragraph(block.spans, confidence=block.confidence, doubts=block.doubts)
    if isinstance(block, Figure):
        return Paragraph([Span(block.text)]) if block.text else None
    return block
