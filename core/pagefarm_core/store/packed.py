"""A small result as one object of the farm's store, which costs one request to write or read."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from pagefarm_core.store.base import MissingObject, Store, StoredObject

PACK_SUFFIX = ".zip"
MAX_PACKED_BYTES = 512 * 1024
_PACKS_IN_MEMORY = 16


class _Header(BaseModel):
    """The comment of a pack."""

    format_version: Literal[1] = 1


def pack(files: Mapping[str, bytes | Path]) -> bytes:
    now, content = datetime.now(UTC).timetuple()[:6], io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.comment = _Header().model_dump_json().encode()
        for path, file in files.items():
            data = file if isinstance(file, bytes) else file.read_bytes()
            archive.writestr(zipfile.ZipInfo(path, now), data)
    return content.getvalue()


@dataclass(frozen=True)
class PackedStore(Store):
    """Reads the files of a pack."""

    store: Store
    key: str

    def stream(self, key: str) -> Iterator[bytes]:
        try:
            return iter([self._files()[key][1]])
        except KeyError:
            raise MissingObject(key) from None

    def head(self, key: str) -> StoredObject | None:
        return next((found for found in self.list(key) if found.key == key), None)

    def list(self, prefix: str, start_after: str = "") -> Iterator[StoredObject]:
        for key, (found, _) in sorted(self._files().items()):
            if key.startswith(prefix) and key > start_after:
                yield found

    def check(self) -> None:
        self.store.check()

    def put(self, key: str, content: bytes | Path) -> None:
        raise io.UnsupportedOperation("A pack is never changed.")

    def delete(self, keys: Iterable[str]) -> None:
        raise io.UnsupportedOperation("A pack is never changed.")

    def _files(self) -> Mapping[str, tuple[StoredObject, bytes]]:
        try:
            return _unpack(self.store, self.key)
        except MissingObject:
            return {}


@lru_cache(maxsize=_PACKS_IN_MEMORY)
def _unpack(store: Store, key: str) -> Mapping[str, tuple[StoredObject, bytes]]:
    """Cached, because a reader asks for one file after another, and no key is written twice."""
    files = {}
    with zipfile.ZipFile(io.BytesIO(store.get(key))) as archive:
        _Header.model_validate_json(archive.comment or b"{}")
        for member in archive.infolist():
            modified = datetime(*member.date_time, tzinfo=UTC).timestamp()
            found = StoredObject(member.filename, member.file_size, modified)
            files[found.key] = (found, archive.read(member))
    return files
