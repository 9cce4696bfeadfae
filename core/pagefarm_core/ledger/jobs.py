"""Jobs in the ledger: their states, listings and batch totals."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from redis import ResponseError

from pagefarm_core.errors import Notice
from pagefarm_core.ledger.script import Connection, key
from pagefarm_core.ledger.tasks import NOTICES, Claim
from pagefarm_core.model.jobs import Job, JobState, Outcome, PageCounts

EVERY_OWNER = "*"
_SMALL_SOURCE_BYTES = 256 * 1024
_SMALL_SOURCE_PAGES = 4
_SUBSCRIPTION_SECONDS = 30


@dataclass(frozen=True)
class JobEntry:
    job: Job
    state: JobState
    pages: PageCounts
    started_at: float | None = None
    warnings: list[Notice] = field(default_factory=list)
    queues: list[str] = field(default_factory=list)
    """Where it has unfinished tasks."""
    outcome: Outcome | None = None
    """Set a moment before `state` shows it, while the outcome is being stored."""
    escalated: bool = False
    """Whether its doubtful pages have been queued for its second engine."""
    pages_read: int = 0
    """By workers in this run."""

    @classmethod
    def ended(cls, job: Job, outcome: Outcome) -> "JobEntry":
        return cls(
            job,
            outcome.state,
            outcome.pages,
            outcome.started_at,
            outcome.warnings,
            outcome=outcome,
            pages_read=outcome.pages_read,
        )


@dataclass(frozen=True)
class BatchTotals:
    jobs: dict[JobState, int]
    pages: PageCounts
    failures: dict[str, int]
    """Failed and partial jobs by code."""
    unsplit_jobs: int
    pages_left: int
    """Of the unfinished jobs that have been split."""
    unlisted_jobs: int
    """Counted here, but no longer in the history, so listings lack them."""


class Jobs:
    def __init__(self, connection: Connection, lease_seconds: float) -> None:
        self._connection = connection
        self._run = connection.run
        self._lease = lease_seconds

    def add(
        self, job: Job, outcome: Outcome | None = None, counted: bool = False, is_new: bool = False
    ) -> bool:
        """Queue the job for splitting, or list it as ended. False if that is no news.

        `counted` is for an ended job that may have left the history but not its batch's totals.
        `is_new` is for one that has just been accepted.
        """
        fields = {
            "job": job.model_dump_json(),
            "state": JobState.QUEUED,
            "owner": job.owner,
            "priority": job.priority,
            "entry": listing_entry(job),
            "run": job.run,
            **({"batch": job.batch} if job.batch else {}),
            **(_ended_fields(outcome) if outcome else {}),
        }
        pages = job.source.pages
        small = pages <= _SMALL_SOURCE_PAGES if pages else job.source.size <= _SMALL_SOURCE_BYTES
        ended_at = outcome.finished_at if outcome else None
        sizes = {"pages": pages or 1, "small": small, "is_new": is_new}
        return bool(
            self._run("add", id=job.id, fields=fields, ended_at=ended_at, counted=counted, **sizes)
        )

    def forget(self, job_id: str) -> None:
        self._run("forget", job=job_id)

    def forget_claimed(self, claim: Claim) -> bool:
        return bool(self._run("forget", **claim.fence))

    def seal(self, job: Job, outcome: Outcome, claim: Claim | None = None) -> Outcome | None:
        """Stop the job's tasks and fix how it ends. Returns the outcome that came first."""
        sealed = self._run(
            "seal",
            **(claim.fence if claim else {"job": job.id}),
            run=job.run,
            entry=listing_entry(job),
            outcome=outcome.model_dump_json(),
            lease=self._lease,
        )
        return Outcome.model_validate_json(sealed) if sealed else None

    def finish(self, job: Job, outcome: Outcome) -> bool:
        """Show a sealed outcome, once the store has it. True the first time."""
        fields, ended_at = _ended_fields(outcome), outcome.finished_at
        run = {"job": job.id, "run": job.run, "entry": listing_entry(job)}
        return bool(self._run("finish", **run, fields=fields, ended_at=ended_at))

    def endings(self) -> Iterator[str | None]:
        """The id of each job that ends, and None at least twice a second.

        It stops after a while, since a socket that only listens can't tell that its server is gone.
        """
        until = time.monotonic() + _SUBSCRIPTION_SECONDS
        with (
            self._connection.redis() as redis,
            contextlib.suppress(ResponseError),  # a user may lack the right to channels
            redis.pubsub(ignore_subscribe_messages=True) as channel,
        ):
            channel.subscribe(key("ended"))
            while time.monotonic() < until:
                message = channel.get_message(timeout=0.5)
                yield message["data"] if message else None

    def take_just_ended(self, job_id: str) -> JobEntry | None:
        """For one caller only: the job, if nothing has happened to it since `finish`."""
        with self._connection.redis() as redis:
            job = key("job", job_id)
            was_set, fields = (
                redis.pipeline(transaction=False).hdel(job, "just_ended").hgetall(job).execute()
            )
        return _entry(fields) if was_set and fields else None

    def trim_history(self, keep: int) -> None:
        while self._run("trim_history", keep=keep):
            pass

    def get(self, job_id: str) -> JobEntry | None:
        return self.get_many([job_id])[0]

    def get_many(self, job_ids: Iterable[str]) -> list[JobEntry | None]:
        with self._connection.redis() as redis:
            pipeline = redis.pipeline(transaction=False)
            for job_id in job_ids:
                pipeline.hgetall(key("job", job_id))
            return [_entry(fields) if fields else None for fields in pipeline.execute()]

    def states(self, job_ids: Iterable[str]) -> list[JobState | None]:
        with self._connection.redis() as redis:
            pipeline = redis.pipeline(transaction=False)
            for job_id in job_ids:
                pipeline.hget(key("job", job_id), "state")
            return [JobState(state) if state else None for state in pipeline.execute()]

    def page(
        self,
        owner: str,
        batch: str | None = None,
        states: Iterable[JobState] = JobState,
        cursor: str | None = None,
        limit: int = 100,
        doubtful: bool = False,
    ) -> tuple[list[JobEntry], str | None]:
        """Newest first, with the cursor of the next page."""
        listings = [f"doubtful-{state}" if doubtful else state for state in states]
        scopes = product((f"{one}/{batch or ''}" for one in owner.split(",")), listings)
        query = {"listings": [*scopes], "from": f"({cursor}" if cursor else "+"}
        found = sorted(self._run("page", **query, limit=limit + 1), reverse=True)
        entries = self.get_many(entry.partition(":")[2] for entry in found[:limit])
        return [entry for entry in entries if entry], found[limit - 1] if found[limit:] else None

    def ids(self) -> list[str]:
        """Of every job, those that have not ended first."""
        ids: dict[str, None] = {}
        with self._connection.redis() as redis:
            for state in JobState:  # in the order of a job's life, so none slips past the scan
                entries = redis.zscan_iter(key("list", f"{EVERY_OWNER}/", state), count=1000)
                ids |= {entry.partition(":")[2]: None for entry, _ in entries}
        return [*ids]

    def unfinished(self, owner: str) -> int:
        return sum(self.counts(owner, (JobState.QUEUED, JobState.RUNNING)).values())

    def counts(self, owner: str, states: Iterable[JobState] = JobState) -> dict[JobState, int]:
        """Of the listed jobs. As in `page`, `owner` may be several, joined by commas."""
        listings, counts = [*product(owner.split(","), states)], Counter[JobState]()
        with self._connection.redis() as redis:
            pipeline = redis.pipeline(transaction=False)
            for one, state in listings:
                pipeline.zcard(key("list", f"{one}/", state))
            for (_, state), count in zip(listings, pipeline.execute(), strict=True):
                counts[state] += count
        return counts

    def batch_totals(self, owner: str, batch: str) -> BatchTotals | None:
        replies = [self._run("batch_totals", scope=f"{one}/{batch}") for one in owner.split(",")]
        fields: Counter[str] = Counter()
        for flat in ([*reply["fields"]] for reply in replies):
            fields.update(dict(zip(flat[::2], map(int, flat[1::2]), strict=True)))
        if not fields:
            return None
        return BatchTotals(
            jobs={state: int(fields.get(f"jobs:{state}", 0)) for state in JobState},
            pages=PageCounts(**_counts(fields, "pages:")),
            failures=_counts(fields, "code:"),
            unsplit_jobs=int(fields.get("unsplit", 0)),
            pages_left=int(fields.get("pages_left", 0)),
            unlisted_jobs=sum(max(reply["unlisted"], 0) for reply in replies),
        )

    def recount_batches(self, unlisted: Iterable[tuple[Job, Outcome]]) -> None:
        """Make every batch's totals those of its listed jobs and of these."""
        sums: dict[str, Counter[str]] = defaultdict(Counter)
        for job, outcome in unlisted:
            amounts = {f"pages:{name}": pages for name, pages in outcome.pages}
            amounts[f"jobs:{outcome.state}"] = 1
            if code := _ended_fields(outcome).get("code"):
                amounts[f"code:{code}"] = 1
            for owner in (job.owner, EVERY_OWNER):
                sums[f"{owner}/{job.batch}"].update(amounts)
        with self._connection.redis() as redis:
            known = [*redis.scan_iter(key("batch", "*"), count=1000)]
        for scope in {*sums, *(name.removeprefix(key("batch", "")) for name in known)}:
            self._run("recount_batch", scope=scope, unlisted=sums.get(scope, {}))


