"""Finds a table's header, and the columns and rows that each of its headings spans."""

from itertools import pairwise, product

from pagefarm_workers.layout.tables.cells import Cell, TextRow, is_bold
from pagefarm_workers.layout.tables.values import UNITS, is_period
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.model import Rules

# In ems.
WRAP_GAP = 0.9  # between the lines of one heading
OVERHANG = 0.5  # of the shorter of two lines of one heading
BORDER_REACH = 6  # from a heading to the rule at its side
RULE_REACH = 1.2  # from a heading down to the rule that shows its columns
OFF_CENTRE = 1.2  # of a heading from the middle of its columns
MOST_LINES = 9  # of a header
MOST_SPANNED = 16  # columns to either side of a heading
FULL_RULE = 0.8  # of the table's width


def header_length(rows: list[TextRow], rules: Rules, numeric: list[bool], size: float) -> int:
    """How many rows of text the header takes."""
    whole = union(row.box for row in rows)
    top = rows[: MOST_LINES + 1]
    ruled = [n for n, pair in enumerate(pairwise(top), 1) if _is_ruled(*pair, rules, whole)]
    if any(numeric[1:]):
        return _length_over_amounts(top, numeric, ruled)
    if ruled and ruled[0] <= len(rows) - ruled[0] + 1:
        lines = rows[: ruled[0]]
        is_divided = any(len(x.columns) > 1 for row in lines for x in row.cells)
        if is_divided and len(ruled) > 1 and all(is_bold(x.cells) for x in rows[: ruled[1]]):
            return ruled[1]
        if all(is_bold(row.cells) for row in lines) or sum(bool(x.label) for x in lines) <= 1:
            return ruled[0]
    bold = next((n for n, row in enumerate(top) if not is_bold(row.cells)), 0)
    return bold if sum(bool(row.label) for row in rows[:bold]) <= 1 else 0


def _length_over_amounts(rows: list[TextRow], numeric: list[bool], ruled: list[int]) -> int:
    def over_amounts(row: TextRow) -> list[Cell]:
        return [x for x in row.cells if x.first and any(numeric[n] for n in x.columns)]

    def is_body(row: TextRow) -> bool:
        cells = over_amounts(row)
        return 2 * sum(cell.is_amount for cell in cells) >= len(cells) > 0

    def is_numbering(row: TextRow, below: TextRow) -> bool:
        return not row.label and len(over_amounts(below)) > 1 and not is_body(below)

    starts = (n for n, (a, b) in enumerate(pairwise(rows)) if is_body(a) and not is_numbering(a, b))
    body = next(starts, len(rows) - 1)
    length = max((n + 1 for n in range(body) if over_amounts(rows[n])), default=0)
    if not length:
        is_set_off = is_bold(rows[0].cells) and not any(is_bold(x.cells) for x in rows[1:3])
        return int(len(rows[0].cells) > 1 and (is_set_off or ruled == [1]))
    first_rule = next((n for n in ruled if over_amounts_before(n, rows, numeric)), None)
    if first_rule is None:
        return length
    if first_rule < length:  # below the header's rule, a lone phrase names a section
        return max(
            n for n in range(first_rule, length + 1) if n == first_rule or rows[n - 1].cells[1:]
        )
    is_unlabelled = first_rule == body + 1 and not rows[body].label
    return first_rule if first_rule <= body or is_unlabelled else length


def over_amounts_before(end: int, rows: list[TextRow], numeric: list[bool]) -> bool:
    cells = [x for row in rows[:end] for x in row.cells if x.first]
    return 2 * len({x.first for x in cells if numeric[x.first]}) > sum(numeric[1:])


def _is_ruled(above: TextRow, below: TextRow, rules: Rules, whole: Box) -> bool:
    between = rules.horizontal_at(whole._replace(top=above.box.y, bottom=below.box.y))
    return any(rule.shared_width(whole) > FULL_RULE * whole.width for rule in between)


def header_rows(
    rows: list[TextRow], rules: Rules, extents: list[Box], size: float
) -> list[list[Cell]]:
    """`extents` are the boxes of the body's columns."""
    headings = _with_wrapped_lines(rows, rules, size)
    for heading in sorted(headings, key=lambda cell: -cell.box.bottom):
        if heading.first:
            _widen(heading, headings, rules, extents, size)
    levels: dict[Cell, int] = {}
    for heading in sorted(headings, key=lambda cell: cell.box.y):
        above = [level for other, level in levels.items() if other.shares_column(heading)]
        levels[heading] = max(above, default=-1) + 1
    depth = max(levels.values(), default=-1) + 1
    grid: list[list[Cell]] = [[] for _ in range(depth)]
    for heading, level in levels.items():
        below = (n for other, n in levels.items() if n > level and other.shares_column(heading))
        heading.rows = min(below, default=depth) - level
        grid[level].append(heading)
    return [sorted(row, key=lambda cell: cell.first) for row in grid]


