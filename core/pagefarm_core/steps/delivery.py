"""Puts a job's result, or its failure, where the job asked for it, under the task's lease."""

from pathlib import Path

from pagefarm_core.errors import DocumentError, Notice
from pagefarm_core.model.jobs import JobState, Outcome
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.model.names import digest
from pagefarm_core.outages import pause
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.earlier_results import keep_earlier
from pagefarm_core.steps.lease import Lease
from pagefarm_core.steps.publishing import (
    read_manifest,
    replace_result,
    store_result,
    write_manifest,
)
from pagefarm_core.store import StoreRefused, open_store, records
from pagefarm_core.store.staging import take_over


def deliver_result(
    lease: Lease, folder: Path, manifest: Manifest, parts: list[str], reused_from: str | None
) -> Outcome:
    """Publishes the result in `folder`."""
    job = lease.job
    result = job.destination or records.result_prefix(job, lease.claim.token)
    manifest.job, manifest.order = job.id, job.order
    more: dict[str, object] = {"reused_from": reused_from}
    more["members"] = [job.member_id(name) for name in manifest.members]
    if not job.destination:
        write_manifest(folder, manifest)
        result = store_result(folder, lease.store, result)
    elif not _publish(lease, folder, manifest, job.destination):
        why = f"A newer job's result is at {result}, so this one was not written."
        manifest.warnings.insert(0, Notice(code="superseded", message=why))
    if manifest.can_be_reused and manifest.source.sha256:
        more["reuse_key"] = records.reuse_key(job, manifest.source.sha256)
    return Outcome.of(manifest, result, parts).model_copy(update=more)


def deliver_failure(lease: Lease, error: Notice) -> Outcome:
    """A destination gets a manifest with the error, so that its reader need not wait."""
    job = lease.job
    warnings = []
    if job.destination and not job.earlier_result:
        manifest = Manifest(
            state="failed",
            job=job.id,
            order=job.order,
            source=job.source.for_manifest(),
            options=job.options,
            error=error,
        )
        try:
            with scratch_folder() as nothing:
                _publish(lease, nothing, manifest, job.destination)
            warnings += manifest.warnings
        except DocumentError as refused:
            warnings.append(refused.notice)
    return Outcome(state=JobState.FAILED, error=error, warnings=warnings)


def _publish(lease: Lease, folder: Path, manifest: Manifest, destination: str) -> bool:
    """Writes to a place that other jobs may share. False if what is there must stay."""
    tasks = lease.farm.ledger.tasks

    def verify() -> None:  # asks Redis itself: after a freeze, the heartbeat's view is old
        lease.checkpoint()
        lease.commit(lambda: tasks.renew(lease.claim))

    while not lease.retrying(lambda: tasks.hold(lease.claim, digest(destination))):
        pause(0.2, lease.checkpoint)
    place = open_store(destination)
    store = lease.other_store(place, verify)
    write_manifest(folder, manifest)
    try:
        take_over(store)
        present = read_manifest(store)
        if present and present.outranks(manifest):
            return False
        kept = keep_earlier(folder, store, destination)
        # A cancel must not leave half a result, and the next writer shuts this one out.
        replace_result(folder, store, finishing=lease.other_store(place, lease.stop_if_stopping))
        if kept:  # for the job alone: the stored manifest may be reused elsewhere
            manifest.warnings.insert(0, kept)
    except StoreRefused as refused:
        raise DocumentError("output_refused", refused.message, refused.remedy) from refused
    return True
