"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, TypeVar

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from pagefarm_core.errors import BadRequest, Notice, PagefarmError, disk_fault
from pagefarm_core.model.options import describe_invalid

Model = TypeVar("Model", bound=BaseModel)
_CORRECT_THE_FIELD = "Correct that field, and try again."
_CHECK_THE_ADDRESS = "Check the address and the method. The API is under /v1, and the console at /."
MEDIA_TYPE = "application/problem+json"
ERROR_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "10"},
    503: {"Retry-After": "2"},
}
MEANINGS = {
    400: "The request is malformed, or was cut off.",
    401: "The API key is missing or wrong.",
    403: "The caller may not do that.",
    404: "There is no such thing, or it belongs to another key.",
    408: "The request's body stopped coming.",
    409: "The request doesn't fit the present state, or reuses an idempotency key.",
    413: "The document is larger than the limit.",
    422: "An option or the document is wrong.",
    429: "The key's backlog is full; see Retry-After.",
    503: "Redis, the store or the disk can't be used, Redis is being rebuilt, or this replica is "
    "stopping; see Retry-After.",
}
_EXAMPLE_CAUSES = {
    400: ("invalid_request", "The body is not valid JSON."),
    401: ("key_required", "This farm needs an API key."),
    403: ("prefix_not_allowed", "s3://scans/a.pdf is not under a prefix that this key may use."),
    404: ("job_not_found", "There is no such job."),
    408: ("upload_stalled", "Nothing more of the request's body came for 60 s."),
    409: ("job_ended", "The job has already ended as succeeded."),
    413: ("too_large", "The document is larger than this farm's limit of 2,147,483,648 bytes."),
    422: ("invalid_options", "pages: the range 5-1 runs backwards; write 1-5."),
    429: ("backlog_full", "This key's backlog is at its limit of 50000 unfinished jobs."),
    503: ("redis_unavailable", "Redis can't be used: Connection refused."),
}
EXAMPLES = {
    status: Notice(code=code, message=cause) for status, (code, cause) in _EXAMPLE_CAUSES.items()
}
log = structlog.get_logger()


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable: programs may branch on it.")
    detail: str = Field(description="The cause.")
    remedy: str | None = None


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can fail in these ways."""
    return {status: _documented(status) for status in statuses}


def _documented(status: int) -> dict[str, Any]:
    example = _problem(status, EXAMPLES[status]).model_dump()
    media = {"schema": {"$ref": "#/components/schemas/Problem"}, "example": example}
    return {"description": MEANINGS[status], "content": {MEDIA_TYPE: media}}


def _problem(status: int, notice: Notice) -> Problem:
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=notice.code,
        detail=notice.message,
        remedy=notice.remedy,
    )


def problem_response(
    status: int, notice: Notice, headers: dict[str, str] | None = None
) -> Response:
    headers = ERROR_HEADERS.get(status, {}) | (headers or {})
    return Response(_problem(status, notice).model_dump_json(), status, headers, MEDIA_TYPE)


def invalid_request(error: RequestValidationError) -> Notice:
    faults = "; ".join(
        f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in error.errors()
    )
    return Notice(code="invalid_request", message=f"{faults}.", remedy=_CORRECT_THE_FIELD)


def checked_body(model: type[Model], fields: Mapping[str, Any]) -> Model:
    """For a route that reads its body itself."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise BadRequest("invalid_request", describe_invalid(error), _CORRECT_THE_FIELD) from None


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(PagefarmError)
    async def known(_: Request, error: PagefarmError) -> Response:
        return problem_response(error.http_status, error.notice)

    @app.exception_handler(OSError)
    async def disk(_: Request, error: OSError) -> Response:
        """An `OSError` here comes from a file: Redis and S3 faults are raised as `Outage`."""
        log.warning("disk_error", cause=str(error))
        return problem_response(503, disk_fault(error).notice)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem_response(422, invalid_request(error))

    @app.exception_handler(HTTPException)
    async def routing(_: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        notice = Notice(code=code, message=f"{error.detail}.", remedy=_CHECK_THE_ADDRESS)
        return problem_response(error.status_code, notice, dict(error.headers or {}))

    @app.exception_handler(ClientDisconnect)
    async def gone(_: Request, error: ClientDisconnect) -> Response:
        return problem_response(400, Notice(code="upload_cut", message="The upload was cut off."))

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> Response:
        notice = Notice(
            code="internal_error", message="The API failed.", remedy="Its log has the cause."
        )
        return problem_response(500, notice)
