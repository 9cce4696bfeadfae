"""No work twice: the same bytes, options and versions from the same key get the same result."""

import json
from collections.abc import Callable
from pathlib import Path

from pagefarm_core.content.passages import as_line, assign_to
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.manifest import PASSAGES_FILE, ManifestSource
from pagefarm_core.model.plan import Plan
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.earlier_readings import restore_readings
from pagefarm_core.steps.leased_step import LeasedStep
from pagefarm_core.steps.publishing import locate, read_manifest, stored_files
from pagefarm_core.store import MissingObject, StoreRefused, records


def reuse_result(step: LeasedStep, sha256: str, reduce_again: Callable[[Plan], None]) -> bool:
    """Copy an earlier job's result, so that erasing either job leaves the other whole.

    If only the formats differ, the readings are reused, and `reduce_again` gets their plan.
    """
    job, stored = step.job, records.Records(step.store)
    if job.force or job.redo:
        return False
    key = records.reuse_key(job, sha256)
    earlier_id = stored.reusable_job_id(key)
    earlier = stored.job(earlier_id) if earlier_id else None
    outcome = stored.outcome(earlier) if earlier else None
    # The key may have outlived its job, whose id another document now has.
    if not (earlier and outcome and outcome.result and outcome.reuse_key == key):
        return False
    versions = step.retrying(step.farm.ledger.fleet.versions)
    store, prefix = locate(outcome.result, step.farm.store)
    store = step.other_store(store, step.checkpoint)
    with scratch_folder() as folder:
        try:
            manifest = read_manifest(store, prefix)
            if not manifest or not earlier.wrote(manifest) or not manifest.was_made_with(versions):
                return False
            if manifest.options != job.options:
                plan = restore_readings(job, step.store, store, prefix, manifest.__eq__)
                stored.save_plan(job, plan)
                reduce_again(plan)
                return True
            for path in stored_files(store, prefix, manifest):
                (folder / path).parent.mkdir(exist_ok=True)
                store.download(prefix + path, folder / path)
            if "passages" in job.options.formats and not (folder / PASSAGES_FILE).exists():
                return False
            if read_manifest(store, prefix) != manifest:  # erased or replaced in the meantime
                return False
        except (MissingObject, StoreRefused, DocumentError):
            return False
        found = {"pages": manifest.source.pages, "repaired": manifest.source.repaired}
        manifest.source = job.source.for_manifest(sha256).model_copy(update=found)
        if "passages" in job.options.formats:
            _reassign_passages(folder / PASSAGES_FILE, manifest.source)
        step.succeed(folder, manifest, [], reused_from=earlier.id)
    return True


def _reassign_passages(path: Path, source: ManifestSource) -> None:
    """They name their document, and the same bytes may have come under another name."""
    earlier = path.rename(path.with_suffix(".earlier"))
    with earlier.open("rb") as lines, path.open("wb") as file:
        file.writelines(map(as_line, assign_to(source, map(json.loads, lines))))
