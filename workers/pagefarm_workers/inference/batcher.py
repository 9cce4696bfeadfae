"""Gathers the pictures of all slots into batches, as large as the device's memory allows."""

import queue
import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from pagefarm_workers.gpu import cuda
from pagefarm_workers.gpu.faults import is_device_fault, is_out_of_memory
from pagefarm_workers.inference.shapes import Shape
from pagefarm_workers.inference.torch_backend.networks import TorchNetworks
from pagefarm_workers.inference.torch_backend.runner import Runner


class _Request(NamedTuple):
    pictures: np.ndarray
    answers: Future[np.ndarray]


class Batcher:
    """One thread runs the batches. What comes for one shape while it is busy runs together."""

    def __init__(self, networks: TorchNetworks, batch_ratio: int) -> None:
        self.faults: queue.Queue[Exception] = queue.Queue()
        """Errors after which this process can't use its device again."""
        self._networks = networks
        self._runner = Runner(networks, batch_ratio)
        self._out_of_memory_events = 0
        self._busy_since: float | None = None
        self._waiting: dict[Shape, list[_Request]] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, daemon=True).start()

    @property
    def batch_ratio(self) -> int:
        return self._runner.batch_ratio

    @property
    def busy_seconds(self) -> float:
        """How long the running batch has taken so far."""
        now = time.monotonic()
        return now - (self._busy_since or now)

    def submit(self, shape: Shape, pictures: np.ndarray) -> Future[np.ndarray]:
        request = _Request(pictures, Future())
        with self._changed:
            self._waiting.setdefault(shape, []).append(request)
            self._changed.notify()
        return request.answers

    def take_out_of_memory_events(self) -> int:
        """Each event is reported once, so that the slots' counts add up to the card's."""
        with self._changed:
            count, self._out_of_memory_events = self._out_of_memory_events, 0
        return count

    def _serve(self) -> None:
        while True:
            shape, requests = self._take()
            try:
                answers = self._run(shape, np.concatenate([x.pictures for x in requests]))
            except Exception as error:
                for request in requests:
                    request.answers.set_exception(error)
                if is_device_fault(error):
                    self.faults.put(error)
                    return
                continue
            ends = np.cumsum([len(request.pictures) for request in requests])
            for request, rows in zip(requests, np.split(answers, ends[:-1]), strict=True):
                request.answers.set_result(rows)

    def _take(self) -> tuple[Shape, list[_Request]]:
        """All requests of the shape that has waited longest."""
        with self._changed:
            self._busy_since = None
            self._changed.wait_for(lambda: self._waiting)
            self._busy_since = time.monotonic()
            shape = next(iter(self._waiting))
            return shape, self._waiting.pop(shape)

    def _run(self, shape: Shape, pictures: np.ndarray) -> np.ndarray:
        while True:
            try:
                return self._runner.run(shape, pictures)
            except Exception as error:
                if not is_out_of_memory(error) or self.batch_ratio == 1:
                    raise
            # After the `except` block, whose traceback holds the old graphs and their memory.
            self._runner = Runner(self._networks, self.batch_ratio // 2)
            cuda.free_cache()
            with self._changed:
                self._out_of_memory_events += 1
