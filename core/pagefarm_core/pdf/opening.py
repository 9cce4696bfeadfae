"""Opens a PDF, as it is where it is sound and as a repaired copy where it is not."""

import os
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.errors import DocumentError, Notice
from pagefarm_core.pdf.file_type import OBJECT_HEADER, header_offset
from pagefarm_core.pdf.layers import write_with_layers_pinned
from pagefarm_core.pdf.repair.rebuild import rebuild
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.structure import Locked
from pagefarm_core.refusals import check_page_count, damaged
from pagefarm_core.settings.limits import Limits

_FAULTS = {
    "junk_before_header": "other data comes before its header",
    "missing_end": "its end is missing",
    "broken_index": "its index of objects is broken",
    "wrong_page_count": "its page count is wrong",
    "page_tree_lost": "its list of pages is lost",
}
_TAIL_BYTES = 64 * 1024


def open_pdf(
    path: Path, name: str, limits: Limits, scratch: Path, distrust_index: bool = False
) -> Source:
    """Opens a PDF whose pages are to be copied. Any copy of the file goes to `scratch`."""
    source = open_whole(path, name, limits, scratch, distrust_index=distrust_index)
    copy = scratch / "layers.pdf"
    try:
        is_pinned = write_with_layers_pinned(source, copy)
    except BaseException:
        source.close()
        raise
    if not is_pinned:
        return source
    with source:
        if not (pinned := _try_open(copy, name, limits, None)):
            raise damaged(name, "its hidden layers can't be kept hidden")
        pinned.faults = source.faults
        return pinned


def open_whole(
    path: Path,
    name: str,
    limits: Limits,
    scratch: Path,
    password: str | None = None,
    distrust_index: bool = False,
) -> Source:
    """Opens a PDF only to look at it. A repaired copy goes to the folder `scratch`."""
    faults = ["junk_before_header"] if header_offset(path) else []
    if not _ends_properly(path):
        faults.append("missing_end")
    source = _try_open(path, name, limits, password)
    if source:
        faults += _check_structure(source, name, limits)
        # A sound file that pypdf can't parse is read with pdfium alone.
        if not faults and not (distrust_index and source.structure):
            return source
        source.close()
    faults = faults or ["broken_index"]
    copy = scratch / "repaired.pdf"
    try:
        rebuild(path, copy, faults, password, limits.max_pages + 1)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # pypdf meets damage with errors of many types
        if source and source.page_count and "missing_end" not in faults:
            source = Source(path, password)  # as pdfium has repaired it
            source.faults = faults
            return source
        if isinstance(error, Locked):
            raise _locked(name, password) from None
        raise damaged(name, f"{_describe(faults)}, and no page can be found in it") from error
    return _open_repaired(copy, name, limits, password, faults)


def repair_notices(source: Source, name: str) -> list[Notice]:
    if not source.faults:
        return []
    notices = [Notice(code="repaired", message=f"{name} was repaired: {_describe(source.faults)}.")]
    if "page_tree_lost" in source.faults:
        notices.append(
            Notice(
                code="truncated_document",
                message=f"Pages of {name} may be missing or out of order: "
                f"{source.page_count} were found, but not the list of them.",
                remedy="Download or export it again.",
            )
        )
    return notices


def _ends_properly(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        _, marker, rest = file.read().rpartition(b"%%EOF")
    return bool(marker) and not OBJECT_HEADER.search(rest)


def _try_open(path: Path, name: str, limits: Limits, password: str | None) -> Source | None:
    try:
        source = Source(path, password)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pdfium.FPDF_ERR_PASSWORD:
            raise _locked(name, password) from None
        if error.err_code == pdfium.FPDF_ERR_SECURITY:
            raise DocumentError(
                "unsupported_encryption",
                f"{name} is protected by a certificate or by rights management.",
                "Save an unprotected copy with a program that can open it.",
            ) from None
        return None
    source.read_structure(limits.max_pages + 1)
    return source


def _check_structure(source: Source, name: str, limits: Limits) -> list[str]:
    pages = source.page_objects
    try:
        check_page_count(name, len(pages) if source.structure else source.page_count, limits)
    except DocumentError:
        source.close()
        raise
    wrong_offsets = source.structure and source.structure.reader.wrong_offsets
    index_loaded = pdfium.FPDF_DocumentHasValidCrossReferenceTable(source.document(0))
    if wrong_offsets or not index_loaded or not all(pages):
        return ["broken_index"]
    if not source.page_count or (source.structure and len(pages) != source.page_count):
        return ["wrong_page_count"]
    return []


def _open_repaired(
    copy: Path, name: str, limits: Limits, password: str | None, faults: list[str]
) -> Source:
    source = _try_open(copy, name, limits, password)
    if source:
        sound = source.structure and not _check_structure(source, name, limits)
        numbers = range(1, source.page_count + 1)
        if sound and any(source.loss(number) in (None, "font", "picture") for number in numbers):
            return source
        source.close()
    raise damaged(name, f"{_describe(faults)}, and the content of all its pages is lost")


def _locked(name: str, password: str | None) -> DocumentError:
    if password:
        return DocumentError(
            "wrong_password", f"The password given doesn't open {name}.", "Check the password."
        )
    return DocumentError(
        "password_required",
        f"{name} is protected by a password.",
        "Give it with --password, --password-file or the upload's `password` field.",
    )


def _describe(faults: list[str]) -> str:
    return " and ".join(_FAULTS[fault] for fault in faults if fault in _FAULTS)
