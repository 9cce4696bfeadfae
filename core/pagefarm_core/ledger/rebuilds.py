"""Whether the ledger has all that the store has, and whose turn it is to see to that.

pf:epoch         random; a wipe removes it
pf:whole         the server's run id and the epoch, as they were when a finished rebuild began
pf:whole_at      when the ledger was last known to be whole; an old snapshot has an old time
pf:history_jobs  PAGEFARM_HISTORY_JOBS of the API replica that started last
pf:rebuilding    set while a replica rebuilds; it lapses if that replica dies
pf:rebuilt       set for a while after each scan of the store's open jobs
"""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from redis import ResponseError
from redis.exceptions import LockError

from pagefarm_core.errors import Outage
from pagefarm_core.ledger.script import Connection, key
from pagefarm_core.model.names import new_token
from pagefarm_core.outages import Checkpoint

_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Rebuild:
    whole_at: float
    """What the store got after this time, the ledger may have lost."""
    renew: Checkpoint


class Rebuilds:
    def __init__(self, connection: Connection, lease_seconds: float) -> None:
        self._redis = connection.redis
        self._lease = lease_seconds
        self._missing: set[str] = set()

    def note_missing(self, job_id: str) -> None:
        """The store has taken a job, and Redis has not. That calls for a rebuild."""
        self._missing.add(job_id)

    def whole(self) -> str | None:
        """A mark that stays the same for as long as the ledger is whole."""
        if missing := self._missing.copy():
            with contextlib.suppress(Outage), self._redis() as redis:
                redis.delete(key("epoch"))  # tells every replica, as soon as Redis takes it
                self._missing -= missing
            return None
        server = self._server()
        with self._redis() as redis:
            epoch, mark = redis.mget(key("epoch"), key("whole"))
        return mark if mark == f"{server}:{epoch}" else None

    def has_lost_nothing(self) -> bool:
        """Whether the ledger may answer for the store. Ask after reading it.

        A server that hides its run id could have restarted unseen.
        """
        return not (self.whole() or _UNKNOWN).startswith(_UNKNOWN)

    def note_still_whole(self) -> None:
        with self._redis() as redis:
            redis.set(key("whole_at"), time.time(), xx=True)

    def note_history_size(self, jobs: int) -> None:
        """A longer history has room for jobs that only the store has."""
        with self._redis() as redis:
            if jobs > int(redis.get(key("history_jobs")) or jobs):
                redis.delete(key("epoch"))
            redis.set(key("history_jobs"), jobs)

    @contextlib.contextmanager
    def rebuild(self, history_jobs: int) -> Iterator[Rebuild | None]:
        """None while another replica is at it. The ledger counts as whole if the block ends well.

        A wipe or a restart in the meantime outdates the mark, and so brings another rebuild.
        """
        server = self._server()
        with self._redis() as redis:
            lock = redis.lock(key("rebuilding"), self._lease, thread_local=False)
            is_mine = lock.acquire(blocking=False)
        if not is_mine:
            yield None
            return

        def renew() -> None:
            with self._redis() as redis:
                redis.set(lock.name, lock.local.token, px=round(self._lease * 1000))

        try:
            with self._redis() as redis:
                redis.set(key("epoch"), new_token(), nx=True)
                redis.set(key("whole_at"), time.time(), nx=True)
                redis.set(key("history_jobs"), history_jobs, nx=True)
                epoch, whole_at = redis.mget(key("epoch"), key("whole_at"))
            yield Rebuild(float(whole_at or 0), renew)
            with self._redis() as redis:
                redis.set(key("whole"), f"{server}:{epoch or 'wiped'}")
        finally:
            with contextlib.suppress(LockError, Outage), self._redis():
                lock.release()

    def take_scan(self, seconds: float) -> bool:
        """True for one caller in each such period."""
        with self._redis() as redis:
            return bool(redis.set(key("rebuilt"), self._server(), nx=True, ex=round(seconds)))

    def _server(self) -> str:
        with self._redis() as redis:
            try:
                return str(redis.info("server").get("run_id"))
            except ResponseError:  # some hosted servers refuse INFO
                return _UNKNOWN
