"""The FastAPI application."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fastapi import FastAPI

from pagefarm_api.http.openapi import complete_openapi
from pagefarm_api.http.problems import handle_errors
from pagefarm_api.http.shutdown import AnswerWhenCutOff
from pagefarm_api.mineru_api.router import router as mineru_router
from pagefarm_api.routes import (
    batches,
    console,
    events,
    files,
    jobs,
    metrics,
    operations,
    pages,
    submit,
    webhooks,
)
from pagefarm_api.service import Service
from pagefarm_core import __version__
from pagefarm_core.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    service = Service(settings)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        # In a thread, so that the requests that were just cut off can still send their answers.
        await asyncio.to_thread(service.stop)

    app = FastAPI(
        title="Pagefarm",
        version=__version__,
        summary="PDFs and scans in, ordered Markdown out. Uses MinerU.",
        lifespan=lifespan,
        docs_url=None,  # FastAPI's page loads scripts from other hosts
        redoc_url=None,
    )
    app.state.service = service
    handle_errors(app)
    app.add_middleware(AnswerWhenCutOff, service.shutdown)
    for routes in (
        submit,
        events,
        jobs,
        webhooks,
        batches,
        pages,
        files,
        operations,
        metrics,
        console,
    ):
        app.include_router(routes.router)
    app.include_router(mineru_router)
    complete_openapi(app)
    return app
