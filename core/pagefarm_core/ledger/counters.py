"""Running totals of the whole farm, so that any API replica can serve the metrics."""

import contextlib
from collections.abc import Mapping

from pagefarm_core.errors import Outage
from pagefarm_core.ledger.script import Connection, key

STEP_SECONDS_BUCKETS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, float("inf"))


def step_time(queue: str, seconds: float) -> dict[str, float]:
    """The amounts that record one step in a histogram."""
    bucket = next(bound for bound in STEP_SECONDS_BUCKETS if seconds <= bound)
    return {f"step_seconds:{queue}": seconds, f"steps:{queue}:{bucket}": 1}


class Counters:
    """Named `<kind>:<label>`: pages by route, jobs by state, retries by cause, and so on."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, amounts: Mapping[str, float]) -> None:
        """A count is not worth waiting out an outage for."""
        with contextlib.suppress(Outage), self._connection.redis() as redis:
            pipeline = redis.pipeline(transaction=False)
            for name, amount in amounts.items():
                if amount:
                    pipeline.hincrbyfloat(key("counters"), name, amount)
            pipeline.execute()

    def read(self) -> dict[str, float]:
        with self._connection.redis() as redis:
            return {name: float(value) for name, value in redis.hgetall(key("counters")).items()}
