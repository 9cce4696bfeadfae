"""Reading order: cuts a page at its gutters, the tallest first, until single columns are left."""

from bisect import bisect, bisect_left
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from pagefarm_workers.layout.body_text import FULL_LINE, JUSTIFIED_LEADING, BodyText, is_wordy
from pagefarm_workers.layout.elements import Item
from pagefarm_workers.page.geometry import runs, sides_of, spans, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.wording import ends_sentence, starts_mid_sentence

# Past one of these a page is a drawing or a map, and only gutters near a part's middle are tried.
_MOST_FLOATS = 200
_MOST_TRIALS = 2_000_000  # items times edges
_MIDDLE_EDGES = 8

# A cut scores its height. These are the weights of its insets' height and of its gutter's width.
INSET_COST, WIDTH_GAIN = 0.3, 0.01
# In ems.
EDGE_STEP = 1 / 3
SECTION_GAP = 2.5
LEAST_GAP = 0.5
NARROWEST_COLUMN = 7
SAME_ROW = 0.3
# In lines.
NEIGHBOURS = 5  # at most so many stand in one row
FEWEST_RUNNING, FEWEST_WORDY, FEWEST_BESIDE_LABELS = 2, 3, 4
LONGEST_LABEL = 3
LOOSE_LINE, LAST_LINE = 4, 6  # they have fewer words than this
HEADING_SIZE = 1.1  # times the size of the text under it
LEAST_LEVEL = 0.75  # the share of the labels that line up with an entry


@dataclass(frozen=True)
class _Cut:
    left: list[Item]
    right: list[Item]
    insets: list[Item]
    """Pictures and quotations set into the gutter, with text on both sides."""

    @property
    def score(self) -> float:
        left, right = (union(item.box for item in side) for side in (self.left, self.right))
        blocked = sum(item.box.height for item in self.insets)
        gutter = right.left - left.right
        return union([left, right]).height - INSET_COST * blocked + WIDTH_GAIN * gutter


