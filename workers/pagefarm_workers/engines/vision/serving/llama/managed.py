"""A llama-server that the slots of a machine share, and restart when it dies.

Whichever slot finds none running starts it, and it ends with that slot's reader process. The others
find it through a record on disk.
"""

import contextlib
import hashlib
import os
import secrets
import time
from pathlib import Path

from filelock import FileLock

from pagefarm_core.errors import EngineBroken, EngineUnavailable, PagefarmError
from pagefarm_core.process.supervisor import LOOPBACK, Process, free_port, start_server
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.vision.protocol.address import Address
from pagefarm_workers.engines.vision.serving.errors import DOWN, LOADING, SILENT
from pagefarm_workers.engines.vision.serving.llama.command import (
    CPU,
    ON_CPU,
    first_device,
    llama_command,
)
from pagefarm_workers.engines.vision.serving.llama.record import KnownProcess, ServerRecord
from pagefarm_workers.engines.vision.serving.shared_folder import shared_folder

_TAIL_LINES = 8
_TAIL_BYTES = 4096
_LONGEST_LOG = 50 * 1024**2


class ManagedLlama:
    def __init__(self, settings: Settings) -> None:
        self._command = llama_command(settings)
        self._name = hashlib.sha256(repr(self._command).encode()).hexdigest()[:16]
        self._started: Process | None = None
        self._record: ServerRecord | None = None

    @property
    def device(self) -> str:
        return self._record.device if self._record else CPU

    @property
    def gpu_death(self) -> str | None:
        return self._record.gpu_death if self._record else None

    @property
    def is_alive(self) -> bool:
        return bool(self._record and self._record.server.find())

    def ensure_running(self) -> Address:
        """Call on the main thread: Linux ends the server with the thread that started it."""
        with FileLock(self._file(".lock")):
            record = ServerRecord.load(self._file(".json"))
            if not (record and record.server.find()):
                record = self._start(after=record if record and record.owner.find() else None)
                record.save(self._file(".json"))
        self._record = record
        return record.address

    def note_success(self) -> None:
        with FileLock(self._file(".lock")):
            record = ServerRecord.load(self._file(".json"))
            if record and self._record and record.server == self._record.server:
                record.has_read = self._record.has_read = True
                record.save(self._file(".json"))

    def trim_log(self) -> None:
        with contextlib.suppress(OSError):
            if self._file(".log").stat().st_size > _LONGEST_LOG:
                os.truncate(self._file(".log"), 0)

    def explain(self, error: EngineUnavailable) -> PagefarmError:
        """Replaces a network error with what happened to the server's process."""
        assert self._record
        record = self._record
        if error.code == SILENT and record.server.find():
            record.server.kill()
            return self._death(record, "hung and was stopped")
        if error.code != LOADING:
            time.sleep(0.3)  # a dying process closes its sockets first
        if not record.server.find():
            successor = ServerRecord.load(self._file(".json"))
            if successor and successor.server != record.server:  # the log is now the new one's
                return EngineUnavailable(
                    LOADING, f"llama-server is restarting. {successor.last_words}".strip()
                )
            return self._death(record, "died")
        if error.code in (LOADING, DOWN):  # alive, but not yet listening
            message = f"llama-server is loading its model on {record.device}. {record.last_words}"
            return EngineUnavailable(LOADING, message.strip())
        return error

    def close(self) -> None:
        if self._started and self._started.poll() is None:
            with FileLock(self._file(".lock")):
                KnownProcess.of(self._started.pid).kill()
                self._started.wait()
                self._file(".json").unlink(missing_ok=True)

    def _start(self, after: ServerRecord | None) -> ServerRecord:
        history = self._history(after) if after else {"device": first_device(self._command)}
        port, key = free_port(), secrets.token_hex(16)
        flags = ["--host", LOOPBACK, "--port", str(port), *ON_CPU * (history["device"] == CPU)]
        # No two pages share a prompt, so its 8 GB cache of them would be wasted.
        env = {"LLAMA_ARG_CACHE_RAM": "0", **os.environ, "LLAMA_API_KEY": key}
        self._file(".log").write_bytes(b"")
        with self._file(".log").open("ab") as log:
            self._started = start_server([*self._command, *flags], stdout=log, stderr=log, env=env)
        server, owner = KnownProcess.of(self._started.pid), KnownProcess.of(os.getpid())
        return ServerRecord.model_validate(
            {"server": server, "owner": owner, "port": port, "key": key, **history}
        )

    def _history(self, dead: ServerRecord) -> dict[str, object]:
        """Carries a record on. A failed start or a second death moves the server to the CPU."""
        last_words = self._death(dead, "died").message
        if dead.device != CPU and (dead.deaths or not dead.has_read):
            return {"device": CPU, "gpu_death": last_words, "last_words": last_words}
        if dead.follows_failed_start and not dead.has_read:
            self._file(".json").unlink()
            raise EngineBroken(
                "llama_server_failed",
                f"{last_words} It failed to start twice.",
                "Check the model's files, PAGEFARM_LLAMA_ARGS and the free memory, or set "
                "PAGEFARM_LLAMA_SERVER to a newer build.",
            )
        return dead.model_dump(include={"device", "gpu_death"}) | {
            "deaths": dead.deaths + 1,
            "follows_failed_start": not dead.has_read,
            "last_words": last_words,
        }

    def _death(self, record: ServerRecord, how: str) -> EngineUnavailable:
        is_ours = self._started and self._started.pid == record.server.pid
        if self._started and is_ours and (status := self._started.poll()) is not None:
            how += f" (signal {-status})" if status < 0 else f" (exit status {status})"
        tail = ""
        with contextlib.suppress(OSError), self._file(".log").open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = log.read().decode(errors="replace").splitlines()
            tail = " | ".join(filter(None, map(record.address.quote, lines[-_TAIL_LINES:])))
        message = f"llama-server {how} on {record.device}. Its log ends: {tail or '(empty)'}."
        # Reported as loading, since the next warm-up restarts it.
        return EngineUnavailable(LOADING, message, "It is being restarted.")

    def _file(self, suffix: str) -> Path:
        return shared_folder("llama") / f"{self._name}{suffix}"
