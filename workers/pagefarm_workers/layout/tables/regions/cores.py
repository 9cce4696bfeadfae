"""Finds where tables may be, from amounts that stand one below another, and how wide they are."""

from bisect import bisect
from itertools import pairwise
from statistics import median

from pagefarm_workers.layout.body_text import BodyText, is_wordy
from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.phrases import box_of, phrases_of
from pagefarm_workers.layout.tables.values import CURRENCY_SIGN, is_amount, is_value
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, merged, rows_of, typical_size
from pagefarm_workers.page.wording import starts_mid_sentence

# In ems.
STACK_GAP = 8  # between two amounts of one column; wrapped cells beside them may be that tall
LEVEL = 0.35  # between the middles of two cells of one row
NEARLY_LEVEL = 0.8  # likewise, if one of them has two lines
BLOCK_GAP = 0.5  # between two columns
RULE_REACH = 2  # above or below the rows, for a rule that spans their columns
EXACTLY_LEVEL = 0.2
GUTTER_REACH = 4  # from a gap to the running text that has it for its gutter
FEW_ROWS = 3
NEARLY_ALL = 0.85  # as a share
MOST = 0.7  # as a share
MOST_SHORT = 0.4  # of the lines of running text


def stacks_of_amounts(lines: list[Line], size: float) -> list[list[Line]]:
    """Runs of amounts with nothing else between them, the longest first.

    Each is given as the lines that end in those amounts.
    """
    ends = {line: phrase for line in lines if (phrase := _last_value(line))}
    if len(ends) < 2:
        return []
    step = max(size / 2, 1)
    ordered = sorted((line for line in lines if not line.vertical), key=lambda line: line.box.y)
    lowest = [-1] * (int(max(line.box.right for line in ordered) / step) + 2)
    stacks: dict[Line, list[Line]] = {}
    found: list[list[Line]] = []
    for number, line in enumerate(ordered):
        if value := ends.get(line):
            above = max(lowest[_cells(value.box, step)], default=-1)
            stack = stacks.pop(ordered[above], None) if above >= 0 else None
            is_near = stack and line.box.top - stack[-1].box.bottom < STACK_GAP * line.size
            if not stack or not is_near:
                found.append(stack := [])
            stack.append(line)
            stacks[line] = stack
        cells = _cells(line.box, step)
        lowest[cells] = [number] * len(lowest[cells])
    return sorted(found, key=len, reverse=True)


def _cells(box: Box, step: float) -> slice:
    return slice(max(int(box.left / step), 0), max(int(box.right / step), 0) + 1)


def _last_value(line: Line) -> Line | None:
    last = line.words[-1].text
    if line.vertical or not (is_value(last) or len(last) <= 3) or line.undetected:
        return None
    if not any(is_value(word.text) for word in line.words[-3:]):
        return None
    values = [phrase for phrase in phrases_of([line])[-2:] if is_amount(phrase.text)]
    return values[-1] if values else None


def widened(seed: Box, free: FreeLines, body_text: BodyText, is_ruled: bool) -> Box:
    """Extends the seed's rows to both sides, over each column whose lines are level with them."""
    lines = [line for line in free.level_with(seed) if not line.vertical]
    blocks = blocks_of(lines, body_text.size)
    own = [n for n, block in enumerate(blocks) if box_of(block).shared_width(seed) > 0]
    inside = [line for n in own for line in blocks[n] if line.box.shared_width(seed) > 0]
    if not inside:
        return seed
    around = union([seed, box_of(lines)]).grown(0, RULE_REACH * body_text.size)
    table = _Widening(inside, free.rules.horizontal_at(around), body_text, is_ruled)
    table.has_labels = not _are_values(blocks[own[0]])
    for side in (blocks[: own[0]][::-1], blocks[own[-1] + 1 :]):
        for block in side:
            if not table.takes(block):
                break
    return union([seed, table.box._replace(top=seed.top, bottom=seed.bottom)])


