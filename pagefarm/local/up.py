"""`pagefarm up`: Redis, the API and a worker on this machine, as child processes."""

import contextlib
import os
import secrets
import shutil
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
from filelock import FileLock, Timeout

from pagefarm_api.server import listen
from pagefarm_core.engine_specs import REDUCE_QUEUE, TEXT_QUEUE, checked_queues
from pagefarm_core.errors import Outage, PagefarmError, SettingsError
from pagefarm_core.ledger import Ledger
from pagefarm_core.process.supervisor import (
    LOOPBACK,
    Process,
    Supervisor,
    free_port,
    python_module,
    start_server,
)
from pagefarm_core.settings import Settings
from pagefarm_core.store import FolderStore

_SECONDS_TO_START = 120
_SECONDS_TO_STOP = 20
_DRAIN_SECONDS = 3  # a chunk that is handed back is simply read after the next start


class LocalFarm:
    def __init__(self, settings: Settings, data: Path, port: int, tell: Callable[[str], None]):
        self._settings, self._data, self._port, self._tell = settings, data.absolute(), port, tell
        # If both Redis and a store are set, they are another farm's: don't run its jobs.
        own_store = None if "redis_url" in settings.model_fields_set else settings.store
        self._store = own_store or str(self._data / "store")
        self._services = Supervisor(settings.drain_seconds + _SECONDS_TO_STOP, in_turn=True)

    def run(self, engine: str, slots: int | None) -> None:
        """Runs until Ctrl-C or SIGTERM."""
        queues = checked_queues([engine, *self._settings.further_engines], self._settings.tier)
        FolderStore(self._data / "redis").check()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._services.stop())
        with self._locked_data(), self._services as services:
            listen(LOOPBACK, self._port).close()
            env = self._environment(self._start_redis(), engine)
            api = python_module("pagefarm", "api", "--port", self._port)
            self._start("API", api, "the lines above", env=env)
            worker = python_module("pagefarm", "worker", "--name", "local", "--queues")
            worker += [",".join([*queues, TEXT_QUEUE, REDUCE_QUEUE])]
            worker += ["--slots", str(slots)] if slots else []
            self._start("worker", worker, "the lines above", env=env)
            self._wait_for(self._api_is_ready)
            if not services.stopping:
                self._tell(
                    f"Pagefarm is up at http://{LOOPBACK}:{self._port} with engine {engine}; "
                    f"jobs are kept in {self._store}. Ctrl-C stops it."
                )
            services.watch()

    def _locked_data(self) -> contextlib.AbstractContextManager[object]:
        try:
            return FileLock(self._data / "up.lock", blocking=False).acquire()
        except Timeout:
            raise SettingsError(
                "data_in_use",
                f"Another `pagefarm up` is using {self._data}.",
                "Stop it, or give this one another folder with --data.",
            ) from None

    def _start_redis(self) -> str:
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        if program is None:
            raise SettingsError(
                "no_redis",
                "redis-server is not on PATH.",
                "Install it (apt install redis-server, brew install redis), or run `make up`.",
            )
        port = free_port()
        password = secrets.token_hex(16)  # other users of this machine can reach loopback too
        config = self._data / "redis" / "redis.conf"
        config.touch(0o600)
        config.write_text(
            f"bind {LOOPBACK}\nport {port}\nrequirepass {password}\nlogfile redis.log\n"
            'appendonly yes\nsave ""\nmaxmemory-policy noeviction\n'
        )
        self._start(
            "Redis", [program, str(config)], config.with_name("redis.log"), cwd=config.parent
        )
        url = f"redis://:{password}@{LOOPBACK}:{port}/0"
        ledger = Ledger(url)

        def answers() -> bool:
            with contextlib.suppress(Outage):
                ledger.check()
                return True
            return False

        self._wait_for(answers)
        # Slots that a killed run left would show in the fleet for another lease.
        with contextlib.suppress(Outage):
            for slot in ledger.fleet.slots():
                ledger.fleet.retire(slot.id)
        return url

    def _environment(self, redis_url: str, engine: str) -> dict[str, str]:
        environment = {
            **os.environ,
            "PAGEFARM_REDIS_URL": redis_url,
            "PAGEFARM_STORE": self._store,
            "PAGEFARM_ENGINE": engine,
        }
        if "drain_seconds" not in self._settings.model_fields_set:
            environment["PAGEFARM_DRAIN_SECONDS"] = str(_DRAIN_SECONDS)
        return environment

    def _start(self, name: str, command: list[str], log: object, **options: Any) -> None:
        def on_exit(_: Process) -> None:
            if not self._services.stopping:
                remedy = f"See {log} for the cause."
                raise PagefarmError("service_stopped", f"The {name} stopped.", remedy)

        self._services.keep(lambda: start_server(command, **options), on_exit)

    def _api_is_ready(self) -> bool:
        with contextlib.suppress(httpx.HTTPError):
            reply = httpx.get(f"http://{LOOPBACK}:{self._port}/readyz", trust_env=False)
            return reply.is_success or "store_full" in reply.text  # deleting jobs frees it
        return False

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        if not self._services.watch(condition, _SECONDS_TO_START):
            raise PagefarmError(
                "service_stuck", "The farm did not get ready.", "Run `pagefarm doctor`."
            )
