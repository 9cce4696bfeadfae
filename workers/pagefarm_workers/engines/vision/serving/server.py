"""Asks a server about pages, and tells a busy server from a sick one, and both from a bad page."""

import asyncio
import contextlib
import random
import time
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from pagefarm_core.settings import Settings
from pagefarm_workers.engines.vision.page_image import data_url, sample_page
from pagefarm_workers.engines.vision.serving.address import Address
from pagefarm_workers.engines.vision.serving.client import ChatClient, Reply
from pagefarm_workers.engines.vision.serving.faults import (
    PageFault,
    Refused,
    WireFault,
)
from pagefarm_workers.engines.vision.serving.identity import Identity, identify
from pagefarm_workers.engines.vision.serving.throttle import Throttle
from pagefarm_workers.engines.vision.serving.verdicts import (
    context_too_small,
    verdict,
    verdict_at_warm_up,
)

_ORDINARY_REPLY_TOKENS = 4096
_WARM_UP_TOKENS = 4
_STALL_SECONDS = 30
_QUIET_SECONDS = 2
_OUT_OF_SERVICE_SECONDS = 10
"""How long 503 means busy: a proxy also says it when the server behind is gone."""


@dataclass(frozen=True)
class Question:
    prompt: str
    image_url: str
    image_first: bool
    sampling: dict[str, float]
    max_tokens: int | None
    page_key: str = ""


