"""Finds what lies near a place without a look at all else, so that crowded pages stay linear."""

from collections.abc import Callable, Iterable
from typing import Generic

import numpy as np
import shapely

from pagefarm_workers.page.geometry import Box, T

ENDLESS = 1e9
"""A side that lies beyond any page."""

_FEW = 24  # to look at so many takes less time than to ask a tree
_SLACK = np.array([-1, -1, 1, 1])  # pixels, against rounding


class BoxIndex(Generic[T]):
    """Its answers may hold too much, so the caller still applies its own test to each item."""

    def __init__(self, items: Iterable[T], box_of: Callable[[T], Box]) -> None:
        self.items = list(items)
        """In the order given. More may be appended at any time."""
        self._box_of = box_of
        self._trees: list[tuple[int, shapely.STRtree]] = []
        self._indexed = 0

    def near(self, *places: Box) -> list[T]:
        """At least the items that touch one of the places, in the order given."""
        if len(self.items) - self._indexed > _FEW:
            self._index_the_rest()
        if not self._trees:
            return self.items[:]
        shapes = shapely.box(*(np.array(places) + _SLACK).T)
        found = {n for first, tree in self._trees for n in (tree.query(shapes)[1] + first).tolist()}
        return [self.items[n] for n in sorted(found)] + self.items[self._indexed :]

    def held_by(self, place: Box) -> list[T]:
        """Exactly the items whose centres are in the place."""
        return [item for item in self.near(place) if place.holds(self._box_of(item))]

    def any_holds(self, box: Box) -> bool:
        return any(self._box_of(item).holds(box) for item in self.near(box))

    def _index_the_rest(self) -> None:
        """A tree can't grow, so small ones are merged, as the digits of a binary counter are."""
        first, end = self._indexed, len(self.items)
        while self._trees and first - self._trees[-1][0] <= end - first:
            first = self._trees.pop()[0]
        sides = np.array([self._box_of(item) for item in self.items[first:]], float)
        self._trees.append((first, shapely.STRtree(shapely.box(*sides.T))))
        self._indexed = end


def index_of_boxes(boxes: Iterable[Box]) -> BoxIndex[Box]:
    return BoxIndex(boxes, lambda box: box)
