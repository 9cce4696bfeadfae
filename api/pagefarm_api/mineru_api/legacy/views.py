"""A parse job as a task of MinerU 3."""

from typing import Literal

from pydantic import BaseModel, Field

from pagefarm_api.mineru_api.parse_jobs import (
    CANCELED,
    ERASED,
    JOB,
    ParseState,
    bad_pages,
    engines_of,
    file_state,
    iso_time,
)
from pagefarm_api.mineru_api.records import LegacyOptions
from pagefarm_core import __version__
from pagefarm_core.model.jobs import JobState

TaskStatus = Literal["pending", "processing", "completed", "failed"]
_UNFINISHED: dict[str, TaskStatus] = {"queued": "pending", "running": "processing"}


class Task(BaseModel):
    task_id: str
    status: TaskStatus
    backend: str
    version: str = __version__
    file_names: list[str]
    created_at: str
    started_at: str | None
    completed_at: str | None
    status_url: str
    result_url: str
    error: str | None = Field(description="Why it failed.")
    engines: list[str] = Field(description="What reads each file, as in `parse.model_used`.")
    warnings: list[str] = Field(description="Which pages failed, or were read by a fallback.")


def task_view(state: ParseState, base_url: str) -> Task:
    """Clients know no status but these four, so a task with some bad pages is `completed`."""
    found = [(state.name_of(n), entry) for n, entry in enumerate(state.entries) if entry]
    files = zip(state.record.files, state.entries, strict=True)
    errors = [*{str(file.refusal or ERASED) for file, entry in files if not entry}]
    warnings: list[str] = []
    for name, entry in found:
        outcome = entry.outcome if entry.state.ended else None
        if outcome and not outcome.result:
            errors.append(f"{name}: {outcome.error or CANCELED}")
        elif outcome and (notice := bad_pages(entry.job.id, outcome)):
            nothing_read = file_state(entry) is JobState.FAILED
            (errors if nothing_read else warnings).append(f"{name}: {notice}")
    status = _UNFINISHED.get(state.status) or ("failed" if errors else "completed")
    url = f"{base_url}/tasks/{JOB}{state.record.id}"
    return Task(
        task_id=JOB + state.record.id,
        status=status,
        backend=options_of(state).backend or "pipeline",
        file_names=[name for name, _ in found],
        created_at=iso_time(state.created_at),
        started_at=iso_time(state.started_at) if state.started_at else None,
        completed_at=iso_time(state.finished_at) if state.finished_at else None,
        status_url=url,
        result_url=f"{url}/result",
        error=" ".join(errors) if status == "failed" else None,
        engines=[engines_of(entry) for _, entry in found],
        warnings=warnings,
    )


def options_of(state: ParseState) -> LegacyOptions:
    return state.record.legacy or LegacyOptions()
