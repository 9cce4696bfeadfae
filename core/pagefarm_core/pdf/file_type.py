"""What a file is, from its content."""

import re
from pathlib import Path
from typing import Literal

from pagefarm_core.errors import DocumentError

HEAD_BYTES = 1024**2
"""How much junk may come before a PDF's header."""

_PDF_HEADER = re.compile(rb"%PDF-[0-9]")
_FIRST_OBJECT = re.compile(rb"[0-9]\s+[0-9]+\s+obj")
_IMAGE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM.{12}[\x0c-\x7c]\0\0\0", re.DOTALL
)
# These may hold a whole PDF, which must not pass for the file itself.
_CONTAINERS = {
    rb"PK\x03\x04.*word/": "a Word document",
    rb"PK\x03\x04.*xl/": "an Excel workbook",
    rb"PK\x03\x04.*ppt/": "a PowerPoint presentation",
    rb"PK\x03\x04.{26}mimetypeapplication/epub": "an EPUB book",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd.oasis": "an OpenDocument file",
    rb"PK(\x03\x04|\x05\x06)": "a zip archive",
    rb"\xd0\xcf\x11\xe0": "an old Word, Excel or PowerPoint file",
    rb"\x1f\x8b|7z\xbc\xaf|Rar!|\xfd7zXZ|BZh[1-9]|.{257}ustar": "an archive",
}
_OTHERS = {
    rb"GIF8[79]a": "a GIF image",
    rb"....ftyp(hei|hev|mif1|avif)": "a HEIC or AVIF image",
    rb"\0\0\0\x0cjP  ": "a JPEG 2000 image",
    rb"AT&TFORM": "a DjVu document",
    rb"%!PS": "a PostScript file",
    rb"\{\\rtf": "an RTF document",
    rb"version https://git-lfs": "a Git LFS pointer, not the file that it stands for",
    rb"(?i).{0,512}<(!doctype html|html|head|body)": "an HTML page",
    rb".{0,512}<svg": "an SVG drawing",
    rb"(\xef\xbb\xbf)?\s*<\?xml": "an XML file",
    rb"[^\0-\x08\x0e-\x1f]+\Z": "plain text",
}


def detect_type(source: Path, name: str) -> Literal["pdf", "image"]:
    head = _read_head(source)
    if not head:
        raise DocumentError("empty_file", f"{name} is empty (0 bytes).", "Copy or upload it again.")
    if _IMAGE.match(head):
        return "image"
    likeness = _likeness(head, _CONTAINERS)
    header = _PDF_HEADER.search(head)
    if (
        header
        and not likeness
        and (header.start() == 0 or _FIRST_OBJECT.search(head, header.end()))
    ):
        return "pdf"
    likeness = likeness or _likeness(head, _OTHERS)
    raise DocumentError(
        "unsupported_type",
        f"{name} is not a PDF or a supported image"
        + (f": it looks like {likeness}." if likeness else "."),
        "Give a PDF, PNG, JPEG, WebP, BMP or TIFF file.",
    )


def header_offset(source: Path) -> int:
    """How many bytes come before the header of a PDF."""
    header = _PDF_HEADER.search(_read_head(source))
    return header.start() if header else 0


def _read_head(source: Path) -> bytes:
    with source.open("rb") as file:
        return file.read(HEAD_BYTES)


def _likeness(head: bytes, signatures: dict[bytes, str]) -> str | None:
    matches = (kind for pattern, kind in signatures.items() if re.match(pattern, head, re.DOTALL))
    return next(matches, None)
