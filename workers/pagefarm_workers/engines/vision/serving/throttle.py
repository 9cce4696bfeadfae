"""Bounds the requests in flight: fewer when the server says it is busy, then more again."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator


class Throttle:
    def __init__(self, most: int) -> None:
        self.most = most
        self._limit = float(most)
        self._in_flight = 0
        self._lowered_at = 0.0
        self._turn = asyncio.Lock()  # fair, so pages go in order
        self._freed = asyncio.Event()

    @contextlib.asynccontextmanager
    async def admit(self) -> AsyncIterator[float]:
        """Gives the time of admission, for `slow_down`."""
        async with self._turn:
            while self._in_flight >= min(int(self._limit), self.most):
                self._freed.clear()
                await self._freed.wait()
            self._in_flight += 1
        try:
            yield time.monotonic()
        finally:
            self._in_flight -= 1
            self._freed.set()

    def slow_down(self, admitted_at: float) -> None:
        # Requests that were sent together are turned away together, which is one signal.
        if admitted_at >= self._lowered_at:
            self._limit = max(1, min(self._limit, self._in_flight) / 2)
            self._lowered_at = time.monotonic()

    def speed_up(self) -> None:
        self._limit = min(self.most, self._limit + 0.5)
