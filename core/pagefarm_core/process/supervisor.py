"""Starts child processes, watches them, restarts them and stops them."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from pagefarm_core.process import lifetime

Process = subprocess.Popen[bytes]
LOOPBACK = "127.0.0.1"
_TICK_SECONDS = 0.1
_LONGEST_RESTART_PAUSE = 30  # seconds; a child that lived longer is restarted at once


def python_module(name: str, *arguments: object) -> list[str]:
    """Builds the command that runs a module, which a file in the working folder can't shadow."""
    return [sys.executable, "-P", "-m", name, *map(str, arguments)]


def start_server(command: list[str], **options: Any) -> Process:
    """Starts a program that dies with this thread, and that Ctrl-C doesn't reach."""
    tied = python_module(lifetime.__name__, os.getpid(), *command)
    return subprocess.Popen(tied, stdin=subprocess.DEVNULL, start_new_session=True, **options)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass
class _Service:
    start: Callable[[], Process]
    on_exit: Callable[[Process], None]
    process: Process | None = None
    start_at: float = 0
    pause: float = 0


class Supervisor:
    """Leaving its block sends its children SIGTERM, and kills those that outlast the grace.

    With `in_turn`, each child has ended before the one that was started before it is told.
    """

    def __init__(
        self, grace: float, in_turn: bool = False, on_tick: Callable[[], None] = lambda: None
    ) -> None:
        self._grace, self._in_turn, self._on_tick = grace, in_turn, on_tick
        self._services: list[_Service] = []
        self.stopping = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for group in [[x] for x in self._services[::-1]] if self._in_turn else [self._services]:
            kill_at = time.monotonic() + self._grace
            _send(signal.SIGTERM, group)
            while any(service.process for service in group):
                if time.monotonic() > kill_at:
                    _send(signal.SIGKILL, group)
                self._tick()

    def keep(self, start: Callable[[], Process], on_exit: Callable[[Process], None]) -> None:
        """Starts a child. After each `on_exit` it is started again, with a growing pause."""
        self._services.append(_Service(start, on_exit))
        self._tend(self._services[-1])

    def watch(self, until: Callable[[], object] = bool, seconds: float = float("inf")) -> bool:
        """Tends the children until the condition holds or it is stopping. False if time ran out."""
        deadline = time.monotonic() + seconds
        while not self.stopping and not until():
            if time.monotonic() > deadline:
                return False
            self._tick()
        return True

    def stop(self) -> None:
        """Ends `watch`, and starts no more children. A signal's handler may call it."""
        self.stopping = True

    def send_signal(self, number: int) -> None:
        _send(number, self._services)

    def _tick(self) -> None:
        time.sleep(_TICK_SECONDS)
        self._on_tick()
        for service in self._services:
            self._tend(service)

    def _tend(self, service: _Service) -> None:
        now = time.monotonic()
        if (process := service.process) is None:
            if not self.stopping and now >= service.start_at:
                service.process, service.start_at = service.start(), now
        elif process.poll() is not None:
            doubled = min(2 * service.pause + 0.5, _LONGEST_RESTART_PAUSE)
            service.pause = 0 if now - service.start_at > _LONGEST_RESTART_PAUSE else doubled
            service.process, service.start_at = None, now + service.pause
            service.on_exit(process)


def _send(number: int, services: list[_Service]) -> None:
    for service in services:
        if service.process:
            service.process.send_signal(number)
