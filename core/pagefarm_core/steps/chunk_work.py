"""The tasks that a plan gives, and which of them the store already has a part for."""

import contextlib

from pydantic import BaseModel

from pagefarm_core import __version__
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.plan import Chunk, Plan, PlannedPage
from pagefarm_core.store import MissingObject, Store, records


class ChunkWork(BaseModel):
    """All that a slot needs to know to read a chunk."""

    chunk: Chunk
    planned: list[PlannedPage]
    """One for each page of the chunk's PDF."""
    wanted: list[int]
    """The chunk's pages, or on a retry those to redo."""
    escalated: bool = False
    """Whether this is one page for the job's second engine."""

    @property
    def id(self) -> str:
        """Names its task and its part."""
        return f"{self.wanted[0]}.second" if self.escalated else self.chunk.id


def chunk_work(job: Job, plan: Plan) -> list[ChunkWork]:
    planned = {page.page: page for page in plan.pages}
    redo = set(job.redo)
    return [
        ChunkWork(chunk=chunk, planned=[planned[page] for page in chunk.file_pages], wanted=wanted)
        for chunk in plan.chunks
        if (wanted := wanted_pages(chunk, redo))
    ]


def wanted_pages(chunk: Chunk, redo: set[int]) -> list[int]:
    return [page for page in chunk.pages if not redo or page in redo]


def stored_parts(store: Store, job: Job) -> dict[str, str]:
    """The key of a part for each chunk that has one. Any attempt's is whole and as good."""
    found = store.list(f"{records.work_prefix(job)}parts/")
    return {part.key.split("/")[-2]: part.key for part in found if part.key.endswith(".zip")}


def resumable_plan(store: Store, job: Job) -> Plan | None:
    """The plan of an earlier attempt, if the chunk files that it still needs are there."""
    plan = records.Records(store).plan(job)
    if plan is None:
        return None
    present = {found.key for found in store.list(records.chunk_key(job, ""))}
    needed = {records.chunk_key(job, work.chunk.file_name) for work in chunk_work(job, plan)}
    return plan if needed <= present else None


def early_parts(store: Store, job: Job) -> dict[str, str]:
    """Before a split: `stored_parts`, less those of an unfinished split by another version.

    That version may have put other pages in a range of the same name.
    """
    parts = stored_parts(store, job)
    if parts and records.Records(store).plan(job) is None:
        with contextlib.suppress(MissingObject):
            if store.get(records.splitter_version_key(job)) == __version__.encode():
                return parts
        store.delete_prefix(f"{records.work_prefix(job)}parts/")
        return {}
    return parts
