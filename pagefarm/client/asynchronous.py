"""The Python client of a farm for asyncio. `Client` runs the same coroutines."""

import inspect
import io
import math
import os
import secrets
import time
import traceback
import warnings
import zipfile
from collections.abc import AsyncGenerator, Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self, Unpack
from urllib.parse import quote

from pagefarm.client.arguments import Document, JobRef, RetryOptions, SubmitOptions
from pagefarm.client.backends import AsyncioBackend, Backend
from pagefarm.client.transport import AsyncTransport
from pagefarm.inputs import check_is_a_file
from pagefarm.result import Result
from pagefarm_core.errors import DocumentError, PagefarmError
from pagefarm_core.model.batch_status import BatchChange, BatchStatus
from pagefarm_core.model.jobs import JobState
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.model.names import printable
from pagefarm_core.model.status import (
    JobList,
    JobStatus,
    QueueList,
    QueueStatus,
    WorkerList,
    WorkerStatus,
)
from pagefarm_core.model.urls import is_url
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.requests.job_request import request_fields
from pagefarm_core.settings import load_settings
from pagefarm_core.steps.publishing import copy_result, is_result_file
from pagefarm_core.store import FolderStore
from pagefarm_core.store.uri import is_s3_uri

_PARALLEL_UPLOADS = 4


class UnlistedJobsWarning(UserWarning):
    """A batch has more jobs than the farm lists."""


class JobsLeftOutWarning(UserWarning):
    """A change to a batch could not be made to one of its jobs."""


