"""An image file as a PDF, without loss: JPEG data is kept as it is, and the rest is deflated."""

import math
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from pagefarm_core.pdf.images.compact import COLOUR_SPACES, compact_picture, picture_entries
from pagefarm_core.pdf.images.frames import ImageFile
from pagefarm_core.pdf.repair.object_writer import ObjectWriter
from pagefarm_core.pdf.repair.rebuild import LOST_KEY
from pagefarm_core.pdf.writing.output import Output
from pagefarm_core.process.child_main import report_progress

_STRIP_PIXELS = 4_000_000
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
# For each EXIF orientation, the matrix that stands the picture upright in the unit square.
_UPRIGHT = {
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}


def write_image_pdf(
    image: ImageFile, wanted: set[int], target: Path, compact: bool = False
) -> None:
    """A page that isn't wanted, or can't be decoded, is left empty and marked as lost.

    `compact` spends time and memory on a smaller file with the same pixels.
    """
    with target.open("w+b") as file:
        output = Output(file, range(1, len(image.frames) + 1))
        for number in output.pages:
            entries = f"/MediaBox[0 0 612 792]{LOST_KEY} true"
            if number in wanted:
                report_progress(number)
                if (frame := _decode(image, number)) is not None:
                    entries = _add_picture(output.writer, frame, image.path, compact)
            output.add_page(number, entries)
        output.finish()


def page_size(pixels: tuple[int, int], dpi: tuple[float, float] | None) -> tuple[float, float]:
    """The size in points. 72 and 96 dpi are ignored: cameras and editors write them by default."""
    width, height = pixels
    x_dpi, y_dpi = (float(value) for value in dpi or (0, 0))
    stated = all(math.isfinite(value) and 50 <= value <= 2400 for value in (x_dpi, y_dpi))
    if not (stated and max(x_dpi, y_dpi) >= 99 and 1 <= min(width / x_dpi, height / y_dpi) <= 40):
        x_dpi = y_dpi = min(max(min(width, height) / 8.5, 100), 300)
    return max(width * 72 / x_dpi, 3), max(height * 72 / y_dpi, 3)


def _decode(image: ImageFile, number: int) -> Image.Image | None:
    try:
        frame = image.frame(number)
        frame.load()
    except MemoryError:
        raise
    except Exception:  # each of Pillow's decoders fails in its own way
        return None
    return frame


def _add_picture(writer: ObjectWriter, frame: Image.Image, path: Path, compact: bool) -> str:
    """Writes the picture, and returns the dictionary entries of a page that shows it."""
    picture = writer.add_stream(*_coded(frame, path, compact))
    width, height = page_size(frame.size, frame.info.get("dpi"))
    orientation = _orientation(frame)
    if orientation >= 5:
        width, height = height, width
    upright = _UPRIGHT.get(orientation, "1 0 0 1 0 0")
    drawing = f"{width:.3f} 0 0 {height:.3f} 0 0 cm {upright} cm /Scan Do"
    return (
        f"/MediaBox[0 0 {width:.3f} {height:.3f}]/Resources<</XObject<</Scan {picture} 0 R>>>>"
        f"/Contents {writer.add_stream('', [drawing.encode()])} 0 R"
    )


def _coded(frame: Image.Image, path: Path, compact: bool) -> tuple[str, Iterable[bytes]]:
    """The entries and the data of its stream."""
    if frame.format in ("JPEG", "MPO") and frame.mode in COLOUR_SPACES:
        return picture_entries(frame.size, frame.mode, "/DCTDecode"), [path.read_bytes()]
    mode = _stored_mode(frame)
    strips = _flat_strips(frame, mode)
    if not compact:
        return picture_entries(frame.size, mode, "/FlateDecode"), _deflate(strips, mode)
    whole, top = Image.new(mode, frame.size), 0
    for strip in strips:
        whole.paste(strip, (0, top))
        top += strip.height
    entries, data = compact_picture(whole)
    return entries, [data]


def _orientation(frame: Image.Image) -> int:
    if frame.format == "TIFF":  # Pillow has turned it already
        return 1
    try:
        orientation = frame.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # broken EXIF data doesn't spoil the picture
        return 1
    return int(orientation) if orientation in _UPRIGHT else 1


def _stored_mode(frame: Image.Image) -> str:
    if frame.mode == "1" and not frame.has_transparency_data:
        return "1"
    if frame.mode in ("L", "P") and not frame.has_transparency_data:
        shades = {
            shade for strip in _strips(frame) for _, shade in strip.convert("RGB").getcolors() or []
        }
        if shades <= {(0, 0, 0), (255, 255, 255)}:
            return "1"
    return "L" if frame.mode in ("1", "L", "LA", *_DEEP_MODES) else "RGB"


def _strips(frame: Image.Image) -> Iterator[Image.Image]:
    """Converting a strip at a time keeps a second copy of a huge frame out of memory."""
    rows = max(1, _STRIP_PIXELS // frame.width)
    for top in range(0, frame.height, rows):
        yield frame.crop((0, top, frame.width, min(top + rows, frame.height)))


def _flat_strips(frame: Image.Image, mode: str) -> Iterator[Image.Image]:
    """Strips of at most 8 bits a channel, with no transparency."""
    if frame.mode in _DEEP_MODES:
        # Scanners put 10, 12 or 14 bits in 16, so the brightest value counts as white.
        white = max(float(np.nanmax(np.asarray(strip))) for strip in _strips(frame)) or 1
        for strip in _strips(frame):
            levels = np.nan_to_num(np.asarray(strip, np.float32)) * (255 / white)
            yield Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    elif frame.has_transparency_data:
        # White letters on a transparent ground would vanish on white, so they go on black.
        greys = (_on_paper(strip, "white").convert("L") for strip in _strips(frame))
        darkest = min(np.asarray(grey).min() for grey in greys)
        for strip in _strips(frame):
            yield _on_paper(strip, "white" if darkest < 224 else "black").convert(mode)
    else:
        yield from (strip.convert(mode, dither=Image.Dither.NONE) for strip in _strips(frame))


def _on_paper(strip: Image.Image, colour: str) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", strip.size, colour), strip.convert("RGBA"))


def _deflate(strips: Iterator[Image.Image], mode: str) -> Iterator[bytes]:
    packer = zlib.compressobj(6 if mode == "1" else 1)
    for strip in strips:
        yield packer.compress(strip.tobytes())
    yield packer.flush()
