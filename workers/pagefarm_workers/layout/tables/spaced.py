"""Finds the tables of words in a column, which only the gaps in their rows mark out."""

from itertools import filterfalse

from pagefarm_workers.layout.body_text import BodyText
from pagefarm_workers.layout.elements import Table
from pagefarm_workers.layout.forms import is_form
from pagefarm_workers.layout.tables.free_lines import FreeLines, is_speck
from pagefarm_workers.layout.tables.grid.building import build_grid
from pagefarm_workers.layout.tables.phrases import Row, box_of, phrases_of
from pagefarm_workers.layout.tables.regions.growth import grown
from pagefarm_workers.layout.tables.regions.look_alikes import (
    FIELD_REACH,
    has_cell_gaps,
    is_aligned,
)
from pagefarm_workers.layout.tables.regions.sides import side_by_side
from pagefarm_workers.page.geometry import runs
from pagefarm_workers.page.lines import Line, merged, rows_of
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import LEADER

UNLIKE_SIZES = 1.33  # the ratio of two lines' type sizes
FAR_APART = 4  # ems between two such lines that are not one


def extract_spaced_tables(
    lines: list[Line], rules: Rules, body_text: BodyText
) -> list[Line | Table]:
    """The column from top to bottom: its tables, and one line for each other row."""
    rows = rows_of(lines)
    seeds = [row for row in rows if _may_have_cells(row) and has_cell_gaps(phrases_of(row, rules))]
    if len(seeds) < 2:
        return [*_plain(rows)]
    free, lane = FreeLines(lines, rules), box_of(lines)
    found: dict[Line, list[Line | Table]] = {}
    reached = float("-inf")
    for seed in seeds:
        if seed[0] in free.taken or seed[0].box.y < reached:
            continue
        box = grown(seed, lane, free)
        inside, reached = free.level_with(box), box.bottom
        parts = side_by_side(inside, free)
        tables = [_table(part, free, body_text) for part in parts]
        if any(tables) or len(parts) > 1:
            free.taken.update(inside)
            found[seed[0]] = [
                item
                for table, part in zip(tables, parts, strict=True)
                for item in ([table] if table else _plain(rows_of(part)))
            ]
    items: list[Line | Table] = []
    for row in rows:
        items += found.get(row[0], [])
        items += _plain([[line for line in row if line not in free.taken]])
    return items


def _may_have_cells(row: Row) -> bool:
    return len(row) > 1 or bool(LEADER.search(row[0].text))


def _table(lines: list[Line], free: FreeLines, body_text: BodyText) -> Table | None:
    if not is_aligned([*map(free.phrases, rows_of(lines))], body_text):
        return None
    box, reach = box_of(lines), FIELD_REACH * body_text.size
    grid = build_grid(lines, box, free)
    is_table = grid.full_rows >= 2 and not is_form(
        box.grown(reach, reach), lines, free.rules, body_text.size
    )
    return grid.table(box) if is_table else None


def _plain(rows: list[Row]) -> list[Line]:
    """Joins each row outside a table into lines, less the specks that the detector passed over."""
    lines: list[Line] = []
    for row in rows:
        if len(row) == 1 and not row[0].undetected:
            lines += row
        else:
            parts = runs(filterfalse(is_speck, row), _are_one_line)
            lines += (merged(part) for part in parts if not all(x.undetected for x in part))
    return lines


def _are_one_line(one: Line, other: Line) -> bool:
    small, large = sorted((one.size, other.size))
    return large < UNLIKE_SIZES * small or other.box.left - one.box.right < FAR_APART * large
