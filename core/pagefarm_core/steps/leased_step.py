"""One attempt at a claimed task, and each way that it can end."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path

import structlog

from pagefarm_core.errors import DocumentError, EngineBroken, EngineUnavailable, Outage, disk_fault
from pagefarm_core.ledger.counters import step_time
from pagefarm_core.ledger.scheduled_tasks import FINALIZE
from pagefarm_core.ledger.tasks import NewTask
from pagefarm_core.model.jobs import Outcome
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.outages import wait_out
from pagefarm_core.process.scratch import check_scratch
from pagefarm_core.steps.chunk_work import ChunkWork
from pagefarm_core.steps.delivery import deliver_failure, deliver_result
from pagefarm_core.steps.lease import Lease, LeaseLost, Stopping
from pagefarm_core.steps.stalls import LocalFault
from pagefarm_core.store import MissingObject, records

log = structlog.get_logger()


class LeasedStep(Lease):
    def run(self, body: Callable[["LeasedStep"], None]) -> None:
        """An exception that isn't the job's own fault is raised again.

        If the cause is known not to lie in the task, that is handed back at once. Otherwise the
        attempt counts as lost, so that the task can't block the queue for ever.
        """
        context = {"job": self.job.id, "task": self.claim.task.name}
        with self.kept_alive(), structlog.contextvars.bound_contextvars(**context):
            try:
                self._run_to_an_end(body)
            except LeaseLost:
                log.info("attempt_abandoned")
                with contextlib.suppress(Outage):
                    self._discard_writes()
            except (Stopping, EngineUnavailable, EngineBroken, LocalFault):
                self._hand_back()
                raise
            except (Outage, OSError) as error:  # its own disk: other outages are waited out
                fault = error if isinstance(error, Outage) else disk_fault(error)
                # With room for other files, it may be this task that is too large.
                self._hand_back(lost=_scratch_works())
                raise LocalFault(fault.code, fault.message, fault.remedy) from error

    def succeed(
        self, folder: Path, manifest: Manifest, parts: list[str], reused_from: str | None = None
    ) -> None:
        """Publishes the result in `folder` and ends the job with it."""
        self._end(deliver_result(self, folder, manifest, parts, reused_from))

    def _run_to_an_end(self, body: Callable[["LeasedStep"], None]) -> None:
        started = time.monotonic()
        try:
            self._check_losses()
            body(self)
        except DocumentError as error:
            check_scratch()  # a full disk must not pass for a bad document
            if self.claim.task.optional:
                log.warning("second_reading_given_up", cause=error.message)
                self.commit(lambda: self.farm.ledger.tasks.commit_chunk(self.claim, None))
            else:
                self._end(deliver_failure(self, error.notice))
        except MissingObject as missing:
            # The ledger and the store disagree. Splitting again resumes from what the store has.
            log.warning("job_reloaded", cause=missing.message)
            self.commit(lambda: self.farm.ledger.jobs.forget_claimed(self.claim))
            wait_out(lambda: self.farm.restore(self.job.id), self.stop_if_stopping)
        else:
            seconds = time.monotonic() - started
            self.farm.ledger.counters.add(step_time(self.claim.task.queue, seconds))
            log.info("task_done", pages=self.claim.task.pages, seconds=round(seconds, 3))

    def _hand_back(self, lost: bool = False) -> None:
        with contextlib.suppress(Outage):  # then the lease runs out instead
            self.farm.ledger.tasks.hand_back(self.claim, lost)
            log.info("task_handed_back")

    def _check_losses(self) -> None:
        task = self.claim.task
        if task.losses >= self.farm.settings.max_host_losses:
            raise DocumentError(
                "workers_lost",
                f"Step {task.name} of {self.job.source.name} lost its worker {task.losses} times.",
                "Check their logs, memory and disk, then retry the job; its work is kept.",
            )

    def _end(self, outcome: Outcome) -> None:
        # Sealing ends the lease, so from here only a shutdown may stop the wait.
        sealed = wait_out(
            lambda: self.farm.end_job(self.job, outcome, self.claim),
            self.stop_if_stopping,
            on_outage=self._stall(own_store=True),
        )
        if sealed is None or sealed.finished_at != outcome.finished_at:
            raise LeaseLost

    def _discard_writes(self) -> None:
        """Tidying an ended job removes stale attempts; this is for one that wrote after that."""
        stored = self.farm.records
        job = stored.job(self.job.id)
        if job is None or job.created_at != self.job.created_at:
            # Only its own folders: a new job may have the id, and be storing its source.
            self.farm.store.delete_prefix(records.work_prefix(self.job))
            result = records.result_prefix(self.job, self.claim.token)
            self.farm.store.delete_prefix(result.removesuffix("/"))  # a folder or a pack
        elif stored.outcome(job):
            self.farm.ledger.scheduled_tasks.schedule(FINALIZE, job.id)


def _scratch_works() -> bool:
    with contextlib.suppress(Outage):
        check_scratch()
        return True
    return False


def ledger_tasks(chunks: list[ChunkWork], parts: dict[str, str]) -> list[NewTask]:
    """The chunks as the ledger's tasks. Those that `parts` has are done already."""
    return [
        NewTask(
            name=work.id,
            queue=work.chunk.reader,
            pages=len(work.wanted),
            spec=work.model_dump_json(exclude_defaults=True),
            result=parts.get(work.id),
            optional=work.escalated,
        )
        for work in chunks
    ]
