"""Reads pages and figures out of a job's parts, with one zip open at a time."""

from collections import defaultdict
from pathlib import Path
from zipfile import ZipFile

from pagefarm_core.errors import DocumentError, Notice
from pagefarm_core.model.blocks import text_of
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import IMAGES_FOLDER, PAGES_FOLDER, PART_FILE, PageResult, Part
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.steps.escalation import choose_pages
from pagefarm_workers.reduce.readings.second import better_reading, mark_over_cap, mark_unanswered


class PartSet:
    """Of the parts that hold a page, the one with the best reading wins, and then the later.

    A second reading takes its place only if it is no worse.
    """

    def __init__(self, paths: list[Path], options: JobOptions) -> None:
        self._options = options
        self._parts: dict[Path, Part] = {}
        self._holders: dict[int, list[Path]] = defaultdict(list)
        self._open: tuple[Path, ZipFile] | None = None
        for path in paths:
            part = Part.model_validate_json(self._archive(path).read(PART_FILE))
            self._parts[path] = part
            for page in part.pages:
                self._holders[page].append(path)
        self.parts = [*self._parts.values()]
        self._escalation = choose_pages(self.parts, options)

    def page(self, planned: PlannedPage) -> PageResult:
        page, paths = planned.page, self._holders.get(planned.page, [])
        if firsts := [path for path in paths if not self._parts[path].second]:
            reading = self._best_reading(page, firsts)
            if page in self._escalation.over_cap:
                mark_over_cap(reading, self._options)
            elif page in self._escalation.sent and paths == firsts:
                mark_unanswered(reading, self._options)
            for path in paths:
                reading = self._weigh_second_reading(reading, path)
            return reading
        if planned.route in ("blank", "failed"):
            return PageResult(page=planned.page, route=planned.route)
        raise DocumentError(
            "page_missing",
            f"Page {planned.page} was planned, but no stored part holds it.",
            "Convert the document again with `--force`.",
        )

    def figure(self, page: int, name: str) -> bytes:
        """A figure is named for its content, so any part of the page that has it will do."""
        member = f"{IMAGES_FOLDER}/{name}"
        *others, last = self._holders[page]
        holder = next((path for path in others if member in self._archive(path).namelist()), last)
        return self._archive(holder).read(member)

    def close(self) -> None:
        if self._open:
            self._open[1].close()

    def _best_reading(self, page: int, paths: list[Path]) -> PageResult:
        readings = [self._reading(page, path) for path in paths]
        best = max(reversed(readings), key=_merit) if readings[1:] else readings[0]
        latest = readings[-1]
        if best is not latest:
            best.warnings.append(_retry_failed(latest))
        return best

    def _weigh_second_reading(self, first: PageResult, path: Path) -> PageResult:
        part = self._parts[path]
        if not (part.second and part.chunk):
            return first
        second = self._reading(first.page, path)
        return better_reading(first, second, part.chunk.engine, part.second)

    def _reading(self, page: int, path: Path) -> PageResult:
        stored = self._archive(path).read(f"{PAGES_FOLDER}/{page}.json")
        reading = PageResult.model_validate_json(stored)
        for block in reading.blocks:
            block.page = page
        return reading

    def _archive(self, path: Path) -> ZipFile:
        if self._open is None or self._open[0] != path:
            self.close()
            self._open = path, ZipFile(path)
        return self._open[1]


def _merit(reading: PageResult) -> tuple[bool, ...]:
    has_text = any(text_of(block).strip() for block in reading.blocks)
    return reading.route != "failed", has_text, bool(reading.blocks), not reading.degraded


def _retry_failed(retry: PageResult) -> Notice:
    message = f"A retry got less out of page {retry.page}, so the earlier reading is kept."
    causes = [warning.message for warning in retry.warnings[-1:]]
    return Notice(code="retry_failed", message=" ".join([message, *causes]), page=retry.page)
