"""The columns that a table has shown so far, and how another row of text fits them."""

from bisect import bisect, bisect_left
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter

from pagefarm_workers.layout.tables.phrases import Row, cut_at
from pagefarm_workers.layout.tables.values import is_amount, is_value
from pagefarm_workers.page.lines import Line

SAME_EDGE = 0.15  # ems between two edges that count as aligned
LEAST_KNOWN = 0.33  # of a row's phrases, that must lie in columns seen before
MOST_HEADER_LINES = 9
MOST_NEW_COLUMNS = 2  # that one row of words may add
MOST_MISFITS = 0.25  # of a row's phrases

_LEFT, _RIGHT = attrgetter("left"), attrgetter("right")


class Fit(Enum):
    AMOUNTS = auto()
    """It has amounts in the table's columns of amounts."""
    CELLS = auto()
    """It has words in several columns of words."""
    LABEL = auto()
    """It has one phrase, in a column of words: a section's name, or a line of a wrapped cell."""
    HEADINGS = auto()
    """It has words or periods where the table has amounts."""
    WIDE = auto()
    """It has text that starts among the labels and runs across a border."""
    OTHER = auto()
    """It has cells, but of other columns."""


@dataclass
class Column:
    left: float
    right: float
    amounts: int = 0
    words: int = 0

    @property
    def is_numeric(self) -> bool:
        return self.amounts > self.words


class Alignment:
    def __init__(self, rows: list[Row], size: float) -> None:
        """The fullest rows count first, since a heading may straddle the columns below it."""
        self.columns: list[Column] = []
        self._size = size
        counts = [sum(is_amount(phrase.text) for phrase in row[1:]) for row in rows]
        body = next(n for n, count in enumerate(counts) if count) if sum(counts) > 1 else 0
        for row in sorted(rows[body if body <= MOST_HEADER_LINES else 0 :], key=len, reverse=True):
            self.add(row)

    @property
    def amounts_left(self) -> float | None:
        """Where the first column of amounts after the labels starts."""
        columns = self.columns[1:] or self.columns
        return next((column.left for column in columns if column.is_numeric), None)

    def add(self, row: Row) -> None:
        for phrase in row:
            under = self.under(phrase)
            if not under and len(row) > 1:
                self.columns.insert(under.start, Column(phrase.box.left, phrase.box.right))
            elif len(under) != 1:
                continue
            column = self.columns[under.start]
            column.left = min(column.left, phrase.box.left)
            column.right = max(column.right, phrase.box.right)
            if not is_amount(phrase.text):
                column.words += len(row) > 1
            elif not column.words or any(map(str.isdigit, phrase.text)):  # a dash may be a word
                column.amounts += 1

    def under(self, phrase: Line) -> range:
        """The numbers of the columns that the phrase overlaps."""
        first = bisect(self.columns, phrase.box.left, key=_RIGHT)
        return range(first, bisect_left(self.columns, phrase.box.right, key=_LEFT))

    def recut(self, row: Row) -> Row:
        """Separates a label that nearly fills its column from the next cell."""
        return [part for phrase in row for part in self._parts(phrase)]

    def fit(self, row: Row) -> Fit:
        places = [self.under(phrase) for phrase in row]
        start = self.amounts_left
        if start is not None:
            beyond = [(x, at) for x, at in zip(row, places, strict=True) if self._is_value_place(x)]
            amounts = [at for phrase, at in beyond if is_amount(phrase.text)]
            if amounts and 2 * len(amounts) >= len(beyond):
                return Fit.AMOUNTS if self._are_aligned(amounts) else Fit.OTHER
            if self._runs_into(row[0], start):
                return Fit.WIDE
            if beyond:
                return Fit.HEADINGS
        if len(row) == 1:
            return Fit.LABEL if len(places[0]) <= 1 or start is not None else Fit.WIDE
        if self._are_aligned(places) and len(row) <= len(self.columns) + MOST_NEW_COLUMNS:
            return Fit.CELLS
        is_label = start is not None and all(at.start == 0 for at in places)
        return Fit.LABEL if is_label else Fit.OTHER

    def _parts(self, phrase: Line) -> Row:
        if len(under := self.under(phrase)) < 2:
            return [phrase]
        lefts = [self.columns[number].left for number in under[1:]]
        starts = (word.box.left for word in phrase.words[1:])
        slack = SAME_EDGE * self._size
        return cut_at(phrase, [x for x in starts if any(abs(x - left) < slack for left in lefts)])

    def _is_value_place(self, phrase: Line) -> bool:
        """Whether it stands in, or between, the columns of amounts."""
        under, start = self.under(phrase), self.amounts_left or 0
        if under.start == 0 and len(self.columns) > 1 and under:
            return is_value(phrase.text) and phrase.box.right > start
        if not under:
            return under.start > 0 and (phrase.box.left > start or is_value(phrase.text))
        return any(self.columns[number].is_numeric for number in under)

    def _runs_into(self, phrase: Line, start: float) -> bool:
        labels = self.columns[0]
        return phrase.box.left < (labels.left + labels.right) / 2 and phrase.box.right > start

    def _are_aligned(self, places: list[range]) -> bool:
        """Whether each lies in a column of its own. Some may be in columns not seen before."""
        known = [at.start for at in places if len(at) == 1]
        misfits = sum(len(at) > 1 for at in places) + len(known) - len(set(known))
        return misfits <= MOST_MISFITS * len(places) and len(known) >= LEAST_KNOWN * len(places)
