"""The wire: one request at a time to an OpenAI-compatible server, with no policy."""

import asyncio
import contextlib
import json
import ssl
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx

from pagefarm_workers.engines.vision.loops import LoopDetector
from pagefarm_workers.engines.vision.serving.address import Address
from pagefarm_workers.engines.vision.serving.faults import (
    CONNECT_SECONDS,
    Interrupted,
    Refused,
    Silent,
    wire_faults,
)

_MOST_CHARACTERS = 1_000_000  # ends a reply from a server that ignores `max_tokens`


@dataclass
class Reply:
    text: str = ""
    finish_reason: str = ""
    """The server's, or `loop`."""
    model: str | None = None
    prompt_tokens: int | None = None
    tokens: int | None = None


class ChatClient:
    def __init__(self, address: Address, stall_seconds: float) -> None:
        self.address = address
        self.last_token_at = time.monotonic()
        self.stall_seconds = stall_seconds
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
            with wire_faults(self.address):
                async with asyncio.timeout(CONNECT_SECONDS):
                    response = await self._http.get(url)
        except TimeoutError:
            raise Silent(f"no answer in {CONNECT_SECONDS} s") from None
        self._check(response)
        with contextlib.suppress(ValueError):
            return response.json()
        return None

    async def complete(self, body: dict[str, Any], first_token_seconds: float) -> Reply:
        """Stream a reply. Hanging up on a loop is what makes the server stop writing it."""
        body = body | {"stream": True, "stream_options": {"include_usage": True}}
        url = f"{self.address.url}/chat/completions"
        reply, detector = Reply(), LoopDetector()
        try:
            with wire_faults(self.address):
                async with (
                    asyncio.timeout(first_token_seconds) as deadline,
                    self._http.stream("POST", url, json=body) as response,
                ):
                    await self._collect(response, reply, detector, deadline)
        except TimeoutError:
            if detector.tokens:
                waited = f"{self.stall_seconds:g} s in mid-reply (PAGEFARM_VLM_STALL_SECONDS)"
            else:
                waited = f"{first_token_seconds:g} s (PAGEFARM_VLM_FIRST_TOKEN_SECONDS)"
            raise Silent(f"nothing came for {waited}") from None
        if reply.finish_reason in ("", "abort", "error"):
            raise Interrupted("the reply ended before it was finished")
        reply.text = detector.text
        return reply

    async def _collect(
        self,
        response: httpx.Response,
        reply: Reply,
        detector: LoopDetector,
        deadline: asyncio.Timeout,
    ) -> None:
        if not response.is_success:
            await response.aread()
            self._check(response)
        characters = 0
        async for data in _events(response):
            if data == b"[DONE]":
                reply.finish_reason = reply.finish_reason or "stop"
                return
            try:
                content, thoughts = self._absorb(json.loads(data), reply)
            except (ValueError, TypeError, AttributeError, LookupError):
                said = self.address.quote(data.decode(errors="replace"))
                raise Interrupted(f"it sent what is no part of a chat reply: {said}") from None
            if content or thoughts:
                self.last_token_at = time.monotonic()
                deadline.reschedule(asyncio.get_running_loop().time() + self.stall_seconds)
            characters += len(content) + len(thoughts)
            if content and detector.feed(content):
                reply.finish_reason, reply.tokens = "loop", detector.tokens
                return
            if characters > _MOST_CHARACTERS:
                reply.finish_reason = "length"
                return

    def _absorb(self, event: Any, reply: Reply) -> tuple[str, str]:
        """Note the event's facts in `reply`; return its text, and a reasoning model's thoughts."""
        if event.get("error") or event.get("object") == "error":
            error = event.get("error") or event
            code = error.get("code") if isinstance(error, dict) else None
            raise Refused(code if isinstance(code, int) else 500, self._message(event))
        if event.get("model"):
            reply.model = reply.model or self.address.quote(event["model"])
        if usage := event.get("usage"):
            reply.prompt_tokens = int(usage.get("prompt_tokens") or 0) or None
            reply.tokens = int(usage.get("completion_tokens") or 0) or None
        choice = (event.get("choices") or [{}])[0]
        if choice.get("finish_reason"):
            reply.finish_reason = self.address.quote(choice["finish_reason"])
        delta = choice.get("delta") or choice.get("message") or {}
        thoughts = delta.get("reasoning_content") or delta.get("reasoning") or ""
        return str(delta.get("content") or ""), str(thoughts)

    def _check(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        try:
            text = self._message(response.json())
        except ValueError:
            text = self.address.quote(response.text)
        raise Refused(response.status_code, text, response.headers.get("retry-after", ""))

    def _message(self, said: Any) -> str:
        for key in ("error", "detail", "message"):
            if isinstance(said, dict) and said.get(key):
                said = said[key]
        return self.address.quote(said)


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
