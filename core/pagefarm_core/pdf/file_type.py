"""What a file is, from its content; for text, from its name too."""

import re
from pathlib import Path
from typing import Literal

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.names import ACCEPTED_TYPES, DOCUMENT_SUFFIXES, suffix_of, text_type
from pagefarm_core.model.plan import FileType
from pagefarm_core.office.compound import compound_type
from pagefarm_core.office.package import zipped_type

HEAD_BYTES = 1024**2
"""How much junk may come before a PDF's header."""

_HEADER_BYTES = 16 * 1024  # enough for a mail's fields
_PDF_HEADER = re.compile(rb"%PDF-[0-9]")
OBJECT_HEADER = re.compile(rb"[0-9]\s+[0-9]+\s+obj")
_IMAGE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM.{12}[\x0c-\x7c]\0\0\0|GIF8[79]a"
    rb"|\0\0\0\x0cjP  |\xff\x4f\xff\x51"  # JPEG 2000, and its bare codestream
    rb"|....ftyp(hei[cxms]|hev[cxms]|mif1|msf1|avi[fs])",
    re.DOTALL,
)
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_RTF = re.compile(rb"(\xef\xbb\xbf)?\s*\{\\rtf")
# Text in UTF-16 or UTF-32.
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|([^\0]\0){8}|(\0[^\0]){8}")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY_CONTROLS = 0.03  # of the bytes of a text; compressed data has a tenth
_HTML = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*<(.{0,512}<)?(!doctype html|html|head|body|table)\b")
_MAIL = re.compile(rb"(?i)([\w-]+:.*\n([ \t].*\n)*)*?(mime-version|message-id|received):")
# These may hold a whole PDF, which must not pass for the file itself.
_CONTAINERS = {
    rb"PK(\x03\x04|\x05\x06)": "another program's package",
    rb"\xd0\xcf\x11\xe0": "another program's compound file",
    rb"\x1f\x8b|7z\xbc\xaf|Rar!|\xfd7zXZ|BZh[1-9]|.{257}ustar": "an archive",
}
_OTHERS = {
    rb"AT&TFORM": "a DjVu document",
    rb"%!PS": "a PostScript file",
    rb"version https://git-lfs": "a Git LFS pointer, not the file that it stands for",
    rb"(?i).{0,512}<(!doctype html|html|head|body)": "an HTML page",
    rb".{0,512}<svg": "an SVG drawing",
    rb"(\xef\xbb\xbf)?\s*<\?xml": "an XML file",
    rb"[^\0-\x08\x0e-\x1f]+\Z": "plain text",
}


def detect_type(source: Path, name: str) -> FileType | Literal["image"]:
    head = _read_head(source)
    if not head:
        raise DocumentError("empty_file", f"{name} is empty (0 bytes).", "Copy or upload it again.")
    if _IMAGE.match(head):
        return "image"
    if head.startswith(_ZIP) and (kind := zipped_type(source, name)):
        return kind
    if head.startswith(_COMPOUND_FILE) and (kind := compound_type(source, name)):
        return kind
    if _RTF.match(head):
        return "rtf"
    if _is_text(head) and not _PDF_HEADER.match(head) and (kind := _type_of_text(head, name)):
        return kind
    likeness = _likeness(head, _CONTAINERS)
    header = _PDF_HEADER.search(head)
    if (
        header
        and not likeness
        and (header.start() == 0 or OBJECT_HEADER.search(head, header.end()))
    ):
        return "pdf"
    likeness = likeness or _likeness(head, _OTHERS)
    raise DocumentError(
        "unsupported_type",
        f"{name} is of no type that Pagefarm reads"
        + (f": it looks like {likeness}." if likeness else "."),
        "If it is a document, end its name in .txt, .md or .csv."
        if likeness == "plain text"
        else f"Give a file of one of these types: {ACCEPTED_TYPES}.",
    )


def header_offset(source: Path) -> int:
    """How many bytes come before the header of a PDF."""
    header = _PDF_HEADER.search(_read_head(source))
    return header.start() if header else 0


def _is_text(head: bytes) -> bool:
    start = head[:_HEADER_BYTES]
    controls = len(_CONTROL.findall(start.rstrip(b"\0") or start))
    return bool(_WIDE_TEXT.match(head)) or controls <= 1 + _STRAY_CONTROLS * len(start)


def _type_of_text(head: bytes, name: str) -> FileType | None:
    """Under the name of another type, a web page is likely the error page of a download."""
    suffix = suffix_of(name)
    if head.startswith(b"version https://git-lfs"):
        return None
    if kind := text_type(name):
        return kind
    # Many programs export a web page, a mail or separated values as `.doc` or `.xls`.
    if suffix in (".doc", ".xls", ".msg") or suffix not in DOCUMENT_SUFFIXES:
        if _HTML.match(head):
            return "html"
        if _MAIL.match(head[:_HEADER_BYTES]):
            return "eml"
    return "csv" if suffix == ".xls" and b"\t" in head and not head.startswith(b"<") else None


def _read_head(source: Path) -> bytes:
    with source.open("rb") as file:
        return file.read(HEAD_BYTES)


def _likeness(head: bytes, signatures: dict[bytes, str]) -> str | None:
    matches = (kind for pattern, kind in signatures.items() if re.match(pattern, head, re.DOTALL))
    return next(matches, None)
