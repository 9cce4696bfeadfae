"""From the paths that a user gives to documents, and to the folders of their results."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pagefarm_core.errors import DocumentError, SettingsError
from pagefarm_core.model.manifest import MANIFEST_FILE, MARKDOWN_FILE, SEARCHABLE_FILE
from pagefarm_core.model.names import (
    digest,
    is_named_like_a_document,
    member_origin,
    printable,
    safe_path,
)
from pagefarm_core.steps.publishing import (
    belongs_to_a_result,
    is_part_of_a_result,
    lies_in_a_result,
    read_manifest,
)
from pagefarm_core.store import FolderStore
from pagefarm_core.store.staging import incoming_manifest

WORK_FOLDER = ".pagefarm-work"
_SIGNATURES = (
    b"%PDF-",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"II*\0",
    b"MM\0*",
    b"GIF8",
    b"\0\0\0\x0cjP  ",
)


@dataclass(frozen=True)
class Input:
    path: Path
    name: str
    """The file's name, or its path below the folder that was given."""
    container: "Input | None" = None
    """The outermost zip or mail that it was unpacked from. Then `path` is a temporary file."""

    @property
    def member_name(self) -> str:
        return self.name.removeprefix(f"{self.container.name}/") if self.container else self.name

    @property
    def origin(self) -> str:
        if self.container:
            return member_origin(self.container.origin, self.member_name)
        return digest(str(self.path.resolve()))


@dataclass
class Inputs:
    documents: list[Input] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    """Files in the folders that are not documents; pipes, devices and loops of links."""


def find_inputs(paths: Iterable[Path]) -> Inputs:
    found = Inputs()
    by_origin: dict[str, Input] = {}
    for path in paths:
        if not path.exists() and not _is_no_file(path):
            raise SettingsError("no_such_input", f"There is no file or folder {path}.")
        if _is_no_file(path):
            found.others.append(path)
            continue
        for document in _walk(path, found.others) if path.is_dir() else [Input(path, path.name)]:
            by_origin.setdefault(document.origin, Input(document.path, printable(document.name)))
    found.documents = [*by_origin.values()]
    return found


def _walk(root: Path, others: list[Path]) -> Iterator[Input]:
    def refuse(error: OSError) -> None:
        raise SettingsError("unreadable_input", f"A folder can't be read: {error}.")

    seen: set[Path] = set()
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        is_result = {MANIFEST_FILE, MARKDOWN_FILE} <= set(names) and folder != str(root)
        if is_result or Path(folder).resolve() in seen:
            folders.clear()
            continue
        seen.add(Path(folder).resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if _is_made_by_pagefarm(path):
                continue
            if not _is_no_file(path) and _is_document(path):
                yield Input(path, path.relative_to(root).as_posix())
            else:
                others.append(path)


def check_is_a_file(path: Path) -> None:
    """For a caller that takes a single document, and so has nothing to go on with."""
    if _is_no_file(path):
        raise DocumentError(
            "unreadable_input",
            f"{printable(path.name)} is a pipe, a device or a loop of links, and not a file.",
            "Save the document to a file, and give that.",
        )


def _is_no_file(path: Path) -> bool:
    """A pipe would hang its reader. A link to a lost file stays a document, to get its error."""
    try:
        mode = path.stat().st_mode
    except OSError as error:
        return error.errno == errno.ELOOP
    return not stat.S_ISREG(mode) and not stat.S_ISDIR(mode)


def _is_made_by_pagefarm(path: Path) -> bool:
    """A file of a result that is unfinished, or is itself the folder that was given."""
    path = path.parent.resolve() / path.name
    return (
        lies_in_a_result(path.as_posix())
        or (path.name == SEARCHABLE_FILE and path.with_name(MARKDOWN_FILE).exists())
        or is_part_of_a_result(FolderStore(path.parent.parent), f"{path.parent.name}/{path.name}")
    )


def _is_document(path: Path) -> bool:
    """A file named like a document counts too, so that a broken one gets its error."""
    if is_named_like_a_document(path.name):
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(12)
    except OSError:
        return False
    return start.startswith(_SIGNATURES) or (start[:4], start[8:]) == (b"RIFF", b"WEBP")


class Destinations:
    """Gives each document a folder that holds no input and no other document's result."""

    def __init__(self, output: Path, inputs: Iterable[Input] = ()) -> None:
        if output.parts[:1] == ("s3:",):
            raise SettingsError(
                "bad_output",
                "The output must be a folder on this machine.",
                "To put results in a bucket, use `pagefarm submit -o s3://…`.",
            )
        output = output.expanduser()
        if output.exists() and not output.is_dir():
            raise SettingsError("bad_output", f"{output} is a file.", "Give -o a folder.")
        self._output = output
        self._taken = {
            _folded(folder) for document in inputs for folder in document.path.resolve().parents
        }

    def choose(self, name: str, origin: str | None, sha256: str | None) -> Path:
        """`<output>/<name>`, or if that is in use `<name>-2`, and so on."""
        *folders, last = safe_path(name).split("/")
        parent = self._output
        for folder in folders:
            parent = next(path for path in _numbered(parent, folder) if not path.is_file())
        chosen = next(path for path in _numbered(parent, last) if self._fits(path, origin, sha256))
        self._taken.add(_folded(chosen.resolve()))
        return chosen

    def name_below(self, container: Path, member: str) -> str:
        """The name to choose a folder by, for a member of the container whose result is there."""
        return f"{container.relative_to(self._output).as_posix()}/{member}"

    def _fits(self, folder: Path, origin: str | None, sha256: str | None) -> bool:
        if _folded(folder.resolve()) in self._taken or (
            os.path.lexists(folder) and not folder.is_dir()
        ):
            return False
        store = FolderStore(folder)
        if manifest := read_manifest(store) or incoming_manifest(store):
            source = manifest.source
            return bool(
                (origin and source.origin == origin) or (sha256 and source.sha256 == sha256)
            )
        keys = (found.key for found in store.list("") if not lies_in_a_result(found.key))
        # Without a manifest it is empty, or an interrupted write, or the user's own folder.
        return all(belongs_to_a_result(key) and key != MANIFEST_FILE for key in keys)


def distinct_names(names: Iterable[str]) -> Iterator[str]:
    """Unique names, for an output that can't be listed first: `a.pdf`, `a.pdf-2`, and so on."""
    taken: set[Path] = set()
    for name in names:
        path = Path(safe_path(name))
        free = next(each for each in _numbered(path.parent, path.name) if each not in taken)
        taken.add(free)
        yield name if free == path else free.as_posix()


def _numbered(parent: Path, name: str) -> Iterator[Path]:
    return (parent / (name if number == 1 else f"{name}-{number}") for number in count(1))


def _folded(path: Path) -> str:
    return str(path).casefold()  # macOS and Windows take A.pdf and a.pdf for one name
