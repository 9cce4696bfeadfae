"""The few input shapes that a model server runs, and how pictures are fitted into them."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pagefarm_workers.inference.networks import MAX_TILE_SIDE, STEP, Pixels

_PIXELS_PER_RATIO = 1024

STRIP_WIDTHS = [512, 1024, 1536, 2048, 3072, 4096]
TILE_SIDES = [*range(384, MAX_TILE_SIDE - 64, 128), MAX_TILE_SIDE]


class Network(NamedTuple):
    task: Literal["detect", "recognise"]
    name: str
    """Its pace, or the script that it reads."""


class Shape(NamedTuple):
    """Pictures of one shape can share a batch."""

    network: Network
    height: int
    width: int


class Place(NamedTuple):
    strip: int
    left: int


def round_up(sizes: list[int], wanted: float) -> int:
    """The first of `sizes` that is large enough, or else the last."""
    return sizes[min(bisect_left(sizes, wanted), len(sizes) - 1)]


def line_batch_pixels(batch_ratio: int) -> int:
    """The most that the widths of one batch of strips add up to."""
    return max(batch_ratio * _PIXELS_PER_RATIO, STRIP_WIDTHS[-1])


def largest_batch(shape: Shape, batch_ratio: int) -> int:
    """Tiles run one at a time, since one keeps a GPU busy. So do short strips, which are few."""
    if shape.network.task == "detect" or shape.width < STRIP_WIDTHS[-1]:
        return 1
    return line_batch_pixels(batch_ratio) // shape.width


def padded_tile(tile: Pixels) -> Pixels:
    """Pads a tile with copies of itself, since the detector pools over its whole input."""
    aligned = np.pad(tile, [(0, -side % 32) for side in tile.shape], "edge")
    return np.pad(aligned, [(0, round_up(TILE_SIDES, x) - x) for x in aligned.shape], "wrap")


def pack(lines: Sequence[Pixels]) -> tuple[list[Pixels], list[Place]]:
    """Lays lines of one height into strips, a step apart, and says where each is.

    A strip has one more row than its lines, which is 1 under a line and 0 elsewhere.
    """
    used: list[int] = []
    places = {}
    for n in sorted(range(len(lines)), key=lambda n: -lines[n].shape[1]):
        width = lines[n].shape[1]
        fitting = (strip for strip, left in enumerate(used) if left + width <= STRIP_WIDTHS[-1])
        if (strip := next(fitting, len(used))) == len(used):
            used.append(0)
        places[n] = Place(strip, used[strip])
        used[strip] += width + STEP
    widths = (round_up(STRIP_WIDTHS, end - STEP) for end in used)
    strips = [np.zeros((len(lines[0]) + 1, width), np.uint8) for width in widths]
    for n, (strip, left) in places.items():
        window = strips[strip][:, left : left + lines[n].shape[1]]
        window[:-1], window[-1] = lines[n], 1
    return strips, [places[n] for n in range(len(lines))]
