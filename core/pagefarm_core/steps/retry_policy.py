"""What happens when an engine fails on a chunk: try again, halve, fall back, mark the page."""

from collections.abc import Callable
from dataclasses import dataclass, field

import structlog

from pagefarm_core.engine_specs import OFFICE_QUEUE, TEXT_QUEUE, engine_specs
from pagefarm_core.errors import Notice
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.page_ranges import format_pages
from pagefarm_core.model.parts import Attempt, PageResult
from pagefarm_core.model.plan import Chunk
from pagefarm_core.process.child import ChildFault

log = structlog.get_logger()


def fallbacks(chunk: Chunk, options: JobOptions) -> list[str]:
    engines = [TEXT_QUEUE] if chunk.route == "text" and chunk.file_type == "pdf" else []
    if options.ocr != "never" and (fallback := engine_specs()[chunk.reader].fallback):
        engines.append(fallback)
    return [engine for engine in engines if engine != chunk.reader]


@dataclass
class ChunkRecovery:
    """Gets every page that can be read. Losing a host never comes here: its lease just expires."""

    queue: str
    fallbacks: list[str]
    attempt: Callable[[Attempt], list[PageResult]]
    """Keeps the pages that it reads and returns those it can't; may raise `ChildFault`."""
    attempts: int = 0
    engines: set[str] = field(default_factory=set)
    degraded: list[int] = field(default_factory=list)
    failed: list[PageResult] = field(default_factory=list)
    declined: int = 0
    """Pages that the engine didn't try, or its host refused, which say nothing of its health."""

    def read(self, pages: list[int]) -> None:
        whole = Attempt(self.queue, pages)
        fault = self._try(whole)
        # A second hang would cost another whole deadline; halving finds a passing one too.
        if fault and (fault.code != "timed_out" or len(pages) == 1):
            fault = self._try(whole)
        if fault:
            self._narrow(pages, fault)

    def _narrow(self, pages: list[int], fault: ChildFault) -> None:
        # Each try at an Office file opens all of it, so halving would only repeat the fault.
        if len(pages) == 1 or self.queue == OFFICE_QUEUE:
            for page in pages:
                self._fall_back(_unread(page, self.queue, fault))
            return
        middle = len(pages) // 2
        for half in (pages[:middle], pages[middle:]):
            if half_fault := self._try(Attempt(self.queue, half)):
                self._narrow(half, half_fault)

    def _try(self, attempt: Attempt) -> ChildFault | None:
        outcome = self._run(attempt)
        if isinstance(outcome, ChildFault):
            return outcome
        for unread in outcome:
            details = unread.details
            self.declined += details.get("attempts") == 0 or details.get("declined") is True
            self._fall_back(unread)
        return None

    def _fall_back(self, unread: PageResult) -> None:
        for engine in self.fallbacks:
            outcome = self._run(Attempt(engine, [unread.page], after=unread))
            if not outcome:
                self.degraded.append(unread.page)
                return
            also = (
                _unread(unread.page, engine, outcome)
                if isinstance(outcome, ChildFault)
                else outcome[0]
            )
            unread.warnings += also.warnings
        self.failed.append(unread)

    def _run(self, attempt: Attempt) -> list[PageResult] | ChildFault:
        self.attempts += 1
        self.engines.add(attempt.engine)
        try:
            return self.attempt(attempt)
        except ChildFault as fault:
            pages = format_pages(attempt.pages)
            log.warning("reader_fault", reader=attempt.engine, tried=pages, cause=str(fault))
            return fault


def _unread(page: int, engine: str, fault: ChildFault) -> PageResult:
    other_way = "convert a PDF of the file" if engine == OFFICE_QUEUE else "try another engine"
    warning = Notice(
        code=f"reader_{fault.code}",
        message=f"Engine {engine} failed on page {page}: {fault}.",
        remedy=f"Retry the job, or {other_way}.",
        page=page,
    )
    return PageResult(page=page, route="failed", warnings=[warning])
