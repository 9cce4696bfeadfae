"""The limit on each key's unfinished jobs."""

from pagefarm_api.http.access import Caller
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import BacklogFull


def check_room(farm: Farm, caller: Caller, job_id: str | None = None) -> None:
    """A repeat of an accepted request passes, if its `job_id` is given."""
    limit = farm.settings.max_backlog
    is_full = farm.ledger.jobs.unfinished(caller.owner) >= limit
    if is_full and not (job_id and farm.records.job(job_id)):
        raise BacklogFull(
            "backlog_full",
            f"This key's backlog is at its limit of {limit} unfinished jobs.",
            "Wait for some to end, or ask the operator to raise PAGEFARM_MAX_BACKLOG.",
        )
