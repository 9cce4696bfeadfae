"""The compound files of Office 97-2003 and Outlook: their type, their protection, their pages."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from olefile import OleFileIO

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.plan import OtherType
from pagefarm_core.office.package import encrypted
from pagefarm_core.refusals import damaged

_TYPES: dict[str, OtherType] = {  # by the name of a stream
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
    "__properties_version1.0": "msg",
}
_WORD_97 = 0xC0  # The versions below this are Word 6 and Word 95.
_WORD_IS_ENCRYPTED = 0x0100
_POWERPOINT_IS_ENCRYPTED = b"\xdf\xc4\xd1\xf3"
_DOCUMENT, _SLIDE_LIST, _SLIDE = 1000, 4080, 1011  # types of records in [MS-PPT]
# Types of records in [MS-XLS].
_START, _END, _PASSWORD, _SHEET = 0x809, 0x0A, 0x2F, 0x85
_ROW, _COLUMNS, _FILTERED, _COMMENT = 0x208, 0x7D, 0x9B, 0x1C


@dataclass
class BinarySheet:
    is_shown: bool
    has_cells: bool
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    """Both count from 1. What a filter or an outline has folded is not among them."""
    has_comments: bool = False


@contextmanager
def compound_file(path: Path, name: str) -> Iterator[OleFileIO]:
    try:
        with path.open("rb") as file, OleFileIO(file) as compound:
            yield compound
    except (OSError, ValueError, LookupError, OverflowError, struct.error) as error:
        raise damaged(name, "it is an Office or Outlook file that is cut off or broken") from error


def compound_type(path: Path, name: str) -> OtherType | None:
    """The new formats are compound files too when they are encrypted."""
    with compound_file(path, name) as file:
        if file.exists("EncryptedPackage"):
            raise encrypted(name)
        return next((kind for stream, kind in _TYPES.items() if file.exists(stream)), None)


def check_word_file(path: Path, name: str) -> None:
    with compound_file(path, name) as file:
        version, flags = struct.unpack("<2xH6xH", file.openstream("WordDocument").read(12))
    if flags & _WORD_IS_ENCRYPTED:
        raise encrypted(name)
    if version < _WORD_97:
        message = f"{name} is from Word 95 or earlier, which Pagefarm doesn't read."
        raise DocumentError("unsupported_type", message, "Save it as DOCX or PDF.")


def has_word_comments(path: Path, name: str) -> bool:
    with compound_file(path, name) as file:
        return any(file.openstream("WordDocument").read(0x60)[0x5C:])  # the length of their text


def slide_count(path: Path, name: str) -> int:
    with compound_file(path, name) as file:
        user = file.openstream("Current User").read(16) if file.exists("Current User") else b""
        if user[12:] == _POWERPOINT_IS_ENCRYPTED:
            raise encrypted(name)
        stream = memoryview(file.openstream("PowerPoint Document").read())
        document = _slide_records(stream, _DOCUMENT)[-1]  # A quick save appends a new one.
        return sum(len(_slide_records(x, _SLIDE)) for x in _slide_records(document, _SLIDE_LIST))


def binary_sheets(path: Path, name: str) -> list[BinarySheet]:
    with compound_file(path, name) as file:
        stream = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
        sheets = []
        for kind, body in _sheet_records(stream, 0):
            if kind == _PASSWORD:
                raise encrypted(name)
            if kind == _SHEET:
                offset, state, form = struct.unpack_from("<IBB", body)
                sheets.append(BinarySheet(is_shown=not state & 3, has_cells=not form))
                _note_hidden_lines(sheets[-1], _sheet_records(stream, offset))
        return sheets


def _slide_records(parent: memoryview, wanted: int) -> list[memoryview]:
    """Only instance 0 counts: the other lists of slides hold the masters and the notes."""
    found, at = [], 0
    while at + 8 <= len(parent):
        instance, kind, size = struct.unpack_from("<HHI", parent, at)
        if kind == wanted and not instance >> 4:
            found.append(parent[at + 8 : at + 8 + size])
        at += 8 + size
    return found


def _sheet_records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Yields those of the part that starts there. It raises if that part has no end."""
    depth = 0
    while True:
        kind, size = struct.unpack_from("<HH", stream, at)
        depth += (kind == _START) - (kind == _END)
        if depth <= 0:
            return
        if kind in (_PASSWORD, _SHEET, _ROW, _COLUMNS, _FILTERED, _COMMENT):
            yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size


def _note_hidden_lines(sheet: BinarySheet, records: Iterator[tuple[int, bytes]]) -> None:
    is_filtered = False
    for kind, body in records:
        is_filtered |= kind == _FILTERED
        sheet.has_comments |= kind == _COMMENT
        if kind == _ROW:
            row, flags = struct.unpack_from("<H10xH", body)
            if flags & 0x27 == 0x20:  # hidden, and at no level of an outline
                sheet.hidden_rows.add(row + 1)
        elif kind == _COLUMNS:
            first, last, width, flags = struct.unpack_from("<HHH2xH", body)
            if (flags & 1 or not width) and not flags & 0x700:
                sheet.hidden_columns.update(range(first + 1, min(last, 255) + 2))
    if is_filtered:
        sheet.hidden_rows.clear()
