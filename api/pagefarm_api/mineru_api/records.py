"""Uploads and parse jobs in the store, where every replica finds them.

mineru/uploads/<id>/record.json        an `UploadRecord`
mineru/uploads/<id>/content-<token>    its bytes
mineru/jobs/<id>/record.json           a `ParseRecord`
"""

import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, get_args

from pydantic import BaseModel, Field

from pagefarm_api.http.access import Caller
from pagefarm_core.errors import Notice
from pagefarm_core.model.jobs import JobState
from pagefarm_core.model.names import digest
from pagefarm_core.model.options import Tier
from pagefarm_core.store import Store
from pagefarm_core.store.records import read_model

OutputFormat = Literal["markdown", "middle_json", "structured_content", "zip"]
OUTPUT_FORMATS: tuple[OutputFormat, ...] = get_args(OutputFormat)
ParseMethod = Literal["auto", "txt", "ocr"]
Order = Literal["asc", "desc"]
ID_PATTERN = "[0-9a-f]{36}"
_RECORD = "/record.json"


def new_id(owner: str, seconds_to_live: int) -> str:
    """It encodes the owner, the creation time and the lifetime, so listings read no records."""
    microseconds = time.time_ns() // 1000
    return f"{_tag(owner)}{microseconds:014x}{seconds_to_live:06x}{secrets.token_hex(4)}"


def created_at(record_id: str) -> float:
    return int(record_id[8:22], 16) / 1e6


def expires_at(record_id: str) -> float:
    return created_at(record_id) + int(record_id[22:28], 16)


def has_expired(record_id: str) -> bool:
    return expires_at(record_id) <= time.time()


def position(record_id: str) -> str:
    """Sorts by age."""
    return record_id[8:]


def job_id_of(parse_id: str, number: int) -> str:
    """The id of the farm's job for a file of a parse job."""
    return digest(parse_id, str(number))


def _tag(owner: str) -> str:
    return digest(owner)[:8]


class Record(BaseModel):
    format_version: Literal[1] = 1
    id: str
    owner: str


class UploadRecord(Record):
    filename: str
    size: int
    mime_type: str
    purpose: Literal["parse", "input_image"]
    status: Literal["pending", "completed", "cancelled"] = "pending"
    declared_sha256: str | None = None
    content_key: str | None = None
    sha256: str | None = None


class ParsedFile(BaseModel):
    """A name is stored here only if no job has it, so that erasing the job erases it too."""

    file_id: str | None = None
    page_range: str = ""
    job: str | None = None
    joined_name: str | None = None
    """Its name, if it joined the job of a file that has another."""
    refused_name: str | None = None
    refusal: Notice | None = None
    deleted_outputs: list[OutputFormat] = []
    state_without_job: JobState = JobState.FAILED
    """Once it has left its job, by a cancel or the deletion of its last output, how it ended."""


class LegacyOptions(BaseModel):
    """The form fields of `/file_parse` and `/tasks` that shape the answer."""

    backend: str | None = Field(
        None, max_length=64, description="One of MinerU's backends, or an engine of the farm."
    )
    parse_method: ParseMethod = "auto"
    return_md: bool = True
    return_middle_json: bool = False
    return_content_list: bool = False
    return_images: bool = False
    return_original_file: bool = False
    response_format_zip: bool = False


class ParseRecord(Record):
    tier: Tier
    output_formats: list[OutputFormat]
    files: list[ParsedFile]
    legacy: LegacyOptions | None = None


Kind = TypeVar("Kind", bound=Record)


@dataclass(frozen=True)
class RecordStore(Generic[Kind]):
    """The records of one kind."""

    store: Store
    prefix: str
    kind: type[Kind]

    def folder(self, record_id: str) -> str:
        return f"{self.prefix}{record_id}/"

    def read(self, record_id: str) -> Kind | None:
        return read_model(self.store, self.prefix + record_id + _RECORD, self.kind)

    def find(self, caller: Caller, record_id: str) -> Kind | None:
        """Another key's record looks the same as none."""
        record = self.read(record_id) if re.fullmatch(ID_PATTERN, record_id) else None
        return record if record and (caller.admin or record.owner in caller.owners) else None

    def save(self, record: Kind) -> None:
        self.store.put(self.prefix + record.id + _RECORD, record.model_dump_json().encode())

    def erase(self, record_id: str) -> None:
        self.store.delete_prefix(self.folder(record_id))

    def ids(self, caller: Caller | None = None) -> set[str]:
        tags = map(_tag, caller.owners) if caller and not caller.admin else [""]
        listed = (found for tag in tags for found in self.store.list(self.prefix + tag))
        keys = (found.key.removeprefix(self.prefix) for found in listed)
        return {found[0] for key in keys if (found := re.match(ID_PATTERN, key))}

    def in_order(
        self, caller: Caller, order: Order, start: str | None = None, since: float = 0
    ) -> Iterator[Kind]:
        """From the id `start` on, itself included. Each is read only when it is reached."""
        recent = (record_id for record_id in self.ids(caller) if created_at(record_id) >= since)
        for record_id in sorted(recent, key=position, reverse=order == "desc"):
            is_passed = start and comes_before(position(record_id), position(start), order)
            if not is_passed and (record := self.find(caller, record_id)):
                yield record


def comes_before(one: str, other: str, order: Order) -> bool:
    return one < other if order == "asc" else one > other


def upload_store(store: Store) -> RecordStore[UploadRecord]:
    return RecordStore(store, "mineru/uploads/", UploadRecord)


def parse_store(store: Store) -> RecordStore[ParseRecord]:
    return RecordStore(store, "mineru/jobs/", ParseRecord)
