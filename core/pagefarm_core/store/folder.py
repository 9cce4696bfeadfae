"""A folder as a store."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from pagefarm_core.errors import Outage, disk_fault
from pagefarm_core.store.base import BLOCK_BYTES, MissingObject, Store, StoredObject, store_full

T = TypeVar("T")
_UNFINISHED = ".pagefarm-tmp"
_ABSENT = (FileNotFoundError, NotADirectoryError, IsADirectoryError)


@contextlib.contextmanager
def _disk_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise disk_fault(error) from error


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().absolute()

    @_disk_faults()
    def put(self, key: str, content: bytes | Path) -> None:
        path = self._path(key)
        unfinished = path.with_name(secrets.token_hex(8) + _UNFINISHED)
        try:
            with _in_its_folder(unfinished, lambda path: path.open("wb")) as file:
                if isinstance(content, bytes):
                    file.write(content)
                else:
                    with content.open("rb") as source:
                        shutil.copyfileobj(source, file, BLOCK_BYTES)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    @_disk_faults()
    def stream(self, key: str) -> Iterator[bytes]:
        try:
            return _blocks(self._path(key).open("rb"))
        except _ABSENT:
            raise MissingObject(key) from None

    @_disk_faults()
    def head(self, key: str) -> StoredObject | None:
        try:
            info = self._path(key).stat()
        except _ABSENT:
            return None
        if not stat.S_ISREG(info.st_mode):
            return None
        return StoredObject(key, info.st_size, info.st_mtime)

    def list(self, prefix: str, start_after: str = "") -> Iterator[StoredObject]:
        for key in sorted(self.all_keys(prefix)):
            if key > start_after and not key.endswith(_UNFINISHED) and (found := self.head(key)):
                yield found

    @_disk_faults()
    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            path = self._path(key)
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # stops at the first folder that isn't empty
                for folder in path.parents[: key.count("/")]:
                    folder.rmdir()

    @_disk_faults()
    def promote(self, staged: str, key: str) -> None:
        if self.head(staged) is None:
            raise MissingObject(staged)
        _in_its_folder(self._path(key), self._path(staged).replace)
        self.delete([staged])  # for the folders that it leaves empty

    @_disk_faults()
    def check(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        if not os.access(self.root, os.W_OK):
            raise PermissionError(f"{self.root} is not writable")

    def all_keys(self, prefix: str) -> Iterator[str]:
        for folder, _, names in os.walk(self._path(prefix.rpartition("/")[0])):
            keys = (Path(folder, name).relative_to(self.root).as_posix() for name in names)
            yield from (key for key in keys if key.startswith(prefix))

    def _path(self, key: str) -> Path:
        if ".." in Path(key).parts or Path(key).anchor or "\0" in key:
            raise MissingObject(key)
        return self.root / key


class FarmFolderStore(FolderStore):
    """The farm's own store. Its being full stops every job, unlike one machine's full disk."""

    def put(self, key: str, content: bytes | Path) -> None:
        with self._naming_a_full_disk():
            super().put(key, content)

    def check(self) -> None:
        with self._naming_a_full_disk():
            super().check()

    @contextlib.contextmanager
    def _naming_a_full_disk(self) -> Iterator[None]:
        try:
            yield
        except Outage as outage:
            error = outage.__cause__
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise store_full(str(self.root), os.strerror(error.errno)) from error
            raise


def _in_its_folder(path: Path, create: Callable[[Path], T]) -> T:
    for _ in range(5):  # a delete elsewhere may prune the new folder while it is still empty
        with contextlib.suppress(FileNotFoundError, FileExistsError):
            path.parent.mkdir(parents=True, exist_ok=True)
            return create(path)
    return create(path)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file, _disk_faults():
        while block := file.read(BLOCK_BYTES):
            yield block
