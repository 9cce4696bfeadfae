"""The blocking Python client of a farm: each method runs `AsyncClient`'s, with no event loop."""

import functools
import inspect
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from pagefarm.client.asynchronous import AsyncClient
from pagefarm.client.backends import BlockingBackend, run_blocking
from pagefarm.client.transport import Transport
from pagefarm_core.model.jobs import JobState
from pagefarm_core.model.status import JobStatus

P = ParamSpec("P")
T = TypeVar("T")


class _BlockingCoroutines(AsyncClient):
    _backend_type = BlockingBackend


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> "Callable[Concatenate[Client, P], T]":
    def call(self: "Client", /, *arguments: P.args, **options: P.kwargs) -> T:
        return run_blocking(method(self._client, *arguments, **options))

    functools.update_wrapper(call, method, assigned=("__name__", "__doc__", "__annotations__"))
    vars(call).pop("__wrapped__")  # or a mock of the client would take it for a coroutine
    vars(call)["__signature__"] = inspect.signature(method)
    return call


class Client:
    """Safe to share among threads. Every fault is raised as a `PagefarmError`.

    The address and the key default to `PAGEFARM_URL` and `PAGEFARM_API_KEY`. An outage is retried
    for up to `retry_seconds`, as is a full backlog unless `backlog_seconds` is given.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retry_seconds: float = 300,
        backlog_seconds: float | None = None,
    ) -> None:
        self._client = _BlockingCoroutines(
            url, api_key, retry_seconds=retry_seconds, backlog_seconds=backlog_seconds
        )
        self.transport = Transport(self._client.transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _blocking(AsyncClient.close)
    submit = _blocking(AsyncClient.submit)
    submit_many = _blocking(AsyncClient.submit_many)
    status = _blocking(AsyncClient.status)
    wait = _blocking(AsyncClient.wait)
    result = _blocking(AsyncClient.result)
    download = _blocking(AsyncClient.download)
    file = _blocking(AsyncClient.file)
    cancel = _blocking(AsyncClient.cancel)
    retry = _blocking(AsyncClient.retry)
    delete = _blocking(AsyncClient.delete)
    batch = _blocking(AsyncClient.batch)
    cancel_batch = _blocking(AsyncClient.cancel_batch)
    retry_batch = _blocking(AsyncClient.retry_batch)
    workers = _blocking(AsyncClient.workers)
    fleet = _blocking(AsyncClient.fleet)
    queues = _blocking(AsyncClient.queues)

    def jobs(
        self,
        state: JobState | str | None = None,
        batch: str | None = None,
        *,
        doubtful: bool = False,
    ) -> Iterator[JobStatus]:
        """Newest first, fetched a page at a time. Warns if a batch has jobs that it lacks."""
        jobs = self._client.jobs(state, batch, doubtful=doubtful)
        while (job := run_blocking(anext(jobs, None))) is not None:
            yield job
