"""Fetches a document from an `http(s)` URL, within a size and a deadline."""

import asyncio
import contextlib
import mimetypes
import urllib.request
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from email.message import Message
from pathlib import Path

import httpx

from pagefarm_core import __version__
from pagefarm_core.errors import DocumentError, TooLarge
from pagefarm_core.model.names import is_named_like_a_document, safe_path
from pagefarm_core.model.urls import checked_url, shown_url
from pagefarm_core.settings import Settings

_MOST_REDIRECTS = 5
_CONNECT_SECONDS = 10

Guard = Callable[[str], list[str]]
"""Raises for a URL that may not be fetched, and else gives the addresses to connect to."""


def download_url(url: str, target: Path, settings: Settings, guard: Guard | None = None) -> str:
    """Returns the document's name. The guard is asked again at each redirect."""
    download = _download(url, target, settings, guard)
    try:
        if not _has_running_loop():
            return asyncio.run(download)
        with ThreadPoolExecutor(1) as pool:  # A notebook's thread has a loop of its own.
            return pool.submit(asyncio.run, download).result()
    except (TimeoutError, httpx.TimeoutException):
        cause = f"it did not come within {settings.url_seconds:g} s"
        raise _failed(url, cause, "Try again, or raise PAGEFARM_URL_SECONDS.") from None
    except httpx.ConnectError as error:
        raise _failed(url, f"no connection could be made ({error})") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:  # Their words may quote it.
        raise _failed(
            url, f"the address or the answer is not valid ({type(error).__name__})"
        ) from None


def _has_running_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


async def _download(url: str, target: Path, settings: Settings, guard: Guard | None) -> str:
    """It is asynchronous for the sake of one deadline: httpx's timeouts restart at each byte."""
    place = httpx.URL(checked_url(url))
    async with asyncio.timeout(settings.url_seconds):
        for _ in range(1 + _MOST_REDIRECTS):
            async with _opened(place, guard) as response:
                if response.has_redirect_location:
                    place = httpx.URL(checked_url(str(place.join(response.headers["location"]))))
                    continue
                if response.status_code != httpx.codes.OK:
                    raise _failed(url, f"the server answered {response.status_code}")
                await _save(response, url, target, settings.max_bytes)
                return _name(httpx.URL(url), response.headers)
    raise _failed(url, f"it redirects more than {_MOST_REDIRECTS} times")


@contextlib.asynccontextmanager
async def _opened(url: httpx.URL, guard: Guard | None) -> AsyncIterator[httpx.Response]:
    """It uses a bare transport, since httpx's clients log each URL whole."""
    hosts = await asyncio.to_thread(guard, str(url)) if guard else [url.host]
    # A guarded request takes no proxy, which would not be the address that was checked.
    is_direct = guard or urllib.request.proxy_bypass(url.host)
    proxy = None if is_direct else urllib.request.getproxies().get(url.scheme)
    headers = {"host": url.netloc.decode(), "user-agent": f"pagefarm/{__version__}"}
    extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}}
    async with httpx.AsyncHTTPTransport(proxy=proxy) as transport:
        for host in hosts:
            request = httpx.Request(
                "GET", url.copy_with(host=host), headers=headers, extensions=extensions
            )
            try:
                response = await transport.handle_async_request(request)
                break
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if host == hosts[-1]:
                    raise
        async with contextlib.aclosing(response):
            yield response


async def _save(response: httpx.Response, url: str, target: Path, max_bytes: int) -> None:
    size = int(response.headers.get("content-length", 0))
    with target.open("wb") as file:
        async for block in response.aiter_bytes():
            if max(size, file.tell() + len(block)) > max_bytes:
                message = f"{shown_url(url)} is larger than the limit of {max_bytes:,} bytes."
                raise TooLarge("too_large", message, "Split it, or raise PAGEFARM_MAX_BYTES.")
            file.write(block)


def _name(url: httpx.URL, headers: httpx.Headers) -> str:
    """The server's name for it, or the path's last part, with a suffix for its type if need be."""
    fields = Message()
    fields["content-disposition"] = headers.get("content-disposition", "")
    name = safe_path(fields.get_filename() or url.path.strip("/") or url.host).rpartition("/")[2]
    media_type = headers.get("content-type", "").partition(";")[0].strip()
    longer = name + (mimetypes.guess_extension(media_type) or "")
    return (
        name if is_named_like_a_document(name) or not is_named_like_a_document(longer) else longer
    )


def _failed(
    url: str, cause: str, remedy: str = "Check the URL, and that it has not expired."
) -> DocumentError:
    return DocumentError("url_failed", f"{shown_url(url)} can't be fetched: {cause}.", remedy)
