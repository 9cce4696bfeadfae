"""Sends single requests to an OpenAI-compatible server. It neither retries nor throttles."""

import asyncio
import contextlib
import json
import os
import ssl
import time
from collections.abc import AsyncIterator, Iterator
from functools import cache
from typing import Any

import httpx

from pagefarm_workers.engines.vision.loops import LoopDetector
from pagefarm_workers.engines.vision.protocol.address import Address
from pagefarm_workers.engines.vision.protocol.error_bodies import refusal_of_response
from pagefarm_workers.engines.vision.protocol.faults import Interrupted, Silent, Unreachable
from pagefarm_workers.engines.vision.protocol.reply import Reply

CONNECT_SECONDS = 8
_MOST_CHARACTERS = 1_000_000  # ends a reply from a server that ignores `max_tokens`


class ChatClient:
    def __init__(self, address: Address, stall_seconds: float) -> None:
        self.address = address
        self.last_token_at = time.monotonic()
        self.stall_seconds = stall_seconds
        self._gives_finish_reasons = False
        self._http = httpx.AsyncClient(
            headers=address.headers,
            params=address.query,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            # A kept connection that the server has closed would look like a crash.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=not address.is_loopback,
            verify=_certificates(),
        )

    async def get(self, url: str) -> Any:
        """Its JSON, or None if it is something else."""
        try:
            with _wire_faults(self.address):
                async with asyncio.timeout(CONNECT_SECONDS):
                    response = await self._http.get(url)
        except TimeoutError:
            raise Silent(f"no answer in {CONNECT_SECONDS} s") from None
        if not response.is_success:
            raise refusal_of_response(response, self.address)
        with contextlib.suppress(ValueError):
            return response.json()
        return None

    async def complete(
        self, body: dict[str, Any], first_token_seconds: float, most_characters: int | None = None
    ) -> Reply:
        """Streams a reply. It hangs up on a loop or at the limit, which stops the server."""
        url = f"{self.address.url}/chat/completions"
        reply, detector = Reply(), LoopDetector()
        try:
            with _wire_faults(self.address):
                async with (
                    asyncio.timeout(first_token_seconds) as deadline,
                    self._http.stream("POST", url, json=body) as response,
                ):
                    limit = most_characters or _MOST_CHARACTERS
                    await self._collect(response, reply, detector, deadline, limit)
        except TimeoutError:
            if detector.tokens:
                waited = f"{self.stall_seconds:g} s in mid-reply (PAGEFARM_VLM_STALL_SECONDS)"
            else:
                waited = f"{first_token_seconds:g} s (PAGEFARM_VLM_FIRST_TOKEN_SECONDS)"
            raise Silent(f"nothing came for {waited}") from None
        if reply.ending == "broken":
            raise Interrupted("the reply ended before it was finished")
        reply.text = detector.text
        return reply

    async def _collect(
        self,
        response: httpx.Response,
        reply: Reply,
        detector: LoopDetector,
        deadline: asyncio.Timeout,
        most_characters: int,
    ) -> None:
        if not response.is_success:
            await response.aread()
            raise refusal_of_response(response, self.address)
        characters = 0
        async for data in _events(response):
            if data == b"[DONE]":
                # A gateway also ends with this when the model's stream broke off, so it is
                # enough only from a server that has never given a finish reason.
                if not (reply.finish_reason or self._gives_finish_reasons):
                    reply.finish_reason = "stop"
                return
            try:
                text, other = reply.add_event(json.loads(data), self.address)
            except (ValueError, TypeError, AttributeError, LookupError):
                said = self.address.quote(data.decode(errors="replace"))
                raise Interrupted(f"it sent what is no part of a chat reply: {said}") from None
            self._gives_finish_reasons |= bool(reply.finish_reason)
            if text or other:
                self.last_token_at = time.monotonic()
                deadline.reschedule(asyncio.get_running_loop().time() + self.stall_seconds)
            characters += len(text) + len(other)
            if text and detector.feed(text):
                reply.finish_reason, reply.tokens = "loop", detector.tokens
                return
            if characters > most_characters:
                reply.finish_reason = "length"
                return


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them is slow, and each warm-up makes a client."""
    return httpx.create_ssl_context()


async def _events(response: httpx.Response) -> AsyncIterator[bytes]:
    """Split as bytes: httpx's own lines also end at characters that a page's text may hold."""
    if "json" in response.headers.get("content-type", ""):
        yield await response.aread()  # a server that doesn't stream
        return
    pending = b""
    async for received in response.aiter_bytes():
        *lines, pending = (pending + received).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()):
                yield data


@contextlib.contextmanager
def _wire_faults(address: Address) -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        raise (Unreachable if unsent else Interrupted)(address.quote(_cause(error))) from None


def _cause(error: httpx.RequestError) -> str:
    """httpx says "All connection attempts failed", or nothing; the system says why."""
    if isinstance(error, httpx.ConnectTimeout):
        return f"no connection in {CONNECT_SECONDS} s"
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, ConnectionError) and cause.errno:
            return os.strerror(cause.errno).lower()
        cause = cause.__cause__ or cause.__context__
    return str(error) or "the connection was closed"
