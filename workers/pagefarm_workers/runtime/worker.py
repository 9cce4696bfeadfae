"""A worker keeps its slots and model servers running, and drains them on a signal."""

import contextlib
import json
import os
import signal
import subprocess
from functools import partial

import structlog
from pydantic_core import to_jsonable_python

from pagefarm_core.errors import EngineBroken, Notice
from pagefarm_core.process.scratch import clear_abandoned_scratch
from pagefarm_core.process.supervisor import Process, Supervisor, python_module
from pagefarm_core.settings import Settings
from pagefarm_workers.inference.supervisor import ModelServers
from pagefarm_workers.runtime.probes import Probes
from pagefarm_workers.slot_plan import SlotPlan

_SECONDS_TO_EXIT = 15
log = structlog.get_logger()


class Worker:
    def __init__(self, settings: Settings, plans: list[SlotPlan], name: str) -> None:
        self._settings, self._name = settings, name
        self._servers = ModelServers(settings, plans)
        self._probes = Probes(settings, name, len(plans))
        self._slots = Supervisor(settings.drain_seconds + _SECONDS_TO_EXIT, on_tick=self._on_tick)
        self._failure: Notice | None = None

    def run(self) -> None:
        """Returns once drained. Raises if an engine can't work on this machine."""
        clear_abandoned_scratch()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._on_signal)
        self._probes.serve()
        log.info("worker_started", worker=self._name, slots=len(self._servers.plans))
        with self._servers, self._slots as slots:
            self._servers.start()
            for slot, plan in enumerate(self._servers.plans, 1):
                slots.keep(partial(self._start, slot, plan), partial(self._on_exit, slot))
            slots.watch()
        if self._failure:
            raise EngineBroken(self._failure.code, self._failure.message, self._failure.remedy)

    def _on_tick(self) -> None:
        self._probes.beat()
        if failure := self._servers.failure:
            self._fail(failure.notice)

    def _on_signal(self, number: int, _frame: object) -> None:
        if self._slots.stopping and number == signal.SIGINT:  # a second Ctrl-C doesn't wait
            self._slots.send_signal(signal.SIGUSR1)
        self._slots.stop()

    def _on_exit(self, slot: int, process: Process) -> None:
        assert process.stdout
        with process.stdout:
            if failure := process.stdout.read():
                self._fail(Notice.model_validate_json(failure))
        if not self._slots.stopping:
            log.warning("slot_died", slot=slot, status=process.returncode)

    def _fail(self, failure: Notice) -> None:
        self._failure = self._failure or failure
        self._slots.stop()

    def _start(self, slot: int, plan: SlotPlan) -> Process:
        orders = {"parent": os.getpid(), "worker": self._name, "number": slot, "plan": plan}
        orders["settings"] = self._settings.with_secrets()
        command = python_module("pagefarm_workers.runtime.slot_main")
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdin
        with contextlib.suppress(OSError), process.stdin:  # its death shows at the next tick
            process.stdin.write(json.dumps(to_jsonable_python(orders)).encode() + b"\n")
        return process
