"""Finds a table's columns from its rules and from the gaps that its rows agree on."""

import re
from bisect import bisect, bisect_left, insort
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pagefarm_workers.page.geometry import Box, runs, spans, union
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import is_number

Row = list[Line]


def phrases_of(row: Row, rules: Rules) -> Row:
    """Regroups a row's words into phrases, each of which lies within one cell."""
    phrases = [line for line in row if line.vertical]
    if horizontal := [line for line in row if not line.vertical]:
        whole = max(horizontal, key=lambda line: len(line.text))
        xs: list[float] = []
        if rules.vertical:
            box = union(line.box for line in horizontal)
            xs = sorted(crossing_xs(rules.vertical_at(box), box.y))
        words = [word for line in horizontal for word in line.words]
        words = [word for word in words if word.text.strip(".·…|")] or words
        groups = [words[:1]]
        for before, word in pairwise(words):
            has_border = bisect(xs, before.box.x) < bisect_left(xs, word.box.x)
            if has_border or not _goes_on(groups[-1], word, whole.size):
                groups.append([])
            groups[-1].append(word)
        phrases += map(whole.with_words, groups)
    return sorted(phrases, key=lambda phrase: phrase.box.left)


def crossing_xs(verticals: list[Box], y: float) -> list[float]:
    return [v.x for v in verticals if v.top < y < v.bottom]


def _goes_on(phrase: list[Word], word: Word, size: float) -> bool:
    last = phrase[-1]
    gap = (word.box.left - last.box.right) / size
    if last.text in ("$", "€", "£"):
        return is_number(word.text)
    if gap >= 0.9:
        return False
    if not (is_number(last.text) and is_number(word.text)):
        return True
    pair = f"{last.text} {word.text}"
    spaced_thousands = re.fullmatch(r"\D?\d{1,3} \d{3}(,\d+)?", pair)
    in_text = not is_number(phrase[0].text)
    return gap < 0.5 and bool(in_text or spaced_thousands or re.search(r"[,-] | [(.,-]", pair))


def separators_of(rows: list[Row], verticals: list[Box], box: Box, size: float) -> list[float]:
    """The x of each border between two columns, from left to right."""
    rows = [[phrase for phrase in row if not phrase.vertical] for row in rows]
    inner = sorted(v.x for v in verticals if box.left + size < v.x < box.right - size)
    found = [xs[0] for xs in runs(inner, lambda one, other: other - one < size / 2)]
    needed = max(2, 0.2 * len(rows)) if len(found) > 1 else 2
    length = round(box.right) + 2

    def coverage(stretches: ArrayLike) -> np.ndarray:
        edges = np.rint(np.reshape(stretches, (-1, 2))).astype(int).clip(0, length)
        starts, ends = edges[edges[:, 0] < edges[:, 1]].T
        changes = np.bincount(starts, None, length + 1) - np.bincount(ends, None, length + 1)
        return np.asarray(changes[:-1].cumsum())

    crossings = coverage([(p.box.left, p.box.right) for row in rows for p in row])
    gaps = np.reshape(
        [(a.box.right, b.box.left) for row in rows for a, b in pairwise(row)], (-1, 2)
    )

    def undivided(gaps: np.ndarray) -> np.ndarray:
        before = np.searchsorted(found, gaps[:, 0] - 3)
        return np.asarray(gaps[before == np.searchsorted(found, gaps[:, 1] + 3, "right")])

    while len(gaps := undivided(gaps)):
        votes = coverage(gaps)
        enough = (votes >= needed) | ((crossings == 0) & (needed == 2))
        scores = np.where(enough, votes - 1.5 * crossings, 0)
        if scores.max() <= 0:
            break
        start, end = max(spans(scores == scores.max()), key=lambda span: span[1] - span[0])
        insort(found, (start + end) / 2)
    return found


def _any_between(separators: list[float], left: float, right: float) -> bool:
    return bisect(separators, left) < bisect_left(separators, right)


def cut_at(phrase: Line, separators: list[float]) -> Row:
    """Splits a phrase where a column border falls in a gap wider than a space."""
    if len(phrase.words) == 1:
        return [phrase]

    def together(one: Word, other: Word) -> bool:
        is_wide = other.box.left - one.box.right > 0.55 * phrase.size
        return not is_wide or not _any_between(separators, one.box.x, other.box.x)

    return [phrase.with_words(words) for words in runs(phrase.words, together)]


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
