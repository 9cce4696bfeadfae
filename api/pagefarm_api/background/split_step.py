"""Takes split tasks from the ledger, and turns each job into page-range tasks."""

import socket
from functools import partial
from pathlib import Path

import structlog

from pagefarm_api.background.members import accept_members
from pagefarm_api.background.reuse import reuse_result
from pagefarm_api.http.uploads import too_large
from pagefarm_core.connections.farm import Farm
from pagefarm_core.engine_specs import OFFICE_QUEUE, REDUCE_QUEUE, SPLIT_QUEUE
from pagefarm_core.errors import DocumentError
from pagefarm_core.ledger.tasks import NewTask
from pagefarm_core.model.jobs import first_warnings
from pagefarm_core.model.names import file_sha256, new_token
from pagefarm_core.model.plan import Plan
from pagefarm_core.outages import Checkpoint, pause, wait_out
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.chunk_work import (
    ChunkWork,
    chunk_work,
    early_parts,
    resumable_plan,
    stored_parts,
)
from pagefarm_core.steps.earlier_readings import EARLIER_PART, restore_readings
from pagefarm_core.steps.leased_step import LeasedStep, ledger_tasks
from pagefarm_core.steps.publishing import locate
from pagefarm_core.steps.sources import fetch_source
from pagefarm_core.steps.splitting import Splitter
from pagefarm_core.steps.stalls import LocalFault
from pagefarm_core.store import records

log = structlog.get_logger()


def split_next(farm: Farm, splitter: Splitter, checkpoint: Checkpoint) -> bool:
    """False if nothing was waiting, or this replica should leave it to another for now."""
    if not farm.health.can_work:
        return False
    tasks, token = farm.ledger.tasks, new_token()
    refs = tasks.dispatch([SPLIT_QUEUE], room=1)
    if refs and (
        claim := wait_out(lambda: tasks.claim(refs[0], socket.gethostname(), token), checkpoint)
    ):
        try:
            LeasedStep(farm, claim, checkpoint).run(lambda step: _split(step, splitter))
        except LocalFault as fault:
            log.warning("split_handed_back", code=fault.code, cause=str(fault))
            farm.ledger.faults.report(claim.job.id, fault.notice, farm_wide=False)
            pause(farm.settings.lease_seconds / 4, checkpoint)
        farm.top_up()
    return bool(refs)


def _split(step: LeasedStep, splitter: Splitter) -> None:
    if not step.claim.task.untried and (plan := resumable_plan(step.store, step.job)):
        _commit(step, plan)
    elif step.job.revision:
        _commit(step, _plan_revision(step, splitter))
    else:
        _split_or_reuse(step, splitter)


def _split_or_reuse(step: LeasedStep, splitter: Splitter) -> None:
    job, commit = step.job, partial(_commit, step)
    if job.source.sha256 and reuse_result(step, job.source.sha256, commit):
        return
    with scratch_folder() as scratch:
        source = _fetch_source(step, scratch / "source")
        sha256 = job.source.sha256 or file_sha256(source)
        if not job.source.sha256:
            if not job.source.key:  # report a missing password before any reuse
                splitter.inspect(source, job.source.name, None, scratch / "unused")
            if reuse_result(step, sha256, commit):
                return
        members = [] if job.container else accept_members(step, splitter, source)
        is_untried = step.claim.task.untried
        offer = partial(_offer, step, {} if is_untried else early_parts(step.store, job))
        plan = splitter.split(
            job, source, sha256, step.store, step.checkpoint, offer, members=members
        )
    commit(plan, may_have_parts=not is_untried)


def _plan_revision(step: LeasedStep, splitter: Splitter) -> Plan:
    job = step.job
    assert job.earlier_result
    result, prefix = locate(job.earlier_result, step.farm.store)
    result = step.other_store(result, step.checkpoint)
    earlier = restore_readings(job, step.store, result, prefix, job.wrote)
    if not job.redo:
        records.Records(step.store).save_plan(job, earlier)
        return earlier
    with scratch_folder() as scratch:
        source, sha256 = _fetch_source(step, scratch / "source"), earlier.source_sha256 or ""
        return splitter.split(job, source, sha256, step.store, step.checkpoint, earlier=earlier)


def _fetch_source(step: LeasedStep, target: Path) -> Path:
    source = step.job.source
    max_bytes = step.farm.settings.max_bytes
    if source.key is None and source.size > max_bytes:  # ingestion accepts any size
        refusal = too_large(max_bytes)
        raise DocumentError(refusal.code, refusal.message, refusal.remedy)
    return fetch_source(step, target)


def _offer(step: LeasedStep, parts: dict[str, str], chunks: list[ChunkWork], total: int) -> None:
    tasks = ledger_tasks(chunks, parts)
    step.commit(lambda: step.farm.ledger.tasks.offer_chunks(step.claim, tasks, total))
    step.farm.top_up()


def _commit(step: LeasedStep, plan: Plan, may_have_parts: bool = True) -> None:
    """A chunk whose part was stored before a Redis wipe or a cancel counts as done."""
    job = step.job
    if not all(map(step.store.head, job.earlier_parts)):
        raise DocumentError(
            "parts_lost",
            f"The store no longer has the pages already read of {job.source.name}.",
            "Send the document again.",
        )
    parts = stored_parts(step.store, job) if may_have_parts else {}
    tasks = ledger_tasks(chunk_work(job, plan), parts)
    if EARLIER_PART in parts:
        tasks.append(NewTask(name=EARLIER_PART, queue="", pages=0, result=parts[EARLIER_PART]))
    total, warnings = len(plan.pages), first_warnings(plan.warnings)
    reducer = REDUCE_QUEUE if plan.file_type == "pdf" else OFFICE_QUEUE
    step.commit(
        lambda: step.farm.ledger.tasks.commit_split(step.claim, tasks, total, warnings, reducer)
    )
    step.farm.ledger.faults.clear(job.id, farm_wide=False)  # of a replica that handed it back
    blank = (
        0
        if job.redo or EARLIER_PART in parts
        else sum(page.route == "blank" for page in plan.pages)
    )
    step.farm.ledger.counters.add({"pages:blank": blank})
