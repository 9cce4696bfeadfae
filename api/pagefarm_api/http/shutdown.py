"""A replica that is told to stop answers every request that it holds."""

import asyncio
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pagefarm_api.http.problems import problem_response
from pagefarm_core.errors import Outage

SECONDS_TO_FINISH_REQUESTS = 7
_SECONDS_TO_FINISH_JOBS = 5  # less, so that there is time to answer


class Shutdown:
    def __init__(self) -> None:
        self._began_at: float | None = None

    def begin(self) -> None:
        self._began_at = time.monotonic()

    @property
    def has_begun(self) -> bool:
        return self._began_at is not None

    @property
    def is_overdue(self) -> bool:
        """Whether even a request that has no answer until its job ends must stop waiting."""
        began_at = self._began_at
        return began_at is not None and time.monotonic() - began_at > _SECONDS_TO_FINISH_JOBS


def api_stopping() -> Outage:
    return Outage(
        "api_stopping",
        "This API replica is stopping. The jobs that it has accepted go on.",
        "Send the same request again.",
    )


class AnswerWhenCutOff:
    """uvicorn cancels the requests that outlast its shutdown, and would answer them with 500."""

    def __init__(self, app: ASGIApp, shutdown: Shutdown) -> None:
        self._app, self._shutdown = app, shutdown

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_answered = False

        async def answer(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await self._app(scope, receive, answer)
        except asyncio.CancelledError:
            if has_answered or scope["type"] != "http" or not self._shutdown.has_begun:
                raise
            await problem_response(503, api_stopping().notice)(scope, receive, send)
