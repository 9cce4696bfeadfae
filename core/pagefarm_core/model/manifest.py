"""`manifest.json`: written last, so its presence says that a result is whole."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, computed_field

from pagefarm_core.errors import Notice
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import IMAGES_FOLDER, ChunkRecord
from pagefarm_core.model.plan import Route
from pagefarm_core.model.queues import REDUCE_QUEUE

MANIFEST_FILE = "manifest.json"
MARKDOWN_FILE = "document.md"
CONTENT_FILE = "content.json"
MIDDLE_FILE = "middle.json"
READINGS_FILE = ".readings.zip"
SECOND_READING_LACKING = ("second_engine_away", "second_reading_failed")
PASSAGES_FILE = "passages.jsonl"
TABLES_FOLDER = "tables"
TABLES_INDEX_FILE = f"{TABLES_FOLDER}/index.json"
SEARCHABLE_FILE = "searchable.pdf"
_STANDARD_FILES = {MARKDOWN_FILE, CONTENT_FILE, MIDDLE_FILE, MANIFEST_FILE}
_FIGURE = re.compile(rf"{IMAGES_FOLDER}/[0-9a-f]{{24}}\.[a-z]+")
_FORMAT_FILES = {
    "passages": re.compile(re.escape(PASSAGES_FILE)),
    "tables": re.compile(
        rf"{re.escape(TABLES_INDEX_FILE)}|{TABLES_FOLDER}/table-[0-9]{{4,9}}\.csv"
    ),
    "pdf": re.compile(re.escape(SEARCHABLE_FILE)),
}


def is_result_file(path: str, formats: Iterable[str] = _FORMAT_FILES) -> bool:
    """Whether a result can have a file of this name. Its manifest says which it does have."""
    patterns = [_FIGURE, *(_FORMAT_FILES[name] for name in formats)]
    return path in _STANDARD_FILES or any(pattern.fullmatch(path) for pattern in patterns)


class ManifestSource(BaseModel):
    name: str
    sha256: str | None = None
    pages: int = 0
    repaired: bool = False
    origin: str | None = None
    """Tells apart inputs of one name: an `s3://` URI, or a digest of a local path."""
    version: str | None = None
    """The version or ETag of an `s3://` source."""

    def has_same_bytes(self, other: "ManifestSource") -> bool:
        """Only what is known counts: a job can fail before its source has been read."""
        return bool(
            (self.sha256 and self.sha256 == other.sha256)
            or (self.version and (self.origin, self.version) == (other.origin, other.version))
        )

    def is_another_version_of(self, other: "ManifestSource") -> bool:
        """Whether both are known to be one file, before and after a change."""
        if self.origin and other.origin:
            is_same_file = self.origin == other.origin
        else:  # an upload may have only its name, and only an object has a version
            is_same_file = self.name == other.name and not (self.version or other.version)
        can_tell = bool((self.sha256 and other.sha256) or (self.version and other.version))
        return is_same_file and can_tell and not self.has_same_bytes(other)


class ManifestPage(BaseModel):
    """An engine's own details, such as a vision model's temperature, stand beside these fields."""

    model_config = ConfigDict(extra="allow")

    page: int
    route: Route
    engine: str | None = None
    reason: str | None = None
    confidence: float | None = None
    degraded: bool = False
    doubts: list[str] = []
    """Why the page needs a look."""
    doubt_boxes: list[Doubt] = []
    escalated: bool = False
    """Whether the second engine's reading was used."""
    escalation: str | None = Field(None, exclude_if=lambda text: text is None)
    """Of a page that was, or was to be, read twice: which reading was used, and why."""
    options: JobOptions | None = Field(None, exclude_if=lambda options: options is None)
    """Set if a retry read the page with options of its own."""


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    state: Literal["succeeded", "partial", "failed"]
    job: str | None = None
    order: tuple[float, float] | None = None
    """Of two jobs with one destination, the result of the one with the higher order stays."""
    source: ManifestSource
    options: JobOptions
    versions: dict[str, str] = {}
    warnings: list[Notice] = []
    error: Notice | None = None
    seconds: float = 0
    pages: list[ManifestPage] = []
    chunks: list[ChunkRecord] = []
    members: list[str] = Field([], exclude_if=lambda members: not members)
    """Of a mail or a zip: the documents in it, by their names below its own."""
    files: dict[str, str] | None = Field(None, exclude_if=lambda files: files is None)
    """The SHA-256 of each other file of the result, by its path. Earlier releases wrote none."""

    @computed_field(exclude_if=lambda metadata: metadata is None)  # type: ignore[prop-decorator]
    @property
    def metadata(self) -> dict[str, JsonValue] | None:
        return self.options.metadata

    def outranks(self, other: "Manifest") -> bool:
        """Whether this stays when `other` comes to its place: it is newer, or `other` is a
        failure. A failure counts against a result only if their source was changed in between."""
        mine, theirs = self.source, other.source
        has_one_failed = (self.state == "failed") != (other.state == "failed")
        if has_one_failed and not mine.is_another_version_of(theirs):
            return other.state == "failed"
        if not (self.order and other.order):
            return False
        if mine.origin != theirs.origin:  # the ages of two different objects say nothing
            return self.order[1] > other.order[1]
        return self.order > other.order

    def was_made_with(self, versions: dict[str, dict[str, str]]) -> bool:
        """Whether its engines and its reducer had the versions given under their queues' names."""
        return all(
            queue in versions and versions[queue].items() <= self.versions.items()
            for queue in {REDUCE_QUEUE, *(chunk.engine for chunk in self.chunks if not chunk.retry)}
        )

    @property
    def failed_pages(self) -> list[int]:
        return [page.page for page in self.pages if page.route == "failed"]

    @property
    def degraded_pages(self) -> list[int]:
        return [page.page for page in self.pages if page.degraded]

    @property
    def doubtful_pages(self) -> list[int]:
        return [page.page for page in self.pages if page.doubts]

    @property
    def was_retried(self) -> bool:
        """Whether a retry has read some of its pages with options of its own."""
        return any(chunk.retry for chunk in self.chunks)

    @property
    def can_be_reused(self) -> bool:
        """Whether converting its source with its options is expected to give just this."""
        return (
            self.state == "succeeded"
            and not self.was_retried
            and not self.members  # They need jobs of their own.
            and not any(warning.code in SECOND_READING_LACKING for warning in self.warnings)
        )
