"""What a slot does with a task that it has claimed."""

from functools import partial
from typing import NamedTuple

from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.chunk_work import ChunkWork, stored_parts
from pagefarm_core.steps.leased_step import LeasedStep, ledger_tasks
from pagefarm_core.steps.sources import fetch_source
from pagefarm_core.store import records
from pagefarm_workers.runtime.reader.handle import Reader
from pagefarm_workers.runtime.steps import parse_chunk, reduce_job, second_readings


class Tally(NamedTuple):
    pages: int
    tried: int
    read: int
    """By the chunk's own engine, not by a fallback."""


def run_chunk(step: LeasedStep, reader: Reader, worker: str) -> Tally:
    claim, ledger = step.claim, step.farm.ledger
    assert claim.task.spec
    work = ChunkWork.model_validate_json(claim.task.spec)
    key = records.part_key(step.job, work.id, claim.token)
    out_of_memory_before = reader.out_of_memory_events
    recovery = parse_chunk(
        step.job,
        work,
        key,
        store=step.store,
        reader=reader,
        worker=worker,
        checkpoint=step.checkpoint,
        lost_attempts=claim.task.losses,
    )
    degraded, failed = len(recovery.degraded), len(recovery.failed)
    step.commit(lambda: ledger.tasks.commit_chunk(claim, key, degraded, failed))
    read = len(work.wanted) - degraded - failed
    pages = {f"pages:{work.chunk.route}": read, "pages:degraded": degraded, "pages:failed": failed}
    ledger.counters.add(
        {
            **({"pages:escalated": read} if work.escalated else pages),
            "retries:reader_fault": recovery.attempts - 1,
            f"out_of_memory:{work.chunk.reader}": reader.out_of_memory_events
            - out_of_memory_before,
        }
    )
    return Tally(len(work.wanted), len(work.wanted) - recovery.declined, read)


def run_reduce(step: LeasedStep, reader: Reader) -> None:
    job, tasks = step.job, step.farm.ledger.tasks
    chunks = step.retrying(lambda: tasks.of_job(job.id))
    parts = [*job.earlier_parts, *sorted(task.result for task in chunks if task.result)]
    if not any(task.optional for task in chunks):
        doubtful = second_readings(job, parts, step.store)
        seconds = ledger_tasks(doubtful, stored_parts(step.store, job)) if doubtful else []
        if not all(task.result for task in seconds):
            step.commit(lambda: tasks.escalate(step.claim, seconds))
            return
        parts += [task.result for task in seconds if task.result]
    with scratch_folder() as folder:
        manifest = reduce_job(
            job,
            parts,
            folder,
            store=step.store,
            reader=reader,
            checkpoint=step.checkpoint,
            fetch_source=partial(fetch_source, step),
        )
        step.succeed(folder, manifest, parts)
