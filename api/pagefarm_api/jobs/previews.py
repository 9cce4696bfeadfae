"""Pictures of source pages. pdfium and the image decoders run only in child processes."""

import contextlib
import queue
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter

from pagefarm_api.jobs.source_cache import SourceCache
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.jobs import Job
from pagefarm_core.process.child import Child, ChildFault
from pagefarm_core.settings.limits import Limits
from pagefarm_core.steps.sources import download_object, download_upload

_PROCESSES = 2
_REQUESTS_AT_ONCE = 8
_DEADLINE_SECONDS = 60
_SECONDS_PER_BYTE = 1 / 1024**2


class Previews:
    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._limits = {name: getattr(farm.settings, name) for name in Limits.model_fields}
        self._sources = SourceCache(self._fetch)
        # A separate thread limit, so that slow pages can't starve status requests.
        self.threads = CapacityLimiter(_REQUESTS_AT_ONCE)
        self._children = [
            Child({"OPENBLAS_NUM_THREADS": "1"}, farm.settings.memory_limit)
            for _ in range(_PROCESSES)
        ]
        self._free: queue.LifoQueue[Child] = queue.LifoQueue()
        for child in self._children:
            self._free.put(child)

    def jpeg(self, job: Job, page: int, width: int) -> bytes:
        with self._source(job, page) as source:
            target = source.with_name("page.jpg")
            asked = {"page": page, "width": width, "target": target, "limits": self._limits}
            self._call("preview:draw_page", job, source, **asked)
            return target.read_bytes()

    def phrase_boxes(self, job: Job, page: int, phrases: list[str]) -> list[list[float]]:
        with self._source(job, page) as source:
            return [*self._call("phrases:phrase_boxes", job, source, page=page, phrases=phrases)]

    @contextlib.contextmanager
    def _source(self, job: Job, page: int) -> Iterator[Path]:
        try:
            with self._sources.borrow(job) as source:
                yield source
        except ChildFault as fault:
            raise DocumentError(
                "page_not_drawn",
                f"The PDF parser failed on page {page} of {job.source.name}: {fault}.",
                "Open the source in a viewer of your own.",
            ) from None

    def sweep(self) -> None:
        """Drop idle copies of sources, and stop idle processes."""
        self._sources.sweep(self._exists)
        with contextlib.ExitStack() as borrowed, contextlib.suppress(queue.Empty):
            while not self._sources:
                borrowed.enter_context(self._child(wait=False)).stop()

    def close(self) -> None:
        for child in self._children:
            child.stop()
        self._sources.sweep(lambda _: False)

    def _exists(self, job: Job) -> bool:
        listed = self._farm.ledger.jobs.get(job.id)
        current = listed.job if listed else self._farm.records.job(job.id)
        return current is not None and current.created_at == job.created_at

    def _fetch(self, job: Job, target: Path) -> None:
        if job.source.key:
            download_upload(job.source, self._farm.store_without_retries(), target)
        else:
            download_object(job.source, target, self._farm.download_watch())
        self._call("preview:make_drawable", job, target, limits=self._limits)

    def _call(self, function: str, job: Job, source: Path, **more: object) -> Any:
        arguments = {"source": source, "name": job.source.name, **more}
        seconds = _DEADLINE_SECONDS + job.source.size * _SECONDS_PER_BYTE
        deadline = seconds * self._farm.settings.deadline_scale
        with self._child() as child:
            child.call("pagefarm_core.pdf.drawing.cjk_font:use_the_workers_font", {}, deadline)
            return child.call(f"pagefarm_core.pdf.drawing.{function}", arguments, deadline)

    @contextlib.contextmanager
    def _child(self, wait: bool = True) -> Iterator[Child]:
        child = self._free.get(wait)
        try:
            yield child
        finally:
            self._free.put(child)
