"""Tells whether a failed read was the fault of the remote MinerU VLM server."""

import httpx

from pagefarm_core.errors import EngineBroken, EngineUnavailable
from pagefarm_core.settings import Settings

_TIMEOUT_SECONDS = 10
_BUSY = (429, 503)
"""A timeout or a broken connection may come of one page, so the server is asked how it is."""


def check_server(settings: Settings, failure: Exception | None = None) -> None:
    """Returns only if the server is well, so that `failure` may be held against a page."""
    url, key = settings.mineru_vlm_url, settings.mineru_vlm_api_key
    if getattr(failure, "status_code", 0) in _BUSY:
        raise _away(url, str(failure) or type(failure).__name__)
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    try:
        reply = httpx.get(f"{url}/v1/models", headers=headers, timeout=_TIMEOUT_SECONDS)
    except httpx.TransportError as error:
        raise _away(url, str(error) or type(error).__name__) from error
    if reply.status_code in _BUSY or reply.is_server_error:
        raise _away(url, f"status {reply.status_code}")
    if not reply.is_success:
        raise EngineBroken(
            "vlm_server_refused",
            f"The MinerU VLM server at {url} answered with status {reply.status_code}.",
            "Check PAGEFARM_MINERU_VLM_URL and PAGEFARM_MINERU_VLM_API_KEY.",
        )


def _away(url: str | None, cause: str) -> EngineUnavailable:
    return EngineUnavailable(
        "vlm_server_unavailable",
        f"The MinerU VLM server at {url} is not serving: {cause[:200]}.",
        "Start it, or correct PAGEFARM_MINERU_VLM_URL. Its pages wait until it is back.",
    )
