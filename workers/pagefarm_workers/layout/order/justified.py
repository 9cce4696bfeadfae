"""Joins the pieces into which the wide spaces of justified text have cut a line."""

from bisect import bisect, bisect_left
from itertools import pairwise

from pagefarm_workers.layout.body_text import ratio
from pagefarm_workers.page.geometry import runs
from pagefarm_workers.page.lines import Line, merged, rows_of
from pagefarm_workers.page.wording import CASELESS, word_count

WIDEST_SPACE = 3.0  # ems
SAME_ROW = 0.3  # ems between the centres of two pieces
WIDEST_LEADING = 1.6  # ems from one row to the next
LONGEST_RIVER = 4  # rows in which spaces stand below each other; a gutter has more
LONGEST_PIECE = 3  # words, on a scan; a longer piece may be a whole line of a narrow column
SAME_SIZE = 1.15  # the ratio of two type sizes
LEAST_LOWER_CASE = 0.5  # the share of a row's words


def with_justified_rows_joined(lines: list[Line]) -> list[Line]:
    """A wide space differs from a gutter in that the text above and below closes over it."""
    # OCR finds such a row word by word, and in any order.
    is_scan = bool(lines) and not lines[0].is_exact
    pieces = [line for row in rows_of(lines) for line in row] if is_scan else lines
    spaces = [(a, b) for a, b in pairwise(pieces) if _may_be_spaced(a, b)]
    if is_scan:
        spaces = [pair for pair in spaces if all(len(x.words) <= LONGEST_PIECE for x in pair)]
    if not spaces:
        return lines
    ordered = sorted(lines, key=lambda line: line.box.y)
    levels = [line.box.y for line in ordered]
    joined = set()
    for one, other in spaces:
        reach, y = LONGEST_RIVER * WIDEST_LEADING * one.size, one.box.y
        if _is_closed(
            one, other, ordered[bisect_left(levels, y - reach) : bisect(levels, y + reach)]
        ):
            joined.add(other)
    rows = runs(pieces, lambda _, other: other in joined)
    return [*map(merged, rows)] if joined else lines


def _may_be_spaced(one: Line, other: Line) -> bool:
    is_near = 0 < other.box.left - one.box.right < WIDEST_SPACE * one.size
    if not is_near or abs(one.box.y - other.box.y) > SAME_ROW * one.size:
        return False
    if one.vertical or not (_has_size_of(one, other) and word_count(one.text)):
        return False
    words = one.words + other.words
    lower = sum(_may_go_on(word.text) and not word.style.maths for word in words)
    return bool(word_count(other.text)) and lower >= LEAST_LOWER_CASE * len(words)


def _is_closed(one: Line, other: Line, near: list[Line]) -> bool:
    """Whether rows of the same paragraph cross the space soon, on both sides."""
    left, right, y, pitch = one.box.right, other.box.left, one.box.y, WIDEST_LEADING * one.size
    middle = (left + right) / 2
    across = [x for x in near if x.box.left < middle < x.box.right]
    above = next((x for x in reversed(across) if x.box.y < y), None)
    below = next((x for x in across if x.box.y > y), None)
    ends = [x for x in (above, below) if x and _has_size_of(x, one)]
    if not ends:
        return False
    beside = [x for x in near if x.box.left < right + pitch and x.box.right > left - pitch]
    rows = runs(beside, lambda a, b: b.box.y - a.box.y < pitch)
    paragraph = next(row for row in rows if one in row)
    ends = [x for x in ends if x in paragraph]
    if len(ends) == 2:
        return ends[1].box.y - ends[0].box.y < LONGEST_RIVER * pitch
    # A paragraph's first or last row is crossed on one side only, and by the very next row.
    outer = (paragraph[0], paragraph[-1])
    is_outer = any(abs(x.box.y - y) < SAME_ROW * one.size for x in outer)
    is_next = bool(ends) and abs(ends[0].box.y - y) < pitch and ends[0].box.right > right + pitch
    return is_outer and is_next and _may_go_on(other.text)


def _may_go_on(text: str) -> bool:
    return text[0].islower() or bool(CASELESS.match(text))


def _has_size_of(one: Line, other: Line) -> bool:
    return ratio(one.size, other.size) < SAME_SIZE
