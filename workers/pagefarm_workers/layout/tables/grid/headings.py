"""Joins the lines of each of a header's headings, and finds the columns and rows that it spans."""

from collections import Counter
from itertools import groupby, pairwise, product

from pagefarm_workers.layout.tables.grid.cells import Cell, TextRow
from pagefarm_workers.layout.tables.values import UNITS, is_period
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.model import Rules

# In ems.
WRAP_GAP = 0.9  # between the lines of one heading
OVERHANG = 0.5  # of the shorter of two lines of one heading
BORDER_REACH = 6  # from a heading to the rule at its side
RULE_REACH = 1.2  # from a heading down to the rule that shows its columns
OFF_CENTRE = 1.2  # of a heading from the middle of its columns
SAME_EDGE = 0.25
MOST_SPANNED = 16  # columns to either side of a heading


def header_rows(
    rows: list[TextRow], rules: Rules, extents: list[Box], size: float
) -> list[list[Cell]]:
    """`extents` are the boxes of the body's columns."""
    for upper, row in pairwise(rows):
        row.cells = [x for cell in row.cells for x in _uncrowded(cell, upper, extents, size)]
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


def _uncrowded(cell: Cell, above: TextRow, extents: list[Box], size: float) -> list[Cell]:
    """Splits the lines of headings that stand only a space apart, if one is under its own."""
    phrase, *others = cell.phrases
    if others or len(cell.columns) == 1 or UNITS.match(phrase.text):
        return [cell]
    by_column = groupby(
        phrase.words, lambda word: min(cell.columns, key=lambda n: abs(extents[n].x - word.box.x))
    )
    parts = [Cell(n, n, [phrase.with_words([*words])]) for n, words in by_column]
    are_placed = all(_offset(x.box, extents[x.first]) < OVERHANG * size for x in parts)
    has_own = any(
        x.columns == other.columns and _offset(x.box, other.box) < SAME_EDGE * size
        for x, other in product(parts, above.cells)
    )
    return parts if len(parts) == len(cell.columns) and are_placed and has_own else [cell]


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


def _offset(one: Box, other: Box) -> float:
    """How far two boxes are from being aligned on a side or in the middle."""
    return min(map(abs, (one.left - other.left, one.x - other.x, one.right - other.right)))


def _wraps(above: Cell, below: Cell, rules: Rules, size: float) -> bool:
    upper, lower = above.phrases[-1].box, below.box
    if rules.horizontal_at(Box(lower.x, upper.y, lower.x, lower.y)):
        return False
    if above.columns == below.columns and not above.first:
        return True
    if lower.top - upper.bottom > WRAP_GAP * size or UNITS.match(above.phrases[0].text):
        return False
    if len(above.columns) > len(below.columns):  # it may head the columns beside that line too
        return _offset(upper, lower) < OVERHANG * size
    if above.columns == below.columns and rules.vertical_at(upper.grown(BORDER_REACH * size, 0)):
        return True
    return upper.shared_width(lower) > min(upper.width, lower.width) - OVERHANG * size


def _widen(
    heading: Cell, others: list[Cell], rules: Rules, extents: list[Box], size: float
) -> None:
    """Spreads a heading over the free columns beside it that it heads too."""
    box = heading.box
    level = [x for x in others if x is not heading and x.box.shared_height(box) > SAME_EDGE * size]
    before = [x.last + 1 for x in level if x.first < heading.first]
    after = [x.first for x in level if x.first > heading.first]
    start = max([1, heading.first - MOST_SPANNED, *before])
    end = min([len(extents), heading.last + MOST_SPANNED, *after])
    if start > heading.first or end <= heading.last or end - start == len(heading.columns):
        return
    under = Box(box.x, box.bottom - SAME_EDGE * size, box.x, box.bottom + RULE_REACH * size)
    rule = next(iter(rules.horizontal_at(under)), None)
    if rule and rule.left > extents[0].x:
        ruled = [n for n in range(start, end) if rule.left < extents[n].x < rule.right]
        start, end = min([*ruled, heading.first]), max([*ruled, heading.last]) + 1
        if not any(rule.left < other.box.x < rule.right for other in level):
            heading.first, heading.last = start, end - 1
            return
    below = [x for x in others if x.box.y > box.bottom and start <= x.first and x.last < end]
    is_adrift = _offset(extents[heading.first], box) > OFF_CENTRE * size
    is_single = len(heading.columns) == 1 and not any(map(heading.shares_column, below))
    if is_single and not (is_adrift or UNITS.match(heading.phrases[0].text)):
        return
    spans = [
        (first, last)
        for first, last in product(range(start, heading.first + 1), range(heading.last, end))
        if not any(x.first < first <= x.last or x.first <= last < x.last for x in below)
    ]
    rivals = [other.box for other in level if other.first]
    found = [span for span in spans if _is_centred(box, span, below, rivals, extents, size)]
    periods = [*filter(_is_period, below)]
    is_amid = {x.first < heading.first for x in periods if x.first != heading.first} == {
        False,
        True,
    }
    are_periods = len(periods) > 1 and (is_amid or periods == below)
    grouped = periods if are_periods else _repeated([x for x in others if x.box.y > box.bottom])
    if are_periods or rivals:
        found = [span for span in spans if span == _group_of(heading, grouped)] or found
    if not found and rule and rivals and len(below) > 1:  # it stands over the first of its columns
        is_flush = any(abs(x.box.left - box.left) < SAME_EDGE * size for x in below)
        found = [span for span in spans if is_flush and span == (heading.first, end - 1)]
    if found:
        heading.first, heading.last = max(found, key=lambda span: span[1] - span[0])


def _is_centred(
    box: Box,
    span: tuple[int, int],
    below: list[Cell],
    rivals: list[Box],
    extents: list[Box],
    size: float,
) -> bool:
    """Whether the box is centred on those columns, none of which is nearer to a rival heading."""
    ends = [extents[number] for number in span]
    if any(abs(x.x - end.x) < abs(box.x - end.x) - size for x in rivals for end in ends):
        return False
    inner = [x.box for x in below if span[0] <= x.first and x.last <= span[1]]
    return any(abs(union(boxes).x - box.x) < OFF_CENTRE * size for boxes in (ends, ends + inner))


def _text(cell: Cell) -> str:
    return " ".join(phrase.text for phrase in cell.phrases)


def _repeated(cells: list[Cell]) -> list[Cell]:
    """The headings that come again, as in "Units, Sales, Units, Sales", if they stand together."""
    counts = Counter(map(_text, cells))
    found = sorted((x for x in cells if counts[_text(x)] > 1), key=lambda cell: cell.first)
    is_regular = len({counts[_text(cell)] for cell in found}) == 1 < len({*map(_text, found)})
    return found if is_regular and all(a.last + 1 == b.first for a, b in pairwise(found)) else []


def _group_of(heading: Cell, below: list[Cell]) -> tuple[int, int] | None:
    """The columns of the run of different headings that the heading stands over."""
    groups: list[list[Cell]] = []
    for cell in sorted(below, key=lambda cell: cell.first):
        if not groups or _text(cell) in map(_text, groups[-1]):
            groups.append([])
        groups[-1].append(cell)
    found = (x for x in groups if any(map(heading.shares_column, x)))
    return next(((group[0].first, group[-1].last) for group in found), None)
