"""Finds the areas in which rules mark out cells."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, pairwise, product

from pagefarm_workers.layout.body_text import BodyText, is_wordy
from pagefarm_workers.layout.tables.phrases import crossing_xs
from pagefarm_workers.layout.tables.regions.cores import blocks_of
from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, rows_of
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import CAPTION, is_number

# In ems.
SHORTEST_RULE = 5
SAME_END = 1.5  # between the ends of two rules of one length
OVERHANG = 2  # of a line beyond its band
ONE_LINE = 2.5  # the height of a band that holds no more
WIDEST_BLANK = 5  # within a band
LOWEST_FRAME = 3.5  # a lower one may be the shading of one row
PAGE_FRAME = 20  # a higher band may be the frame of a page

UNBROKEN, TALL_RULE = 0.9, 0.6  # of the height of a region, and of a band
GRID_ROWS = 4  # at least
FEW_HEADINGS = 3  # lines
COLUMN_LINES, COLUMN_LINES_IN_GRID = 6, 15  # of running text, that make a column of the page
FULL_LINE = 5  # words
WIDER = 1.5  # times the usual line of those columns


class _Band(Enum):
    """What lies between two rules of the same length."""

    BORDERED = auto()
    """Cells with vertical rules between them."""
    SPACED = auto()
    """Cells with only gaps between them."""
    FRAMED = auto()
    """One wide cell."""
    PLAIN = auto()
    """A line or nothing, which may lie inside a table but doesn't make one."""
    OTHER = auto()


def ruled_regions(lines: list[Line], rules: Rules, body_text: BodyText) -> list[Box]:
    """The areas between rules of one length that hold cells, the fullest first."""
    groups = _same_length(rules.horizontal, body_text.size)
    if not groups:
        return []
    index = BoxIndex(sorted(lines, key=lambda line: line.box.y))
    regions = [
        region
        for siblings in groups
        for region in _regions(_bands(siblings, rules, body_text.size), index, rules, body_text)
    ]
    regions.sort(key=lambda box: (-len(index.held_by(box)), box.area))
    # Rules of one length may mark out only a piece of a grid, or pieces of two.
    for grid in sorted(_grids(rules, body_text.size), key=lambda box: box.area):
        whole = [x for x in regions if grid.share_in(x) > UNBROKEN]
        regions = (whole or [grid]) + [x for x in regions if not grid.shared_area(x)]
    return regions


def is_closed(region: Box, rules: Rules, size: float) -> bool:
    """Whether unbroken rules run down both sides of the region."""
    verticals = rules.vertical_at(region.grown(size, 0))
    xs = [v.x for v in verticals if v.shared_height(region) > UNBROKEN * region.height]
    is_framed = bool(xs) and min(xs) < region.left + size and max(xs) > region.right - size
    return is_framed and region.height > LOWEST_FRAME * size


def _grids(rules: Rules, size: float) -> Iterator[Box]:
    """The areas that several vertical rules of one length divide, with many rules across them."""
    for siblings in _same_length([rule.transposed() for rule in rules.vertical], size):
        box = union(siblings).transposed()
        found = rules.horizontal_at(box.grown(0, size / 2))
        across = [rule for rule in found if rule.shared_width(box) > UNBROKEN * box.width]
        heights = [b.y - a.y for a, b in pairwise(across)]
        is_dense = len(heights) >= GRID_ROWS and max(heights) < PAGE_FRAME * size
        if len(siblings) > 2 and is_dense and sum(heights) > UNBROKEN * box.height:
            yield union([box, *across])


