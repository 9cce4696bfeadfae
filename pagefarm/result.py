"""A converted document, in memory."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from pagefarm_core.content.entries import Content, Entry, body_entries
from pagefarm_core.content.passages import Passage, cut_passages
from pagefarm_core.content.tables import Table, read_tables
from pagefarm_core.errors import BadRequest, PagefarmError, SettingsError
from pagefarm_core.model.manifest import (
    CONTENT_FILE,
    MANIFEST_FILE,
    MARKDOWN_FILE,
    PASSAGES_FILE,
    READINGS_FILE,
    Manifest,
)
from pagefarm_core.model.options import PASSAGE_CHARS
from pagefarm_core.model.page_ranges import format_pages
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.requests.job_request import JobRequest, invalid
from pagefarm_core.steps.publishing import copy_result, read_manifest, stored_files
from pagefarm_core.store import FolderStore

_SMALLEST_PASSAGE = 16  # in the unit of its length


def not_a_result(folder: Path, why: str) -> SettingsError:
    return SettingsError(
        "not_a_result",
        f"{folder} isn't a result that can be read ({why}).",
        f"Name the folder that holds {MANIFEST_FILE}, such as out/report.pdf.",
    )


@dataclass(frozen=True)
class Result:
    files: Mapping[str, bytes] = field(repr=False)
    """By path, such as `document.md` or `images/….jpg`."""
    members: "Sequence[Result | PagefarmError]" = field(default=(), repr=False, compare=False)
    """Of a mail or a zip that was just converted: each document in it, or why that failed."""

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "Result":
        """The result in a folder, such as `out/report.pdf`."""
        if not Path(folder, MANIFEST_FILE).is_file():
            raise not_a_result(Path(folder), f"it has no {MANIFEST_FILE}")
        store = FolderStore(Path(folder))
        if not (manifest := read_manifest(store)):
            raise not_a_result(Path(folder), f"its {MANIFEST_FILE} is damaged or another program's")
        paths = stored_files(store, "", manifest)
        return cls({path: store.get(path) for path in paths if path != READINGS_FILE})

    @property
    def markdown(self) -> str:
        return self.files[MARKDOWN_FILE].decode()

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.model_validate_json(self.files[MANIFEST_FILE])

    @property
    def state(self) -> str:
        """`succeeded`, or `partial` if a page failed or a fallback read it."""
        return self.manifest.state

    @cached_property
    def blocks(self) -> list[dict[str, Any]]:
        """Those of `content.json`, as plain JSON."""
        return [*json.loads(self.files[CONTENT_FILE])["blocks"]]

    @property
    def doubtful_pages(self) -> list[int]:
        """The pages that need a look. Each one's entry in `manifest.pages` says why."""
        return self.manifest.doubtful_pages

    def page_text(self, page: int) -> str:
        """The plain text of one page of the source, counted from 1, less its running heads."""
        if page not in self._entries_by_page:
            pages = format_pages(self._entries_by_page)
            why = f"The result has no page {page!r}."
            raise BadRequest("pages_out_of_range", why, f"Choose one of {pages}.")
        entries = body_entries(self._entries_by_page[page])
        texts = (text for entry in entries for text in (entry.caption, entry.text, entry.footnote))
        return "\n\n".join(filter(None, texts))

    @cached_property
    def passages(self) -> list[Passage]:
        """The lines of `passages.jsonl`. They are cut now if the result was made without them."""
        if "passages" in self.manifest.options.formats and PASSAGES_FILE in self.files:
            return [json.loads(line) for line in self.files[PASSAGES_FILE].splitlines()]
        return self.cut_passages(self.manifest.options.passage_chars)

    def cut_passages(
        self,
        passage_chars: int | None = None,
        *,
        length: Callable[[str], int] = len,
        overlap: int = 0,
    ) -> list[Passage]:
        """Cuts passages of another size. With a `length`, such as a tokenizer's, that measures it.

        A passage that goes on with prose opens with up to `overlap` of the one before.
        """
        size = passage_chars or PASSAGE_CHARS
        if length is len:
            JobRequest.checked({"formats": "passages", "passage_chars": passage_chars})
        if not 0 <= 2 * overlap <= size or size < _SMALLEST_PASSAGE:
            raise invalid(f"The size must be at least {_SMALLEST_PASSAGE}, and twice the overlap.")
        return list(cut_passages(self._content.blocks, self.manifest, size, length, overlap))

    @cached_property
    def tables(self) -> list[Table]:
        """Joined over pages, whether or not the result has their CSV files."""
        return read_tables(self._content.blocks)

    @cached_property
    def _content(self) -> Content:
        return Content.model_validate_json(self.files[CONTENT_FILE])

    @cached_property
    def _entries_by_page(self) -> dict[int, list[Entry]]:
        return {page.page: [] for page in self.manifest.pages} | self._content.by_page()

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files into `folder`, in place of any result that is there.

        Other files stay. If one of them is in the way, this raises and changes nothing.
        """
        with scratch_folder() as scratch:
            for path, content in self.files.items():
                FolderStore(scratch).put(path, content)
            copy_result(scratch, FolderStore(Path(folder)))
