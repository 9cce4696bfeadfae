"""The interface between a slot and an engine."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.slot_plan import SlotPlan


@dataclass(frozen=True)
class ReadRequest:
    pdf: Path
    """Only engine `office` gets something else: its whole source, of which `pages` are wanted."""
    pages: list[PlannedPage]
    """One for each page of `pdf`, in its order, all of one route."""
    options: JobOptions


class EngineStatus(BaseModel):
    """Asked for after each warm-up and each read."""

    device: str = "cpu"
    vram_gb: float | None = None
    batch_ratio: int | None = None
    """The ratio in force. A slot's next reader process starts from it."""
    out_of_memory_events: int = 0
    """Since this process started."""
    concurrency: int | None = None
    """Set by an engine that has `read_in_steps`: the pages that it wants to have at once."""
    languages: list[str] = []
    """The codes of those that it reads with a recogniser for their script."""
    versions: dict[str, str] = {}
    """All that shapes the output. A result is reused only while these stay the same."""


class Engine(ABC):
    """Lives in a slot's reader process and is called on that process's main thread.

    Raise `EngineUnavailable` while a server is away and `EngineBroken` when this machine can't
    run the engine: neither counts against a page. Any other exception, a crash or a hang gets
    the process replaced and warmed again, and the range halved until the bad page is found.
    """

    checks_boxes_against_ink = False
    """Set it if the blocks have true boxes: writing outside all of them then gets a warning."""

    def __init__(self, name: str, settings: Settings, slot: SlotPlan) -> None:
        self.name = name
        self.settings = settings
        self.slot = slot

    @abstractmethod
    def warm_up(self) -> None:
        """Load everything and prove that it works. Called again after `EngineUnavailable`."""

    @abstractmethod
    def read(self, request: ReadRequest) -> list[PageResult]:
        """One result for each page, in order, with each figure's picture as a `data:` URI.

        A page returned with route `failed` goes straight to the fallback engine; its
        `warnings` should say why.
        """

    def read_in_steps(self, request: ReadRequest) -> Generator[None, None, list[PageResult]]:
        """`read` for an engine that waits on a server: it yields in place of each wait.

        The slot then interleaves several requests, up to `status().concurrency` pages, and
        cancels one by closing its generator.
        """
        raise NotImplementedError

    def status(self) -> EngineStatus:
        return EngineStatus()

    def close(self) -> None:  # noqa: B027 (optional, so not abstract)
        """Release what would outlive the process."""

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        """The part of `status().versions` that is known without loading anything."""
        return {}
