"""A parse job's state, which follows from the states of its files' jobs."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pagefarm_api.http.access import Caller
from pagefarm_api.lifecycle.control import cancel_job, erase_with_members, find_job
from pagefarm_api.mineru_api import records
from pagefarm_api.mineru_api.records import Order, ParseRecord, has_expired
from pagefarm_api.mineru_api.sharing import leaving_job
from pagefarm_core.connections.farm import Farm
from pagefarm_core.engine_specs import queue_name
from pagefarm_core.errors import Conflict, NotFound, Notice
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.model.jobs import JobState, Outcome
from pagefarm_core.model.page_ranges import format_pages

JOB = "job_"
ParseStatus = Literal["queued", "running", "completed", "partial", "failed", "canceled"]
ERASED = Notice(code="job_erased", message="This file's job has been erased.")
CANCELED = Notice(code="canceled", message="The job was cancelled before this file was done.")


@dataclass(frozen=True)
class ParseState:
    record: ParseRecord
    entries: list[JobEntry | None]
    """One for each file; None if it was refused, or its job has been erased."""

    @property
    def status(self) -> ParseStatus:
        files = zip(self.record.files, self.entries, strict=True)
        states = {file_state(entry) if entry else file.state_without_job for file, entry in files}
        if not all(state.ended for state in states):
            return "queued" if states <= {JobState.QUEUED, JobState.FAILED} else "running"
        if JobState.CANCELLED in states:
            return "canceled"
        if JobState.FAILED not in states:  # MinerU's `partial` means that some files failed
            return "completed"
        return "failed" if states == {JobState.FAILED} else "partial"

    def name_of(self, number: int) -> str:
        file, entry = self.record.files[number], self.entries[number]
        return (file.joined_name or entry.job.source.name) if entry else file.refused_name or ""

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def created_at(self) -> float:
        return records.created_at(self.record.id)

    @property
    def started_at(self) -> float | None:
        return min((e.started_at for e in self.entries if e and e.started_at), default=None)

    @property
    def finished_at(self) -> float | None:
        ends = (entry.outcome.finished_at for entry in self.entries if entry and entry.outcome)
        return max(ends, default=self.created_at) if self.ended else None

    @property
    def is_gone(self) -> bool:
        """It is kept while any of its jobs exists, and for a day if a file was refused."""
        has_refusal = any(file.refusal for file in self.record.files)
        return not any(self.entries) and (has_expired(self.record.id) or not has_refusal)


def file_state(entry: JobEntry) -> JobState:
    """A result in which no page could be read is a failure to MinerU's clients."""
    outcome = entry.outcome if entry.state is JobState.PARTIAL else None
    is_empty = outcome and len(outcome.failed_pages) == outcome.pages.total
    return JobState.FAILED if is_empty else entry.state


def state_of(farm: Farm, record: ParseRecord) -> ParseState:
    def entry(job_id: str | None) -> JobEntry | None:
        with contextlib.suppress(NotFound):
            return find_job(farm, Caller(record.owner), job_id or "")
        return None

    return ParseState(record, [entry(file.job) for file in record.files])


def find_parse_job(farm: Farm, caller: Caller, job_id: str) -> ParseState:
    record = records.parse_store(farm.store).find(caller, job_id.removeprefix(JOB))
    if record is None or (state := state_of(farm, record)).is_gone:
        raise NotFound("job_not_found", "There is no such job.", "GET /v1/parse/jobs lists yours.")
    return state


def parse_jobs(
    farm: Farm, caller: Caller, order: Order, start: str | None = None, since: float = 0
) -> Iterator[ParseState]:
    for record in records.parse_store(farm.store).in_order(caller, order, start, since):
        if not (state := state_of(farm, record)).is_gone:
            yield state


def cancel_parse_job(farm: Farm, caller: Caller, job_id: str) -> ParseState:
    state = find_parse_job(farm, caller, job_id)
    if not state.ended:
        for number, entry in enumerate(state.entries):
            if entry and not entry.state.ended:
                _cancel_file(farm, caller, state, number)
        state = find_parse_job(farm, caller, job_id)
        if state.status == "canceled":
            return state
    raise Conflict("job_already_terminal", f"The job has already ended as {state.status}.")


def _cancel_file(farm: Farm, caller: Caller, state: ParseState, number: int) -> None:
    stored = records.parse_store(farm.store)
    with farm.ledger.lock(state.record.id):
        record = stored.read(state.record.id)
        if not (record and (job_id := record.files[number].job)):
            return
        with leaving_job(farm, record, number) as is_needed:
            if is_needed:
                file = record.files[number]
                file.job = file.joined_name = None
                file.refused_name, file.refusal = state.name_of(number), CANCELED
                file.state_without_job = JobState.CANCELLED
                stored.save(record)
            else:
                with contextlib.suppress(Conflict, NotFound):  # it has ended meanwhile
                    cancel_job(farm, caller, job_id)


def erase_unless_shared(farm: Farm, record: ParseRecord, number: int) -> None:
    """Takes the file's job out of the record, which the caller saves."""
    file = record.files[number]
    with leaving_job(farm, record, number) as is_needed:
        if file.job and not is_needed:
            erase_with_members(farm, file.job)
    file.job = file.joined_name = None


def engines_of(entry: JobEntry) -> str:
    """Those that read the file's pages, joined by `+`; until then, the job's engine."""
    options, used = entry.job.options, entry.outcome.engines if entry.outcome else []
    return "+".join(used) or queue_name(options.engine, options.tier)


def bad_pages(job_id: str, outcome: Outcome) -> Notice | None:
    if outcome.state is not JobState.PARTIAL:
        return None
    if not outcome.can_be_retried:
        losses = " ".join(warning.message for warning in outcome.warnings[:3])
        return Notice(code=outcome.partial_code, message=losses)
    kinds = {"not read": outcome.failed_pages, "read by a fallback": outcome.degraded_pages}
    faults = [f"Pages {how}: {format_pages(pages)}." for how, pages in kinds.items() if pages]
    return Notice(
        code=outcome.partial_code,
        message=" ".join(faults),
        remedy=f"POST /v1/jobs/{job_id}/retry reads only those again.",
    )


def iso_time(seconds: float | None = None) -> str:
    return datetime.fromtimestamp(seconds or time.time(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
