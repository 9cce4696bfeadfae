"""`POST /v1/jobs`."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response

from pagefarm_api.http.openapi import BINARY, inline_schema, request_body
from pagefarm_api.http.problems import problems
from pagefarm_api.http.uploads import receive_files, receive_json
from pagefarm_api.intake.idempotency import job_id_for
from pagefarm_api.intake.quotas import check_room
from pagefarm_api.jobs.views import job_status, job_statuses
from pagefarm_api.lifecycle.control import find_job
from pagefarm_api.routes.dependencies import TheCaller, TheService
from pagefarm_core.errors import Outage
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.model.jobs import JobState, PageCounts
from pagefarm_core.model.names import ACCEPTED_TYPES
from pagefarm_core.model.status import JobStatus
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.requests.job_request import JobRequest, ObjectRequest

router = APIRouter(tags=["jobs"])


def _request_body() -> dict[str, Any]:
    form = inline_schema(JobRequest)
    form["properties"]["file"] = BINARY | {"description": f"A {ACCEPTED_TYPES} file."}
    form["required"] = ["file"]
    example = {"source": "s3://scans/in/report.pdf", "output": "s3://scans/out", "pages": "1-20"}
    content = {
        "multipart/form-data": {"schema": form, "example": {"file": "%PDF-1.7 ...", "ocr": "auto"}},
        "application/json": {"schema": inline_schema(ObjectRequest), "example": example},
    }
    return request_body(content)


@router.post(
    "/v1/jobs",
    status_code=202,
    summary="Submit a document",
    responses=problems(400, 401, 403, 408, 409, 413, 422, 429, 503),
    openapi_extra=_request_body(),
)
async def submit_job(
    request: Request,
    response: Response,
    service: TheService,
    caller: TheCaller,
    idempotency_key: Annotated[
        str | None,
        Header(max_length=256, description="A repeat with this key returns the first one's job."),
    ] = None,
) -> JobStatus:
    """Upload a `file` with options as form fields, or name an `s3://` source in JSON.

    By the time this answers 202, the job is in the store and will survive any restart.
    """
    farm, intake = service.farm, service.intake
    job_id = job_id_for(caller, idempotency_key)
    await service.in_intake(check_room, farm, caller, job_id)
    if request.headers.get("content-type", "").lower().startswith("application/json"):
        wanted = ObjectRequest.checked(await receive_json(request))
        job = await service.in_intake(intake.accept_object, caller, job_id, wanted)
    else:
        with scratch_folder() as scratch:
            form = await receive_files(request, scratch, service.settings.max_bytes)
            options, upload = JobRequest.checked(form.fields), form.files[0]
            job = await service.in_intake(intake.accept_upload, caller, job_id, options, upload)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    try:
        return await service.in_intake(
            lambda: job_statuses(farm, [find_job(farm, caller, job.id)])[0]
        )
    except Outage:  # it is accepted all the same
        return job_status(JobEntry(job, JobState.QUEUED, PageCounts()), [])
