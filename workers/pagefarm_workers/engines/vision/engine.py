"""The engine for any vision model. A profile says how to talk to the model."""

import contextlib
import json
import time
from abc import abstractmethod
from collections.abc import Generator, Iterator

from pagefarm_core.errors import EngineBroken, EngineUnavailable, Notice
from pagefarm_core.model.names import digest
from pagefarm_core.model.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.engines.vision import background
from pagefarm_workers.engines.vision.chunk import ChunkSender
from pagefarm_workers.engines.vision.page_image import data_url, sample_page
from pagefarm_workers.engines.vision.profiles import Profile
from pagefarm_workers.engines.vision.protocol.address import Address
from pagefarm_workers.engines.vision.serving.errors import LOADING, OverLimit
from pagefarm_workers.engines.vision.serving.llama.managed import ManagedLlama
from pagefarm_workers.engines.vision.serving.server import VisionServer, connect
from pagefarm_workers.slot_plan import SlotPlan

_LETTER = (612, 792)
_POLL_SECONDS = 0.01
_QUIET_START_SECONDS = 5
"""A managed server that loads within this isn't reported as loading."""


class VisionEngine(Engine):
    """A plug-in for another model needs only a subclass with its `profile`."""

    def __init__(self, name: str, settings: Settings, slot: SlotPlan) -> None:
        super().__init__(name, settings, slot)
        if bool(settings.vlm_url) == bool(settings.llama_model):
            has = "two" if settings.vlm_url else "none"
            raise EngineBroken(
                "vision_server_unset",
                f"Engine {name!r} needs one vision server, and the settings name {has}.",
                "Set either PAGEFARM_VLM_URL, or PAGEFARM_LLAMA_MODEL and PAGEFARM_LLAMA_MMPROJ.",
            )
        self._profile = self.profile(settings)
        self._managed = ManagedLlama(settings) if settings.llama_model else None
        self._chunks = ChunkSender(name, settings.vlm_seed)
        self._server: VisionServer | None = None
        self._over_limit: tuple[float, Notice] | None = None
        """Until when the host is not to be asked, and why."""

    @classmethod
    @abstractmethod
    def profile(cls, settings: Settings) -> Profile:
        """How to talk to the model."""

    def warm_up(self) -> None:
        if self._over_limit and time.monotonic() < self._over_limit[0]:
            why = self._over_limit[1]
            raise EngineUnavailable(why.code, why.message, why.remedy)
        report_at = time.monotonic() + _QUIET_START_SECONDS
        while True:
            try:
                with self._noting_limits():
                    return self._connect()
            except EngineUnavailable as error:
                if not self._managed:
                    raise
                explained = self._managed.explain(error)
                is_starting = explained.code == LOADING and self._managed.is_alive
                if not is_starting or time.monotonic() > report_at:
                    raise explained from None
            time.sleep(0.2)

    def read(self, request: ReadRequest) -> list[PageResult]:
        with contextlib.closing(self.read_in_steps(request)) as steps:
            try:
                while True:
                    next(steps)
                    time.sleep(_POLL_SECONDS)
            except StopIteration as end:
                pages: list[PageResult] = end.value
                return pages

    def read_in_steps(self, request: ReadRequest) -> Generator[None, None, list[PageResult]]:
        assert self._server, "warm_up comes first"
        profile = self._profile.for_job(request.options)
        try:
            with self._noting_limits():
                pages = yield from self._chunks.read(request, profile, self._server)
        except EngineUnavailable as error:
            raise (self._managed.explain(error) if self._managed else error) from None
        if self._managed:
            self._managed.trim_log()
            if death := self._managed.gpu_death:
                message = f"These pages were read on the CPU, since {death}"
                pages[0].warnings.append(Notice(code="llama_server_on_cpu", message=message))
        return pages

    def status(self) -> EngineStatus:
        served = self._server.versions if self._server else {}
        has_own_read = type(self).read is not VisionEngine.read  # which steps would bypass
        return EngineStatus(
            concurrency=self._server.concurrency if self._server and not has_own_read else None,
            device=self._managed.device if self._managed else "server",
            versions=_named(self.name, served) | self.versions(self.name, self.settings),
        )

    def close(self) -> None:
        if self._managed:
            self._managed.close()

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        known = {"seed": str(settings.vlm_seed)}
        with contextlib.suppress(EngineBroken):  # warming up will say so
            known |= cls.profile(settings).versions()
        if settings.vlm_model:
            known["model_asked_for"] = settings.vlm_model
        # These two are digests, since the owners of jobs can read a manifest.
        if settings.vlm_extra_body:
            known["extra_body"] = digest(json.dumps(settings.vlm_extra_body, sort_keys=True))[:8]
        if settings.vlm_url:
            known["address"] = digest(_address(settings).url)[:8]
        if settings.llama_model and settings.llama_mmproj:
            known["files"] = f"{settings.llama_model.name} {settings.llama_mmproj.name}"
        return _named(name, known)

    @contextlib.contextmanager
    def _noting_limits(self) -> Iterator[None]:
        try:
            yield
        except OverLimit as error:
            self._over_limit = (time.monotonic() + error.seconds, error.notice)
            raise

    def _connect(self) -> None:
        address = self._managed.ensure_running() if self._managed else _address(self.settings)
        page = data_url(sample_page(self._profile.image_size.pixels(*_LETTER)))
        sample = self._profile.question(page, 0, self.settings.vlm_seed)
        self._server = background.run(connect(address, self.settings, self.slot, sample))
        if self._managed:
            self._managed.note_success()


def _address(settings: Settings) -> Address:
    assert settings.vlm_url
    key = settings.vlm_api_key.get_secret_value() if settings.vlm_api_key else None
    return Address(settings.vlm_url.get_secret_value(), key, settings.vlm_api_key_header)


def _named(engine: str, facts: dict[str, str]) -> dict[str, str]:
    return {f"{engine}.{name}": value for name, value in facts.items()}
