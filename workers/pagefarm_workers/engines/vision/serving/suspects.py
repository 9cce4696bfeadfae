"""Remembers which pages a server held when it died, so one page can't stop the farm for ever.

A handed-back chunk may go to any slot, so the record is on disk: one file for each suspect, named
after its chunk's digest and its number, with a byte for each death while it was held.
"""

import contextlib
import time
from collections.abc import Iterable, Iterator

from filelock import AsyncFileLock

from pagefarm_workers.engines.vision.protocol.faults import Refused, WireFault
from pagefarm_workers.engines.vision.serving.shared_folder import shared_folder

DEATHS_TO_ISOLATE = 2
DEATHS_TO_GIVE_UP = 3
_MEMORY_SECONDS = 24 * 3600


class HeldPages:
    """The keys of the pages that would be suspects if the server died now."""

    def __init__(self) -> None:
        self._unanswered: set[str] = set()
        self._answered_by_proxy: set[str] = set()

    @property
    def any_unanswered(self) -> bool:
        return bool(self._unanswered)

    @contextlib.contextmanager
    def sending(self, key: str) -> Iterator[None]:
        """A request that breaks off, or is cancelled, leaves its page held."""
        self._unanswered.add(key)
        self._answered_by_proxy.discard(key)
        try:
            yield
        except WireFault as fault:
            if not fault.reached_the_model:
                self._unanswered.discard(key)
            if isinstance(fault, Refused) and fault.is_busy and fault.may_be_a_crash:
                self._answered_by_proxy.add(key)
            raise
        self._unanswered.discard(key)

    def release(self, keys: Iterable[str]) -> set[str]:
        """Returns those of them that were held."""
        held = {key for key in keys if key in self._unanswered or key in self._answered_by_proxy}
        self._unanswered -= held
        self._answered_by_proxy -= held
        return held


class Suspects:
    def __init__(self) -> None:
        self._folder = shared_folder("suspects-v1")

    def deaths(self, key: str) -> int:
        try:
            record = (self._folder / key).stat()
        except FileNotFoundError:
            return 0
        return record.st_size if time.time() - record.st_mtime < _MEMORY_SECONDS else 0

    def blame(self, keys: Iterable[str]) -> None:
        self._folder = shared_folder(self._folder.name)  # systems clean their temp folders
        self.forget(path.name for path in self._folder.iterdir() if not self.deaths(path.name))
        for key in keys:
            (self._folder / key).write_bytes(b"x" * (self.deaths(key) + 1))

    def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self._folder / key).unlink(missing_ok=True)

    def isolated(self, key: str) -> contextlib.AbstractAsyncContextManager[object]:
        """Pages that were at two deaths go one at a time, so a third death shows the cause."""
        if self.deaths(key) < DEATHS_TO_ISOLATE:
            return contextlib.nullcontext()
        return AsyncFileLock(self._folder.with_suffix(".lock"), run_in_executor=False)
