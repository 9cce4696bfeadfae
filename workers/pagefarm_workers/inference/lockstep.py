"""Reads several pages at once, so that each round trip to a model server carries them all."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from pagefarm_workers.inference.networks import Networks, Pace, Pixels, Steps
from pagefarm_workers.inference.shapes import Network

T = TypeVar("T")


class Lockstep:
    """Networks whose calls wait until every page has made one, and then go out together.

    Each page has a thread, but only one runs at a time, since pdfium allows no more.
    """

    def __init__(self, networks: Networks) -> None:
        self.traits = networks.traits
        self._networks = networks
        self._turn = threading.Condition()
        self._running = 0
        self._calls: dict[Network, list[tuple[list[Pixels], Future[list[Any]]]]] = defaultdict(list)

    def run(self, pages: Sequence[Callable[[], T]]) -> list[T]:
        """Only these functions may call the networks."""
        self._running = len(pages)
        with ThreadPoolExecutor(len(pages)) as threads:
            # Not `map`, which cancels the pages that have not begun and leaves the rest waiting.
            results = [threads.submit(self._run_one, page) for page in pages]
        return [result.result() for result in results]

    def detect(self, pace: Pace, tiles: list[Pixels]) -> list[Pixels]:
        return self._ask(Network("detect", pace), tiles)

    def recognise(self, name: str, lines: list[Pixels]) -> list[Steps]:
        return self._ask(Network("recognise", name), lines)

    def _run_one(self, page: Callable[[], T]) -> T:
        with self._turn:
            try:
                return page()
            finally:
                self._stand_aside()

    def _ask(self, network: Network, pictures: list[Pixels]) -> list[Any]:
        answers: Future[list[Any]] = Future()
        self._calls[network].append((pictures, answers))
        self._stand_aside()
        self._turn.wait_for(answers.done)
        return answers.result()

    def _stand_aside(self) -> None:
        """The last page to stop running makes the next round trip."""
        self._running -= 1
        if self._running or not self._calls:
            return
        # Serving the earliest of a page's steps first lets the pages catch up with each other.
        network = min(self._calls, key=lambda x: (x.task == "recognise", x.name != "fast"))
        calls = self._calls.pop(network)
        self._running = len(calls)
        ask = getattr(self._networks, network.task)
        try:
            found = iter(
                ask(network.name, [picture for pictures, _ in calls for picture in pictures])
            )
        except Exception as error:
            for _, answers in calls:
                answers.set_exception(error)
        else:
            for pictures, answers in calls:
                answers.set_result(list(islice(found, len(pictures))))
        self._turn.notify_all()
