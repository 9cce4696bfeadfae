"""The networks in a model server, as a slot's reader process sees them."""

import time
from collections import defaultdict
from multiprocessing.connection import Client, Connection

import numpy as np

from pagefarm_core.errors import EngineUnavailable
from pagefarm_workers.inference.messages import OVERFLOW, Greeting, Reply
from pagefarm_workers.inference.networks import STEP, Pace, Pixels, Steps
from pagefarm_workers.inference.shapes import Network, Shape, pack, padded_tile
from pagefarm_workers.slot_plan import ServerAddress

_SECONDS_TO_LISTEN = 60
_RETRY_SECONDS = 0.1
_OVERFLOWED = "a network overflowed"


class ServedNetworks:
    def __init__(self, connection: Connection, greeting: Greeting) -> None:
        self._connection = connection
        self.traits, self.precision, self.last_fault = greeting
        self.batch_ratio: int | None = None
        self.out_of_memory_events = 0

    def detect(self, pace: Pace, tiles: list[Pixels]) -> list[Pixels]:
        maps = self._ask(Network("detect", pace), [*map(padded_tile, tiles)])
        if any(x.max() == OVERFLOW for x in maps):
            raise OverflowError(_OVERFLOWED)
        return [x[: tile.shape[0], : tile.shape[1]] for x, tile in zip(maps, tiles, strict=True)]

    def recognise(self, name: str, lines: list[Pixels]) -> list[Steps]:
        strips, places = pack(lines)
        tables = self._ask(Network("recognise", name), strips)
        if not all(np.isfinite(table).all() for table in tables):
            raise OverflowError(_OVERFLOWED)
        own = (
            tables[strip][left // STEP : (left + line.shape[1]) // STEP]
            for line, (strip, left) in zip(lines, places, strict=True)
        )
        return [Steps(x[:, :2].astype(int), x[:, 2:4], x[:, 4:]) for x in own]

    def _ask(self, network: Network, pictures: list[Pixels]) -> list[np.ndarray]:
        if not pictures:
            return []
        shapes = [Shape(network, *picture.shape) for picture in pictures]
        by_shape = defaultdict(list)
        for shape, picture in zip(shapes, pictures, strict=True):
            by_shape[shape].append(picture)
        try:
            self._connection.send({shape: np.array(group) for shape, group in by_shape.items()})
            reply: Reply = self._connection.recv()
        except (OSError, EOFError):
            raise _away() from None
        self.batch_ratio = reply.batch_ratio
        self.out_of_memory_events += reply.out_of_memory_events
        if reply.error:
            raise RuntimeError(reply.error)
        rows = {shape: iter(answers) for shape, answers in reply.answers.items()}
        return [next(rows[shape]) for shape in shapes]


def connect(address: ServerAddress) -> ServedNetworks | None:
    """Waits while the server warms up. None if it has given its card up."""
    for _ in range(round(_SECONDS_TO_LISTEN / _RETRY_SECONDS)):
        try:
            connection = Client(address.path, "AF_UNIX", address.key.encode())
            greeting = connection.recv()
        except (OSError, EOFError):
            time.sleep(_RETRY_SECONDS)
        else:
            return ServedNetworks(connection, greeting) if greeting else None
    raise _away()


def _away() -> EngineUnavailable:
    return EngineUnavailable(
        "model_server_away",
        "The model server has stopped, and is being replaced.",
        "Nothing is lost. The worker's log gives the cause, as `model_server_replaced`.",
    )
