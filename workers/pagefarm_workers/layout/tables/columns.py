"""Finds a table's columns from its rules and from the gaps that its rows agree on."""

from bisect import bisect, bisect_left, insort
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pagefarm_workers.layout.tables.phrases import Row, cut_at
from pagefarm_workers.layout.tables.values import CURRENCY_SIGN, is_amount
from pagefarm_workers.page.geometry import Box, runs, spans, union
from pagefarm_workers.page.lines import Line

AMOUNTS_WEIGHT = 3  # further votes


def separators_of(rows: list[Row], verticals: list[Box], box: Box, size: float) -> list[float]:
    """The x of each border between two columns, from left to right."""
    rows = [[phrase for phrase in row if not phrase.vertical] for row in rows]
    inner = sorted(
        (v for v in verticals if box.left + size < v.x < box.right - size), key=lambda v: v.x
    )
    borders = runs(inner, lambda one, other: other.x - one.x < size / 2)
    found = [pieces[0].x for pieces in borders]
    tall = sum(sum(v.shared_height(box) for v in pieces) > 0.6 * box.height for pieces in borders)
    needed = max(2, 0.2 * len(rows)) if tall > 1 else 2
    length = round(box.right) + 2

    def coverage(stretches: ArrayLike) -> np.ndarray:
        edges = np.rint(np.reshape(stretches, (-1, 2))).astype(int).clip(0, length)
        starts, ends = edges[edges[:, 0] < edges[:, 1]].T
        changes = np.bincount(starts, None, length + 1) - np.bincount(ends, None, length + 1)
        return np.asarray(changes[:-1].cumsum())

    crossings = coverage([(p.box.left, p.box.right) for row in rows for p in row])
    alone = coverage([(row[0].box.left, row[0].box.right) for row in rows if len(row) == 1])
    pairs = [pair for row in rows for pair in pairwise(row)]
    # Two amounts never share a cell, so the gap between them outweighs the headings across it.
    pairs += [(a, b) for a, b in pairs if is_amount(a.text) and is_amount(b.text)] * AMOUNTS_WEIGHT
    gaps = np.reshape([(a.box.right, b.box.left) for a, b in pairs], (-1, 2))

    def undivided(gaps: np.ndarray) -> np.ndarray:
        before = np.searchsorted(found, gaps[:, 0] - 3)
        return np.asarray(gaps[before == np.searchsorted(found, gaps[:, 1] + 3, "right")])

    while len(gaps := undivided(gaps)):
        votes = coverage(gaps)
        enough = (votes >= needed) | ((crossings == 0) & (needed == 2))
        scores = np.where(enough, votes - 1.5 * crossings + 0.75 * alone, 0)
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
        return bisect(starts, x + 0.05 * size) - bisect(starts, x - 0.05 * size) >= 3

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
    filled: dict[int, set[int]] = {}
    boxes: dict[int, list[Box]] = {}
    for y, row in enumerate(rows):
        for phrase in row:
            column = bisect(separators, anchor(phrase))
            filled.setdefault(column, set()).add(y)
            boxes.setdefault(column, []).append(phrase.box)
    first, *others = sorted(filled)
    kept, own, box = [], filled[first], union(boxes[first])
    for column in others:
        other = union(boxes[column])
        is_apart = other.left - box.right > size and min(len(own), len(filled[column])) > 1
        if is_apart or own & filled[column]:
            clear = box.right < other.left
            borders = [x for x in separators[:column] if box.right <= x <= other.left]
            kept.append(
                borders[-1]
                if borders
                else (box.right + other.left) / 2
                if clear
                else separators[column - 1]
            )
            own, box = filled[column], other
        else:
            own, box = own | filled[column], union([box, other])
    return kept
