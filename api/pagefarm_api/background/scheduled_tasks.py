"""Runs the ledger's scheduled tasks as they fall due."""

import structlog

from pagefarm_api.lifecycle.finalizing import finalize
from pagefarm_core.connections.farm import Farm
from pagefarm_core.ledger.scheduled_tasks import FINALIZE

log = structlog.get_logger()


def _expire_escalation(farm: Farm, job_id: str) -> None:
    """Lets a job end with its first readings when its second engine stays away."""
    if pages := farm.ledger.tasks.expire_escalation(job_id, farm.settings.escalate_wait_seconds):
        log.warning("escalation_expired", job=job_id, pages=pages)
        farm.top_up()


_HANDLERS = {FINALIZE: finalize, "escalation": _expire_escalation}


def run_scheduled_task(farm: Farm) -> bool:
    """False if none was due. One that raises falls due again after a lease."""
    task = farm.ledger.scheduled_tasks.take(farm.settings.lease_seconds)
    if task is None:
        return False
    _HANDLERS[task.kind](farm, task.subject)
    farm.ledger.scheduled_tasks.end(task)
    return True
