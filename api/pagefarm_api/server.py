"""Serving the API."""

import socket

import structlog
import uvicorn

from pagefarm_api.app import create_app
from pagefarm_api.http.access import check_listen_address
from pagefarm_api.http.long_requests import MAX_HEAD_BYTES, AnsweringProtocol
from pagefarm_api.http.shutdown import SECONDS_TO_FINISH_REQUESTS, Shutdown
from pagefarm_core.errors import SettingsError
from pagefarm_core.settings import Settings

log = structlog.get_logger()


class _Server(uvicorn.Server):
    """Tells the routes when it begins to stop; the lifespan hears only after they have ended."""

    def __init__(self, config: uvicorn.Config, shutdown: Shutdown) -> None:
        super().__init__(config)
        self._shutdown = shutdown

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._shutdown.begin()
        await super().shutdown(sockets)


def serve(settings: Settings, host: str, port: int) -> None:
    check_listen_address(host, settings)
    app = create_app(settings)
    listener = listen(host, port)
    config = uvicorn.Config(
        app,
        http=AnsweringProtocol,
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=SECONDS_TO_FINISH_REQUESTS,
    )
    log.info("api_started", host=host, port=port)
    _Server(config, app.state.service.shutdown).run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SettingsError(
            "cannot_listen",
            f"The API can't listen on {host}:{port}: {error.strerror}.",
            "Stop what uses that port, or choose another with --port.",
        ) from None
    # Accepted sockets inherit this; without it each small answer waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
