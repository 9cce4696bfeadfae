"""Local copies of the sources that people are paging through."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pagefarm_core.model.jobs import Job
from pagefarm_core.process.scratch import scratch_folder

_MOST_COPIES = 8
_MOST_BYTES = 2 * 1024**3
_IDLE_SECONDS = 300


@dataclass
class _Copy:
    job: Job
    path: Path | None = None
    users: int = 0
    last_used: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)
    folder: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)


class SourceCache:
    """Once over its limits, it keeps only the newest copy and those in use."""

    def __init__(self, fetch: Callable[[Job, Path], None]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        # An idempotency key gives an erased job's id to a new job, so the id isn't enough.
        self._copies: dict[tuple[str, float], _Copy] = {}
        """The least recently used first."""

    def __len__(self) -> int:
        return len(self._copies)

    @contextlib.contextmanager
    def borrow(self, job: Job) -> Iterator[Path]:
        """The job's source, in a folder of its own that one caller has at a time."""
        key = (job.id, job.created_at)
        with self._lock:
            copy = self._copies[key] = self._copies.pop(key, _Copy(job))
            copy.users += 1
        try:
            with copy.lock:
                yield copy.path or self._fill(copy)
        finally:
            with self._lock:
                copy.users -= 1
                copy.last_used = time.monotonic()
            self._trim()

    def sweep(self, exists: Callable[[Job], bool]) -> None:
        """Drop the copies that are idle, and those of jobs that any replica has erased."""
        with self._lock:
            copies = [*self._copies.values()]
        for copy in copies:
            idle = time.monotonic() - copy.last_used > _IDLE_SECONDS
            if not copy.users and (idle or not exists(copy.job)):
                self._drop(copy)

    def _fill(self, copy: _Copy) -> Path:
        with contextlib.ExitStack() as stack:
            path = stack.enter_context(scratch_folder()) / "source"
            self._fetch(copy.job, path)
            copy.path, copy.folder = path, stack.pop_all()
        return path

    def _trim(self) -> None:
        with self._lock:
            newest_first = [*reversed(self._copies.values())]
        count = size = 0
        for copy in newest_first:
            if copy.path:
                count, size = count + 1, size + copy.job.source.size
            too_much = count > _MOST_COPIES or (count > 1 and size > _MOST_BYTES)
            if too_much or not copy.path:
                self._drop(copy)

    def _drop(self, copy: _Copy) -> None:
        key = (copy.job.id, copy.job.created_at)
        with self._lock:
            if copy.users or self._copies.get(key) is not copy:
                return
            del self._copies[key]
        copy.folder.close()
