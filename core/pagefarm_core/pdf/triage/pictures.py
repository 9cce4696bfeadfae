"""What a picture's stored data tells, at less cost than drawing its page."""

import io
import math
import re
import struct

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from PIL import Image

from pagefarm_core.pdf.triage.ink import THUMBNAIL_PIXELS, has_ink, writing_cells

_FAX_CODECS = {"CCITTFaxDecode", "JBIG2Decode"}
_INKED_FAX_BYTES = 12_000
_SCANNER_CODECS = {*_FAX_CODECS, "JPXDecode"}
_SPARSE_SCAN_BYTES = 3_000
_PREVIEW_SIDE = 200
_LOSSLESS_CODECS = {"FlateDecode", "LZWDecode"}
_INKED_LOSSLESS_BYTES_PER_PIXEL = 0.004  # a blank page of one bit a pixel takes a tenth of that
_TOP_SHARE = 0.22
_FRAME_HEADER = rb"\xff[\xc0-\xc2]..."
_BAD_JPEG = (OSError, ValueError, Image.DecompressionBombError)


def is_inked_fax(picture: pypdfium2.PdfImage) -> bool:
    """Judges by the data's size: black-and-white codecs shrink a blank page to almost nothing."""
    size = pdfium.FPDFImageObj_GetImageDataRaw(picture, None, 0)
    return size > _INKED_FAX_BYTES and not _FAX_CODECS.isdisjoint(picture.get_filters())


def is_inked_jpeg(picture: pypdfium2.PdfImage) -> bool:
    """Looks for ink in a fast decode at an eighth of the size. False means unknown."""
    try:
        with Image.open(io.BytesIO(_jpeg_data(picture)), formats=["JPEG"]) as jpeg:
            jpeg.draft("L", (_PREVIEW_SIDE, _PREVIEW_SIDE))
            return has_ink(np.asarray(jpeg.convert("L")), scanned=True)
    except _BAD_JPEG:
        return False


def is_in_a_scanners_codec(picture: pypdfium2.PdfImage) -> bool:
    """False too for one that is as small as a blank page."""
    size = pdfium.FPDFImageObj_GetImageDataRaw(picture, None, 0)
    return size > _SPARSE_SCAN_BYTES and not _SCANNER_CODECS.isdisjoint(picture.get_filters())


def is_inked_bitmap(picture: pypdfium2.PdfImage) -> bool:
    """Black and white in a general codec, with far more data than a blank page has."""
    if not _LOSSLESS_CODECS.issuperset(picture.get_filters() or [""]):
        return False
    size = pdfium.FPDFImageObj_GetImageDataRaw(picture, None, 0)
    least = _INKED_LOSSLESS_BYTES_PER_PIXEL * math.prod(picture.get_px_size())
    return bool(size > max(least, _INKED_FAX_BYTES) and picture.get_metadata().bits_per_pixel == 1)


def is_written_jpeg(picture: pypdfium2.PdfImage) -> bool:
    """Looks for writing at the top alone, which spares most of the decode. False means unknown."""
    width, height = picture.get_px_size()
    data = _jpeg_data(picture)
    size = re.escape(struct.pack(">HH", height & 0xFFFF, width & 0xFFFF))
    if not width * height or not (header := re.search(_FRAME_HEADER + size, data, re.DOTALL)):
        return False
    # With a lower height in its frame's header, the decoder stops there.
    top = io.BytesIO(data)
    top.seek(header.end() - 4)
    top.write(struct.pack(">H", math.ceil(_TOP_SHARE * (height & 0xFFFF))))
    try:
        with Image.open(top, formats=["JPEG"]) as jpeg:
            # The decoder only halves, so this gives about the scale of a page's thumbnail.
            scale = math.sqrt(THUMBNAIL_PIXELS / 2 / (width * height))
            jpeg.draft("L", (math.ceil(width * scale), 1))
            return bool(writing_cells(np.asarray(jpeg.convert("L"))).any())
    except _BAD_JPEG:
        return False


def is_unblended(picture: pypdfium2.PdfImage) -> bool:
    """Whether it is drawn with no clip or transparency."""
    return (
        not pdfium.FPDFPageObj_HasTransparency(picture)
        and pdfium.FPDFClipPath_CountPaths(pdfium.FPDFPageObj_GetClipPath(picture)) < 1
    )


def can_decode(picture: pypdfium2.PdfImage) -> bool:
    bitmap = pdfium.FPDFImageObj_GetBitmap(picture)
    if bitmap:
        pdfium.FPDFBitmap_Destroy(bitmap)
    return bool(bitmap)


def _jpeg_data(picture: pypdfium2.PdfImage) -> bytes:
    """Empty for a picture in another codec."""
    is_jpeg = picture.get_filters(skip_simple=True) == ["DCTDecode"]
    return bytes(picture.get_data(decode_simple=True)) if is_jpeg else b""
