"""`/file_parse`, `/tasks` and `/health`."""

import contextlib
import math
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from pagefarm_api.http.problems import problems
from pagefarm_api.http.proxies import public_base_url
from pagefarm_api.http.uploads import receive_files
from pagefarm_api.intake.quotas import check_room
from pagefarm_api.mineru_api.admission import AdmittedCaller, admit_caller
from pagefarm_api.mineru_api.errors import RetryingRoute
from pagefarm_api.mineru_api.legacy.requests import form_body, submit_form
from pagefarm_api.mineru_api.legacy.results import result_response
from pagefarm_api.mineru_api.legacy.views import Task, task_view
from pagefarm_api.mineru_api.parse_jobs import ParseState, find_parse_job
from pagefarm_api.mineru_api.submitting import MAX_FILES
from pagefarm_api.mineru_api.waiting import wait_until_ended
from pagefarm_api.routes.dependencies import Bearer, TheService
from pagefarm_core import __version__
from pagefarm_core.errors import Forbidden, Unauthorized
from pagefarm_core.model.jobs import JobState
from pagefarm_core.process.scratch import scratch_folder

router = APIRouter(tags=["MinerU 3's API"], route_class=RetryingRoute, responses=problems(503))
_ID = "job_3b8e51c206580f2a9f3b72015180d25b09e3"
_TASK = {
    "task_id": _ID,
    "status": "pending",
    "backend": "pipeline",
    "file_names": ["report.pdf"],
    "created_at": "2026-08-01T09:30:00Z",
    "status_url": f"http://127.0.0.1:8000/tasks/{_ID}",
    "result_url": f"http://127.0.0.1:8000/tasks/{_ID}/result",
    "engines": ["lite"],
    "warnings": [],
}
_RESULT = {**_TASK, "status": "completed", "results": {"report": {"md_content": "# Title\n"}}}
_SUBMIT_PROBLEMS = problems(400, 401, 403, 408, 413, 422, 429)


def _task_answer(description: str, **fields: str) -> dict[str, Any]:
    content = {"application/json": {"example": _TASK | fields}}
    return {"model": Task, "description": description, "content": content}


_RESULT_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The task with its `results`, or a zip.",
        "content": {"application/json": {"example": _RESULT}, "application/zip": {"example": "PK"}},
    },
    409: _task_answer("The task failed.", status="failed", error="report.pdf: ..."),
}


async def _submit(request: Request, service: TheService, caller: AdmittedCaller) -> ParseState:
    await service.in_intake(check_room, service.farm, caller)
    with scratch_folder() as scratch:
        form = await receive_files(request, scratch, service.settings.max_bytes, "files", MAX_FILES)
        return await service.in_intake(submit_form, service, caller, form)


def _find(
    service: TheService,
    caller: AdmittedCaller,
    task_id: Annotated[str, Path(description="The task's id.", examples=[_ID])],
) -> ParseState:
    return find_parse_job(service.farm, caller, task_id)


NewTask = Annotated[ParseState, Depends(_submit)]
TheTask = Annotated[ParseState, Depends(_find)]


@router.post(
    "/file_parse",
    summary="Parse files and wait",
    responses=_RESULT_ANSWERS | _SUBMIT_PROBLEMS,
    openapi_extra=form_body(),
)
async def parse_files(request: Request, service: TheService, task: NewTask) -> Response:
    """Each file becomes a job of the farm. The answer comes when all have ended."""
    task = await wait_until_ended(request, service, task, math.inf)
    base_url = public_base_url(request)
    return await run_in_threadpool(result_response, service.farm.store, task, base_url)


@router.post(
    "/tasks",
    status_code=202,
    summary="Create a task",
    responses={202: _task_answer("The task is stored.")} | _SUBMIT_PROBLEMS,
    openapi_extra=form_body(),
)
def create_task(request: Request, task: NewTask) -> Task:
    """As `/file_parse`, but it answers at once."""
    return task_view(task, public_base_url(request))


@router.get(
    "/tasks/{task_id}",
    summary="Get a task",
    responses={200: _task_answer("The task.")} | problems(401, 403, 404),
)
def get_task(request: Request, task: TheTask) -> Task:
    """It is `failed` if any file has no result. `warnings` names the bad pages of the others."""
    return task_view(task, public_base_url(request))


@router.get(
    "/tasks/{task_id}/result",
    summary="Get a task's result",
    responses=_RESULT_ANSWERS | {202: _task_answer("It has not ended.")} | problems(401, 403, 404),
)
def get_result(request: Request, service: TheService, task: TheTask) -> Response:
    """In the format, and with the files, that the task's form asked for."""
    return result_response(service.farm.store, task, public_base_url(request))


class LegacyHealth(BaseModel):
    status: str = Field("healthy", examples=["healthy"])
    version: str = __version__
    protocol_version: int = 2
    queued_tasks: int = 0
    processing_tasks: int = 0
    completed_tasks: int = 0
    failed_tasks: int = 0


@router.get("/health", summary="Get the health", responses=problems(401))
async def get_health(request: Request, service: TheService, bearer: Bearer) -> LegacyHealth:
    """Healthy if Redis and the store can be used. It needs no key, and counts the caller's jobs."""
    farm, counts = service.farm, dict.fromkeys(JobState, 0)
    await run_in_threadpool(farm.ledger.check)
    await run_in_threadpool(farm.store.check)
    with contextlib.suppress(Unauthorized, Forbidden):
        caller = await admit_caller(request, service, bearer)
        counts = await run_in_threadpool(farm.ledger.jobs.counts, caller.scope)
    return LegacyHealth(
        queued_tasks=counts[JobState.QUEUED],
        processing_tasks=counts[JobState.RUNNING],
        completed_tasks=counts[JobState.SUCCEEDED] + counts[JobState.PARTIAL],
        failed_tasks=counts[JobState.FAILED] + counts[JobState.CANCELLED],
    )
