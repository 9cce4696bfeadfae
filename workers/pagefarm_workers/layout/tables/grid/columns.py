"""Finds a table's columns from its rules and from the gaps that its rows agree on."""

from bisect import bisect, bisect_left, insort
from collections import defaultdict
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pagefarm_workers.layout.tables.phrases import Row, cut_at
from pagefarm_workers.layout.tables.values import CURRENCY_SIGN, is_amount
from pagefarm_workers.page.geometry import Box, runs, spans, union
from pagefarm_workers.page.lines import Line

# A gap in a row is one vote for a border.
AMOUNTS_VOTES = 3  # more, if it lies between two amounts, which never share a cell
CROSSING_VOTES = 1.5  # against, for a phrase across the border
HEADING_VOTES = 0.75  # against, for a phrase that is alone in its row
LEAST_VOTES = 2
LEAST_IN_GRID = 0.2  # of the rows, for a border that a grid of rules doesn't have
TALL_RULE = 0.6  # of the table's height
DOUBLE_RULE = 0.5  # ems between two rules that are one border
SAME_START = 0.05  # ems
LEAST_STARTS = 3  # rows
SLACK = 3  # pixels


def ruled_borders(verticals: list[Box], inner: Box, size: float) -> list[list[Box]]:
    """The pieces of each border that rules draw between the box's sides, from left to right."""
    found = sorted((v for v in verticals if inner.left < v.x < inner.right), key=lambda v: v.x)
    return runs(found, lambda one, other: other.x - one.x < DOUBLE_RULE * size)


def separators_of(rows: list[Row], verticals: list[Box], box: Box, size: float) -> list[float]:
    """The x of each border between two columns, from left to right."""
    rows = [[phrase for phrase in row if not phrase.vertical] for row in rows]
    borders = ruled_borders(verticals, box.grown(-size, 0), size)
    found = [pieces[0].x for pieces in borders]
    heights = (sum(v.shared_height(box) for v in pieces) for pieces in borders)
    is_grid = sum(height > TALL_RULE * box.height for height in heights) > 1
    needed = max(LEAST_VOTES, LEAST_IN_GRID * len(rows) * is_grid)
    length = round(box.right) + 2

    def coverage(stretches: ArrayLike) -> np.ndarray:
        edges = np.rint(np.reshape(stretches, (-1, 2))).astype(int).clip(0, length)
        starts, ends = edges[edges[:, 0] < edges[:, 1]].T
        changes = np.bincount(starts, None, length + 1) - np.bincount(ends, None, length + 1)
        return np.asarray(changes[:-1].cumsum())

    crossings = coverage([(p.box.left, p.box.right) for row in rows for p in row])
    headings = coverage([(row[0].box.left, row[0].box.right) for row in rows if len(row) == 1])
    against = CROSSING_VOTES * (crossings - headings) + HEADING_VOTES * headings
    pairs = [pair for row in rows for pair in pairwise(row)]
    gaps = np.reshape(
        [(a.box.right, b.box.left, is_amount(a.text) and is_amount(b.text)) for a, b in pairs],
        (-1, 3),
    )

    def undivided(gaps: np.ndarray) -> np.ndarray:
        before = np.searchsorted(found, gaps[:, 0] - SLACK)
        return np.asarray(gaps[before == np.searchsorted(found, gaps[:, 1] + SLACK, "right")])

    while len(gaps := undivided(gaps)):
        votes, firm = coverage(gaps[:, :2]), coverage(gaps[gaps[:, 2] > 0, :2])
        is_plain = (crossings == 0) & (needed == LEAST_VOTES) | (firm > 0) & (not is_grid)
        scores = np.where((votes >= needed) | is_plain, votes + AMOUNTS_VOTES * firm - against, 0)
        if scores.max() <= 0:
            break
        start, end = max(spans(scores == scores.max()), key=lambda span: span[1] - span[0])
        insort(found, (start + end) / 2)
    return found


def _any_between(separators: list[float], left: float, right: float) -> bool:
    return bisect(separators, left) < bisect_left(separators, right)


def cut_at_column_starts(rows: list[Row], size: float) -> list[Row]:
    """Splits a phrase at a word that is aligned with the start of cells in other rows.

    That separates a label that nearly fills its column from the next cell.
    """
    starts = sorted(phrase.box.left for row in rows for phrase in row[1:])

    def is_start(x: float) -> bool:
        slack = SAME_START * size
        return bisect(starts, x + slack) - bisect(starts, x - slack) >= LEAST_STARTS

    def parts(phrase: Line) -> Row:
        borders = [word.box.left for word in phrase.words[1:] if is_start(word.box.left)]
        return cut_at(phrase, borders) if borders else [phrase]

    return [[part for phrase in row for part in parts(phrase)] for row in rows]


def crossing_share(rows: list[Row], separators: list[float]) -> float:
    """The share of rows with text across a border."""
    crossed = [any(_any_between(separators, p.box.left, p.box.right) for p in row) for row in rows]
    return sum(crossed) / len(rows)


def anchor(phrase: Line) -> float:
    """The x that decides a phrase's column. A currency sign may be set far from its amount."""
    words = phrase.words
    return words[1].box.x if words[1:] and CURRENCY_SIGN.fullmatch(words[0].text) else phrase.box.x


def in_use(separators: list[float], rows: list[Row], size: float) -> list[float]:
    """Drops each border that no row has text on both sides of, unless a clear gap runs along it.

    Such borders come from the shading of empty cells, of indents and of currency signs.
    """
    filled: dict[int, set[int]] = defaultdict(set)
    boxes: dict[int, list[Box]] = defaultdict(list)
    for y, row in sorted(enumerate(rows), key=lambda numbered: len(numbered[1]) == 1):
        for phrase in row:
            column = bisect(separators, anchor(phrase))
            filled[column].add(y)
            if len(row) > 1 or not boxes[column]:  # a phrase alone may span columns
                boxes[column].append(phrase.box)
    first, *others = sorted(filled)
    kept, own, box = [], filled[first], union(boxes[first])
    for column in others:
        other = union(boxes[column])
        are_mixed = min(own) < max(filled[column]) and min(filled[column]) < max(own)
        is_apart = other.left - box.right > size and are_mixed
        if is_apart or own & filled[column]:
            kept.append(_border(separators[:column], box, other))
            own, box = filled[column], other
        else:
            own, box = own | filled[column], union([box, other])
    return kept


def _border(separators: list[float], left: Box, right: Box) -> float:
    """The last of the separators that crosses no text, or else the middle of the gap."""
    if left.right >= right.left:
        return separators[-1]
    clear = (x for x in reversed(separators) if left.right <= x <= right.left)
    return next(clear, (left.right + right.left) / 2)
