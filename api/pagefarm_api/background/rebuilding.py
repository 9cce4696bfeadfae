"""Brings the ledger back in line with the store, after Redis has lost some or all of its data."""

import contextlib
import heapq
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import structlog
from pydantic import ValidationError
from redis import ResponseError

from pagefarm_core import records
from pagefarm_core.farm import Farm
from pagefarm_core.ledger.script import key
from pagefarm_core.outages import Checkpoint
from pagefarm_core.store import StoredObject

_SCAN_EVERY_LEASES = 10
_ABANDONED_UPLOAD_SECONDS = 24 * 3600
_PARALLEL_READS = 8
log = structlog.get_logger()


def rebuild_if_due(farm: Farm, checkpoint: Checkpoint) -> None:
    """Due when Redis is empty or has restarted, and now and then for what a dying API left."""
    with farm.ledger.connection.redis() as redis:
        server = "unknown"
        with contextlib.suppress(ResponseError):  # some hosted servers refuse INFO
            server = redis.info("server").get("run_id", server)
        if redis.get(key("rebuilt")) == server:
            return
        # Set first: a wipe during the scan removes the mark, and so brings another scan.
        seconds = round(_SCAN_EVERY_LEASES * farm.settings.lease_seconds)
        redis.set(key("rebuilt"), server, ex=seconds)
        redis.set(key("history_rebuilt"), "no", nx=True)
        wiped = redis.get(key("history_rebuilt")) != "yes"
    try:
        _restore_open_jobs(farm, checkpoint)
        if wiped:
            _restore_history(farm, checkpoint)
    except BaseException:
        with farm.ledger.connection.redis() as redis:
            redis.delete(key("rebuilt"))
        raise
    with farm.ledger.connection.redis() as redis:
        redis.set(key("history_rebuilt"), "yes", xx=True)


def stored_outcomes(farm: Farm) -> Iterator[tuple[str, StoredObject]]:
    """Each job's id with each of its outcome records."""
    for found in farm.store.list(records.RECORDS):
        if "/outcome-" in found.key:
            yield found.key.split("/")[1], found


def _restore_open_jobs(farm: Farm, checkpoint: Checkpoint) -> None:
    chores = farm.ledger.chores
    for tombstone in farm.store.list(records.DELETED):
        chores.schedule("settle", tombstone.key.removeprefix(records.DELETED))
    markers = sorted(farm.store.list(records.OPEN), key=lambda marker: marker.modified)
    ages = {marker.key.removeprefix(records.OPEN): marker.modified for marker in markers}
    states = farm.ledger.jobs.states(ages)
    # An ended one either awaits its tidying, or was retried without the ledger hearing of it.
    doubtful = [job for job, state in zip(ages, states, strict=True) if not state or state.ended]
    restored = _restore(farm, doubtful, checkpoint)
    for job_id, state in zip(doubtful, farm.ledger.jobs.states(doubtful), strict=True):
        if state and state.ended:
            chores.schedule("settle", job_id, keep_existing=True)
        elif not state and time.time() - ages[job_id] > _ABANDONED_UPLOAD_SECONDS:
            with farm.ledger.lock(job_id):
                if farm.store.head(f"{records.RECORDS}{job_id}/job.json") is None:
                    farm.records.erase(job_id)
    if restored:
        log.info("ledger_rebuilt", open_jobs=restored)


def _restore_history(farm: Farm, checkpoint: Checkpoint) -> None:
    ended = ((found.modified, job_id) for job_id, found in stored_outcomes(farm))
    newest = list({job_id: None for _, job_id in heapq.nlargest(farm.settings.history_jobs, ended)})
    states = farm.ledger.jobs.states(newest)
    _restore(
        farm, [job for job, state in zip(newest, states, strict=True) if not state], checkpoint
    )


def _restore(farm: Farm, job_ids: list[str], checkpoint: Checkpoint) -> int:
    def restore(job_id: str) -> bool:
        checkpoint()
        try:
            return farm.restore(job_id)
        except ValidationError:  # one bad record must not keep the others out
            log.exception("record_unreadable", job=job_id)
            return False

    with ThreadPoolExecutor(_PARALLEL_READS) as pool:
        return sum(pool.map(restore, job_ids))
