"""Upright rectangles, in pixels or points from the top left."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]
T = TypeVar("T")
_TRUE_BYTES = re.compile(b"\x01+")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def window(self) -> tuple[slice, slice]:
        """The slices that cut this box out of a picture."""
        left, top, right, bottom = self
        rows = slice(round(top) if top > 0 else 0, round(bottom) if bottom > 0 else 0)
        return rows, slice(round(left) if left > 0 else 0, round(right) if right > 0 else 0)

    # These run in the layout's inner loops, where min and max would take most of the time.

    def shared_width(self, other: "Box") -> float:
        """The horizontal overlap, or if negative the gap between them."""
        right = self.right if self.right < other.right else other.right
        return right - (self.left if self.left > other.left else other.left)

    def shared_height(self, other: "Box") -> float:
        """The vertical overlap, or if negative the gap between them."""
        bottom = self.bottom if self.bottom < other.bottom else other.bottom
        return bottom - (self.top if self.top > other.top else other.top)

    def shared_area(self, other: "Box") -> float:
        width = self.shared_width(other)
        return width * max(0, self.shared_height(other)) if width > 0 else 0

    def share_in(self, other: "Box") -> float:
        """How much of this box lies in the other."""
        shared = self.shared_area(other)
        return shared / self.area if shared else 0

    def touches(self, other: "Box") -> bool:
        left, top, right, bottom = other
        return (
            top <= self.bottom and bottom >= self.top and left <= self.right and right >= self.left
        )

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is inside."""
        left, top, right, bottom = other
        is_level = self.top <= (top + bottom) / 2 <= self.bottom
        return is_level and self.left <= (left + right) / 2 <= self.right

    def grown(self, x: float, y: float) -> "Box":
        return _box((self.left - x, self.top - y, self.right + x, self.bottom + y))

    def clipped(self, other: "Box") -> "Box":
        """The part in the other; without area if there is none."""
        (left, top, right, bottom), (west, north, east, south) = self, other
        left, top = west if west > left else left, north if north > top else top
        right, bottom = east if east < right else right, south if south < bottom else bottom
        return _box((left, top, right if right > left else left, bottom if bottom > top else top))

    def moved(self, x: float, y: float) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def scaled(self, factor: float) -> "Box":
        return Box(self.left * factor, self.top * factor, self.right * factor, self.bottom * factor)

    def transformed(self, matrix: Sequence[Sequence[float]]) -> "Box":
        """The box around its image under an affine map, which has two rows of three."""
        (left, top, right, bottom), ((a, b, c), (d, e, f)) = self, matrix
        x, y = (left + right) / 2, (top + bottom) / 2
        wide, high = abs(right - left) / 2, abs(bottom - top) / 2
        x, y = a * x + b * y + c, d * x + e * y + f
        wide, high = abs(a) * wide + abs(b) * high, abs(d) * wide + abs(e) * high
        return Box(x - wide, y - high, x + wide, y + high)

    def mirrored(self, width: float) -> "Box":
        """Flipped from left to right on a page of that width."""
        return Box(width - self.right, self.top, width - self.left, self.bottom)

    def transposed(self) -> "Box":
        return _box((self.top, self.left, self.bottom, self.right))


_box: Callable[[tuple[float, ...]], Box] = partial(tuple.__new__, Box)  # twice as fast as `Box`


def in_bulk(kind: type[T], *columns: Iterable[object]) -> list[T]:
    """Named tuples from columns of their first fields, three times as fast as by their class."""
    names, defaults = kind._fields, kind._field_defaults  # type: ignore[attr-defined]
    rows = zip(*columns, *(repeat(defaults[name]) for name in names[len(columns) :]), strict=False)
    return [*map(tuple.__new__, repeat(kind), rows)]  # type: ignore[arg-type]


def union(boxes: Iterable[Box]) -> Box:
    (left, top, right, bottom), *others = boxes
    for west, north, east, south in others:
        left, top = west if west < left else left, north if north < top else top
        right, bottom = east if east > right else right, south if south > bottom else bottom
    return _box((left, top, right, bottom))


def sides_of(boxes: Iterable[Box]) -> np.ndarray:
    """The lefts, tops, rights and bottoms, as rows. `np.array` is slow on named tuples."""
    return np.fromiter(chain.from_iterable(boxes), float).reshape(-1, 4).T


def runs(items: Iterable[T], together: Callable[[T, T], bool]) -> list[list[T]]:
    """Cuts a sequence wherever two neighbours don't belong together."""
    groups: list[list[T]] = []
    for item in items:
        if groups and together(groups[-1][-1], item):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def are_new(values: np.ndarray) -> np.ndarray:
    """Marks the first of each run of equal values."""
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return is_new


def spans(flags: ArrayLike) -> list[tuple[int, int]]:
    """The start and the end of each stretch of true values."""
    return [found.span() for found in _TRUE_BYTES.finditer(np.asarray(flags, bool).tobytes())]


def off_the_edges(boxes: list[Box], page: Box) -> list[Box]:
    """Leaves out boxes along the page's edges: a scan's shadows, a border, a thumb tab."""
    inner = page.grown(-0.1 * page.width, -0.1 * page.height)
    near = page.grown(-0.01 * page.width, -0.01 * page.height)

    def is_edge(box: Box) -> bool:
        sides = [box.left < near.left, box.top < near.top, box.right > near.right]
        reached = sum([*sides, box.bottom > near.bottom])
        return reached == 4 or (reached > 0 and box.shared_area(inner) < 0.3 * box.area)

    return [box for box in boxes if not is_edge(box)]
