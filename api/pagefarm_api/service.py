"""One API replica's parts, and the background work that it starts and stops."""

import contextlib
import os
import threading
from collections.abc import Iterator
from functools import partial

import structlog
from anyio import CapacityLimiter

from pagefarm_api.background.endings import Endings
from pagefarm_api.background.loops import Loops
from pagefarm_api.background.rebuilding import Rebuilder
from pagefarm_api.background.reconciler import reconcile
from pagefarm_api.background.retention import erase_expired
from pagefarm_api.background.scheduled_tasks import run_scheduled_task
from pagefarm_api.background.split_step import split_next
from pagefarm_api.background.webhooks import add_webhook_loops
from pagefarm_api.http.access import Access
from pagefarm_api.http.shutdown import Shutdown
from pagefarm_api.intake.inspectors import Inspectors
from pagefarm_api.intake.intake import Intake
from pagefarm_api.jobs.offer import check_engines
from pagefarm_api.jobs.previews import Previews
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import SettingsError
from pagefarm_core.process.scratch import clear_abandoned_scratch
from pagefarm_core.settings import Settings
from pagefarm_core.steps.splitting import Splitter

_SCHEDULED_TASK_THREADS = 2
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
        # A separate thread limit, so that a flood of uploads can't starve status requests.
        self.intake_threads = CapacityLimiter(_REQUESTS_IN_INTAKE)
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
        add_webhook_loops(farm, loops)
        if self.settings.retention_days:
            keep = self.settings.retention_days * 24 * 3600
            loops.add("retention", partial(erase_expired, farm, keep, checkpoint), min(keep, 3600))
        loops.start()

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
