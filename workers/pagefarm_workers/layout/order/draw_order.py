"""Corrects the reading order by the order in which a digital page draws its text.

That order is arbitrary on many pages, so it counts only where a sentence proves it: as when text
flows around a picture that is set into the gutter.
"""

from collections.abc import Callable
from functools import cache
from itertools import count, pairwise

from pagefarm_workers.layout.body_text import is_wordy
from pagefarm_workers.layout.elements import Element, Paragraph
from pagefarm_workers.page.geometry import Box, runs
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.wording import ends_sentence, starts_mid_sentence

SAME_SIZE = 0.05  # ems
FULL_LINE = 0.8  # the share of the width of the line above


def reorder_by_draw_order(elements: list[Element], drawn: list[Line]) -> list[Element]:
    """Moves each run of paragraphs that are drawn in turn to the place of its first."""
    turn_of = _turns(drawn)
    places = {element: n for n, element in enumerate(elements)}
    paragraphs = [x for x in elements if isinstance(x, Paragraph) and x.kind != "caption"]
    following = dict(pairwise(paragraphs))

    def turn(paragraph: Paragraph, end: int) -> int:
        return turn_of(paragraph.lines[end].words[end].box)

    def goes_on(one: Paragraph, other: Paragraph) -> bool:
        if turn(one, -1) + 1 != turn(other, 0):
            return False
        if following.get(one) is other:
            return True
        is_stacked = one.box.shared_width(other.box) > 0
        if is_stacked and one.box.y < other.box.y:
            return True
        return runs_on(one, other) and not (is_stacked and following.get(other) is one)

    order = {element: (place, 0) for element, place in places.items()}
    for run in runs(sorted(paragraphs, key=lambda x: turn(x, 0)), goes_on):
        if any(following.get(a) is not b and runs_on(a, b) for a, b in pairwise(run)):
            order |= {paragraph: (places[run[0]], n) for n, paragraph in enumerate(run)}
    return sorted(elements, key=order.__getitem__)


def _turns(drawn: list[Line]) -> Callable[[Box], int]:
    """Gives a word's place in the order of drawing. Nearly all that are asked for end a line."""
    ends, turn = {}, 0
    for line in drawn:
        ends[line.words[0].box] = turn
        turn += len(line.words)
        ends[line.words[-1].box] = turn - 1
    every = cache(lambda: dict(zip((x.box for line in drawn for x in line.words), count())))
    return lambda box: ends[box] if box in ends else every().get(box, -1)


def runs_on(one: Paragraph, other: Paragraph) -> bool:
    """Whether the other paragraph can be the rest of the first one's last sentence."""
    last, first = one.lines[-1], other.lines[0]
    if ends_sentence(last.text) or abs(last.size - first.size) > SAME_SIZE * last.size:
        return False
    is_full = len(one.lines) > 1 and last.box.width > FULL_LINE * one.lines[-2].box.width
    return (is_full or is_wordy(last)) and (
        starts_mid_sentence(first.text) or (is_full and starts_mid_sentence(last.words[-1].text))
    )
