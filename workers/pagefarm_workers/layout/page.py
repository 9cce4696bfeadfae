"""The steps from a page's lines and rules to its elements in reading order."""

from collections.abc import Iterable

from pagefarm_workers.layout.elements import Element, Figure, Paragraph, Table
from pagefarm_workers.layout.line_numbers import without_line_numbers
from pagefarm_workers.layout.lists import mark_list_items
from pagefarm_workers.layout.margins import find_running_lines, margin_paragraphs
from pagefarm_workers.layout.markers import with_markers_attached
from pagefarm_workers.layout.order.columns import columns_of
from pagefarm_workers.layout.order.corrections import in_reading_order
from pagefarm_workers.layout.order.flow import column_elements
from pagefarm_workers.layout.order.justified import with_justified_rows_joined
from pagefarm_workers.layout.pictures.diagrams import drawing_sheet
from pagefarm_workers.layout.pictures.figures import EDGE_BAND, find_figures
from pagefarm_workers.layout.prose import Prose, find_prose
from pagefarm_workers.layout.roles import assign_roles, mark_title
from pagefarm_workers.layout.tables.captions import mark_captions_and_notes
from pagefarm_workers.layout.tables.finding import find_tables
from pagefarm_workers.layout.typed_rules import with_typed_rules
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, typical_size
from pagefarm_workers.page.model import Page

SIDE_MARGIN = 0.12  # of the page's width
SECTION_TITLE = 1.5  # times the body's type


def lay_out(page: Page, is_first_page: bool) -> list[Element]:
    page, box = with_typed_rules(page), page.box
    lines = without_line_numbers(page.lines, typical_size(page.lines))
    tables, figures, lines, prose = _extract_floats(page, lines)
    figures += [Figure(inset.box, []) for inset in page.insets]
    taken = [table.box for table in tables]
    inner = box.grown(0, -EDGE_BAND * box.height)
    taken += [figure.box.clipped(inner) for figure in figures if inner.holds(figure.box)]
    asides = _asides(lines, taken, box, prose)
    lines = _without(lines, asides)
    asides += page.watermarks
    running = find_running_lines(lines, taken, page.rules, box, prose)

    body: list[Element] = []
    for column in columns_of([*_without(lines, running), *tables, *figures], prose):
        elements = column_elements(column, page.rules, prose)
        assign_roles(elements, page, prose)
        body += elements
    mark_captions_and_notes(body, prose)
    body = in_reading_order(body, page)
    mark_list_items(body)
    if is_first_page:
        mark_title(body, box, prose)
    margins = margin_paragraphs(running, box) + [Paragraph([x], "aside") for x in asides]
    above = [paragraph for paragraph in margins if paragraph.box.y < box.y]
    return [*above, *body, *(paragraph for paragraph in margins if paragraph not in above)]


def _extract_floats(
    page: Page, lines: list[Line]
) -> tuple[list[Table], list[Figure], list[Line], Prose]:
    """The tables, the figures, the lines in neither, and the page's running text."""
    prose = find_prose(lines)
    if sheet := drawing_sheet(page, lines, prose):
        return [], [sheet], _without(lines, sheet.labels), prose
    tables, in_tables = _find_tables(page, lines, prose)
    rest = _without(lines, in_tables)
    joined = with_markers_attached(with_justified_rows_joined(rest), page.rules.vertical)
    if set(joined) != set(rest):
        prose = find_prose(joined + _without(lines, rest))
    figures = find_figures(page, joined, [table.box for table in tables], prose)
    labels = [label for figure in figures for label in figure.labels]
    return tables, figures, _without(joined, labels), prose


def _find_tables(page: Page, lines: list[Line], prose: Prose) -> tuple[list[Table], set[Line]]:
    """Seeks them again if one has grown over the running head or the footer."""
    tables, taken = find_tables(lines, set(), page, prose)
    inner = page.box.grown(0, -EDGE_BAND * page.box.height)
    if all(inner.holds(line.box) for line in taken):
        return tables, taken
    bands = find_running_lines(lines, [], page.rules, page.box, prose)
    margins = {line for line, band in bands.items() if band.is_sure}
    return (
        (tables, taken) if margins.isdisjoint(taken) else find_tables(lines, margins, page, prose)
    )


def _without(lines: list[Line], unwanted: Iterable[Line]) -> list[Line]:
    gone = set(unwanted)
    return [line for line in lines if line not in gone]


def _asides(lines: list[Line], taken: list[Box], page: Box, prose: Prose) -> list[Line]:
    """Vertical text in the side margins: stamps, or the running head beside a sideways table."""
    inner = page.grown(-SIDE_MARGIN * page.width, 0)
    outer = [x for x in lines if x.vertical and not inner.holds(x.box) and not _is_title(x, prose)]
    body = taken + [line.box for line in lines if not line.vertical and not line.undetected]
    whole = union(body) if body and outer else None
    return [line for line in outer if whole and line.box.shared_width(whole) <= 0]


def _is_title(line: Line, prose: Prose) -> bool:
    """A stamp in large type has a number or a date, which a section's title lacks."""
    is_large = line.is_exact and line.size > SECTION_TITLE * prose.size
    return is_large and not any(map(str.isdigit, line.text))
