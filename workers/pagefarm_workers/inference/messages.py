"""What a model server says to its slots."""

from typing import NamedTuple

import numpy as np

from pagefarm_workers.inference.networks import Traits
from pagefarm_workers.inference.shapes import Shape

Request = dict[Shape, np.ndarray]
"""A stack of tiles or strips for each shape."""

OVERFLOW = 255
"""A text map has this in place of NaN, and otherwise stays below it."""


class Greeting(NamedTuple):
    """Sent to each new connection once the server is warm. None instead means: use your CPU."""

    traits: Traits
    precision: str
    last_fault: str | None
    """What ended the server that this one replaces."""


class Reply(NamedTuple):
    answers: dict[Shape, np.ndarray]
    """A row for each picture."""
    error: str | None
    """Why there are no answers."""
    batch_ratio: int
    out_of_memory_events: int
    """The events that have not been reported to any slot yet."""
