"""How one document of a batch ended."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pagefarm_core.errors import Notice, PagefarmError
from pagefarm_core.model.jobs import JobState


@dataclass(frozen=True)
class DocumentReport:
    name: str
    state: JobState
    pages: int = 0
    folder: Path | None = None
    error: Notice | None = None
    warnings: list[Notice] = field(default_factory=list)
    failed_pages: list[int] = field(default_factory=list)
    degraded_pages: list[int] = field(default_factory=list)
    doubtful_pages: list[int] = field(default_factory=list)
    reused: bool = False
    job: str | None = None
    replaced: Notice | None = None
    """Where the result that was in `folder` has gone."""

    @classmethod
    def failed(cls, name: str, error: PagefarmError, job: str | None = None) -> Self:
        return cls(name, JobState.FAILED, error=error.notice, job=job)


class Watcher:
    """Told of a batch's progress, from any thread."""

    def pages(self, document: str, done: int, total: int) -> None:
        """`document` is unique in the batch."""

    def finished(self, report: DocumentReport) -> None:
        pass

    def note(self, text: str) -> None:
        logging.getLogger("pagefarm").warning(text)
