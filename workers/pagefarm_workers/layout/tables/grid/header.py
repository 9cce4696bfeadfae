"""Finds where a table's header ends."""

from itertools import accumulate, pairwise

from pagefarm_workers.layout.tables.grid.cells import Cell, TextRow, is_bold
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.model import Rules

MOST_LINES = 9  # of a header
FULL_RULE = 0.8  # of the table's width


def header_length(rows: list[TextRow], rules: Rules, numeric: list[bool]) -> int:
    """How many rows of text the header takes."""
    whole = union(row.box for row in rows)
    top = rows[: MOST_LINES + 1]
    ruled = [n for n, pair in enumerate(pairwise(top), 1) if _is_ruled(*pair, rules, whole)]
    if any(numeric[1:]):
        return _length_over_amounts(top, numeric, ruled)
    bold = next((n for n, row in enumerate(top) if not is_bold(row.cells)), 0)
    is_high = ruled and ruled[0] <= len(rows) - ruled[0] + 1
    if is_high and (bold >= ruled[0] or _labels(rows[: ruled[0]]) <= 1):
        return ruled[0]
    return bold if _labels(rows[:bold]) <= 1 else 0


def lattice_header(rows: list[TextRow], rules: Rules, numeric: list[bool]) -> int:
    """The same for rows between rules. No cell is cut, and a group's heading has its columns'."""
    ends = [*accumulate((y + max(x.rows for x in row.cells) for y, row in enumerate(rows)), max)]
    uncut = [end for y, end in enumerate(ends[: min(len(rows) - 1, MOST_LINES)], 1) if end == y]
    guess, length = header_length(rows, rules, numeric), 0
    for end in uncut if guess else ():
        groups = [x for x in rows[length - 1].cells if len(x.columns) > 1] if length else []
        is_divided = any(sum(map(x.shares_column, rows[length].cells)) > 1 for x in groups)
        amounts = sum(x.is_amount for row in rows[length:end] for x in row.cells)
        if end > guess and (amounts > 1 or not (length < guess or is_divided)):
            break
        length = end
    return length


def _labels(rows: list[TextRow]) -> int:
    return sum(bool(row.label) for row in rows)


def _length_over_amounts(rows: list[TextRow], numeric: list[bool], ruled: list[int]) -> int:
    """The header ends with the last words over the amounts, or at the rule that is near them."""

    def over_amounts(row: TextRow) -> list[Cell]:
        return [x for x in row.cells if x.first and any(numeric[n] for n in x.columns)]

    def has_amounts(row: TextRow) -> bool:
        cells = over_amounts(row)
        return 2 * sum(cell.is_amount for cell in cells) >= len(cells) > 0

    def is_body(row: TextRow, below: TextRow) -> bool:
        numbers_columns = not row.label and len(over_amounts(below)) > 1 and not has_amounts(below)
        return has_amounts(row) and not numbers_columns

    def heads_most_columns(end: int) -> bool:
        headed = {cell.first for row in rows[:end] for cell in over_amounts(row)}
        return 2 * len(headed) > sum(numeric[1:])

    body = next((n for n, pair in enumerate(pairwise(rows)) if is_body(*pair)), len(rows) - 1)
    length = max((n + 1 for n in range(body) if over_amounts(rows[n])), default=0)
    if not length:
        is_set_off = is_bold(rows[0].cells) and not any(is_bold(x.cells) for x in rows[1:3])
        return int(len(rows[0].cells) > 1 and (is_set_off or ruled == [1]))
    rule = next(filter(heads_most_columns, ruled), None)
    if rule is None:
        return _without_records(rows, length)
    if rule < length:  # below it stand more headings, a section's name, or words for amounts
        last = ruled[-1:] if len(ruled) < len(rows) - 1 else []  # unless each row has its rule
        more = (n + 1 for n in range(rule, length) if _has_headings(rows[n], n + 1 in last))
        return max(more, default=rule)
    return rule if rule <= body or (rule == body + 1 and not rows[body].label) else length


def _without_records(rows: list[TextRow], length: int) -> int:
    """The header's length less its last rows, if they are records that have words for amounts."""
    is_all_bold = all(is_bold(row.cells) for row in rows)  # then bold marks no heading
    records = [
        number
        for number, row in enumerate(rows[:length])
        if row.label and row.label.starts_afresh and len(row.cells) > 1
        if (is_all_bold or not is_bold(row.cells)) and (len(row.cells) == 2 or not row.numbers)
    ]
    is_list = len(records) > 2 or (len(records) > 1 and len(rows[records[0]].cells) == 2)
    return records[0] if is_list else length


def _has_headings(row: TextRow, is_above_last_rule: bool) -> bool:
    is_set_off = is_above_last_rule or is_bold(row.cells) or not row.label or len(row.numbers) > 1
    return len(row.cells) > 1 and is_set_off


def _is_ruled(above: TextRow, below: TextRow, rules: Rules, whole: Box) -> bool:
    between = rules.horizontal_at(whole._replace(top=above.box.y, bottom=below.box.y))
    return any(rule.shared_width(whole) > FULL_RULE * whole.width for rule in between)
