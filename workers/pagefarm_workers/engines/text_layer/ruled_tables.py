"""Finds two kinds of table that the analyser often misses, mostly when their cells hold prose.

A grid has rules between its rows and columns. An open table has only a rule above and below its
header, and its columns show as gaps that run down through all its lines.
"""

import html
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from pagefarm_workers.engines.geometry import Box, union
from pagefarm_workers.engines.text_layer.direction import is_right_to_left
from pagefarm_workers.engines.text_layer.ink import Glyph, PageInk
from pagefarm_workers.engines.text_layer.lines import Line, running_text, set_lines

_NEAR = 3  # points
_MOST_RULES = 400  # more than that is a drawing


@dataclass(frozen=True)
class Table:
    box: Box
    rows: list[list[tuple[str, int]]]
    """Each cell's text, and how many columns it spans."""

    def html(self) -> str:
        backwards = is_right_to_left("".join(text for row in self.rows for text, _ in row))
        rows = (
            "".join(_cell(*cell) for cell in (reversed(row) if backwards else row))
            for row in self.rows
        )
        return f"<table><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"


def find_tables(ink: PageInk, settled: list[Box]) -> list[Table]:
    """Leaves alone the areas in `settled`, which are well read already."""
    if len(ink.rules) > _MOST_RULES:
        return []
    uprights = [rule for rule in ink.rules if rule.height > rule.width]
    taken = [*settled]
    tables = []

    def is_free(area: Box) -> bool:
        is_upright = not any(area.holds(line) for line in ink.turned_lines)
        return is_upright and all(area.share_in(box) < 0.2 for box in taken)

    for stack in _stacks(ink):
        bands = [Box(a.left, a.y, a.right, b.y) for a, b in pairwise(stack) if b.y - a.y > _NEAR]
        found = [_grid(ink, run, uprights) for run in _gridded_runs(bands, uprights, is_free)]
        for table in filter(None, found):
            tables.append(table)
            taken.append(table.box)
        for number, header in enumerate(bands):
            is_open = is_free(header) and not _walls(header, uprights)
            found_open = _open_table(ink, header, bands[number + 1 :]) if is_open else None
            if found_open and is_free(found_open.box):
                tables.append(found_open)
                taken.append(found_open.box)
    return tables


def _cell(text: str, span: int) -> str:
    opening = f'<td colspan="{span}">' if span > 1 else "<td>"
    return f"{opening}{html.escape(text, quote=False)}</td>"


def _stacks(ink: PageInk) -> list[list[Box]]:
    """Level rules that start and end alike, from the top down."""
    stacks: list[list[Box]] = []
    for rule in sorted(ink.rules, key=lambda rule: rule.y):
        if rule.width > max(0.25 * ink.width, rule.height):
            for stack in stacks:
                if max(abs(rule.left - stack[0].left), abs(rule.right - stack[0].right)) < _NEAR:
                    stack.append(rule)
                    break
            else:
                stacks.append([rule])
    return stacks


def _walls(band: Box, uprights: list[Box]) -> list[float]:
    """Where upright rules run through the whole height of a band."""
    crossing = (
        r.x for r in uprights if r.top < band.top + _NEAR and r.bottom > band.bottom - _NEAR
    )
    return _distinct([x for x in crossing if band.left - _NEAR < x < band.right + _NEAR])


def _distinct(positions: list[float]) -> list[float]:
    distinct: list[float] = []
    for position in sorted(positions):
        if not distinct or position - distinct[-1] > _NEAR:
            distinct.append(position)
    return distinct


def _gridded_runs(
    bands: list[Box], uprights: list[Box], is_free: Callable[[Box], bool]
) -> Iterator[list[Box]]:
    for is_walled, group in groupby(bands, key=lambda band: bool(_walls(band, uprights))):
        run = list(group)
        if is_walled and is_free(union(run)):
            yield run


def _grid(ink: PageInk, bands: list[Box], uprights: list[Box]) -> Table | None:
    box = union(bands)
    if not _is_whole_grid(bands, ink.rules, uprights):
        return None
    walls = [_distinct([box.left, *_walls(band, uprights), box.right]) for band in bands]
    columns = _distinct([x for row in walls for x in row])
    rows = []
    for band, edges in zip(bands, walls, strict=True):
        starts = [bisect(columns, x) for x in edges]
        spans = [end - start for start, end in pairwise(starts)]
        rows.append(list(zip(_cell_texts(ink.glyphs_in(band), edges[1:-1]), spans, strict=True)))
    filled = sum(bool(text) for row in rows for text, _ in row)
    is_form = sum(len(row) == 1 for row in rows) > 0.3 * len(rows)
    is_table = not is_form and filled >= max(3, 0.3 * sum(map(len, rows)))
    return Table(box, rows) if is_table else None


