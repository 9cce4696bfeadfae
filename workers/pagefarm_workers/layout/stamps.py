"""Puts a page's stamps among its elements. They may lie across anything, so they come last."""

from pagefarm_workers.layout.elements import Element, Paragraph, is_margin
from pagefarm_workers.page.geometry import runs
from pagefarm_workers.page.lines import Line


def with_stamps(elements: list[Element], lines: list[Line]) -> list[Element]:
    """Each stamp becomes a paragraph, after the last element of the body that starts above it."""
    if not lines:
        return elements
    body = [(number, x.box.top) for number, x in enumerate(elements, 1) if not is_margin(x)]
    places = [*enumerate(elements, 1)]
    for own in runs(lines, lambda a, b: a.box.grown(a.size, a.size).touches(b.box)):
        stamp = Paragraph(own)
        places.append((max((n for n, top in body if top < stamp.box.y), default=0), stamp))
    return [element for _, element in sorted(places, key=lambda place: place[0])]
