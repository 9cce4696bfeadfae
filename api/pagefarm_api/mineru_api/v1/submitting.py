"""Checking a request for a parse job. A bad request is refused whole, before any job is made."""

import base64
import hashlib
from functools import partial
from pathlib import Path

from pagefarm_api.http.access import Caller
from pagefarm_api.http.uploads import Upload, too_large
from pagefarm_api.mineru_api.errors import BadField
from pagefarm_api.mineru_api.page_range import parse_page_range
from pagefarm_api.mineru_api.parse_jobs import ParseState
from pagefarm_api.mineru_api.records import OUTPUT_FORMATS, OutputFormat, UploadRecord
from pagefarm_api.mineru_api.submitting import Document, new_record, submit
from pagefarm_api.mineru_api.tiers import engine_options
from pagefarm_api.mineru_api.v1.requests import (
    FileEntry,
    FileIdSource,
    InlineSource,
    NewParseJob,
    TaskQuery,
)
from pagefarm_api.mineru_api.v1.uploading import FILE, Uploads, no_such_file
from pagefarm_api.service import Service
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.names import printable
from pagefarm_core.store import MissingObject


def submit_parse_job(service: Service, caller: Caller, wanted: NewParseJob) -> ParseState:
    if wanted.callback is not None:
        raise BadField(
            "callback", "invalid_request", "This API makes no callbacks.", "Poll the job."
        )
    documents = [_document(service.farm, caller, *entry) for entry in enumerate(wanted.files)]
    return _submit(service, caller, wanted, documents)


def submit_files(
    service: Service, caller: Caller, wanted: TaskQuery, uploads: list[Upload]
) -> ParseState:
    _check_page_range("page_range", wanted.page_range)
    documents = [Document.received(upload, wanted.page_range) for upload in uploads]
    return _submit(service, caller, wanted, documents)


def _submit(
    service: Service, caller: Caller, wanted: NewParseJob | TaskQuery, documents: list[Document]
) -> ParseState:
    farm, formats = service.farm, _checked_formats(wanted.output_formats)
    record = new_record(caller, tier=wanted.tier or farm.settings.tier, output_formats=formats)
    engine = engine_options(farm, wanted.tier)
    return submit(service, caller, record, documents, engine, wanted.ocr_mode)


def _document(farm: Farm, caller: Caller, number: int, entry: FileEntry) -> Document:
    source, param, page_range = entry.source, f"files.{number}.source", entry.page_range or ""
    _check_page_range(f"files.{number}.page_range", page_range)
    if isinstance(source, FileIdSource):
        upload = Uploads(farm, caller).find_file(source.file_id)
        return Document(partial(_downloaded, farm, upload), page_range, FILE + upload.id)
    if not isinstance(source, InlineSource):
        reach = "read files of its own machines" if source.type == "local" else "fetch URLs"
        raise BadField(
            param,
            "unsupported_source",
            f"A `{source.type}` source is refused: the farm doesn't {reach} for a caller.",
            "Upload the document through /v1/uploads, and name its `file_id`.",
        )
    try:
        content = base64.b64decode(source.data, validate=True)
    except ValueError:
        raise BadField(param, "invalid_request", "Its `data` is not base64.") from None
    if len(content) > farm.settings.max_bytes:
        raise too_large(farm.settings.max_bytes)
    return Document(partial(_written, printable(source.name), content), page_range)


def _downloaded(farm: Farm, upload: UploadRecord, path: Path) -> Upload:
    try:
        farm.store_without_retries().download(upload.content_key or "", path)
    except MissingObject:
        raise no_such_file() from None
    return Upload(path, upload.filename, upload.size, upload.sha256 or "")


def _written(name: str, content: bytes, path: Path) -> Upload:
    path.write_bytes(content)
    return Upload(path, name, len(content), hashlib.sha256(content).hexdigest())


def _check_page_range(param: str, page_range: str) -> None:
    try:
        parse_page_range(page_range)
    except DocumentError as error:
        raise BadField(param, error.code, error.message, error.remedy) from None


def _checked_formats(wanted: list[str]) -> list[OutputFormat]:
    if unknown := [name for name in wanted if name not in OUTPUT_FORMATS]:
        raise BadField(
            "output_formats",
            "unsupported_output_format",
            f"This farm gives {', '.join(OUTPUT_FORMATS)}, and not {unknown[0][:40]!r}.",
            "Ask for middle_json or zip: MinerU renders its other formats from those.",
        )
    return [name for name in OUTPUT_FORMATS if name in wanted]
