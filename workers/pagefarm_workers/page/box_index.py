"""Finds what lies near a place without a look at all else, so that crowded pages stay linear."""

from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Generic

import numpy as np

from pagefarm_workers.page.geometry import Box, T

ENDLESS = 1e9
"""A side that lies beyond any page."""

_FEW = 12  # items, which take less time to look at than to search
_MANY = 5000  # items, from which on a tree is faster than numpy's comparisons
_SLACK = 1  # pixels, against rounding

_Search = Callable[[Box], np.ndarray]


class BoxIndex(Generic[T]):
    """Its answers may hold too much, so the caller still applies its own test to each item."""

    def __init__(self, items: Iterable[T], box_of: Callable[[T], Box]) -> None:
        self.items = list(items)
        """In the order given. More may be appended at any time."""
        self._box_of = box_of
        self._parts: list[tuple[int, _Search]] = []
        self._indexed = 0

    def near(self, *places: Box) -> list[T]:
        """At least the items that touch one of the places, in the order given."""
        if len(self.items) - self._indexed > _FEW:
            self._index_the_rest()
        if not self._parts:
            return self.items[:]
        found: list[int] = []
        for first, search in self._parts:
            for place in places:
                found += (search(place) + first if first else search(place)).tolist()
        return [self.items[n] for n in sorted(set(found))] + self.items[self._indexed :]

    def held_by(self, place: Box) -> list[T]:
        """Exactly the items whose centres are in the place."""
        return [item for item in self.near(place) if place.holds(self._box_of(item))]

    def any_holds(self, box: Box) -> bool:
        return any(map(Box.holds, map(self._box_of, self.near(box)), repeat(box)))

    def _index_the_rest(self) -> None:
        """A part can't grow, so small ones are merged, as the digits of a binary counter are."""
        first, end = self._indexed, len(self.items)
        while self._parts and first - self._parts[-1][0] <= end - first:
            first = self._parts.pop()[0]
        sides = np.fromiter(chain.from_iterable(map(self._box_of, self.items[first:])), float)
        self._parts.append((first, _search_of(sides.reshape(-1, 4).T)))
        self._indexed = end


def _search_of(sides: np.ndarray) -> _Search:
    """`sides` has a column for each box. The search gives the numbers of those near a place."""
    if sides.shape[1] < _MANY:
        left, top, right, bottom = np.array([*(sides[:2] - _SLACK), *(sides[2:] + _SLACK)])
        return lambda x: (
            (top <= x.bottom) & (bottom >= x.top) & (left <= x.right) & (right >= x.left)
        ).nonzero()[0]
    import shapely

    tree = shapely.STRtree(shapely.box(*sides))
    return lambda place: tree.query(shapely.box(*place.grown(_SLACK, _SLACK)))


def index_of_boxes(boxes: Iterable[Box]) -> BoxIndex[Box]:
    return BoxIndex(boxes, lambda box: box)
