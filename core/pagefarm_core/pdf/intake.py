"""The quick check of a source, before a job is accepted."""

import mmap
import re
import tempfile
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium
from pydantic import BaseModel

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.plan import CONTAINER_TYPES
from pagefarm_core.office.planning import describe
from pagefarm_core.pdf.file_type import detect_type
from pagefarm_core.pdf.images.frames import ImageFile
from pagefarm_core.pdf.opening import open_whole
from pagefarm_core.pdf.source import Source
from pagefarm_core.process.child_main import report_progress
from pagefarm_core.refusals import damaged
from pagefarm_core.settings.limits import Limits

_FILE_ID = re.compile(rb"(/ID\s*\[.*<[0-9A-Fa-f]+>\s*\])", re.DOTALL)
_ENCRYPTION = re.compile(
    rb" 0 obj\r\n(<<(?:/(?:CF|EncryptMetadata).{0,500}?)?/Filter/Standard.{0,4000}?>>)\r\nendobj",
    re.DOTALL,
)
_TRAILER_BYTES = 4096


class SourceInfo(BaseModel):
    pages: int
    is_container: bool = False
    decrypted: bool = False
    """Whether a decrypted copy was written, which then takes the source's place."""


def inspect_source(
    source: Path,
    name: str,
    limits: Limits,
    password: str | None = None,
    decrypted: Path | None = None,
) -> SourceInfo:
    """Raises a `DocumentError` for a file that can't be converted. `name` is for its message."""
    report_progress(0)
    kind = detect_type(source, name)
    if kind == "image":
        with ImageFile(source, name, limits) as image:
            return SourceInfo(pages=len(image.frames))
    if kind != "pdf":
        outline, _ = describe(source, name, kind, limits)
        return SourceInfo(pages=outline.pages, is_container=kind in CONTAINER_TYPES)
    with tempfile.TemporaryDirectory(prefix="pagefarm-") as scratch:
        try:
            with open_whole(source, name, limits, Path(scratch)) as pdf:
                return SourceInfo(pages=pdf.page_count)
        except DocumentError as error:
            if error.code != "password_required" or not password:
                raise
        with open_whole(source, name, limits, Path(scratch), password) as pdf:
            if decrypted:
                _write_decrypted(pdf, name, decrypted)
            return SourceInfo(pages=pdf.page_count, decrypted=decrypted is not None)


def _write_decrypted(pdf: Source, name: str, target: Path) -> None:
    with target.open("w+b") as file:
        try:
            pdf.document().save(file, flags=pdfium.FPDF_REMOVE_SECURITY)
        except pypdfium2.PdfiumError as error:
            raise damaged(name, "it can't be decrypted") from error
        file.flush()
        with mmap.mmap(file.fileno(), 0) as data:
            # pdfium draws a random file ID, but equal sources must give equal copies to be reused.
            _blank_out(data, _FILE_ID.search(data, max(0, len(data) - _TRAILER_BYTES)), b"")
            # It also keeps the encryption dictionary, from which the password could be guessed.
            _blank_out(data, _ENCRYPTION.search(data), b"null")


def _blank_out(data: mmap.mmap, match: re.Match[bytes] | None, filler: bytes) -> None:
    if match:
        data[match.start(1) : match.end(1)] = filler.ljust(len(match[1]))
