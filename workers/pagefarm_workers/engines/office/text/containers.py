"""Reads a mail's own text, and lists what is in a mail or a zip."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from urllib.parse import urljoin

from pagefarm_core.model.blocks import Block, Heading, ListItem, Paragraph, Span
from pagefarm_core.office.containers import Entry, attachments_of, entries_of
from pagefarm_core.office.mail import Body, Mail, read_mail
from pagefarm_core.office.outlook import UNREAD_BODY
from pagefarm_workers.engines.office.source import Reading
from pagefarm_workers.engines.office.text.plain import text_blocks
from pagefarm_workers.engines.office.text.web import web_blocks

_FIELDS = ("From", "To", "Cc", "Date")  # Bcc is hidden from the mail's readers.


def read_zip(reading: Reading) -> list[list[Block]]:
    with entries_of(reading.path, "The archive", "zip") as entries:
        return [_listing(reading, entries)]


def read_message(reading: Reading) -> list[list[Block]]:
    mail = read_mail(reading.path, "The mail", reading.path.suffix == ".msg")
    fields = {name: value for name in _FIELDS if (value := mail.header(name))}
    with suppress(KeyError, ValueError, OverflowError):  # It stays as it is if it is no date.
        fields["Date"] = parsedate_to_datetime(fields["Date"]).isoformat(" ")
    lines = "\n".join(f"{name}: {value}" for name, value in fields.items())
    blocks: list[Block] = [Heading([Span(mail.header("Subject"))], 1), Paragraph([Span(lines)])]
    for body in mail.bodies:
        if body.is_html:
            blocks += web_blocks(reading, body.text, partial(_picture, mail, body))
        else:
            blocks += text_blocks(_unfolded(body))
    if mail.header("Bcc"):
        reading.hide("the recipients of blind copies")
    if mail.header(UNREAD_BODY):
        reading.omit("the mail's text, which Outlook stored only as RTF")
    if entries := attachments_of(mail):
        blocks += [Paragraph([Span("Attachments:")]), *_listing(reading, entries)]
    return [blocks]


def _listing(reading: Reading, entries: list[Entry]) -> list[Block]:
    for entry in entries:
        if not entry.is_document:
            reading.omit(f"{entry.name}, which is of another type")
    return [ListItem([Span(entry.name)]) for entry in entries]


def _picture(mail: Mail, body: Body, address: str) -> bytes | None:
    with suppress(ValueError):
        if address not in mail.pictures:
            address = urljoin(str(body.part.get("Content-Location", "")), address)
    return mail.pictures.get(address)


def _unfolded(body: Body) -> str:
    """In flowed text, a line that ends in a space goes on in the next (RFC 3676)."""
    if str(body.part.get_param("format", "")).lower() != "flowed":
        return body.text
    gap = "" if str(body.part.get_param("delsp", "")).lower() == "yes" else " "
    return re.sub(r"(?m)(?<!^--) \n(?!\n)>* ?", gap, body.text)
