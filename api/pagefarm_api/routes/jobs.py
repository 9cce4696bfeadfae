"""Listing, watching and controlling jobs."""

import time
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from pagefarm_api.http.problems import problems
from pagefarm_api.jobs.batches import unlisted_warnings
from pagefarm_api.jobs.finding import filtered_page, stored_batch_name
from pagefarm_api.jobs.views import job_statuses
from pagefarm_api.jobs.whole_ledger import whole_ledger
from pagefarm_api.lifecycle import control
from pagefarm_api.routes.dependencies import JobId, TheCaller, TheJob, TheRetry, TheService
from pagefarm_core.model.jobs import JobState
from pagefarm_core.model.status import JobList, JobStatus
from pagefarm_core.requests.job_request import GivenBatchName

router = APIRouter(tags=["jobs"], responses=problems(401, 403, 422, 503))
_LONGEST_WAIT_SECONDS = 3600
_CURSOR = "^[0-9.]{17}:[0-9a-f]{24}$"
NamePart = Annotated[
    str | None,
    Query(
        max_length=1000,
        description="A part of it, in any case. A page may then be short, and have a `next`.",
    ),
]


@router.get("/v1/jobs", summary="List jobs")
def list_jobs(
    service: TheService,
    caller: TheCaller,
    state: Annotated[JobState | None, Query(description="Only jobs in this state.")] = None,
    batch: Annotated[GivenBatchName | None, Query(description="Only jobs of this batch.")] = None,
    doubtful: Annotated[bool, Query(description="Only jobs with doubtful pages.")] = False,
    name_contains: NamePart = None,
    batch_contains: NamePart = None,
    cursor: Annotated[
        str | None, Query(pattern=_CURSOR, description="`next` of the page before.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=1000, description="Jobs on a page.")] = 100,
) -> JobList:
    """The caller's jobs, newest first. An admin key gets everyone's."""
    states = [state] if state else [*JobState]
    farm = service.farm
    with whole_ledger(farm):
        batch = batch and stored_batch_name(farm, caller, batch)
        listing = partial(farm.ledger.jobs.page, caller.scope, batch, states, doubtful=doubtful)
        entries, following = filtered_page(listing, name_contains, batch_contains, cursor, limit)
        totals = farm.ledger.jobs.batch_totals(caller.scope, batch) if batch else None
    jobs = job_statuses(farm, entries)
    return JobList(jobs=jobs, next=following, warnings=unlisted_warnings(totals))


@router.get("/v1/jobs/{job_id}", summary="Get a job", responses=problems(404))
async def get_job(
    request: Request,
    service: TheService,
    caller: TheCaller,
    entry: TheJob,
    wait: Annotated[
        float,
        Query(ge=0, le=_LONGEST_WAIT_SECONDS, description="Seconds to wait for the job to end."),
    ] = 0,
) -> JobStatus:
    """Its state, progress, warnings and error. With `wait`, the answer comes when the job ends.

    A replica that is stopping answers at once, so look at `state`.
    """
    started = time.monotonic()
    while not entry.state.ended and (waited := time.monotonic() - started) < wait:
        await service.endings.pause(entry.job.id, waited, wait - waited)
        if service.shutdown.has_begun or await request.is_disconnected():
            break
        entry = await run_in_threadpool(control.find_job, service.farm, caller, entry.job.id)
    return (await run_in_threadpool(job_statuses, service.farm, [entry]))[0]


@router.post("/v1/jobs/{job_id}/cancel", summary="Cancel a job", responses=problems(404, 409))
def cancel_job(service: TheService, caller: TheCaller, job_id: JobId) -> JobStatus:
    """Queued work stops at once and running work within a lease. `retry` takes the job up again."""
    return job_statuses(service.farm, [control.cancel_job(service.farm, caller, job_id)])[0]


@router.post(
    "/v1/jobs/{job_id}/retry",
    status_code=202,
    summary="Retry a job",
    responses=problems(400, 404, 409),
)
def retry_job(
    service: TheService, caller: TheCaller, job_id: JobId, request: TheRetry
) -> JobStatus:
    """Redo a partial job's failed and degraded pages, or go on with a failed or cancelled one.

    With `doubtful` or `pages`, read only those pages of the result again, and merge them into it.
    With `formats`, add those to it. A job that has no result starts over with the options given.
    """
    entry = control.retry_job(service.farm, caller, job_id, service.access, request)
    service.job_queued.set()
    return job_statuses(service.farm, [entry])[0]


@router.delete("/v1/jobs/{job_id}", status_code=204, summary="Erase a job", responses=problems(404))
def delete_job(service: TheService, entry: TheJob) -> None:
    """Stop the job and erase all that the farm's store has of it. An `output` prefix is left."""
    control.erase_with_members(service.farm, entry.job.id)
