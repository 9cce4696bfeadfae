"""What MinerU's clients expect. They may refuse fields that they don't know, so none is added."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Generic, Literal, Self, TypeVar

from pydantic import BaseModel, Field

from pagefarm_api.mineru_api.errors import ErrorDetail
from pagefarm_api.mineru_api.parse_jobs import ParseStatus
from pagefarm_api.mineru_api.records import OUTPUT_FORMATS, OutputFormat
from pagefarm_core.model.options import Tier

Item = TypeVar("Item")
AccessLevel = Literal["anonymous", "registered"]
Purpose = Literal["parse", "parse_output", "input_image"]


class Listing(BaseModel, Generic[Item]):
    object: Literal["list"] = "list"
    data: list[Item]


class Page(Listing[Item], Generic[Item]):
    first_id: str | None
    last_id: str | None = Field(description="Pass as `after` for the next page.")
    has_more: bool

    @classmethod
    def of(cls, items: Iterable[Item], limit: int, id_of: Callable[[Item], str]) -> Self:
        found = list(islice(items, limit + 1))
        data = found[:limit]
        return cls(
            data=data,
            first_id=id_of(data[0]) if data else None,
            last_id=id_of(data[-1]) if data else None,
            has_more=len(found) > limit,
        )


class Features(BaseModel):
    webhook: bool = False
    output_formats: list[OutputFormat] = [*OUTPUT_FORMATS]
    sources: list[str] = ["file_id", "inline"]


class ServerHealth(BaseModel):
    status: str = "ok"
    version: str
    features: Features = Features()


class TierInfo(BaseModel):
    id: Tier
    description: str
    current_model: str = Field(description="The engine that a job of this tier runs on.")


class ModelInfo(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "pagefarm"


class Usage(BaseModel):
    object: Literal["usage"] = "usage"
    access_level: AccessLevel
    billing_period: dict[str, str | None]
    current: dict[str, int]
    limits: dict[str, int | None]


class FileObject(BaseModel):
    id: str
    object: Literal["file"] = "file"
    bytes: int
    created_at: int
    expires_at: int | None
    filename: str
    purpose: Purpose
    sha256sum: str | None = None


class DeletedFile(BaseModel):
    id: str
    object: Literal["file"] = "file"
    deleted: bool = True


class UploadObject(BaseModel):
    id: str
    object: Literal["upload"] = "upload"
    bytes: int
    created_at: int
    expires_at: int
    filename: str
    purpose: Purpose
    mime_type: str
    sha256sum: str | None
    status: Literal["pending", "completed", "cancelled"]
    upload_url: str | None = None
    upload_method: Literal["PUT"] | None = None
    upload_headers: dict[str, str] | None = None
    file: FileObject | None = None


class ParseInfo(BaseModel):
    model_used: str = Field(
        description="The engines that read the pages, joined by `+`; until then, the job's engine."
    )
    duration_ms: int | None = None
    parser_version: str


class OutputRef(BaseModel):
    file_id: str
    bytes: int


class FileResult(BaseModel):
    file_id: str | None
    name: str
    page_range: str
    status: Literal["queued", "running", "completed", "failed"]
    parse: ParseInfo | None = None
    output_files: dict[str, OutputRef | None] | None = Field(None, description="By format.")
    error: ErrorDetail | None = Field(
        None, description="Why it failed or, on a completed file, which pages are bad."
    )


class Progress(BaseModel):
    """In files."""

    completed: int
    failed: int
    total: int


class ParseJob(BaseModel):
    job_id: str
    status: ParseStatus
    created_at: str
    started_at: str | None
    finished_at: str | None
    tier: Tier
    output_formats: list[OutputFormat]
    access_level: AccessLevel
    progress: Progress
    files: list[FileResult]
    links: dict[str, str]


class ListedParseJob(BaseModel):
    job_id: str
    status: ParseStatus
    created_at: str
    file_count: int


class CanceledParseJob(BaseModel):
    job_id: str
    status: Literal["canceled"] = "canceled"
    canceled_at: str
