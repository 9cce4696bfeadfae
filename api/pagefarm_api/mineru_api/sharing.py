"""A document that is sent again while it is being read joins the job that reads it.

MinerU's clients have no idempotency key: they give up, and send the document again. The new parse
job is its own, so cancelling or erasing it stops the farm's job only if no other still needs that.

pf:reading:<digest>                in Redis: the job that last got these bytes and options
mineru/shared/<job>/<holder>       a marker for each file that needs the job, once there are two
"""

import contextlib
from collections.abc import Iterator

from pagefarm_api.mineru_api.records import ParseRecord, job_id_of
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import Outage
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.ledger.script import key

SHARED = "mineru/shared/"
_JOINABLE_SECONDS = 24 * 3600


def offer_to_join(farm: Farm, jobs: dict[str, str]) -> None:
    """`jobs` are by a digest of their work. If Redis forgets them, a resend is read again."""
    with contextlib.suppress(Outage), farm.ledger.connection.redis() as redis:
        for work, job_id in jobs.items():
            redis.set(key("reading", work), job_id, ex=_JOINABLE_SECONDS)


def join_running_job(farm: Farm, work: str, holder: str) -> JobEntry | None:
    """`holder` is the id that the file's own job would have had."""
    with farm.ledger.connection.redis() as redis:
        job_id = redis.get(key("reading", work))
    if not job_id:
        return None
    folder = f"{SHARED}{job_id}/"
    with farm.ledger.lock(folder):
        entry = farm.ledger.jobs.get(job_id)
        if not entry or entry.state.ended or entry.job.run > 1:  # a retry may have other options
            return None
        if not any(farm.store.list(folder)):
            farm.store.put(folder + job_id, b"")
        farm.store.put(folder + holder, b"")
    return entry


@contextlib.contextmanager
def leaving_job(farm: Farm, record: ParseRecord, number: int) -> Iterator[bool]:
    """Gives whether another file still needs this file's job. None can join it meanwhile."""
    folder = f"{SHARED}{record.files[number].job}/"
    marker = folder + job_id_of(record.id, number)
    with farm.ledger.lock(folder):
        is_needed = any(found.key != marker for found in farm.store.list(folder))
        yield is_needed
        if is_needed:
            farm.store.delete([marker])
