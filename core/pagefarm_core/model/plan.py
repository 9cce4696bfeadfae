"""A document's plan: the route of each page, and the page ranges that become tasks."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from pagefarm_core.errors import Notice

Route = Literal["text", "ocr", "blank", "failed"]
OfficeType = Literal["docx", "pptx", "xlsx"]
OtherType = Literal[
    "doc", "ppt", "xls", "odt", "odp", "ods", "rtf", "epub", "html", "md", "txt", "csv",
    "eml", "msg", "zip",
]  # fmt: skip
"""Engine `office` reads these too."""
FileType = Literal["pdf", OfficeType, OtherType]
"""What the readers get. An image file is made a PDF."""
CONTAINER_TYPES = ("eml", "msg", "zip")
"""Their attachments or files, the *members*, become documents of their own."""


class PlannedPage(BaseModel):
    page: int
    """The page's number in the source, from 1."""
    route: Route
    reason: str | None = None
    """Why triage chose the route, as a stable word such as `no_text_layer`."""
    width: float = 612
    height: float = 792
    """In points, as the page is shown."""


class Chunk(BaseModel):
    """One task. Its PDF holds `pages` and `context` together, in page order."""

    reader: str
    """Its engine's queue. The name is stored in plans, so it stays."""
    route: Literal["text", "ocr"]
    pages: list[int]
    context: list[int] = []
    """Only in plans that release 0.1.0 stored: further pages of the PDF, which are not read."""
    edition: str = ""
    """Set if the split had to start over, to repair the file or to leave pages out. Chunks of its
    first pass may have been read by then, and must not share an id with these."""
    file_type: FileType = "pdf"
    """An Office file is not cut up: its one chunk is the whole file."""

    @property
    def page_range(self) -> str:
        return f"{self.pages[0]}-{self.pages[-1]}"

    @property
    def id(self) -> str:
        return f"{self.page_range}.{self.edition}" if self.edition else self.page_range

    @property
    def file_pages(self) -> list[int]:
        return sorted([*self.pages, *self.context])

    @property
    def file_name(self) -> str:
        return f"{self.id}.{self.file_type}"


class Bookmark(BaseModel):
    title: str
    depth: int
    """0 at the top of the outline."""
    page: int


class Plan(BaseModel):
    format_version: Literal[1] = 1
    source_pages: int
    file_type: FileType = "pdf"
    source_sha256: str | None = None
    repaired: bool = False
    metadata: dict[str, JsonValue] = {}
    """The source's title, authors and so on, named as in MinerU's `DocumentProperties`."""
    bookmarks: list[Bookmark] = []
    pages: list[PlannedPage]
    """The selected pages, in order. Blank and failed ones are in no chunk."""
    chunks: list[Chunk]
    members: list[str] = Field([], exclude_if=lambda members: not members)
    """The names of the documents that were unpacked from it, at all levels."""
    warnings: list[Notice] = []
    seconds: float = 0


class Member(BaseModel):
    """A document that was unpacked from a zip or a mail."""

    name: str
    """Its path below the outermost container, such as `mails/offer.eml/prices.xlsx`."""
    path: Path


class WrittenChunk(BaseModel):
    """What a split says of a chunk as soon as its PDF is whole, before there is a plan."""

    chunk: Chunk
    planned: list[PlannedPage]
    """One for each page of the chunk's PDF."""
    total_pages: int
    """How many pages the plan will have."""
