"""A file for engine `office` becomes a plan with one chunk, which is the file itself."""

from collections.abc import Callable
from pathlib import Path

from pydantic import JsonValue

from pagefarm_core.model.plan import Chunk, OfficeType, OtherType, Plan, PlannedPage
from pagefarm_core.model.queues import OFFICE_QUEUE
from pagefarm_core.office.outline import Outline, left_out_notices, read_outline, read_properties
from pagefarm_core.office.package import Package
from pagefarm_core.settings.limits import Limits


def describe(
    source: Path, name: str, kind: OfficeType | OtherType, limits: Limits
) -> tuple[Outline, dict[str, JsonValue]]:
    """Returns it with the file's properties, or raises if the file can't be converted."""
    if kind == "docx" or kind == "pptx" or kind == "xlsx":
        with Package(source, name) as package:
            outline = read_outline(package, kind, limits)
            return outline, read_properties(package, kind, outline.pages)
    from pagefarm_core.office.other_files import other_outline  # It loads the parser of mails.

    return other_outline(source, name, kind, limits), {"page_count_kind": "logical"}


def plan_office_file(
    source: Path,
    name: str,
    kind: OfficeType | OtherType,
    limits: Limits,
    select: Callable[[int], list[int]],
) -> Plan:
    """`select` gives the wanted pages for a page count. No other option has a say: any page may
    depend on the whole file, and none can be drawn."""
    outline, properties = describe(source, name, kind, limits)
    numbers = select(outline.pages)
    chunk = Chunk(reader=OFFICE_QUEUE, route="text", pages=numbers, file_type=kind)
    width, height = outline.size
    return Plan(
        source_pages=outline.pages,
        file_type=kind,
        metadata=properties,
        pages=[
            PlannedPage(page=page, route="text", reason="office_file", width=width, height=height)
            for page in numbers
        ],
        chunks=[chunk],
        warnings=left_out_notices(outline, name),
    )
