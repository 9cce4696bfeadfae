"""File names come from users. They stay text, whatever they hold."""

import hashlib
import os
import re
import secrets
from pathlib import Path
from typing import Literal

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(?i)\A(?=(?:CON|PRN|AUX|NUL|COM[0-9¹²³]|LPT[0-9¹²³]) *(?:\.|\Z))")
_MAX_PART_BYTES = 240  # file systems allow 255; the rest is room for a suffix
TextType = Literal["txt", "md", "csv", "html", "eml"]
_TEXT_TYPES: dict[str, TextType] = {
    **dict.fromkeys([".txt"], "txt"),
    **dict.fromkeys([".md", ".markdown"], "md"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".eml", ".mht", ".mhtml"], "eml"),
}
DOCUMENT_SUFFIXES = (
    *(".pdf", ".docx", ".docm", ".pptx", ".pptm", ".ppsx", ".xlsx", ".xlsm"),
    *(".doc", ".ppt", ".pps", ".xls", ".odt", ".odp", ".ods", ".rtf", ".epub", ".msg", ".zip"),
    *_TEXT_TYPES,
    *(".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff", ".gif"),
    *(".jp2", ".j2k", ".jpf", ".jpx", ".avif", ".heic", ".heif"),
)
_LOCK_FILE = re.compile(r"(?i)(\A|/)~\$[^/]*\.(doc|pp[ts]|xls|rtf)[xm]?\Z")  # of Office
ACCEPTED_TYPES = (
    "PDF, Word, PowerPoint, Excel, OpenDocument, RTF, EPUB, HTML, Markdown, text, CSV, EML, MSG, "
    "zip, PNG, JPEG, TIFF, WebP, BMP, GIF, JPEG 2000, AVIF or HEIC"
)


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey, or undecodable bytes."""
    return _CONTROLS.sub("\ufffd", text)


def safe_path(name: str) -> str:
    """A relative path that stays below the folder it is joined to."""
    parts = [_CONTROLS.sub("_", part) for part in re.split(r"[/\\]", name)]
    kept = [_shortened(part) for part in parts if part not in ("", ".", "..")]
    return "/".join(map(_for_windows, kept) if os.name == "nt" else kept) or "document"


def portable_path(name: str) -> str:
    """A safe path for a zip, which may be unpacked on any system."""
    return "/".join(map(_for_windows, safe_path(name).split("/")))


def _for_windows(part: str) -> str:
    return _WINDOWS_DEVICE.sub("_", _NOT_ON_WINDOWS.sub("_", part))


def _shortened(part: str) -> str:
    raw = part.encode()
    if len(raw) <= _MAX_PART_BYTES:
        return part
    return f"{raw[: _MAX_PART_BYTES - 9].decode(errors='ignore')}-{digest(part)[:8]}"


def digest(*parts: str) -> str:
    """A short name for the parts together, the same on every machine."""
    framed = "".join(f"{len(part)}:{part}" for part in parts)
    return hashlib.sha256(framed.encode(errors="backslashreplace")).hexdigest()[:24]


def member_origin(container_origin: str, name: str) -> str:
    return digest(container_origin, name)


def new_token() -> str:
    return secrets.token_hex(8)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def suffix_of(name: str) -> str:
    """In lower case, and without the number that tells apart equal names, as in `a.md-2`."""
    found = re.search(r"(\.\w+)(-\d+)?\Z", name)
    return found[1].lower() if found else ""


def text_type(name: str) -> TextType | None:
    """The text formats have no signature, so their names tell them apart."""
    return _TEXT_TYPES.get(suffix_of(name))


def is_named_like_a_document(name: str) -> bool:
    return name.lower().endswith(DOCUMENT_SUFFIXES) and not _LOCK_FILE.search(name)
