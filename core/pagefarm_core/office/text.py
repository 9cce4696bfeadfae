"""Turns the bytes of a text file into text."""

import re
from contextlib import suppress

_UNSTORABLE = re.compile(  # and a terminal's codes for colours
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]"
)
_META_CHARSET = re.compile(rb"""(?i)<(?:meta[^<>]*charset|\?xml[^<>]*encoding)=["']?([\w-]+)""")
_PASSES_FOR_UTF8 = re.compile(r"(?i)iso-2022|utf-7|utf-16|hz")
_MEANS_WESTERN = re.compile(r"(?i)iso.?8859.1|latin.?1")  # Browsers take it for Windows' own.
_UNMARKED_UTF16 = re.compile(rb"(.\0){4}|(\0.){4}", re.DOTALL)
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_WESTERN = "cp1252"
_WESTERN_ODDS = 2  # A few accents fit other code pages as well, and this one is the commonest.
_HEAD_BYTES = 4096


def decoded(data: bytes, declared: str | None = None, is_html: bool = False) -> str:
    """Takes the first that fits of UTF-8, what is declared, and what chardet finds likeliest."""
    if is_html and not declared and (meta := _META_CHARSET.search(data, 0, _HEAD_BYTES)):
        declared = meta[1].decode().lower().replace("utf-16", "utf-8")
    declared = _WESTERN if _MEANS_WESTERN.fullmatch(declared or "") else declared or "utf-8"
    known = [declared] if _PASSES_FOR_UTF8.match(declared) else ["utf-8", declared]
    for encoding in known if "16" in declared or not _UNMARKED_UTF16.match(data) else ():
        with suppress(ValueError, LookupError):
            return _tidied(data.decode(encoding))
    return _tidied(data.decode(_likeliest(data), "replace"))


def storable(text: str) -> str:
    """Drops the control characters and the lone surrogates that XML and UTF-8 refuse."""
    return _UNSTORABLE.sub("", text)


def text_pages(data: bytes) -> list[str]:
    """A form feed starts a page, as in a report that was printed to a file."""
    return decoded(data).rstrip().lstrip("\f").split("\f")


def _likeliest(data: bytes) -> str:
    import chardet  # Few documents need it.

    telling = _BEYOND_ASCII.search(data)  # It reads only the start of what it gets.
    sample = data[telling.start() // _HEAD_BYTES * _HEAD_BYTES :] if telling else data
    found = chardet.detect_all(
        sample, True, encoding_era=chardet.EncodingEra.MODERN_WEB, compat_names=False
    )
    best = max(found, key=lambda x: x["confidence"] * _WESTERN_ODDS ** (x["encoding"] == _WESTERN))
    return best["encoding"] or _WESTERN


def _tidied(text: str) -> str:
    return storable(re.sub(r"\r+\n|\r", "\n", text))
