"""The ways in which a request goes wrong."""

import contextlib
import os
import re
from collections.abc import Iterator

import httpx

from pagefarm_workers.engines.vision.serving.address import Address

CONNECT_SECONDS = 8

_CONTEXT = re.compile(
    r"context[ _](size|length|window)|max(imum)?[ _]model[ _]len|max_\w*tokens.* too large",
    re.IGNORECASE,
)


class PageFault(Exception):
    """The server is well, but this attempt at this page came to nothing."""

    def __init__(
        self, code: str, why: str, remedy: str | None = None, is_final: bool = False
    ) -> None:
        super().__init__(why)
        self.code = code
        self.remedy = remedy
        self.is_final = is_final
        """Another attempt would end in the same way."""


class WireFault(Exception):
    """Its text says what happened, and holds no secret."""

    reached_the_model = True


class Unreachable(WireFault):
    """The request never got to the server."""

    reached_the_model = False


class Interrupted(WireFault):
    """The reply broke off."""


class Silent(Interrupted):
    """The server kept the connection open and said nothing."""


class Refused(WireFault):
    def __init__(self, status: int, text: str, retry_after: str = "") -> None:
        super().__init__(f"HTTP {status}: {text}" if text else f"HTTP {status}")
        self.status = status
        self.reached_the_model = status >= 500 and status != 503
        self.retry_after = float(retry_after) if retry_after.isdecimal() else None

    @property
    def is_loading(self) -> bool:
        return self.status == 503 and bool(re.search(r"(?i)\b(loading|starting)\b", str(self)))

    @property
    def is_busy(self) -> bool:
        return self.status in (429, 503) and not self.is_loading

    @property
    def is_about_context(self) -> bool:
        return bool(_CONTEXT.search(str(self)))


@contextlib.contextmanager
def wire_faults(address: Address) -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        raise (Unreachable if unsent else Interrupted)(address.quote(_cause(error))) from None


def _cause(error: httpx.RequestError) -> str:
    """httpx says "All connection attempts failed", or nothing; the system says why."""
    if isinstance(error, httpx.ConnectTimeout):
        return f"no connection in {CONNECT_SECONDS} s"
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, ConnectionError) and cause.errno:
            return os.strerror(cause.errno).lower()
        cause = cause.__cause__ or cause.__context__
    return str(error) or "the connection was closed"
