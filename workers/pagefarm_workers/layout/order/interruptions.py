"""Moves a sidebar, a byline or a pulled quotation out of the sentence that it splits."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from pagefarm_workers.layout.body_text import is_wordy, ratio
from pagefarm_workers.layout.elements import Element, Figure, Listing, Paragraph, Table
from pagefarm_workers.page.lines import typical_size
from pagefarm_workers.page.wording import ends_sentence, opens_item, starts_mid_sentence

LONGEST_INTERRUPTION = 24  # elements
SAME_SIZE, SAME_MEASURED_SIZE = 1.04, 1.12  # the ratio of two type sizes
FULL_LINE = 0.85  # the share of its paragraph's width
LEAST_INDENT = 0.5  # ems
LEAST_GAP = 0.7  # ems between the text and a box above it


class _Type(NamedTuple):
    size: float
    font: str | None

    def is_like(self, other: "_Type") -> bool:
        tolerance = SAME_SIZE if self.font else SAME_MEASURED_SIZE
        return self.font == other.font and ratio(self.size, other.size) < tolerance


def without_interruptions(elements: list[Element]) -> list[Element]:
    """What splits a sentence goes after the text that it stood in, or else before it."""
    elements, type_of = list(elements), lru_cache(None)(_type_of)

    def is_like(element: Element, text: Paragraph) -> bool:
        is_text = isinstance(element, Paragraph) and element.kind == "text"
        return is_text and type_of(element).is_like(type_of(text))

    for index in range(1, len(elements)):
        rest = elements[index]
        if not isinstance(rest, Paragraph) or not _may_go_on(rest):
            continue
        first = max(index - LONGEST_INTERRUPTION, 0)
        earlier = elements[first:index]
        alike = [n for n, element in enumerate(earlier) if is_like(element, rest)]
        cut = _start_of_interruption(earlier, rest, alike)
        if cut is None or (first and not cut) or not _is_insert(earlier[cut:]):
            continue
        if cut and _is_in_flow(earlier[cut - 1 :], rest):
            continue
        start, end = first + cut, index + 1
        while end < len(elements) and is_like(elements[end], rest):
            end += 1
        end -= _breaks_off(elements[end - 1])  # or that sentence would be split in its turn
        if end > index or not start:
            end = max(end, index + 1)
            elements[start:end] = elements[index:end] + elements[start:index]
        else:
            elements[start - 1 : index] = [*elements[start:index], elements[start - 1]]
    return elements


def _may_go_on(rest: Paragraph) -> bool:
    first = rest.lines[0]
    if rest.kind != "text" or opens_item(first.text) or not is_wordy(first):
        return False
    is_flush = len(rest.lines) > 1 and first.box.left - rest.box.left < LEAST_INDENT * first.size
    return is_flush or starts_mid_sentence(first.text)


def _start_of_interruption(earlier: list[Element], rest: Paragraph, alike: list[int]) -> int | None:
    """`alike` are the places of the earlier paragraphs in the type of `rest`."""
    before = earlier[-1]
    if isinstance(before, Paragraph) and _leads_to(before, rest):
        return None
    if not starts_mid_sentence(rest.lines[0].text):
        # A name or a number may follow, if the first half clearly ends in mid-sentence.
        if not alike or any(map(_is_heading, earlier[alike[-1] :])):
            return None
        half = earlier[alike[-1]]
        return alike[-1] + 1 if _breaks_off(half) and _last_word(half).islower() else None
    unfinished = [n for n in alike if not ends_sentence(_last_word(earlier[n]))]
    if unfinished:
        # A box in the text's own type can only stand between two columns of it.
        half = earlier[cut := unfinished[-1]]
        is_apart = cut == alike[-1] or half.box.shared_width(rest.box) <= 0
        return cut + 1 if is_apart and _breaks_off(half) else None
    # The sentence began on the page before, and a box or a long caption opens this one.
    is_after_box = not _is_heading(before) and any(map(_is_long, earlier))
    if any(isinstance(x, Table) for x in earlier):  # the text around it is its own
        return None
    is_first = not any(isinstance(x, Paragraph) and starts_mid_sentence(x.text) for x in earlier)
    return 0 if is_after_box and is_first and not alike and _is_long(rest) else None


def _leads_to(before: Paragraph, rest: Paragraph) -> bool:
    """Whether the text simply goes on, in another type or after a colon."""
    gap = (rest.box.top - before.box.bottom) / rest.lines[0].size
    is_next_line = abs(gap) < LEAST_GAP and before.box.shared_width(rest.box) > 0
    return is_next_line or before.lines[-1].text.endswith(":")


def _last_word(element: Element) -> str:
    return element.lines[-1].words[-1].text if isinstance(element, Paragraph) else ""


def _is_insert(elements: list[Element]) -> bool:
    """A formula or a listing is part of its sentence. Tables and figures split none."""
    if any(isinstance(x, Listing) or (isinstance(x, Figure) and x.is_formula) for x in elements):
        return False
    texts = [x for x in elements if isinstance(x, Paragraph) and x.kind in ("text", "heading")]
    is_maths = any(word.style.maths for x in texts for word in x.lines[0].words)
    return bool(texts) and not is_maths


def _is_in_flow(elements: list[Element], rest: Paragraph) -> bool:
    """Whether they are all text of its column and of about its size, as a manual's examples are."""
    size = typical_size(rest.lines)
    return all(
        isinstance(x, Paragraph)
        and x.box.shared_width(rest.box) > 0
        and (_is_heading(x) or ratio(typical_size(x.lines), size) < SAME_MEASURED_SIZE)
        for x in elements
    )


def _breaks_off(element: Element) -> bool:
    if not isinstance(element, Paragraph) or len(element.lines) < 2:
        return False
    last = element.lines[-1]
    is_full = is_wordy(last) and last.box.width > FULL_LINE * element.box.width
    return is_full and not ends_sentence(last.text)


def _is_heading(element: Element) -> bool:
    return isinstance(element, Paragraph) and element.kind == "heading"


def _is_long(element: Element) -> bool:
    return isinstance(element, Paragraph) and len(element.lines) > 2


def _type_of(paragraph: Paragraph) -> _Type:
    fonts = Counter((line.style or line.words[-1].style).font for line in paragraph.lines)
    return _Type(typical_size(paragraph.lines), fonts.most_common(1)[0][0])
