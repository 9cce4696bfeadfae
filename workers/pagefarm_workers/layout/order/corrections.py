"""Corrects the order that a page's columns give, by what its sentences and its drawing show."""

from pagefarm_workers.layout.elements import Element, Paragraph
from pagefarm_workers.layout.order.draw_order import reorder_by_draw_order, runs_on
from pagefarm_workers.layout.order.interruptions import without_interruptions
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.wording import starts_mid_sentence


def in_reading_order(elements: list[Element], page: Page) -> list[Element]:
    """The elements come column by column. Footnotes go last."""
    notes: list[Paragraph] = []
    body: list[Element] = []
    for element in elements:
        if isinstance(element, Paragraph) and _is_note(element, notes):
            element.kind = "footnote"
            notes.append(element)
        else:
            body.append(element)
    if page.is_exact:
        body = reorder_by_draw_order(body, page.lines)
    return [*without_interruptions(body), *notes]


def _is_note(paragraph: Paragraph, notes: list[Paragraph]) -> bool:
    """A footnote that goes on in the next column has no mark there."""
    if paragraph.kind != "text" or not notes:
        return paragraph.kind == "footnote"
    is_beside = paragraph.box.shared_height(notes[-1].box) > 0
    return is_beside and starts_mid_sentence(paragraph.text) and runs_on(notes[-1], paragraph)