def columns_of(items: list[Item], body_text: BodyText) -> list[list[Item]]:
    """Splits the items into single columns, in reading order, each from top to bottom."""
    columns = []
    waiting = [sorted(items, key=lambda item: item.box.y)]
    gutters = {item: _edges(item, body_text) for item in items}
    is_crowded = (
        sum(not isinstance(item, Line) for item in items) > _MOST_FLOATS
        or len(items) * len(set().union(*gutters.values())) > _MOST_TRIALS
    )
    while waiting:
        if not (part := waiting.pop()):
            continue
        edges = sorted(set().union(*map(gutters.__getitem__, part)))
        if is_crowded:
            first = max((len(edges) - _MIDDLE_EDGES) // 2, 0)
            edges = edges[first : first + _MIDDLE_EDGES]
        cut = max(_cuts(part, edges, body_text), key=lambda cut: cut.score, default=None)
        if cut is None:
            columns.append(part)
            continue
        taken = {*cut.left, *cut.right, *cut.insets}
        middle = union(item.box for item in taken).y
        above = [item for item in part if item not in taken and item.box.y < middle]
        below = [item for item in part if item not in taken and item.box.y >= middle]
        waiting += [below, cut.insets, cut.right, cut.left, above]
    return columns


def _edges(item: Item, body_text: BodyText) -> tuple[float, ...]:
    """Where a gutter may lie beside it."""
    if isinstance(item, Line) and item not in body_text.lines and not is_wordy(item, FULL_LINE):
        return ()
    step, (left, _, right, _) = EDGE_STEP * body_text.size, item.box
    return round((left - step) / step) * step, round((right + step) / step) * step


def _cuts(items: list[Item], edges: list[float], body_text: BodyText) -> list[_Cut]:
    if not edges:
        return []
    flanked = _flanked(items, body_text)
    left, _, right, _ = sides_of([item.box for item in items])
    blocks = np.array([item not in flanked for item in items])
    trimmed = cache(
        partial(_trimmed, items, body_text=body_text)
    )  # many edges have the same stretches
    cuts, tried = [], set()
    first_end, last_start = float(right.min()), float(left.max())
    for x in (x for x in edges if first_end <= x <= last_start):  # with items on both sides
        before, after = (right <= x).tobytes(), (left >= x).tobytes()
        for start, end in spans(~(blocks & (left < x) & (x < right))):
            sides = before[start:end], after[start:end]
            if 1 in sides[0] and 1 in sides[1] and (start, sides) not in tried:
                tried.add((start, sides))
                cut = _cut_at(x, trimmed(start, end))
                cuts += [cut] if _is_gutter(cut, body_text) else []
    return cuts


def _flanked(items: list[Item], body_text: BodyText) -> set[Item]:
    """The items that are not running text, but have running text on both sides."""
    text = [item.box for item in items if item in body_text.lines]
    if not text:
        return set()
    left, top, right, bottom = sides_of(text)
    first_end, last_start, flanked = float(right.min()), float(left.max()), set()
    for item in items:
        box = item.box
        if first_end <= box.left and box.right <= last_start and item not in body_text.lines:
            level = (top < box.bottom + body_text.size) & (box.top - body_text.size < bottom)
            if (right[level] <= box.left).any() and (left[level] >= box.right).any():
                flanked.add(item)
    return flanked


def _cut_at(x: float, stretch: list[Item]) -> _Cut:
    return _Cut(
        [item for item in stretch if item.box.right <= x],
        [item for item in stretch if item.box.left >= x],
        [item for item in stretch if item.box.left < x < item.box.right],
    )


def _trimmed(items: list[Item], start: int, end: int, body_text: BodyText) -> list[Item]:
    """`items[start:end]` less the loose lines that belong to what lies above or below."""

    def gap_above(index: int) -> float:
        floor = max(item.box.bottom for item in items[max(0, index - NEIGHBOURS) : index])
        return min(item.box.top for item in items[index : index + NEIGHBOURS]) - floor

    def is_loose(item: Item) -> bool:
        return isinstance(item, Line) and not is_wordy(item, LOOSE_LINE)

    body, least = (
        (n for n in range(start, end) if not is_loose(items[n])),
        LEAST_GAP * body_text.size,
    )
    loose = range(next(body, start), start, -1)
    first = next((n for n in loose if gap_above(n) > SECTION_GAP * body_text.size), start)
    if start and first == start and gap_above(start + 1) > max(gap_above(start), 0) + least:
        first += 1  # the last line of a wide paragraph
    if end < len(items) and items[end - 1] not in body_text.lines:
        end -= gap_above(end - 1) > max(gap_above(end), least)  # the next heading
    tails = [x for x in items[start : start + NEIGHBOURS] if start and _ends(items[start - 1], x)]
    return [item for item in items[first:end] if item not in tails] if tails else items[first:end]


def _ends(above: Item, item: Item) -> bool:
    """Whether it is the short last line of the text that lies across the gutter."""
    if not (isinstance(above, Line) and isinstance(item, Line)):
        return False
    is_flush = abs(above.box.left - item.box.left) < EDGE_STEP * above.size
    is_next = is_flush and item.box.y - above.box.y < JUSTIFIED_LEADING * above.size
    return is_next and starts_mid_sentence(item.text) and ends_sentence(item.text)


def _is_gutter(cut: _Cut, body_text: BodyText) -> bool:
    """Whether the cut separates two columns of text.

    The gaps between a table's columns, or after a list's labels, are not gutters.
    """
    if not cut.left or not cut.right:
        return False
    sides = (cut.left, cut.right)
    left, right = (union(item.box for item in side) for side in sides)
    if left.shared_height(right) <= 0 or len(cut.insets) > min(map(len, sides)) / 2:
        return False
    running = [sum(map(body_text.is_prose, side)) for side in sides]
    if min(running) >= FEWEST_RUNNING or all(map(_is_mostly_wordy, sides)):
        return True
    if all(map(_is_headed_text, sides)):  # as the two halves of a slide are
        return True
    text, other = sides if running[0] > running[1] else sides[::-1]
    if any(not isinstance(item, Line) for item in other):
        return True
    is_wide = union(item.box for item in other).width > NARROWEST_COLUMN * body_text.size
    return (
        max(running) >= FEWEST_BESIDE_LABELS and is_wide and not _are_labels(other, text, body_text)
    )


def _is_mostly_wordy(items: list[Item]) -> bool:
    wordy = sum(isinstance(item, Line) and is_wordy(item, FULL_LINE) for item in items)
    return wordy >= max(FEWEST_WORDY, len(items) / 2)


def _is_headed_text(items: list[Item]) -> bool:
    """Whether a line in larger type stands over lines of which one is wordy."""
    lines = [item for item in items if isinstance(item, Line)]
    if len(lines) < max(len(items), 2) or not any(is_wordy(x, FULL_LINE) for x in lines[1:]):
        return False
    return lines[0].size > HEADING_SIZE * max(line.size for line in lines[1:])


def _are_labels(labels: list[Item], text: list[Item], body_text: BodyText) -> bool:
    """Whether most of `labels` line up with the first or last line of an entry in `text`."""
    lines = [line for line in text if isinstance(line, Line)]
    starts = [line.box.y for line in lines if not starts_mid_sentence(line.text)]
    ends = [line.box.y for line in lines if not is_wordy(line, LAST_LINE)]
    firsts = runs(labels, lambda a, b: b.box.top - a.box.bottom < LEAST_GAP * body_text.size)
    heads = [first for first, *_ in firsts] if max(map(len, firsts)) <= LONGEST_LABEL else labels
    ys, slack = sorted(starts + ends), SAME_ROW * body_text.size
    level = [bisect(ys, x.box.y - slack) < bisect_left(ys, x.box.y + slack) for x in heads]
    return sum(level) > LEAST_LEVEL * len(heads)
