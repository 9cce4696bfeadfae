"""The split step, for the farm and for `convert`. pdfium runs only in the child process."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from pagefarm_core import records
from pagefarm_core.child import Child, ChildFault
from pagefarm_core.errors import DocumentError
from pagefarm_core.jobs import Job
from pagefarm_core.outages import Checkpoint
from pagefarm_core.plan import Chunk, Plan, PlannedPage
from pagefarm_core.scratch import scratch_folder
from pagefarm_core.settings import Settings
from pagefarm_core.settings.limits import Limits
from pagefarm_core.store import Store

_SECONDS_PER_STAGE = 120  # for opening, or for one page: progress starts the deadline again
_SECONDS_PER_BYTE = 1 / 1024**2
_MAX_SUSPECT_PAGES = 50


class ChunkWork(BaseModel):
    """All that a slot needs to know to read a chunk."""

    chunk: Chunk
    planned: list[PlannedPage]
    """One for each page of the chunk's PDF."""
    wanted: list[int]
    """The chunk's pages, or on a retry those to redo."""


@dataclass(frozen=True)
class Inspection:
    pages: int
    readable: Path
    """The source, or its decrypted copy."""


def chunk_work(job: Job, plan: Plan) -> list[ChunkWork]:
    planned = {page.page: page for page in plan.pages}
    redo = set(job.redo)
    return [
        ChunkWork(chunk=chunk, planned=[planned[page] for page in chunk.file_pages], wanted=wanted)
        for chunk in plan.chunks
        if (wanted := [page for page in chunk.pages if not redo or page in redo])
    ]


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


class Splitter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limits = {name: getattr(settings, name) for name in Limits.model_fields}
        self._child = Child(
            {"OPENBLAS_NUM_THREADS": "1"}, kill_above_bytes=2 * settings.memory_limit
        )

    def start(self) -> None:
        """Pay for the imports before the first document comes."""
        self._child.preload("pagefarm_core.pdf.intake", "pagefarm_core.pdf.split")

    def close(self) -> None:
        self._child.stop()

    def inspect(self, source: Path, name: str, password: str | None, spare: Path) -> Inspection:
        """Check that the document opens. If that takes the password, `spare` gets a plain copy."""
        arguments = {"source": source, "name": name, "limits": self._limits}
        try:
            info = self._child.call(
                "pagefarm_core.pdf.intake:inspect_source",
                {**arguments, "password": password, "decrypted": spare},
                self._deadline(source),
            )
        except ChildFault as fault:
            raise _unreadable(name, fault) from None
        return Inspection(info["pages"], spare if info["decrypted"] else source)

    def split(
        self, job: Job, source: Path, sha256: str, store: Store, checkpoint: Checkpoint
    ) -> Plan:
        """Store the chunk files, then the plan."""
        with scratch_folder() as folder:
            plan = self._plan(job, source, folder, checkpoint)
            plan.source_sha256 = sha256
            for work in chunk_work(job, plan):
                checkpoint()
                name = work.chunk.file_name
                store.put(records.chunk_key(job, name), folder / name)
        records.Records(store).save_plan(job, plan)
        if self._child.memory_bytes > self._settings.memory_limit / 8:
            self._child.stop()
        return plan

    def _plan(self, job: Job, source: Path, folder: Path, checkpoint: Checkpoint) -> Plan:
        """A page on which the child dies twice is left out, and the split is run again."""
        arguments = {
            "source": source,
            "name": job.source.name,
            "options": job.options,
            "limits": self._limits,
            "folder": folder,
        }
        faulted: set[int] = set()
        suspects: list[int] = []
        while True:
            try:
                reply = self._child.call(
                    "pagefarm_core.pdf.split:split_document",
                    {**arguments, "suspect_pages": suspects},
                    self._deadline(source),
                    checkpoint,
                )
                return Plan.model_validate(reply)
            except ChildFault as fault:
                page = fault.progress or 0
                if page not in faulted:
                    faulted.add(page)
                elif page and page not in suspects and len(suspects) < _MAX_SUSPECT_PAGES:
                    suspects.append(page)
                else:
                    raise _unreadable(job.source.name, fault) from None

    def _deadline(self, source: Path) -> float:
        seconds = _SECONDS_PER_STAGE + source.stat().st_size * _SECONDS_PER_BYTE
        return seconds * self._settings.deadline_scale


def _unreadable(name: str, fault: ChildFault) -> DocumentError:
    return DocumentError(
        "damaged_document",
        f"The PDF reader failed on {name}: {fault}.",
        "Open the file in a viewer, save or print it to a new PDF, and send that.",
    )
