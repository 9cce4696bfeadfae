"""Web addresses of documents. Their query may be a signature, so it is never shown."""

import re
from collections.abc import Iterable
from urllib.parse import SplitResult, unquote, urlsplit

_PORTS = {"http": 80, "https": 443}


def is_url(text: object) -> bool:
    return isinstance(text, str) and text.lower().startswith(("http://", "https://"))


def names_a_server(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in _PORTS and parts.hostname and parts.port != 0)
    except ValueError:  # its text may quote a password
        return False


def checked_url(text: str) -> str:
    if not names_a_server(text):
        raise ValueError("it must look like https://host/path")
    if "@" in urlsplit(text).netloc:
        raise ValueError("it can't hold a password; use a signature or a token in its query")
    return text


def shown_url(url: str) -> str:
    """Leaves out the query, the fragment and any password."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split("[?#]", url)[0], count=1)


def lies_under(url: str, prefixes: Iterable[str]) -> bool:
    """A prefix ends at a slash, and a path that a server could take to lead upwards is in none."""
    parts = urlsplit(url)
    steps = re.split(r"[/\\;]", unquote(unquote(parts.path)))
    return ".." not in steps and any(
        _server(parts) == _server(prefix)
        and f"{parts.path}/".startswith(f"{prefix.path.rstrip('/')}/")
        for prefix in map(urlsplit, prefixes)
    )


def _server(parts: SplitResult) -> tuple[str, str | None, int | None]:
    return parts.scheme, parts.hostname, parts.port or _PORTS.get(parts.scheme)
