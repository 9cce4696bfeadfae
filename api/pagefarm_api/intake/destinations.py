"""Where in a caller's bucket a result goes, and whose that folder is.

claims/<digest of the folder>    a `_Claim`, for a folder that is granted to several owners

A manifest names its job but no owner, and the job may be erased while its result stays.
"""

import time
from typing import Literal

from pydantic import BaseModel

from pagefarm_api.http.access import Access, Caller
from pagefarm_api.http.grants import as_resolved
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import BadRequest, DocumentError
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.names import digest, safe_path
from pagefarm_core.steps.publishing import read_manifest
from pagefarm_core.store import StoreRefused, open_store
from pagefarm_core.store.records import read_model
from pagefarm_core.store.uri import S3Uri

_MAX_KEY_BYTES = 900  # S3 allows 1,024, and the files' names come after
_SECONDS_TO_STORE_A_JOB = 600


class _Claim(BaseModel):
    format_version: Literal[1] = 1
    owner: str
    jobs: dict[str, float] = {}
    """Those that may still write to the folder, each with the time when it claimed it."""


def checked_destination(access: Access, caller: Caller, output: str, name: str) -> str:
    destination = S3Uri.parse(output).joined(safe_path(name) + "/")
    access.check_place(caller, destination)
    if len(destination.key.encode()) > _MAX_KEY_BYTES:
        raise BadRequest(
            "invalid_options", "The result's key would be too long.", "Give a shorter `name`."
        )
    return str(destination)


def claim_destination(farm: Farm, access: Access, job: Job) -> None:
    """Refuses the job if another owner's result is in its folder, or is on its way there."""
    if not (job.destination and access.has_several_owners):
        return
    folder = S3Uri.parse(job.destination)
    key = f"claims/{digest(str(as_resolved(folder)))}"
    with farm.ledger.lock(key):
        claim = read_model(farm.store, key, _Claim)
        writing = _still_writing(farm, claim) if claim else {}
        holders = {_owner_of_result(farm, job.destination, claim)}
        holders |= {claim.owner} if claim and writing else set()
        if any(holder and not access.may_replace(job.owner, holder, folder) for holder in holders):
            raise DocumentError(
                "output_taken",
                f"{job.destination} is taken by another owner's result.",
                "Choose another `output` or `name`, or have that result removed from the bucket.",
            )
        if claim or access.is_shared(folder):  # elsewhere, an erased job leaves nothing behind
            claim = _Claim(owner=job.owner, jobs=writing | {job.id: time.time()})
            farm.store.put(key, claim.model_dump_json().encode())


def _owner_of_result(farm: Farm, destination: str, claim: _Claim | None) -> str | None:
    try:
        manifest = read_manifest(open_store(destination))
    except StoreRefused:  # the job meets this too, and fails as `output_refused`
        return None
    if manifest is None:
        return None
    known = (farm.records.job(manifest.job) if manifest.job else None) or claim
    return known.owner if known else None


def _still_writing(farm: Farm, claim: _Claim) -> dict[str, float]:
    def may_write(job_id: str, since: float) -> bool:
        job = farm.records.job(job_id)
        outcome = farm.records.outcome(job) if job else None
        if job and not outcome:
            return True
        if outcome and outcome.finished_at > since:
            return False
        return time.time() - since < _SECONDS_TO_STORE_A_JOB  # it, or its retry, is being accepted

    return {job_id: since for job_id, since in claim.jobs.items() if may_write(job_id, since)}
