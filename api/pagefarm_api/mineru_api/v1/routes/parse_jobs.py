"""`/v1/parse/jobs`."""

from datetime import UTC, datetime
from typing import Annotated, get_args

from fastapi import APIRouter, Path, Query, Request

from pagefarm_api.http.openapi import answers
from pagefarm_api.mineru_api import records
from pagefarm_api.mineru_api.admission import AdmittedCaller
from pagefarm_api.mineru_api.errors import MinerURoute, errors
from pagefarm_api.mineru_api.parse_jobs import (
    JOB,
    ParseStatus,
    cancel_parse_job,
    find_parse_job,
    iso_time,
    parse_jobs,
)
from pagefarm_api.mineru_api.v1.requests import NewParseJob
from pagefarm_api.mineru_api.v1.responses import CanceledParseJob, ListedParseJob, Page, ParseJob
from pagefarm_api.mineru_api.v1.routes import examples
from pagefarm_api.mineru_api.v1.submitting import submit_parse_job
from pagefarm_api.mineru_api.v1.views import parse_job_view
from pagefarm_api.routes.dependencies import TheCaller, TheService

router = APIRouter(route_class=MinerURoute, responses=errors(401, 403, 503))
ParseJobId = Annotated[str, Path(description="The parse job's id.", examples=[examples.JOB_ID])]
_CANCELED = {"job_id": examples.JOB_ID, "status": "canceled", "canceled_at": examples.TIME}


@router.post(
    "/parse/jobs",
    status_code=202,
    summary="Create a parse job",
    responses=answers(examples.JOB, 202) | errors(400, 404, 413, 429),
    openapi_extra=NewParseJob.documented(),
)
async def create_parse_job(
    request: Request, service: TheService, caller: AdmittedCaller
) -> ParseJob:
    """Each file becomes a job of the farm, in a batch that has the parse job's id as its name."""
    wanted = await NewParseJob.receive(request)
    state = await service.in_intake(submit_parse_job, service, caller, wanted)
    return await service.in_intake(parse_job_view, service.farm, caller, state)


@router.get(
    "/parse/jobs",
    summary="List parse jobs",
    responses=answers(examples.page_of(examples.LISTED_JOB, examples.JOB_ID)) | errors(400),
)
def list_parse_jobs(
    service: TheService,
    caller: TheCaller,
    status: Annotated[str | None, Query(description="Only these, with commas between.")] = None,
    limit: Annotated[int, Query(ge=1, le=100, description="Jobs on a page.")] = 20,
    after: Annotated[
        str | None,
        Query(pattern=f"^{JOB}{records.ID_PATTERN}$", description="`last_id` of the page before."),
    ] = None,
    order: Annotated[records.Order, Query(description="By age.")] = "desc",
    created_after: Annotated[datetime | None, Query(description="Only from this time on.")] = None,
) -> Page[ListedParseJob]:
    """The caller's parse jobs. An admin key gets everyone's."""
    statuses = status.split(",") if status else get_args(ParseStatus)
    since = created_after.replace(tzinfo=created_after.tzinfo or UTC) if created_after else None
    start = after.removeprefix(JOB) if after else None
    jobs = (
        ListedParseJob(
            job_id=JOB + state.record.id,
            status=state.status,
            created_at=iso_time(records.created_at(state.record.id)),
            file_count=len(state.entries),
        )
        for state in parse_jobs(
            service.farm, caller, order, start, since.timestamp() if since else 0
        )
        if state.record.id != start and state.status in statuses
    )
    return Page[ListedParseJob].of(jobs, limit, lambda job: job.job_id)


@router.get(
    "/parse/jobs/{job_id}", summary="Get a parse job", responses=answers(examples.JOB) | errors(404)
)
def get_parse_job(service: TheService, caller: AdmittedCaller, job_id: ParseJobId) -> ParseJob:
    """It is `partial` if some files failed. A completed file's `error` names its bad pages."""
    return parse_job_view(service.farm, caller, find_parse_job(service.farm, caller, job_id))


@router.delete(
    "/parse/jobs/{job_id}",
    summary="Cancel a parse job",
    responses=answers(_CANCELED) | errors(404, 409),
)
def delete_parse_job(
    service: TheService, caller: TheCaller, job_id: ParseJobId
) -> CanceledParseJob:
    """Files that have ended keep their outputs."""
    cancel_parse_job(service.farm, caller, job_id)
    return CanceledParseJob(job_id=job_id, canceled_at=iso_time())
