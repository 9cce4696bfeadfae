"""Finding, cancelling, retrying and erasing jobs."""

import re

import structlog

from pagefarm_api.http.access import Access, Caller
from pagefarm_api.intake.destinations import claim_destination
from pagefarm_api.jobs.offer import check_offered
from pagefarm_api.lifecycle.finalizing import erase_locked, finalize_locked
from pagefarm_api.results.stored import StoredResult
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import Conflict, NotFound
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.model.jobs import Job, JobState, Outcome, PageCounts
from pagefarm_core.model.manifest import READINGS_FILE
from pagefarm_core.requests.retry_request import RetryRequest
from pagefarm_core.steps.earlier_readings import readings_missing
from pagefarm_core.store.uri import S3Uri

_JOB_ID = re.compile("[0-9a-f]{24}")
log = structlog.get_logger()


def find_job(farm: Farm, caller: Caller, job_id: str) -> JobEntry:
    """Another key's job looks the same as none."""
    entry = None
    if _JOB_ID.fullmatch(job_id):
        entry = farm.ledger.jobs.get(job_id)
        if entry is None or not farm.ledger.rebuilds.whole():
            entry = _from_store(farm, job_id, entry)
    if entry is None or not caller.may_see(entry.job):
        raise NotFound("job_not_found", "There is no such job.", "`pagefarm jobs` lists yours.")
    return entry


def _from_store(farm: Farm, job_id: str, listed: JobEntry | None) -> JobEntry | None:
    job = farm.records.job(job_id)
    if job is None or farm.records.is_deleted(job_id):
        return None
    outcome = farm.records.outcome(job)
    if outcome:
        return JobEntry.ended(job, outcome)
    is_current = listed and listed.job.is_same_run(job)
    return listed if is_current else JobEntry(job, JobState.QUEUED, PageCounts())


def cancel_job(farm: Farm, caller: Caller, job_id: str) -> JobEntry:
    entry = find_job(farm, caller, job_id)
    while not entry.state.ended:
        if not farm.end_job(entry.job, Outcome(state=JobState.CANCELLED)):
            farm.restore(job_id)  # the ledger is being rebuilt, and hasn't come to this job yet
        entry = find_job(farm, caller, job_id)
    if entry.state is not JobState.CANCELLED:
        raise Conflict(
            "job_ended",
            f"The job has already ended as {entry.state}.",
            "To erase it and its result, use DELETE.",
        )
    return entry


def retry_job(
    farm: Farm, caller: Caller, job_id: str, access: Access, request: RetryRequest
) -> JobEntry:
    """Start the job's next run. It uses the bucket again, so it passes a new job's checks."""
    job = find_job(farm, caller, job_id).job
    if access.has_several_owners:
        for place in filter(None, (job.source.uri, job.destination)):
            access.check_place(caller, S3Uri.parse(place))
        claim_destination(farm, access, job)
    with farm.ledger.lock(job_id):
        farm.restore_locked(job_id, counted=True)
        entry = find_job(farm, caller, job_id)
        if not entry.outcome or not entry.state.ended:
            raise Conflict("nothing_to_retry", f"The job is {entry.state}.", "Wait for it to end.")
        if request.is_plain:
            job = _resumed(entry.job, entry.outcome)
        else:
            job = _changed(farm, entry, request)
        finalize_locked(farm, job_id)  # now, or it would delete the next run's files
        farm.records.withdraw_from_reuse(job_id, entry.outcome)
        farm.records.mark_open(job_id)
        farm.records.save_job(job)
        farm.ledger.jobs.add(job)
    log.info("job_retried", job=job_id, run=job.run)
    return find_job(farm, caller, job_id)


def _resumed(job: Job, outcome: Outcome) -> Job:
    """Redo a partial job's bad pages, or go on with a failed or cancelled one."""
    if outcome.state is JobState.SUCCEEDED:
        raise Conflict(
            "nothing_to_retry",
            "The job has succeeded, so no page is left to redo.",
            "To read pages again, retry it with `doubtful` or `pages`.",
        )
    if not outcome.can_be_retried:
        raise Conflict(
            "nothing_to_retry",
            "The job is partial because its source is damaged; every page left was read.",
            "Its warnings say what was lost. Send a whole copy of the document.",
        )
    return job.retried(outcome)


def _changed(farm: Farm, entry: JobEntry, request: RetryRequest) -> Job:
    assert entry.outcome
    if not entry.outcome.result:
        job = request.restarted(entry.job, farm.settings)
    else:
        result = StoredResult.of(entry, farm.store)
        manifest = result.load_manifest()
        job = request.revised(entry.job, manifest, entry.outcome.result, farm.settings)
        if not result.store.head(result.prefix + READINGS_FILE):
            missing = readings_missing(job.source.name)
            raise Conflict(missing.code, missing.message, missing.remedy)
    if job.redo or not job.revision:
        check_offered(job.reading_options, farm)
    return job


def erase_with_members(farm: Farm, job_id: str) -> None:
    """The members go first, so that an interrupted request can be repeated."""
    entry = farm.ledger.jobs.get(job_id) or _from_store(farm, job_id, None)
    for each in [*(entry.outcome.members if entry and entry.outcome else ()), job_id]:
        erase_job(farm, each)


def erase_job(farm: Farm, job_id: str) -> None:
    """A result in a user's own bucket is not erased."""
    with farm.ledger.lock(job_id):
        erase_locked(farm, job_id)
    log.info("job_erased", job=job_id)
