"""Judges the rows above and below a table: records, wrapped lines, headings, or the page's own."""

from collections.abc import Iterator
from itertools import islice, pairwise, takewhile

from pagefarm_workers.layout.body_text import is_wordy
from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.phrases import Row, box_of
from pagefarm_workers.layout.tables.regions.alignment import SAME_EDGE, Alignment, Fit
from pagefarm_workers.layout.tables.values import UNITS, is_period, is_value
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.wording import CAPTION, is_marker

# In ems of the table's type.
LINE_GAP = 0.7  # between the lines of one cell
ROW_GAP = 1.5  # between two rows that are close
LOOSE_GAP = 2.4  # between two rows of a list that is widely spaced
WIDEST_GAP = 3.4  # between any two rows
OVERHANG = 3  # of a row beyond the table's side
OFF_CENTRE = 1.5  # of a title that counts as centred
LARGEST_TYPE = 1.22  # times the table's; larger type is a heading of the page
SENTENCE = 6  # words
LOOK_AHEAD = 4  # rows
FULL_RULE = 0.85  # of the table's width


class Neighbours:
    def __init__(self, alignment: Alignment, lane: Box, free: FreeLines, size: float) -> None:
        """`lane` gives the table's sides."""
        self.alignment, self._lane, self._free, self._size = alignment, lane, free, size
        self.widest_gap = WIDEST_GAP

    def rows_from(self, y: float, step: int) -> Iterator[tuple[Row, Row]]:
        """Each row's lines, and its phrases."""
        for lines in self._free.rows_from(y, step, self._lane, self._size):
            yield lines, self.alignment.recut(self._free.phrases(lines))

    def fit(self, row: Row) -> Fit:
        fit = self.alignment.fit(row)
        if fit is not Fit.HEADINGS or self.has_words_for_amounts(row):
            return fit
        box, room = box_of(row), self._lane.grown(OVERHANG * self._size, 0)
        sticks_out = box.left < room.left or box.right > room.right
        return Fit.OTHER if sticks_out and any(is_wordy(x, SENTENCE) for x in row) else fit

    def gap(self, one: Row, other: Row) -> float:
        """The blank between two rows, in ems."""
        return -box_of(one).shared_height(box_of(other)) / self._size

    def has_label(self, row: Row) -> bool:
        return self.alignment.under(row[0]).start == 0

    def is_outside(self, row: Row, gap: float) -> bool:
        """Whether it is too far away, a heading of the page, or a caption."""
        first = row[0]
        is_heading = len(row) == 1 and first.is_exact and first.size > LARGEST_TYPE * self._size
        is_caption = len(row) < 3 and CAPTION.match(first.text)
        return gap > self.widest_gap or is_heading or bool(is_caption)

    def has_words_for_amounts(self, row: Row) -> bool:
        """Whether it may be a record that says "Free" or "Pending" where others have amounts."""
        places = [self.alignment.under(phrase) for phrase in row]
        if len(row) < 2 or places[0].start or any(len(at) != 1 for at in places):
            return False
        has_periods = len(row) > 2 and any(is_period(x.words[-1].text) for x in row[1:])
        return not has_periods and not any(x.words[0].style.bold for x in row[1:])

    def is_alike(self, row: Row, other: Row) -> bool:
        """Whether a row of plain words has its cells exactly where those of the other start."""
        if len(row) != len(other) or self.gap(row, other) > LOOSE_GAP or is_marker(row[0].text):
            return False
        offsets = (abs(a.box.left - b.box.left) for a, b in zip(row, other, strict=True))
        return max(offsets) < SAME_EDGE * self._size and self.has_words_for_amounts(row)

    def is_amid_records(self, row: Row, below: Row) -> bool:
        """Whether a row of words is a record and no header, to judge by the rows above it."""
        if not self.has_words_for_amounts(row):
            return False
        if len(row) == 2 and self.is_alike(row, below):
            return True
        above = self._close_above(row)
        if above and len(first := above[0]) > 1:
            width = len(first) + (not self.has_label(first))
            is_header = width >= len(row) and all(x.words[0].style.bold for x in first)
            if is_header or self.fit(first) is Fit.AMOUNTS:
                return True
        is_close = self.gap(row, below) < ROW_GAP and not self.is_ruled_off(row, below)
        return is_close and sum(map(self.has_words_for_amounts, above)) > 1

    def is_header(self, row: Row, below: Row) -> bool:
        """Whether words over the amounts head them. Else they end another table, or are a title."""
        gap = self.gap(row, below)
        if len(row) == 1:
            return not self.is_title(row, below)
        above = self._close_above(row)[:2] if gap > ROW_GAP else []
        return sum(len(x) > 1 and self.has_label(x) for x in [row, *above]) <= 2

    def is_title(self, row: Row, below: Row) -> bool:
        """Whether a lone phrase stands over the table as a whole, and not over some columns."""
        if len(row) > 1:
            return False
        if UNITS.match(row[0].text) and self.fit(below) is Fit.HEADINGS:
            return not any(map(self._heads_columns, self._close_above(row)[:1]))
        if any(rule.shared_width(row[0].box) > 0 for rule in self.short_rules(row, below)):
            return False
        return self.is_centred(row) or row[0].box.left < self._lane.left + OVERHANG * self._size

    def is_centred(self, row: Row) -> bool:
        return abs(box_of(row).x - self._lane.x) < OFF_CENTRE * self._size

    def is_underlined(self, row: Row, below: Row) -> bool:
        """Whether each of several words or phrases stands on a short rule of its own."""
        rules = self.short_rules(row, below)
        under = [[rule for rule in rules if rule.left < x.box.x < rule.right] for x in row]
        are_own = all(under) and len({found[0] for found in under}) == len(row) > 1
        return are_own and not any(is_value(phrase.text) for phrase in row)

    def is_ruled_off(self, above: Row, below: Row) -> bool:
        return any(map(self._is_full, self._rules_between(above, below)))

    def short_rules(self, above: Row, below: Row) -> list[Box]:
        return [rule for rule in self._rules_between(above, below) if not self._is_full(rule)]

    def _heads_columns(self, row: Row) -> bool:
        return len(row) > 1 and self.fit(row) is Fit.HEADINGS

    def _close_above(self, row: Row) -> list[Row]:
        """The next few rows above it, as far as the first blank."""
        rows = (phrases for _, phrases in islice(self.rows_from(box_of(row).top, -1), LOOK_AHEAD))
        pairs = takewhile(lambda pair: self.gap(*pair) < ROW_GAP, pairwise([row, *rows]))
        return [above for _, above in pairs]

    def _is_full(self, rule: Box) -> bool:
        return rule.shared_width(self._lane) > FULL_RULE * self._lane.width

    def _rules_between(self, one: Row, other: Row) -> list[Box]:
        top, bottom = sorted((box_of(one).y, box_of(other).y))
        return self._free.rules.horizontal_at(self._lane._replace(top=top, bottom=bottom))
