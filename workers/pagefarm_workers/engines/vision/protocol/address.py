"""A server's URL and credentials, and keeping those out of messages."""

import base64
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

_LONGEST_QUOTE = 400


class Address:
    def __init__(self, url: str, key: str | None = None, key_header: str | None = None) -> None:
        parts = urlsplit(url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        """Safe to show: without the user, the password and the query."""
        self.is_loopback = parts.hostname in ("localhost", "127.0.0.1", "::1")
        self.query = dict(parse_qsl(parts.query))
        self.headers: dict[str, str] = {}
        # A user's name with no password is a token.
        password = unquote(parts.password or parts.username or "")
        login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        basic = base64.b64encode(login.encode()).decode() if password else ""
        if basic:
            self.headers["Authorization"] = f"Basic {basic}"
        if key and key_header and key_header.lower() != "authorization":
            self.headers[key_header] = key
        elif key:
            self.headers["Authorization"] = f"Bearer {key}"
        secrets = [key, password, basic, *(x for x in self.query.values() if len(x) > 7)]
        spellings = {form for text in secrets if text for form in (text, quote(text, safe=""))}
        self._secrets = sorted(spellings, key=len, reverse=True)

    def quote(self, said: object) -> str:
        """Makes a server's words safe for a message: short, and without the keys they may echo."""
        text = str(said)
        for secret in self._secrets:
            # A placeholder key such as `x` must not eat the letters of other words.
            pattern = re.escape(secret)
            whole_word = rf"(?<![\w-]){pattern}(?![\w-])"
            text = re.sub(pattern if len(secret) > 5 else whole_word, "***", text)
        text = re.sub(r"</?[A-Za-z!][^<>]*>|base64,[\w+/=]+|[\x00-\x1f\ud800-\udfff]", " ", text)
        return " ".join(text.split())[:_LONGEST_QUOTE].rstrip(".")
