"""The farm's split, parse and reduce steps on a local pool, with no server."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from pagefarm.local.conversion import Conversion
from pagefarm.local.pool import LocalPool, LocalTask, tell_of_fallback
from pagefarm.report import DocumentReport, Watcher
from pagefarm_core.engine_specs import REDUCE_QUEUE
from pagefarm_core.errors import DocumentError, NotFound
from pagefarm_core.model.names import new_token
from pagefarm_core.process.scratch import clear_abandoned_scratch, scratch_folder
from pagefarm_core.settings import Settings
from pagefarm_core.steps.chunk_work import ChunkWork, chunk_work, stored_parts
from pagefarm_core.steps.earlier_readings import EARLIER_PART
from pagefarm_core.steps.splitting import Splitter
from pagefarm_core.store import FolderStore, records
from pagefarm_workers.runtime.reader.handle import Reader
from pagefarm_workers.runtime.slot_planning import plan_slots
from pagefarm_workers.runtime.steps import parse_chunk, reduce_job, second_readings

Opener = Callable[[Splitter, Path], Conversion | DocumentReport]
"""Checks one document, given a path for its decrypted copy. A report says that it has ended."""


class Runner:
    """Its processes stay warm from one run to the next, until it is closed or a run fails."""

    def __init__(
        self, settings: Settings, queues: list[str], slots: int | None, watcher: Watcher
    ) -> None:
        self._watcher, self._queues = watcher, queues
        self._splitter = Splitter(settings)
        self._splitter.start()
        plans = plan_slots(settings, queues, slots, on_fallback=tell_of_fallback(watcher.note))
        self._pool = LocalPool(settings, plans, watcher.note)
        self._reports: list[DocumentReport] = []
        self._unseen: deque[Opener] = deque()
        self._expected = 0
        self._claimed: dict[str, Conversion] = {}

    def can_run(self, queues: list[str]) -> bool:
        return queues == self._queues and not self._pool.is_closed

    def close(self) -> None:
        self._pool.close()
        self._splitter.close()

    def run(self, documents: Sequence[Opener], work: FolderStore) -> list[DocumentReport]:
        """Splits only a little ahead of the slots, and meanwhile counts the pages still to come."""
        clear_abandoned_scratch()
        pool, unseen, self._reports = self._pool, deque(documents), []
        self._unseen, self._expected = unseen, len(documents)
        opened: deque[tuple[Opener, Conversion]] = deque()
        with contextlib.ExitStack() as stack:
            work.check()
            stack.callback(_remove_if_empty, work.root)
            scratch = stack.enter_context(scratch_folder())
            stack.callback(self._release_all)
            # After a fault, the slots must stop before their folders are released.
            stack.push(lambda failed, *_: self.close() if failed else None)
            while unseen or opened:
                pool.wait_until(lambda: bool(unseen) or pool.waiting <= 2 * pool.size)
                if opened and pool.waiting <= 2 * pool.size:
                    opener, conversion = opened.popleft()
                    if self._claim(conversion):
                        self._split(conversion)
                    else:
                        unseen.appendleft(opener)
                elif unseen:
                    opener = unseen.popleft()
                    found = opener(self._splitter, scratch / new_token())
                    if isinstance(found, Conversion):
                        self._show_progress(found)
                        opened.append((opener, found))
                    else:
                        self._finish(found)
            pool.wait_until(lambda: len(self._reports) == self._expected)
        return self._reports

    def add(self, documents: Sequence[Opener]) -> None:
        """Lets an opener put more documents into its run, to be opened next."""
        self._unseen.extendleft(reversed(documents))
        self._expected += len(documents)

    def _claim(self, conversion: Conversion) -> bool:
        """False if another run has written to its folder, so that it must be opened anew."""

        tell_once = cache(self._watcher.note)

        def while_waiting() -> None:
            tell_once(f"Waiting for another run, which works on {conversion.folder}.")
            self._pool.wait_until(lambda: True)  # raises if a slot has failed

        self._claimed[conversion.job.id] = conversion
        if conversion.claim_folder(while_waiting):
            return True
        self._release(conversion)
        self._watcher.pages(conversion.job.id, 0, 0)
        conversion.drop_decrypted_copy()
        return False

    def _release(self, conversion: Conversion) -> None:
        self._claimed.pop(conversion.job.id, None)
        conversion.release_folder()

    def _release_all(self) -> None:
        for conversion in [*self._claimed.values()]:
            self._release(conversion)

    def _split(self, conversion: Conversion) -> None:
        with self._failing(conversion):
            plan = conversion.plan(self._splitter, self._pool.checkpoint)
            job = conversion.job
            stored, chunks = stored_parts(conversion.work, job), chunk_work(job, plan)
            left = [work for work in chunks if work.id not in stored]
            names = [EARLIER_PART, *(work.id for work in chunks)]
            conversion.parts = [stored[name] for name in names if name in stored]
            conversion.pages_total = sum(len(work.wanted) for work in chunks)
            if not job.revision:
                conversion.pages_total = len(plan.pages)
            conversion.pages_done = conversion.pages_total - sum(len(w.wanted) for w in left)
            self._read(conversion, left)
        if "pdf" not in conversion.job.options.formats:
            conversion.drop_decrypted_copy()

    def _read(self, conversion: Conversion, chunks: list[ChunkWork]) -> None:
        """Queue the chunks; the reduce step follows the last."""
        conversion.chunks_left = len(chunks)
        self._show_progress(conversion)
        tasks = [
            LocalTask(
                work.chunk.reader,
                partial(self._parse, conversion, work),
                skip=partial(self._count, conversion, work, None) if work.escalated else None,
                pages=len(work.wanted),
            )
            for work in chunks
        ]
        self._pool.add(*tasks or [LocalTask(REDUCE_QUEUE, partial(self._reduce, conversion))])

    def _parse(self, conversion: Conversion, work: ChunkWork, reader: Reader, slot: str) -> None:
        job, store, checkpoint = conversion.job, conversion.work, self._pool.checkpoint
        key = records.part_key(job, work.id, new_token())
        with self._failing(conversion):
            parse_chunk(
                job, work, key, store=store, reader=reader, worker=slot, checkpoint=checkpoint
            )
            self._count(conversion, work, key)

    def _count(self, conversion: Conversion, work: ChunkWork, part: str | None) -> None:
        with conversion.lock:
            conversion.parts += [part] if part else []
            conversion.pages_done += len(work.wanted)
            conversion.chunks_left -= 1
            self._show_progress(conversion)
            if not conversion.chunks_left:
                self._pool.add(LocalTask(REDUCE_QUEUE, partial(self._reduce, conversion)))

    def _reduce(self, conversion: Conversion, reader: Reader, _slot: str) -> None:
        job, store, checkpoint = conversion.job, conversion.work, self._pool.checkpoint
        with self._failing(conversion), scratch_folder() as built:
            if not conversion.escalated and self._escalate(conversion):
                return
            parts = conversion.all_parts
            manifest = reduce_job(
                job,
                parts,
                built,
                store=store,
                reader=reader,
                checkpoint=checkpoint,
                fetch_source=lambda _: conversion.unchanged_source(),
            )
            conversion.drop_decrypted_copy()
            conversion.publish(built, manifest, parts, checkpoint)
            self._release(conversion)
            self._finish(conversion.report(manifest))

    def _escalate(self, conversion: Conversion) -> bool:
        """True if pages have been queued for the second engine."""
        conversion.escalated = True
        doubtful = second_readings(conversion.job, conversion.all_parts, conversion.work)
        stored = stored_parts(conversion.work, conversion.job) if doubtful else {}
        conversion.parts += [stored[work.id] for work in doubtful if work.id in stored]
        if left := [work for work in doubtful if work.id not in stored]:
            conversion.pages_total += len(left)
            self._read(conversion, left)
        return bool(left)

    @contextlib.contextmanager
    def _failing(self, conversion: Conversion) -> Iterator[None]:
        """A fault of the document ends that document, and the others go on."""
        try:
            yield
        except (DocumentError, NotFound) as error:
            with conversion.lock:
                first, conversion.ended = not conversion.ended, True
            if first:
                if not conversion.all_parts:
                    records.Records(conversion.work).erase(conversion.job.id)
                self._release(conversion)
                self._watcher.pages(conversion.job.id, 0, 0)
                self._finish(DocumentReport.failed(conversion.input.name, error))

    def _finish(self, report: DocumentReport) -> None:
        self._watcher.finished(report)
        self._reports.append(report)

    def _show_progress(self, conversion: Conversion) -> None:
        self._watcher.pages(conversion.job.id, conversion.pages_done, conversion.pages_total)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
