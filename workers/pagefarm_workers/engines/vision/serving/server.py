"""A vision server as an engine sees it: a page goes in, and a reply or its fault comes out."""

import asyncio
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any

from pagefarm_core.settings import Settings
from pagefarm_workers.engines.vision.page_image import data_url, sample_page
from pagefarm_workers.engines.vision.protocol.address import Address
from pagefarm_workers.engines.vision.protocol.client import ChatClient
from pagefarm_workers.engines.vision.protocol.faults import PageFault, Refused, WireFault
from pagefarm_workers.engines.vision.protocol.identity import Identity, identify
from pagefarm_workers.engines.vision.protocol.reply import Reply
from pagefarm_workers.engines.vision.protocol.request import Question, RequestFormat
from pagefarm_workers.engines.vision.serving import errors
from pagefarm_workers.engines.vision.serving.backoff import Backoff
from pagefarm_workers.engines.vision.serving.health import Health
from pagefarm_workers.engines.vision.serving.suspects import HeldPages
from pagefarm_workers.engines.vision.serving.throttle import Throttle
from pagefarm_workers.slot_plan import SlotPlan

_ORDINARY_REPLY_TOKENS = 4096
_SAMPLE_TOKENS = 4
_SAMPLE_CHARACTERS = 200
_STALL_SECONDS = 30
_LONGEST_WAIT_SECONDS = 300
_LONGEST_WAIT_AT_WARM_UP_SECONDS = 10  # with no chunk to lose, the slot pauses and says why


async def connect(
    address: Address, settings: Settings, slot: SlotPlan, sample: Question
) -> "VisionServer":
    """Returns once the server has read `sample`, which is sent just as a page would be."""
    client = ChatClient(address, settings.vlm_stall_seconds or _STALL_SECONDS)
    identity = Identity("")
    try:
        identity = await identify(client, settings.vlm_model)
        if identity.kind == "llamacpp" and not settings.vlm_stall_seconds:
            client.stall_seconds = settings.vlm_first_token_seconds
        concurrency = slot.concurrency or settings.vlm_concurrency // slot.shares
        if identity.slots:  # more than two for each would wait in its queue, and time out
            concurrency = min(concurrency, 2 * identity.slots // slot.shares)
        server = VisionServer(client, identity, settings, max(1, concurrency))
        await _watched(server.warm_up(sample), server.health)
    except WireFault as fault:
        raise errors.warm_up_error(
            address.url, fault, _context_remedy(identity, settings)
        ) from None
    return server


def _context_remedy(identity: Identity, settings: Settings) -> str:
    return f"Raise {'PAGEFARM_LLAMA_CONTEXT' if settings.llama_model else identity.context_flag}."


async def _watched(work: Coroutine[Any, Any, None], health: Health) -> None:
    tasks = [asyncio.create_task(work), asyncio.create_task(health.watch())]
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    done.pop().result()


class VisionServer:
    def __init__(
        self, client: ChatClient, identity: Identity, settings: Settings, concurrency: int
    ) -> None:
        self.identity = identity
        self.concurrency = concurrency
        self.context_remedy = _context_remedy(identity, settings)
        self.format = RequestFormat(settings.vlm_extra_body or {})
        self.held = HeldPages()
        throttle = Throttle(concurrency)
        self.health = Health(client, throttle, identity.is_self_hosted)
        self._backoff = Backoff(throttle, self.held, client.stall_seconds)
        self._client = client
        self._first_token_seconds = settings.vlm_first_token_seconds
        self._omits_max_tokens = False

    @property
    def versions(self) -> dict[str, str]:
        adapted = self.format.describe()
        return self.identity.versions | ({"parameters": adapted} if adapted else {})

    async def warm_up(self, sample: Question) -> None:
        """Sends a page of full size, since a server can list its models and crash on an image."""
        question = self._shortened(sample)
        try:
            reply = await self._send(question, _LONGEST_WAIT_AT_WARM_UP_SECONDS)
        except Refused as refusal:
            if self.identity.context or not refusal.is_about_context:
                raise
            self._omits_max_tokens = True
            reply = await self._send(question, _LONGEST_WAIT_AT_WARM_UP_SECONDS)
        if self.identity.context and sample.max_tokens:
            room = self.identity.context - (reply.prompt_tokens or 0)
            self._omits_max_tokens = room < sample.max_tokens
            if room < min(sample.max_tokens, _ORDINARY_REPLY_TOKENS):
                why = f"its {self.identity.context} tokens leave only {room} for the reply"
                raise errors.context_too_small(self._client.address.url, why, self.context_remedy)

    async def ask(self, question: Question) -> Reply:
        """Raises `PageFault` if the page is to blame, and a `PagefarmError` if the server is."""
        try:
            return await self._send(question, _LONGEST_WAIT_SECONDS)
        except WireFault as fault:
            has_limit = question.max_tokens and not self._omits_max_tokens
            if isinstance(fault, Refused) and fault.is_about_context and has_limit:
                # vLLM wants room for all of `max_tokens`. Without it, it uses what is left.
                return await self.ask(replace(question, max_tokens=None))
            page_fault = await self._as_page_fault(fault, question)
        self.held.release([question.page_key])
        raise page_fault

    def _shortened(self, question: Question) -> Question:
        """The client hangs up early, so that the real `max_tokens` is tried at little cost.

        A server with a known context must finish instead: the prompt's size comes last.
        """
        limit = _SAMPLE_TOKENS if self.identity.context else question.max_tokens
        return replace(question, max_tokens=limit, most_characters=_SAMPLE_CHARACTERS)

    async def _send(self, question: Question, longest_wait: float) -> Reply:
        async def request() -> Reply:
            with self.held.sending(question.page_key):
                return await self._complete(question, self._first_token_seconds)

        return await self._backoff.send(request, longest_wait)

    async def _complete(self, question: Question, seconds: float) -> Reply:
        """Renames or drops each parameter that is refused, and keeps the format that works."""
        if self._omits_max_tokens:
            question = replace(question, max_tokens=None)
        first = tried = self.format
        while True:
            try:
                body = tried.body(self.identity.model, question)
                reply = await self._client.complete(body, seconds, question.most_characters)
            except Refused as refusal:
                fault = errors.page_fault(refusal, self.context_remedy)
                may_adapt = fault and fault.code == "refused"
                if not (may_adapt and (adapted := tried.adapted_to(refusal, question))):
                    raise
                tried = adapted
            else:
                if tried is not first:
                    self.format = tried
                return reply

    async def _as_page_fault(self, fault: WireFault, question: Question) -> PageFault:
        """Raises if the fault is the server's."""
        refusal = fault if isinstance(fault, Refused) else None
        if refusal and (known := errors.page_fault(refusal, self.context_remedy)):
            return known
        # A 403 may be about the key or about this page. Another picture tells which.
        is_denial = refusal and refusal.status == 403 and not refusal.is_out_of_credit
        if not (fault.reached_the_model or is_denial):
            raise errors.engine_error(self._client.address.url, fault) from None
        picture = data_url(sample_page((224, 224)))
        sample = self._shortened(replace(question, prompt="Read this.", image_url=picture))
        await self.health.check_after(
            fault, lambda: self._complete(sample, self._client.stall_seconds)
        )
        if refusal and is_denial:
            return errors.rejected(refusal)
        return PageFault("server_error", f"the server failed on it ({fault})")
