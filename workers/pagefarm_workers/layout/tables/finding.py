"""Finds the tables of a page before it is cut into columns.

A table starts as a seed: an area that rules mark out, amounts that stand one below another, or a
header. It is widened to its labels, and grown to its header and totals. What has none of these is
left to `spaced`, which looks at one column at a time.
"""

from pagefarm_workers.layout.body_text import BodyText
from pagefarm_workers.layout.elements import Table
from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.grid.building import Grid, build_grid
from pagefarm_workers.layout.tables.phrases import Row, box_of
from pagefarm_workers.layout.tables.regions.cores import stacks_of_amounts, widened
from pagefarm_workers.layout.tables.regions.growth import grown
from pagefarm_workers.layout.tables.regions.headed import headers, is_headed_table
from pagefarm_workers.layout.tables.regions.look_alikes import (
    Drawings,
    is_aligned,
    is_contents,
    is_other_text,
    is_pseudocode,
    is_statement,
)
from pagefarm_workers.layout.tables.regions.ruled import is_closed, ruled_regions
from pagefarm_workers.layout.tables.regions.sides import side_by_side
from pagefarm_workers.layout.tables.regions.subdividing import subdivided
from pagefarm_workers.layout.text.listings import is_code
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, rows_of
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.wording import starts_mid_sentence

CORE_ROWS = 24  # are enough to show a table's width
FEWEST_LINES = 3
HEADER_GAP = 2.5  # ems
SAME_SIDE, TOUCHING = 1, 0.8  # ems between the sides, and the ends, of two parts of one table


def find_tables(
    lines: list[Line], margins: set[Line], page: Page, body_text: BodyText
) -> tuple[list[Table], set[Line]]:
    """The page's tables and their lines. Only rules can put one of `margins` in a table."""
    finder = _Finder(lines, page, body_text)
    finder.free.barred = margins
    for region in ruled_regions(lines, page.rules, body_text):
        finder.try_ruled(region)
    rest = [line for line in lines if line not in finder.free.taken and line not in margins]
    for stack in stacks_of_amounts(rest, body_text.size):
        for start in range(0, len(stack), CORE_ROWS):
            finder.try_stack(stack[start : start + CORE_ROWS])
    for header, lane in headers(rest, finder.free, body_text):
        finder.try_header(header, lane)
    return finder.tables, finder.free.taken


