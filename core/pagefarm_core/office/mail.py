"""Sorts the parts of a mail into its text, the pictures in that text, and its attachments."""

import email
import mimetypes
from dataclasses import dataclass, field
from email.message import EmailMessage
from pathlib import Path
from typing import NamedTuple, cast
from urllib.parse import unquote

from pagefarm_core.errors import DocumentError
from pagefarm_core.office.outlook import POLICY, outlook_message
from pagefarm_core.office.text import decoded, storable

_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


class Body(NamedTuple):
    text: str
    is_html: bool
    part: EmailMessage


@dataclass
class Mail:
    message: EmailMessage
    bodies: list[Body] = field(default_factory=list)
    """There are several if the sender put attachments between pieces of text."""
    pictures: dict[str, bytes] = field(default_factory=dict)
    """By the addresses that its HTML has for them."""
    attachments: list[tuple[str, bytes]] = field(default_factory=list)

    def header(self, name: str) -> str:
        return " ".join(storable(", ".join(self.message.get_all(name, []))).split())


def read_mail(path: Path, name: str, is_outlook: bool) -> Mail:
    if is_outlook:
        mail = Mail(outlook_message(path, name))
    else:
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
        mail = Mail(email.message_from_bytes(data, EmailMessage, policy=POLICY))
    if mail.message.get_content_type() in _SEALED:
        raise DocumentError(
            "unsupported_encryption",
            f"{name} is a mail that is encrypted, or sealed with its signature.",
            "Open it in a mail program, and save its text and its attachments.",
        )
    others: list[EmailMessage] = []
    _sort(mail.message, mail.bodies, others)
    markup = unquote("".join(body.text for body in mail.bodies if body.is_html))
    is_web_archive = "From" not in mail.message and mail.message.get_content_subtype() == "related"
    for part in others:
        content_id = str(part.get("Content-ID", "")).strip("<> ")
        if is_web_archive and "Content-Location" in part:
            mail.pictures[unquote(part["Content-Location"])] = _content(part)
        elif content_id and f"cid:{content_id}" in markup and _may_be_a_picture(part):
            mail.pictures[f"cid:{content_id}"] = _content(part)
        elif part.get_content_subtype() not in _SIGNATURES:
            mail.attachments.append((_file_name(part), _content(part)))
    return mail


def _sort(part: EmailMessage, bodies: list[Body], others: list[EmailMessage]) -> None:
    kind = part.get_content_type()
    if kind == "multipart/alternative" and part.is_multipart():
        best: list[Body] = []
        for version in _parts(part):  # The last is the richest.
            found: list[Body] = []
            _sort(version, found, others)
            best = found if any(body.text.strip() for body in found) else best
        bodies += best
    elif kind.startswith("multipart/") and part.is_multipart():
        for inner in _parts(part):
            _sort(inner, bodies, others)
    elif (kind in ("text/plain", "text/html") or kind.startswith("multipart/")) and not (
        part.is_attachment() or (bodies and part.get_filename())
    ):
        is_html = kind == "text/html"
        bodies.append(
            Body(decoded(_content(part), part.get_content_charset(), is_html), is_html, part)
        )
    else:
        others.append(part)


def _parts(part: EmailMessage) -> list[EmailMessage]:
    return cast(list[EmailMessage], part.get_payload())


def _content(part: EmailMessage) -> bytes:
    if part.is_multipart():  # a mail within the mail
        return b"".join(inner.as_bytes(policy=POLICY) for inner in _parts(part))
    return cast(bytes, part.get_payload(decode=True) or b"")


def _may_be_a_picture(part: EmailMessage) -> bool:
    kind = mimetypes.guess_type(part.get_filename(""))[0] or part.get_content_type()
    return kind.startswith("image/") or kind == "application/octet-stream"


def _file_name(part: EmailMessage) -> str:
    """It gets its type's suffix if it has none. A mail within the mail is named by its subject."""
    kind = part.get_content_type()
    name = part.get_filename("").strip()
    if kind == "message/rfc822":
        name = name or str(_parts(part)[0].get("Subject", "")).strip()[:80] or "message"
        name = name.removesuffix(".eml") + ".eml"
    elif not Path(name).suffix:
        name = (name or "attachment") + (mimetypes.guess_extension(kind) or "")
    return name.replace("/", "_").replace("\\", "_").lstrip(".")
