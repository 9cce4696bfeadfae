"""Finds glyphs that are drawn twice: for a shadow, to look bold, or on both sides of a clip."""

import numpy as np

from pagefarm_workers.page.glyphs.characters import Glyphs

_NEAR = 0.113  # type sizes; half of the narrowest letter
_MOST_COPIES = 8


def are_doubles(glyphs: Glyphs) -> np.ndarray:
    """True for all copies but one: that in the longest text object, or else the one on top."""
    doubles = np.zeros(len(glyphs), bool)
    one, other = twins(glyphs)
    if len(one):
        _, owners, lengths = np.unique(glyphs.objects, return_inverse=True, return_counts=True)
        ranks = lengths[owners] * len(glyphs) + np.arange(len(glyphs))
        doubles[np.where(ranks[one] < ranks[other], one, other)] = True
    return doubles


def twins(glyphs: Glyphs) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of like glyphs in one place. A ligature's letters share a place and an object."""
    x, (pen, y) = glyphs.boxes[:, 0], glyphs.origins.T
    reach = _NEAR * glyphs.sizes
    one, other = near_pairs(glyphs.codes, x, y, 2 * reach)
    are_alike = np.maximum(abs(x[one] - x[other]), abs(y[one] - y[other])) < reach[one]
    are_alike &= abs(reach[one] - reach[other]) < 0.1 * reach[one]
    are_alike &= (glyphs.objects[one] != glyphs.objects[other]) | (pen[one] != pen[other])
    return one[are_alike], other[are_alike]


def near_pairs(kinds: np.ndarray, x: np.ndarray, y: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Two rows of indices: at least the pairs of one kind that lie within reach of each other."""
    # Along a slanted axis, neither the points of a row nor those of a column coincide.
    places = kinds * 1e6 + x + 0.618 * y
    order = np.argsort(places)
    places, reach, pairs = places[order], reach[order], []
    for step in range(1, _MOST_COPIES):
        near = np.flatnonzero(places[step:] - places[:-step] < reach[step:])
        pairs.append(order[np.array([near, near + step])])
        if not len(near):
            break
    return np.hstack(pairs)
