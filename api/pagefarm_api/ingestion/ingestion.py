"""One request to ingest: a notification, or a page of the source's listing."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

import structlog

from pagefarm_api.http.access import Access, Caller
from pagefarm_api.ingestion.candidate import Candidate
from pagefarm_api.ingestion.events import Written, read_event
from pagefarm_api.ingestion.prefixes import Prefixes
from pagefarm_api.intake.destinations import checked_destination
from pagefarm_api.intake.intake import Intake
from pagefarm_api.intake.quotas import check_room
from pagefarm_api.jobs.offer import options_for
from pagefarm_api.webhooks.receivers import Receivers
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import BadRequest, DocumentError, Forbidden
from pagefarm_core.model.names import digest, new_token
from pagefarm_core.requests.ingest_request import Ingested, IngestReport, IngestRequest, Verdict
from pagefarm_core.requests.job_request import JobRequest, ObjectRequest
from pagefarm_core.steps.publishing import is_part_of_a_result
from pagefarm_core.steps.sources import source_refused
from pagefarm_core.store import StoredObject, StoreRefused
from pagefarm_core.store.s3 import S3Store
from pagefarm_core.store.uri import S3Uri

_KEYS_IN_A_PAGE = 999  # one more key shows that there are others, and S3 lists 1,000 at once
_SECONDS_FOR_A_PAGE = 5
_KEYS_AT_A_TIME = 32
_THREADS = 8
_NAMED = (Verdict.QUEUED, Verdict.REFUSED, Verdict.OTHER_TYPE)
log = structlog.get_logger()


@dataclass
class _Found:
    ingested: Ingested
    candidate: Candidate | None = None
    """Set if it needs a job."""


class Ingestion:
    def __init__(
        self,
        farm: Farm,
        access: Access,
        intake: Intake,
        caller: Caller,
        request: IngestRequest,
        attempt: str | None = None,
    ) -> None:
        self._farm, self._access, self._intake = farm, access, intake
        self._caller, self._request = caller, request
        self._attempt = digest(attempt or new_token())
        self._prefixes = Prefixes.of(request, farm.settings)
        access.check_place(caller, self._prefixes.source)
        access.check_place(caller, self._prefixes.output)
        fields: dict[str, Any] = {"webhook": farm.settings.ingest_webhook}
        if request.event is None:
            fields |= {"priority": "low", "batch": self._prefixes.batch_name}
        given = request.model_fields_set & set(JobRequest.model_fields)
        fields |= request.model_dump(include=given, exclude_none=True)
        self._fields = fields | {"output": str(self._prefixes.output)}
        self._shared = JobRequest.checked(self._fields)
        self._options = options_for(self._shared, self._farm)
        Receivers(farm.settings).check(self._shared.webhook)

    def run(self) -> IngestReport:
        event = self._request.event
        report = self._take_page() if event is None else self._take_event(event)
        if not self._request.dry_run:
            self._farm.ledger.counters.add({f"ingest:{v}": n for v, n in report.counts.items()})
        return report

    def _take_event(self, event: dict[str, Any]) -> IngestReport:
        taken = [
            self._take_written(part) if isinstance(part, Written) else Ingested(verdict=part)
            for part in read_event(event)
        ]
        return IngestReport.of(taken, self._shared.batch)

    def _take_written(self, written: Written) -> Ingested:
        """Try every decoding of the event's key: each may name a different object."""
        taken = []
        for key in written.keys:
            found = self._examine(S3Uri(written.bucket, key))
            if found.candidate:
                check_room(self._farm, self._caller)
            taken.append(self._accept(found))
        best = min(taken, key=lambda one: [*Verdict].index(one.verdict))
        if best.verdict is Verdict.OTHER_TYPE:  # a bucket reads no answer to its notification
            log.info("object_skipped", source=best.source, verdict=best.verdict)
        return best

    def _take_page(self) -> IngestReport:
        request, listed = self._request, self._listing()
        free, limit = self._free_backlog(), request.limit or len(listed)
        taken, position, is_full = self._take_listed(listed[:_KEYS_IN_A_PAGE], min(free, limit))
        report = IngestReport.of(taken, self._shared.batch)
        report.objects = [one for one in taken if one.verdict in _NAMED]
        report.held = is_full and free < limit
        if position < len(listed):
            report.next = listed[position - 1].key if position else request.start_after
        return report

    def _free_backlog(self) -> int:
        """A listing fills half the key's backlog at most, to leave room for other work."""
        if self._request.dry_run:
            return _KEYS_IN_A_PAGE
        share = max(self._farm.settings.max_backlog // 2, 1)
        return max(share - self._farm.ledger.jobs.unfinished(self._caller.owner), 0)

    def _take_listed(
        self, listed: list[StoredObject], room: int
    ) -> tuple[list[Ingested], int, bool]:
        """In order, up to `room` jobs. Also returns how far it got, and whether room ran out."""
        taken: list[Ingested] = []
        position, is_full, deadline = 0, False, time.monotonic() + _SECONDS_FOR_A_PAGE
        with ThreadPoolExecutor(_THREADS) as pool:
            while position < len(listed) and not is_full and time.monotonic() < deadline:
                # Start with few keys, or a backfill with a full backlog rereads many on each call.
                some = listed[position:][: min(position + room + 1, _KEYS_AT_A_TIME)]
                found = list(pool.map(self._examine_listed, some))
                new = [index for index, one in enumerate(found) if one and one.candidate]
                if is_full := len(new) > room:
                    found = found[: new[room]]
                room -= len(new[:room])
                position += len(found)
                taken += pool.map(self._accept, filter(None, found))
        return taken, position, is_full

    def _listing(self) -> list[StoredObject]:
        source = self._prefixes.source
        try:
            listing = S3Store(source).list("", self._request.start_after)
            return list(islice(listing, _KEYS_IN_A_PAGE + 1))
        except StoreRefused as refused:
            raise source_refused(source, refused) from refused

    def _examine_listed(self, listed: StoredObject) -> _Found | None:
        if listed.modified < self._request.modified_after:
            return None
        return self._examine(self._prefixes.source.joined(listed.key), listed)

    def _examine(self, uri: S3Uri, listed: StoredObject | None = None) -> _Found:
        if verdict := self._prefixes.reason_to_skip(uri):
            return _Found(Ingested(verdict=verdict, source=str(uri)))
        name = self._prefixes.name_of(uri)
        try:
            request = ObjectRequest.checked(self._fields | {"source": str(uri), "name": name})
            output = str(self._prefixes.output)
            destination = checked_destination(self._access, self._caller, output, name)
        except (BadRequest, Forbidden) as error:
            unusable = DocumentError("unusable_key", error.message, "Rename the object.")
            return _Found(_refusal(str(uri), unusable))
        candidate = Candidate(self._farm, request, self._options, destination, self._attempt)
        try:
            if is_part_of_a_result(S3Store(S3Uri(uri.bucket)), uri.key):
                return _Found(Ingested(verdict=Verdict.OWN_OUTPUT, source=str(uri)))
            ingested = candidate.examine(listed)
        except StoreRefused as refused:
            ingested = _refusal(str(uri), source_refused(uri, refused))
        except DocumentError as error:
            ingested = _refusal(str(uri), error)
        return _Found(ingested, candidate if ingested.verdict is Verdict.QUEUED else None)

    def _accept(self, found: _Found) -> Ingested:
        if found.candidate is None or self._request.dry_run:
            return found.ingested
        try:
            return found.candidate.accept(self._intake, self._caller)
        except DocumentError as error:
            return _refusal(found.ingested.source, error)


def _refusal(source: str | None, error: DocumentError) -> Ingested:
    log.warning("object_refused", source=source, code=error.code, cause=error.message)
    return Ingested(verdict=Verdict.REFUSED, source=source, error=error.notice)
