"""Finalizing an ended or deleted job: its webhook, and its unneeded files. Safe to repeat."""

import contextlib
from collections.abc import Iterator

from pagefarm_api.ingestion.receipts import drop_receipt
from pagefarm_api.webhooks.outbox import Outbox
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import Outage
from pagefarm_core.ledger.scheduled_tasks import FINALIZE
from pagefarm_core.model.jobs import Job, JobState, Outcome
from pagefarm_core.store import open_store, records
from pagefarm_core.store.staging import finish_interrupted


def finalize(farm: Farm, job_id: str) -> None:
    with farm.ledger.lock(job_id):
        finalize_locked(farm, job_id)


def erase_locked(farm: Farm, job_id: str) -> None:
    """Works on a full store too, but there an interrupted erase must be requested again."""
    farm.restore_locked(job_id, counted=True)  # so that it leaves its batch's totals
    try:
        farm.records.mark_deleted(job_id)
    except Outage as outage:
        if outage.code != "store_full":
            raise
        farm.ledger.jobs.forget(job_id)
        farm.store.delete_prefix(records.data_prefix(job_id))
        with _even_if_full():
            farm.records.mark_deleted(job_id)
    farm.ledger.scheduled_tasks.schedule(FINALIZE, job_id, farm.settings.lease_seconds)
    _erase(farm, job_id)


def _erase(farm: Farm, job_id: str) -> None:
    farm.ledger.jobs.forget(job_id)
    if job := farm.records.job(job_id):
        _make_output_whole(job)
        Outbox(farm).withdraw(job)
        with _even_if_full():  # ingestion ignores a receipt's entry that has no job
            drop_receipt(farm, job)
    farm.records.erase(job_id)


@contextlib.contextmanager
def _even_if_full() -> Iterator[None]:
    try:
        yield
    except Outage as outage:
        if outage.code != "store_full":
            raise


def finalize_locked(farm: Farm, job_id: str) -> None:
    entry = farm.ledger.jobs.take_just_ended(job_id)
    if entry and entry.outcome and farm.ledger.rebuilds.has_lost_nothing():
        _tidy(farm, entry.job, entry.outcome)  # its records need not be read back
        return
    stored = farm.records
    if stored.is_deleted(job_id):
        _erase(farm, job_id)
        return
    job = stored.job(job_id)
    entry = farm.ledger.jobs.get(job_id)
    if job is None:
        # Erased, but a step may have written since. With a marker, it is an upload in progress.
        farm.ledger.jobs.forget(job_id)
        if entry or not farm.store.head(records.OPEN + job_id):
            stored.erase(job_id)
        return
    outcome = stored.outcome(job)
    if entry and entry.outcome and entry.job.is_same_run(job):
        if outcome != entry.outcome or not entry.state.ended:  # it was only half ended
            farm.show_outcome(job, entry.outcome)
        outcome = entry.outcome
    elif entry or outcome is None:
        return
    _tidy(farm, job, outcome)


def _tidy(farm: Farm, job: Job, outcome: Outcome) -> None:
    if outcome.state in (JobState.CANCELLED, JobState.FAILED):
        _make_output_whole(job)  # before the webhook, whose receiver will look there
    Outbox(farm).announce(job, outcome)  # while the job is open, so that a crash repeats this
    keys = farm.store.all_keys(records.data_prefix(job.id))
    unneeded = [key for key in keys if not _is_needed(key, job, outcome)]
    farm.store.delete([*unneeded, records.OPEN + job.id])


def _make_output_whole(job: Job) -> None:
    """Its worker may have died as it replaced the result there, and no other will come."""
    if job.destination:
        with contextlib.suppress(Outage):  # then the next job with that output sees to it
            finish_interrupted(open_store(job.destination))


def _is_needed(key: str, job: Job, outcome: Outcome) -> bool:
    if key == job.source.key or (outcome.result and key.startswith(outcome.result)):
        return True
    if outcome.state in (JobState.SUCCEEDED, JobState.PARTIAL):
        return key in outcome.parts
    # A retry of a failed or cancelled job goes on from its chunks and parts.
    return key in job.earlier_parts or key.startswith(records.work_prefix(job))
