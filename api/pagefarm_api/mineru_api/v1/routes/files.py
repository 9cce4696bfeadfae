"""`/v1/files`."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.responses import StreamingResponse

from pagefarm_api.http.openapi import answers
from pagefarm_api.mineru_api.admission import AdmittedCaller
from pagefarm_api.mineru_api.errors import MinerURoute, errors
from pagefarm_api.mineru_api.outputs.result_files import SUFFIXES
from pagefarm_api.mineru_api.records import Order
from pagefarm_api.mineru_api.v1 import files
from pagefarm_api.mineru_api.v1.responses import DeletedFile, FileObject, Page, Purpose
from pagefarm_api.mineru_api.v1.routes.examples import FILE, FILE_ID, OUTPUT_ID, page_of
from pagefarm_api.mineru_api.v1.uploading import Uploads, file_object
from pagefarm_api.routes.dependencies import TheCaller, TheService
from pagefarm_api.routes.files import attachment_headers
from pagefarm_core.errors import Forbidden

router = APIRouter(route_class=MinerURoute, responses=errors(401, 403, 503))
FileId = Annotated[str, Path(description="The file's id.", examples=[OUTPUT_ID])]
_CONTENT = {"description": "The file.", "content": {"*/*": {"example": "# Title\n"}}}


@router.get("/files", summary="List files", responses=answers(page_of(FILE, FILE_ID)) | errors(400))
def list_files(
    service: TheService,
    caller: TheCaller,
    after: Annotated[
        str | None,
        Query(pattern=f"^{files.FILE_ID.pattern}$", description="`last_id` of the page before."),
    ] = None,
    limit: Annotated[int, Query(ge=1, le=1000, description="Files on a page.")] = 100,
    order: Annotated[Order, Query(description="By the age of the upload or job.")] = "desc",
    purpose: Annotated[Purpose | None, Query(description="Only files of this kind.")] = None,
) -> Page[FileObject]:
    """The caller's completed uploads and the outputs of their parse jobs."""
    found = files.list_files(service.farm, caller, purpose, order, after)
    return Page[FileObject].of(found, limit, lambda file: file.id)


@router.get("/files/{file_id}", summary="Describe a file", responses=answers(FILE) | errors(404))
def describe_file(service: TheService, caller: TheCaller, file_id: FileId) -> FileObject:
    """Its name, size and time of expiry."""
    if not files.is_output_id(file_id):
        return file_object(Uploads(service.farm, caller).find_file(file_id))
    output = files.find_output(service.farm, caller, file_id)
    return output.described(service.settings.retention_days)


@router.get(
    "/files/{file_id}/content",
    summary="Download an output",
    response_class=StreamingResponse,
    responses={200: _CONTENT} | errors(404),
)
def get_content(service: TheService, caller: AdmittedCaller, file_id: FileId) -> StreamingResponse:
    """An output in the format that its id names. An upload can't be downloaded."""
    if not files.is_output_id(file_id):
        Uploads(service.farm, caller).find_file(file_id)
        raise Forbidden("source_not_served", "Only outputs can be downloaded, not uploads.")
    output = files.find_output(service.farm, caller, file_id)
    return StreamingResponse(
        output.outputs.stream(output.format),
        headers=attachment_headers(output.source_name, SUFFIXES[output.format]),
        media_type="application/octet-stream",
    )


@router.delete(
    "/files/{file_id}",
    summary="Delete a file",
    responses=answers(DeletedFile(id=FILE_ID).model_dump()) | errors(404),
)
def delete_file(service: TheService, caller: TheCaller, file_id: FileId) -> DeletedFile:
    """An upload is erased at once. A document's job is erased with the last of its outputs."""
    if files.is_output_id(file_id):
        files.delete_output(service.farm, caller, file_id)
    else:
        Uploads(service.farm, caller).delete_file(file_id)
    return DeletedFile(id=file_id)
