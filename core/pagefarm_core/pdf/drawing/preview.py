"""A picture of one page of a source, as the engines saw it. For a child process."""

import tempfile
from contextlib import closing
from pathlib import Path

import pypdfium2

from pagefarm_core.errors import DocumentError, NotFound
from pagefarm_core.pdf.drawing.render import render_page
from pagefarm_core.pdf.file_type import detect_type
from pagefarm_core.pdf.images.frames import ImageFile
from pagefarm_core.pdf.images.pages import write_image_pdf
from pagefarm_core.pdf.opening import open_whole
from pagefarm_core.pdf.source import Source
from pagefarm_core.settings.limits import Limits

_MAX_PIXELS = 12_000_000
_LONGEST_JPEG_SIDE = 65_000
_QUALITY = 85


def make_drawable(source: Path, name: str, limits: Limits) -> None:
    """Replaces a damaged PDF by its repaired copy, so that each page needn't pay for the repair."""
    if detect_type(source, name) != "pdf":
        return
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        with open_whole(source, name, limits, Path(scratch)) as pdf:
            opened = pdf.path
        opened.replace(source)


def draw_page(source: Path, name: str, limits: Limits, page: int, width: int, target: Path) -> None:
    """Writes page `page`, from 1, as a JPEG that is `width` pixels wide, or less if it is tall."""
    kind = detect_type(source, name)
    if kind == "pdf":
        _draw(source, name, page, width, target)
        return
    if kind != "image":
        raise DocumentError(
            "no_page_image",
            f"{name} is neither a PDF nor an image, so its pages are read but not drawn.",
            "Open it in its own program, or convert a PDF of it to see its pages here.",
        )
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        converted = Path(scratch, "image.pdf")
        with ImageFile(source, name, limits) as image:
            write_image_pdf(image, {page}, converted)
        _draw(converted, name, page, width, target, is_picture=True)


def _draw(
    path: Path, name: str, number: int, width: int, target: Path, is_picture: bool = False
) -> None:
    with Source(path) as pdf:
        if number > pdf.page_count:
            raise NotFound(
                "page_not_found",
                f"{name} has no page {number}.",
                f"Ask for a page from 1 to {pdf.page_count}.",
            )
        try:
            with closing(pdf.document()[number - 1]) as page:
                if is_picture and not any(page.get_objects()):
                    raise _not_drawn(name, number, "its image data is cut off or broken")
                scale = min(width / page.get_width(), _LONGEST_JPEG_SIDE / page.get_height())
                # pdfium rounds up, so an exact scale can give one pixel more.
                picture = render_page(page, 72 * scale * (1 - 1e-9), _MAX_PIXELS)
        except pypdfium2.PdfiumError as error:
            raise _not_drawn(name, number, "it is damaged") from error
    picture.save(target, "JPEG", quality=_QUALITY)


def _not_drawn(name: str, page: int, cause: str) -> DocumentError:
    return DocumentError(
        "page_not_drawn",
        f"Page {page} of {name} can't be drawn: {cause}.",
        "Open the source in a viewer of your own.",
    )
