"""Grows a table from some of its rows: down to its totals, and up to its header."""

from collections.abc import Iterator
from itertools import chain, pairwise
from statistics import median

from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.phrases import Row, box_of
from pagefarm_workers.layout.tables.regions.alignment import Alignment, Fit
from pagefarm_workers.layout.tables.regions.neighbours import (
    LINE_GAP,
    ROW_GAP,
    WIDEST_GAP,
    Neighbours,
)
from pagefarm_workers.layout.tables.values import is_amount, is_period
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, rows_of, typical_size
from pagefarm_workers.page.wording import is_marker, starts_mid_sentence

# In ems of the table's type.
RULED_GAP = 1.2  # between two rows with a rule between them, if the lower has no amounts
WORDS_GAP = 1.9  # between two rows that have no amounts to prove their kinship
TIGHTER = 0.25  # by which the lines of a label are closer than the rows
MOST_LOOSE_ROWS = 7  # of sections' names and wrapped cells, between two records
MOST_LOOSE_IN_FRAME = 3


def grown(seed: list[Line], lane: Box, free: FreeLines, is_closed: bool = False) -> Box:
    """`lane` gives the table's sides. A table that rules have closed takes only close records."""
    growth = _Growth(seed, lane, free, is_closed)
    if growth.alignment.columns:
        growth.grow_down(max(line.box.y for line in seed))
        growth.grow_up(min(line.box.y for line in seed))
    return growth.box


