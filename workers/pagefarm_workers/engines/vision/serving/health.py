"""Checks that tell a server which has failed from one that is slow, or dislikes one page."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from pagefarm_workers.engines.vision.protocol.client import ChatClient
from pagefarm_workers.engines.vision.protocol.faults import Refused, WireFault
from pagefarm_workers.engines.vision.serving.errors import engine_error
from pagefarm_workers.engines.vision.serving.throttle import Throttle

_QUIET_SECONDS = 2
_HOSTED_QUIET_SECONDS = 30  # a host's list of models is long, and may count against a rate limit


class Health:
    def __init__(self, client: ChatClient, throttle: Throttle, is_self_hosted: bool) -> None:
        self._client, self._url = client, client.address.url
        self._throttle = throttle
        self._is_self_hosted = is_self_hosted
        self._pinging, self._sampling = asyncio.Lock(), asyncio.Lock()
        self._pinged_at = self._sampled_at = 0.0
        self._ping_fault: WireFault | None = None

    async def watch(self) -> NoReturn:
        """Raises once the server is frozen or cut off, which to a request just looks slow."""
        while True:
            since = time.monotonic()
            await asyncio.sleep(_QUIET_SECONDS if self._is_self_hosted else _HOSTED_QUIET_SECONDS)
            is_waiting = self._throttle.in_flight and not self._throttle.is_paused
            if is_waiting and self._client.last_token_at < since:
                fault = await self._ping(since)
                if fault and self._client.last_token_at < since:
                    raise engine_error(self._url, fault) from None

    async def check_after(
        self, fault: WireFault, send_sample: Callable[[], Awaitable[object]]
    ) -> None:
        """Raises unless the server can still read a small picture."""
        failed_at = time.monotonic()
        async with self._sampling:
            if self._sampled_at > failed_at or self._throttle.is_paused:
                return
            asked_at = time.monotonic()
            try:
                await send_sample()
            except Refused as second:
                if not (second.is_busy and not second.may_be_a_crash):
                    says_more = second.is_loading or second.is_out_of_credit
                    cause = second if says_more else fault
                    raise engine_error(self._url, cause) from None
            except WireFault as second:
                # A 403 that can't be checked must not end the worker as a refused key.
                is_denial = isinstance(fault, Refused) and fault.is_about_key
                raise engine_error(self._url, second if is_denial else fault) from None
            self._sampled_at = asked_at

    async def _ping(self, since: float) -> WireFault | None:
        """The chunks that are being read at once share one request."""
        async with self._pinging:
            if self._pinged_at < since:
                try:
                    with contextlib.suppress(Refused):
                        await self._client.get(f"{self._url}/models")
                    self._ping_fault = None
                except WireFault as fault:
                    self._ping_fault = fault
                self._pinged_at = time.monotonic()
            return self._ping_fault
