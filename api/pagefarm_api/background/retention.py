"""Erases jobs that ended longer ago than `PAGEFARM_RETENTION_DAYS`."""

import time

import structlog

from pagefarm_api.background.rebuilding import stored_outcomes
from pagefarm_api.background.settling import settle_locked
from pagefarm_core.farm import Farm
from pagefarm_core.outages import Checkpoint

log = structlog.get_logger()


def erase_expired(farm: Farm, seconds: float, checkpoint: Checkpoint) -> None:
    """Goes by the store, which also has the jobs that Redis no longer lists."""
    cutoff = time.time() - seconds
    for job_id in {job_id for job_id, found in stored_outcomes(farm) if found.modified < cutoff}:
        checkpoint()
        with farm.ledger.lock(job_id):
            job = farm.records.job(job_id)
            outcome = farm.records.outcome(job) if job else None
            if outcome and outcome.finished_at < cutoff:  # and it hasn't been retried since
                farm.records.mark_deleted(job_id)
                settle_locked(farm, job_id)
                log.info("job_expired", job=job_id)
