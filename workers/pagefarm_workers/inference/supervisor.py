"""Keeps one model server running for each device whose slots need one."""

import contextlib
import threading
import time

import structlog

from pagefarm_core.engine_specs import engine_specs
from pagefarm_core.errors import EngineBroken, PagefarmError
from pagefarm_core.process.child import Child, ChildFault
from pagefarm_core.settings import Settings
from pagefarm_workers.gpu import cuda
from pagefarm_workers.gpu.cards import OnFallback, log_fallback, may_fall_back
from pagefarm_workers.machine import thread_variables
from pagefarm_workers.slot_plan import Health, ServerAddress, SlotPlan

_START_SECONDS = 900
_HANG_SECONDS = 60
_SHORTEST_HANG_SECONDS = 5
_LASTING_SECONDS = 180
_MOST_SHORT_LIVED = 5  # in a row; one bad page ends two
log = structlog.get_logger()


class _Stopped(Exception):
    """The slots are done."""


class ModelServers:
    """Give the slots `plans`, which name their servers. Leaving the block ends the servers."""

    def __init__(
        self, settings: Settings, plans: list[SlotPlan], on_fallback: OnFallback = log_fallback
    ) -> None:
        self._on_fallback = on_fallback
        self._servers: dict[str, _Server] = {}
        self.plans = [self._with_server(settings, plan, plans) for plan in plans]

    def __enter__(self) -> "ModelServers":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        for server in self._servers.values():
            server.stop()

    def start(self) -> None:
        """Returns at once: the slots wait for their server. A second call does nothing."""
        for server in self._servers.values():
            server.start()

    @property
    def failure(self) -> PagefarmError | None:
        """Why a server can't work on this machine."""
        return next((server.failure for server in self._servers.values() if server.failure), None)

    def _with_server(self, settings: Settings, plan: SlotPlan, plans: list[SlotPlan]) -> SlotPlan:
        if plan.served is None:
            return plan
        if plan.device not in self._servers:
            # On a CPU the server does the work of all its slots, so it gets their cores.
            threads = sum(x.threads for x in plans if x.served) if plan.device == "cpu" else 1
            self._servers[plan.device] = _Server(settings, plan, threads, self._on_fallback)
        return plan.model_copy(update={"server": self._servers[plan.device].address})


class _Server:
    def __init__(
        self, settings: Settings, plan: SlotPlan, threads: int, on_fallback: OnFallback
    ) -> None:
        assert plan.served
        self.address = ServerAddress.new()
        self.failure: PagefarmError | None = None
        self._settings, self._plan, self._on_fallback = settings, plan, on_fallback
        self._needs = engine_specs()[plan.served].needs(settings)
        self._log = log.bind(device=plan.device)
        self._child = Child(
            # Threads that spin between batches would take the slots' cores.
            thread_variables(threads) | {"OMP_WAIT_POLICY": "passive"} | plan.env,
            on_output=lambda line: self._log.debug("model_server_output", line=line),
        )
        self._stopping = threading.Event()
        self._once = threading.Lock()
        self._thread = threading.Thread(target=self._supervise, daemon=True)

    def start(self) -> None:
        if self._once.acquire(blocking=False):
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _supervise(self) -> None:
        try:
            with contextlib.suppress(_Stopped):
                self._serve_or_decline()
        except PagefarmError as error:
            self.failure = error
        except Exception as error:  # or the slots would wait for ever
            self.failure = self._broken_by(error)
        finally:
            self._child.stop()
            self.address.remove_file()

    def _serve_or_decline(self) -> None:
        try:
            self._serve()
        except EngineBroken as error:
            if error.code != "gpu_failed" or not may_fall_back(self._settings, self._needs):
                raise
            self._on_fallback(error)
        while True:
            if not self._child.running:
                self._call("decline", _START_SECONDS, address=self.address)
            self._stopping.wait(1)
            self._checkpoint()

    def _serve(self) -> None:
        """Replaces each process that fails, until several in a row have not lasted."""
        fault, short_lived = None, 0
        while short_lived < _MOST_SHORT_LIVED:
            started = time.monotonic()
            fault = self._start(fault) or self._watch()
            self._child.stop()
            self._log.warning("model_server_replaced", cause=fault)
            short_lived = short_lived + 1 if time.monotonic() - started < _LASTING_SECONDS else 0
        raise self._broken_by(fault)

    def _start(self, last_fault: str | None) -> str | None:
        """Returns the cause if the process was lost on the way."""
        given = {"settings": self._settings.with_secrets(), "address": self.address}
        started = time.monotonic()
        try:
            self._ask("start", _START_SECONDS, plan=self._plan, last_fault=last_fault, **given)
        except ChildFault as fault:
            if fault.code == "raised":  # the next process would meet the same error
                self._child.stop()
                raise self._broken_by(fault) from fault
            return str(fault)
        self._log.info("model_server_ready", seconds=round(time.monotonic() - started, 1))
        return None

    def _watch(self) -> str:
        """Returns the cause once the server has died, hung or lost its card."""
        seconds = max(_HANG_SECONDS * self._settings.deadline_scale, _SHORTEST_HANG_SECONDS)
        try:
            while not (fault := self._ask("check", seconds, hang_seconds=seconds).fault):
                pass
        except ChildFault as lost:
            return str(lost)
        return fault

    def _ask(self, function: str, deadline: float, **arguments: object) -> Health:
        """Remembers a lowered ratio, so that the next server process starts from it."""
        health = Health.model_validate(self._call(function, deadline, **arguments))
        ratio = health.batch_ratio
        if ratio < (self._plan.batch_ratio or ratio):
            self._log.warning("batch_ratio_halved", reader=self._plan.served, batch_ratio=ratio)
        self._plan = self._plan.model_copy(update={"batch_ratio": ratio})
        return health

    def _call(self, function: str, deadline: float, **arguments: object) -> object:
        name = f"{self._needs.model_server}:{function}"
        return self._child.call(name, arguments, deadline, self._checkpoint)

    def _checkpoint(self) -> None:
        if self._stopping.is_set():
            raise _Stopped

    def _broken_by(self, cause: object) -> EngineBroken:
        plan, why = self._plan, str(cause).rstrip(".")
        if plan.device == "cpu":
            return EngineBroken(
                "warm_up_failed",
                f"The model server of {plan.served} can't work: {why}.",
                "Run `pagefarm doctor`; PAGEFARM_LOG_LEVEL=debug shows all that it printed.",
            )
        message = f"The model server can't work on {plan.device} ({plan.gpu_name}): {why}."
        return EngineBroken("gpu_failed", message, cuda.REMEDY)
