"""The routes of MinerU's V1 API, and the work that runs beside them."""

import contextlib
from collections.abc import AsyncIterator
from functools import partial

from fastapi import APIRouter, FastAPI

from pagefarm_api.background.loops import Loops
from pagefarm_api.mineru_api.expiry import erase_expired_uploads, erase_gone_parse_jobs
from pagefarm_api.mineru_api.routes import files, parse_jobs, server, uploads
from pagefarm_api.mineru_api.submitting import Submitter
from pagefarm_api.service import Service


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    app.state.submitter = submitter = Submitter(service)
    loops, lease = Loops(), service.settings.lease_seconds
    for erase, leases in ((erase_expired_uploads, 2), (erase_gone_parse_jobs, 120)):
        loops.add(erase.__name__, partial(erase, service.farm, loops.checkpoint), leases * lease)
    loops.start()
    yield
    loops.stop()
    submitter.close()


router = APIRouter(prefix="/v1", tags=["MinerU's API"], lifespan=_lifespan)
for routes in (server, uploads, parse_jobs, files):
    router.include_router(routes.router)
