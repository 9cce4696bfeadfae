"""The files that were meant for a batch and got no job. Without them the batch would look complete.

They lie under `refused/<batch>/<owner>/` in the store. One that is known only by its name is
`<name>` there, and any other is `<last part of its name>.files/<content or size>-<name>-<copy>`.
All but the owner and the copy's number are digests.
"""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from pagefarm_api.http.access import Caller
from pagefarm_core.errors import DocumentError, Notice, Outage
from pagefarm_core.model.names import digest
from pagefarm_core.model.status import with_example
from pagefarm_core.store import Store
from pagefarm_core.store.records import read_model

_REFUSED = "refused/"
_PARALLEL_REQUESTS = 8
_MOST_EXPECTED = 1000  # files in one request
_NOT_ARRIVED = Notice(
    code="not_arrived",
    message="It was chosen for this batch, but has not arrived.",
    remedy="Unless it is still being uploaded, send it again.",
)
EXAMPLE = {"name": "notes.pdf", "error": {"code": "empty_file", "message": "notes.pdf is empty."}}


class RefusedFile(BaseModel):
    name: str = Field(min_length=1, max_length=1000)
    size: int | None = Field(None, ge=0, description="It tells files of one name apart.")
    error: Notice


class ExpectedFile(BaseModel):
    name: str = Field(min_length=1, max_length=1000)
    size: int = Field(ge=0, description="In bytes.")


class ExpectedFiles(BaseModel):
    files: list[ExpectedFile] = Field(
        [], max_length=_MOST_EXPECTED, description="About to be sent."
    )
    withdrawn: list[ExpectedFile] = Field(
        [], max_length=_MOST_EXPECTED, description="Announced earlier, and no longer to be sent."
    )


class StoredRefusal(BaseModel):
    format_version: Literal[1] = 1
    name: str
    size: int | None = None
    error: Notice
    refused_at: datetime


class ListedRefusal(StoredRefusal):
    id: str = Field(description="For taking it off the list.")


class RefusalList(BaseModel):
    model_config = with_example(
        {"files": [EXAMPLE | {"refused_at": "2026-08-01T09:30:00Z", "id": "7be4"}], "total": 1}
    )

    files: list[ListedRefusal] = Field(description="The newest first.")
    total: int


class Refusals:
    """Those of one batch that a caller may see."""

    def __init__(self, store: Store, caller: Caller, batch: str) -> None:
        self._store, self._caller = store, caller
        self._prefix = f"{_REFUSED}{digest(batch)}/"
        self._own = f"{self._prefix}{caller.owner}/"

    @contextlib.contextmanager
    def watching(self, name: str, size: int | None, content: str) -> Iterator[None]:
        """Surrounds the intake of a file, whose `content` is a digest or an address.

        It takes the file's earlier entries off the list, but none of another file of its name.
        """
        try:
            yield
        except DocumentError as error:
            with contextlib.suppress(Outage):  # Its sender must hear the real cause.
                earlier, key = self._entries_of(name, size, content), self._key(name, content)
                self._put(key, name, size, error.notice)
                self._store.delete([other for other in earlier if other != key])
            raise
        with contextlib.suppress(Outage):
            if earlier := self._entries_of(name, size, content):
                self._store.delete(earlier)

    def add(self, file: RefusedFile) -> None:
        name, size = file.name, file.size
        key = self._own + digest(name) if size is None else self._key(name, str(size))
        self._put(key, name, size, file.error)

    def expect(self, change: ExpectedFiles) -> None:
        """Lists files before they are sent, so that an upload that is cut off leaves a trace."""
        copies = Counter((file.name, file.size) for file in change.files)
        entries = [(*file, copy) for file, count in copies.items() for copy in range(count)]

        def note(entry: tuple[str, int, int]) -> None:
            name, size, copy = entry
            self._put(self._key(name, str(size), copy), name, size, _NOT_ARRIVED)

        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
            list(pool.map(note, entries))
        for file in change.withdrawn:
            start = self._stem(file.name, str(file.size)) + digest(file.name)
            keys = (found.key for found in self._store.list(self._folder(file.name)))
            self._store.delete([key for key in keys if key.startswith(start)][-1:])

    def newest(self, limit: int | None = None) -> RefusalList:
        keys = self._keys()
        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
            files = pool.map(self._read, keys[:limit])
        return RefusalList(files=[file for file in files if file], total=len(keys))

    def clear(self, only: str | None = None) -> int:
        keys = [key for key in self._keys() if only in (None, digest(key))]
        self._store.delete(keys)
        return len(keys)

    def _entries_of(self, name: str, size: int | None, content: str) -> list[str]:
        keys = [found.key for found in self._store.list(self._folder(name))]
        entries = [key for key in [self._own + digest(name)] if self._store.head(key)]
        for mark in (content, str(size)):
            alike = [key for key in keys if key.startswith(self._stem(name, mark))]
            named = [key for key in alike if digest(name) in key.rpartition("/")[2]]
            # The same bytes may come again by themselves, without their folder.
            is_unfoldered = mark == content and "/" not in name and len(alike) == 1
            entries += alike if is_unfoldered else named[-1:]
        return entries

    def _folder(self, name: str) -> str:
        return f"{self._own}{digest(name.rpartition('/')[2])}.files/"

    def _stem(self, name: str, mark: str) -> str:
        return f"{self._folder(name)}{digest(mark)}-"

    def _key(self, name: str, mark: str, copy: int = 0) -> str:
        return f"{self._stem(name, mark)}{digest(name)}-{copy}"

    def _put(self, key: str, name: str, size: int | None, error: Notice) -> None:
        stored = StoredRefusal(name=name, size=size, error=error, refused_at=datetime.now(UTC))
        self._store.put(key, stored.model_dump_json().encode())

    def _read(self, key: str) -> ListedRefusal | None:
        stored = read_model(self._store, key, StoredRefusal)
        return ListedRefusal(**dict(stored), id=digest(key)) if stored else None

    def _keys(self) -> list[str]:
        found = sorted(self._store.list(self._prefix), key=lambda each: -each.modified)
        caller = self._caller
        return [x.key for x in found if caller.admin or x.key.split("/")[2] in caller.owners]


def erase_old_refusals(store: Store, seconds: float) -> None:
    cutoff = time.time() - seconds
    store.delete([found.key for found in store.list(_REFUSED) if found.modified < cutoff])
