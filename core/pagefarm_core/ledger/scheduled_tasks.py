"""Small tasks that any API replica does when they fall due."""

from dataclasses import dataclass

from pagefarm_core.ledger.script import Connection, key

FINALIZE = "settle"  # as Redis has stored it since release 0.1.0


@dataclass(frozen=True)
class ScheduledTask:
    kind: str
    subject: str
    due: str


class ScheduledTasks:
    def __init__(self, connection: Connection) -> None:
        self._run, self._redis = connection.run, connection.redis

    def schedule(
        self, kind: str, subject: str, delay: float = 0, keep_existing: bool = False
    ) -> None:
        task = f"{kind}:{subject}"
        self._run("schedule_task", task=task, delay=delay, keep_existing=keep_existing)

    def has(self, kind: str, subject: str) -> bool:
        with self._redis() as redis:
            return redis.zscore(key("chores"), f"{kind}:{subject}") is not None

    def take(self, seconds: float) -> ScheduledTask | None:
        """A task that is due. Unless it is ended, it falls due again after `seconds`."""
        taken = self._run("take_scheduled_task", seconds=seconds)
        if not taken:
            return None
        kind, _, subject = taken["task"].partition(":")
        return ScheduledTask(kind, subject, taken["due"])

    def end(self, task: ScheduledTask) -> None:
        self._run("end_scheduled_task", task=f"{task.kind}:{task.subject}", due=task.due)