def _with_wrapped_lines(rows: list[TextRow], rules: Rules, size: float) -> list[Cell]:
    """One cell for each heading, however many lines it has."""
    headings: list[Cell] = []
    lowest: dict[int, Cell] = {}
    for row in rows:
        over = [{lowest[n] for n in cell.columns if n in lowest} for cell in row.cells]
        for number, (cell, found) in enumerate(zip(row.cells, over, strict=True)):
            above = max(found, key=lambda other: other.box.bottom, default=None)
            beside = [n for n in (number - 1, number + 1) if 0 <= n < len(over)]
            if above and len(found) == 1 and not any(above in over[n] for n in beside):
                is_shared = _is_period(cell) and any(
                    _is_period(row.cells[n]) and not over[n] for n in beside
                )
                if not is_shared and _wraps(above, cell, rules, size):
                    above.phrases += cell.phrases
                    above.first, above.last = (
                        min(above.first, cell.first),
                        max(above.last, cell.last),
                    )
                    lowest |= dict.fromkeys(above.columns, above)
                    continue
            headings.append(cell)
            lowest |= dict.fromkeys(cell.columns, cell)
    return headings


def _is_period(cell: Cell) -> bool:
    return is_period(cell.phrases[0].text)


def _wraps(above: Cell, below: Cell, rules: Rules, size: float) -> bool:
    upper, lower = above.phrases[-1].box, below.box
    if rules.horizontal_at(Box(lower.x, upper.y, lower.x, lower.y)):
        return False
    is_aligned = upper.shared_width(lower) > min(upper.width, lower.width) - OVERHANG * size
    if len(above.columns) > len(below.columns):  # it may head the columns beside the lower line too
        offsets = (upper.left - lower.left, upper.x - lower.x, upper.right - lower.right)
        is_aligned = min(map(abs, offsets)) < OVERHANG * size
    is_aligned |= above.columns == below.columns and (
        not above.first or bool(rules.vertical_at(upper.grown(BORDER_REACH * size, 0)))
    )
    return is_aligned and (lower.top - upper.bottom < WRAP_GAP * size or not above.first)


def _widen(
    heading: Cell, headings: list[Cell], rules: Rules, extents: list[Box], size: float
) -> None:
    """Spreads a heading over the free columns beside it that it heads too."""
    box = heading.box
    level = [x for x in headings if x is not heading and x.box.shared_height(box) > size / 4]
    start = max(
        [1, heading.first - MOST_SPANNED, *(x.last + 1 for x in level if x.first < heading.first)]
    )
    end = min(
        [
            len(extents),
            heading.last + MOST_SPANNED,
            *(x.first for x in level if x.first > heading.first),
        ]
    )
    if start > heading.first or end <= heading.last or end - start == len(heading.columns):
        return
    under = Box(box.x, box.bottom - size / 4, box.x, box.bottom + RULE_REACH * size)
    rule = next(iter(rules.horizontal_at(under)), None)
    if rule and rule.left > extents[0].x:
        ruled = [n for n in range(start, end) if rule.left < extents[n].x < rule.right]
        start, end = min([*ruled, heading.first]), max([*ruled, heading.last]) + 1
        if not any(rule.left < other.box.x < rule.right for other in level):
            heading.first, heading.last = start, end - 1
            return
    below = [x for x in headings if x.box.y > box.bottom and start <= x.first and x.last < end]
    choices = [
        (first, last)
        for first, last in product(range(start, heading.first + 1), range(heading.last, end))
        if not any(x.first < first <= x.last or x.first <= last < x.last for x in below)
    ]

    def is_centred(first: int, last: int) -> bool:
        inner = [x.box for x in below if first <= x.first and x.last <= last]
        edges = [union([extents[first], extents[last], *more]) for more in ([], inner)]
        return any(abs(edge.x - box.x) < OFF_CENTRE * size for edge in edges)

    def is_own(first: int, last: int) -> bool:
        """Whether no column is nearer to the heading beside this one."""
        ends = (extents[first].x, extents[last].x)
        return not any(
            abs(x.box.x - end) < abs(box.x - end) - size for x in level for end in ends if x.first
        )

    own = extents[heading.first]
    offsets = (own.left - box.left, own.x - box.x, own.right - box.right)
    is_adrift = min(map(abs, offsets)) > OFF_CENTRE * size or UNITS.match(heading.phrases[0].text)
    if any(x.shares_column(heading) for x in below) or len(heading.columns) > 1 or is_adrift:
        centred = [choice for choice in choices if is_centred(*choice) and is_own(*choice)]
        periods = [x for x in below if _is_period(x)]
        if len(periods) == len(below) > 1 and (group := _group_of(heading, periods)) in choices:
            centred = [group]
        is_flush = any(abs(x.box.left - box.left) < size / 4 for x in below)
        if not centred and is_flush and (heading.first, end - 1) in choices and len(below) > 1:
            centred = [(heading.first, end - 1)] if any(x.first for x in level) and rule else []
        if centred:
            heading.first, heading.last = max(centred, key=lambda ends: ends[1] - ends[0])


def _group_of(heading: Cell, periods: list[Cell]) -> tuple[int, int] | None:
    """The columns of the run of different periods that the heading stands over."""
    groups: list[list[Cell]] = []
    for period in sorted(periods, key=lambda cell: cell.first):
        if not groups or any(x.phrases[0].text == period.phrases[0].text for x in groups[-1]):
            groups.append([])
        groups[-1].append(period)
    found = (x for x in groups if any(map(heading.shares_column, x)))
    return next(((group[0].first, group[-1].last) for group in found), None)
