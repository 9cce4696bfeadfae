"""Tells tables from what else has rules or aligned words: charts, forms, contents and formulas."""

import re
from functools import cached_property
from itertools import pairwise
from statistics import median

from pagefarm_workers.layout.body_text import BodyText, is_wordy
from pagefarm_workers.layout.forms import is_form
from pagefarm_workers.layout.pictures.diagrams import has_bars, is_diagram, possible_bars
from pagefarm_workers.layout.pictures.formulas import TAG
from pagefarm_workers.layout.tables.grid.columns import crossing_share, separators_of
from pagefarm_workers.layout.tables.phrases import Row, box_of, widest_gap
from pagefarm_workers.layout.tables.values import is_amount, is_value
from pagefarm_workers.layout.text.listings import MOST_FALLS, extract_contents, is_monospaced
from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, share
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.wording import ENUMERATOR, is_marker, word_count

PLAIN_GAP = 1.1  # ems; a row with a wider gap has cells
FIELD_REACH = 2  # ems around unruled text, for a form's boxes
MANY_NUMBERS = 10  # with so many, more rows may have text across a border
MOST_CROSSED, MOST_CROSSED_WITH_NUMBERS = 0.25, 0.5  # of the rows
LEAST_VALUED = 0.3  # of the rows with cells, that must have an amount
NEARLY_ALL = 0.9  # as a share
STATEMENT_ROWS = 3
FEWEST_TICKS = 4
SAME_END = 1.5  # ems; a bracket or a per cent sign may hang beyond the amounts
FEW_INTEGERS = 7  # prove no table among sentences or formulas
SENTENCE = 5  # words
ROWS_TO_A_TAG = 3  # at most, among equations
MOST_MATHS = 0.4  # of the characters


_ALGORITHM = re.compile(r"Algorithm \d+\W+\w")
_TICK = re.compile(r"[$€£]?\d[\d,.]{0,11}%?")
_STEP = re.compile(r"\d\d?:(?!\S)")
_KEYWORD = re.compile(r"←|:=|\b(end (if|for|while)|return|then$|do$)")


class Drawings:
    """A page's graphics, as far as they speak against a table."""

    def __init__(self, page: Page, body_text: BodyText) -> None:
        self._page, self._size = page, body_text.size

    def is_drawing(self, box: Box, lines: list[Line], is_ruled: bool) -> bool:
        """Whether the area is a chart, a diagram or a form."""
        page, size = self._page, self._size
        if is_diagram(box.grown(size / 2, size / 2), lines, page.graphics):
            return True
        if not page.is_exact and is_ruled:
            return False
        around = box if is_ruled else box.grown(FIELD_REACH * size, FIELD_REACH * size)
        if is_form(around, lines, page.rules, size):
            return True
        return page.is_exact and has_bars(around, lines, self._bars)

    @cached_property
    def _bars(self) -> BoxIndex[Box]:
        return possible_bars(self._page.graphics, self._size)


def has_cell_gaps(row: Row) -> bool:
    if len(row) == 2 and is_marker(row[0].text) and word_count(row[1].text):
        return False  # an item of a list
    if len(row) > 2 and all(is_value(phrase.text) for phrase in row[1:]):
        return True
    return widest_gap([x for x in row if not (x.undetected and x.text == "-")]) > PLAIN_GAP


def is_aligned(rows: list[Row], body_text: BodyText) -> bool:
    """Whether enough rows agree on their columns for a table that has no rules."""
    gapped = [row for row in rows if has_cell_gaps(row)]
    numbers = sum(is_value(phrase.text) for row in gapped for phrase in row[1:])
    if len(gapped) < (2 if numbers >= 2 else 3) or _are_equations(gapped):
        return False
    if _has_axis(rows) or is_pseudocode([phrase for row in rows for phrase in row]):
        return False
    separators = separators_of(gapped, [], box_of([x for row in rows for x in row]), body_text.size)
    most = MOST_CROSSED_WITH_NUMBERS if numbers >= MANY_NUMBERS else MOST_CROSSED
    return bool(separators) and crossing_share(gapped, separators) <= most


def is_statement(rows: list[Row]) -> bool:
    """Whether labelled rows end in aligned amounts. Then whatever is drawn there is no chart."""
    full = [row for row in rows if len(row) > 2 and word_count(row[0].text)]
    ends = [row[-1] for row in full if is_amount(row[-1].text) and is_amount(row[-2].text)]
    if len(ends) < STATEMENT_ROWS:
        return False
    edge = median(end.box.right for end in ends)
    return sum(abs(x.box.right - edge) < SAME_END * x.size for x in ends) > NEARLY_ALL * len(ends)


def is_pseudocode(lines: list[Line]) -> bool:
    """An algorithm stands between rules, and its steps' numbers and comments make columns."""
    steps = sum(bool(_STEP.match(line.text)) for line in lines)
    is_named = any(_ALGORITHM.match(line.text) for line in lines[:2])
    return is_named or (steps > 2 and any(_KEYWORD.search(line.text) for line in lines))


def is_contents(lines: list[Line]) -> bool:
    """Whether most of the lines are entries of a table of contents."""
    return 2 * len(extract_contents(lines)) < len(lines)


def is_other_text(rows: list[Row], body_text: BodyText) -> bool:
    """Whether it may be code, a formula, a list or contents, which its column must decide."""
    lines = [line for row in rows for line in row]
    if not body_text.is_monospaced and is_monospaced(rows):
        return True
    if share(lines, lambda style: style.maths or style.latex) > MOST_MATHS:
        return True
    valued = [found for row in rows if (found := [x.text for x in row[1:] if is_amount(x.text)])]
    amounts = [text for row in valued for text in row]
    is_short = len(valued) < LEAST_VALUED * sum(len(row) > 1 for row in rows)
    if is_short and not all(sum(is_amount(x.text) for x in row) > 2 for row in rows[-2:]):
        return True  # else it has few rows below a tall header
    if len(amounts) < 2 or all(map(ENUMERATOR.match, amounts)):
        return True
    if not all(text.isdecimal() or TAG.fullmatch(text) for text in amounts):
        return False
    if len(amounts) < FEW_INTEGERS and any(
        is_wordy(line, SENTENCE) or "=" in line.text for line in lines
    ):
        return True
    pages = [int(text) for text in amounts if text.isdecimal()]
    falls = sum(after < before for before, after in pairwise(pages))
    return len(amounts) == len(valued) and falls <= MOST_FALLS * len(pages)


def _has_axis(rows: list[Row]) -> bool:
    """Whether the rows start with round numbers that fall in even steps, like a chart's scale."""
    firsts = (next((x.text for x in row if not x.vertical), "") for row in rows)
    ticks = [int(re.sub(r"\D", "", text)) for text in firsts if _TICK.fullmatch(text)]
    steps = {above - below for above, below in pairwise(ticks)}
    is_even = len(ticks) >= FEWEST_TICKS and len(steps) == 1
    return is_even and min(steps) > 1 and ticks[0] % min(steps) == 0


def _are_equations(rows: list[Row]) -> bool:
    """Whether many rows end in an equation's number: they count up, or an equation has one."""
    tags = [row[-1].words[-1].text for row in rows if TAG.fullmatch(row[-1].words[-1].text)]
    if ROWS_TO_A_TAG * len(tags) < len(rows):
        return False
    numbers = [int(tag[1:-1]) for tag in tags if tag[1:-1].isdecimal()]
    count_up = len(numbers) > 1 and all(b == a + 1 for a, b in pairwise(numbers))
    return count_up or any("=" in phrase.text for row in rows for phrase in row)
