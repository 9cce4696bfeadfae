"""The files in a zip or a mail, and which of them become documents of their own."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.manifest import CONTENT_FILE, MANIFEST_FILE, MARKDOWN_FILE, is_result_file
from pagefarm_core.model.names import digest, is_named_like_a_document, safe_path
from pagefarm_core.office.mail import Mail, read_mail
from pagefarm_core.office.package import ZIP_FAULTS
from pagefarm_core.refusals import damaged
from pagefarm_core.settings.limits import Limits

_HAS_UTF8_NAME = 0x800
_LONGEST_NAME = 400  # bytes, so that a path or a key can hold it
_OF_THE_SYSTEM = re.compile(r"(\A|/)(\.|__MACOSX/|~\$|(?i:thumbs\.db|desktop\.ini)\Z)")


class Entry(NamedTuple):
    name: str
    """It is safe as a path, and no other entry or file of a result has it."""
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def is_document(self) -> bool:
        return is_named_like_a_document(self.name)


@contextmanager
def entries_of(path: Path, name: str, kind: str) -> Iterator[list[Entry]]:
    if kind != "zip":
        yield attachments_of(read_mail(path, name, kind == "msg"))
        return
    try:
        with zipfile.ZipFile(path) as archive:
            yield _zip_entries(archive, name)
    except ZIP_FAULTS as error:
        raise damaged(name, "it is a zip archive that is cut off or broken") from error


def attachments_of(mail: Mail) -> list[Entry]:
    files = [(safe_path(name), data) for name, data in mail.attachments]
    return _distinct([Entry(name, len(data), partial(io.BytesIO, data)) for name, data in files])


def check_members(name: str, count: int, size: int, limits: Limits) -> None:
    """`zipfile` gives no more of a file than the directory states, so its sizes can be trusted."""
    if count > limits.max_members:
        raise too_much_inside(name, f"more than {limits.max_members:,} documents", "MAX_MEMBERS")
    if size > limits.max_bytes:
        most = limits.max_bytes.human_readable(separator=" ")
        raise too_much_inside(name, f"more than {most} of documents", "MAX_BYTES")


def too_much_inside(name: str, what: str, setting: str | None = None) -> DocumentError:
    return DocumentError(
        "container_too_large",
        f"{name} holds {what}.",
        "Unpack it and give its files" + (f", or raise PAGEFARM_{setting}." if setting else "."),
    )


def _zip_entries(archive: zipfile.ZipFile, name: str) -> list[Entry]:
    files = [(safe_path(_file_name(x)), x) for x in archive.infolist() if not x.is_dir()]
    paths = {PurePosixPath(path) for path, _ in files}
    parts_of_a_result = (MANIFEST_FILE, MARKDOWN_FILE, CONTENT_FILE)
    folders = {path.parent for path in paths if path.name == MANIFEST_FILE}
    results = {x for x in folders if all(x / file in paths for file in parts_of_a_result)}
    entries = []
    for path, info in files:
        if _OF_THE_SYSTEM.search(path) or results.intersection(PurePosixPath(path).parents):
            continue
        entries.append(Entry(path, info.file_size, partial(archive.open, info)))
        if entries[-1].is_document:
            _check_readable(info, name)
    return _distinct(entries)


def _check_readable(info: zipfile.ZipInfo, name: str) -> None:
    remedy = "Unpack it and give its files."
    if info.flag_bits & 1:
        message = f"{name} is a zip archive that is protected by a password."
        raise DocumentError("unsupported_encryption", message, remedy)
    # Python unpacks bzip2 and LZMA with no bound.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        message = f"{name} is a zip archive whose compression is not Deflate."
        raise DocumentError("unsupported_type", message, remedy)


def _file_name(info: zipfile.ZipInfo) -> str:
    """macOS and Linux write names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        if not info.flag_bits & _HAS_UTF8_NAME:
            return info.filename.encode("cp437").decode()
    return info.filename


def _distinct(entries: list[Entry]) -> list[Entry]:
    """A member's result is a folder of its name, beside the files of its container's result."""
    seen: dict[str, int] = {}
    named = []
    for entry in entries:
        first, slash, rest = entry.name.partition("/")
        name = f"_{first}{slash}{rest}" if rest and is_result_file(first.lower()) else entry.name
        if len(name.encode()) > _LONGEST_NAME:
            name = f"{digest(name)}/{name.rpartition('/')[2]}"
        path, key = PurePosixPath(name), name.casefold()
        while name.casefold() in seen or is_result_file(name.lower()):
            seen[key] = seen.get(key, 1) + 1
            name = str(path.with_stem(f"{path.stem}-{seen[key]}"))
        seen[name.casefold()] = 1
        named.append(entry._replace(name=name))
    return named
