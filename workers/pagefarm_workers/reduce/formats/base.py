"""What a format's writer is given, and what it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pagefarm_core.content.entries import Entry
from pagefarm_core.content.json_lines import JsonListReader
from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import CONTENT_FILE, Manifest
from pagefarm_core.model.plan import Plan
from pagefarm_workers.reduce.readings.parts import PartSet


@dataclass(frozen=True)
class FormatInput:
    folder: Path
    """Holds the result's standard files but its manifest. A writer adds its own here."""
    plan: Plan
    manifest: Manifest
    parts: PartSet
    """`parts.page(planned)` loads a page as its engine read it."""
    document: Path | None = None
    """The source, decrypted. It is fetched only for the format `pdf`."""

    def entries(self) -> Iterator[Entry]:
        """Yields the blocks of `content.json`, one at a time."""
        with (self.folder / CONTENT_FILE).open("rb") as file:
            yield from map(Entry.model_validate, JsonListReader(file))


FormatWriter = Callable[[FormatInput], list[Notice]]
"""Returns warnings for the manifest. It streams: a document may have many thousand pages."""
