"""Turns the bytes of a text file into text."""

import re

_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")


def decoded(data: bytes, declared: str | None = None, is_html: bool = False) -> str:
    """Goes by a byte order mark, UTF-8, what is declared, and at last the letters' statistics."""
    from bs4.dammit import UnicodeDammit  # Few documents need it.

    likely = ["utf-8", declared] if declared else ["utf-8"]
    if declared and declared.lower().startswith(("iso-2022", "utf-7", "utf-16", "hz")):
        likely.reverse()  # Their bytes pass for UTF-8.
    text = UnicodeDammit(data, user_encodings=likely, is_html=is_html).unicode_markup or ""
    return storable(re.sub(r"\r+\n|\r", "\n", text))


def storable(text: str) -> str:
    """Drops the control characters and the lone surrogates that XML and UTF-8 refuse."""
    return _UNSTORABLE.sub("", text)


def text_pages(data: bytes) -> list[str]:
    """A form feed starts a page, as in a report that was printed to a file."""
    return decoded(data).rstrip().lstrip("\f").split("\f")