class _Finder:
    def __init__(self, lines: list[Line], page: Page, body_text: BodyText) -> None:
        self._body_text, self._drawings = body_text, Drawings(page, body_text)
        # The lines that growth has already reached in vain, so that no row is tried many times.
        self._from_amounts: set[Line] = set()
        self._from_headers: set[Line] = set()
        self.free = FreeLines(lines, page.rules)
        self.tables: list[Table] = []
        self._parts: dict[Table, tuple[list[Line], Grid]] = {}

    def try_ruled(self, region: Box) -> None:
        free, body_text = self.free, self._body_text
        inside = free.held_by(region)
        if not inside or free.has_taken(region):
            return
        if self._drawings.is_drawing(region, inside, is_ruled=True) or is_pseudocode(inside):
            return
        if is_closed(region, free.rules, body_text.size):
            self._keep(union([region, grown(inside, region, free, is_closed=True)]))
            return
        for part in subdivided(region, inside, body_text):
            if free.held_by(part) and not free.has_taken(part):
                lane = widened(part, free, body_text, is_ruled=True)
                self._keep(union([part, self._grown(lane, lane, is_ruled=True)]))

    def try_stack(self, stack: list[Line]) -> None:
        while stack := [
            x for x in stack if x not in self.free.taken and x not in self._from_amounts
        ]:
            lane = widened(box_of(stack), self.free, self._body_text, is_ruled=False)
            middle = stack[len(stack) // 2].box
            seed = lane._replace(top=middle.top, bottom=middle.bottom)
            box = self._grown(seed, lane, is_ruled=False)
            inside = self.free.held_by(box)
            self._from_amounts.update(inside)
            stack = [line for line in stack if not box.top <= line.box.y <= box.bottom]
            if len(inside) >= FEWEST_LINES and not self.free.has_taken(box):
                for part in side_by_side(inside, self.free):
                    self._keep_if_aligned(part)

    def try_header(self, header: Row, lane: Box) -> None:
        if self._from_headers.issuperset(header):
            return
        box = grown(header, lane, self.free)
        inside = self.free.held_by(box)
        self._from_headers.update(inside)
        if len(inside) < 2 * len(header) or self.free.has_taken(box):
            return
        if len(side_by_side(inside, self.free)) > 1 or is_pseudocode(inside) or is_contents(inside):
            return
        if is_code(rows_of(inside)):
            return
        grid = build_grid(inside, box, self.free)
        is_table = is_headed_table(grid, header, self._body_text.size)
        if is_table and not self._drawings.is_drawing(box, inside, is_ruled=False):
            self._add(grid, box, inside)

    def _grown(self, seed: Box, lane: Box, is_ruled: bool) -> Box:
        """More rows may show more columns, so it is widened and grown once more."""
        box = grown(self.free.held_by(seed), lane, self.free)
        box = union([box, lane._replace(top=box.top, bottom=box.bottom)])
        wider = (
            widened(box, self.free, self._body_text, is_ruled) if box.height > seed.height else box
        )
        return grown(self.free.held_by(wider), wider, self.free) if wider != box else box

    def _keep_if_aligned(self, lines: list[Line]) -> None:
        rows, box = [*map(self.free.phrases, rows_of(lines))], box_of(lines)
        if is_other_text(rows, self._body_text) or not is_aligned(rows, self._body_text):
            return
        if is_contents(lines) or self._is_amid_prose(rows):
            return
        if is_statement(rows) or not self._drawings.is_drawing(box, lines, is_ruled=False):
            self._add(build_grid(lines, box, self.free), box, lines)

    def _is_amid_prose(self, rows: list[Row]) -> bool:
        """A chart's numbers may stand level with some lines of the next column's paragraph."""
        running, first = self._body_text.lines, rows[0][0]
        if first not in running or not starts_mid_sentence(first.text):
            return False
        above = first.box.moved(0, -self._body_text.leading * first.size)
        return any(x in running and x.box.shared_area(above) for x in self.free.level_with(above))

    def _keep(self, box: Box) -> None:
        inside = self.free.held_by(box)
        self._add(build_grid(inside, box, self.free), box, inside)

    def _add(self, grid: Grid, box: Box, lines: list[Line]) -> None:
        other = self._other_part(box, grid) if grid.full_rows else None
        if grid.is_table or other:
            self.free.taken.update(lines)
            while other:
                self.tables.remove(other)
                box, lines = union([other.box, box]), self._parts[other][0] + lines
                grid = build_grid(lines, box, self.free)
                other = self._other_part(box, grid)
            self.tables.append(table := grid.table(box))
            self._parts[table] = lines, grid

    def _other_part(self, box: Box, grid: Grid) -> Table | None:
        """A table without a header goes on from one as wide that ends right above it.

        A header alone may stand further off, as one does that is printed on each page.
        """
        size = self._body_text.size
        for table in self.tables:
            other, (_, other_grid) = table.box, self._parts[table]
            upper, lower = (other_grid, grid) if other.y < box.y else (grid, other_grid)
            offset = max(abs(other.left - box.left), abs(other.right - box.right))
            gap = -box.shared_height(other) / size
            is_next = other.y < box.y and abs(gap) < TOUCHING and grid.full_rows >= 2
            is_header = 0 <= gap < HEADER_GAP and upper.may_head(lower)
            is_next |= is_header and self.free.is_blank_between(box, other)
            if is_next and offset < SAME_SIDE * size and not lower.has_headings:
                return table
        return None
