"""A store that waits out outages, for steps that must not fail because of one."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from pagefarm_core.outages import Checkpoint, OnOutage, wait_out
from pagefarm_core.store.base import Store, StoredObject
from pagefarm_core.store.downloads import DownloadWatch

T = TypeVar("T")


class RetryingStore(Store):
    def __init__(
        self,
        store: Store,
        checkpoint: Checkpoint,
        give_up_on: tuple[type[Exception], ...] = (),
        *,
        watch: DownloadWatch | None = None,
        new_listener: Callable[[], OnOutage | None] = lambda: None,
    ) -> None:
        """`new_listener` is called for each operation."""
        self._store = store
        self._checkpoint = checkpoint
        self._give_up_on = give_up_on
        self._watch = watch
        self._new_listener = new_listener

    def put(self, key: str, content: bytes | Path) -> None:
        self._retrying(lambda: self._store.put(key, content))

    def stream(self, key: str) -> Iterator[bytes]:
        return iter([self.get(key)])

    def get(self, key: str) -> bytes:
        return self._retrying(lambda: b"".join(self._blocks(key)))

    def download(self, key: str, target: Path) -> None:
        def download() -> None:
            with target.open("wb") as file:
                file.writelines(self._blocks(key))

        self._retrying(download)

    def head(self, key: str) -> StoredObject | None:
        return self._retrying(lambda: self._store.head(key))

    def list(self, prefix: str, start_after: str = "") -> Iterator[StoredObject]:
        return iter(self._retrying(lambda: [*self._store.list(prefix, start_after)]))

    def delete(self, keys: Iterable[str]) -> None:
        again_if_needed = [*keys]
        self._retrying(lambda: self._store.delete(again_if_needed))

    def promote(self, staged: str, key: str) -> str | None:
        return self._retrying(lambda: self._store.promote(staged, key))

    def delete_unchanged(self, key: str, etag: str | None) -> None:
        self._retrying(lambda: self._store.delete_unchanged(key, etag))

    def delete_prefix(self, prefix: str) -> None:
        self._retrying(lambda: self._store.delete_prefix(prefix))

    def check(self) -> None:
        self._retrying(self._store.check)

    def _blocks(self, key: str) -> Iterator[bytes]:
        stream = partial(self._store.stream, key)
        return self._watch.blocks(stream) if self._watch else stream()

    def _retrying(self, operation: Callable[[], T]) -> T:
        self._checkpoint()
        return wait_out(operation, self._checkpoint, self._give_up_on, self._new_listener())
