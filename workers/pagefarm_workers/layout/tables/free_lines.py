"""The lines that are in no table yet, to be walked row by row."""

from bisect import bisect, bisect_left
from collections.abc import Iterator

from pagefarm_workers.layout.tables.phrases import Row, phrases_of
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Rules

SAME_ROW = 0.45  # ems between the middles of two lines
FURTHEST_ROW = 7  # ems from one row to the next


class FreeLines:
    """The lines of a page or a column from top to bottom, and which of them are in a table."""

    def __init__(self, lines: list[Line], rules: Rules) -> None:
        self.rules = rules
        self._lines = sorted(lines, key=lambda line: line.box.y)
        self._levels = [line.box.y for line in self._lines]
        self._phrases: dict[tuple[Line, ...], Row] = {}
        self.taken: set[Line] = set()
        self.barred: set[Line] = set()
        """Lines that no table may grow over."""

    def phrases(self, row: Row) -> Row:
        """Each step of a table's growth looks at the same rows again."""
        key = tuple(row)
        if key not in self._phrases:
            self._phrases[key] = phrases_of(row, self.rules)
        return self._phrases[key]

    def level_with(self, box: Box) -> list[Line]:
        found = self._lines[bisect_left(self._levels, box.top) : bisect(self._levels, box.bottom)]
        return [line for line in found if line not in self.taken]

    def held_by(self, box: Box) -> list[Line]:
        return [line for line in self.level_with(box) if box.left <= line.box.x <= box.right]

    def has_taken(self, box: Box) -> bool:
        """Whether a line of another table lies in the box."""
        found = self._lines[bisect_left(self._levels, box.top) : bisect(self._levels, box.bottom)]
        return any(line in self.taken and box.holds(line.box) for line in found)

    def is_blank_between(self, one: Box, other: Box) -> bool:
        gap = one._replace(top=min(one.bottom, other.bottom), bottom=max(one.top, other.top))
        return not self.held_by(gap) and not self.has_taken(gap)

    def rows_from(self, y: float, step: int, lane: Box, size: float) -> Iterator[Row]:
        """The rows that reach into the lane, below `y` or above it, as far as another table."""
        row: Row = []
        first = bisect(self._levels, y) if step > 0 else bisect_left(self._levels, y) - 1
        for number in range(first, len(self._lines) if step > 0 else -1, step):
            line = self._lines[number]
            if row and abs(line.box.y - y) > SAME_ROW * size:
                yield sorted(row, key=lambda line: line.box.left)
                row = []
            if abs(line.box.y - y) > FURTHEST_ROW * size:
                return
            if line.box.shared_width(lane) > 0 and not line.vertical and not is_speck(line):
                if line in self.taken or line in self.barred:
                    return
                y = y if row else line.box.y
                row.append(line)
        if row:
            yield sorted(row, key=lambda line: line.box.left)


def is_speck(line: Line) -> bool:
    return line.undetected and line.text in "-•.,'"
