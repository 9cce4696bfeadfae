"""The steps from a page's lines and rules to its elements in reading order."""

from collections.abc import Iterable

from pagefarm_workers.layout.body_text import BodyText, find_body_text
from pagefarm_workers.layout.elements import Element, Figure, Paragraph, Table
from pagefarm_workers.layout.margins import find_edge_bands, margin_paragraphs
from pagefarm_workers.layout.order.columns import columns_of
from pagefarm_workers.layout.order.corrections import in_reading_order
from pagefarm_workers.layout.order.flow import column_elements
from pagefarm_workers.layout.order.justified import with_justified_rows_joined
from pagefarm_workers.layout.pictures.diagrams import drawing_sheet
from pagefarm_workers.layout.pictures.figures import EDGE_BAND, find_figures
from pagefarm_workers.layout.tables.captions import mark_captions_and_notes
from pagefarm_workers.layout.tables.finding import find_tables
from pagefarm_workers.layout.text.line_numbers import without_line_numbers
from pagefarm_workers.layout.text.lists import mark_list_items
from pagefarm_workers.layout.text.markers import with_markers_attached
from pagefarm_workers.layout.text.roles import assign_roles, mark_title
from pagefarm_workers.layout.typed_rules import with_typed_rules
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, typical_size
from pagefarm_workers.page.model import Page

SIDE_MARGIN = 0.12  # of the page's width
SECTION_TITLE = 1.5  # times the body's type
_SET_OFF = {"isolated", "ruled"}  # a table's own header is closer to its rows


def lay_out(page: Page, is_first_page: bool) -> list[Element]:
    page, box = with_typed_rules(page), page.box
    lines = without_line_numbers(page.lines, typical_size(page.lines))
    tables, figures, lines, body_text = _extract_floats(page, lines)
    figures += [Figure(inset.box, []) for inset in page.insets]
    taken = [table.box for table in tables]
    inner = box.grown(0, -EDGE_BAND * box.height)
    taken += [figure.box.clipped(inner) for figure in figures if inner.holds(figure.box)]
    beside = _in_side_margins(lines, taken, box)
    lines = _without(lines, beside)
    titles = [line for line in beside if _is_title(line, body_text)]
    asides = _without(beside, titles) + page.watermarks
    running = find_edge_bands(lines, taken, page.rules, box, body_text)

    body: list[Element] = []
    for column in columns_of([*_without(lines, running), *tables, *figures], body_text):
        elements = column_elements(column, page.rules, body_text)
        assign_roles(elements, page, body_text)
        body += elements
    mark_captions_and_notes(body, body_text)
    body = in_reading_order(body, page)
    mark_list_items(body)
    body[:0] = (Paragraph([line], "heading", 2) for line in titles)
    if is_first_page:
        mark_title(body, box, body_text)
    margins = margin_paragraphs(running, box) + [Paragraph([x], "aside") for x in asides]
    above = [paragraph for paragraph in margins if paragraph.box.y < box.y]
    return [*above, *body, *(paragraph for paragraph in margins if paragraph not in above)]


def _extract_floats(
    page: Page, lines: list[Line]
) -> tuple[list[Table], list[Figure], list[Line], BodyText]:
    """The tables, the figures, the lines in neither, and the page's running text."""
    body_text = find_body_text(lines)
    if sheet := drawing_sheet(page, lines, body_text):
        return [], [sheet], _without(lines, sheet.labels), body_text
    tables, in_tables = _find_tables(page, lines, body_text)
    rest = _without(lines, in_tables)
    joined = with_markers_attached(with_justified_rows_joined(rest), page.rules.vertical)
    if set(joined) != set(rest):
        body_text = find_body_text(joined + _without(lines, rest))
    figures = find_figures(page, joined, [table.box for table in tables], body_text)
    labels = [label for figure in figures for label in figure.labels]
    return tables, figures, _without(joined, labels), body_text


def _find_tables(
    page: Page, lines: list[Line], body_text: BodyText
) -> tuple[list[Table], set[Line]]:
    """Seeks them again if one has grown over the running head or the footer."""
    tables, taken = find_tables(lines, set(), page, body_text)
    inner = page.box.grown(0, -EDGE_BAND * page.box.height)
    if all(inner.holds(line.box) for line in taken):
        return tables, taken
    bands = find_edge_bands(lines, [], page.rules, page.box, body_text)
    margins = {x for x, band in bands.items() if band.is_sure or _SET_OFF.issubset(band.signs)}
    return (
        (tables, taken)
        if margins.isdisjoint(taken)
        else find_tables(lines, margins, page, body_text)
    )


def _without(lines: list[Line], unwanted: Iterable[Line]) -> list[Line]:
    gone = set(unwanted)
    return [line for line in lines if line not in gone]


def _in_side_margins(lines: list[Line], taken: list[Box], page: Box) -> list[Line]:
    """Vertical text in the side margins: a stamp, a title, or a sideways page's running head."""
    inner = page.grown(-SIDE_MARGIN * page.width, 0)
    outer = [x for x in lines if x.vertical and not inner.holds(x.box)]
    body = taken + [line.box for line in lines if not line.vertical and not line.undetected]
    whole = union(body) if body and outer else None
    return [line for line in outer if whole and line.box.shared_width(whole) <= 0]


def _is_title(line: Line, body_text: BodyText) -> bool:
    """A stamp in large type has a number or a date, which a section's title lacks."""
    is_large = line.is_exact and line.size > SECTION_TITLE * body_text.size
    return is_large and not any(map(str.isdigit, line.text))
