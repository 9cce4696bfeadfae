"""Where a job lies in the store. The ledger can be rebuilt from this alone.

farm.json                           the farm's identity
engine.json                         the engine that it chose, if its settings name none
probe                               for a moment, while a process checks that it can write
records/<job>/job.json              a `Job`
records/<job>/outcome-<run>.json    an `Outcome`, once that run has ended
open/<job>                          a marker, until the job has ended and been tidied
deleted/<job>                       a tombstone, until the job has been erased
records/<job>/webhook-<run>.json    how that run's webhook fared; webhooks/ marks those still due
ingested/<digest>                   the job that was made for a version of an object
reuse/<key>                         the id of a succeeded job
data/<job>/source-<token>
data/<job>/work/<round>/plan.json
data/<job>/work/<round>/splitter-version    who made the chunks that were read before the plan
data/<job>/work/<round>/chunks/<range>.pdf
data/<job>/work/<round>/parts/<range>/<token>.zip     also <page>.second/ and 0.earlier/
data/<job>/results/<token>/...      or <token>.zip, if the result is small
"""

from typing import TypeVar

from pydantic import BaseModel

from pagefarm_core import __version__
from pagefarm_core.model.jobs import Job, Outcome
from pagefarm_core.model.names import digest, text_type
from pagefarm_core.model.plan import Plan
from pagefarm_core.store import MissingObject, Store

Model = TypeVar("Model", bound=BaseModel)
RECORDS, OPEN, DELETED = "records/", "open/", "deleted/"


def data_prefix(job_id: str) -> str:
    return f"data/{job_id}/"


def source_key(job_id: str, token: str) -> str:
    return f"{data_prefix(job_id)}source-{token}"


def work_prefix(job: Job) -> str:
    return f"{data_prefix(job.id)}work/{job.round}/"


def splitter_version_key(job: Job) -> str:
    return f"{work_prefix(job)}splitter-version"


def chunk_key(job: Job, file_name: str) -> str:
    return f"{work_prefix(job)}chunks/{file_name}"


def part_key(job: Job, chunk_id: str, token: str) -> str:
    return f"{work_prefix(job)}parts/{chunk_id}/{token}.zip"


def result_prefix(job: Job, token: str) -> str:
    return f"{data_prefix(job.id)}results/{token}/"


def reuse_key(job: Job, sha256: str) -> str:
    options = job.options.without_formats().model_dump_json()
    read_as = filter(None, [text_type(job.source.name)])  # The same bytes may be text or CSV.
    # A zip within a zip gets no jobs for its members, so its result can't serve for that zip alone.
    within = ["member"] if job.container else []
    return "reuse/" + digest(job.owner, sha256, options, __version__, *read_as, *within)


def read_model(store: Store, key: str, model: type[Model]) -> Model | None:
    try:
        return model.model_validate_json(store.get(key))
    except MissingObject:
        return None


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    def job(self, job_id: str) -> Job | None:
        return read_model(self.store, f"{RECORDS}{job_id}/job.json", Job)

    def has_job(self, job_id: str) -> bool:
        return self.store.head(f"{RECORDS}{job_id}/job.json") is not None

    def save_job(self, job: Job) -> None:
        self._write(f"{RECORDS}{job.id}/job.json", job)

    def outcome(self, job: Job) -> Outcome | None:
        found = read_model(self.store, f"{RECORDS}{job.id}/outcome-{job.run}.json", Outcome)
        return found if found and found.job_created_at in (None, job.created_at) else None

    def save_outcome(self, job: Job, outcome: Outcome) -> None:
        self._write(f"{RECORDS}{job.id}/outcome-{job.run}.json", outcome)
        if outcome.reuse_key:
            self.store.put(outcome.reuse_key, job.id.encode())

    def plan(self, job: Job) -> Plan | None:
        return read_model(self.store, f"{work_prefix(job)}plan.json", Plan)

    def save_plan(self, job: Job, plan: Plan) -> None:
        self._write(f"{work_prefix(job)}plan.json", plan)

    def reusable_job_id(self, key: str) -> str | None:
        try:
            return self.store.get(key).decode()
        except MissingObject:
            return None

    def withdraw_from_reuse(self, job_id: str, outcome: Outcome) -> None:
        if outcome.reuse_key and self.reusable_job_id(outcome.reuse_key) == job_id:
            self.store.delete([outcome.reuse_key])

    def mark_open(self, job_id: str) -> None:
        self.store.put(OPEN + job_id, b"")

    def mark_deleted(self, job_id: str) -> None:
        self.store.put(DELETED + job_id, b"")

    def is_deleted(self, job_id: str) -> bool:
        return self.store.head(DELETED + job_id) is not None

    def erase(self, job_id: str) -> None:
        """The markers go last, so an interrupted erase is found and finished."""
        job = self.job(job_id)
        outcome = self.outcome(job) if job else None
        if outcome:
            self.withdraw_from_reuse(job_id, outcome)
        self.store.delete_prefix(f"{RECORDS}{job_id}/")
        self.store.delete_prefix(data_prefix(job_id))
        self.store.delete([OPEN + job_id, DELETED + job_id])

    def _write(self, key: str, model: BaseModel) -> None:
        self.store.put(key, model.model_dump_json().encode())