class AsyncClient:
    """Safe to share among the tasks of one event loop. Every fault is a `PagefarmError`.

    The address and the key default to `PAGEFARM_URL` and `PAGEFARM_API_KEY`. An outage is retried
    for up to `retry_seconds`, as is a full backlog unless `backlog_seconds` is given.
    """

    _backend_type: type[Backend] = AsyncioBackend

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retry_seconds: float = 300,
        backlog_seconds: float | None = None,
    ) -> None:
        settings = load_settings(url=url, api_key=api_key)
        key = settings.api_key.get_secret_value() if settings.api_key else None
        self.transport = AsyncTransport(
            self._backend_type, settings.url, key, retry_seconds, backlog_seconds
        )
        self._backend = self.transport.backend

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._backend.close()

    async def submit(
        self,
        document: Document,
        *,
        idempotency_key: str | None = None,
        **options: Unpack[SubmitOptions],
    ) -> JobStatus:
        """Retries carry one idempotency key, so they never make a second job."""
        return await self._submit(document, request_fields(options), idempotency_key)

    async def submit_many(
        self, documents: Iterable[Document], **options: Unpack[SubmitOptions]
    ) -> list[JobStatus | PagefarmError]:
        """A few at a time. Gives, in order, each one's job or why it was refused."""

        fields = request_fields(options)

        async def submit(document: Document) -> JobStatus | PagefarmError:
            try:
                return await self._submit(document, fields)
            except PagefarmError as error:
                return error

        listed = await self._backend.run(lambda: list(documents))  # it may be walking a folder
        return await self._backend.map(submit, listed, _PARALLEL_UPLOADS)

    async def status(self, job: JobRef, wait: float = 0) -> JobStatus:
        return await self._job("GET", _path(job), params={"wait": wait})

    async def wait(
        self,
        job: JobRef,
        *,
        timeout: float = math.inf,
        progress: Callable[[JobStatus], object] | None = None,
    ) -> JobStatus:
        """Until the job ends, in whatever state. `progress` is called about once a second."""
        deadline = time.monotonic() + timeout
        while True:
            left = max(deadline - time.monotonic(), 0)
            status = await self.status(job, min(1 if progress else 30, left))
            if progress:
                await self._backend.notify(progress, status)
            if status.state.ended:
                return status
            if time.monotonic() >= deadline:
                raise PagefarmError(
                    "wait_timed_out", f"Job {status.id} is still {status.state}.", "Wait again."
                )

    async def result(self, job: JobRef) -> Result:
        """Waits for the job, and for those of its members. If it failed, raises its error."""

        async def member(job_id: str) -> Result | PagefarmError:
            try:
                return await self.result(job_id)
            except PagefarmError as error:
                if isinstance(error, DocumentError) or error.code in ("job_not_found", "no_result"):
                    return error
                raise

        async with self._backend.entered(scratch_folder) as scratch:
            manifest = await self.download(job, scratch)
            result = await self._backend.run(partial(Result.load, scratch))
        if not manifest.members:
            return result
        ids = (await self.status(job)).members
        return replace(result, members=await self._backend.map(member, ids, _PARALLEL_UPLOADS))

    async def download(self, job: JobRef, folder: str | os.PathLike[str]) -> Manifest:
        """Waits for the job, and writes its result into `folder` in place of any other."""
        status = await self.wait(job)
        if status.error and not status.has_result:
            raise DocumentError(status.error.code, status.error.message, status.error.remedy)
        async with self._backend.entered(scratch_folder) as scratch:
            await self.transport.download(f"{_path(job)}/result.zip", scratch / "result.zip")
            return await self._backend.run(partial(_unpack, scratch / "result.zip", Path(folder)))

    async def file(self, job: JobRef, path: str) -> bytes:
        return (await self.transport.request("GET", f"{_path(job)}/files/{quote(path)}")).content

    async def cancel(self, job: JobRef) -> JobStatus:
        return await self._job("POST", f"{_path(job)}/cancel")

    async def retry(self, job: JobRef, **options: Unpack[RetryOptions]) -> JobStatus:
        """With `doubtful` or `pages`, reads only those pages again; `formats` adds those."""
        body = request_fields(options) or None
        return await self._job("POST", f"{_path(job)}/retry", repeat=False, json=body)

    async def delete(self, job: JobRef) -> None:
        await self.transport.request("DELETE", _path(job), repeat=False)

    async def jobs(
        self,
        state: JobState | str | None = None,
        batch: str | None = None,
        *,
        doubtful: bool = False,
    ) -> AsyncGenerator[JobStatus, None]:
        """Newest first, fetched a page at a time. Warns if a batch has jobs that it lacks."""
        query: dict[str, Any] = {"state": state, "batch": batch, "doubtful": doubtful, "limit": 200}
        while True:
            given = {name: str(value) for name, value in query.items() if value}
            page = await self.transport.fetch(JobList, "GET", "/v1/jobs", params=given)
            for job in page.jobs:
                yield job
            if page.next is None:
                for warning in page.warnings:
                    _warn(UnlistedJobsWarning(str(warning)))
                return
            query["cursor"] = page.next

    async def batch(self, name: str) -> BatchStatus:
        return await self.transport.fetch(BatchStatus, "GET", _batch_path(name))

    async def cancel_batch(self, name: str) -> int:
        """Returns how many jobs were cancelled."""
        return await self._change_batch(f"{_batch_path(name)}/cancel")

    async def retry_batch(self, name: str, **options: Unpack[RetryOptions]) -> int:
        """Returns how many jobs were queued again."""
        return await self._change_batch(
            f"{_batch_path(name)}/retry", request_fields(options) or None
        )

    async def workers(self) -> list[WorkerStatus]:
        return (await self.fleet()).workers

    async def fleet(self) -> WorkerList:
        """The workers, and the `faults` that hold up the farm."""
        return await self.transport.fetch(WorkerList, "GET", "/v1/workers")

    async def queues(self) -> dict[str, QueueStatus]:
        return (await self.transport.fetch(QueueList, "GET", "/v1/queues")).queues

    async def _submit(
        self, document: Document, fields: dict[str, Any], idempotency_key: str | None = None
    ) -> JobStatus:
        headers = {"Idempotency-Key": idempotency_key or secrets.token_hex(16)}
        if isinstance(document, str) and (is_s3_uri(document) or is_url(document)):
            body = {"source": document, **fields}
            return await self._job("POST", "/v1/jobs", headers=headers, json=body)
        if not isinstance(document, bytes):
            fields = {"name": printable(Path(document).name), **fields}
        open_file = partial(_opened, document)
        return await self.transport.upload(
            JobStatus, "/v1/jobs", open_file, headers=headers, data=fields
        )

    async def _change_batch(self, path: str, body: dict[str, Any] | None = None) -> int:
        changed = 0
        query: dict[str, str] = {}
        while True:
            change = await self.transport.fetch(BatchChange, "POST", path, params=query, json=body)
            for warning in change.warnings:
                _warn(JobsLeftOutWarning(str(warning)))
            changed += change.changed
            if change.next is None:
                return changed
            query = {"cursor": change.next}

    async def _job(self, method: str, path: str, **given: Any) -> JobStatus:
        return await self.transport.fetch(JobStatus, method, path, **given)


def _path(job: JobRef) -> str:
    return f"/v1/jobs/{quote(job if isinstance(job, str) else job.id, safe='')}"


def _batch_path(name: str) -> str:
    return f"/v1/batches/{quote(name, safe='')}"


def _warn(warning: Warning) -> None:
    """At the caller's line, however many of this package's frames lie between."""
    frames = enumerate(traceback.walk_stack(inspect.currentframe()), 1)
    outside = (n for n, (frame, _) in frames if frame.f_globals.get("__package__") != __package__)
    warnings.warn(warning, stacklevel=next(outside, 1))


def _unpack(zip_path: Path, folder: Path) -> Manifest:
    files = zip_path.with_name("files")
    with zipfile.ZipFile(zip_path) as archive:
        archive.extractall(files, [path for path in archive.namelist() if is_result_file(path)])
    return copy_result(files, FolderStore(folder))


def _opened(document: Document) -> BinaryIO:
    if isinstance(document, bytes):
        return io.BytesIO(document)
    check_is_a_file(Path(document))
    try:
        return Path(document).open("rb")
    except OSError as error:
        why = f"{printable(Path(document).name)} can't be read: {error.strerror}."
        raise DocumentError("unreadable_input", why) from None
