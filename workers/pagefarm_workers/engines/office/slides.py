"""A presentation: a page for each slide."""

from pagefarm_core.errors import Notice
from pagefarm_core.model.parts import PageResult
from pagefarm_core.office.outline import slide_parts
from pagefarm_core.office.package import Package
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.engines.office.blocks import drawn_paragraphs, page_of, text_block
from pagefarm_workers.engines.office.repacking import repacked
from pagefarm_workers.vendor.office_readers import BROKEN_SHAPE, read_slides


def read_pages(package: Package, wanted: list[int], _limits: Limits) -> list[PageResult]:
    slides = list(zip(slide_parts(package), read_slides(repacked(package)), strict=True))
    results = []
    for number in wanted:
        part, blocks = slides[number - 1]
        notes = [block for block in blocks if block["type"] == "page_footnote"]
        shown = [block for block in blocks if block["type"] not in ("page_footnote", BROKEN_SHAPE)]
        for diagram in package.related(part, "diagramData"):
            items = [text_block(text) for text in drawn_paragraphs(package, diagram)]
            shown.append({"type": "list", "content": items})
        result = page_of(number, shown + notes, drawn_paragraphs(package, part))
        result.details["boxes"] = "shapes"
        if any(block["type"] == BROKEN_SHAPE for block in blocks):
            result.warnings.append(_broken_shape(number))
        results.append(result)
    return results


def _broken_shape(page: int) -> Notice:
    return Notice(
        code="office_content_left_out",
        message=f"A shape on slide {page} is damaged; only its bare text was read, if it has any.",
        remedy="Open the presentation in its program, and save it again.",
        page=page,
    )
