"""`submit`: sends many documents to a farm, and follows them to their results."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagefarm.client.blocking import Client
from pagefarm.client.transport import FarmError
from pagefarm.fetching import place_download
from pagefarm.inputs import Destinations, Input
from pagefarm.report import DocumentReport, Watcher
from pagefarm_core.errors import DocumentError, PagefarmError, SettingsError, is_usage_error
from pagefarm_core.model.names import is_named_like_a_document
from pagefarm_core.model.status import JobStatus
from pagefarm_core.model.urls import is_url, shown_url
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.publishing import is_part_of_a_result, lies_in_a_result
from pagefarm_core.store import open_store
from pagefarm_core.store.uri import S3Uri, is_s3_uri

_PARALLEL_UPLOADS = 4
_POLLED_AT_ONCE = 64


@dataclass(frozen=True)
class Outgoing:
    document: Path | str
    name: str
    origin: str | None = None

    @classmethod
    def of(cls, local: Input) -> "Outgoing":
        return cls(local.path, local.name, local.origin)


def remote_documents(texts: list[str], on_skipped: Callable[[list[str]], None]) -> list[Outgoing]:
    """Takes `s3://` keys and prefixes, and URLs."""
    stored = [each for uri in filter(is_s3_uri, texts) for each in objects_at(uri, on_skipped)]
    return [*stored, *(Outgoing(url, shown_url(url)) for url in filter(is_url, texts))]


def local_paths(texts: list[str]) -> list[Path]:
    return [Path(text) for text in texts if not (is_s3_uri(text) or is_url(text))]


def objects_at(text: str, on_skipped: Callable[[list[str]], None]) -> list[Outgoing]:
    """The documents under an `s3://` prefix, listed with this machine's credentials, or one key."""
    try:
        uri = S3Uri.parse(text)
    except ValueError as error:
        raise SettingsError("invalid_options", f"{text} is wrong: {error}.") from None
    if is_named_like_a_document(uri.key):
        return [Outgoing(text, uri.key.rpartition("/")[2])]
    store = open_store(text)
    listed = [found.key for found in store.list("") if not lies_in_a_result(found.key)]
    listed = [key for key in listed if not is_part_of_a_result(store, key)]
    keys = [key for key in listed if is_named_like_a_document(key)]
    others = (key for key in listed if key and key[-1] != "/" and not is_named_like_a_document(key))
    on_skipped([str(uri.joined(key)) for key in others])
    if keys:
        return [Outgoing(str(uri.joined(key)), key) for key in keys]
    if not uri.key or uri.key.endswith("/"):
        raise SettingsError("no_documents", f"There is no document under {text}.")
    return [Outgoing(text, uri.key.rpartition("/")[2])]


def send(
    client: Client, documents: list[Outgoing], fields: dict[str, Any], watcher: Watcher
) -> Iterator[JobStatus]:
    """A document that is refused is reported, and the rest go on."""

    def submit(outgoing: Outgoing) -> JobStatus:
        named: dict[str, Any] = {**fields, "name": outgoing.name, "origin": outgoing.origin}
        if is_url(outgoing.document):  # The farm names it, by the server's answer.
            del named["name"]
        return client.submit(outgoing.document, **named)

    pool = ThreadPoolExecutor(_PARALLEL_UPLOADS)
    try:
        futures: list[Future[JobStatus]] = [pool.submit(submit, each) for each in documents]
        for outgoing, future in zip(documents, futures, strict=True):
            try:
                yield future.result()
            except PagefarmError as error:
                _raise_unless_about_one_document(error)
                watcher.finished(DocumentReport.failed(outgoing.name, error))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def follow(
    client: Client, jobs: list[JobStatus], destinations: Destinations | None, watcher: Watcher
) -> None:
    """Report each job as it ends, with its result downloaded if there are `destinations`."""
    waiting = {job.id: job.name for job in jobs}
    containers: dict[str, tuple[str, Path]] = {}  # for a member: its container's name and folder
    for job in jobs:
        watcher.pages(job.id, job.pages.done, job.pages.total)
    while waiting:
        started, before = time.monotonic(), set(waiting)
        for number, job_id in enumerate([*waiting][:_POLLED_AT_ONCE]):
            try:
                job = client.status(job_id, wait=0 if number else 0.5)
                watcher.pages(job.id, job.pages.done, job.pages.total)
                if not job.state.ended:
                    for warning in job.warnings:
                        if warning.page is None:
                            watcher.note(str(warning))
                    continue
                report = _collect(client, job, destinations, containers.get(job_id))
                watcher.finished(report)
                waiting |= dict.fromkeys(job.members, f"A document in {job.name}")
                if report.folder:
                    containers |= dict.fromkeys(job.members, (job.name, report.folder))
            except (FarmError, DocumentError) as error:
                _raise_unless_about_one_document(error)
                watcher.finished(DocumentReport.failed(waiting[job_id], error, job_id))
            del waiting[job_id]
        if waiting.keys() == before:
            time.sleep(max(0, started + 0.5 - time.monotonic()))


def _collect(
    client: Client,
    job: JobStatus,
    destinations: Destinations | None,
    container: tuple[str, Path] | None,
) -> DocumentReport:
    folder = replaced = None
    if destinations and job.has_result:
        name = job.name
        if container:
            name = destinations.name_below(container[1], name.removeprefix(f"{container[0]}/"))
        with scratch_folder() as scratch:
            manifest = client.download(job, scratch)
            folder, replaced = place_download(scratch, manifest, name, destinations)
    return DocumentReport(
        job.name,
        job.state,
        pages=job.pages.total,
        folder=folder,
        error=job.error,
        warnings=job.warnings,
        failed_pages=job.failed_pages,
        degraded_pages=job.degraded_pages,
        doubtful_pages=job.doubtful_pages,
        reused=job.reused_from is not None,
        job=job.id,
        replaced=replaced,
    )


def _raise_unless_about_one_document(error: PagefarmError) -> None:
    if is_usage_error(error) or (isinstance(error, FarmError) and error.status in (None, 503)):
        raise error
