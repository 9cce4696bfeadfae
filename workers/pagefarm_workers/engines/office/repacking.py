"""A copy of an Office file in memory, in the form that the readers accept."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from io import BytesIO

from PIL import Image

from pagefarm_core.office.memory import RECORDING
from pagefarm_core.office.package import Package

_CONTENT_TYPES = "[Content_Types].xml"
_PLAIN = b"application/vnd.openxmlformats-officedocument.%b.main+xml"
# Templates, slide shows and files with macros differ from plain files in their content type alone.
_VARIANTS = {
    rb"(ms-word|wordprocessingml)": _PLAIN % b"wordprocessingml.document",
    rb"(ms-powerpoint|presentationml)": _PLAIN % b"presentationml.presentation",
}
_BITMAP = re.compile(r"(?i)/media/.*\.(png|jpe?g|gif|bmp|tiff?)\Z")


def repacked(package: Package, replaced: Mapping[str, bytes] = {}) -> BytesIO:
    """Film and sound are emptied, since the readers would hold them in memory for nothing."""
    content_types = package.archive.read(_CONTENT_TYPES)
    for program, plain in _VARIANTS.items():
        pattern = rb"application/vnd\.[\w.-]*%b\.[\w.]+\.main\+xml" % program
        content_types = re.sub(pattern, plain, content_types)
    replaced = {**replaced, _CONTENT_TYPES: content_types}
    copy = BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for part in sorted(package.parts):
            archive.writestr(part, replaced.get(part) or _content(package, part))
    copy.seek(0)
    return copy


def damaged_pictures(package: Package) -> list[str]:
    """The readers would leave these out with no word."""
    damaged = []
    for part in sorted(filter(_BITMAP.search, package.parts)):
        try:
            Image.open(BytesIO(_content(package, part))).verify()
        except Exception:  # each of Pillow's decoders fails in its own way
            damaged.append(part)
    return damaged


def _content(package: Package, part: str) -> bytes:
    try:
        return b"" if RECORDING.search(part) else package.archive.read(part)
    except (zipfile.BadZipFile, zlib.error):
        if _BITMAP.search(part):
            return b""
        raise
