"""Slots on this machine: each drives one reader process, with a thread for each task."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pagefarm_core.engine_specs import REDUCE_QUEUE
from pagefarm_core.errors import EngineBroken, EngineUnavailable
from pagefarm_core.outages import pause
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.vision.serving.errors import LOADING, RATE_LIMITED
from pagefarm_workers.gpu.cards import OnFallback
from pagefarm_workers.inference.supervisor import ModelServers
from pagefarm_workers.runtime.reader.handle import Reader
from pagefarm_workers.runtime.workload import RunningTask, Workload
from pagefarm_workers.slot_plan import SlotPlan

_WAIT_SECONDS = 30
_WAIT_IF_ANNOUNCED_SECONDS = 900
"""For a server that says it will be back: it is loading, or has asked for a pause."""
_PAUSE_SECONDS = 2
_MOST_RESTARTS = 8
"""Of one task, on a server that passes each warm-up and is then lost again."""


class Stopped(Exception):
    """The run is over."""


@dataclass(frozen=True)
class LocalTask:
    queue: str
    run: Callable[[Reader, str], None]
    """Gets a reader and its slot's name."""
    skip: Callable[[], None] | None = None
    """Of a task that the run can do without: called instead, if its engine can't be had."""
    pages: int = 1


def tell_of_fallback(tell: Callable[[str], None]) -> OnFallback:
    return lambda error: tell(f"Using the CPU. {error}")


class LocalPool:
    def __init__(self, settings: Settings, plans: list[SlotPlan], tell: Callable[[str], None]):
        self.size = len(plans)
        self._tell = tell
        self._servers = ModelServers(settings, plans, tell_of_fallback(tell))
        self._readers = [Reader(settings, plan) for plan in self._servers.plans]
        self._tasks: list[LocalTask] = []
        self._changed = threading.Condition()
        self._stopped = False
        self._workloads = {reader: Workload(reader) for reader in self._readers}
        self._given_up: set[str] = set()
        self._failure: BaseException | None = None
        # Each document needs a reducer, so one reader starts while the first is still being split.
        for reader in [x for x in self._readers if REDUCE_QUEUE in x.slot.queues][:1]:
            reader.start()
        self._threads = [
            threading.Thread(target=self._serve, args=[reader, f"local-{number}"], daemon=True)
            for number, reader in enumerate(self._readers, 1)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_closed(self) -> bool:
        return self._stopped

    def close(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        self._servers.stop()

    @property
    def waiting(self) -> int:
        return len(self._tasks)

    def add(self, *tasks: LocalTask) -> None:
        # Start the model servers on first use, so that documents with no scans take no GPU.
        if {task.queue for task in tasks} & {plan.served for plan in self._servers.plans}:
            self._servers.start()
        with self._changed:
            self._tasks += tasks
            self._tasks.sort(key=lambda task: task.queue != REDUCE_QUEUE)  # reduce tasks first
            self._changed.notify_all()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        """If a slot fails meanwhile, raise its error."""
        with self._changed:
            while not self._failure and not condition():
                self._changed.wait(0.2)
                self._failure = self._failure or self._servers.failure
        if self._failure:
            raise self._failure

    def checkpoint(self) -> None:
        if self._stopped:
            raise Stopped

    def _serve(self, reader: Reader, name: str) -> None:
        """Starts the slot's tasks as it has room for them."""
        workload = self._workloads[reader]

        def run(task: LocalTask, running: RunningTask) -> None:
            try:
                self._run_or_skip(task, reader, name)
            except Stopped:
                pass
            except BaseException as error:
                self._failure = self._failure or error
            finally:
                with self._changed:
                    workload.tasks.remove(running)
                    if not workload.tasks:
                        reader.recycle_if_large()
                    self._changed.notify_all()

        with self._changed:
            while not self._stopped:
                task = next((x for x in self._tasks if x.queue in reader.slot.queues), None)
                if (
                    task
                    and workload.has_room
                    and not self._failure
                    and self._is_needed(reader, task)
                ):
                    self._tasks.remove(task)
                    running = RunningTask(task.pages)
                    workload.start(running, partial(run, task, running))
                    self._changed.notify_all()
                else:
                    self._changed.wait()
            self._changed.wait_for(lambda: not workload.tasks)
        reader.close()

    def _is_needed(self, reader: Reader, task: LocalTask) -> bool:
        """A reader's process is started only if those that run are too few for the tasks."""
        idle = (x for x, load in self._workloads.items() if x.is_running and not load.tasks)
        able = sum(task.queue in other.slot.queues for other in idle)
        return reader.is_running or able < sum(other.queue == task.queue for other in self._tasks)

    def _run_or_skip(self, task: LocalTask, reader: Reader, name: str) -> None:
        if not (task.skip and task.queue in self._given_up):
            try:
                return self._run_with_retries(task, reader, name)
            except (EngineUnavailable, EngineBroken) as error:
                if not task.skip:
                    raise
                self._given_up.add(task.queue)
                self._tell(f"Doubtful pages keep their first reading. {error}")
        return task.skip()

    def _run_with_retries(self, task: LocalTask, reader: Reader, name: str) -> None:
        away_since: dict[bool, float] = {}  # by whether the server said that it will be back
        starts = 0
        while True:
            asked_at = time.monotonic()
            try:
                reader.warm_up(task.queue, self.checkpoint)
                with self._changed:  # only a warm engine says how many pages it takes
                    self._changed.notify_all()
                away_since.clear()
                starts += 1
                return task.run(reader, name)
            except EngineUnavailable as error:
                self._tell(f"Waiting: {error.message}")
                if starts > _MOST_RESTARTS:
                    raise
                if not away_since and starts:  # the task's own time was no outage
                    asked_at = time.monotonic()
                announced = error.code in (LOADING, RATE_LIMITED)
                limit = _WAIT_IF_ANNOUNCED_SECONDS if announced else _WAIT_SECONDS
                if time.monotonic() - away_since.setdefault(announced, asked_at) > limit:
                    raise
            pause(_PAUSE_SECONDS, self.checkpoint)
