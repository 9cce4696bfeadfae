"""Drives one reader process: warms it, calls it, and replaces it when it fails or grows."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import structlog

from pagefarm_core.engine_specs import OFFICE_QUEUE, REDUCE_QUEUE, engine_specs
from pagefarm_core.errors import (
    DocumentError,
    EngineBroken,
    EngineUnavailable,
    Outage,
    PagefarmError,
)
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import Attempt, PageResult
from pagefarm_core.model.plan import Plan, PlannedPage
from pagefarm_core.office.package import reading_load
from pagefarm_core.outages import Checkpoint
from pagefarm_core.process.child import Child, ChildFault
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import EngineStatus
from pagefarm_workers.machine import thread_variables
from pagefarm_workers.runtime.reader import host
from pagefarm_workers.runtime.reader.shared_child import SharedChild
from pagefarm_workers.slot_plan import SlotPlan

_REDUCER = "pagefarm_workers.reduce.result"
_WARM_UP_SECONDS = 1800
_BASE_SECONDS = 60
_REDUCE_SECONDS_PER_PAGE = 2.0
_REDUCE_SECONDS_PER_BYTE = 10 / 1024**2
_OFFICE_SECONDS_PER_BYTE = 30 / 1024**2
_OFFICE_SECONDS_PER_PICTURE = 30
_STEP_SECONDS_PER_PAGE = 20  # to render a page, or to store its blocks
log = structlog.get_logger()


class Reader:
    """Several threads may use it. They take turns, unless an engine reads in steps."""

    def __init__(self, settings: Settings, slot: SlotPlan) -> None:
        self.settings = settings
        self.slot = slot
        self.statuses: dict[str, EngineStatus] = {}
        self.warm_up_seconds: dict[str, float] = {}
        self.out_of_memory_events = 0
        self._unavailable: dict[str, tuple[float, EngineUnavailable]] = {}
        self._child = Child(
            thread_variables(slot.threads) | slot.env,
            kill_above_bytes=2 * settings.memory_limit,
            on_output=lambda line: log.debug("reader_output", line=line),
        )
        self._shared = SharedChild(self._child)

    @property
    def concurrency(self) -> int:
        """The pages that its tasks may add up to. 0: it takes one task at a time."""
        queues = self.slot.queues
        wanted = min(self.statuses.get(x, EngineStatus()).concurrency or 0 for x in queues)
        # A process that is too large has to run empty before it can be replaced.
        return wanted if wanted and not self._is_too_large() else 0

    def start(self) -> None:
        """Pay for the imports that every task needs before the first one comes."""
        self._child.preload(host.__name__, "docvortex.document.pdf", _REDUCER)

    def warm_up(self, queue: str, checkpoint: Checkpoint) -> None:
        """Make sure that the queue's engine is loaded and has passed its own check."""
        asked_at = time.monotonic()
        with self._shared.turn(checkpoint):
            if queue in self._shared.warm:
                return
            failed_at, error = self._unavailable.get(queue, (0, None))
            if error and failed_at > asked_at:  # another thread has just tried
                raise EngineUnavailable(error.code, error.message, error.remedy)
            try:
                if queue == REDUCE_QUEUE:
                    self._load(queue, f"{_REDUCER}:self_test", {}, checkpoint)
                else:
                    self._warm_engine(queue, checkpoint)
            except EngineUnavailable as unavailable:
                self._unavailable[queue] = (time.monotonic(), unavailable)
                raise
            self._shared.warm.add(queue)

    def read(
        self,
        attempt: Attempt,
        pdf: Path,
        planned: list[PlannedPage],
        options: JobOptions,
        folder: Path,
        checkpoint: Checkpoint,
    ) -> list[PageResult]:
        """Returns the pages that the engine gave up on."""
        try:
            self.warm_up(attempt.engine, checkpoint)
        except EngineBroken as error:
            if not attempt.after:
                raise
            # Handed back, the chunk would end one worker after another.
            raise ChildFault("raised", error.message.rstrip(".")) from error
        arguments = {"pdf": pdf, "planned": planned, "options": options, "folder": folder}
        try:
            answer = self._call_read(attempt, {"attempt": attempt, **arguments}, checkpoint)
        except EngineUnavailable:
            self._shared.warm.discard(attempt.engine)
            raise
        except (EngineBroken, Outage):
            raise
        except PagefarmError as error:
            raise ChildFault("raised", error.message.rstrip(".")) from error
        except ChildFault as fault:
            self.out_of_memory_events += fault.code == "out_of_memory"
            # Blame a page only if a fresh process still reads its own test page.
            self.warm_up(attempt.engine, checkpoint)
            raise
        reply = host.ReadReply.model_validate(answer)
        self._note(attempt.engine, reply.status)
        return reply.unread

    def reduce(
        self,
        job: Job,
        plan: Plan,
        parts: list[Path],
        document: Path | None,
        folder: Path,
        checkpoint: Checkpoint,
    ) -> Manifest:
        arguments = {
            "plan": plan,
            "parts": parts,
            "options": job.options,
            "source": job.source.for_manifest(plan.source_sha256),
            "folder": folder,
            "document": document,
        }
        seconds = _BASE_SECONDS + len(plan.pages) * _REDUCE_SECONDS_PER_PAGE
        if plan.file_type != "pdf":
            seconds += sum(part.stat().st_size for part in parts) * _REDUCE_SECONDS_PER_BYTE
        deadline = seconds * self.settings.deadline_scale
        for _ in range(2):
            try:
                with self._shared.turn(checkpoint) as child:
                    answer = child.call(f"{_REDUCER}:build_result", arguments, deadline, checkpoint)
                return Manifest.model_validate(answer)
            except ChildFault as fault:
                log.warning("reducer_fault", cause=str(fault), output=self._child.recent_output)
                cause = fault
        raise DocumentError(
            "reduce_failed",
            f"The pages of {job.source.name} were read, but joining them failed: {cause}.",
            "They are kept, so a retry is cheap. If memory ran out, raise PAGEFARM_MEMORY_LIMIT.",
        )

    def recycle_if_large(self) -> None:
        """Call it between tasks."""
        if self._is_too_large():
            log.info("reader_recycled", megabytes=self._child.memory_bytes // 1024**2)
            self.close()

    @property
    def is_running(self) -> bool:
        return self._child.running

    def is_warm(self, queue: str) -> bool:
        return queue in self._shared.warm and self._child.running

    def close(self, grace: float = 0) -> None:
        self._child.stop(grace)

    def _is_too_large(self) -> bool:
        return self._child.memory_bytes > self.settings.memory_limit

    def _warm_engine(self, name: str, checkpoint: Checkpoint) -> None:
        started = time.monotonic()
        given = {"name": name, "settings": self.settings.with_secrets(), "slot": self.slot}
        answer = self._load(name, f"{host.__name__}:warm_up", given, checkpoint)
        status = EngineStatus.model_validate(answer)
        has_the_card = name in ([self.slot.served] if self.slot.served else self.slot.queues)
        if has_the_card and status.device == "cpu" != self.slot.device:
            log.warning("gpu_not_used", reader=name, output=self._child.recent_output)
        self._note(name, status, is_new_process=True)
        self.warm_up_seconds[name] = round(time.monotonic() - started, 3)

    def _call_read(
        self, attempt: Attempt, arguments: dict[str, Any], checkpoint: Checkpoint
    ) -> Any:
        name, pages, scale = attempt.engine, len(attempt.pages), self.settings.deadline_scale
        deadline = (_BASE_SECONDS + pages * engine_specs()[name].seconds_per_page) * scale
        if name == OFFICE_QUEUE:  # one sheet may be as long as a book
            markup_bytes, pictures = reading_load(arguments["pdf"])
            deadline += markup_bytes * _OFFICE_SECONDS_PER_BYTE * scale
            deadline += pictures * _OFFICE_SECONDS_PER_PICTURE * scale
        # Another thread may have ended the process.
        warm_up = partial(self.warm_up, name, checkpoint)
        if self.statuses[name].concurrency:
            step = (_BASE_SECONDS + pages * _STEP_SECONDS_PER_PAGE) * scale
            return self._shared.read_in_steps(warm_up, arguments, step, deadline, checkpoint)
        with self._shared.turn(checkpoint) as child:
            warm_up()
            return child.call(f"{host.__name__}:read", arguments, deadline, checkpoint)

    def _load(
        self, queue: str, function: str, arguments: dict[str, Any], checkpoint: Checkpoint
    ) -> Any:
        for _ in range(2):  # the first process may have been killed from outside
            try:
                with self._shared.turn(checkpoint) as child:
                    return child.call(function, arguments, _WARM_UP_SECONDS, checkpoint)
            except ChildFault as fault:
                cause = fault
        raise EngineBroken(
            "warm_up_failed",
            f"Engine {queue} can't start: {cause}.",
            "Run `pagefarm doctor`; PAGEFARM_LOG_LEVEL=debug shows all that the engine printed.",
        )

    def _note(self, name: str, status: EngineStatus, is_new_process: bool = False) -> None:
        before = EngineStatus() if is_new_process else self.statuses[name]
        self.out_of_memory_events += status.out_of_memory_events - before.out_of_memory_events
        self.statuses[name] = status
        if status.batch_ratio:  # a lowered ratio outlives the process that lowered it
            if status.batch_ratio < (self.slot.batch_ratio or 0):
                log.warning("batch_ratio_lowered", reader=name, ratio=status.batch_ratio)
            self.slot = self.slot.model_copy(update={"batch_ratio": status.batch_ratio})