class _Growth:
    """Loose rows, such as a section's name, are taken once a record is found beyond them."""

    def __init__(self, seed: list[Line], lane: Box, free: FreeLines, is_closed: bool) -> None:
        size = typical_size(seed)
        self._rows, self._is_closed = [*map(free.phrases, rows_of(seed))], is_closed
        self.alignment = Alignment(self._rows, size)
        self._around = Neighbours(self.alignment, lane, free, size)
        self.box = box_of(seed)
        gaps = [self._around.gap(*pair) for pair in pairwise(self._rows)]
        usual = median(gaps or [0]) + 2 * TIGHTER
        self._words_gap = max(WORDS_GAP, usual)
        self._around.widest_gap = max(WIDEST_GAP, usual if len(gaps) > 1 else 0)

    def grow_down(self, y: float) -> None:
        last, loose, row_gap = self._rows[-1], list[Row](), 0.0
        for lines, row in self._around.rows_from(y, 1):
            fit, gap = self._around.fit(row), self._around.gap(last, row)
            if self._ends(row, gap, loose):
                return
            is_tail = fit is Fit.LABEL and not loose and self._is_tail(last, row, row_gap)
            if is_tail or self._is_record(fit, row, last, loose):
                self._take([*loose, lines], row)
                loose, row_gap = (
                    [],
                    gap if len(row) > 1 and self._around.has_label(row) else row_gap,
                )
            elif self._may_be_loose(fit, row, gap, loose):
                loose.append(lines)
            else:
                return
            last = row

    def grow_up(self, y: float) -> None:
        around, last, loose = self._around, self._rows[0], list[Row]()
        rows = around.rows_from(y, -1)
        has_header = any(around.fit(row) is Fit.HEADINGS for row in self._rows[:2])
        if has_header and not around.is_amid_records(last, self._rows[:2][-1]):
            self._grow_header(last, iter(()) if self._is_closed else rows, has_header=True)
            return
        for lines, row in rows:
            fit, gap = around.fit(row), around.gap(row, last)
            if self._ends(row, gap, loose):
                return
            is_words = fit is Fit.HEADINGS
            if (
                around.is_amid_records(row, last)
                if is_words
                else self._is_record(fit, row, last, loose)
            ):
                self._take([*loose, lines], row)
                loose = []
            elif is_words and around.is_header(row, last):
                self._take([*loose, lines])
                self._grow_header(row, rows, has_header=len(row) > 1)
                return
            elif fit is Fit.OTHER and around.is_underlined(row, last):
                self._take([*loose, lines])
                return
            elif len(row) == 1 if is_words else self._may_be_loose(fit, row, gap, loose):
                loose.append(lines)
            else:
                return
            last = row

    def _grow_header(self, last: Row, rows: Iterator[tuple[Row, Row]], has_header: bool) -> None:
        around, loose = self._around, list[Row]()
        for lines, row in rows:
            fit, gap, has_label = around.fit(row), around.gap(row, last), around.has_label(row)
            adds = _adds_headings(row[has_label:], last) or around.short_rules(row, last)
            is_whole = has_header and not adds
            is_ruled_off = is_whole and around.is_ruled_off(row, last)
            must_be_close = is_ruled_off or (is_whole and has_label and len(row) > 1)
            if around.is_outside(row, gap) or gap > (LINE_GAP if must_be_close else ROW_GAP):
                return
            is_wrapped = fit in (Fit.LABEL, Fit.CELLS) and not is_ruled_off and gap < LINE_GAP
            is_numbered = fit is Fit.AMOUNTS and not has_label and gap < LINE_GAP
            if is_numbered or (fit is Fit.HEADINGS and not around.is_title(row, last)):
                self._take([*loose, lines])
                last, loose, has_header = row, [], has_header or len(row) > 1
            elif is_wrapped and (gap < 0 or not around.has_label(row[-1:])):
                self._take([lines])
            elif is_wrapped and not loose:
                loose.append(lines)
            else:
                return

    def _take(self, rows: list[Row], record: Row | None = None) -> None:
        self.box = union([self.box, *(line.box for line in chain(*rows))])
        self.alignment.add(record or [])

    def _ends(self, row: Row, gap: float, loose: list[Row]) -> bool:
        is_beyond_frame = self._is_closed and (len(loose) > MOST_LOOSE_IN_FRAME or gap > ROW_GAP)
        return is_beyond_frame or self._around.is_outside(row, gap)

    def _is_record(self, fit: Fit, row: Row, last: Row, loose: list[Row]) -> bool:
        around, gap = self._around, self._around.gap(last, row)
        if fit is Fit.AMOUNTS:  # a lone number further off is the page's
            return len(row) > 1 or gap < (LINE_GAP if loose else ROW_GAP)
        is_alike = not (loose or self._is_closed) and around.is_alike(row, last)
        if is_alike and (gap < RULED_GAP or not around.is_ruled_off(last, row)):
            return True
        if fit is Fit.HEADINGS:
            is_close = gap < (RULED_GAP if around.is_ruled_off(last, row) else ROW_GAP)
            is_next = len(row) == len(last) and around.fit(last) is not Fit.LABEL
            return is_close and is_next and not loose and around.has_words_for_amounts(row)
        if self._is_closed or self.alignment.amounts_left is not None:
            return False  # among amounts, words are kept only if more amounts follow
        if fit is Fit.LABEL:
            return gap < 0  # the cells of this row are centred on each other
        is_item = len(row) == 2 and is_marker(row[0].text)
        is_full = len(row) == len(self.alignment.columns) > 2 and is_amount(row[-1].text)
        return fit is Fit.CELLS and (is_full or gap < self._words_gap) and not is_item

    def _may_be_loose(self, fit: Fit, row: Row, gap: float, loose: list[Row]) -> bool:
        if len(loose) >= MOST_LOOSE_ROWS:
            return False
        if self.alignment.amounts_left is None:
            return fit is Fit.LABEL and gap < WORDS_GAP
        if fit in (Fit.LABEL, Fit.CELLS) or gap > ROW_GAP:
            return fit in (Fit.LABEL, Fit.CELLS)
        if fit is Fit.HEADINGS and len(row) > 1:
            return self._around.has_words_for_amounts(row) and all(len(x) > 1 for x in loose)
        if fit is Fit.HEADINGS:
            return self._around.is_centred(row)
        return fit is Fit.WIDE and len(row) == 1 and not row[0].text.endswith(".")

    def _is_tail(self, above: Row, row: Row, row_gap: float) -> bool:
        """Whether the row is the rest of a wrapped cell. `row_gap` is the blank between records."""
        under, gap = self.alignment.under(row[0]), self._around.gap(above, row)
        if self._is_closed or len(under) != 1:
            return False
        goes_on = starts_mid_sentence(row[0].text)
        if under.start > 0 and goes_on and len(self._rows) == 1:
            return gap < ROW_GAP  # below a repeated header, a row goes on from the page before
        if gap > LINE_GAP or self._around.is_ruled_off(above, row):
            return False
        return under.start > 0 or goes_on or gap < max(row_gap - TIGHTER, 0)


def _adds_headings(headings: Row, below: Row) -> bool:
    """Whether they are periods, or the names of more columns than the row below has."""
    are_periods = all(is_period(heading.words[-1].text) for heading in headings)
    return len(headings) > 1 and (are_periods or len(headings) > len(below))
