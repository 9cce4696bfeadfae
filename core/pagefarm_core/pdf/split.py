"""A source becomes a plan and one PDF for each of its chunks."""

import shutil
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import pypdfium2

from pagefarm_core.engine_specs import TEXT_QUEUE
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.names import digest
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.page_ranges import select_pages
from pagefarm_core.model.plan import Chunk, Plan, PlannedPage, WrittenChunk
from pagefarm_core.office.planning import plan_office_file
from pagefarm_core.pdf.bookmarks import read_bookmarks
from pagefarm_core.pdf.file_type import detect_type
from pagefarm_core.pdf.images.frames import ImageFile
from pagefarm_core.pdf.images.pages import write_image_pdf
from pagefarm_core.pdf.metadata import read_metadata, unread_content_notices
from pagefarm_core.pdf.opening import open_pdf, repair_notices
from pagefarm_core.pdf.planning import EarlyChunks, plan_chunks
from pagefarm_core.pdf.slicing import write_chunk, write_filled_chunk
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.tags.model import pack_tags
from pagefarm_core.pdf.tags.tree import TagTree
from pagefarm_core.pdf.triage.routing import Router
from pagefarm_core.pdf.user_unit import convert_to_points
from pagefarm_core.process.child_main import report_progress
from pagefarm_core.refusals import damaged
from pagefarm_core.settings.limits import Limits


def split_document(
    source: Path,
    name: str,
    options: JobOptions,
    limits: Limits,
    folder: Path,
    suspect_pages: list[int] = [],  # noqa: B006
    journal: Path | None = None,
    only_pages: list[int] | None = None,
) -> Plan:
    """Writes `folder/<chunk.file_name>` for each chunk.

    Reports each page's number as progress before working on it, and 0 between pages. A caller
    whose child died on a page calls again with it in `suspect_pages`, which are left untouched.

    As each chunk of a first pass is written, `journal` gets a line with its `WrittenChunk`.
    """
    started = time.monotonic()
    report_progress(0)
    kind = detect_type(source, name)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".split-") as scratch:
        suspects = set(suspect_pages)
        split = _Split(name, options, limits, folder, Path(scratch), suspects, journal, only_pages)
        if kind == "pdf":
            plan = split.pdf(source)
        elif kind == "image":
            plan = split.image(source)
        else:
            plan = plan_office_file(source, name, kind, limits, split.select)
            shutil.copyfile(source, folder / plan.chunks[0].file_name)
    if (
        not suspect_pages
        and sum(page.route == "failed" for page in plan.pages) == plan.source_pages
    ):
        cause = "its image data is cut off or broken" if kind == "image" else "no page can be read"
        raise damaged(name, cause)
    plan.seconds = time.monotonic() - started
    return plan


class _Unsound(Exception):
    """The file seemed sound, but one of its pages can't be loaded or copied."""


@dataclass
class _Split:
    name: str
    options: JobOptions
    limits: Limits
    folder: Path
    scratch: Path
    suspects: set[int]
    journal: Path | None
    only_pages: list[int] | None
    """Overrides the job's option `pages`, whose length is limited."""
    written: set[str] = field(default_factory=set)

    def image(self, path: Path) -> Plan:
        converted = self.scratch / "image.pdf"
        with ImageFile(path, self.name, self.limits) as image:
            wanted = set(self.select(len(image.frames))).difference(self.suspects)
            write_image_pdf(image, wanted, converted)
        report_progress(0)
        with open_pdf(converted, self.name, self.limits, self.scratch) as source:
            plan = self._split(source, can_repair=False)
        plan.warnings[:0] = image.notices
        return plan

    def pdf(self, path: Path) -> Plan:
        try:
            with open_pdf(path, self.name, self.limits, self.scratch) as source:
                return self._split(source, can_repair=bool(source.structure and not source.faults))
        except _Unsound:
            report_progress(0)
        if not self.journal:  # else the caller may be reading them
            for name in self.written:
                (self.folder / name).unlink(missing_ok=True)
        with open_pdf(path, self.name, self.limits, self.scratch, distrust_index=True) as source:
            return self._split(source, can_repair=False, second_pass=True)

    def select(self, page_count: int) -> list[int]:
        try:
            return self.only_pages or select_pages(self.options.pages, page_count)
        except DocumentError as error:
            raise DocumentError(error.code, f"{self.name}: {error.message}", error.remedy) from None

    def _split(self, source: Source, can_repair: bool, second_pass: bool = False) -> Plan:
        notices = repair_notices(source, self.name) + unread_content_notices(source, self.name)
        plan = Plan(
            source_pages=source.page_count,
            repaired=bool(source.faults),
            metadata=read_metadata(source),
            bookmarks=read_bookmarks(source),
            pages=[],
            chunks=[],
        )
        router, early = Router(source, self.name, self.options.ocr), EarlyChunks(self.options)
        tree = TagTree(source.structure) if source.structure else None
        numbers = self.select(source.page_count)
        planned: dict[int, PlannedPage] = {}
        changes = [*map(str, sorted(self.suspects)), *(["repaired"] if second_pass else [])]

        def write(chunk: Chunk) -> None:
            chunk.edition = digest(*changes)[:8] if changes else ""
            if chunk.file_name in self.written:
                return
            self.written.add(chunk.file_name)
            try:
                self._write(source, chunk, router, tree)
            except pypdfium2.PdfiumError as error:
                if can_repair:
                    raise _Unsound from error
                raise damaged(self.name, f"pages {chunk.page_range} can't be copied") from error
            if self.journal and not changes:
                own = [planned[number] for number in chunk.pages]
                entry = WrittenChunk(chunk=chunk, planned=own, total_pages=len(numbers))
                with self.journal.open("ab") as journal:
                    journal.write(entry.model_dump_json().encode() + b"\n")

        for number in numbers:
            if number in self.suspects:
                planned[number] = router.fail(number, "splitter_crashed")
                continue
            report_progress(number)
            page = planned[number] = router.route(number)
            if can_repair and page.reason == "damaged_page":
                raise _Unsound
            for chunk in early.add(page):
                write(chunk)
        plan.pages = [*planned.values()]
        plan.chunks = plan_chunks(plan.pages, self.options)
        for chunk in plan.chunks:
            write(chunk)
        plan.warnings = notices + sorted(router.warnings, key=lambda warning: warning.page or 0)
        return plan

    def _write(self, source: Source, chunk: Chunk, router: Router, tree: TagTree | None) -> None:
        report_progress(0)
        indices = [number - 1 for number in chunk.pages]
        target = self.folder / chunk.file_name
        tags = None
        if tree and chunk.reader == TEXT_QUEUE:  # no other engine reads them
            tags = pack_tags([tree.tags_of(source.page_objects[index]) for index in indices])
        if router.filled_pages.isdisjoint(chunk.pages):
            write_chunk(source, indices, target, tags)
        else:
            unshown = write_filled_chunk(source, indices, target, tags)
            for number, count in zip(chunk.pages, unshown, strict=True):
                if count:
                    router.warn_of_unshown_entries(number, count)
        convert_to_points(source, indices, target)
