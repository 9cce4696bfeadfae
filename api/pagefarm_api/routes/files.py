"""Downloading results."""

from collections.abc import Iterable
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Path, Query
from fastapi.responses import StreamingResponse

from pagefarm_api.http.openapi import BINARY
from pagefarm_api.http.problems import problems
from pagefarm_api.jobs.batch_zip import batch_zip
from pagefarm_api.jobs.batches import known_totals, unlisted_warnings
from pagefarm_api.jobs.finding import batch_entries
from pagefarm_api.jobs.refusals import Refusals
from pagefarm_api.jobs.whole_ledger import whole_ledger
from pagefarm_api.results.stored import StoredResult
from pagefarm_api.results.zipping import zipped
from pagefarm_api.routes.dependencies import TheBatch, TheCaller, TheJob, TheService
from pagefarm_core.model.names import portable_path, safe_path
from pagefarm_core.store.s3 import content_type

router = APIRouter(tags=["results"], responses=problems(401, 403, 404, 409, 422, 503))
# A document's text must never run as a page of this origin.
INERT_HEADERS = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
_ZIP = {"schema": BINARY, "example": "PK..."}


def attachment_headers(document_name: str, suffix: str) -> dict[str, str]:
    name = quote(safe_path(document_name).rpartition("/")[2] + suffix, safe="")
    disposition = f"attachment; filename=\"result{suffix}\"; filename*=UTF-8''{name}"
    return {**INERT_HEADERS, "Content-Disposition": disposition}


def zip_response(archive: Iterable[bytes], name: str) -> StreamingResponse:
    return StreamingResponse(archive, 200, attachment_headers(name, ".zip"), "application/zip")


@router.get(
    "/v1/jobs/{job_id}/files/{path:path}",
    summary="Get one file of a result",
    response_class=StreamingResponse,
    responses={200: {"description": "The file.", "content": {"*/*": {"example": "# Title\n"}}}},
)
def get_file(
    service: TheService,
    entry: TheJob,
    path: Annotated[str, Path(description="Its path in the result.", examples=["document.md"])],
) -> StreamingResponse:
    """`document.md`, `content.json`, `middle.json`, `manifest.json`, or a file of `images/`.

    With `formats`, also `passages.jsonl`, `tables/index.json` and the files that it names, and
    `searchable.pdf`.
    """
    blocks = StoredResult.of(entry, service.farm.store).stream(path)
    return StreamingResponse(blocks, headers=INERT_HEADERS, media_type=content_type(path))


@router.get(
    "/v1/jobs/{job_id}/result.zip",
    summary="Get a whole result",
    response_class=StreamingResponse,
    responses={200: {"description": "The zip.", "content": {"application/zip": _ZIP}}},
)
def get_zip(
    service: TheService,
    entry: TheJob,
    folder: Annotated[
        bool, Query(description="Put them in a folder named after the document.")
    ] = False,
    only: Annotated[
        Literal["tables", "images"] | None, Query(description="The only folder to take.")
    ] = None,
) -> StreamingResponse:
    """All the result's files, at the root of a zip unless `folder` is given."""
    result = StoredResult.of(entry, service.farm.store)
    root = f"{portable_path(entry.job.source.name)}/" if folder else ""
    members = result.members(root, f"{only}/" if only else "")
    return zip_response(zipped(members), entry.job.source.name)


@router.get(
    "/v1/batches/{name}/result.zip",
    summary="Get all of a batch's results",
    response_class=StreamingResponse,
    responses={200: {"description": "The zip.", "content": {"application/zip": _ZIP}}},
)
def get_batch_zip(service: TheService, caller: TheCaller, name: TheBatch) -> StreamingResponse:
    """A folder for each result so far. `missing.json` lists the documents that have none."""
    farm = service.farm
    with whole_ledger(farm):
        warnings = unlisted_warnings(known_totals(farm, caller, name))
    refused = Refusals(farm.store, caller, name).newest().files
    entries = batch_entries(farm, caller, name)
    return zip_response(batch_zip(farm.store, entries, refused, warnings), name)
