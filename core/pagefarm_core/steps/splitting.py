"""The split step, for the farm and for `convert`. pdfium runs only in the child process."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagefarm_core import __version__
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.names import new_token
from pagefarm_core.model.plan import Member, Plan, WrittenChunk
from pagefarm_core.outages import Checkpoint
from pagefarm_core.process.child import Child, ChildFault
from pagefarm_core.process.scratch import check_scratch, scratch_folder
from pagefarm_core.settings import Settings
from pagefarm_core.settings.limits import Limits
from pagefarm_core.steps.chunk_work import ChunkWork, chunk_work, wanted_pages
from pagefarm_core.store import Store, records

_SECONDS_PER_STAGE = 120  # for opening, or for one page: progress starts the deadline again
_SECONDS_PER_BYTE = 1 / 1024**2
_MAX_SUSPECT_PAGES = 50
_PARALLEL_WRITES = 8
_SECONDS_BETWEEN_OFFERS = 0.1


OnChunks = Callable[[list[ChunkWork], int], None]
"""Takes chunks that can be read while the split goes on, and the number of pages to expect.

The plan may lack them after all. A part counts only if the plan has a chunk with its id.
"""


@dataclass(frozen=True)
class Inspection:
    pages: int
    readable: Path
    """The source, or its decrypted copy."""
    is_container: bool = False


class _ChunkUploads:
    """Stores chunk files, several at once, while the child writes more."""

    def __init__(
        self, job: Job, store: Store, pool: ThreadPoolExecutor, on_chunks: OnChunks | None
    ) -> None:
        self._job, self._store, self._pool, self._on_chunks = job, store, pool, on_chunks
        self._redo = set(job.redo)
        self._started: set[str] = set()
        self._running: deque[tuple[Future[None], ChunkWork]] = deque()
        self._bytes_read: dict[Path, int] = {}
        self._total_pages = 0
        self._has_offered = False
        self._offered_at = time.monotonic()  # a quick split offers nothing before its plan

    def follow(self, journal: Path) -> None:
        """Start on the chunks that the journal has gained, which lie beside it."""
        with journal.open("rb") as file:
            file.seek(self._bytes_read.get(journal, 0))
            lines = [line for line in file if line.endswith(b"\n")]
        self._bytes_read[journal] = self._bytes_read.get(journal, 0) + sum(map(len, lines))
        for entry in map(WrittenChunk.model_validate_json, lines):
            self._total_pages = entry.total_pages
            if wanted := wanted_pages(entry.chunk, self._redo):
                work = ChunkWork(chunk=entry.chunk, planned=entry.planned, wanted=wanted)
                self._start(work, journal.parent)
        if time.monotonic() - self._offered_at >= _SECONDS_BETWEEN_OFFERS:
            self._offer_stored()

    def finish(self, plan: Plan, folder: Path, checkpoint: Checkpoint) -> None:
        self._total_pages = len(plan.pages)
        for work in chunk_work(self._job, plan):
            self._start(work, folder)
        while wait([put for put, _ in self._running], _SECONDS_BETWEEN_OFFERS).not_done:
            checkpoint()
            self._offer_stored()
        for put, _ in self._running:
            put.result()

    def _start(self, work: ChunkWork, folder: Path) -> None:
        name = work.chunk.file_name
        if name not in self._started:
            self._started.add(name)
            key = records.chunk_key(self._job, name)
            self._running.append((self._pool.submit(self._store.put, key, folder / name), work))

    def _offer_stored(self) -> None:
        stored = []
        while self._running and self._running[0][0].done():
            put, work = self._running.popleft()
            put.result()
            stored.append(work)
        if stored and self._on_chunks:
            if not self._has_offered:
                self._store.put(records.splitter_version_key(self._job), __version__.encode())
            self._on_chunks(stored, self._total_pages)
            self._has_offered, self._offered_at = True, time.monotonic()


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
        function = "pagefarm_core.pdf.intake:inspect_source"
        info = self._call(function, source, name, password=password, decrypted=spare)
        readable = spare if info["decrypted"] else source
        return Inspection(info["pages"], readable, info["is_container"])

    def unpack(
        self, source: Path, name: str, folder: Path, checkpoint: Checkpoint = lambda: None
    ) -> list[Member]:
        """Writes the documents in a zip or a mail to `folder`. Any other file has none."""
        function = "pagefarm_core.pdf.unpacking:unpack_members"
        members = self._call(function, source, name, checkpoint, folder=folder)
        return [Member.model_validate(member) for member in members]

    def split(
        self,
        job: Job,
        source: Path,
        sha256: str,
        store: Store,
        checkpoint: Checkpoint,
        on_chunks: OnChunks | None = None,
        earlier: Plan | None = None,
        members: Sequence[str] = (),
    ) -> Plan:
        """Store the chunk files, then the plan. `on_chunks` is called on the caller's thread.

        A revision splits only the pages to redo, and takes the rest from its result's plan.
        """
        with scratch_folder() as scratch:
            pool = ThreadPoolExecutor(_PARALLEL_WRITES)
            try:
                uploads = _ChunkUploads(job, store, pool, on_chunks)
                plan, folder = self._plan(job, source, scratch, uploads, checkpoint)
                uploads.finish(plan, folder, checkpoint)
            finally:
                pool.shutdown(cancel_futures=True)
        if earlier:
            chunked = {page for chunk in plan.chunks for page in chunk.pages}
            again = {page.page: page for page in plan.pages if page.page in chunked}
            pages = [again.get(page.page, page) for page in earlier.pages]
            plan = earlier.model_copy(update={"pages": pages, "chunks": plan.chunks})
        plan.source_sha256, plan.members = sha256, plan.members or [*members]
        records.Records(store).save_plan(job, plan)
        if self._child.memory_bytes > self._settings.memory_limit / 8:
            self._child.stop()
        return plan

    def _plan(
        self, job: Job, source: Path, scratch: Path, uploads: _ChunkUploads, checkpoint: Checkpoint
    ) -> tuple[Plan, Path]:
        """The plan, and the folder of its chunk files.

        A page on which the child dies twice is left out, and the split is run again.
        """
        arguments = {
            "source": source,
            "name": job.source.name,
            "options": job.reading_options,
            "only_pages": job.redo if job.revision else None,
            "limits": self._limits,
        }
        faulted: set[int] = set()
        suspects: list[int] = []

        def tend() -> None:
            checkpoint()
            uploads.follow(journal)

        while True:
            folder = scratch / new_token()  # files of the run before may still be on their way
            folder.mkdir()
            journal = folder / "journal"
            journal.touch()
            try:
                reply = self._child.call(
                    "pagefarm_core.pdf.split:split_document",
                    {**arguments, "folder": folder, "suspect_pages": suspects, "journal": journal},
                    self._deadline(source),
                    tend,
                )
                return Plan.model_validate(reply), folder
            except DocumentError:
                check_scratch()
                raise
            except ChildFault as fault:
                check_scratch()
                page = fault.progress or 0
                if page not in faulted:
                    faulted.add(page)
                elif page and page not in suspects and len(suspects) < _MAX_SUSPECT_PAGES:
                    suspects.append(page)
                else:
                    raise _unreadable(job.source.name, fault) from None

    def _call(
        self, function: str, source: Path, name: str, tend: Checkpoint = lambda: None, **more: Any
    ) -> Any:
        arguments = {"source": source, "name": name, "limits": self._limits, **more}
        try:
            return self._child.call(function, arguments, self._deadline(source), tend)
        except ChildFault as fault:
            check_scratch()  # libraries meet a full disk with errors of their own
            raise _unreadable(name, fault) from None

    def _deadline(self, source: Path) -> float:
        seconds = _SECONDS_PER_STAGE + source.stat().st_size * _SECONDS_PER_BYTE
        return seconds * self._settings.deadline_scale


def _unreadable(name: str, fault: ChildFault) -> DocumentError:
    return DocumentError(
        "damaged_document",
        f"Opening {name} failed: {fault}.",
        "Open the file in a viewer, save or print it to a new PDF, and send that.",
    )
