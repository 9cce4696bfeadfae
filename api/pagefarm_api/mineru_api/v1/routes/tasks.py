"""`/v1/file_parse` and `/v1/tasks`: a parse job in one request.

MinerU 4 takes their options in the query, and refuses form fields. A form that has fields comes
from a client of MinerU 3, and is answered as under `/file_parse` and `/tasks`.
"""

import math
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from pagefarm_api.http.access import Caller
from pagefarm_api.http.openapi import BINARY, answers
from pagefarm_api.http.proxies import public_base_url
from pagefarm_api.http.uploads import Upload, receive_bytes, receive_files, too_large
from pagefarm_api.intake.quotas import check_room
from pagefarm_api.mineru_api.errors import BadField, MinerURoute, errors
from pagefarm_api.mineru_api.legacy import results as legacy_results
from pagefarm_api.mineru_api.legacy import views as legacy_views
from pagefarm_api.mineru_api.legacy.requests import submit_form
from pagefarm_api.mineru_api.parse_jobs import JOB, ParseState, cancel_parse_job, find_parse_job
from pagefarm_api.mineru_api.submitting import FILES_SCHEMA, MAX_FILES
from pagefarm_api.mineru_api.v1 import tasks
from pagefarm_api.mineru_api.v1.requests import (
    NewParseJob,
    ResponseFormat,
    TaskQuery,
    WaitingTaskQuery,
)
from pagefarm_api.mineru_api.v1.routes import examples
from pagefarm_api.mineru_api.v1.submitting import submit_files, submit_parse_job
from pagefarm_api.mineru_api.waiting import wait_until_ended
from pagefarm_api.routes.dependencies import TheCaller, TheService
from pagefarm_core.connections.farm import Farm
from pagefarm_core.model.names import printable
from pagefarm_core.process.scratch import scratch_folder

router = APIRouter(route_class=MinerURoute, responses=errors(401, 403, 503))
_TASK = tasks.as_task(examples.JOB)
_RESULT_ANSWERS = answers(_TASK, 202) | answers(_TASK | {"status": "failed"}, 409)
_RESULT_ANSWERS[200] = {
    "description": "The task, each file with its `content`; or a zip.",
    "content": {"application/json": {"example": _TASK}, "application/zip": {"example": "PK"}},
}


def _request_body() -> dict[str, Any]:
    documented = NewParseJob.documented()
    form = {"type": "object", "required": ["files"], "properties": {"files": FILES_SCHEMA}}
    documented["requestBody"]["content"] |= {
        "multipart/form-data": {"schema": form, "example": {"files": ["%PDF-1.7 ..."]}},
        "application/octet-stream": {"schema": BINARY, "example": "%PDF-1.7 ..."},
    }
    return documented


async def _submit(
    request: Request, service: TheService, caller: Caller, query: TaskQuery
) -> ParseState:
    await service.in_intake(check_room, service.farm, caller)
    kind, max_bytes = request.headers.get("content-type", "").lower(), service.settings.max_bytes
    if kind.startswith("application/json"):
        if misplaced := sorted(set(request.query_params) & set(TaskQuery.model_fields)):
            raise BadField(misplaced[0], "invalid_request", "With JSON, options go in the body.")
        wanted = await NewParseJob.receive(request)
        return await service.in_intake(submit_parse_job, service, caller, wanted)
    with scratch_folder() as scratch:
        if kind.startswith("application/octet-stream"):
            upload = await receive_bytes(request, scratch / "file", max_bytes, too_large(max_bytes))
            files = [_named(upload, query)]
            return await service.in_intake(submit_files, service, caller, query, files)
        form = await receive_files(request, scratch, max_bytes, "files", MAX_FILES)
        if form.fields:
            return await service.in_intake(submit_form, service, caller, form)
        return await service.in_intake(submit_files, service, caller, query, form.files)


def _named(upload: Upload, query: TaskQuery) -> Upload:
    if query.sha256sum not in (None, upload.sha256):
        why = f"The bytes that arrived have the SHA-256 {upload.sha256}."
        raise BadField("sha256sum", "file_hash_mismatch", why, "Send them again.")
    upload.name = printable(query.filename or upload.name)
    return upload


def _find(
    service: TheService,
    caller: TheCaller,
    task_id: Annotated[str, Path(description="The task's id.", examples=[examples.JOB_ID])],
) -> ParseState:
    return find_parse_job(service.farm, caller, task_id)


TheTask = Annotated[ParseState, Depends(_find)]


def _view(request: Request, farm: Farm, caller: Caller, task: ParseState) -> dict[str, Any]:
    if task.record.legacy:
        return legacy_views.task_view(task, f"{public_base_url(request)}/v1").model_dump()
    return tasks.task_view(farm, caller, task)


@router.post(
    "/tasks",
    status_code=202,
    summary="Create a task",
    responses=answers(_TASK, 202) | errors(400, 404, 408, 413, 429),
    openapi_extra=_request_body(),
)
async def create_task(
    request: Request, service: TheService, caller: TheCaller, query: Annotated[TaskQuery, Query()]
) -> dict[str, Any]:
    """A parse job, from a form's `files`, one file's bytes, or the JSON of `/v1/parse/jobs`."""
    task = await _submit(request, service, caller, query)
    return await service.in_intake(_view, request, service.farm, caller, task)


@router.get("/tasks/{task_id}", summary="Get a task", responses=answers(_TASK) | errors(404))
def get_task(
    request: Request, service: TheService, caller: TheCaller, task: TheTask
) -> dict[str, Any]:
    """The parse job of that id, with `task_id` in place of `job_id`."""
    return _view(request, service.farm, caller, task)


@router.delete(
    "/tasks/{task_id}", summary="Cancel a task", responses=answers(_TASK) | errors(404, 409)
)
def cancel_task(
    request: Request, service: TheService, caller: TheCaller, task: TheTask
) -> dict[str, Any]:
    """Files that have ended keep their outputs."""
    cancelled = cancel_parse_job(service.farm, caller, JOB + task.record.id)
    return _view(request, service.farm, caller, cancelled)


@router.get(
    "/tasks/{task_id}/result",
    summary="Get a task's result",
    responses=_RESULT_ANSWERS | errors(400, 404),
)
def get_result(
    request: Request,
    service: TheService,
    caller: TheCaller,
    task: TheTask,
    response_format: ResponseFormat = "json",
) -> Response:
    """202 until the task has ended, and 409 if it failed or was cancelled."""
    if task.record.legacy:
        base_url = f"{public_base_url(request)}/v1"
        return legacy_results.result_response(service.farm.store, task, base_url)
    return tasks.result_response(service.farm, caller, task, response_format == "zip")


@router.post(
    "/file_parse",
    summary="Parse files and wait",
    responses=_RESULT_ANSWERS | errors(400, 404, 408, 413, 429),
    openapi_extra=_request_body(),
)
async def parse_files(
    request: Request,
    service: TheService,
    caller: TheCaller,
    query: Annotated[WaitingTaskQuery, Query()],
) -> Response:
    """As `/v1/tasks`, then its result. After `wait_timeout` it answers 202; the task goes on."""
    task = await _submit(request, service, caller, query)
    seconds = math.inf if task.record.legacy else query.wait_timeout
    task = await wait_until_ended(request, service, task, seconds)
    return await run_in_threadpool(
        get_result, request, service, caller, task, query.response_format
    )
