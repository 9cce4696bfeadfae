"""Runs the check on a page that has been laid out."""

from collections.abc import Iterator

from pagefarm_core.model.doubts import Doubt
from pagefarm_workers.layout.check.signs import Finding
from pagefarm_workers.layout.check.tables import loose_amounts, table_findings, touching_tables
from pagefarm_workers.layout.check.text import cut_sentences, fused_columns, stray_ideographs
from pagefarm_workers.layout.elements import Element, Paragraph, Table
from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Page

NEARBY = 0.03  # of the page's height; findings as close share one doubt
MOST_DOUBTS = 12  # of one code; more become one


def layout_doubts(page: Page, elements: list[Element]) -> list[Doubt]:
    """The places where the elements may not be what the page shows."""
    places: dict[str, list[Box]] = {}
    reach = NEARBY * page.box.height
    for code, _, box in sorted(findings(page, elements), key=lambda finding: finding.box.top):
        boxes = places.setdefault(code, [])
        if boxes and (len(boxes) == MOST_DOUBTS or boxes[-1].grown(0, reach).touches(box)):
            box = union([boxes.pop(), box])
        boxes.append(box)
    return [Doubt(code=code, bbox=page.frame.shown(x)) for code in places for x in places[code]]


def findings(page: Page, elements: list[Element]) -> Iterator[Finding]:
    paragraphs = [x for x in elements if isinstance(x, Paragraph) and x.kind in ("text", "heading")]
    tables = [element for element in elements if isinstance(element, Table)]
    loose = _lines_outside(page, [x.box for x in elements if not isinstance(x, Paragraph)])
    index = BoxIndex(loose)
    for table in tables:
        yield from table_findings(table, index)
    yield from touching_tables(tables)
    yield from loose_amounts(loose)
    untagged = [paragraph for paragraph in paragraphs if not paragraph.is_tagged]
    yield from cut_sentences(untagged)
    yield from fused_columns(untagged, set(page.lines))
    if not page.is_exact:
        lines = [line for paragraph in paragraphs for line in paragraph.lines]
        lines += [line for table in tables for row in table.cells for cell in row for line in cell]
        yield from stray_ideographs(lines)


def _lines_outside(page: Page, boxes: list[Box]) -> list[Line]:
    """The page's own lines, as its source found them, that lie in none of the boxes."""
    lines = [line for line in page.lines if not line.vertical]
    if not boxes:
        return lines
    index = BoxIndex(lines)
    held = {line for box in boxes for line in index.held_by(box)}
    return [line for line in lines if line not in held]
