"""Runs batches on a device. On a card, each size of each shape becomes a CUDA graph."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pagefarm_workers.inference.shapes import Shape, largest_batch
from pagefarm_workers.inference.torch_backend.networks import TorchNetworks

Replay = Callable[[Tensor], Tensor]
"""From a batch in main memory to its answers there."""


class Runner:
    """For one thread at a time."""

    def __init__(self, networks: TorchNetworks, batch_ratio: int) -> None:
        self.batch_ratio = batch_ratio
        self._networks = networks
        self._card = _Card() if networks.device.type == "cuda" else None
        self._replays: dict[tuple[Shape, int], Replay] = {}

    def run(self, shape: Shape, pictures: np.ndarray) -> np.ndarray:
        """Returns a row for each picture. The batch ratio decides how many batches that takes."""
        stack = torch.from_numpy(pictures)
        if self._card:
            stack = stack.pin_memory()
        batches = stack.split(largest_batch(shape, self.batch_ratio))
        answers = [self._replay_for(shape, batch)(batch) for batch in batches]
        if self._card:
            self._card.wait()
        return np.concatenate([rows.numpy() for rows in answers])

    def _replay_for(self, shape: Shape, batch: Tensor) -> Replay:
        key = shape, len(batch)
        if key not in self._replays:
            network = partial(self._networks.run, shape.network)
            self._replays[key] = self._card.record(network, batch) if self._card else network
        return self._replays[key]


class _Card:
    """Launching a network's 600 kernels one by one takes far longer than running them.

    All graphs share one stream and one pool of memory, so together they hold about what the
    largest needs. The pool is freed when the last of them is.
    """

    def __init__(self) -> None:
        self._stream = torch.cuda.Stream()
        self._pool = torch.cuda.graph_pool_handle()
        self._done = torch.cuda.Event(blocking=True)  # the default wait spins on a core

    def record(self, network: Replay, example: Tensor) -> Replay:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream):
            pictures = example.to("cuda")
            network(pictures)  # cuDNN chooses its kernels, which can't be recorded
            self.wait()
            torch.cuda.empty_cache()  # a recording can't use that memory
            graph.capture_begin(self._pool)
            try:
                answers = network(pictures)
            finally:
                graph.capture_end()

        def replay(batch: Tensor) -> Tensor:
            with torch.cuda.stream(self._stream):
                pictures.copy_(batch, non_blocking=True)
                graph.replay()
                # At once, since the next graph may use the same memory.
                return answers.to("cpu", non_blocking=True)

        return replay

    def wait(self) -> None:
        self._done.record(self._stream)
        self._done.synchronize()
