"""Builds a result from a plan and its parts, in two passes over the pages."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from pagefarm_core.content import entries
from pagefarm_core.content.json_lines import JsonListWriter
from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import Paragraph, Span
from pagefarm_core.model.doubts import doubt_codes
from pagefarm_core.model.manifest import (
    CONTENT_FILE,
    MARKDOWN_FILE,
    MIDDLE_FILE,
    READINGS_FILE,
    Manifest,
    ManifestPage,
    ManifestSource,
)
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import IMAGES_FOLDER, PageResult
from pagefarm_core.model.plan import Plan, PlannedPage
from pagefarm_workers.postprocess.figures import figure_names
from pagefarm_workers.reduce.captions import attach_captions
from pagefarm_workers.reduce.formats.base import FormatInput
from pagefarm_workers.reduce.formats.registry import write_formats
from pagefarm_workers.reduce.markdown import DocumentPage, document_markdown
from pagefarm_workers.reduce.middle import MiddleWriter
from pagefarm_workers.reduce.paragraphs import ParagraphSeams
from pagefarm_workers.reduce.readings.archive import ReadingsWriter
from pagefarm_workers.reduce.readings.parts import PartSet
from pagefarm_workers.reduce.structure.document import Structure
from pagefarm_workers.reduce.tables import TableSeams
from pagefarm_workers.reduce.versions import reducer_versions

_CONTENT_LOST = ("truncated_document", "damaged_page")


def build_result(
    plan: Plan,
    parts: list[Path],
    options: JobOptions,
    source: ManifestSource,
    folder: Path,
    document: Path | None = None,
) -> Manifest:
    """Writes all of a result to `folder` but its manifest, which the caller writes last."""
    folder.mkdir(parents=True, exist_ok=True)
    with closing(PartSet(parts, options)) as part_set:
        results = _write_files(plan, part_set, options, folder)
        manifest = _manifest(plan, results, part_set, options, source)
        manifest.warnings += write_formats(FormatInput(folder, plan, manifest, part_set, document))
    return manifest


def _manifest(
    plan: Plan,
    results: list[PageResult],
    part_set: PartSet,
    options: JobOptions,
    source: ManifestSource,
) -> Manifest:
    pages = [_manifest_page(*pair) for pair in zip(plan.pages, results, strict=True)]
    versions = {name: number for part in part_set.parts for name, number in part.versions.items()}
    chunks = [chunk for part in part_set.parts for chunk in (*part.earlier_chunks, part.chunk)]
    by_ocr = {page.page for page in pages if page.route == "ocr"}  # perhaps only since a retry
    planned = [
        each for each in plan.warnings if each.code != "needs_ocr" or each.page not in by_ocr
    ]
    is_partial = any(page.route == "failed" or page.degraded for page in pages) or any(
        warning.code in _CONTENT_LOST for warning in plan.warnings
    )
    return Manifest(
        state="partial" if is_partial else "succeeded",
        source=source.model_copy(update={"pages": plan.source_pages, "repaired": plan.repaired}),
        options=options,
        versions=versions | reducer_versions(),
        warnings=[*planned, *(n for page in results for n in _warnings(page))],
        pages=pages,
        members=plan.members,
        chunks=sorted(filter(None, chunks), key=lambda chunk: chunk.first_page),
    )


def self_test() -> None:
    """The warm-up, so that a broken install stops its worker and fails no job."""
    page = DocumentPage(1, [Paragraph([Span("Ready")])])
    if (text := "".join(document_markdown([page], False)).strip()) != "Ready":
        raise ValueError(f"it made {text!r} of a test page")


def _write_files(
    plan: Plan, part_set: PartSet, options: JobOptions, folder: Path
) -> list[PageResult]:
    """Returns the pages without their blocks."""
    results, sizes, writer = [], [], entries.EntryWriter()
    with (
        (folder / MIDDLE_FILE).open("wb") as middle_file,
        (folder / CONTENT_FILE).open("wb") as content_file,
        (folder / MARKDOWN_FILE).open("w", encoding="utf-8", newline="") as markdown_file,
    ):
        middle = MiddleWriter(middle_file, plan)
        content = JsonListWriter(content_file, {"format_version": entries.FORMAT_VERSION}, "blocks")

        def written_pages() -> Iterator[DocumentPage]:
            for planned, result in _finished_pages(plan, part_set, folder):
                width = result.layout.get("width_pt", planned.width)
                height = result.layout.get("height_pt", planned.height)
                sizes.append(
                    {"page": planned.page, "width": round(width, 2), "height": round(height, 2)}
                )
                middle.add(planned.page, result.blocks, width, height)
                for entry in writer.entries(result.blocks):
                    content.add(entry)
                failure = _cause(plan, planned, result) if result.route == "failed" else None
                yield DocumentPage(planned.page, result.blocks, failure)
                result.blocks, result.words = [], []
                results.append(result)

        markdown_file.writelines(document_markdown(written_pages(), options.page_markers))
        middle.finish()
        content.finish(pages=sizes)
    return results


def _finished_pages(
    plan: Plan, part_set: PartSet, folder: Path
) -> Iterator[tuple[PlannedPage, PageResult]]:
    """Keeps each reading and its figures, and yields it with what the whole document decides."""
    structure = Structure(_read_pages(plan, part_set), plan.bookmarks)
    paragraphs, tables = ParagraphSeams(structure.spellings), TableSeams()
    figures: set[str] = set()
    with ZipFile(folder / READINGS_FILE, "w") as archive:
        readings = ReadingsWriter(archive, plan)
        for planned in plan.pages:
            result = part_set.page(planned)
            result.details.setdefault("reason", planned.reason)  # A retry may plan it otherwise.
            result.blocks = [] if result.route == "failed" else result.blocks
            readings.add(result)
            for name in set(figure_names(result.blocks)) - figures:
                (folder / IMAGES_FOLDER).mkdir(exist_ok=True)
                (folder / IMAGES_FOLDER / name).write_bytes(part_set.figure(planned.page, name))
                figures.add(name)

            if result.exact_structure:
                result.blocks = attach_captions(result.blocks)
            else:
                result.blocks = attach_captions(structure.applied(result))
                tables.mark(result.blocks, by_ocr=result.route == "ocr")
                paragraphs.mark(result.blocks)
            yield planned, result
        readings.finish(sorted(figures))


def _read_pages(plan: Plan, part_set: PartSet) -> Iterator[tuple[PageResult, float]]:
    for planned in plan.pages:
        if planned.reason == "office_file":
            continue  # It has nothing to weigh, and one sheet may take seconds to load.
        result = part_set.page(planned)
        if result.route != "failed" and not result.exact_structure:
            yield result, planned.height


def _cause(plan: Plan, planned: PlannedPage, result: PageResult) -> str:
    notices = result.warnings or [notice for notice in plan.warnings if notice.page == planned.page]
    return notices[-1].message if notices else planned.reason or "no cause was recorded"


def _warnings(result: PageResult) -> list[Notice]:
    return [notice.model_copy(update={"page": result.page}) for notice in result.warnings]


def _manifest_page(planned: PlannedPage, result: PageResult) -> ManifestPage:
    fields = result.model_dump(include={"page", "route", "engine", "confidence", "degraded"})
    fields |= {"doubts": doubt_codes(result.doubts), "doubt_boxes": result.doubts}
    return ManifestPage.model_validate({"reason": planned.reason, **result.details, **fields})
