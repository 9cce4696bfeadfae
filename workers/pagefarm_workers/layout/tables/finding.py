"""Finds the tables of a page before it is cut into columns, and then those that a column has left.

A table starts as a seed: an area that rules mark out, amounts that stand one below another, or a
row with wide gaps. It is widened to its labels and grown to its header and totals.
"""

from pagefarm_workers.layout.elements import Table
from pagefarm_workers.layout.prose import Prose
from pagefarm_workers.layout.tables.cores import stacks_of_amounts, widened
from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.grid import Grid, build_grid
from pagefarm_workers.layout.tables.growth import Growth
from pagefarm_workers.layout.tables.headed import headers, is_headed_table
from pagefarm_workers.layout.tables.look_alikes import Drawings, is_aligned, is_other_text
from pagefarm_workers.layout.tables.phrases import box_of, phrases_of
from pagefarm_workers.layout.tables.ruled import (
    is_closed,
    ruled_regions,
)
from pagefarm_workers.layout.tables.sides import side_by_side
from pagefarm_workers.layout.tables.subdividing import subdivided
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, rows_of
from pagefarm_workers.page.model import Page

FEWEST_LINES = 3


def find_tables(lines: list[Line], page: Page, prose: Prose) -> tuple[list[Table], list[Line]]:
    """The page's tables, and the lines that are in none."""
    finder = _Finder(lines, page, prose)
    for region in ruled_regions(lines, page.rules, prose):
        finder.try_ruled(region)
    for stack in stacks_of_amounts(finder.rest(), prose.size):
        finder.try_stack(stack)
    for header, lane in headers(lines, finder.free, page.rules, prose):
        finder.try_header(header, lane)
    return finder.tables, finder.rest()


class _Finder:
    def __init__(self, lines: list[Line], page: Page, prose: Prose) -> None:
        self._lines, self._rules, self._prose = lines, page.rules, prose
        self._drawings = Drawings(page, prose)
        self._tried: set[Line] = set()
        self._headed: set[Line] = set()
        """The lines that growth from amounts, and from a header, has already reached."""
        self.free = FreeLines(lines)
        self.tables: list[Table] = []

    def rest(self) -> list[Line]:
        return [line for line in self._lines if line not in self.free.taken]

    def try_ruled(self, region: Box) -> None:
        inside, size = self.free.held_by(region), self._prose.size
        if not inside or self.free.has_taken(region):
            return
        if self._drawings.is_drawing(region, inside):
            self._tried.update(inside if self._prose.is_exact else ())
            return
        closed = is_closed(region, self._rules, size)
        for part in [region] if closed else subdivided(region, inside, self._prose):
            if self.free.held_by(part) and not self.free.has_taken(part):
                box = union([part, self._grown(part, part, is_ruled=True, closed=closed)])
                self._keep(box, self.free.held_by(box))

    def try_stack(self, stack: list[Line]) -> None:
        stack = [x for x in stack if x not in self.free.taken and x not in self._tried]
        while stack:
            lane = widened(box_of(stack), self.free, self._rules, self._prose, False)
            middle = stack[len(stack) // 2].box
            seed = lane._replace(top=middle.top, bottom=middle.bottom)
            box = self._grown(seed, lane, is_ruled=False, closed=False)
            self._keep_if_aligned(box)
            stack = [line for line in stack if not box.top <= line.box.y <= box.bottom]

    def try_header(self, header: list[Line], lane: Box) -> None:
        if self._headed.issuperset(header):
            return
        box = Growth(header, lane, self.free, self._rules).grown()
        inside = self.free.held_by(box)
        self._headed.update(inside)
        if len(inside) < 2 * len(header) or self.free.has_taken(box):
            return
        if len(side_by_side(inside, self._rules)) > 1 or self._drawings.is_drawing(
            box, inside, is_ruled=False
        ):
            return
        grid = build_grid(inside, box, self._rules)
        if is_headed_table(grid, header, self._prose.size):
            self._keep(box, inside, grid)

    def _grown(self, seed: Box, lane: Box, is_ruled: bool, closed: bool) -> Box:
        """More rows may show more columns, so it is widened and grown once more."""
        if is_ruled and not closed:
            seed = lane = widened(seed, self.free, self._rules, self._prose, is_ruled)
        box = Growth(self.free.held_by(seed), lane, self.free, self._rules).grown(closed)
        if closed or box.height <= seed.height:
            return box
        box = box._replace(left=min(box.left, lane.left), right=max(box.right, lane.right))
        wider = widened(box, self.free, self._rules, self._prose, is_ruled)
        if wider.width <= box.width:
            return box
        return Growth(self.free.held_by(wider), wider, self.free, self._rules).grown()

    def _keep_if_aligned(self, box: Box) -> None:
        inside = self.free.held_by(box)
        self._tried.update(inside)
        if len(inside) < FEWEST_LINES or self.free.has_taken(box):
            return
        for part in side_by_side(inside, self._rules):
            rows, place = [phrases_of(row, self._rules) for row in rows_of(part)], box_of(part)
            is_table = is_aligned(rows, self._prose) and not is_other_text(rows, self._prose)
            if is_table and not self._drawings.is_drawing(place, part, is_ruled=False):
                self._keep(place, part)

    def _keep(self, box: Box, inside: list[Line], grid: Grid | None = None) -> None:
        grid = grid or build_grid(inside, box, self._rules)
        if grid.full_rows >= 2 or (grid.full_rows and len(grid.rows) > 2):
            self.tables.append(grid.table(box))
            self.free.taken.update(inside)
