"""Separates what stands side by side in the same rows: two tables, or an address and a list."""

import re

from pagefarm_workers.layout.tables.alignment import Alignment
from pagefarm_workers.layout.tables.phrases import Row, box_of, phrases_of
from pagefarm_workers.layout.tables.values import is_amount
from pagefarm_workers.page.lines import Line, rows_of, share, typical_size
from pagefarm_workers.page.model import Rules

MOST_KEYS = 0.7  # of a column's cells, that must look like keys
APART = 2  # ems between the two sides
MOST_COLUMNS = 16
ADDRESS_LINES = 9  # at most

_KEY_AND_VALUE = re.compile(r"[^\W\d][^:]{1,30}: \S")
_STREET = re.compile(r"^\d{1,5}\w?,? [^\W\d]{2,}|[^\W\d]{4,}\.? \d{1,3}\w?$")
_POSTCODE = re.compile(
    r"[^\W\d],? \d{4,6}(-\d{4})?$|^\d{4,6} [^\W\d]{3,}|\b[A-Z]{1,2}\d\w? \d[A-Z]\w[A-Z\d]?$"
)


def side_by_side(lines: list[Line], rules: Rules) -> list[list[Line]]:
    """The lines as one part, or as several from left to right."""
    size, box = typical_size(lines), box_of(lines)
    rows = [phrases_of(row, rules) for row in rows_of(lines)]
    alignment = Alignment(rows, size)
    columns = alignment.columns
    if not 2 <= len(columns) <= MOST_COLUMNS:
        return [lines]
    cells: list[Row] = [[] for _ in columns]
    for phrase in (phrase for row in rows for phrase in row):
        if len(under := alignment.under(phrase)) == 1:
            cells[under.start].append(phrase)
    for at in range(1, len(columns)):
        left, right = columns[at - 1].right, columns[at].left
        if right - left < APART * size or columns[at].is_numeric or not all(cells):
            continue
        x = (left + right) / 2
        crossing = [line.box for line in lines] + rules.horizontal_at(box)
        if any(other.left < x < other.right for other in crossing):
            continue
        if _are_twins(cells[:at], cells[at:], size) or _is_list_beside(cells[:at], cells[at:]):
            rest = [line for line in lines if line.box.x > x]
            return [[line for line in lines if line.box.x <= x], *side_by_side(rest, rules)]
    return [lines]


def _are_twins(left: list[Row], right: list[Row], size: float) -> bool:
    """Whether both sides have labels and then amounts, but not in the same rows."""
    if min(len(left), len(right)) < 2 or _is_numeric(left[0]):
        return False
    if not all(map(_is_numeric, left[1:] + right[1:])):
        return False
    ends = [max(cell.box.y for cell in side[-1]) for side in (left, right)]
    is_repeated = [cells[0].text for cells in left] == [cells[0].text for cells in right]
    return len(left) == len(right) and not is_repeated and abs(ends[0] - ends[1]) > size / 2


def _is_list_beside(left: list[Row], right: list[Row]) -> bool:
    """Whether one side is an address or a list of keys and values, and no part of the other."""
    if any(len(side) == 1 and _is_block(side[0]) for side in (left, right)):
        return len(left) + len(right) <= 3
    if len(right) == 2 and _are_keys(*right):
        return len(left) == 1 or (len(left) == 2 and _are_keys(*left))
    is_uneven = len(right) == 1 and len(right[0]) != len(left[0])
    return len(left) == 2 and is_uneven and _are_keys(*left) and not _is_numeric(right[0])


def _is_block(cells: Row) -> bool:
    """Whether the lines are an address, or each hold a key and its value."""
    texts = [cell.text for cell in cells]
    if sum(bool(_KEY_AND_VALUE.match(text)) for text in texts) > MOST_KEYS * len(texts) > 1:
        return True
    numbered = [text for text in texts if any(map(str.isdigit, text))]
    has_place = any(map(_POSTCODE.search, texts)) and any(map(_STREET.search, texts))
    return (
        has_place and texts[0] not in numbered and 1 < len(numbered) < len(texts) <= ADDRESS_LINES
    )


def _are_keys(keys: Row, values: Row) -> bool:
    """Keys end in a colon, or are bold unlike their values, or have values of several kinds."""
    if len(keys) < 2 or len(values) < MOST_KEYS * len(keys):
        return False
    if sum(key.text.endswith(":") for key in keys) > MOST_KEYS * len(keys):
        return True
    if all(share([key], lambda style: style.bold) > 0.5 for key in keys):
        return share(values[:1], lambda style: style.bold) < 0.5
    has_digits = [any(map(str.isdigit, value.text)) for value in values]
    shapes = {
        "".join(sorted({"9" if c.isdigit() else "a" if c.isalpha() else c for c in x.text}))
        for x in values
    }
    are_words = not any(character.isdigit() for key in keys for character in key.text)
    return are_words and has_digits[0] and len(shapes) > 1 and not _is_numeric(values)


def _is_numeric(cells: Row) -> bool:
    return 2 * sum(is_amount(cell.text) for cell in cells) > len(cells)
