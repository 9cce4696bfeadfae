"""Counts what a page costs a card. It needs none: ONNX Runtime answers in the server's place."""

import time
from collections import Counter, defaultdict
from functools import partial
from math import ceil

import pypdfium2

from pagefarm_workers.engines.lite.engine import PAGES_AT_ONCE
from pagefarm_workers.engines.lite.pipeline import prepare_process, read_page
from pagefarm_workers.inference.lockstep import Lockstep
from pagefarm_workers.inference.onnx_backend.networks import OnnxNetworks
from pagefarm_workers.inference.shapes import Network, Shape, largest_batch, pack, padded_tile


class CountingNetworks(OnnxNetworks):
    """It counts as if one slot had the card; with more, their strips share batches."""

    def __init__(self, settings):
        super().__init__(settings, threads=1)
        self.pages, self.seconds_inside, self.seconds = 0, 0, 0
        self.round_trips = []
        self.pixels, self.padded = defaultdict(int), defaultdict(int)

    def detect(self, pace, tiles):
        self._count(Network("detect", pace), tiles, [*map(padded_tile, tiles)], lambda x: x.size)
        return self._timed(super().detect, pace, tiles)

    def recognise(self, pace, lines):
        self._count(Network("recognise", pace), lines, pack(lines)[0], lambda x: x.shape[1])
        return self._timed(super().recognise, pace, lines)

    def read(self, chunk):
        """`chunk` is a PDF's path."""
        prepare_process(1)
        pages, started = list(pypdfium2.PdfDocument(chunk)), time.process_time()
        for first in range(0, len(pages), PAGES_AT_ONCE):
            together, some = Lockstep(self), pages[first : first + PAGES_AT_ONCE]
            together.run([partial(read_page, page, 2, together, 0) for page in some])
        self.pages += len(pages)
        self.seconds += time.process_time() - started

    def replays(self, batch_ratio):
        return sum(
            ceil(count / largest_batch(shape, batch_ratio))
            for shapes in self.round_trips
            for shape, count in shapes.items()
        )

    def padding(self, task):
        """As a share of the pixels that its networks were asked to read."""
        networks = [network for network in self.pixels if network.task == task]
        return sum(self.padded[x] for x in networks) / sum(self.pixels[x] for x in networks) - 1

    def _count(self, network, pictures, sent, size):
        self.round_trips.append(Counter(Shape(network, *x.shape) for x in sent))
        self.pixels[network] += sum(map(size, pictures))
        self.padded[network] += sum(map(size, sent))

    def _timed(self, run, *arguments):
        started = time.process_time()
        answers = run(*arguments)
        self.seconds_inside += time.process_time() - started
        return answers
