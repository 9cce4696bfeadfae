"""What routes ask FastAPI for."""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pagefarm_api.access import Caller
from pagefarm_api.control import find_job
from pagefarm_api.service import Service
from pagefarm_core.ledger.jobs import JobEntry

_bearer = HTTPBearer(auto_error=False, description="Needed where the farm has keys.")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _caller(
    request: Request,
    service: TheService,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Caller:
    key = bearer.credentials if bearer else None
    return service.access.caller(
        key, request.headers.get("host", ""), request.headers.get("origin")
    )


TheCaller = Annotated[Caller, Depends(_caller)]
JobId = Annotated[str, Path(description="The job's id.", examples=["5f1c0c7e9a4b2d6e8f301a77"])]


def _job(service: TheService, caller: TheCaller, job_id: JobId) -> JobEntry:
    return find_job(service.farm, caller, job_id)


TheJob = Annotated[JobEntry, Depends(_job)]
