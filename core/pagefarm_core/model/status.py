"""What the API says of jobs, workers and queues."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from pagefarm_core.errors import Notice
from pagefarm_core.model.jobs import JobState, PageCounts, Priority
from pagefarm_core.model.options import JobOptions

_JOB = {
    "id": "5f1c0c7e9a4b2d6e8f301a77",
    "name": "report.pdf",
    "state": "running",
    "pages": {"total": 120, "done": 48, "degraded": 0, "failed": 0},
    "warnings": [],
    "options": {"engine": "mineru", "tier": "basic", "ocr": "auto"},
    "priority": "normal",
    "has_result": False,
    "created_at": "2026-08-01T09:30:00Z",
    "started_at": "2026-08-01T09:30:01Z",
    "seconds_left": 36.0,
}
_PACE = {
    "queues": ["mineru.basic"],
    "device": "cuda:0",
    "vram_gb": 24.0,
    "batch_ratio": 8,
    "warmup_seconds": 41.5,
    "pages_done": 4800,
    "pages_per_second": 2.0,
}
_SLOT = {"number": 0, "state": "idle", "gpu_name": "L4", **_PACE, "out_of_memory_events": 0}
_QUEUE = {
    "waiting_pages": 56,
    "running_pages": 16,
    "backlog_pages": 72,
    "waiting_tasks": 4,
    "running_tasks": 1,
    "oldest_waiting_seconds": 24.1,
    "slots": 1,
}


def with_example(example: dict[str, Any]) -> ConfigDict:
    """The config of a model that the OpenAPI document shows like this."""
    return ConfigDict(json_schema_extra={"examples": [example]})


class JobStatus(BaseModel):
    model_config = with_example(_JOB)

    id: str
    name: str
    state: JobState
    pages: PageCounts
    source_pages: int | None = Field(
        None, exclude_if=lambda pages: not pages, description="The document's length, once known."
    )
    engines: list[str] = Field(
        [], exclude_if=lambda names: not names, description="Those that read it, once it has ended."
    )
    failed_pages: list[int] = []
    degraded_pages: list[int] = []
    doubtful_pages: list[int] = []
    warnings: list[Notice] = []
    error: Notice | None = None
    options: JobOptions
    priority: Priority
    batch: str | None = None
    source: str | None = Field(None, description="The `s3://` source, if it had one.")
    output: str | None = Field(None, description="The `s3://` folder of the result, if it has one.")
    has_result: bool = Field(False, description="Whether its files can be fetched.")
    reused_from: str | None = Field(None, description="The job whose result was copied.")
    members: list[str] = Field(
        [],
        exclude_if=lambda members: not members,
        description="Of a mail or a zip that has ended: the jobs of the documents in it.",
    )
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    seconds_left: float | None = Field(None, description="At the pace of this run so far.")
    pages_per_second: float | None = Field(
        None, description="Of its last run: pages that a retry found already read don't count."
    )


class JobList(BaseModel):
    model_config = with_example(
        {"jobs": [_JOB], "next": "1785576600.000000:5f1c0c7e9a4b2d6e8f301a77"}
    )

    jobs: list[JobStatus]
    next: str | None = Field(None, description="Pass as `cursor` for the next page.")
    warnings: list[Notice] = Field([], description="`jobs_unlisted`, if a batch has more jobs.")


class SlotStatus(BaseModel):
    number: int
    queues: list[str]
    state: str = Field(description="`warming`, `idle`, `busy`, `paused` or `draining`.")
    device: str
    gpu_name: str | None
    vram_gb: float | None
    batch_ratio: int | None = Field(description="The ratio in force in this slot.")
    warmup_seconds: float | None
    job: str | None = Field(description="Null unless the caller may see that job.")
    document: str | None = Field(None, description="The name of the job's document.")
    task: str | None
    error: Notice | None = Field(description="Why it is paused.")
    pages_done: int
    pages_per_second: float
    out_of_memory_events: int


class WorkerStatus(BaseModel):
    """A worker's own fields are those of its first slot, or sums over its slots."""

    name: str
    ready: bool = Field(description="Whether every slot is warm and taking work.")
    queues: list[str]
    device: str
    vram_gb: float | None
    batch_ratio: int | None = Field(description="In force over the slots of its first device.")
    warmup_seconds: float | None
    pages_done: int
    pages_per_second: float
    error: Notice | None
    languages: list[str] = Field(
        [],
        exclude_if=lambda languages: not languages,
        description="What `lite` reads there besides Latin letters, Chinese and Japanese.",
    )
    slots: list[SlotStatus]


class WorkerList(BaseModel):
    model_config = with_example(
        {"workers": [{"name": "gpu-1", "ready": True, **_PACE, "slots": [_SLOT]}]}
    )

    workers: list[WorkerStatus]
    faults: list[Notice] = Field([], description="What holds up the whole farm, or this replica.")


class QueueStatus(BaseModel):
    waiting_pages: int
    running_pages: int
    backlog_pages: int = Field(description="Waiting and running together: the figure to scale on.")
    waiting_tasks: int
    running_tasks: int
    oldest_waiting_seconds: float
    slots: int = Field(description="Live slots that are warm and take this queue.")


class QueueList(BaseModel):
    model_config = with_example({"queues": {"mineru.basic": _QUEUE}})

    queues: dict[str, QueueStatus]
