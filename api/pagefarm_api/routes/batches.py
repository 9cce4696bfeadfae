"""Watching and controlling batches."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from pagefarm_api.http.access import Caller
from pagefarm_api.http.openapi import inline_schema, json_body
from pagefarm_api.http.problems import checked_body, problems
from pagefarm_api.http.uploads import receive_json
from pagefarm_api.jobs import batches
from pagefarm_api.jobs.finding import BatchList, batch_list
from pagefarm_api.jobs.refusals import EXAMPLE, ExpectedFiles, RefusalList, Refusals, RefusedFile
from pagefarm_api.lifecycle import control
from pagefarm_api.routes.dependencies import TheBatch, TheCaller, TheRetry, TheService
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import NotFound
from pagefarm_core.model.batch_status import BatchChange, BatchStatus
from pagefarm_core.model.jobs import JobState

router = APIRouter(tags=["batches"], responses=problems(401, 403, 404, 422, 503))
Cursor = Annotated[str | None, Query(description="`next` of the answer before.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most to list.")]
_EXPECTED = {"files": [{"name": "2024/report.pdf", "size": 48213}]}
_REFUSAL_BYTES = 16 * 1024
_EXPECTED_BYTES = 4 * 1024**2


@router.get("/v1/batches", summary="List batches")
def list_batches(
    service: TheService,
    caller: TheCaller,
    name_contains: Annotated[
        str | None, Query(max_length=200, description="A part of the name, in any case.")
    ] = None,
    limit: Limit = 100,
) -> BatchList:
    """The names of the caller's batches. The one that last got a job comes first."""
    return batch_list(service.farm, caller, name_contains, limit)


@router.get("/v1/batches/{name}", summary="Get a batch's totals")
def get_batch(service: TheService, caller: TheCaller, name: TheBatch) -> BatchStatus:
    """Jobs by state, pages done, time left, and failures by code."""
    return batches.batch_status(service.farm, caller, name)


@router.post("/v1/batches/{name}/cancel", summary="Cancel a batch")
def cancel_batch(
    service: TheService, caller: TheCaller, name: TheBatch, cursor: Cursor = None
) -> BatchChange:
    """Cancel its queued and running jobs, up to 500 in one request."""
    states = [JobState.QUEUED, JobState.RUNNING]
    return batches.change_batch(service.farm, caller, name, states, control.cancel_job, cursor)


@router.post("/v1/batches/{name}/retry", summary="Retry a batch", responses=problems(400))
def retry_batch(
    service: TheService, caller: TheCaller, name: TheBatch, request: TheRetry, cursor: Cursor = None
) -> BatchChange:
    """Retry each job that the request applies to, up to 500 in one request."""
    states = [JobState.PARTIAL, JobState.FAILED, JobState.CANCELLED]
    if request.doubtful or request.pages or request.formats:
        states.append(JobState.SUCCEEDED)
    retry = partial(control.retry_job, access=service.access, request=request)
    doubtful = request.doubtful and not (request.pages or request.formats)
    change = batches.change_batch(service.farm, caller, name, states, retry, cursor, doubtful)
    service.job_queued.set()
    return change


@router.delete("/v1/batches/{name}", summary="Erase a batch")
def delete_batch(
    service: TheService, caller: TheCaller, name: TheBatch, cursor: Cursor = None
) -> BatchChange:
    """Erase its jobs, up to 500 in one request, and its list of refused files."""

    def erase(farm: Farm, _: Caller, job_id: str) -> bool:
        control.erase_job(farm, job_id)
        return True

    had_refusals = Refusals(service.farm.store, caller, name).clear()
    try:
        change = batches.change_batch(service.farm, caller, name, [*JobState], erase, cursor)
    except NotFound:
        if not (had_refusals or cursor):
            raise
        return BatchChange(changed=0, next=None)
    if not change.next:
        left = service.farm.ledger.jobs.batch_totals(caller.scope, name)
        change.warnings += batches.unlisted_warnings(left)
    return change


@router.get("/v1/batches/{name}/refused", summary="List a batch's refused files")
def list_refused(
    service: TheService, caller: TheCaller, name: TheBatch, limit: Limit = 100
) -> RefusalList:
    """The files that got no job, each with its cause, until that same file is accepted."""
    return Refusals(service.farm.store, caller, name).newest(limit)


@router.post(
    "/v1/batches/{name}/refused",
    status_code=204,
    summary="Note a file that was not sent",
    responses=problems(408, 413),
    openapi_extra=json_body(inline_schema(RefusedFile), EXAMPLE),
)
async def add_refused(
    request: Request, service: TheService, caller: TheCaller, name: TheBatch
) -> None:
    """For a file that the client left out itself, such as one that is too large to send."""
    file = checked_body(RefusedFile, await receive_json(request, _REFUSAL_BYTES))
    await run_in_threadpool(Refusals(service.farm.store, caller, name).add, file)


@router.post(
    "/v1/batches/{name}/expected",
    status_code=204,
    summary="Announce files before sending them",
    responses=problems(408, 413),
    openapi_extra=json_body(inline_schema(ExpectedFiles), _EXPECTED),
)
async def expect_files(
    request: Request, service: TheService, caller: TheCaller, name: TheBatch
) -> None:
    """Each is among the refused files, as `not_arrived`, until one of its name and size comes."""
    change = checked_body(ExpectedFiles, await receive_json(request, _EXPECTED_BYTES))
    await run_in_threadpool(Refusals(service.farm.store, caller, name).expect, change)


@router.delete("/v1/batches/{name}/refused", status_code=204, summary="Forget the refused files")
def clear_refused(
    service: TheService,
    caller: TheCaller,
    name: TheBatch,
    file: Annotated[str | None, Query(description="The `id` of the only one to forget.")] = None,
) -> None:
    """Empty the list, for files that the batch can do without."""
    Refusals(service.farm.store, caller, name).clear(file)
