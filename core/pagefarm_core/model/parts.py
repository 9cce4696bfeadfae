"""A part: what reading one chunk gave, stored as one zip so that it is whole or absent.

part.json         a `Part`
pages/<N>.json    a `PageResult` for source page N
images/<name>     the pictures that its blocks name

A result's `.readings.zip` has the same `pages/`, a `ReadingsIndex` as `readings.json`, and those
figures that the result's own `images/` lacks. The pages of format 1 hold MinerU's raw blocks.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import StoredBlock
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import Plan, Route

PART_FILE = "part.json"
READINGS_INDEX = "readings.json"
PAGES_FOLDER = "pages"
IMAGES_FOLDER = "images"


class PlacedWord(NamedTuple):
    text: str
    start: float
    end: float
    """Both along its line."""


class PlacedLine(NamedTuple):
    """In points from the top left of the page as shown. Tuples, since they are stored as lists."""

    x: float
    y: float
    """The corner that is its bottom left when it stands upright."""
    angle: float
    """The degrees, counter-clockwise, by which it is turned."""
    height: float
    words: list[PlacedWord]


class PageResult(BaseModel):
    format_version: Literal[2] = 2
    page: int
    route: Route
    engine: str | None = None
    """The engine that produced the blocks."""
    blocks: list[StoredBlock] = []
    """They are in reading order. MinerU's raw blocks may be given in their place."""
    exact_structure: bool = False
    """The source states the blocks' types, levels and order, so the reducer guesses at nothing."""
    layout: dict[str, float] = {}
    """The page's `width_pt` and `height_pt`. Without them, the plan's size is used."""
    confidence: float | None = None
    words: list[PlacedLine] = []
    """What OCR read, in reading order, for `searchable.pdf`. Few engines know where words are."""
    degraded: bool = False
    """A fallback read the page, not the engine that was asked for."""
    warnings: list[Notice] = []
    doubts: list[Doubt] = []
    details: dict[str, JsonValue] = {}
    """What else the engine wants in the manifest's entry for the page."""

    @model_validator(mode="before")
    @classmethod
    def _adapt_raw_blocks(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "format_version" in fields:
            return fields
        if not any(isinstance(block, dict) for block in fields.get("blocks", ())):
            return fields
        from pagefarm_core.model.adapter.mineru import adapt_page  # It loads an HTML parser.

        return adapt_page(fields)


@dataclass(frozen=True)
class Attempt:
    """One try of an engine at some pages of a chunk."""

    engine: str
    pages: list[int]
    after: PageResult | None = None
    """For a fallback: how the engines before it failed."""


class ChunkRecord(BaseModel):
    """Who read a chunk, and how."""

    first_page: int
    last_page: int
    engine: str
    worker: str
    device: str = "cpu"
    vram_gb: float | None = None
    batch_ratio: int | None = None
    warmup_seconds: float | None = None
    attempts: int = 1
    seconds: float = 0
    retry: bool = Field(False, exclude_if=lambda retry: not retry)
    """Whether a retry read it, with options of its own."""


class SecondReading(BaseModel):
    model_config = ConfigDict(frozen=True)

    options: JobOptions | None = None
    """Those of a retry. Escalation has none of its own."""
    force: bool = False
    """Whether to use the reading as long as it has any content."""


class Part(BaseModel):
    format_version: Literal[1, 2] = 2
    chunk: ChunkRecord | None
    """None if the part was made of a result's readings; `earlier_chunks` then has its records."""
    earlier_chunks: list[ChunkRecord] = []
    pages: list[int]
    versions: dict[str, str] = {}
    doubts: dict[int, list[str]] = {}
    """The pages that could go to the job's second engine, and why."""
    second: SecondReading | None = None
    """Set if its pages have been read before, so that each must prove to be no worse."""


class ReadingsIndex(BaseModel):
    format_version: Literal[1, 2] = 2
    plan: Plan
    figures: list[str]
    """The names of those that lie in the result's `images/`."""
