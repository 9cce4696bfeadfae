"""What a PDF says about itself, named as in MinerU's `DocumentProperties`."""

import contextlib
import re
from datetime import datetime

import pypdfium2.raw as pdfium
from pydantic import JsonValue

from pagefarm_core.errors import Notice
from pagefarm_core.pdf.forms.annotations import wide_string
from pagefarm_core.pdf.source import Source

_TEXTS = {
    "title": "Title",
    "subject": "Subject",
    "creator_application": "Creator",
    "producer_application": "Producer",
}
_LISTS = {"authors": "Author", "keywords": "Keywords"}
_DATES = {"created_at": "CreationDate", "modified_at": "ModDate"}
_DATE = re.compile(r"(?:D:)?([0-9]{8})([0-9]{6}|[0-9]{4})?(Z|[+-][0-9]{2}(?:'?[0-9]{2})?)?")
_MAX_LENGTH = 2000  # characters
_LONGEST_NAME = 100  # characters
_MOST_NAMES = 10


def read_metadata(source: Source) -> dict[str, JsonValue]:
    metadata: dict[str, JsonValue] = {
        "page_count": source.page_count,
        "page_count_kind": "physical",
    }
    for field, key in (_TEXTS | _LISTS | _DATES).items():
        with contextlib.suppress(ValueError):  # not UTF-16, or not a date
            if text := _clean(source.document(0).get_metadata_value(key)):
                value = _iso_date(text) if field in _DATES else text
                metadata[field] = [value] if field in _LISTS else value
    if source.structure:
        language = source.structure.resolve(source.structure.catalog.get("/Lang"))
        if isinstance(language, str) and _clean(language):
            metadata["languages"] = [_clean(language)]
    return metadata


def unread_content_notices(source: Source, name: str) -> list[Notice]:
    """Some PDFs keep their real content outside their pages."""
    notices = []
    if source.document(0).get_formtype() == pdfium.FORMTYPE_XFA_FULL:
        notices.append(
            Notice(
                code="xfa_form",
                message=f"{name} is a dynamic XFA form; only its placeholder pages were read.",
                remedy="Print it to PDF from a viewer that shows the form.",
            )
        )
    if source.structure and "/Collection" in source.structure.catalog:
        notices.append(
            Notice(
                code="portfolio",
                message=f"{name} is a portfolio of attached files; only its cover was read.",
                remedy="Extract the files and convert them.",
            )
        )
    elif names := _attached_files(source):
        notices.append(attachment_notice(name, names))
    return notices


def attachment_notice(owner: str, names: list[str], page: int | None = None) -> Notice:
    """`owner` is what the files are attached to, as the subject of a sentence."""
    shown = (" ".join(_clean(name).split())[:_LONGEST_NAME] for name in names[:_MOST_NAMES])
    listed = ", ".join(name or "one with no name" for name in shown)
    rest = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return Notice(
        code="attached_files",
        message=f"{owner} has attached files, which were not read: {listed}{rest}.",
        remedy="Save them from a PDF viewer, and convert them.",
        page=page,
    )


def _attached_files(source: Source) -> list[str]:
    document = source.document(0)
    count = pdfium.FPDFDoc_GetAttachmentCount(document)
    files = filter(None, (pdfium.FPDFDoc_GetAttachment(document, n) for n in range(count)))
    return [wide_string(pdfium.FPDFAttachment_GetName, file) for file in files]


def _clean(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode().strip()[:_MAX_LENGTH]


def _iso_date(text: str) -> str:
    match = _DATE.match(text)
    if not match:
        raise ValueError(text)
    day, time, zone = match.groups("")
    if not time:
        return datetime.fromisoformat(day).date().isoformat()
    return datetime.fromisoformat(f"{day}T{time}{zone}".replace("'", "")).isoformat()
