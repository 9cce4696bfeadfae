"""What differs between two results: their settings, their versions and their pages."""

from difflib import SequenceMatcher, unified_diff
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from pagefarm.result import not_a_result
from pagefarm_core.content.entries import Content, Entry
from pagefarm_core.model.manifest import CONTENT_FILE, MANIFEST_FILE, Manifest

Changes = dict[str, tuple[JsonValue, JsonValue]]
"""By name, the value in the first result and in the second."""


class PageDifference(BaseModel):
    page: int
    words_alike: float
    """From 0 to 1."""
    same_form: bool
    """The same kinds of block, tables and figures."""
    reading: Changes
    """How the page was read: its engine, temperature, attempts and so on."""
    lines: list[str]
    """A unified diff of its text."""


class Comparison(BaseModel):
    format_version: int = 1
    settings: Changes
    pages: list[PageDifference]
    page_count: int
    """Of the pages that both results have. Only those are compared."""
    only_in_first: list[int]
    only_in_second: list[int]

    @property
    def is_same(self) -> bool:
        return self.page_count > 0 and not self.settings and not self.pages


class _Result:
    def __init__(self, path: Path) -> None:
        folder = path.parent if path.is_file() else path
        self._entries: dict[int, list[Entry]] = {}
        try:
            self.manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
            if self.manifest.state != "failed":
                content = Content.model_validate_json((folder / CONTENT_FILE).read_bytes())
                self._entries = content.by_page()
        except (OSError, ValueError) as error:
            why = "its files are damaged, or of another version"
            if isinstance(error, OSError):
                why = f"{Path(error.filename or folder).name}: {error.strerror}"
            raise not_a_result(folder, why) from None
        self.pages = {page.page: page.model_dump(mode="json") for page in self.manifest.pages}

    def settings(self) -> dict[str, JsonValue]:
        """Without what differs on any two runs, such as times and workers' names."""
        manifest = self.manifest
        groups: dict[str, dict[str, Any]] = {
            "source": manifest.source.model_dump(include={"sha256", "pages", "repaired"}),
            "options": manifest.options.model_dump(mode="json", exclude={"pages"}),
            "versions": manifest.versions,
            "chunks": {
                "device": sorted({chunk.device.partition(":")[0] for chunk in manifest.chunks}),
                "batch_ratio": sorted({chunk.batch_ratio or 0 for chunk in manifest.chunks} - {0}),
            },
        }
        named = {
            f"{group}.{name}": value for group in groups for name, value in groups[group].items()
        }
        return {"state": manifest.state, **named}

    def lines(self, page: int) -> list[str]:
        texts = (y for x in self._entries.get(page, []) for y in (x.text, x.caption, x.footnote))
        return [line for text in texts for line in text.splitlines()]

    def form(self, page: int) -> list[object]:
        return [(x.type, x.level, x.html, x.image) for x in self._entries.get(page, [])]


def compare(first: Path, second: Path) -> Comparison:
    one, other = _Result(first), _Result(second)
    numbers = sorted(one.pages.keys() & other.pages.keys())
    differences = (_compare_page(number, one, other) for number in numbers)
    return Comparison(
        settings=_changes(one.settings(), other.settings()),
        pages=[difference for difference in differences if difference],
        page_count=len(numbers),
        only_in_first=sorted(one.pages.keys() - other.pages.keys()),
        only_in_second=sorted(other.pages.keys() - one.pages.keys()),
    )


def _compare_page(page: int, one: _Result, other: _Result) -> PageDifference | None:
    """None if the page holds the same in both, however it was read."""
    before, after = one.lines(page), other.lines(page)
    same_form = one.form(page) == other.form(page)
    if before == after and same_form:
        return None
    words = SequenceMatcher(None, " ".join(before).split(), " ".join(after).split())
    return PageDifference(
        page=page,
        words_alike=int(words.ratio() * 1000) / 1000,
        same_form=same_form,
        reading=_changes(one.pages[page], other.pages[page]),
        lines=list(unified_diff(before, after, lineterm="", n=0))[2:],
    )


def _changes(one: dict[str, JsonValue], other: dict[str, JsonValue]) -> Changes:
    pairs = {name: (one.get(name), other.get(name)) for name in one | other}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
