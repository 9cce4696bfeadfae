"""Wakes the requests that wait for a job when it ends, so that they need not keep asking."""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

from pagefarm_core.ledger import Ledger
from pagefarm_core.outages import Checkpoint

_LONGEST_PAUSE_SECONDS = 0.5  # a message can be lost, and a delete sends none
_REMEMBERED = 256


class Endings:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._is_listening = False
        self._lock = threading.Lock()
        self._wakers: dict[str, set[Callable[[], object]]] = {}
        self._unawaited: deque[str] = deque(maxlen=_REMEMBERED)
        """A job can end after a request has read its state, and before that request waits."""

    def listen(self, checkpoint: Checkpoint) -> bool:
        """For a loop. False if Redis doesn't let it subscribe."""
        try:
            for job_id in self._ledger.jobs.endings():
                checkpoint()
                self._is_listening = True
                if job_id:
                    self._wake(job_id)
            return self._is_listening
        finally:
            self._is_listening = False

    async def pause(self, job_id: str, waited: float, left: float) -> None:
        """Until it is worth looking at the job again."""
        seconds = _LONGEST_PAUSE_SECONDS if self._is_listening else 0.02 + waited / 100
        ended = asyncio.Event()
        waker = partial(asyncio.get_running_loop().call_soon_threadsafe, ended.set)
        with self._lock:
            if job_id in self._unawaited:
                self._unawaited.remove(job_id)
                return
            self._wakers.setdefault(job_id, set()).add(waker)
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(seconds, _LONGEST_PAUSE_SECONDS, left)):
                    await ended.wait()
        finally:
            with self._lock:
                self._wakers[job_id].remove(waker)
                if not self._wakers[job_id]:
                    del self._wakers[job_id]

    def _wake(self, job_id: str) -> None:
        with self._lock:
            if job_id not in self._wakers:
                self._unawaited.append(job_id)
            for waker in self._wakers.get(job_id, ()):
                waker()
