"""One run of `pagefarm ingest`: its requests to the API, and their totals."""

import secrets
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential

from pagefarm.client.transport import FarmError, Transport
from pagefarm_core.errors import Outage, PagefarmError
from pagefarm_core.requests.ingest_request import Ingested, IngestReport, Verdict

T = TypeVar("T")
LONGEST_PAUSE_SECONDS = 10


def is_transient(error: BaseException) -> bool:
    """Whether it is an outage or a full backlog, and not a fault in what was asked."""
    if isinstance(error, FarmError):
        return error.status in (None, 429, 502, 503, 504)
    return isinstance(error, Outage)


class Feeder:
    def __init__(
        self,
        transport: Transport,
        fields: dict[str, Any],
        limit: int | None,
        show: Callable[[Ingested], None],
        note: Callable[[str], None],
    ) -> None:
        self.counts: Counter[Verdict] = Counter()
        self.batch: str | None = None
        self.note = note
        self._transport, self._fields, self._limit, self._show = transport, fields, limit, show
        # One key for the whole run, so that `force` converts each object once.
        self._headers = {"Idempotency-Key": secrets.token_hex(16)}
        self._lock = threading.Lock()
        self._skipped: set[str | None] = set()  # each sweep finds them again

    @property
    def jobs_left(self) -> int | None:
        return None if self._limit is None else max(self._limit - self.counts[Verdict.QUEUED], 0)

    def ask(self, **more: Any) -> IngestReport:
        body = self._fields | more
        answer = self._transport.request("POST", "/v1/ingest", json=body, headers=self._headers)
        return IngestReport(**answer.json())

    def count(self, report: IngestReport) -> None:
        with self._lock:
            self.counts.update(report.counts)
            self.batch = report.batch
            for one in report.objects:
                if one.verdict is Verdict.OTHER_TYPE:
                    if one.source in self._skipped:
                        continue
                    self._skipped.add(one.source)
                self._show(one)

    def retried(self, operation: Callable[[], T]) -> T:
        """Until it succeeds, or fails for good. Each new cause of a wait is noted once."""
        noted = None

        def note_cause(state: RetryCallState) -> None:
            nonlocal noted
            error = state.outcome.exception() if state.outcome else None
            if isinstance(error, PagefarmError) and error.code != noted:
                noted = error.code
                self.note(f"Waiting: {error}")

        wait = wait_exponential(multiplier=0.5, max=LONGEST_PAUSE_SECONDS)
        retrying = Retrying(
            retry=retry_if_exception(is_transient), wait=wait, before_sleep=note_cause
        )
        return retrying(operation)
