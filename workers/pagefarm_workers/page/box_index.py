"""Finds what lies near a place without a look at all else, so that crowded pages stay linear."""

from bisect import bisect, bisect_left
from collections.abc import Callable, Iterable
from itertools import accumulate
from operator import attrgetter, or_
from typing import Generic

from pagefarm_workers.page.geometry import Box, T

ENDLESS = 1e9
"""A side that lies beyond any page."""

_FEW_ITEMS, _FEW_SEARCHES = 8, 4  # for which an index costs more than it saves
_MANY = 3000  # items, from which on a tree is faster than sets of bits
_SLACK = 1  # pixels, against rounding

_Search = Callable[[Box], list[int]]
"""Gives the numbers of the boxes near a place, in order."""


class BoxIndex(Generic[T]):
    """Its answers may hold too much, so the caller still applies its own test to each item."""

    def __init__(self, items: Iterable[T], box_of: Callable[[T], Box] = attrgetter("box")) -> None:
        self.items = list(items)
        """In the order given. More may be appended at any time."""
        self._box_of = box_of
        self._parts: list[tuple[list[T], _Search]] = []
        self._indexed = self._searches = 0
        self._last_holder: Box | None = None

    def near(self, *places: Box) -> list[T]:
        """At least the items that touch one of the places, in the order given."""
        self._searches += 1
        if self._searches > _FEW_SEARCHES and len(self.items) - self._indexed > _FEW_ITEMS:
            self._index_the_rest()
        found: list[T] = []
        for items, search in self._parts:
            numbers = (
                search(*places) if len(places) == 1 else sorted(set().union(*map(search, places)))
            )
            found += map(items.__getitem__, numbers)
        return found + self.items[self._indexed :]

    def held_by(self, place: Box) -> list[T]:
        """Exactly the items whose centres are in the place."""
        return [item for item in self.near(place) if place.holds(self._box_of(item))]

    def any_holds(self, box: Box) -> bool:
        """Lines come in order, so the item that held the last one is tried first."""
        if self._last_holder and self._last_holder.holds(box):
            return True
        self._last_holder = next(
            (x for x in map(self._box_of, self.near(box)) if x.holds(box)), None
        )
        return self._last_holder is not None

    def _index_the_rest(self) -> None:
        """A part can't grow, so small ones are merged, as the digits of a binary counter are."""
        items, self._indexed = self.items[self._indexed :], len(self.items)
        while self._parts and len(self._parts[-1][0]) <= len(items):
            items = self._parts.pop()[0] + items
        boxes = [*map(self._box_of, items)]
        self._parts.append((items, _by_bits(boxes) if len(boxes) < _MANY else _by_tree(boxes)))


def _by_bits(boxes: list[Box]) -> _Search:
    """For each side, it keeps the set of boxes up to each value, as the bits of a number."""
    bits = [1 << number for number in range(len(boxes))]

    def ranked(sides: tuple[float, ...]) -> tuple[list[float], list[int]]:
        order = sorted(range(len(sides)), key=sides.__getitem__)
        return sorted(sides), [*accumulate(map(bits.__getitem__, order), or_, initial=0)]

    (lefts, by_left), (tops, by_top), (rights, by_right), (bottoms, by_bottom) = map(
        ranked, zip(*boxes, strict=True)
    )

    def search(place: Box) -> list[int]:
        left, top, right, bottom = place
        found = by_left[bisect(lefts, right + _SLACK)] & by_top[bisect(tops, bottom + _SLACK)]
        found &= ~by_right[bisect_left(rights, left - _SLACK)]
        found &= ~by_bottom[bisect_left(bottoms, top - _SLACK)]
        numbers = []
        while found:
            numbers.append(number := found.bit_length() - 1)
            found ^= bits[number]
        numbers.reverse()
        return numbers

    return search


def _by_tree(boxes: list[Box]) -> _Search:
    import shapely

    tree = shapely.STRtree(shapely.box(*zip(*boxes, strict=True)))
    return lambda place: sorted(tree.query(shapely.box(*place.grown(_SLACK, _SLACK))).tolist())


def index_of_boxes(boxes: Iterable[Box]) -> BoxIndex[Box]:
    return BoxIndex(boxes, lambda box: box)
