"""Finds the tables in a column that only the alignment of their text marks out."""

from itertools import pairwise

import numpy as np

from pagefarm_workers.layout.elements import Table
from pagefarm_workers.layout.forms import is_form
from pagefarm_workers.layout.pictures.formulas import TAG
from pagefarm_workers.layout.prose import Prose, is_wordy
from pagefarm_workers.layout.tables.columns import (
    Row,
    crossing_share,
    phrases_of,
    separators_of,
)
from pagefarm_workers.layout.tables.grid import build_grid
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, merged, rows_of
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import CAPTION, is_marker, is_number, word_count

MAX_LOOSE_ROWS = 4  # labels and wrapped cells between two rows of cells


def extract_spaced_tables(lines: list[Line], rules: Rules, prose: Prose) -> list[Line | Table]:
    """The column from top to bottom: its tables, and one line for each other row."""
    rows = rows_of(lines)
    cells = [phrases_of(row, rules) for row in rows]
    items: list[Line | Table] = []
    done = 0
    for stretch in _stretches(cells, prose.size):
        start, end = _widened(stretch, cells, done, prose)
        if is_aligned(cells[start:end], prose):
            inside = [line for row in rows[start:end] for line in row]
            box = union(line.box for line in inside)
            grid = build_grid(inside, box, rules)
            around = box.grown(2 * prose.size, 2 * prose.size)
            if grid.full_rows >= 2 and not is_form(around, inside, rules, prose.size):
                items += [*_plain(rows[done:start]), grid.table(box)]
                done = end
    return [*items, *_plain(rows[done:])]


def _plain(rows: list[Row]) -> list[Line]:
    """Joins each row outside a table into lines, less the specks that the detector passed over."""
    kept = ([x for x in row if not (x.undetected and x.text in "-•.,'")] for row in rows)
    parts = (part for row in kept for part in runs(row, _are_one_line))
    return [merged(part) for part in parts if not all(line.undetected for line in part)]


def _are_one_line(one: Line, other: Line) -> bool:
    is_alike = 0.75 < one.size / other.size < 1.33
    return is_alike or other.box.left - one.box.right < 4 * max(one.size, other.size)


def _box(row: Row) -> Box:
    return union(phrase.box for phrase in row)


def _has_cell_gaps(row: Row) -> bool:
    if len(row) == 2 and is_marker(row[0].text) and word_count(row[1].text):
        return False  # an item of a list
    if len(row) > 2 and all(is_number(phrase.text) for phrase in row[1:]):
        return True
    solid = [phrase for phrase in row if not (phrase.undetected and phrase.text == "-")]
    return any(b.box.left - a.box.right > 1.1 * a.size for a, b in pairwise(solid))


def _has_narrow_cell_gap(row: Row, neighbour: Row) -> bool:
    """Whether a narrow gap after a long label ends just where a cell of `neighbour` starts."""
    size = row[0].size
    if is_marker(row[0].words[0].text) or -_box(row).shared_height(_box(neighbour)) > 0.7 * size:
        return False
    words = [word.box for phrase in row for word in phrase.words]
    gaps = sorted((other.left - one.right, other.left) for one, other in pairwise(words))
    if len(gaps) < 3 or gaps[-1][0] < max(0.55 * size, 2 * gaps[-2][0]):
        return False
    return abs(gaps[-1][1] - neighbour[1].box.left) < 0.15 * size


def _stretches(rows: list[Row], size: float) -> list[list[int]]:
    """Groups the indices of gapped rows that follow each other closely and share columns."""

    def blank(above: int, below: int) -> float:
        return (
            max(_box(b).top - _box(a).bottom for a, b in pairwise(rows[above : below + 1])) / size
        )

    def near(above: int, below: int) -> bool:
        if below - above > MAX_LOOSE_ROWS + 1 or blank(above, below) > 3.5:
            return False
        first_cells = max(rows[above][-1].box.left, rows[below][-1].box.left)
        for row in rows[above + 1 : below]:
            spans_columns = (
                _box(row).left < rows[above][0].box.right and _box(row).right > first_cells
            )
            if spans_columns or CAPTION.match(row[0].text):
                return False
        return True

    def agree(upper: list[int], lower: list[int]) -> bool:
        one, other = (max((rows[n] for n in part), key=len) for part in (upper, lower))
        # A heading may straddle the columns below it. The cells of three rows don't.
        slack = min(len(one), len(other)) // 5 if len(upper) < 3 or len(one) >= len(other) else 0
        return near(upper[-1], lower[0]) and _have_same_columns(one, other, slack)

    wide = {index for index, row in enumerate(rows) if _has_cell_gaps(row)}
    beside = ((n, m) for m in wide for n in (m - 1, m + 1) if 0 <= n < len(rows) and n not in wide)
    gapped = sorted(wide | {n for n, m in beside if _has_narrow_cell_gap(rows[n], rows[m])})
    blocks = runs(gapped, lambda above, below: near(above, below) and blank(above, below) < 0.9)
    return [[n for block in group for n in block] for group in runs(blocks, agree)]


def _have_same_columns(one: Row, other: Row, slack: int) -> bool:
    shared = np.array([[a.box.shared_width(b.box) > 0 for b in other] for a in one])
    straddles = (shared.sum(axis=0) > 1).sum() + (shared.sum(axis=1) > 1).sum()
    fewer = min(shared.shape)
    is_matched = len(one) == len(other) or shared.sum() >= 0.7 * fewer
    return bool(straddles <= slack and is_matched)


def _widened(stretch: list[int], rows: list[Row], floor: int, prose: Prose) -> tuple[int, int]:
    """Extends a run of rows over column headings above it, and wrapped cell text below it."""
    labels = min(rows[n][0].box.right for n in stretch)
    start, end = max(stretch[0], floor), stretch[-1] + 1

    def belongs(index: int, neighbour: int) -> bool:
        box = _box(rows[index])
        is_close = -box.shared_height(_box(rows[neighbour])) < 0.7 * prose.size
        return is_close and box.left > labels and not _has_cell_gaps(rows[index])

    while start > floor and belongs(start - 1, start) and not is_wordy(rows[start - 1][0], 5):
        start -= 1
    while end < len(rows) and belongs(end, end - 1):
        end += 1
    return start, end


def _are_formulas(rows: list[Row]) -> bool:
    tagged = [row for row in rows if TAG.fullmatch(row[-1].text) and "=" in merged(row).text]
    return len(tagged) >= len(rows) / 2


def is_aligned(rows: list[Row], prose: Prose) -> bool:
    gapped = [row for row in rows if _has_cell_gaps(row)]
    if _are_formulas(gapped):
        return False
    numbers = sum(is_number(phrase.text) for row in gapped for phrase in row[1:])
    if len(gapped) < (2 if numbers >= 2 else 3):
        return False
    separators = separators_of(gapped, [], union(map(_box, rows)), prose.size)
    return bool(separators) and crossing_share(gapped, separators) <= (0.5 if numbers > 9 else 0.25)
