"""Holding a request open until its parse job ends."""

import contextlib
import time

import anyio
from fastapi import Request
from starlette.concurrency import run_in_threadpool

from pagefarm_api.http.shutdown import api_stopping
from pagefarm_api.mineru_api.parse_jobs import ParseState, state_of
from pagefarm_api.service import Service
from pagefarm_core.errors import Outage


async def wait_until_ended(
    request: Request, service: Service, state: ParseState, seconds: float
) -> ParseState:
    """It holds no thread between polls. If the caller hangs up, the jobs go on."""
    started = time.monotonic()
    while not state.ended and (waited := time.monotonic() - started) < seconds:
        if service.shutdown.is_overdue:
            raise api_stopping()
        await anyio.sleep(min(0.02 + waited / 20, 0.5))
        if await request.is_disconnected():
            break
        with contextlib.suppress(Outage):  # the jobs outlast it, and these callers don't retry
            state = await run_in_threadpool(state_of, service.farm, state.record)
    return state
