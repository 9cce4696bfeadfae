"""Makes an ordinary mail of an Outlook message ([MS-OXMSG]), so that one reader serves both."""

import struct
from datetime import UTC, datetime, timedelta
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.policy import default
from email.utils import format_datetime
from pathlib import Path

from olefile import OleFileIO

from pagefarm_core.office.compound import compound_file
from pagefarm_core.office.text import decoded

UNREAD_BODY = "X-Pagefarm-Unread-Body"
_HEADERS = HeaderRegistry()
for _field in ("from", "to", "cc", "bcc", "date", "message-id"):
    _HEADERS.map_to_type(_field, UnstructuredHeader)  # type: ignore[arg-type]
POLICY = default.clone(header_factory=_HEADERS, refold_source="none")
"""It takes people and dates as text, since parsing them loses what is not well formed."""

# The ids of properties in [MS-OXPROPS].
_SUBJECT, _SENT, _TEXT, _RTF, _HTML = 0x0037, 0x0039, 0x1000, 0x1009, 0x1013
_CODE_PAGE, _INTERNET_CODE_PAGE, _RECIPIENT_TYPE = 0x3FFD, 0x3FDE, 0x0C15
_SENDER = (0x0C1A, 0x5D01, 0x0C1F)  # the name, the SMTP address, and an address of any kind
_RECIPIENT = (0x3001, 0x39FE, 0x3003)
_DATA, _CONTENT_ID, _FILE_NAMES = 0x3701, 0x3712, (0x3707, 0x3704, 0x3001)
_FIELDS = {1: "To", 2: "Cc", 3: "Bcc"}
_INNER_MESSAGE = "__substg1.0_3701000D/"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


class _Storage:
    """The properties of a message, a recipient or an attachment."""

    def __init__(self, file: OleFileIO, path: str, header_bytes: int, code_page: int = 0) -> None:
        self.file, self.path = file, path
        table = (self._stream("__properties_version1.0") or b"")[header_bytes:]
        self.numbers = {
            tag: value if kind == 0x40 else value & 0xFFFFFFFF  # Only a time fills its 8 bytes.
            for kind, tag, value in struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16])
        }
        self._code_page = self.numbers.get(_CODE_PAGE, code_page)

    def data(self, tag: int, kind: int = 0x0102) -> bytes | None:
        return self._stream(f"__substg1.0_{tag:04X}{kind:04X}")

    def text(self, tag: int) -> str:
        if wide := self.data(tag, 0x001F):
            return decoded(wide, "utf-16-le")
        narrow = self.data(tag, 0x001E)
        return decoded(narrow, f"cp{self._code_page}") if narrow else ""

    def line(self, tag: int) -> str:
        return " ".join(self.text(tag).split())

    def person(self, tags: tuple[int, ...]) -> str:
        name, *addresses = map(self.line, tags)
        address = next((x for x in addresses if "@" in x), "")
        return f"{name} <{address}>" if address and name not in ("", address) else name or address

    def children(self, kind: str) -> list["_Storage"]:
        paths = ("/".join(x) for x in self.file.listdir(streams=False, storages=True))
        own = (x for x in paths if x.startswith(f"{self.path}__{kind}_version1.0_#"))
        direct = sorted(x for x in own if "/" not in x[len(self.path) :])
        return [_Storage(self.file, f"{x}/", 8, self._code_page) for x in direct]

    def _stream(self, name: str) -> bytes | None:
        is_there = self.file.exists(self.path + name)
        return self.file.openstream(self.path + name).read() if is_there else None


def outlook_message(path: Path, name: str) -> EmailMessage:
    with compound_file(path, name) as file:
        return _message(_Storage(file, "", 32))


def _message(stored: _Storage) -> EmailMessage:
    fields = {"Subject": [stored.line(_SUBJECT)], "From": [stored.person(_SENDER)]}
    for recipient in stored.children("recip"):
        field = _FIELDS.get(recipient.numbers.get(_RECIPIENT_TYPE, 1) & 3, "To")
        fields.setdefault(field, []).append(recipient.person(_RECIPIENT))
    if sent := stored.numbers.get(_SENT):
        fields["Date"] = [format_datetime(_EPOCH + timedelta(microseconds=sent // 10))]
    message = EmailMessage(POLICY)
    for field, values in fields.items():
        message[field] = ", ".join(values)
    code_page, markup = stored.numbers.get(_INTERNET_CODE_PAGE), stored.data(_HTML)
    html = decoded(markup, f"cp{code_page}", True) if markup else stored.text(_HTML)
    message.set_content(html or stored.text(_TEXT), "html" if html else "plain")
    if stored.data(_RTF) and not (html or stored.text(_TEXT)):
        message[UNREAD_BODY] = "RTF"
    for attached in stored.children("attach"):
        name = next(filter(None, map(attached.line, _FILE_NAMES)), None)
        if stored.file.exists(f"{attached.path}{_INNER_MESSAGE}__properties_version1.0"):
            message.add_attachment(
                _message(_Storage(stored.file, attached.path + _INNER_MESSAGE, 24))
            )
        else:
            cid = attached.line(_CONTENT_ID)
            message.add_attachment(
                attached.data(_DATA) or b"",
                "application",
                "octet-stream",
                filename=name,
                cid=f"<{cid}>" if cid else None,
            )
    for number, part in enumerate(message.walk()):  # Random ones would make each copy a new file.
        if part.get_content_maintype() == "multipart":
            part.set_boundary(f"=_{len(stored.path)}_{number}_pagefarm_=")
    return message