class VisionServer:
    def __init__(
        self, address: Address, settings: Settings, shares: int, context_flag: str | None = None
    ) -> None:
        self.url = address.url
        self.client = ChatClient(address, settings.vlm_stall_seconds or _STALL_SECONDS)
        self.identity = Identity("")
        self.throttle = Throttle(max(1, settings.vlm_concurrency // shares))
        self._unanswered: set[str] = set()
        """The keys of the pages that the server holds, or held when it was lost."""
        self._out_of_service: set[str] = set()
        """Those last answered with 503, which is how a proxy reports a server that died."""
        self._settings = settings
        self._shares = shares
        self._context_flag = context_flag
        self._context_is_tight = False
        self._checking = asyncio.Lock()
        self._found_well_at = 0.0

    @property
    def context_remedy(self) -> str:
        return f"Raise {self._context_flag or self.identity.context_flag}."

    def take_suspects(self) -> set[str]:
        """The keys of the pages that may have brought the server down since the last call."""
        suspects = self._unanswered | self._out_of_service
        self._unanswered, self._out_of_service = set(), set()
        return suspects

    async def warm_up(self, question: Question) -> None:
        """Show the model a page of full size: a server can list its models and die of an image."""
        try:
            self.identity = await identify(self.client, self._settings.vlm_model)
            if self.identity.kind == "llamacpp" and not self._settings.vlm_stall_seconds:
                self.client.stall_seconds = self._settings.vlm_first_token_seconds
            reply = await self._send(replace(question, max_tokens=_WARM_UP_TOKENS))
        except WireFault as fault:
            raise verdict_at_warm_up(self.url, fault, self.context_remedy) from None
        if slots := self.identity.slots:  # more than a spare round would only wait, and time out
            most = min(self._settings.vlm_concurrency, 2 * slots)
            self.throttle = Throttle(max(1, most // self._shares))
        if self.identity.context and question.max_tokens:
            room = self.identity.context - (reply.prompt_tokens or 0)
            self._context_is_tight = room < question.max_tokens
            if room < min(question.max_tokens, _ORDINARY_REPLY_TOKENS):
                why = f"its {self.identity.context} tokens leave only {room} for the reply"
                raise context_too_small(self.url, why, self.context_remedy)

    async def ask(self, question: Question) -> Reply:
        """Raises `PageFault` if the page is to blame, and a `PagefarmError` if the server is."""
        if self._context_is_tight:
            question = replace(question, max_tokens=None)
        try:
            return await self._send(question)
        except WireFault as fault:
            if isinstance(fault, Refused) and fault.is_about_context and question.max_tokens:
                # vLLM wants room for all of `max_tokens`; without it, it gives what is left.
                return await self.ask(replace(question, max_tokens=None))
            page_fault = await self._as_page_fault(fault)
        self._unanswered.discard(question.page_key)
        raise page_fault

    async def watch(self) -> NoReturn:
        """Raises once the server is frozen or cut off, which open requests can't tell from slow."""
        while True:
            heard_at = self.client.last_token_at
            await asyncio.sleep(_QUIET_SECONDS)
            if self.client.last_token_at != heard_at:
                continue
            try:
                with contextlib.suppress(Refused):
                    await self.client.get(f"{self.url}/models")
            except WireFault as fault:
                if self.client.last_token_at == heard_at:
                    raise verdict(self.url, fault) from None

    async def _send(self, question: Question) -> Reply:
        """Waits while the server is busy, for as long as other pages are getting through."""
        pause, started_at = 0.25, time.monotonic()
        while True:
            async with self.throttle.admit() as admitted_at:
                try:
                    reply = await self._send_once(question)
                    self.throttle.speed_up()
                    return reply
                except Refused as refusal:
                    if not refusal.is_busy:
                        raise
                    self.throttle.slow_down(admitted_at)
                    patience = min(self.client.stall_seconds, _STALL_SECONDS)
                    if refusal.status == 503:
                        self._out_of_service.add(question.page_key)
                        patience = min(patience, _OUT_OF_SERVICE_SECONDS)
                    stuck = time.monotonic() - max(started_at, self.client.last_token_at)
                    if stuck >= patience and not self._unanswered:
                        raise
                    wait = min(refusal.retry_after or pause, patience) * random.uniform(1, 1.25)
                    pause = min(2 * pause, 4)
                # The place stays taken, or the next page would be sent in this one's stead.
                await asyncio.sleep(wait)

    async def _send_once(self, question: Question) -> Reply:
        self._unanswered.add(question.page_key)
        self._out_of_service.discard(question.page_key)
        try:
            body = self._body(question)
            reply = await self.client.complete(body, self._settings.vlm_first_token_seconds)
        except WireFault as fault:
            if not fault.reached_the_model:
                self._unanswered.discard(question.page_key)
            raise
        self._unanswered.discard(question.page_key)
        return reply

    def _body(self, question: Question) -> dict[str, Any]:
        image = {"type": "image_url", "image_url": {"url": question.image_url}}
        text = {"type": "text", "text": question.prompt}
        content = [image, text] if question.image_first else [text, image]
        body = {"model": self.identity.model, "messages": [{"role": "user", "content": content}]}
        limit = {"max_tokens": question.max_tokens} if question.max_tokens else {}
        return {**body, **question.sampling, **limit}

    async def _as_page_fault(self, fault: WireFault) -> PageFault:
        """Raises if the fault is the server's."""
        if isinstance(fault, Refused) and fault.is_about_context:
            why = f"the server's context is too small for it ({fault})"
            return PageFault("context_too_small", why, self.context_remedy, is_final=True)
        if isinstance(fault, Refused) and fault.status in (400, 413, 415, 422):
            return PageFault("refused", f"the server rejected it ({fault})", is_final=True)
        if not fault.reached_the_model:
            raise verdict(self.url, fault) from None
        await self._check_health(fault)
        return PageFault("server_error", f"the server failed on it ({fault})")

    async def _check_health(self, fault: WireFault) -> None:
        """After a fault, see whether the server can still read a small picture."""
        failed_at = time.monotonic()
        async with self._checking:
            if self._found_well_at > failed_at:
                return
            asked_at = time.monotonic()
            question = Question("Read this.", data_url(sample_page((224, 224))), True, {}, 1)
            try:
                await self.client.complete(self._body(question), self.client.stall_seconds)
            except WireFault as second:
                if not (isinstance(second, Refused) and second.status == 429):
                    is_loading = isinstance(second, Refused) and second.is_loading
                    raise verdict(self.url, second if is_loading else fault) from None
            self._found_well_at = asked_at
