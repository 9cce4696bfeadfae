"""Errors in the shape that MinerU's clients read, in place of problem documents."""

import time
from collections.abc import Callable, Coroutine
from typing import Any

import anyio
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from pagefarm_api.http.problems import ERROR_HEADERS, EXAMPLES, MEANINGS, invalid_request
from pagefarm_core.errors import BadRequest, Notice, Outage, PagefarmError, disk_fault

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
_TYPES = {401: "authentication_error", 403: "permission_error", 503: "api_error"}
_PATIENCE_SECONDS = 60  # half of the time that MinerU's client waits for an answer
_THEIR_CODES = {"key_required": "invalid_api_key", "wrong_key": "invalid_api_key"}


class ErrorDetail(BaseModel):
    type: str
    code: str
    message: str = Field(description="The cause and the remedy.")
    param: str | None = Field(None, description="The field of the request that is at fault.")


class ErrorResponse(BaseModel):
    error: ErrorDetail


class BadField(BadRequest):
    def __init__(self, param: str, code: str, message: str, remedy: str | None = None) -> None:
        super().__init__(code, message, remedy)
        self.param = param


def _error_body(status: int, notice: Notice, param: str | None = None) -> dict[str, Any]:
    detail = ErrorDetail(
        type=_TYPES.get(status, "invalid_request_error"),
        code=_THEIR_CODES.get(notice.code, notice.code),
        message=str(notice),
        param=param,
    )
    return ErrorResponse(error=detail).model_dump()


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can fail in these ways."""
    return {
        status: {
            "model": ErrorResponse,
            "description": MEANINGS[status],
            "content": {"application/json": {"example": _error_body(status, EXAMPLES[status])}},
        }
        for status in statuses
    }


class RetryingRoute(APIRoute):
    """A poll waits out an outage: MinerU's clients give up on a job at the first 503."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_retrying(request: Request) -> Response:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while True:
                try:
                    return await handle(request)
                except Outage:
                    is_poll = request.method == "GET" and request.path_params
                    is_stopping = request.app.state.service.shutdown.is_overdue
                    if not is_poll or is_stopping or time.monotonic() > deadline:
                        raise
                await anyio.sleep(0.5)

        return handle_retrying


class MinerURoute(RetryingRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def translating(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                param = str(error.errors()[0]["loc"][-1])
                return JSONResponse(_error_body(400, invalid_request(error), param), 400)
            except OSError as error:
                body = _error_body(503, disk_fault(error).notice)
                return JSONResponse(body, 503, ERROR_HEADERS[503])
            except PagefarmError as error:
                status = 400 if error.http_status == 422 else error.http_status
                body = _error_body(status, error.notice, getattr(error, "param", None))
                return JSONResponse(body, status, ERROR_HEADERS.get(status))

        return translating
