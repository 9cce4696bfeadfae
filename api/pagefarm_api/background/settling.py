"""Tidying a job that has ended or been deleted. Safe to run at any time, and more than once."""

from pagefarm_api.ingestion.receipts import drop_receipt
from pagefarm_api.webhooks.outbox import Outbox
from pagefarm_core import records
from pagefarm_core.farm import Farm
from pagefarm_core.jobs import Job, JobState, Outcome


def settle(farm: Farm, job_id: str) -> None:
    with farm.ledger.lock(job_id):
        settle_locked(farm, job_id)


def settle_locked(farm: Farm, job_id: str) -> None:
    stored = farm.records
    job = stored.job(job_id)
    if stored.is_deleted(job_id):
        farm.ledger.jobs.forget(job_id)
        if job:
            Outbox(farm).withdraw(job)
            drop_receipt(farm, job)
        stored.erase(job_id)
        return
    entry = farm.ledger.jobs.get(job_id)
    if job is None:
        # Erased, but a step may have written since. With a marker, it is an upload in progress.
        if entry or not farm.store.head(records.OPEN + job_id):
            farm.ledger.jobs.forget(job_id)
            stored.erase(job_id)
        return
    outcome = stored.outcome(job)
    if entry and entry.outcome and entry.job.run == job.run:
        if outcome != entry.outcome or not entry.state.ended:  # its sealer died half way
            farm.show_outcome(job, entry.outcome)
        outcome = entry.outcome
    elif entry or outcome is None:
        return
    Outbox(farm).announce(job, outcome)  # while the job is open, so that a crash repeats this
    keys = farm.store.all_keys(records.data_prefix(job_id))
    farm.store.delete([key for key in keys if not _is_needed(key, job, outcome)])
    farm.store.delete([records.OPEN + job_id])


def _is_needed(key: str, job: Job, outcome: Outcome) -> bool:
    if key == job.source.key or (outcome.result and key.startswith(outcome.result)):
        return True
    if outcome.state in (JobState.SUCCEEDED, JobState.PARTIAL):
        return key in outcome.parts
    # A retry of a failed or cancelled job goes on from its chunks and parts.
    return key in job.earlier_parts or key.startswith(records.work_prefix(job))
