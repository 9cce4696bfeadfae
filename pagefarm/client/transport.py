"""HTTP for the client: retries what is safe to retry, and turns problems into errors."""

import random
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

from pagefarm.client.backends import Backend, run_blocking
from pagefarm_core.errors import PagefarmError, SettingsError

Model = TypeVar("Model", bound=BaseModel)
_RETRIED_STATUSES = (408, 429, 502, 503, 504)
_SECONDS_FOR_A_FIRST_ANSWER = 2
_BACK_OFF = wait_exponential(multiplier=0.2, max=10)


class FarmError(PagefarmError):
    """The farm refused a request, or can't be reached (then `status` is None)."""

    status: int | None = None
    retry_after: int | None = None
    """The seconds that the farm asked the client to wait."""


class AsyncTransport:
    def __init__(
        self,
        backend: type[Backend],
        url: str,
        api_key: str | None,
        retry_seconds: float,
        backlog_seconds: float | None = None,
    ) -> None:
        try:
            address = httpx.URL(url)
            if address.scheme not in ("http", "https") or not address.host:
                raise httpx.InvalidURL(url)
            headers = httpx.Headers({"Authorization": f"Bearer {api_key}"} if api_key else {})
            self.backend = backend(address, headers)
        except (httpx.InvalidURL, UnicodeError):
            raise SettingsError(
                "invalid_settings",
                "The farm's address or key is malformed.",
                "Write PAGEFARM_URL as http://host:port, and PAGEFARM_API_KEY in ASCII.",
            ) from None
        self.url = str(address.copy_with(userinfo=b""))
        self._retry_seconds = retry_seconds
        self._backlog_seconds = retry_seconds if backlog_seconds is None else backlog_seconds
        self._has_answered = False

    async def request(
        self, method: str, path: str, repeat: bool = True, **given: Any
    ) -> httpx.Response:
        """Without `repeat`, it is sent again only if the farm can't have acted on it."""
        return await self._retried(lambda: self.backend.request(method, path, **given), repeat)

    async def fetch(self, model: type[Model], method: str, path: str, **given: Any) -> Model:
        return _parsed(model, await self.request(method, path, **given))

    async def upload(
        self, model: type[Model], path: str, open_file: Callable[[], BinaryIO], **given: Any
    ) -> Model:
        response = await self._retried(lambda: self.backend.upload(path, open_file, **given))
        return _parsed(model, response)

    async def download(self, path: str, target: Path) -> None:
        await self._retried(lambda: self.backend.download(path, target))

    async def _retried(
        self, send: Callable[[], Awaitable[httpx.Response]], repeat: bool = True
    ) -> httpx.Response:
        retrying = AsyncRetrying(
            sleep=self.backend.sleep,
            retry=retry_if_exception(lambda error: _may_be_retried(error, repeat)),
            wait=_pause,
            stop=_OutOfTime(self._seconds_to_retry),
            reraise=True,
        )
        return await retrying(self._attempt, send)

    async def _attempt(self, send: Callable[[], Awaitable[httpx.Response]]) -> httpx.Response:
        try:
            response = await send()
        except httpx.TransportError as cause:
            raise self._unreachable(cause) from cause
        self._has_answered = True
        if not response.is_success:
            raise _refusal(response)
        return response

    def _seconds_to_retry(self, error: FarmError) -> float:
        if error.status == 429:
            return self._backlog_seconds
        if not self._has_answered:  # the address is probably wrong
            return min(self._retry_seconds, _SECONDS_FOR_A_FIRST_ANSWER)
        return self._retry_seconds

    def _unreachable(self, cause: httpx.TransportError) -> FarmError:
        return FarmError(
            "farm_unreachable",
            f"No farm answers at {self.url} ({str(cause) or type(cause).__name__}).",
            "Start one with `pagefarm up`, or set PAGEFARM_URL.",
        )


class Transport:
    """Requests of a blocking client to routes for which it has no method."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    def request(self, method: str, path: str, **given: Any) -> httpx.Response:
        return run_blocking(self._transport.request(method, path, **given))


def _may_be_retried(error: BaseException, repeat: bool) -> bool:
    if not isinstance(error, FarmError):
        return False
    if error.status is None:
        return repeat or isinstance(error.__cause__, httpx.ConnectError)
    return error.status in _RETRIED_STATUSES


def _pause(state: RetryCallState) -> float:
    return (_last_error(state).retry_after or _BACK_OFF(state)) * random.uniform(1, 1.25)


class _OutOfTime:
    """An outage and a full backlog are timed apart: a change from one to the other starts anew."""

    def __init__(self, seconds_for: Callable[[FarmError], float]) -> None:
        self._seconds_for = seconds_for
        self._was_full: bool | None = None
        self._since = 0.0

    def __call__(self, state: RetryCallState) -> bool:
        error = _last_error(state)
        if (is_full := error.status == 429) != self._was_full:
            self._was_full, self._since = is_full, time.monotonic()
        return time.monotonic() - self._since + state.upcoming_sleep > self._seconds_for(error)


def _last_error(state: RetryCallState) -> FarmError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, FarmError)
    return error


def _parsed(model: type[Model], response: httpx.Response) -> Model:
    try:
        return model.model_validate_json(response.content)
    except ValidationError:
        raise _unexpected(response) from None


def _refusal(response: httpx.Response) -> FarmError:
    try:
        problem = response.json()
        error = FarmError(problem["code"], problem["detail"], problem.get("remedy"))
    except (ValueError, KeyError, TypeError):
        error = _unexpected(response)
    error.status = response.status_code
    if (seconds := response.headers.get("Retry-After", "")).isdecimal():
        error.retry_after = int(seconds)
    return error


def _unexpected(response: httpx.Response) -> FarmError:
    return FarmError(
        "unexpected_answer",
        f"The server's answer ({response.status_code} {response.reason_phrase}) is not a farm's.",
        "Check that PAGEFARM_URL points at a Pagefarm API.",
    )
