"""What routes ask FastAPI for."""

import contextlib
from typing import Annotated

from anyio import to_thread
from fastapi import Body, Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pagefarm_api.http.access import Caller
from pagefarm_api.jobs.finding import stored_batch_name
from pagefarm_api.lifecycle.control import find_job
from pagefarm_api.service import Service
from pagefarm_core.errors import Outage
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.requests.retry_request import RetryRequest

_bearer = HTTPBearer(auto_error=False, description="Needed where the farm has keys.")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


async def identify_caller(request: Request, service: TheService, bearer: Bearer) -> Caller:
    if not service.farm.identity.checked:
        with contextlib.suppress(Outage):  # the route meets it too, if it matters there
            await to_thread.run_sync(service.check_identity)
    key = bearer.credentials if bearer else None
    return service.access.caller(
        key, request.headers.get("host", ""), request.headers.get("origin")
    )


TheCaller = Annotated[Caller, Depends(identify_caller)]
JobId = Annotated[str, Path(description="The job's id.", examples=["5f1c0c7e9a4b2d6e8f301a77"])]


def _job(service: TheService, caller: TheCaller, job_id: JobId) -> JobEntry:
    return find_job(service.farm, caller, job_id)


TheJob = Annotated[JobEntry, Depends(_job)]


def _retry(request: Annotated[RetryRequest | None, Body()] = None) -> RetryRequest:
    return request or RetryRequest()


TheRetry = Annotated[RetryRequest, Depends(_retry)]


def _batch(
    service: TheService,
    caller: TheCaller,
    name: Annotated[str, Path(description="The batch's name.", examples=["archive"])],
) -> str:
    return stored_batch_name(service.farm, caller, name)


TheBatch = Annotated[str, Depends(_batch)]
