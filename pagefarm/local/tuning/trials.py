"""Reads a sample once: on real slots at one setting, or with the engine's baseline."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pagefarm.local.tuning.sample import SampleChunk, count_pages
from pagefarm_core.engine_specs import spec_for
from pagefarm_core.errors import EngineBroken, EngineUnavailable
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import IMAGES_FOLDER, PAGES_FOLDER, Attempt
from pagefarm_core.outages import Checkpoint
from pagefarm_core.process.child import Child, ChildFault
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.settings import Settings
from pagefarm_workers.gpu.cards import Card, used_vram_gb
from pagefarm_workers.inference.supervisor import ModelServers
from pagefarm_workers.runtime.reader.handle import Reader
from pagefarm_workers.runtime.slot_planning import plan_slots

_STOCK_START_SECONDS = 1800
_VRAM_SAMPLE_SECONDS = 0.05


@dataclass
class Trial:
    """With no ratio, it is the baseline."""

    ratio: int | None
    slots: int
    pages_per_second: float | None = None
    peak_vram_gb: float | None = None
    trouble: str | None = None
    start_seconds: float | None = None

    @property
    def hours_per_million_pages(self) -> float | None:
        return 1_000_000 / 3600 / self.pages_per_second if self.pages_per_second else None


class _Stopped(Exception):
    """Another slot has failed, or the user has interrupted the trial."""


@dataclass(frozen=True)
class Bench:
    settings: Settings
    options: JobOptions
    sample: list[SampleChunk]
    card: Card | None

    def try_slots(self, ratio: int, slots: int) -> Trial:
        name = spec_for(self.options).name
        # A slot that fell back would time the CPU under the card's name.
        device = "cuda" if self.card else "cpu"
        chosen = {"batch_ratio": ratio, "cpu_fallback": False, "device": device}
        settings = self.settings.model_copy(update=chosen)
        servers = ModelServers(settings, plan_slots(settings, [name], slots)[:slots])
        readers = [Reader(settings, plan) for plan in servers.plans]
        waiting = iter(self.sample)

        def warm_up(reader: Reader, checkpoint: Checkpoint) -> None:
            reader.warm_up(name, checkpoint)

        def read_until_done(reader: Reader, checkpoint: Checkpoint) -> None:
            for chunk in waiting:
                read_chunk(reader, chunk, self.options, checkpoint)

        with self._watched(Trial(ratio, slots)) as trial, servers:
            try:
                started = time.monotonic()
                servers.start()
                _on_each(readers, warm_up, servers)
                trial.start_seconds = time.monotonic() - started
                started = time.monotonic()
                _on_each(readers, read_until_done, servers)
                trial.pages_per_second = count_pages(self.sample) / (time.monotonic() - started)
            finally:
                for reader in readers:
                    reader.close()
            if any(reader.out_of_memory_events for reader in readers):
                trial.trouble = "It ran out of memory and lowered its ratio."
        return trial

    def try_stock(self) -> Trial:
        chunks: dict[str, list[Path]] = defaultdict(list)
        for chunk in self.sample:
            chunks[chunk.route].append(chunk.pdf)
        spec = spec_for(self.options)
        assert spec.baseline
        deadline = _STOCK_START_SECONDS + count_pages(self.sample) * spec.seconds_per_page
        child = Child(self.card.pin if self.card else {})
        arguments = {"settings": self.settings.with_secrets(), "on_gpu": bool(self.card)}
        with self._watched(Trial(None, 1)) as trial, scratch_folder() as scratch:
            try:
                arguments |= {"chunks": chunks, "scratch": scratch}
                trial.pages_per_second = child.call(spec.baseline[1], arguments, deadline)
            finally:
                child.stop()
        return trial

    @contextmanager
    def _watched(self, trial: Trial) -> Iterator[Trial]:
        """Notes the trial's peak memory, and a failure, which needn't end the sweep."""
        done = threading.Event()

        def watch(card: Card) -> None:
            while not done.wait(_VRAM_SAMPLE_SECONDS):
                if (used := used_vram_gb(card)) is not None:
                    trial.peak_vram_gb = max(used, trial.peak_vram_gb or 0)

        if self.card:
            threading.Thread(target=watch, args=[self.card], daemon=True).start()
        try:
            yield trial
        except (ChildFault, EngineBroken, EngineUnavailable) as error:
            trial.trouble = str(error)
        finally:
            done.set()


def read_chunk(
    reader: Reader, chunk: SampleChunk, options: JobOptions, checkpoint: Checkpoint
) -> None:
    attempt = Attempt(spec_for(options).name, [page.page for page in chunk.planned])
    with scratch_folder() as folder:
        for name in (PAGES_FOLDER, IMAGES_FOLDER):
            (folder / name).mkdir()
        reader.read(attempt, chunk.pdf, chunk.planned, options, folder, checkpoint)


def _on_each(
    readers: list[Reader], work: Callable[[Reader, Checkpoint], None], servers: ModelServers
) -> None:
    stop = threading.Event()

    def checkpoint() -> None:
        if servers.failure:
            raise servers.failure
        if stop.is_set():
            raise _Stopped

    with ThreadPoolExecutor(len(readers)) as pool:
        try:
            for ended in as_completed([pool.submit(work, each, checkpoint) for each in readers]):
                ended.result()
        finally:
            stop.set()