def _same_length(rules: list[Box], size: float) -> list[list[Box]]:
    """Each rule joins the first group whose last rule has about the same ends."""
    groups: list[list[Box]] = []
    slack = SAME_END * size
    by_ends: dict[tuple[int, ...], set[int]] = defaultdict(set)

    def ends(rule: Box) -> tuple[int, int]:
        return int(rule.left // max(slack, 1)), int(rule.right // max(slack, 1))

    def fits(rule: Box, last: Box) -> bool:
        return max(abs(rule.left - last.left), abs(rule.right - last.right)) < slack

    for rule in (rule for rule in rules if rule.width > SHORTEST_RULE * size):
        around = product(*(range(end - 1, end + 2) for end in ends(rule)))
        near = (n for key in around for n in by_ends.get(key, ()) if fits(rule, groups[n][-1]))
        if (number := min(near, default=len(groups))) == len(groups):
            groups.append([])
        else:
            by_ends[ends(groups[number][-1])].remove(number)
        groups[number].append(rule)
        by_ends[ends(rule)].add(number)
    return groups


def _bands(siblings: list[Box], rules: Rules, size: float) -> list[Box]:
    """The areas between neighbouring rules, and beyond the outer ones as far as verticals go."""
    whole = union(siblings)
    ys = [rule.y for rule in siblings]

    def crossing(rule: Box) -> list[Box]:
        """The verticals that touch the rule. Inner ones count twice; an outer may be a frame."""
        found = rules.vertical_at(rule.grown(size / 2, size / 4))
        return found + [v for v in found if rule.left + size < v.x < rule.right - size]

    above = sorted(v.top for v in crossing(siblings[0]))
    below = sorted(v.bottom for v in crossing(siblings[-1]))
    if len(above) > 1 and above[1] < ys[0] - size / 2:
        ys.insert(0, above[1])
    if len(below) > 1 and below[-2] > ys[-1] + size / 2:
        ys.append(below[-2])
    return [whole._replace(top=top, bottom=bottom) for top, bottom in pairwise(ys)]


def _regions(
    bands: list[Box], lines: BoxIndex[Line], rules: Rules, body_text: BodyText
) -> list[Box]:
    kinds = [_kind(band, lines.held_by(band), rules, body_text) for band in bands]
    if kinds.count(_Band.BORDERED) > kinds.count(_Band.SPACED):
        # Where tables have vertical rules, a band with none lies between two tables, unless it is
        # a heading, or a row that stripes leave unshaded.
        start = kinds.index(_Band.BORDERED)
        for n, (kind, band) in enumerate(zip(kinds, bands, strict=True)):
            held = lines.held_by(band)
            is_heading = (
                body_text.is_exact
                and n < start
                and (kind is _Band.PLAIN or len(held) > FEW_HEADINGS)
            )
            is_open = kind in (_Band.SPACED, _Band.PLAIN) and band.height > body_text.size
            is_stripe = (
                body_text.is_exact and n > start and _has_columns_of(bands[n - 1], held, rules)
            )
            if is_open and not is_heading and not is_stripe:
                kinds[n] = _Band.OTHER
    regions = []
    for _, group in groupby(zip(kinds, bands, strict=True), lambda pair: pair[0] is _Band.OTHER):
        run = list(group)
        solid = [index for index, (kind, _) in enumerate(run) if kind is not _Band.PLAIN]
        found = [kind for kind, _ in run]
        if _Band.BORDERED in found or found.count(_Band.SPACED) >= 2:
            regions.append(union(band for _, band in run[solid[0] : solid[-1] + 1]))
    return regions


def _has_columns_of(above: Box, lines: list[Line], rules: Rules) -> bool:
    """Whether the lines fill most of the columns of the band above, and cross no border."""
    xs = sorted(crossing_xs(rules.vertical_at(above), above.y))
    places = {
        (bisect(xs, x.box.left + x.size / 4), bisect(xs, x.box.right - x.size / 4)) for x in lines
    }
    return len(places) > max(1, len(xs) // 2) and all(first == last for first, last in places)


def _is_row_of_numbers(lines: list[Line]) -> bool:
    return sum(is_number(line.text) for line in lines) > len(lines) / 2 > 1


def _kind(band: Box, inside: list[Line], rules: Rules, body_text: BodyText) -> _Band:
    size = body_text.size
    if any(line.box.shared_width(band) < line.box.width - OVERHANG * size for line in inside):
        return _Band.OTHER
    near = rules.vertical_at(band.grown(size, 0))
    verticals = [v for v in near if v.shared_height(band) > TALL_RULE * band.height]
    inner = [v.x for v in verticals if band.left + size < v.x < band.right - size]
    if (
        band.height > PAGE_FRAME * size
    ):  # a page's frame may set off a margin, which is no column of cells
        xs = [line.box.x for line in inside if not line.vertical]
        inner = [x for x in inner if len(inner) > 1 or (xs and min(xs) < x < max(xs))]
    has_border = bool(inner)
    if _is_page_of_columns([line for line in inside if line in body_text.lines], has_border, size):
        return _Band.OTHER
    if has_border:
        return _Band.BORDERED
    rows = rows_of(inside)
    if any(CAPTION.match(row[0].text) and len(row) < 3 for row in rows):
        return _Band.OTHER
    if any(abs(v.x - band.left) < size for v in verticals) and not _is_row_of_numbers(inside):
        return _Band.FRAMED if len(rows) <= 2 else _Band.OTHER
    gapped = sum(any(b.box.left - a.box.right > size for a, b in pairwise(row)) for row in rows)
    if gapped and (gapped >= len(rows) / 2 or len(blocks_of(inside, size)) > 1):
        blank = max(
            b - a for a, b in pairwise([band.top, *(r[0].box.y for r in rows), band.bottom])
        )
        return _Band.SPACED if blank < WIDEST_BLANK * size else _Band.OTHER
    return _Band.PLAIN if len(rows) <= 1 and band.height < ONE_LINE * size else _Band.OTHER


def _is_page_of_columns(running: list[Line], has_border: bool, size: float) -> bool:
    least = COLUMN_LINES_IN_GRID if has_border else COLUMN_LINES
    widths = sorted(line.box.width for line in running if is_wordy(line, FULL_LINE))
    widest = WIDER * widths[len(widths) // 3] if widths else math.inf
    narrow = [line for line in running if line.box.width < widest]  # less a wide caption
    return sum(len(stack) >= least for stack in blocks_of(narrow, size)) > 1