def _is_whole_grid(bands: list[Box], rules: list[Box], uprights: list[Box]) -> bool:
    """Not if a wall runs on to further rows, or a short rule shows that cells span rows."""
    box = union(bands)
    floors = [y for band in bands for y in (band.top, band.bottom)]
    for rule in rules:
        if not box.left + _NEAR < rule.x < box.right - _NEAR:
            continue
        if any(rule.top + 2 * _NEAR < y < rule.bottom - 2 * _NEAR for y in (box.top, box.bottom)):
            return False
        is_between_rows = box.holds(rule) and all(abs(rule.y - y) > _NEAR for y in floors)
        if is_between_rows and len(_walls(rule, uprights)) > 1:
            return False
    return True


def _cell_texts(glyphs: list[Glyph], cuts: list[float]) -> list[str]:
    cells: list[list[Glyph]] = [[] for _ in range(len(cuts) + 1)]
    for glyph in glyphs:
        cells[bisect(cuts, glyph.box.x)].append(glyph)
    return [running_text(set_lines(cell)) for cell in cells]


def _open_table(ink: PageInk, header: Box, later: list[Box]) -> Table | None:
    if header.height > 0.07 * ink.height or header.top < 0.06 * ink.height:
        return None
    titles = set_lines(ink.glyphs_in(header))
    widest = max((line.phrases() for line in titles), key=len, default=[])
    gutters = [[(left.right, right.left)] for left, right in pairwise(widest)]
    if not gutters or not all(_narrow(gutters, line) for line in titles):
        return None
    body = set_lines(ink.glyphs_in(header._replace(top=header.bottom, bottom=ink.height)))
    rules = [band.bottom for band in later]
    lines: list[Line] = []
    for line in body:
        above = lines[-1].box.bottom if lines else header.bottom
        is_ruled_off = any(above - _NEAR < y < line.box.y for y in rules)
        if line.box.top - above > (1.0 if is_ruled_off else 1.6) * line.size:
            break
        if (is_ruled_off and len(line.phrases()) < 2) or not _narrow(gutters, line):
            break
        lines.append(line)
    cuts = [sum(max(gaps, key=lambda gap: gap[1] - gap[0])) / 2 for gaps in gutters]
    narrowest = min(end - start for start, end in pairwise([header.left, *cuts, header.right]))
    if not lines or narrowest > 0.36 * header.width - 0.1 * header.width * (len(cuts) > 1):
        return None  # columns of prose under a running header
    rows = [
        _cell_texts([glyph for line in row for glyph in line.glyphs], cuts)
        for row in [titles, *_rows(lines, cuts)]
    ]
    if sum(sum(map(bool, row)) > 1 for row in rows[1:]) < 0.6 * len(rows[1:]):
        return None
    box = header._replace(bottom=lines[-1].box.bottom)
    return Table(box, [[(text, 1) for text in row] for row in rows])


def _narrow(gutters: list[list[tuple[float, float]]], line: Line) -> bool:
    """Takes the line's ink out of the gaps between columns, unless that would close one."""
    narrowed = gutters
    for phrase in line.phrases():
        narrowed = [
            [
                (start, end)
                for left, right in gaps
                for start, end in (
                    (left, min(right, phrase.left)),
                    (max(left, phrase.right), right),
                )
                if end - start > 0.4 * line.size
            ]
            for gaps in narrowed
        ]
    if all(narrowed):
        gutters[:] = narrowed
    return all(narrowed)


def _rows(lines: list[Line], cuts: list[float]) -> list[list[Line]]:
    """A row starts where the spacing widens; if that is even, at each entry of the first column."""
    steps = [below.baseline - above.baseline for above, below in pairwise(lines)]
    wide = 1.2 * max(min(steps, default=0), 0.85 * lines[0].size)
    is_spaced = bool(steps) and min(steps) < wide < max(steps)
    rows = [[lines[0]]]
    for line, step in zip(lines[1:], steps, strict=True):
        is_full = len({bisect(cuts, phrase.x) for phrase in line.phrases()}) > len(cuts) > 1
        if (step > wide or is_full) if is_spaced else line.box.left < cuts[0]:
            rows.append([])
        rows[-1].append(line)
    return rows
