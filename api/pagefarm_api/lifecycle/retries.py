"""A retry reads and writes the bucket again, so it passes the checks of a new job."""

from pagefarm_api.http.access import Access, Caller
from pagefarm_api.intake.destinations import claim_destination
from pagefarm_api.lifecycle import control
from pagefarm_core.connections.farm import Farm
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.requests.retry_request import RetryRequest
from pagefarm_core.store.uri import S3Uri


def checked_retry(
    farm: Farm, caller: Caller, job_id: str, access: Access, request: RetryRequest
) -> JobEntry:
    if access.has_several_owners:
        job = control.find_job(farm, caller, job_id).job
        for place in filter(None, (job.source.uri, job.destination)):
            access.check_place(caller, S3Uri.parse(place))
        claim_destination(farm, access, job)
    return control.retry_job(farm, caller, job_id, request)
