"""What the API says of jobs, workers and queues."""

from datetime import datetime

from pydantic import BaseModel, Field

from pagefarm_core.errors import Notice
from pagefarm_core.jobs import JobState, PageCounts, Priority
from pagefarm_core.options import JobOptions


class JobStatus(BaseModel):
    id: str
    name: str
    state: JobState
    pages: PageCounts
    failed_pages: list[int] = []
    degraded_pages: list[int] = []
    warnings: list[Notice] = []
    error: Notice | None = None
    options: JobOptions
    priority: Priority
    batch: str | None = None
    source: str | None = Field(None, description="The `s3://` source, if it had one.")
    output: str | None = Field(None, description="The `s3://` folder of the result, if it has one.")
    has_result: bool = Field(False, description="Whether its files can be fetched.")
    reused_from: str | None = Field(None, description="The job whose result was copied.")
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    seconds_left: float | None = Field(None, description="At the job's own pace so far.")


class JobList(BaseModel):
    jobs: list[JobStatus]
    next: str | None = Field(None, description="Pass as `cursor` for the next page.")


class SlotStatus(BaseModel):
    number: int
    queues: list[str]
    state: str = Field(description="`warming`, `idle`, `busy`, `paused` or `draining`.")
    device: str
    gpu_name: str | None
    vram_gb: float | None
    batch_ratio: int | None = Field(description="The ratio in force in this slot.")
    warmup_seconds: float | None
    job: str | None = Field(description="Shown to admin keys, and where the API has no keys.")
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
    slots: list[SlotStatus]


class WorkerList(BaseModel):
    workers: list[WorkerStatus]


class QueueStatus(BaseModel):
    waiting_pages: int
    running_pages: int
    backlog_pages: int = Field(description="Waiting and running together: the figure to scale on.")
    waiting_tasks: int
    running_tasks: int
    oldest_waiting_seconds: float
    slots: int = Field(description="Live slots that are warm and take this queue.")


class QueueList(BaseModel):
    queues: dict[str, QueueStatus]
