"""Writing a new job to the store and the ledger. A repeat gives the earlier job."""

from pathlib import Path

import structlog

from pagefarm_api.intake.idempotency import being_erased, earlier_job
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import Conflict, Outage
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.names import new_token
from pagefarm_core.steps.splitting import Inspection
from pagefarm_core.store import records

_SMALL_UPLOAD_BYTES = 1024**2
log = structlog.get_logger()


def store_job(farm: Farm, job: Job, upload: Path | None = None) -> Job:
    """`upload` is a small document that has yet to be written to the job's source key."""
    with farm.ledger.lock(job.id):
        known = earlier_job(farm, job)
        if not known:
            key = job.source.key
            if key and not upload and not farm.store.head(key):
                raise being_erased()
            farm.records.mark_open(job.id)
            if key and upload:
                farm.store.put(key, upload)
            farm.records.save_job(job)
            try:
                farm.ledger.jobs.add(job, is_new=True)
            except Outage:  # the job is safe, and a rebuild will find it
                farm.ledger.rebuilds.note_missing(job.id)
                log.warning("job_not_listed_yet", job=job.id)
            log.info("job_accepted", job=job.id, bytes=job.source.size)
    return _listed(farm, known) if known else job


def store_job_with_source(farm: Farm, job: Job, document: Inspection) -> Job:
    """A large document is written outside the lock, which it could outlast."""
    key = records.source_key(job.id, new_token())
    source = job.source.model_copy(update={"key": key, "pages": document.pages})
    job = job.model_copy(update={"source": source})
    if document.readable.stat().st_size <= _SMALL_UPLOAD_BYTES:
        return store_job(farm, job, document.readable)
    with farm.ledger.lock(job.id):
        if not (known := earlier_job(farm, job)):
            # With this marker, clean-up leaves the upload alone, and finds it if this process dies.
            farm.records.mark_open(job.id)
    if known:
        return _listed(farm, known)
    farm.store.put(key, document.readable)
    try:
        accepted = store_job(farm, job)
    except Conflict:
        farm.store.delete([key])
        raise
    if accepted.source.key != key:  # a repeat of the request overtook this one
        farm.store.delete([key])
    return accepted


def _listed(farm: Farm, known: Job) -> Job:
    """The first request may have died after writing to the store, and before the ledger."""
    if not farm.ledger.jobs.get(known.id):
        farm.restore(known.id)
    return known
