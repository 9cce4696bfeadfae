"""`/v1/uploads`: create, send the bytes, complete."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from pagefarm_api.http.openapi import BINARY, answers
from pagefarm_api.http.proxies import public_base_url
from pagefarm_api.http.uploads import receive_bytes
from pagefarm_api.intake.quotas import check_room
from pagefarm_api.mineru_api.admission import AdmittedCaller
from pagefarm_api.mineru_api.errors import MinerURoute, errors
from pagefarm_api.mineru_api.v1.requests import Completion, NewUpload
from pagefarm_api.mineru_api.v1.responses import UploadObject
from pagefarm_api.mineru_api.v1.routes.examples import FILE, UPLOAD, UPLOAD_ID
from pagefarm_api.mineru_api.v1.uploading import Uploads, size_mismatch, upload_object
from pagefarm_api.routes.dependencies import TheCaller, TheService
from pagefarm_core.process.scratch import scratch_folder

router = APIRouter(route_class=MinerURoute, responses=errors(401, 403, 503))
_PENDING = {
    **UPLOAD,
    "status": "pending",
    "upload_url": f"http://127.0.0.1:8000/v1/uploads/{UPLOAD_ID}/content",
    "upload_method": "PUT",
    "upload_headers": {"Content-Type": "application/pdf"},
}
_COMPLETED = {**UPLOAD, "status": "completed", "file": FILE}
_BYTES = {"schema": BINARY, "example": "%PDF-1.7 ..."}
UploadId = Annotated[str, Path(description="The upload's id.", examples=[UPLOAD_ID])]


@router.post(
    "/uploads",
    summary="Create an upload",
    responses=answers(_PENDING) | errors(400, 413, 429),
    openapi_extra=NewUpload.documented(),
)
async def create_upload(
    request: Request, service: TheService, caller: AdmittedCaller
) -> UploadObject:
    """Announce a document. It expires after an hour, or after `expires_after`."""
    wanted = await NewUpload.receive(request)
    await service.in_intake(check_room, service.farm, caller)
    upload = upload_object(await service.in_intake(Uploads(service.farm, caller).create, wanted))
    upload.upload_url = f"{public_base_url(request)}/v1/uploads/{upload.id}/content"
    upload.upload_method, upload.upload_headers = "PUT", {"Content-Type": upload.mime_type}
    return upload


@router.get(
    "/uploads/{upload_id}", summary="Get an upload", responses=answers(_COMPLETED) | errors(404)
)
def get_upload(service: TheService, caller: TheCaller, upload_id: UploadId) -> UploadObject:
    """Its state and, once it is completed, its file."""
    return upload_object(Uploads(service.farm, caller).find(upload_id))


@router.put(
    "/uploads/{upload_id}/content",
    summary="Send an upload's bytes",
    response_class=Response,
    responses={200: {"description": "The bytes are stored."}} | errors(400, 404, 409, 413),
    openapi_extra={"requestBody": {"content": {"application/octet-stream": _BYTES}}},
)
async def put_content(
    request: Request, service: TheService, caller: AdmittedCaller, upload_id: UploadId
) -> Response:
    """Exactly as many bytes as were announced. Sending them again replaces them."""
    uploads = Uploads(service.farm, caller)
    pending = await service.in_intake(uploads.find_pending, upload_id)
    with scratch_folder() as scratch:
        excess = size_mismatch(pending)
        received = await receive_bytes(request, scratch / "upload", pending.size, excess)
        await service.in_intake(uploads.store_content, pending, received)
    return Response()


@router.post(
    "/uploads/{upload_id}/complete",
    summary="Complete an upload",
    responses=answers(_COMPLETED) | errors(400, 404, 409, 413),
    openapi_extra=Completion.documented(),
)
async def complete_upload(
    request: Request, service: TheService, caller: AdmittedCaller, upload_id: UploadId
) -> UploadObject:
    """Check the bytes against any SHA-256 given, and make a file that parse jobs can name."""
    uploads, completion = Uploads(service.farm, caller), await Completion.receive(request)
    return upload_object(await service.in_intake(uploads.complete, upload_id, completion.sha256sum))


@router.post(
    "/uploads/{upload_id}/cancel",
    summary="Cancel an upload",
    responses=answers({**UPLOAD, "status": "cancelled"}) | errors(404, 409),
)
def cancel_upload(service: TheService, caller: TheCaller, upload_id: UploadId) -> UploadObject:
    """Erase the bytes of an upload that has not been completed."""
    return upload_object(Uploads(service.farm, caller).cancel(upload_id))
