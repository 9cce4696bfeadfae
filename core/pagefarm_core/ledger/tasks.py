"""Tasks in the ledger: dispatching, leases and commits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from pagefarm_core.errors import Notice
from pagefarm_core.ledger.script import Connection, key
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.queues import REDUCE_QUEUE

NOTICES = TypeAdapter(list[Notice])


class TaskRef(BaseModel):
    """What a broker message says."""

    job: str
    name: str
    """A page range, `split` or `reduce`."""
    queue: str


class NewTask(BaseModel):
    name: str
    queue: str
    pages: int
    spec: str | None = None
    """A `ChunkWork`, as JSON."""
    result: str | None = None
    """The key of its part, once it is done."""
    optional: bool = False
    """A second reading: the job can end without it."""


class Task(NewTask):
    state: Literal["ready", "sent", "running", "done"]
    worker: str | None = None
    losses: int = 0
    """Leases that ran out. They say nothing of the pages."""
    untried: bool = False
    """Set on a new job's first split, for which the store has no work to go on from."""


@dataclass(frozen=True)
class Claim:
    job: Job
    task: Task
    token: str
    """Random, so no attempt from before a wipe of Redis can pass for a later one."""

    @property
    def fence(self) -> dict[str, str]:
        return {"job": self.job.id, "name": self.task.name, "token": self.token}


class QueueLoad(BaseModel):
    waiting_pages: int
    running_pages: int
    waiting_tasks: int
    running_tasks: int
    oldest_waiting_seconds: float


class Tasks:
    def __init__(self, connection: Connection, lease_seconds: float) -> None:
        self._connection = connection
        self._run = connection.run
        self._lease = lease_seconds

    def dispatch(self, queues: Iterable[str], room: int | None = None) -> list[TaskRef]:
        """The next tasks: `room` for each queue, or one for each idle slot."""
        return [TaskRef(**ref) for ref in self._run("dispatch", queues=[*queues], room=room)]

    def claim(self, ref: TaskRef, worker: str, token: str) -> Claim | None:
        reply = self._run("claim", **dict(ref), token=token, worker=worker, lease=self._lease)
        if not reply:
            return None
        return Claim(Job.model_validate_json(reply["job"]), Task(**reply["task"]), token)

    def renew(self, claim: Claim) -> bool:
        return bool(self._run("renew", **claim.fence, lease=self._lease))

    def hand_back(self, claim: Claim, lost: bool = False) -> None:
        """`lost` counts the attempt as if its lease had run out."""
        self._run("hand_back", **claim.fence, lost=lost)

    def hold(self, claim: Claim, place: str) -> bool:
        """Become the only writer of a destination, for as long as the lease lasts."""
        return bool(self._run("hold", **claim.fence, place=place))

    def offer_chunks(self, claim: Claim, tasks: list[NewTask], total: int) -> bool:
        """Let chunks be read before the split ends. `commit_split` withdraws those it lacks."""
        given = [task.model_dump(exclude_none=True) for task in tasks]
        return bool(self._run("offer_chunks", **claim.fence, tasks=given, total=total))

    def commit_split(
        self,
        claim: Claim,
        tasks: list[NewTask],
        total: int,
        warnings: list[Notice],
        reduce_queue: str = REDUCE_QUEUE,
    ) -> bool:
        return bool(
            self._run(
                "commit_split",
                **claim.fence,
                tasks=[task.model_dump(exclude_none=True) for task in tasks],
                total=total,
                reduce_queue=reduce_queue,
                warnings=NOTICES.dump_json(warnings).decode(),
            )
        )

    def commit_chunk(
        self, claim: Claim, part: str | None, degraded: int = 0, failed: int = 0
    ) -> bool:
        """With the job's last chunk, its reduce step becomes ready."""
        counts = {"degraded": degraded, "failed": failed}
        return bool(self._run("commit_chunk", **claim.fence, result=part, **counts))

    def escalate(self, claim: Claim, tasks: list[NewTask]) -> bool:
        """Put off the claimed reduce step until these optional tasks are done or given up."""
        given = [task.model_dump(exclude_none=True) for task in tasks]
        return bool(self._run("escalate", **claim.fence, tasks=given))

    def expire_escalation(self, job_id: str, patience: float) -> int:
        """Returns how many tasks were given up. If it is too soon, the check is scheduled anew."""
        return int(self._run("expire_escalation", job=job_id, patience=patience))

    def expire_leases(self) -> list[str]:
        return [*self._run("expire_leases", lease=self._lease)]

    def recall_unclaimed(self, queues: Iterable[str]) -> list[str]:
        return [*self._run("recall_unclaimed", queues=[*queues], seconds=self._lease / 6)]

    def of_job(self, job_id: str) -> list[Task]:
        """Empty once the job has ended."""
        with self._connection.redis() as redis:
            return [Task.model_validate_json(task) for task in redis.hvals(key("tasks", job_id))]

    def loads(self, queues: Iterable[str]) -> dict[str, QueueLoad]:
        names = [*queues]
        with self._connection.redis() as redis:
            pipeline = redis.pipeline(transaction=False).time().hgetall(key("backlog"))
            for name in names:
                pipeline.zcard(key("waiting", name))
                pipeline.zrange(key("waiting", name), 0, 0, withscores=True)
            (seconds, microseconds), backlog, *rest = pipeline.execute()
        now = seconds + microseconds / 1e6
        return {
            name: QueueLoad(
                waiting_pages=backlog.get(f"waiting:{name}", 0),
                running_pages=backlog.get(f"running:{name}", 0),
                waiting_tasks=waiting,
                running_tasks=backlog.get(f"busy:{name}", 0),
                oldest_waiting_seconds=round(now - oldest[0][1], 3) if oldest else 0,
            )
            for name, waiting, oldest in zip(names, rest[::2], rest[1::2], strict=True)
        }
