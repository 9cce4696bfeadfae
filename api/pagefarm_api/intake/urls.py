"""Fetches a `source` that is a URL. Any key can name one, and the API sits on a private network."""

from functools import partial
from pathlib import Path

from pagefarm_api.http.uploads import Upload
from pagefarm_api.webhooks.receivers import Receivers, addresses_of
from pagefarm_core.errors import DocumentError, Forbidden
from pagefarm_core.model.names import file_sha256
from pagefarm_core.model.urls import lies_under, shown_url
from pagefarm_core.settings import Settings
from pagefarm_core.steps.web_download import download_url


def fetch_upload(url: str, path: Path, settings: Settings, receivers: Receivers) -> Upload:
    name = download_url(url, path, settings, partial(_guard, settings.allowed_urls, receivers))
    return Upload(path, name, path.stat().st_size, file_sha256(path))


def _guard(prefixes: list[str], receivers: Receivers, url: str) -> list[str]:
    if not lies_under(url, prefixes):
        raise Forbidden(
            "url_not_allowed",
            f"This farm may not fetch {shown_url(url)}.",
            "Upload the file, or ask the operator to add its place to PAGEFARM_ALLOWED_URLS.",
        )
    try:
        host, addresses = addresses_of(url)
    except OSError:
        message = f"{shown_url(url)} can't be fetched: its host is not known."
        raise DocumentError("url_failed", message, "Check the URL.") from None
    if not receivers.allows(host, addresses):
        raise Forbidden(
            "url_not_allowed",
            f"The host {host} has a private address.",
            "Upload the file, or ask the operator to add it to PAGEFARM_WEBHOOK_PRIVATE_HOSTS.",
        )
    return addresses
