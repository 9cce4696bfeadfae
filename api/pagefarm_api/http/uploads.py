"""Receives request bodies in bounded memory."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import anyio
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from pagefarm_core.errors import BadRequest, RequestTimeout, TooLarge
from pagefarm_core.model.names import printable
from pagefarm_core.model.options import LIST_OPTIONS

_MAX_FIELDS_BYTES = 256 * 1024
_SEND_AN_OBJECT = 'Send the fields as one object, such as {"pages": "1-5"}.'


@dataclass
class Upload:
    path: Path
    name: str = "document"
    size: int = 0
    sha256: str = ""


@dataclass
class Form:
    files: list[Upload] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


def too_large(max_bytes: int) -> TooLarge:
    return TooLarge(
        "too_large",
        f"The document is larger than this farm's limit of {max_bytes:,} bytes.",
        "Send it in pieces, or ask the operator to raise PAGEFARM_MAX_BYTES.",
    )


def _malformed(why: str, remedy: str) -> BadRequest:
    return BadRequest("invalid_request", why, remedy)


def _announces_more_than(request: Request, max_bytes: int) -> bool:
    length = request.headers.get("content-length", "")
    return length.isdecimal() and int(length) > max_bytes


async def _body(request: Request) -> AsyncIterator[bytes]:
    """A sender that stops must not hold its connection and its scratch file for ever."""
    seconds, blocks = request.app.state.service.farm.transfer_seconds, request.stream()
    while True:
        with anyio.move_on_after(seconds) as waiting:
            block = await anext(blocks, None)
        if waiting.cancelled_caught:
            why = f"Nothing more of the request's body came for {seconds:.0f} s."
            raise RequestTimeout("upload_stalled", why, "Send it again.")
        if block is None:
            return
        yield block


async def receive_json(
    request: Request, max_bytes: int = _MAX_FIELDS_BYTES, may_be_empty: bool = False
) -> dict[str, Any]:
    body = bytearray()
    async for block in _body(request):
        body += block
        if len(body) > max_bytes:
            why = f"The JSON body is longer than {max_bytes:,} bytes."
            raise TooLarge("too_large", why, "Send the document as an upload.")
    if may_be_empty and bytes(body) in (b"", b"null"):
        return {}
    try:
        fields = json.loads(body)
        json.dumps(fields, ensure_ascii=False).encode()  # a lone surrogate is not text
    except (ValueError, RecursionError):
        raise _malformed("The body is not valid JSON.", _SEND_AN_OBJECT) from None
    if not isinstance(fields, dict):
        raise _malformed("The body must be a JSON object.", _SEND_AN_OBJECT)
    return fields


async def receive_bytes(request: Request, target: Path, max_bytes: int, excess: TooLarge) -> Upload:
    """Write the body to `target` as it arrives."""
    if _announces_more_than(request, max_bytes):
        raise excess
    size, sha256 = 0, hashlib.sha256()
    with target.open("wb") as file:
        async for block in _body(request):
            size += len(block)
            if size > max_bytes:
                raise excess
            sha256.update(block)
            await run_in_threadpool(file.write, block)
    return Upload(target, size=size, sha256=sha256.hexdigest())


async def receive_files(
    request: Request, folder: Path, max_bytes: int, name: str = "file", most: int = 1
) -> Form:
    """Write the form's files to `folder` as they arrive. `max_bytes` limits their sum."""
    if _announces_more_than(request, max_bytes + _MAX_FIELDS_BYTES):
        raise too_large(max_bytes)
    kind, parameters = parse_options_header(request.headers.get("content-type"))
    boundary = parameters.get(b"boundary") if kind == b"multipart/form-data" else None
    if not boundary:
        raise _malformed_form("The request has no document.", name)
    try:
        with closing(_FormReader(folder, max_bytes, name, most, boundary)) as reader:
            async for block in _body(request):
                await run_in_threadpool(reader.parser.write, block)
    except FormParserError:
        raise _malformed_form("The multipart body can't be parsed.", name) from None
    return reader.finished()


def _malformed_form(why: str, name: str) -> BadRequest:
    other_way = ", or JSON with an s3:// `source`" if name == "file" else ""
    return _malformed(why, f"Send multipart/form-data with the document in `{name}`{other_way}.")


class _FormReader:
    def __init__(self, folder: Path, max_bytes: int, name: str, most: int, boundary: bytes) -> None:
        self._folder, self._max_bytes, self._name, self._most = folder, max_bytes, name, most
        self._form = Form()
        self._file: BinaryIO | None = None
        self._sha256 = hashlib.sha256()
        self._header, self._disposition, self._value = b"", b"", b""
        self._field = ""
        self._fields_bytes = self._files_bytes = 0
        self._ended = False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header_text,
                "on_header_value": self._on_header_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_part_start,
                "on_part_data": self._on_data,
                "on_part_end": self._on_part_end,
                "on_end": self._on_end,
            },
        )

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def finished(self) -> Form:
        if not self._ended:
            raise _malformed_form("The multipart body ends early.", self._name)
        if not self._form.files:
            raise _malformed_form(f"The form has no `{self._name}`.", self._name)
        return self._form

    def _on_header_text(self, data: bytes, start: int, end: int) -> None:
        self._header += self._counted(data[start:end])

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += self._counted(data[start:end])

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = self._value
        self._header = self._value = b""

    def _on_part_start(self) -> None:
        _, parameters = parse_options_header(self._disposition)
        self._disposition = b""
        self._field = parameters.get(b"name", b"").decode(errors="replace")
        if self._field != self._name:
            return
        if (number := len(self._form.files)) == self._most:
            most = "one" if self._most == 1 else self._most
            raise _malformed_form(f"The form has more than {most} `{self._name}`.", self._name)
        upload = Upload(self._folder / f"upload-{number}")
        name = parameters.get(b"filename", b"").decode(errors="replace")
        name = name.replace("%22", '"')  # as browsers and curl write a quotation mark
        upload.name = printable(name[:1000]) or upload.name
        self._form.files.append(upload)
        self._file, self._sha256 = upload.path.open("wb"), hashlib.sha256()

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        block = data[start:end]
        if self._file is None:
            self._value += self._counted(block)
            return
        self._form.files[-1].size += len(block)
        self._files_bytes += len(block)
        if self._files_bytes > self._max_bytes:
            raise too_large(self._max_bytes)
        self._sha256.update(block)
        self._file.write(block)

    def _on_part_end(self) -> None:
        if self._file:
            self._form.files[-1].sha256 = self._sha256.hexdigest()
            self.close()
        if self._value:  # a browser sends the fields that were left empty too
            fields, value = self._form.fields, self._value.decode(errors="replace")
            # A list is a repeated field. `lang_list` is one of MinerU's form.
            if self._field in (*LIST_OPTIONS, "lang_list") and self._field in fields:
                value = f"{fields[self._field]},{value}"
            fields[self._field] = value
        self._value = b""

    def _on_end(self) -> None:
        self._ended = True

    def _counted(self, block: bytes) -> bytes:
        self._fields_bytes += len(block)
        if self._fields_bytes > _MAX_FIELDS_BYTES:
            raise _malformed_form("The form's fields are too long.", self._name)
        return block
