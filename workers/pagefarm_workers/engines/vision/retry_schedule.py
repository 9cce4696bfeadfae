"""Reads one page: asks again, at the profile's next temperature, until a reply can be used."""

import asyncio

from PIL import Image
from pydantic import JsonValue

from pagefarm_core.errors import Notice
from pagefarm_core.model.parts import PageResult
from pagefarm_workers.engines.vision.page_image import compact_data_url, data_url, has_ink
from pagefarm_workers.engines.vision.profiles import Profile
from pagefarm_workers.engines.vision.protocol.faults import PageFault
from pagefarm_workers.engines.vision.protocol.reply import Reply
from pagefarm_workers.engines.vision.replies.chatter import is_refusal, without_reasoning
from pagefarm_workers.engines.vision.replies.markup import Unparsable, storable
from pagefarm_workers.engines.vision.replies.placing import Reading
from pagefarm_workers.engines.vision.serving.errors import RAISE_MAX_TOKENS
from pagefarm_workers.engines.vision.serving.server import VisionServer

_MOST_SERVER_ERRORS = 3
_LARGE_IMAGE_BYTES = 1024**2
"""A larger PNG that is rejected is sent once more as a JPEG: hosts limit an image's bytes."""
_LONGEST_QUOTE = 200


class RetrySchedule:
    def __init__(
        self, engine: str, profile: Profile, seed: int, page: int, key: str, image: Image.Image
    ) -> None:
        self._engine = engine
        self._profile = profile
        self._seed = seed
        self._page = page
        self._key = key
        self._image = image
        self._encode = data_url
        self._image_url = ""
        self._rotation = 0
        self._faults: list[JsonValue] = []
        self._details: dict[str, JsonValue] = {"attempts": 0}

    async def run(self, server: VisionServer) -> PageResult:
        step = 0
        while True:
            try:
                return self._result(await self._attempt(server, step))
            except PageFault as fault:
                self._faults.append(fault.code)
                if fault.code == "refused" and self._can_compress:
                    self._encode, self._image_url = compact_data_url, ""
                    continue
                # A server's error isn't the model's fault, so the same request is sent again.
                step += fault.code != "server_error"
                if (
                    step == len(self._profile.temperatures)
                    or self._faults.count("server_error") == _MOST_SERVER_ERRORS
                    or fault.is_final
                ):
                    return self.give_up(fault)

    def give_up(self, fault: PageFault) -> PageResult:
        attempts = len(self._faults)
        tried = f" in {attempts} attempts" if attempts > 1 else ""
        warning = Notice(
            code=f"vision_{fault.code}",
            message=f"Engine {self._engine!r} couldn't read page {self._page}{tried}: {fault}.",
            remedy=fault.remedy,
            page=self._page,
        )
        details = self._details | {"faults": self._faults or [fault.code]}
        if fault.code in ("filtered", "declined"):
            details["declined"] = True  # so that the slot isn't paused as faulty
        return PageResult(page=self._page, route="failed", warnings=[warning], details=details)

    @property
    def _can_compress(self) -> bool:
        return self._encode is data_url and len(self._image_url) > _LARGE_IMAGE_BYTES

    async def _attempt(self, server: VisionServer, step: int) -> Reading:
        self._image_url = self._image_url or await asyncio.to_thread(self._encode, self._image)
        question = self._profile.question(self._image_url, step, self._seed, self._key)
        try:
            reply = await server.ask(question)
        finally:  # only now is it known which parameters the server takes
            self._details = {
                "model": server.identity.versions.get("model"),
                "image_size": list(self._image.size),
                **({} if self._encode is data_url else {"image_format": "jpeg"}),
                **server.format.as_sent(question.sampling),
                "attempts": len(self._faults) + 1,
                "finish_reason": "error",
                **({"rotation": self._rotation} if self._rotation else {}),
            }
        said = {"model": reply.model, "finish_reason": reply.finish_reason, "tokens": reply.tokens}
        self._details |= {name: value for name, value in said.items() if value}
        self._check_ending(reply, server)
        return await asyncio.to_thread(self._understand, reply)

    def _check_ending(self, reply: Reply, server: VisionServer) -> None:
        ending, reason, limit = reply.ending, reply.finish_reason, self._profile.max_tokens
        if ending == "loop":
            raise PageFault("loop", "the model repeated itself")
        if ending == "filtered":
            raise PageFault("filtered", f"the server's content filter stopped the reply ({reason})")
        if ending == "unknown":
            raise PageFault("unfinished", f"the reply ended for an unknown reason ({reason})")
        # A host may leave reasoning out of its count, so there a short reply proves nothing.
        knows_context = server.identity.is_self_hosted or server.identity.context
        is_short = knows_context and reply.tokens and reply.tokens < limit
        if ending == "context" or (ending == "length" and is_short):
            why = (
                f"the server's context was full after {reply.tokens or 'some'} tokens of the reply"
            )
            raise PageFault("context_too_small", why, server.context_remedy)
        if ending == "length":
            why = f"the reply was cut off at {reply.tokens or limit} tokens"
            raise PageFault("truncated", why, RAISE_MAX_TOKENS)

    def _understand(self, reply: Reply) -> Reading:
        text = storable(without_reasoning(reply.text))
        if reply.refusal or is_refusal(text):
            if not has_ink(self._image):  # "I can't transcribe an empty page"
                return Reading([])
            words = " ".join(storable(reply.refusal or text).split())[:_LONGEST_QUOTE]
            raise PageFault("declined", f'the model declined: "{words}"', "Try another model.")
        try:
            reading = self._profile.parse(text, self._image) if text.strip() else Reading([])
        except (Unparsable, RecursionError) as error:
            raise PageFault(
                "unparsable",
                f"the reply isn't in the engine's format: {error}",
                "Check that the server runs this engine's model; engine 'vlm' takes any.",
            ) from None
        if reading.turn:
            self._image, self._image_url = self._image.rotate(reading.turn, expand=True), ""
            self._rotation = (self._rotation + reading.turn) % 360
            raise PageFault("rotation", "the model kept asking for it to be turned")
        if not reading.blocks and has_ink(self._image):
            raise PageFault("empty", "the reply was empty, though the page has ink")
        return reading

    def _result(self, reading: Reading) -> PageResult:
        result = PageResult(
            page=self._page,
            route="ocr" if reading.blocks else "blank",
            engine=self._engine,
            blocks=reading.blocks,
            details=self._details,
        )
        if self._faults:
            result.details["faults"] = self._faults
        if reading.estimated_boxes:
            result.details["boxes"] = "estimated"
        if reading.removed_html:
            message = f"A script or other active HTML was removed from page {self._page}."
            result.warnings.append(Notice(code="html_removed", message=message, page=self._page))
        return result
