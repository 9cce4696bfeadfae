"""Whether this process can use Redis, the store and its own disk."""

import contextlib
import time
from collections.abc import Iterator

import structlog

from pagefarm_core.errors import Notice, Outage
from pagefarm_core.ledger import Ledger
from pagefarm_core.process.scratch import check_scratch
from pagefarm_core.store import Store

KNOWN_FAULTS = (
    *("redis_full", "redis_read_only", "store_full", "store_refused", "store_unavailable"),
    *("disk_error", "redis_refuses_script"),
)
_PROBE = "probe"
_CHECKS_PER_LEASE = 4
_SLOWEST_CHECK_SECONDS = 10
log = structlog.get_logger()


def check_store(store: Store) -> None:
    """By a write: a store that is full can still be listed."""
    store.put(_PROBE, b"ok")
    store.delete([_PROBE])


class Health:
    """What an API replica last found. Redis and the store are checked on a thread each."""

    def __init__(self, ledger: Ledger, store: Store, lease_seconds: float) -> None:
        self._ledger, self._store = ledger, store
        self._interval = lease_seconds / _CHECKS_PER_LEASE
        self._patience = max(lease_seconds / 2, _SLOWEST_CHECK_SECONDS)
        self._found: dict[str, Notice | None] = dict.fromkeys(("redis", "store", "steps", "disk"))
        self._store_due = 0.0
        self._store_asked_at: float | None = None

    @property
    def faults(self) -> list[Notice]:
        """Those that hold up every job, then this machine's."""
        found, asked_at = dict(self._found), self._store_asked_at
        if asked_at and time.monotonic() - asked_at > self._patience:
            found["store"] = found["store"] or Notice(
                code="store_unavailable",
                message=f"The store has not taken a small write in {self._patience:.0f} s.",
                remedy="Check the store, and the network to it.",
            )
        return [*{fault.code: fault for fault in found.values() if fault}.values()]

    @property
    def disk_fault(self) -> Notice | None:
        return self._found["disk"]

    @property
    def can_work(self) -> bool:
        return not (self._found["store"] or self._found["disk"])

    def require(self) -> None:
        """Raise the first fault. Redis, and a store that was well, are asked anew."""
        self._check_redis()
        for fault in self.faults:
            if not fault.code.startswith("redis_"):
                raise Outage(fault.code, fault.message, fault.remedy)
        self._store.check()

    def watch_redis(self) -> None:
        with self._noting("redis"):
            self._check_redis()
        with contextlib.suppress(Outage):  # a store that is nearly full still takes the probe
            self._found["steps"] = self._ledger.faults.of_farm()

    def watch_store(self) -> None:
        """Call it often: while all is well, most calls do nothing."""
        if self.can_work and time.monotonic() < self._store_due:
            return
        self._store_due = time.monotonic() + self._interval
        with self._noting("disk"):
            check_scratch()
        self._store_asked_at = time.monotonic()
        with self._noting("store"):
            check_store(self._store)
            self._ledger.faults.count_store_check()
        self._store_asked_at = None

    def _check_redis(self) -> None:
        self._ledger.check()
        self._ledger.connection.check_script()

    @contextlib.contextmanager
    def _noting(self, part: str) -> Iterator[None]:
        before, now = self._found[part], None
        try:
            yield
        except Outage as outage:
            now = outage.notice
        self._found[part] = now
        if now and (not before or before.code != now.code):
            log.warning("fault", code=now.code, cause=str(now))
        elif before and not now:
            log.info("fault_over", code=before.code)
