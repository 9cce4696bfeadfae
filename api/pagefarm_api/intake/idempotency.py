"""Recognising a request that is sent again."""

import secrets

from pagefarm_api.http.access import Caller
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import Conflict, Outage
from pagefarm_core.ledger.scheduled_tasks import FINALIZE
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.names import digest
from pagefarm_core.requests.job_request import JobRequest


def job_id_for(caller: Caller, idempotency_key: str | None) -> str:
    """The id is derived from the key, so a repeat finds its job in the store without an index."""
    return digest(caller.owner, idempotency_key) if idempotency_key else secrets.token_hex(12)


def fingerprint(content: str, request: JobRequest) -> str:
    return digest(content, request.model_dump_json(exclude={"password"}, exclude_defaults=True))


def earlier_job(farm: Farm, job: Job) -> Job | None:
    """The stored job that this one repeats. The caller must hold the job's lock."""
    known, ledger = farm.records.job(job.id), farm.ledger
    # An erase schedules a task before it removes the job's record.
    is_unused = not (known or ledger.scheduled_tasks.has(FINALIZE, job.id))
    if not (is_unused and ledger.rebuilds.has_lost_nothing()) and farm.records.is_deleted(job.id):
        ledger.scheduled_tasks.schedule(FINALIZE, job.id)  # the replica that was erasing it died
        raise being_erased()
    if known and known.fingerprint != job.fingerprint:
        raise Conflict(
            "idempotency_conflict",
            f"This idempotency key was used for job {known.id}, with other content or options.",
            "Use a new key for a new request.",
        )
    return known


def being_erased() -> Outage:
    return Outage("job_busy", "An earlier job with this id is being erased.", "Try again.")
