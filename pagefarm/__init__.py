"""Turn PDFs and scans into ordered Markdown: `convert` on this machine, `Client` on a farm."""

import importlib
from typing import TYPE_CHECKING, Any

from pagefarm_core import __version__

if TYPE_CHECKING:
    from pagefarm.client.asynchronous import AsyncClient
    from pagefarm.client.blocking import Client
    from pagefarm.local.single import Converter, convert
    from pagefarm.result import Result
    from pagefarm_core.errors import PagefarmError

__all__ = [
    "AsyncClient",
    "Client",
    "Converter",
    "PagefarmError",
    "Result",
    "__version__",
    "convert",
]

_HOMES = {
    "AsyncClient": "pagefarm.client.asynchronous",
    "Client": "pagefarm.client.blocking",
    "Converter": "pagefarm.local.single",
    "PagefarmError": "pagefarm_core.errors",
    "Result": "pagefarm.result",
    "convert": "pagefarm.local.single",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command starts quickly and the client stays thin."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
