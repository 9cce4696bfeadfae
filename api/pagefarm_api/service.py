"""One API replica's parts, and the background work that it starts and stops."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import structlog
from anyio import CapacityLimiter, to_thread

from pagefarm_api.background.endings import Endings
from pagefarm_api.background.loops import Loops
from pagefarm_api.background.rebuilding import Rebuilder
from pagefarm_api.background.reconciler import reconcile
from pagefarm_api.background.retention import erase_expired
from pagefarm_api.background.scheduled_tasks import run_scheduled_task
from pagefarm_api.background.split_step import split_next
from pagefarm_api.http.access import Access
from pagefarm_api.http.shutdown import Shutdown
from pagefarm_api.intake.inspectors import Inspectors
from pagefarm_api.intake.intake import Intake
from pagefarm_api.jobs.offer import check_engines
from pagefarm_api.jobs.previews import Previews
from pagefarm_api.webhooks.outbox import Outbox
from pagefarm_api.webhooks.sender import POLL_SECONDS, Sender
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import SettingsError
from pagefarm_core.process.scratch import clear_abandoned_scratch
from pagefarm_core.settings import Settings
from pagefarm_core.steps.splitting import Splitter

T = TypeVar("T")
_SCHEDULED_TASK_THREADS = 2
_WEBHOOK_THREADS = 8  # of their own, so that a slow receiver delays no job
_REQUESTS_IN_INTAKE = 16
log = structlog.get_logger()


class Service:
    def __init__(self, settings: Settings) -> None:
        check_engines(settings)
        self.settings = settings
        self.farm = Farm(settings)
        self.access = Access(settings)
        self.shutdown = Shutdown()
        self.job_queued = threading.Event()
        self.inspectors = Inspectors(settings)
        self.intake = Intake(self.farm, self.access, self.inspectors, self.job_queued.set)
        self._intake_threads = CapacityLimiter(_REQUESTS_IN_INTAKE)
        self.endings = Endings(self.farm.ledger)
        self.previews = Previews(self.farm)
        self._splitters = [Splitter(settings) for _ in range(settings.split_processes)]
        self._loops = Loops(self.check_identity)

    def start(self) -> None:
        farm, loops, checkpoint = self.farm, self._loops, self._loops.checkpoint
        tick = min(1.0, self.settings.lease_seconds / 8)
        clear_abandoned_scratch()
        self.inspectors.start()
        for splitter in self._splitters:
            splitter.start()
            loops.add(
                "split", partial(split_next, farm, splitter, checkpoint), tick, self.job_queued
            )
        loops.add("reconcile", partial(reconcile, farm), tick, guarded=False)
        loops.add("endings", partial(self.endings.listen, checkpoint), tick, guarded=False)
        loops.add("previews", self.previews.sweep, tick)
        loops.add("rebuild", Rebuilder(farm, checkpoint).run_if_due, tick)
        loops.add("identity", self._establish_identity, self.settings.lease_seconds / 4)
        loops.add("redis_health", farm.health.watch_redis, tick, guarded=False)
        loops.add("store_health", farm.health.watch_store, tick, guarded=False)
        for _ in range(_SCHEDULED_TASK_THREADS):
            loops.add("chores", partial(run_scheduled_task, farm), tick / 2)  # as logs name it
        if self.settings.webhook_secret:
            sender = Sender(farm)
            loops.add("webhook_listing", Outbox(farm).relist_if_due, POLL_SECONDS)
            for n in range(_WEBHOOK_THREADS):  # staggered, so that one of them polls soon
                loops.add("webhooks", sender.send_next, POLL_SECONDS * (1 + n / _WEBHOOK_THREADS))
        if self.settings.retention_days:
            keep = self.settings.retention_days * 24 * 3600
            loops.add("retention", partial(erase_expired, farm, keep, checkpoint), min(keep, 3600))
        loops.start()

    async def in_intake(self, function: Callable[..., T], *arguments: Any) -> T:
        """Runs it under its own thread limit, so that uploads can't starve status requests."""
        return await to_thread.run_sync(function, *arguments, limiter=self._intake_threads)

    def check_identity(self) -> None:
        with _exiting_on_a_mismatch():
            self.farm.identity.check()

    def _establish_identity(self) -> None:
        with _exiting_on_a_mismatch():
            self.farm.identity.establish()

    def stop(self) -> None:
        self._loops.stop()
        self.inspectors.close()
        self.previews.close()
        for splitter in self._splitters:
            splitter.close()


@contextlib.contextmanager
def _exiting_on_a_mismatch() -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        log.error(error.code, cause=str(error))
        os._exit(2)  # at once: requests in progress would write to the wrong store
