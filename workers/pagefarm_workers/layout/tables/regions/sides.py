"""Separates what only stands side by side: two tables, addresses, or a list in two columns."""

import re
from itertools import groupby, pairwise

from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.phrases import Row, box_of
from pagefarm_workers.layout.tables.regions.alignment import Alignment
from pagefarm_workers.layout.tables.values import is_amount
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, rows_of, share, typical_size

APART = 2  # ems between the two sides
FIELD_GAP = 1  # ems between the rows of a form, which is read across
MOST = 0.7  # of a column's cells
MOST_COLUMNS = 16
ADDRESS_LINES = 9  # at most
CARD_LINES = 3  # at least, for each e-mail address
LIST_LINES = 6  # at least, in each column of an alphabetical list
IN_ORDER = 0.85  # of such a list's steps

_KEY_AND_VALUE = re.compile(r"[^\W\d][^:]{1,30}: \S")
_STREET = re.compile(r"^\d{1,5}\w?,? [^\W\d]{2,}|[^\W\d]{4,}\.? \d{1,3}\w?$")
_POSTCODE = re.compile(
    r"[^\W\d],? \d{4,6}(-\d{4})?$|^\d{4,6} [^\W\d]{3,}|\b[A-Z]{1,2}\d\w? \d[A-Z]\w[A-Z\d]?$"
)


def side_by_side(lines: list[Line], free: FreeLines) -> list[list[Line]]:
    """The lines as one part, or as several from left to right."""
    size = typical_size(lines)
    rows = [*map(free.phrases, rows_of(lines))]
    alignment = Alignment(rows, size)
    columns = alignment.columns
    if not 1 < len(columns) <= MOST_COLUMNS:
        return [lines]
    cells: list[Row] = [[] for _ in columns]
    for phrase in (phrase for row in rows for phrase in row):
        if len(under := alignment.under(phrase)) == 1:
            cells[under.start].append(phrase)
    for at, (left, right) in enumerate(pairwise(columns) if all(cells) else (), 1):
        if right.left - left.right < APART * size or right.is_numeric:
            continue
        x = (left.right + right.left) / 2
        rules = free.rules.horizontal_at(box_of(lines))
        crossing = [line.box for line in lines] + rules
        is_clear = not any(other.left < x < other.right for other in crossing)
        halves = cells[:at], cells[at:]
        if is_clear and (_are_unrelated(*halves, size) or all(_is_table(x, rules) for x in halves)):
            rest = [line for line in lines if line.box.x > x]
            return [[line for line in lines if line.box.x <= x], *side_by_side(rest, free)]
    return [lines]


def _are_unrelated(left: list[Row], right: list[Row], size: float) -> bool:
    """Each side is given as the cells of its columns."""
    if len(left) == 1 and (_flows_on(left[0], right[0]) or all(map(_is_block, left + right))):
        return True
    if any(len(side) == 1 and _is_block(side[0]) for side in (left, right)):
        return len(left) + len(right) <= 3
    if len(right) == 2 and _are_keys(*right):
        return len(left) == 1 or (len(left) == 2 and _are_keys(*left))
    if len(left) == 2 and len(right) == 1 and len(right[0]) != len(left[0]):
        return _are_keys(*left) and not _is_numeric(right[0])
    return _are_twins(left, right, size)


def _is_table(side: list[Row], rules: list[Box]) -> bool:
    """Whether it has labels, amounts, and a rule of its own across them all."""
    if _is_numeric(side[0]) or not _is_numeric(side[-1]):
        return False
    return any(rule.left < box_of(side[0]).x and box_of(side[-1]).x < rule.right for rule in rules)


def _are_twins(left: list[Row], right: list[Row], size: float) -> bool:
    """Whether both sides have labels and then amounts, but other headings and other rows."""
    if not len(left) == len(right) > 1 or _is_numeric(left[0]):
        return False
    if not all(map(_is_numeric, left[1:] + right[1:])):
        return False
    if any(is_amount(cell.text) for cell in right[0]):
        return False  # it is a column of prices, with the totals' labels below them
    is_repeated = [cells[0].text for cells in left] == [cells[0].text for cells in right]
    return not is_repeated and abs(left[-1][-1].box.y - right[-1][-1].box.y) > size / 2


def _flows_on(left: Row, right: Row) -> bool:
    """Whether one alphabetical list runs down both columns."""
    sides = [[x.text for x in side if x.text[0].isupper()] for side in (left, right)]
    if min(map(len, sides)) < LIST_LINES or len({text[0] for text in sides[1]}) == 1:
        return False
    steps = [one < other for side in sides for one, other in pairwise(side)]
    return sum(steps) > IN_ORDER * len(steps) and sides[0][-1] < sides[1][0]


def _is_block(cells: Row) -> bool:
    """Whether the lines are an address or a person's card, or each hold a key and its value."""
    texts = [cell.text for cell in cells]
    if sum(bool(_KEY_AND_VALUE.match(text)) for text in texts) > MOST * len(texts) > 1:
        return any(b.box.top - a.box.bottom < FIELD_GAP * a.size for a, b in pairwise(cells))
    if "@" not in texts[0] and 0 < CARD_LINES * sum("@" in text for text in texts) <= len(texts):
        return "@" in texts[-1] and len(texts) <= ADDRESS_LINES
    numbered = [text for text in texts if any(map(str.isdigit, text))]
    has_place = any(map(_POSTCODE.search, texts)) and any(map(_STREET.search, texts))
    is_short = 1 < len(numbered) < len(texts) <= ADDRESS_LINES
    return has_place and is_short and texts[0] not in numbered


def _are_keys(keys: Row, values: Row) -> bool:
    """Keys end in a colon, or are bold unlike their values, or have values of several kinds."""
    if len(keys) < 2 or len(values) < MOST * len(keys):
        return False
    if sum(key.text.endswith(":") for key in keys) > MOST * len(keys):
        return True
    if all(map(_is_bold, keys)):
        return not _is_bold(values[0])
    if any(map(_has_digit, keys)) or not _has_digit(values[0]) or _is_numeric(values):
        return False
    return len({_shape(value.text) for value in values}) > 1


def _shape(text: str) -> str:
    """The text with each run of digits as "9", and each run of letters as "a"."""
    kinds = ("9" if x.isdigit() else "a" if x.isalpha() else x for x in text)
    return "".join(kind for kind, _ in groupby(kinds))


def _is_bold(line: Line) -> bool:
    return share([line], lambda style: style.bold) > MOST


def _has_digit(line: Line) -> bool:
    return any(map(str.isdigit, line.text))


def _is_numeric(cells: Row) -> bool:
    return 2 * sum(is_amount(cell.text) for cell in cells) > len(cells)
