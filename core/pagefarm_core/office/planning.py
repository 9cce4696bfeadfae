"""An Office file becomes a plan with one chunk, which is the file itself."""

from collections.abc import Callable
from pathlib import Path

from pagefarm_core.model.plan import Chunk, OfficeType, Plan, PlannedPage
from pagefarm_core.model.queues import OFFICE_QUEUE
from pagefarm_core.office.outline import left_out_notices, read_outline, read_properties
from pagefarm_core.office.package import Package
from pagefarm_core.settings.limits import Limits


def plan_office_file(
    source: Path, name: str, kind: OfficeType, limits: Limits, select: Callable[[int], list[int]]
) -> Plan:
    """`select` gives the wanted pages for a page count. No other option has a say: any page may
    depend on the whole file, and none can be drawn."""
    with Package(source, name) as package:
        outline = read_outline(package, kind, limits)
        properties = read_properties(package, kind, outline.pages)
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
