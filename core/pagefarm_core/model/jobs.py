"""A job as it is stored: what was asked for, and how a run of it ended."""

import time
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import Manifest, ManifestSource
from pagefarm_core.model.names import digest
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import SecondReading

Priority = Literal["low", "normal", "high"]
MAX_STATUS_WARNINGS = 100


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    PARTIAL = "partial"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self not in (JobState.QUEUED, JobState.RUNNING)


class Source(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    size: int
    pages: int | None = None
    sha256: str | None = None
    origin: str | None = None
    key: str | None = None
    """Where the farm's own store has it. Without one, `uri` is read where it lies."""
    uri: str | None = None
    version_id: str | None = None
    etag: str | None = None

    def for_manifest(self, sha256: str | None = None) -> ManifestSource:
        return ManifestSource(
            name=self.name,
            sha256=self.sha256 or sha256,
            pages=self.pages or 0,
            origin=self.origin or self.uri,
            version=self.version_id or self.etag,
        )


class PageCounts(BaseModel):
    total: int = Field(0, description="Pages to read; 0 until the document has been split.")
    done: int = Field(0, description="Pages dealt with, degraded and failed ones included.")
    degraded: int = Field(0, description="Pages that a fallback read.")
    failed: int = Field(0, description="Pages that nothing could read.")
    doubtful: int = Field(0, description="Pages that need a look; counted when the job ends.")


class Outcome(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    state: JobState
    started_at: float | None = None
    finished_at: float = Field(default_factory=time.time)
    pages: PageCounts = PageCounts()
    failed_pages: list[int] = []
    degraded_pages: list[int] = []
    doubtful_pages: list[int] = []
    warnings: list[Notice] = []
    error: Notice | None = None
    result: str | None = None
    """The result's folder: a prefix in the farm's store, or an `s3://` URI."""
    parts: list[str] = []
    """The parts of a partial result, which a retry builds on."""
    reuse_key: str | None = None
    reused_from: str | None = None
    job_created_at: float | None = None
    """Tells its job from a later one with the same id."""
    engines: list[str] = []
    """Those that read its pages. Empty in what release 0.1.0 stored."""
    members: list[str] = Field([], exclude_if=lambda members: not members)
    """The jobs of the documents that were unpacked from it."""
    pages_read: int = 0
    """By workers in this run. 0 in what release 0.1.0 stored."""
    source_pages: int = 0
    """The document's length, selected or not. 0 in what earlier releases stored."""

    @property
    def can_be_retried(self) -> bool:
        """A result that is partial only because its source is damaged would come out the same."""
        if self.state is JobState.PARTIAL:
            return bool(self.failed_pages or self.degraded_pages)
        return self.state is not JobState.SUCCEEDED

    @property
    def partial_code(self) -> str:
        if self.failed_pages:
            return "pages_failed"
        return "pages_degraded" if self.degraded_pages else "source_damaged"

    @classmethod
    def of(cls, manifest: Manifest, result: str, parts: list[str]) -> "Outcome":
        failed, degraded = manifest.failed_pages, manifest.degraded_pages
        doubtful, total = manifest.doubtful_pages, len(manifest.pages)
        counts = {"degraded": len(degraded), "failed": len(failed), "doubtful": len(doubtful)}
        return cls(
            state=JobState(manifest.state),
            pages=PageCounts(total=total, done=total, **counts),
            source_pages=manifest.source.pages,
            failed_pages=failed,
            degraded_pages=degraded,
            doubtful_pages=doubtful,
            engines=sorted({page.engine for page in manifest.pages if page.engine}),
            warnings=first_warnings(manifest.warnings),
            result=result,
            parts=parts if manifest.state == "partial" else [],
        )


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    id: str
    owner: str
    """A one-way digest of the API key."""
    source: Source
    options: JobOptions
    priority: Priority = "normal"
    batch: str | None = None
    force: bool = False
    destination: str | None = None
    """The `s3://` folder of the result. Without one, the result stays in the farm's store."""
    webhook: str | None = None
    container: str | None = Field(None, exclude_if=lambda container: container is None)
    """The job of the outermost zip or mail, which unpacked this and any documents in this."""
    fingerprint: str = ""
    """Of the request, to tell a repeat of an idempotency key from a conflict."""
    created_at: float = Field(default_factory=time.time)
    source_time: float | None = None
    """When an `s3://` source was written."""

    run: int = 1
    """Each retry starts the next run."""
    round: int = 1
    """Names the folder of its work. Each retry of a partial result starts the next round, which
    reads only `redo`. The farm draws the first at random: an erased job's id can come back, and
    what that job's workers still write must not land in the new one's folder."""
    redo: list[int] = []
    earlier_parts: list[str] = []
    earlier_result: str | None = None
    revision: SecondReading | None = None
    """Set if the round starts from the readings of `earlier_result`. Then an empty `redo` means
    that no page is read."""

    @property
    def reading_options(self) -> JobOptions:
        """What this round's pages are read with."""
        return (self.revision and self.revision.options) or self.options

    @property
    def order(self) -> tuple[float, float]:
        """At one destination the newer source wins, and then the newer job."""
        return (self.source_time or self.created_at, self.created_at)

    def member_id(self, name: str) -> str:
        """A split that is repeated finds the jobs that it made before."""
        return digest(self.id, str(self.created_at), name)

    def is_same_run(self, other: "Job") -> bool:
        return (self.id, self.created_at, self.run) == (other.id, other.created_at, other.run)

    def wrote(self, manifest: Manifest) -> bool:
        return (manifest.job, manifest.order) == (self.id, self.order)

    def retried(self, outcome: Outcome) -> "Job":
        changes: dict[str, object] = {"run": self.run + 1}
        if outcome.state is JobState.PARTIAL:
            changes |= {
                "round": self.round + 1,
                "redo": sorted({*outcome.failed_pages, *outcome.degraded_pages}),
                "earlier_parts": outcome.parts,
                "earlier_result": outcome.result,
                "revision": None,
            }
        return self.model_copy(update=changes)


def first_warnings(warnings: list[Notice]) -> list[Notice]:
    """Keeps a job's record small; its manifest has them all."""
    more = len(warnings) - MAX_STATUS_WARNINGS
    if more <= 0:
        return warnings
    rest = Notice(code="more_warnings", message=f"manifest.json has {more} more warnings.")
    return [*warnings[:MAX_STATUS_WARNINGS], rest]
