"""A slot's report to the fleet. Saying that it is idle, or has room, gets it a task."""

import contextlib
import secrets
import threading
import time
from collections import deque
from typing import Any

from pagefarm_core.connections.farm import Farm
from pagefarm_core.engine_specs import REDUCE_QUEUE
from pagefarm_core.errors import Outage
from pagefarm_core.ledger.fleet import SlotReport
from pagefarm_workers.reduce.versions import reducer_versions
from pagefarm_workers.runtime.reader.handle import Reader

_RATE_WINDOW_SECONDS = 60


class Presence:
    def __init__(self, farm: Farm, reader: Reader, worker: str, number: int) -> None:
        self._farm = farm
        self._reader = reader
        self._lock = threading.Lock()
        self._finished: deque[tuple[float, float, int]] = deque()
        self._retired = self._has_room = False
        self.draining = False
        self.report = SlotReport(
            id=secrets.token_hex(6), worker=worker, number=number, queues=reader.slot.queues
        )

    def announce(self, has_room: bool | None = None, **changes: Any) -> None:
        with self._lock:
            if self._retired:
                return
            self.report = self.report.model_copy(update={**self._measured(), **changes})
            self._has_room = self._has_room if has_room is None else has_room
            report = self.report
            if self.draining:
                report = report.model_copy(update={"state": "draining"})
            statuses = dict(self._reader.statuses)
            versions = {name: status.versions for name, status in statuses.items()}
            if REDUCE_QUEUE in report.queues:
                versions[REDUCE_QUEUE] = reducer_versions()
            with contextlib.suppress(Outage):
                self._farm.ledger.fleet.report(report, versions, self._has_room)

    def count_pages(self, pages: int, seconds: float) -> None:
        with self._lock:
            self.report.pages_done += pages
            self._finished.append((time.monotonic(), seconds, pages))

    def retire(self) -> None:
        with self._lock, contextlib.suppress(Outage):
            self._retired = True
            self._farm.ledger.fleet.retire(self.report.id)

    def _measured(self) -> dict[str, Any]:
        reader, slot = self._reader, self._reader.slot
        devices = {status.device for status in [*reader.statuses.values()]} or {slot.device}
        return {
            "device": min(devices - {"cpu"}, default="cpu"),
            "gpu_name": slot.gpu_name,
            "vram_gb": slot.vram_gb,
            "batch_ratio": slot.batch_ratio,
            "warmup_seconds": round(sum([*reader.warm_up_seconds.values()]), 3) or None,
            "out_of_memory_events": reader.out_of_memory_events,
            "languages": sorted({x for y in [*reader.statuses.values()] for x in y.languages}),
            "pages_per_second": self._recent_rate(),
        }

    def _recent_rate(self) -> float:
        """Over the chunks that ended in the last minute, from the start of the first."""
        now = time.monotonic()
        while self._finished and now - self._finished[0][0] > _RATE_WINDOW_SECONDS:
            self._finished.popleft()
        if not self._finished:
            return 0
        (first_end, first_seconds, _), last_end = self._finished[0], self._finished[-1][0]
        until = last_end if self.report.state == "busy" else now
        pages = sum(pages for _, _, pages in self._finished)
        return round(pages / max(until - first_end + first_seconds, 1e-3), 3)
