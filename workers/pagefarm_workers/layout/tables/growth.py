"""Grows a table from some of its rows: down to its totals, and up to its header."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise, takewhile

from pagefarm_workers.layout.prose import is_wordy
from pagefarm_workers.layout.tables.alignment import Alignment, Fit
from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.phrases import Row, box_of, phrases_of
from pagefarm_workers.layout.tables.values import UNITS, is_period
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, rows_of, typical_size
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import CAPTION, is_marker, starts_mid_sentence

# In ems of the table's type.
LINE_GAP = 0.7  # between the lines of one cell
RULED_GAP = 1.2  # between two rows with a rule between them, if they have no amounts
HEADER_GAP = 1.5  # between two rows of a header
WORDS_GAP = 1.9  # between two rows that have no amounts to prove their kinship
WIDEST_GAP = 3.4  # between any two rows
OVERHANG = 3  # of a row beyond the table's side
OFF_CENTRE = 1.5  # of a title that counts as centred
LARGEST_TYPE = 1.22  # times the table's; larger type is a heading of the page
MOST_LOOSE_ROWS = 7  # of sections' names and wrapped labels, between two rows of cells
SENTENCE = 6  # words
LOOK_AHEAD = 4  # rows
FULL_RULE = 0.85  # of the table's width


def _adds_headings(headings: Row, below: Row) -> bool:
    """Whether they are periods, or the names of more columns than the row below has."""
    are_periods = all(is_period(heading.words[-1].text) for heading in headings)
    return len(headings) > 1 and (are_periods or len(headings) > len(below))


class Growth:
    def __init__(self, seed: list[Line], lane: Box, free: FreeLines, rules: Rules) -> None:
        """`lane` gives the table's sides."""
        self._free, self._rules, self._lane = free, rules, lane
        self._size = typical_size(seed)
        self._rows = [phrases_of(row, rules) for row in rows_of(seed)]
        self.alignment = Alignment(self._rows, self._size)
        self._top = min(line.box.y for line in seed)
        self._bottom = max(line.box.y for line in seed)
        self.box = box_of(seed)

    def grown(self, is_closed: bool = False) -> Box:
        """A table that rules have closed takes only what stands right against them."""
        if self.alignment.columns:
            self._grow_down(is_closed)
            self._grow_up(is_closed)
        return self.box

    def _grow_down(self, is_closed: bool) -> None:
        last, loose = self._rows[-1], list[Row]()
        for lines, row in self._rows_from(self._bottom, 1):
            fit, gap = self._fit(row), self._gap(last, row)
            if self._ends_body(row, gap) or (is_closed and (loose[3:] or gap > HEADER_GAP)):
                return
            if self._is_record(fit, row, last, loose, is_closed) or (
                fit is Fit.LABEL and not loose and not is_closed and self._is_tail(last, row)
            ):
                self._take([*loose, lines], row)
                loose = []
            elif self._may_lie_between(fit, row, gap, loose):
                loose.append(lines)
            else:
                return
            last = row

    def _grow_up(self, is_closed: bool) -> None:
        last, loose = self._rows[0], list[Row]()
        rows = self._rows_from(self._top, -1)
        if any(self._fit(row) is Fit.HEADINGS for row in self._rows[:2]):
            return None if is_closed else self._grow_header(last, rows, has_header=True)
        for lines, row in rows:
            fit, gap = self._fit(row), self._gap(row, last)
            if self._ends_body(row, gap) or (is_closed and (loose[3:] or gap > HEADER_GAP)):
                return None
            if fit is Fit.HEADINGS and self._is_amid_records(row, last):
                self._take([*loose, lines], row)
                last, loose = row, []
                continue
            if fit is Fit.HEADINGS and (
                self._ends_other_table(row, gap) or self._is_running_head(row, gap)
            ):
                return None
            if fit is Fit.HEADINGS and (len(row) > 1 or not self._is_title(row, last)):
                self._take([*loose, lines])
                return self._grow_header(row, rows, has_header=len(row) > 1)
            if self._is_record(fit, row, last, loose, is_closed):
                self._take([*loose, lines], row)
                loose = []
            elif fit is Fit.HEADINGS or self._may_lie_between(fit, row, gap, loose):
                loose.append(lines)
            else:
                return None
            last = row
        return None

    def _grow_header(self, last: Row, rows: Iterator[tuple[Row, Row]], has_header: bool) -> None:
        loose: list[Row] = []
        for lines, row in rows:
            fit, gap = self._fit(row), self._gap(row, last)
            has_label = self.alignment.under(row[0]).start == 0
            is_spanning = any(not self._is_full(x) for x in self._rules_between(row, last))
            is_whole = has_header and not (is_spanning or _adds_headings(row[has_label:], last))
            is_ruled_off = is_whole and self._is_ruled_off(row, last)
            if self._ends_body(row, gap) or gap > (LINE_GAP if is_ruled_off else HEADER_GAP):
                return
            is_wrapped = fit in (Fit.LABEL, Fit.CELLS) and not is_ruled_off and gap < LINE_GAP
            if is_whole and has_label and gap > LINE_GAP and len(row) > 1:
                return
            is_numbered = fit is Fit.AMOUNTS and not has_label and gap < LINE_GAP
            if is_numbered or (fit is Fit.HEADINGS and not self._is_title(row, last)):
                self._take([*loose, lines])
                last, loose, has_header = row, [], has_header or len(row) > 1
            elif is_wrapped and (gap < 0 or self.alignment.under(row[-1]).start > 0):
                self._take([lines])
            elif is_wrapped and not loose:
                loose.append(lines)
            else:
                return

    def _rows_from(self, y: float, step: int) -> Iterator[tuple[Row, Row]]:
        """Each row's lines, and its phrases."""
        for lines in self._free.rows_from(y, step, self._lane, self._size):
            yield lines, self.alignment.recut(phrases_of(lines, self._rules))

    def _take(self, rows: list[Row], record: Row | None = None) -> None:
        self.box = union([self.box, *(line.box for line in chain(*rows))])
        self.alignment.add(record or [])

    def _fit(self, row: Row) -> Fit:
        box, room = box_of(row), self._lane.grown(OVERHANG * self._size, 0)
        sticks_out = box.left < room.left or box.right > room.right
        fit = self.alignment.fit(row)
        is_sentence = sticks_out and fit is Fit.HEADINGS and any(is_wordy(x, SENTENCE) for x in row)
        return Fit.OTHER if is_sentence and not self._has_words_for_amounts(row) else fit

    def _gap(self, one: Row, other: Row) -> float:
        return -box_of(one).shared_height(box_of(other)) / self._size

    def _ends_body(self, row: Row, gap: float) -> bool:
        is_large = min(phrase.size for phrase in row) > LARGEST_TYPE * self._size
        is_heading = is_large and len(row) == 1 and row[0].is_exact
        return gap > WIDEST_GAP or is_heading or bool(len(row) < 3 and CAPTION.match(row[0].text))

    def _is_record(self, fit: Fit, row: Row, last: Row, loose: list[Row], is_closed: bool) -> bool:
        gap = self._gap(last, row)
        if fit is Fit.AMOUNTS:  # a lone number further off is the page's
            return len(row) > 1 or (gap < HEADER_GAP and (not loose or gap < LINE_GAP))
        if (
            fit is Fit.HEADINGS
            and not loose
            and gap < HEADER_GAP
            and self._fit(last) is not Fit.LABEL
        ):
            is_close = gap < RULED_GAP or not self._is_ruled_off(last, row)
            is_below = row[0].box.y > last[0].box.y and is_close
            return is_below and len(row) == len(last) and self._has_words_for_amounts(row)
        if fit is Fit.LABEL and gap < 0 and self.alignment.amounts_left is None:
            return True  # the cells of this row are centred on each other
        if fit is not Fit.CELLS or is_closed or gap > WORDS_GAP:
            return False
        if self.alignment.amounts_left is not None or (len(row) == 2 and is_marker(row[0].text)):
            return False  # it is kept only if amounts follow
        return all(self.alignment.fit(phrases_of(lines)) is Fit.LABEL for lines in loose)

    def _may_lie_between(self, fit: Fit, row: Row, gap: float, loose: list[Row]) -> bool:
        """Whether the row is the table's, provided that a row of cells comes after it."""
        if len(loose) >= MOST_LOOSE_ROWS:
            return False
        if self.alignment.amounts_left is None:
            return fit is Fit.LABEL and gap < WORDS_GAP
        if fit is Fit.HEADINGS and self._has_words_for_amounts(row):
            return gap < HEADER_GAP and all(len(other) > 1 for other in loose)
        if fit is Fit.WIDE:
            return len(row) == 1 and not row[0].text.endswith(".") and gap < HEADER_GAP
        return fit in (Fit.LABEL, Fit.CELLS) or (
            fit is Fit.HEADINGS and len(row) == 1 and self._is_centred(row) and gap < HEADER_GAP
        )

    def _is_tail(self, above: Row, row: Row) -> bool:
        """Whether the row is the rest of a wrapped cell."""
        under, gap = self.alignment.under(row[0]), self._gap(above, row)
        if len(under) != 1:
            return False
        goes_on = starts_mid_sentence(row[0].text)
        if under.start > 0 and goes_on and len(self._rows) == 1:
            return gap < HEADER_GAP  # below a repeated header, a row goes on from the page before
        is_tight = gap < LINE_GAP and not self._is_ruled_off(above, row)
        return is_tight and (under.start > 0 or goes_on or gap < 0)

    def _has_words_for_amounts(self, row: Row) -> bool:
        """Whether it may be a row that says "Free" or "Pending" where others have amounts."""
        places = [self.alignment.under(phrase) for phrase in row]
        if len(row) < 2 or places[0].start or any(len(at) != 1 for at in places):
            return False
        has_periods = len(row) > 2 and any(is_period(x.words[-1].text) for x in row[1:])
        return not has_periods and not any(x.words[0].style.bold for x in row[1:])

    def _is_amid_records(self, row: Row, below: Row) -> bool:
        """Whether a row of words is a record and no header, to judge by the rows above it."""
        if not self._has_words_for_amounts(row):
            return False
        above = [phrases for _, phrases in islice(self._rows_from(box_of(row).top, -1), LOOK_AHEAD)]
        close = [
            a for b, a in takewhile(lambda x: self._gap(*x) < HEADER_GAP, pairwise([row, *above]))
        ]
        if close and self._fit(close[0]) is Fit.AMOUNTS and len(close[0]) > 1:
            return True
        if close and len(close[0]) >= len(row) and all(x.words[0].style.bold for x in close[0]):
            return True
        is_close = self._gap(row, below) < HEADER_GAP and not self._is_ruled_off(row, below)
        return is_close and sum(map(self._has_words_for_amounts, close)) > 1

    def _ends_other_table(self, row: Row, gap: float) -> bool:
        """Whether words above a blank are the last of several labelled rows, and so no header."""
        if gap < HEADER_GAP or len(row) < 2:
            return False
        above = islice(self._rows_from(box_of(row).top, -1), 2)
        rows = [row, *(phrases for _, phrases in above)]
        if any(self._gap(*pair) > HEADER_GAP for pair in pairwise(rows)):
            return False
        return sum(len(x) > 1 and not self.alignment.under(x[0]).start for x in rows) > 2

    def _is_running_head(self, row: Row, gap: float) -> bool:
        """Whether it is one long title and a page's number, over many columns."""
        is_long = any(is_wordy(x, SENTENCE) and len(self.alignment.under(x)) > 2 for x in row)
        return len(row) == 2 and gap > LINE_GAP and is_long

    def _is_title(self, row: Row, below: Row) -> bool:
        """Whether a lone phrase stands over the table as a whole, and not over some columns."""
        if len(row) > 1:
            return False
        if UNITS.match(row[0].text) and self._fit(below) is Fit.HEADINGS:
            return True
        under = self._rules_between(row, below)
        if any(rule.shared_width(row[0].box) > 0 for rule in under if not self._is_full(rule)):
            return False
        return self._is_centred(row) or row[0].box.left < self._lane.left + OVERHANG * self._size

    def _is_centred(self, row: Row) -> bool:
        return abs(box_of(row).x - self._lane.x) < OFF_CENTRE * self._size

    def _is_ruled_off(self, above: Row, below: Row) -> bool:
        return any(map(self._is_full, self._rules_between(above, below)))

    def _is_full(self, rule: Box) -> bool:
        return rule.shared_width(self._lane) > FULL_RULE * self._lane.width

    def _rules_between(self, above: Row, below: Row) -> list[Box]:
        between = self._lane._replace(top=box_of(above).y, bottom=box_of(below).y)
        return self._rules.horizontal_at(between)
