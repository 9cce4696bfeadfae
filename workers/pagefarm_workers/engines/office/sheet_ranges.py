"""Cuts down ranges such as `A6:Z1048576`, for each of whose cells openpyxl would make an object."""

import re
from typing import NamedTuple

from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from pagefarm_core.office.package import Attributes, Package

_RANGE = re.compile(
    rb"""<(?:\w+:)?(mergeCell|hyperlink)\s(?:[^<]*?\s)?ref\s*=\s*["']([\w$]+:[\w$]+)["']"""
    rb"""(?:[^<>"']|"[^"]*"|'[^']*')*?(?:/>|>\s*</(?:\w+:)?\1\s*>)"""
)
_SPARE_CELLS = 20_000  # the empty cells that all of a sheet's ranges may cover
_LAST_COLUMN, _LAST_ROW = 16_384, 1_048_576


class _Range(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def cells(self) -> int:
        return max(self.right - self.left + 1, 0) * max(self.bottom - self.top + 1, 0)

    def __str__(self) -> str:
        left, right = get_column_letter(self.left), get_column_letter(self.right)
        return f"{left}{self.top}:{right}{self.bottom}"


def with_ranges_cut(package: Package, part: str) -> bytes | None:
    """The sheet's XML, or None if it can stay as it is.

    Ranges end at the last row and column with a value. The largest go if that is not enough.
    """
    xml = package.archive.read(part)
    ranges = {found.start(): _parsed(found[2].decode()) for found in _RANGE.finditer(xml)}
    if sum(each.cells for each in ranges.values()) <= _SPARE_CELLS:
        return None
    values, right, bottom = _extent(package, part)
    for place, each in ranges.items():
        ranges[place] = each._replace(right=min(each.right, right), bottom=min(each.bottom, bottom))
    # A form merges many small ranges, each around one value or none.
    room = _SPARE_CELLS + 4 * values + 50 * len(ranges)
    for place in sorted(ranges, key=lambda place: ranges[place].cells):
        room -= ranges[place].cells
        if room < 0 or not ranges[place].cells:
            del ranges[place]

    def rewritten(found: re.Match[bytes]) -> bytes:
        if found.start() not in ranges:
            return b""
        before, after = xml[found.start() : found.start(2)], xml[found.end(2) : found.end()]
        return before + str(ranges[found.start()]).encode() + after

    return _RANGE.sub(rewritten, xml)


def _parsed(reference: str) -> _Range:
    """Whole columns name no rows, and whole rows no columns."""
    left, top, right, bottom = range_boundaries(reference)
    return _Range(left or 1, top or 1, right or _LAST_COLUMN, bottom or _LAST_ROW)


def _extent(package: Package, part: str) -> tuple[int, int, int]:
    """The number of values, and the last column and row that have one."""
    values = right = bottom = row = column = 0

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal values, right, bottom, row, column
        name, address = tag.rpartition("}")[2], attributes.get("r")
        if name == "row":  # a row or a cell without an address follows the one before
            row, column = int(float(address)) if address else row + 1, 0
        elif name == "c":
            row, column = coordinate_to_tuple(address) if address else (row, column + 1)
        elif name in ("v", "is", "f"):
            values, right, bottom = values + 1, max(right, column), max(bottom, row)

    package.parse(part, start)
    return values, right, bottom
