"""What slots say about themselves."""

import json
from typing import Literal

from pydantic import BaseModel

from pagefarm_core.errors import Notice
from pagefarm_core.ledger.script import Connection, key

SlotState = Literal["warming", "idle", "busy", "paused", "draining"]


class SlotReport(BaseModel):
    id: str
    worker: str
    number: int
    queues: list[str]
    state: SlotState = "warming"
    device: str = "cpu"
    gpu_name: str | None = None
    vram_gb: float | None = None
    batch_ratio: int | None = None
    """The slot's share of its card's ratio, less what running out of memory took off."""
    warmup_seconds: float | None = None
    job: str | None = None
    task: str | None = None
    error: Notice | None = None
    """Why it is paused."""
    pages_done: int = 0
    pages_per_second: float = 0
    out_of_memory_events: int = 0
    languages: list[str] = []


class Fleet:
    def __init__(self, connection: Connection, lease_seconds: float) -> None:
        self._connection = connection
        self._lease = lease_seconds

    def report(
        self, slot: SlotReport, versions: dict[str, dict[str, str]], has_room: bool = False
    ) -> None:
        """An idle slot is sent a task, and so is a busy one that `has_room`."""
        self._connection.run(
            "report_slot",
            id=slot.id,
            report=slot.model_dump_json(),
            queues=slot.queues,
            idle=slot.state == "idle" or (slot.state == "busy" and has_room),
            versions={queue: json.dumps(known) for queue, known in versions.items()},
            lease=self._lease,
        )

    def retire(self, slot_id: str) -> None:
        self._connection.run("retire_slot", id=slot_id)

    def drop_silent(self) -> list[str]:
        return [*self._connection.run("drop_silent_slots")]

    def slots(self) -> list[SlotReport]:
        with self._connection.redis() as redis:
            reports = map(SlotReport.model_validate_json, redis.hvals(key("slots")))
            return sorted(reports, key=lambda slot: (slot.worker, slot.number))

    def versions(self) -> dict[str, dict[str, str]]:
        """What each engine last ran with."""
        with self._connection.redis() as redis:
            stored = redis.hgetall(key("versions"))
        return {queue: json.loads(known) for queue, known in stored.items()}
