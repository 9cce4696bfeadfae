"""Ingestion: bucket notifications, and listings of a prefix."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Request

from pagefarm_api.http.access import Caller
from pagefarm_api.http.openapi import answers, json_body
from pagefarm_api.http.problems import problems
from pagefarm_api.http.uploads import receive_json
from pagefarm_api.ingestion.events import malformed_event
from pagefarm_api.ingestion.ingestion import Ingestion
from pagefarm_api.routes.dependencies import TheCaller, TheService
from pagefarm_api.service import Service
from pagefarm_core.errors import BadRequest
from pagefarm_core.requests.ingest_request import IngestOptions, IngestReport, IngestRequest

_MAX_BODY_BYTES = 4 * 1024**2  # SeaweedFS lists every piece of a large object
_EVENT = {
    "Records": [
        {
            "eventName": "ObjectCreated:Put",
            "s3": {"bucket": {"name": "scans"}, "object": {"key": "in/annual+report.pdf"}},
        }
    ]
}
_QUEUED = {
    "verdict": "queued",
    "source": "s3://scans/in/annual report.pdf",
    "job": "5f1c0c7e9a4b2d6e8f301a77",
}
_REPORT = {"counts": {"queued": 1}, "objects": [_QUEUED], "held": False}
router = APIRouter(
    tags=["ingestion"],
    responses=answers(_REPORT, 202) | problems(400, 401, 403, 408, 413, 422, 429, 503),
)


@router.post(
    "/v1/events/s3",
    status_code=202,
    summary="Take a bucket notification",
    openapi_extra=json_body({"type": "object"}, _EVENT),
)
async def take_event(
    request: Request,
    service: TheService,
    caller: TheCaller,
    options: Annotated[IngestOptions, Query()],
) -> IngestReport:
    """A notification of S3, SNS, EventBridge, MinIO or SeaweedFS. Job options go in the query.

    By the time this answers 202, each new version of a document has its job in the store.
    """
    try:
        event = await receive_json(request, _MAX_BODY_BYTES)
    except BadRequest:
        raise malformed_event() from None
    wanted = IngestRequest.checked(options.model_dump() | {"event": event})
    return await _ingest(service, caller, wanted)


@router.post(
    "/v1/ingest",
    status_code=202,
    summary="Ingest from a prefix",
    openapi_extra=json_body(
        IngestRequest.model_json_schema(), {"source": "s3://scans/in", "output": "s3://scans/out"}
    ),
)
async def ingest(
    request: Request,
    service: TheService,
    caller: TheCaller,
    idempotency_key: Annotated[
        str | None,
        Header(max_length=256, description="With `force`, repeats of this key make no more jobs."),
    ] = None,
) -> IngestReport:
    """Make jobs for one page of the source's listing, or for the objects of an `event`.

    Call it again with `next` as `start_after` until that is null. A listing's jobs default to
    low priority and to a batch named after the source. `pagefarm ingest` uses this route.
    """
    wanted = IngestRequest.checked(await receive_json(request, _MAX_BODY_BYTES))
    return await _ingest(service, caller, wanted, idempotency_key)


async def _ingest(
    service: Service, caller: Caller, request: IngestRequest, attempt: str | None = None
) -> IngestReport:
    def ingest() -> IngestReport:
        farm, access, intake = service.farm, service.access, service.intake
        return Ingestion(farm, access, intake, caller, request, attempt).run()

    return await service.in_intake(ingest)
