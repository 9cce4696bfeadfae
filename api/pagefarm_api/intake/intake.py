"""Making a job of a request, and taking it through the checks to the store."""

import contextlib
import secrets
from collections.abc import Callable
from pathlib import Path

from pydantic import SecretStr

from pagefarm_api.http.access import Access, Caller
from pagefarm_api.http.uploads import Upload, too_large
from pagefarm_api.intake.destinations import checked_destination, claim_destination
from pagefarm_api.intake.idempotency import fingerprint
from pagefarm_api.intake.inspectors import Inspectors
from pagefarm_api.intake.storing import store_job, store_job_with_source
from pagefarm_api.intake.urls import fetch_upload
from pagefarm_api.jobs.offer import options_for
from pagefarm_api.jobs.refusals import Refusals
from pagefarm_api.webhooks.receivers import Receivers
from pagefarm_core.connections.farm import Farm
from pagefarm_core.model.jobs import Job, Source
from pagefarm_core.model.names import digest
from pagefarm_core.model.urls import is_url, shown_url
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.requests.job_request import JobRequest, ObjectRequest
from pagefarm_core.steps.sources import download_object, find_object
from pagefarm_core.store import StoredObject
from pagefarm_core.store.uri import S3Uri


class Intake:
    def __init__(
        self, farm: Farm, access: Access, inspectors: Inspectors, on_accepted: Callable[[], None]
    ) -> None:
        self._farm = farm
        self._access = access
        self._inspectors = inspectors
        self._on_accepted = on_accepted
        self._receivers = Receivers(farm.settings)

    def accept_upload(
        self,
        caller: Caller,
        job_id: str,
        request: JobRequest,
        upload: Upload,
        *,
        note_refusal: bool = True,
    ) -> Job:
        """A document that is refused is listed in its batch, if `note_refusal`."""
        self._receivers.check(request.webhook)
        name = request.name or upload.name
        source = Source(name=name, size=upload.size, sha256=upload.sha256, origin=request.origin)
        batch = request.batch if note_refusal else None
        with self._noting_a_refusal(caller, batch, name, upload.size, upload.sha256):
            job = self._new_job(caller, job_id, request, source, upload.sha256)
            return self._accept_file(job, upload.path, request.password)

    def accept_object(self, caller: Caller, job_id: str, request: ObjectRequest) -> Job:
        if is_url(request.source):
            return self._accept_url(caller, job_id, request)
        uri = S3Uri.parse(request.source)
        self._access.check_place(caller, uri)
        self._receivers.check(request.webhook)
        found = find_object(uri)
        if found.size > self._farm.settings.max_bytes:
            raise too_large(self._farm.settings.max_bytes)
        name = _object_name(request)
        with self._noting_a_refusal(caller, request.batch, name, found.size, request.source):
            job = self.object_job(caller, job_id, request, found)
            return self.accept_job(job, request.password)

    def object_job(
        self, caller: Caller, job_id: str, request: ObjectRequest, found: StoredObject
    ) -> Job:
        """A job that refers to the object by its version or ETag. It is not accepted yet."""
        source = Source(
            name=_object_name(request),
            size=found.size,
            origin=request.origin,
            uri=request.source,
            version_id=found.version_id,
            etag=found.etag,
        )
        job = self._new_job(caller, job_id, request, source, f"{request.source} {found.etag}")
        return job.model_copy(update={"source_time": found.modified})

    def accept_job(self, job: Job, password: SecretStr | None = None) -> Job:
        """A password is never stored, so an object that needs one is copied, decrypted."""
        if not password or job.source.size > self._farm.settings.max_bytes:  # the split refuses it
            return self._announced(store_job(self._farm, job))
        with scratch_folder() as scratch:
            download_object(job.source, scratch / "source", self._farm.download_watch())
            return self._accept_file(job, scratch / "source", password)

    def _accept_url(self, caller: Caller, job_id: str, request: ObjectRequest) -> Job:
        """It is fetched now and stored as an upload, so that the URL need not be kept."""
        url = request.source
        # A query may be what names the document, so the origin depends on it too.
        plain = request.model_copy(update={"source": "", "origin": request.origin or digest(url)})
        with scratch_folder() as scratch:
            name = request.name or shown_url(url)
            with self._noting_a_refusal(caller, request.batch, name, None, url):
                upload = fetch_upload(url, scratch / "source", self._farm.settings, self._receivers)
            return self.accept_upload(caller, job_id, plain, upload)

    def _noting_a_refusal(
        self, caller: Caller, batch: str | None, name: str, size: int | None, content: str
    ) -> contextlib.AbstractContextManager[None]:
        if batch is None:
            return contextlib.nullcontext()
        return Refusals(self._farm.store, caller, batch).watching(name, size, content)

    def _new_job(
        self, caller: Caller, job_id: str, request: JobRequest, source: Source, content: str
    ) -> Job:
        output = request.output and checked_destination(
            self._access, caller, request.output, source.name
        )
        job = Job(
            id=job_id,
            owner=caller.owner,
            source=source,
            options=options_for(request, self._farm),
            priority=request.priority,
            batch=request.batch,
            force=request.force,
            destination=output,
            webhook=request.webhook,
            round=secrets.randbits(48),
            fingerprint=fingerprint(content, request),
        )
        claim_destination(self._farm, self._access, job)
        return job

    def _accept_file(self, job: Job, path: Path, password: SecretStr | None) -> Job:
        document = self._inspectors.inspect(path, job.source.name, password)
        return self._announced(store_job_with_source(self._farm, job, document))

    def _announced(self, job: Job) -> Job:
        self._on_accepted()
        return job


def _object_name(request: ObjectRequest) -> str:
    return request.name or request.source.rpartition("/")[2]
