"""Runs requests on a thread of their own, so that rendering a slow page never stalls a reply."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from typing import Any, Self

Work = Coroutine[Any, Any, object]


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="vision", daemon=True).start()
    return loop


class Flight:
    """Work that ends together: the first error, or the watchdog's, cancels the rest."""

    def __init__(self, watchdog: Work) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._watchdog = self._submit(watchdog)
        self._pending: set[Future[None]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._cancel(), _event_loop()).result()

    def start(self, work: Work) -> None:
        self._pending.add(self._submit(work))

    def wait(self, until: int = 0) -> None:
        """Block until at most that much work is left, and raise the error of any that failed."""
        while True:
            for future in [*self._pending, self._watchdog]:
                if future.done():
                    future.result()
                    self._pending.discard(future)
            if len(self._pending) <= until:
                return
            wait([*self._pending, self._watchdog], return_when=FIRST_COMPLETED)

    def _submit(self, work: Work) -> Future[None]:
        async def tracked() -> None:
            task = asyncio.current_task()
            assert task
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            await work

        return asyncio.run_coroutine_threadsafe(tracked(), _event_loop())

    async def _cancel(self) -> None:
        # Again and again, since httpx can swallow a cancellation while it is connecting.
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=0.1)
