"""Reads pages and figures out of a job's parts, with one zip open at a time."""

from pathlib import Path
from zipfile import ZipFile

from pagefarm_core.errors import DocumentError
from pagefarm_core.parts import IMAGES_FOLDER, PAGES_FOLDER, PART_FILE, PageResult, Part
from pagefarm_core.plan import PlannedPage


class PartReader:
    """Of two parts that hold a page, the later one wins."""

    def __init__(self, paths: list[Path]) -> None:
        self.parts: list[Part] = []
        self._holders: dict[int, Path] = {}
        self._open: tuple[Path, ZipFile] | None = None
        for path in paths:
            part = Part.model_validate_json(self._archive(path).read(PART_FILE))
            self.parts.append(part)
            self._holders |= dict.fromkeys(part.pages, path)

    def page(self, planned: PlannedPage) -> PageResult:
        if path := self._holders.get(planned.page):
            stored = self._archive(path).read(f"{PAGES_FOLDER}/{planned.page}.json")
            return PageResult.model_validate_json(stored)
        if planned.route in ("blank", "failed"):
            return PageResult(page=planned.page, route=planned.route)
        raise DocumentError(
            "page_missing",
            f"Page {planned.page} was planned, but no stored part holds it.",
            "Convert the document again with `--force`.",
        )

    def figure(self, page: int, name: str) -> bytes:
        return self._archive(self._holders[page]).read(f"{IMAGES_FOLDER}/{name}")

    def close(self) -> None:
        if self._open:
            self._open[1].close()

    def _archive(self, path: Path) -> ZipFile:
        if self._open is None or self._open[0] != path:
            self.close()
            self._open = path, ZipFile(path)
        return self._open[1]
