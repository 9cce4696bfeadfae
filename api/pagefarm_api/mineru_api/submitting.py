"""Turning a parse job into jobs of the farm, one for each file."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagefarm_api.http.access import Caller
from pagefarm_api.http.openapi import BINARY
from pagefarm_api.http.uploads import Upload
from pagefarm_api.intake.quotas import check_room
from pagefarm_api.jobs.offer import options_for
from pagefarm_api.mineru_api import records
from pagefarm_api.mineru_api.page_range import parse_page_range, resolve_pages
from pagefarm_api.mineru_api.parse_jobs import JOB, ParseState, erase_unless_shared, state_of
from pagefarm_api.mineru_api.records import ParsedFile, ParseMethod, ParseRecord
from pagefarm_api.mineru_api.sharing import join_running_job, offer_to_join
from pagefarm_api.service import Service
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import BadRequest, DocumentError, PagefarmError
from pagefarm_core.model.names import digest
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.requests.job_request import JobRequest

MAX_FILES = 100
FILES_SCHEMA = {"type": "array", "items": BINARY, "maxItems": MAX_FILES}
_OCR_MODES = {"auto": "auto", "txt": "never", "ocr": "always"}
_REFUSALS_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Document:
    fetch: Callable[[Path], Upload]
    """Gives it as a file. It may write to the path that it is given."""
    page_range: str = ""
    file_id: str | None = None

    @classmethod
    def received(cls, upload: Upload, page_range: str) -> "Document":
        return cls(lambda _: upload, page_range)


def new_record(caller: Caller, **fields: Any) -> ParseRecord:
    record_id = records.new_id(caller.owner, _REFUSALS_KEPT_SECONDS)
    return ParseRecord(id=record_id, owner=caller.owner, files=[], **fields)


def submit(
    service: Service,
    caller: Caller,
    record: ParseRecord,
    documents: list[Document],
    engine: dict[str, str | None],
    method: ParseMethod,
) -> ParseState:
    """Add the documents to a new record, and store it.

    As on MinerU's servers, a bad document fails alone under `/v1`, and refuses a whole legacy task.
    """
    farm = service.farm
    options = engine | {"ocr": _OCR_MODES[method], "batch": JOB + record.id}
    resolved = options_for(JobRequest.checked(options), farm).model_dump_json()
    new_jobs: dict[str, str] = {}
    with _all_or_none(farm, record):
        for number, document in enumerate(documents):
            job_id = records.job_id_of(record.id, number)
            file = ParsedFile(job=job_id, file_id=document.file_id, page_range=document.page_range)
            record.files.append(file)
            with scratch_folder() as scratch:
                upload = document.fetch(scratch / "upload")
                work = digest(caller.owner, upload.sha256, document.page_range, resolved)
                if running := join_running_job(farm, work, job_id):
                    file.job = running.job.id
                    if upload.name != running.job.source.name:
                        file.joined_name = upload.name
                    continue
                check_room(farm, caller, job_id)
                try:
                    pages = _pages(service, upload, document.page_range)
                    request = JobRequest.checked(options | {"pages": pages})
                    # A refusal is kept in the record, which expires; one in the batch would stay.
                    service.intake.accept_upload(
                        caller, job_id, request, upload, note_refusal=False
                    )
                    new_jobs[work] = job_id
                except (DocumentError, BadRequest) as error:
                    if record.legacy:
                        raise
                    file.job, file.refused_name, file.refusal = None, upload.name, error.notice
        offer_to_join(farm, new_jobs)
        records.parse_store(farm.store).save(record)
    return state_of(farm, record)


def _pages(service: Service, upload: Upload, page_range: str) -> str | None:
    """MinerU's ranges may count from the end or run past it, so they need the page count."""
    if not (ranges := parse_page_range(page_range)):
        return None
    return resolve_pages(ranges, service.inspectors.inspect(upload.path, upload.name).pages)


@contextlib.contextmanager
def _all_or_none(farm: Farm, record: ParseRecord) -> Iterator[None]:
    """The caller never learns of jobs made for a request that fails, so they are erased."""
    try:
        yield
    except Exception:
        with contextlib.suppress(PagefarmError):  # in an outage they stay, as ordinary jobs
            for number, file in enumerate(record.files):
                if file.job and farm.records.job(file.job):
                    erase_unless_shared(farm, record, number)
        raise
