"""The ledger's entries as the API shows them."""

import time
from datetime import UTC, datetime
from itertools import groupby

from pagefarm_api.http.access import Caller
from pagefarm_core.connections.farm import Farm, worker_queues
from pagefarm_core.engine_specs import SPLIT_QUEUE
from pagefarm_core.errors import Notice
from pagefarm_core.ledger.fleet import SlotReport
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.model.status import JobStatus, QueueStatus, SlotStatus, WorkerStatus

_READY = ("idle", "busy")


def job_statuses(farm: Farm, entries: list[JobEntry]) -> list[JobStatus]:
    queues = {queue for entry in entries for queue in entry.queues} - {SPLIT_QUEUE}
    slots = farm.ledger.fleet.slots() if queues else []
    stalls = {queue: stall for queue in queues if (stall := _stall(queue, slots))}
    waits = farm.ledger.faults.of_jobs([entry.job.id for entry in entries if not entry.state.ended])
    faults, disk_fault = farm.health.faults, farm.health.disk_fault

    def causes(entry: JobEntry) -> list[Notice]:
        if entry.state.ended:
            return []
        found = [fault for fault in faults if fault != disk_fault or SPLIT_QUEUE in entry.queues]
        found += [waits[entry.job.id]] if entry.job.id in waits else []
        by_code = {fault.code: fault for fault in found}
        of_queues = [stalls[queue] for queue in entry.queues if queue in stalls]
        found = [*by_code.values(), *(stall for stall in of_queues if stall.code not in by_code)]
        if entry.escalated and entry.job.options.escalate in entry.queues:
            found.append(_awaiting(entry.job.options.escalate, farm.settings.escalate_wait_seconds))
        return found

    return [job_status(entry, causes(entry)) for entry in entries]


def job_status(entry: JobEntry, stalls: list[Notice]) -> JobStatus:
    job = entry.job
    status = JobStatus(
        id=job.id,
        name=job.source.name,
        state=entry.state,
        pages=entry.pages,
        source_pages=job.source.pages or None,
        warnings=[*stalls, *entry.warnings],
        options=job.options,
        priority=job.priority,
        batch=job.batch,
        source=job.source.uri,
        output=job.destination,
        has_result=job.earlier_result is not None,
        created_at=datetime.fromtimestamp(job.created_at, UTC),
        started_at=datetime.fromtimestamp(entry.started_at, UTC) if entry.started_at else None,
    )
    if entry.state.ended and (outcome := entry.outcome):
        status.failed_pages, status.degraded_pages = outcome.failed_pages, outcome.degraded_pages
        status.doubtful_pages, status.engines = outcome.doubtful_pages, outcome.engines
        status.source_pages = outcome.source_pages or status.source_pages
        status.error, status.reused_from = outcome.error, outcome.reused_from
        status.has_result, status.members = outcome.result is not None, outcome.members
        status.finished_at = datetime.fromtimestamp(outcome.finished_at, UTC)
        status.pages_per_second = _pace(entry, outcome.finished_at)
    elif not stalls and (pace := _pace(entry, time.time())):
        status.pages_per_second = pace
        status.seconds_left = round((entry.pages.total - entry.pages.done) / pace, 1)
    return status


def _awaiting(engine: str | None, seconds: float) -> Notice:
    span = f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:g} seconds"
    return Notice(
        code="awaiting_second_engine",
        message=f"Doubtful pages wait for {engine}. If it reads no page for {span}, they keep "
        "their first reading and the job ends.",
    )


def _pace(entry: JobEntry, until: float) -> float | None:
    if not (entry.started_at and entry.pages_read and until > entry.started_at):
        return None
    return float(f"{entry.pages_read / (until - entry.started_at):.4g}")


def _stall(queue: str, slots: list[SlotReport]) -> Notice | None:
    """Why nothing will take a task from the queue, if that is so."""
    serving = [slot for slot in slots if queue in slot.queues and slot.state != "draining"]
    if not serving:
        return Notice(
            code="no_worker",
            message=f"No live worker takes the queue {queue}; the job waits for one.",
            remedy=f"Start one with `pagefarm worker --queues {queue}`.",
        )
    if all(slot.state == "paused" for slot in serving) and (error := serving[0].error):
        message = f"Every worker of the queue {queue} is paused: {error.message}"
        return Notice(code=error.code, message=message, remedy=error.remedy)
    return None


def worker_statuses(farm: Farm, caller: Caller) -> list[WorkerStatus]:
    workers = []
    live = farm.ledger.fleet.slots()
    entries = farm.ledger.jobs.get_many({slot.job for slot in live if slot.job})
    documents = {x.job.id: x.job.source.name for x in entries if x and caller.may_see(x.job)}
    for name, group in groupby(live, lambda slot: slot.worker):
        reports = list(group)
        slots = [_slot_status(report, documents) for report in reports]
        first = slots[0]
        ratios = [slot.batch_ratio or 0 for slot in slots if slot.device == first.device]
        workers.append(
            WorkerStatus(
                name=name,
                ready=all(slot.state in _READY for slot in slots),
                queues=list(dict.fromkeys(queue for slot in slots for queue in slot.queues)),
                device=first.device,
                vram_gb=first.vram_gb,
                batch_ratio=sum(ratios) or None,
                warmup_seconds=first.warmup_seconds,
                pages_done=sum(slot.pages_done for slot in slots),
                pages_per_second=round(sum(slot.pages_per_second for slot in slots), 3),
                error=next((slot.error for slot in slots if slot.error), None),
                languages=sorted({code for report in reports for code in report.languages}),
                slots=slots,
            )
        )
    return workers


def _slot_status(report: SlotReport, documents: dict[str, str]) -> SlotStatus:
    document = documents.get(report.job or "")
    work = {"document": document} if document else {"job": None, "task": None}
    return SlotStatus(**report.model_dump() | work)


def queue_statuses(farm: Farm) -> dict[str, QueueStatus]:
    ready = [slot for slot in farm.ledger.fleet.slots() if slot.state in _READY]
    return {
        name: QueueStatus(
            **dict(load),
            backlog_pages=load.waiting_pages + load.running_pages,
            slots=sum(name in slot.queues for slot in ready),
        )
        for name, load in farm.ledger.tasks.loads([SPLIT_QUEUE, *worker_queues()]).items()
    }
