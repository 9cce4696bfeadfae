"""Replaces a result's files in a place that other writers share.

A writer first stores every file under `.pagefarm-incoming/<token>/`, and then has the store itself
put each in its place. The next writer removes what the ones before it staged. So a request that a
frozen writer sends late has nothing to copy, and a full disk is met while the old result is whole.
"""

import contextlib
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pagefarm_core.errors import Outage
from pagefarm_core.model.manifest import MANIFEST_FILE, Manifest
from pagefarm_core.model.names import new_token
from pagefarm_core.store.base import STAGED_SUFFIX, MissingObject, Store, StoredObject
from pagefarm_core.store.records import read_model

INCOMING_FOLDER = ".pagefarm-incoming"
PARALLEL_WRITES = 8
_JOURNAL = "journal"
_PROBE = "probe"


class Swap(BaseModel):
    """The journal of a replacement. Once it is stored, any writer may finish that."""

    format_version: Literal[1] = 1
    files: list[str]
    """The staged files, less the manifest."""
    obsolete: list[str] = []
    replaces: StoredObject | None = None
    """The manifest that was there."""
    only_adds: bool = False
    """Whether that manifest stays true throughout. Otherwise it is removed first."""


class Staging:
    def __init__(self, store: Store, token: str | None = None) -> None:
        self._store, self._token = store, token or new_token()
        self._prefix = f"{INCOMING_FOLDER}/{self._token}/"

    def through(self, store: Store) -> "Staging":
        return Staging(store, self._token)

    def add(self, files: Mapping[str, bytes | Path]) -> None:
        with ThreadPoolExecutor(PARALLEL_WRITES) as pool:
            list(pool.map(self._store.put, map(self._key, files), files.values()))

    def check_can_promote(self) -> None:
        """A server or a policy may refuse to copy. That must show while the old result is whole."""
        self._store.put(self._key(_PROBE), self._token.encode())
        with contextlib.suppress(MissingObject):  # the next writer has taken over
            self._store.promote(self._key(_PROBE), self._prefix + _PROBE)

    def begin(self, swap: Swap) -> None:
        self.add({self._blank(path): self._token.encode() for path in swap.obsolete})
        self._store.put(self._prefix + _JOURNAL, swap.model_dump_json().encode())

    def finish(self, swap: Swap) -> bool:
        """False if the next writer has taken over. It is safe to repeat."""
        if not self._store.head(self._key(MANIFEST_FILE)):
            return False
        if swap.replaces and not swap.only_adds:  # so that no mix of two results looks whole
            self._store.delete_unchanged(MANIFEST_FILE, swap.replaces.etag)
        with ThreadPoolExecutor(PARALLEL_WRITES) as pool:
            list(pool.map(self._remove, swap.obsolete))
            list(pool.map(self.promote, swap.files))
        return self.promote(MANIFEST_FILE)

    def finish_if_begun(self) -> None:
        swap = read_model(self._store, self._prefix + _JOURNAL, Swap)
        if swap and (present := self._store.head(MANIFEST_FILE)) in (None, swap.replaces):
            self.finish(swap.model_copy(update={"replaces": present}))

    def manifest(self) -> Manifest | None:
        try:
            return read_model(self._store, self._key(MANIFEST_FILE), Manifest)
        except ValidationError:
            return None

    def promote(self, path: str) -> bool:
        try:
            self._store.promote(self._key(path), path)
        except MissingObject:  # a folder has moved it already, or the next writer has removed it
            return False
        return True

    def discard(self) -> None:
        """What a fault leaves behind, the next writer removes."""
        with contextlib.suppress(Outage):
            _delete(self._store, [*self._store.all_keys(self._prefix)])

    def _remove(self, path: str) -> None:
        """A newer result may have the same file again, so delete only a blank of this writer's."""
        try:
            etag = self._store.promote(self._key(self._blank(path)), path)
        except MissingObject:  # in a folder, an interrupted writer may have moved it there
            if not (found := self._blank_at(path)):
                return
            etag = found.etag
        self._store.delete_unchanged(path, etag)

    def _blank_at(self, path: str) -> StoredObject | None:
        found, blank = self._store.head(path), self._token.encode()
        with contextlib.suppress(MissingObject):
            if found and found.size == len(blank) and self._store.get(path) == blank:
                return found
        return None

    def _key(self, path: str) -> str:
        return self._prefix + path + STAGED_SUFFIX

    @staticmethod
    def _blank(path: str) -> str:
        return f"blank/{path}"


def take_over(store: Store) -> None:
    """The first step of a writer that has the place to itself: shuts out all before it."""
    _delete(store, _finish_begun(store))


def finish_interrupted(store: Store) -> None:
    """Makes the result whole if a replacement has left it with no manifest. Anyone may do that."""
    if not store.head(MANIFEST_FILE):
        _finish_begun(store)


def incoming_manifest(store: Store) -> Manifest | None:
    """That of a replacement which has begun, and which `take_over` would finish."""
    begun = _begun(store, store.all_keys(f"{INCOMING_FOLDER}/"))
    return next(filter(None, (staging.manifest() for staging in begun)), None)


def _begun(store: Store, keys: Iterable[str]) -> list[Staging]:
    return [Staging(store, key.split("/")[1]) for key in keys if key.endswith(f"/{_JOURNAL}")]


def _finish_begun(store: Store) -> list[str]:
    """Returns the keys of all that is staged."""
    keys = [*store.all_keys(f"{INCOMING_FOLDER}/")]
    for staging in _begun(store, keys):
        staging.finish_if_begun()
    return keys


def _delete(store: Store, keys: list[str]) -> None:
    """Manifests go first, so that a writer that misses a file misses its manifest too."""
    manifests = {key for key in keys if key.endswith(MANIFEST_FILE + STAGED_SUFFIX)}
    for batch in filter(None, (manifests, {*keys} - manifests)):
        store.delete(batch)
