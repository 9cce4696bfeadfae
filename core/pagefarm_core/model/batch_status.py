"""What the API says of a batch."""

from pydantic import BaseModel, Field

from pagefarm_core.errors import Notice
from pagefarm_core.model.jobs import JobState, PageCounts
from pagefarm_core.model.status import with_example


class BatchStatus(BaseModel):
    model_config = with_example(
        {
            "name": "archive",
            "jobs": {"queued": 120, "running": 2, "succeeded": 876, "failed": 2},
            "pages": {"total": 41000, "done": 36100, "degraded": 0, "failed": 0},
            "failures": {"password_required": 2},
            "pages_per_second": 9.8,
            "seconds_left": 500,
        }
    )

    name: str
    jobs: dict[JobState, int] = Field(description="How many jobs are in each state.")
    pages: PageCounts
    failures: dict[str, int] = Field(description="Failed and partial jobs by code.")
    pages_per_second: float = Field(description="The pace of the slots that are on its jobs now.")
    seconds_left: float | None = Field(description="At that pace; null while no slot is on it.")
    warnings: list[Notice] = Field(
        [], description="`jobs_unlisted`, if listing or retrying the batch would miss some jobs."
    )

    @property
    def ended(self) -> bool:
        return not any(count for state, count in self.jobs.items() if not state.ended)


class BatchChange(BaseModel):
    model_config = with_example({"changed": 122, "next": None})

    changed: int = Field(description="Jobs that this request cancelled, retried or erased.")
    next: str | None = Field(description="If set, repeat the request with this as `cursor`.")
    warnings: list[Notice] = Field(
        [], exclude_if=lambda found: not found, description="Jobs that could not be changed."
    )