def listing_entry(job: Job) -> str:
    return f"{job.created_at:017.6f}:{job.id}"


def _ended_fields(outcome: Outcome) -> dict[str, Any]:
    fields = {"state": outcome.state, "outcome": outcome.model_dump_json(), **dict(outcome.pages)}
    if outcome.error:
        fields["code"] = outcome.error.code
    elif outcome.state is JobState.PARTIAL:
        fields["code"] = outcome.partial_code
    return fields


def _counts(fields: Mapping[str, str | int], prefix: str) -> dict[str, int]:
    return {
        name.removeprefix(prefix): int(value)
        for name, value in fields.items()
        if name.startswith(prefix)
    }


def _entry(fields: dict[str, str]) -> JobEntry:
    job, state = Job.model_validate_json(fields["job"]), JobState(fields["state"])
    outcome = Outcome.model_validate_json(fields["outcome"]) if "outcome" in fields else None
    if outcome and state.ended:
        return JobEntry.ended(job, outcome)
    return JobEntry(
        job,
        state,
        PageCounts(**{name: int(fields.get(name, 0)) for name in PageCounts.model_fields}),
        float(fields["started"]) if "started" in fields else None,
        NOTICES.validate_json(fields.get("warnings", "[]")),
        sorted(_counts(fields, "left:")),
        outcome,
        "escalated" in fields,
        int(fields.get("read", 0)),
    )