class _Widening:
    def __init__(
        self, lines: list[Line], rules: list[Box], body_text: BodyText, is_ruled: bool
    ) -> None:
        self._lines, self._rules, self._body_text, self._is_ruled = (
            lines,
            rules,
            body_text,
            is_ruled,
        )
        self._size = typical_size(lines)
        self.box = box_of(lines)
        self.has_labels = False

    def takes(self, block: list[Line]) -> bool:
        """Adds the next column on one side, if it belongs to the table."""
        place = box_of(block)
        is_left = place.x < self.box.x
        if not self._belongs(block, place, is_left):
            return False
        self.has_labels |= is_left and not _are_values(block)
        self._lines += block
        self.box = union([self.box, place])
        return True

    def _belongs(self, block: list[Line], place: Box, is_left: bool) -> bool:
        lines, size = self._lines, self._size
        near, far = (place.right, self.box.left) if is_left else (self.box.right, place.left)
        is_spanned = any(x.left < near - size and x.right > far + size for x in self._rules)
        has_own_rules = not is_spanned and any(x.shared_width(place) > 0 for x in self._rules)
        if not is_spanned and _is_gutter(near, far, self._body_text):
            is_exactly_level = _share_level(lines, block, EXACTLY_LEVEL * size) > NEARLY_ALL
            if has_own_rules or len(block) < FEW_ROWS or not is_exactly_level:
                return False
        is_level = _share_level(lines, block, LEVEL * size) > MOST
        if _are_values(block):
            is_level = is_level or _share_level(block, lines, LEVEL * size) > MOST
            return is_level and not (self._is_ruled and is_left and self.has_labels)
        is_wanted = is_left and not self.has_labels
        if self._is_ruled and (has_own_rules or not is_wanted):
            return is_wanted and is_level
        return _are_cells(block, lines, self._body_text, size, is_wanted, is_spanned)


def _is_gutter(left: float, right: float, body_text: BodyText) -> bool:
    """Whether running text ends at the gap on one side, and starts at it on the other."""
    reach = GUTTER_REACH * body_text.size
    ends = [x.box.right for x in body_text.lines if left - reach < x.box.right < right]
    starts = [x.box.left for x in body_text.lines if left < x.box.left < right + reach]
    return min(len(ends), len(starts)) > FEW_ROWS and median(ends) < median(starts)


def blocks_of(lines: list[Line], size: float) -> list[list[Line]]:
    """Groups the lines into columns that have clear vertical gaps between them."""
    blocks: list[list[Line]] = []
    reach = float("-inf")
    for line in sorted(lines, key=lambda line: line.box.left):
        if line.box.left > reach + BLOCK_GAP * size:
            blocks.append([])
        blocks[-1].append(line)
        reach = max(reach, line.box.right)
    return blocks


def _are_values(block: list[Line]) -> bool:
    def is_part(line: Line) -> bool:
        first = line.words[0].text
        is_sign = CURRENCY_SIGN.fullmatch(first) or first in ("%", ")", ")%")
        return bool(is_sign or (is_value(first) and not is_wordy(line, 1)) or is_value(line.text))

    return 2 * sum(map(is_part, block)) >= len(block)


def _share_level(lines: list[Line], others: list[Line], slack: float) -> float:
    return len(_level(lines, others, slack)) / len(lines)


def _level(lines: list[Line], others: list[Line], slack: float) -> list[Line]:
    """Those of the lines that are level with one of the others."""
    ys = sorted(other.box.y for other in others)
    return [x for x in lines if bisect(ys, x.box.y - slack) < bisect(ys, x.box.y + slack)]


def _is_running(block: list[Line], body_text: BodyText) -> bool:
    """Cells may start in lower case too, but they leave room for the next one's first word."""
    if sum(line in body_text.lines for line in block) <= len(block) / 2:
        return False
    rows, right = [*map(merged, rows_of(block))], box_of(block).right
    short = sum(a.box.right + a.size + b.words[0].box.width < right for a, b in pairwise(rows))
    return short < MOST_SHORT * len(rows)


def _are_cells(
    block: list[Line],
    table: list[Line],
    body_text: BodyText,
    size: float,
    is_wanted: bool,
    ruled: bool,
) -> bool:
    """Whether a column of words is the table's, and not the page's next column."""
    level = _level(block, table, LEVEL * size)
    is_beside = _share_level(table, block, NEARLY_LEVEL * size) > MOST
    starts = sum(not starts_mid_sentence(line.text) for line in level)
    floor = max(line.box.bottom for line in block)
    entries = [line for line in table if line.box.y < floor]  # the totals have labels of their own
    if len(level) > 2 and min(starts, len(entries)) >= len(level):
        is_beside = is_beside or _share_level(entries, block, LEVEL * size) > NEARLY_ALL
    if not _is_running(block, body_text):
        if len(level) > MOST * len(block) or _share_level(table, block, LEVEL * size) > MOST:
            return True
        return (is_wanted and is_beside) or (ruled and (is_beside or bool(level)))
    # Wrapped cells read like running text, but each starts or ends in line with its amounts.
    below = dict(pairwise(sorted(block, key=lambda line: line.box.y)))
    ends = sum(x not in below or not starts_mid_sentence(below[x].text) for x in level)
    are_entries = is_beside and max(starts, ends) > MOST * len(level)
    return (are_entries and (is_wanted or len(level) > 2)) or (ruled and is_wanted)
