"""A batch's totals, and changes to all its jobs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pagefarm_api.http.access import Caller
from pagefarm_api.jobs.whole_ledger import whole_ledger
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import BadRequest, Conflict, DocumentError, Forbidden, NotFound, Notice
from pagefarm_core.ledger.jobs import BatchTotals, JobEntry
from pagefarm_core.model.batch_status import BatchChange, BatchStatus
from pagefarm_core.model.jobs import JobState

_JOBS_PER_REQUEST = 500
_PARALLEL_CHANGES = 8
_OF_THE_REQUEST = ("invalid_options", "unknown_engine", "engine_not_offered")
_MOVED_ON = ("job_ended", "job_not_found", "nothing_to_retry")


def batch_status(farm: Farm, caller: Caller, name: str) -> BatchStatus:
    """From running totals, so it takes as long for 20,000 jobs as for one."""
    with whole_ledger(farm):
        totals = known_totals(farm, caller, name)
    busy = [slot for slot in farm.ledger.fleet.slots() if slot.job]
    entries = farm.ledger.jobs.get_many(slot.job or "" for slot in busy)
    pace = sum(
        slot.pages_per_second
        for slot, entry in zip(busy, entries, strict=True)
        if entry and entry.job.batch == name and caller.may_see(entry.job)
    )
    mean_pages = totals.pages.total / max(sum(totals.jobs.values()) - totals.unsplit_jobs, 1)
    pages_left = totals.pages_left + totals.unsplit_jobs * mean_pages
    status = BatchStatus(
        name=name,
        jobs=totals.jobs,
        pages=totals.pages,
        failures=totals.failures,
        pages_per_second=round(pace, 3),
        seconds_left=round(pages_left / pace, 1) if pace else None,
        warnings=unlisted_warnings(totals),
    )
    return status.model_copy(update={"seconds_left": 0.0}) if status.ended else status


def change_batch(
    farm: Farm,
    caller: Caller,
    name: str,
    states: list[JobState],
    change: Callable[[Farm, Caller, str], object],
    cursor: str | None,
    doubtful: bool = False,
) -> BatchChange:
    """One page of the jobs in `states`, so that no request runs for long."""
    jobs = farm.ledger.jobs
    with whole_ledger(farm):
        known_totals(farm, caller, name)
        entries, following = jobs.page(
            caller.scope, name, states, cursor, _JOBS_PER_REQUEST, doubtful
        )

    refusals: list[Notice] = []

    def changed(entry: JobEntry) -> bool:
        try:
            return bool(change(farm, caller, entry.job.id))
        except (BadRequest, Conflict, DocumentError, Forbidden, NotFound) as error:
            if error.code in _OF_THE_REQUEST:
                raise
            if error.code not in _MOVED_ON:
                message = f"Job {entry.job.id} was left as it is. {error.message}"
                refusals.append(Notice(code=error.code, message=message, remedy=error.remedy))
            return False

    with ThreadPoolExecutor(_PARALLEL_CHANGES) as pool:
        count = sum(pool.map(changed, entries))
    return BatchChange(changed=count, next=following, warnings=refusals)


def unlisted_warnings(totals: BatchTotals | None) -> list[Notice]:
    if not (totals and totals.unlisted_jobs):
        return []
    warning = Notice(
        code="jobs_unlisted",
        message=f"Redis no longer lists {totals.unlisted_jobs:,} of the batch's "
        f"{sum(totals.jobs.values()):,} jobs, so listing, fetching, retrying or erasing it "
        "misses them.",
        remedy="Raise PAGEFARM_HISTORY_JOBS and restart the API, which then lists them again.",
    )
    return [warning]


def known_totals(farm: Farm, caller: Caller, name: str) -> BatchTotals:
    totals = farm.ledger.jobs.batch_totals(caller.scope, name)
    if totals is None:
        raise NotFound(
            "batch_not_found", "There is no such batch.", "`pagefarm jobs` shows each job's batch."
        )
    return totals
