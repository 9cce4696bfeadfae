"""The ledger, the store and the broker together: all that the farm's processes share."""

import contextlib

import structlog

from pagefarm_core.connections import broker
from pagefarm_core.connections.default_engine import DefaultEngine
from pagefarm_core.connections.health import Health
from pagefarm_core.connections.identity import Identity
from pagefarm_core.engine_specs import REDUCE_QUEUE, engine_specs
from pagefarm_core.errors import Outage
from pagefarm_core.ledger import Ledger
from pagefarm_core.ledger.scheduled_tasks import FINALIZE
from pagefarm_core.ledger.tasks import Claim
from pagefarm_core.model.jobs import Job, JobState, Outcome
from pagefarm_core.outages import Checkpoint
from pagefarm_core.settings import Settings
from pagefarm_core.store import Store, open_farm_store
from pagefarm_core.store.downloads import DownloadWatch
from pagefarm_core.store.records import Records
from pagefarm_core.store.retrying import RetryingStore

log = structlog.get_logger()


def worker_queues() -> list[str]:
    return [*engine_specs(), REDUCE_QUEUE]


class Farm:
    def __init__(self, settings: Settings) -> None:
        redis_url = settings.redis_url.get_secret_value()
        self.settings = settings
        self.store = open_farm_store(settings.store)
        self.records = Records(self.store)
        self.ledger = Ledger(redis_url, settings.lease_seconds)
        self.celery = broker.celery_app(redis_url)
        self.identity = Identity(self.ledger, self.store, settings.store or "")
        self.default_engine = DefaultEngine(self.ledger, self.store, self.identity)
        self.health = Health(self.ledger, self.store, settings.lease_seconds)

    @property
    def transfer_seconds(self) -> float:
        """How long an upload or a download may stand still."""
        return 2 * self.settings.lease_seconds * max(self.settings.deadline_scale, 1)

    def download_watch(self, checkpoint: Checkpoint = lambda: None) -> DownloadWatch:
        return DownloadWatch(checkpoint, self.transfer_seconds)

    def store_without_retries(self) -> Store:
        """For a request: a download that stalls is an outage, and no outage is waited out."""
        return RetryingStore(self.store, lambda: None, (Outage,), watch=self.download_watch())

    def top_up(self) -> None:
        """Send a task to each idle slot. What an outage leaves unsent, the reconciler sends."""
        with contextlib.suppress(Outage):
            for ref in self.ledger.tasks.dispatch(worker_queues()):
                broker.send(self.celery, ref)

    def end_job(self, job: Job, outcome: Outcome, claim: Claim | None = None) -> Outcome | None:
        """Returns the outcome that came first, or None if the claim or the run is stale."""
        entry = self.ledger.jobs.get(job.id)
        if entry is None:
            return None
        first = None
        is_running = claim and entry.job.is_same_run(job) and not entry.outcome
        if not (is_running and self.ledger.rebuilds.has_lost_nothing()):
            # Redis can forget its last writes, a cancel among them; the store's word stands.
            stored = self.records.job(job.id)
            if not (stored and stored.is_same_run(job)):  # erased or retried
                self.restore(job.id)
                return None
            first = self.records.outcome(job)
        known: dict[str, object] = {
            "started_at": entry.started_at,
            "pages_read": entry.pages_read,
            "job_created_at": job.created_at,
        }
        if outcome.result is None:  # it failed or was cancelled: keep what it had come to
            known |= {"pages": entry.pages, "result": job.earlier_result}
            known |= self._counts_of_earlier_result(job)
        sealed = self.ledger.jobs.seal(job, first or outcome.model_copy(update=known), claim)
        if sealed and not self.show_outcome(job, sealed):
            # It may have been erased meanwhile.
            self.ledger.scheduled_tasks.schedule(FINALIZE, job.id)
        return sealed

    def _counts_of_earlier_result(self, job: Job) -> dict[str, object]:
        """A retry that doesn't finish leaves the earlier result, so the job must describe that."""
        for run in range(job.run - 1, 0, -1):
            earlier = self.records.outcome(job.model_copy(update={"run": run}))
            if earlier and earlier.state in (JobState.SUCCEEDED, JobState.PARTIAL):
                names = ["pages", "failed_pages", "degraded_pages", "doubtful_pages"]
                names += ("source_pages", "engines")
                return {name: getattr(earlier, name) for name in names}
        return {}

    def show_outcome(self, job: Job, sealed: Outcome) -> bool:
        """True the first time."""
        self.records.save_outcome(job, sealed)
        if not self.ledger.jobs.finish(job, sealed):
            return False
        self.ledger.counters.add({f"jobs:{sealed.state}": 1})
        code = sealed.error.code if sealed.error else None
        log.info("job_ended", job=job.id, state=sealed.state.value, code=code)
        return True

    def restore(self, job_id: str) -> bool:
        """Make the ledger say of a job what the store does. False if the store has none."""
        with self.ledger.lock(job_id):
            return self.restore_locked(job_id)

    def restore_locked(self, job_id: str, counted: bool = False) -> bool:
        job = self.records.job(job_id)
        if job is None or self.records.is_deleted(job_id):
            self.ledger.jobs.forget(job_id)
            return False
        outcome = self.records.outcome(job)
        self.ledger.jobs.add(job, outcome, counted and outcome is not None)
        return True
