"""Runs functions in a child process, so that a crash or a hang can't take the caller down.

Calls and replies are JSON lines on the child's standard input and output.
"""

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import IO, Any

import psutil
from pydantic_core import to_jsonable_python

from pagefarm_core import errors
from pagefarm_core.process.supervisor import Process, python_module

_TICK_SECONDS = 0.1


class ChildFault(Exception):
    """The child crashed, hung, ran out of memory or raised an unexpected exception."""

    def __init__(self, code: str, message: str, progress: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.progress = progress
        """The last value that the function passed to `report_progress`."""


class Child:
    """One process, started on first use and again after a fault. For one thread at a time."""

    def __init__(
        self,
        env: Mapping[str, str] | None = None,
        kill_above_bytes: int | None = None,
        on_output: Callable[[str], None] | None = None,
    ) -> None:
        self._env = dict(env or {})
        self._kill_above_bytes = kill_above_bytes
        self._on_output = on_output
        self._process: Process | None = None
        self._replies: queue.Queue[bytes] = queue.Queue()
        self._output: deque[str] = deque(maxlen=20)

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def memory_bytes(self) -> int:
        with contextlib.suppress(psutil.Error):
            if self._process:
                return psutil.Process(self._process.pid).memory_info().rss
        return 0

    @property
    def recent_output(self) -> str:
        return "\n".join(self._output)

    def call(
        self,
        function: str,
        arguments: Mapping[str, Any],
        deadline: float,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> Any:
        """Calls `module:name`, whose annotations turn the JSON arguments back into their types.

        The deadline starts again whenever the function reports progress. `checkpoint` runs ten
        times a second; if it raises, the child is stopped. A `PagefarmError` is raised as itself.
        """
        process = self._send({"function": function, "arguments": arguments})
        try:
            reply = self._await_reply(process, deadline, checkpoint)
        except BaseException:
            self.stop()
            raise
        if "error" in reply:
            raise getattr(errors, reply["error"])(reply["code"], reply["message"], reply["remedy"])
        return reply["result"]

    def preload(self, *modules: str) -> None:
        """Starts importing now, while the caller does something else."""
        self._send({"preload": modules})

    def stop(self, grace: float = 0) -> None:
        """Ends the child and its own children, after `grace` seconds to exit by itself."""
        process, self._process = self._process, None
        if process is None:
            return
        descendants: list[psutil.Process] = []
        with contextlib.suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True)
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            assert process.stdin
            process.stdin.close()
            process.wait(grace)
        process.kill()
        for descendant in descendants:
            with contextlib.suppress(psutil.Error):
                descendant.kill()
        process.wait()

    def _send(self, message: Mapping[str, Any]) -> Process:
        process = self._process if self._process and self.running else self._start()
        assert process.stdin
        with contextlib.suppress(OSError):  # a dead child shows as the end of its replies
            # The standard encoder, because only it carries paths that aren't valid UTF-8.
            process.stdin.write(json.dumps(message, default=_plain).encode() + b"\n")
            process.stdin.flush()
        return process

    def _await_reply(
        self, process: Process, deadline: float, checkpoint: Callable[[], None]
    ) -> dict[str, Any]:
        progress = None
        waited = 0.0  # counted in ticks, so that time spent frozen or asleep isn't a hang
        while waited < deadline:
            checkpoint()
            try:
                line = self._replies.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                waited += _TICK_SECONDS
                if self._kill_above_bytes and self.memory_bytes > self._kill_above_bytes:
                    limit = self._kill_above_bytes / 1024**3
                    raise ChildFault(
                        "out_of_memory", f"it needed more than {limit:.1f} GiB", progress
                    ) from None
                if process.poll() is None or not self._replies.empty():
                    continue
                line = b""  # a grandchild still holds the pipe open
            if not line.endswith(b"\n"):
                raise ChildFault("crashed", _describe_exit(process.wait()), progress)
            reply: dict[str, Any] = json.loads(line)
            if "exception" in reply:
                raise ChildFault(reply["code"], reply["exception"], progress)
            if "progress" not in reply:
                return reply
            progress, waited = reply["progress"], 0
        raise ChildFault("timed_out", f"it gave no answer in {deadline:.0f} s", progress)

    def _start(self) -> Process:
        self.stop()
        started: queue.Queue[Process | OSError] = queue.Queue()
        replies = self._replies = queue.Queue()

        def own_the_process() -> None:
            # Linux kills the child when the thread that started it ends, so this one stays.
            try:
                process = subprocess.Popen(
                    python_module("pagefarm_core.process.child_main", os.getpid()),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env={**os.environ, **self._env},
                )
            except OSError as error:
                started.put(error)
                return
            started.put(process)
            assert process.stdout
            threading.Thread(target=self._keep_output, args=[process.stderr], daemon=True).start()
            with process.stdout:
                for line in process.stdout:
                    replies.put(line)
            replies.put(b"")
            process.wait()

        threading.Thread(target=own_the_process, daemon=True).start()
        outcome = started.get()
        if isinstance(outcome, OSError):
            raise outcome
        self._process = outcome
        return outcome

    def _keep_output(self, stream: IO[bytes]) -> None:
        with stream:
            for raw in stream:
                line = raw.decode(errors="replace").rstrip()
                self._output.append(line)
                if self._on_output:
                    self._on_output(line)


def _plain(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else to_jsonable_python(value)


def _describe_exit(status: int) -> str:
    with contextlib.suppress(ValueError):
        if status < 0:
            return f"its process was ended by {signal.Signals(-status).name}"
    return f"its process exited with status {status}"
