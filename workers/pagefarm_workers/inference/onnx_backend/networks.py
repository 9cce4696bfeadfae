"""The networks on ONNX Runtime, in this process."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime

from pagefarm_core.settings import Settings
from pagefarm_workers.inference.graphs import (
    RecogniserGraph,
    folded_model,
    loading,
    read_alphabet,
    recogniser_graph,
    recogniser_graphs,
)
from pagefarm_workers.inference.model_files import find_models
from pagefarm_workers.inference.networks import Pace, Pixels, Steps, Traits
from pagefarm_workers.inference.onnx_backend.rewrites import (
    add_best_likely_classes,
    quantise,
    take_gray_bytes,
)

BATCH_PIXELS = 640
_NEGLIGIBLE = 0.02  # a probability


class OnnxNetworks:
    def __init__(self, settings: Settings, threads: int) -> None:
        files, int8 = find_models(settings), settings.lite_precision == "int8"
        self._detectors = {
            pace: _session(path, folded_model(path), threads, take_gray_bytes)
            for pace, path in files.detectors.items()
        }
        # Threads take whole batches, which scales better than sharing each one.
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map
        graphs = recogniser_graphs(files)
        alphabets = {name: x.alphabet for name, x in graphs.items()}
        alphabets |= {name: read_alphabet(x) for name, x in files.scripts.items()}
        self.traits = Traits(alphabets, bool(files.fast_detector))
        self._scripts, self._int8 = files.scripts, int8
        self._recognisers = {name: _Recogniser(graph, int8) for name, graph in graphs.items()}

    def detect(self, pace: Pace, tiles: list[Pixels]) -> list[Pixels]:
        return [self._text_map(pace, tile) for tile in tiles]

    def recognise(self, name: str, lines: list[Pixels]) -> list[Steps]:
        """Lines of one width share a batch, with no padding."""
        by_width = defaultdict(list)
        for index, line in enumerate(lines):
            by_width[line.shape[1]].append(index)
        batches = [
            indices[start : start + count]
            for width, indices in by_width.items()
            for count in [max(1, BATCH_PIXELS // width)]
            for start in range(0, len(indices), count)
        ]
        # Each run evicts the CPU's caches, so do as little as possible between runs.
        inputs = [np.array([lines[n] for n in batch])[:, None] for batch in batches]
        outputs = list(self._map(self._recogniser(name).run, inputs))
        found: dict[int, Steps] = {}
        for batch, (best, probabilities, digits) in zip(batches, outputs, strict=True):
            found.update(zip(batch, map(Steps, best, probabilities, digits), strict=True))
        return [found[index] for index in range(len(lines))]

    def _recogniser(self, name: str) -> "_Recogniser":
        """That of another script is loaded for the first line that may be in it."""
        if name not in self._recognisers:
            self._recognisers[name] = _Recogniser(recogniser_graph(self._scripts[name]), self._int8)
        return self._recognisers[name]

    def _text_map(self, pace: Pace, tile: Pixels) -> Pixels:
        height, width = tile.shape
        padded = np.pad(tile, ((0, -height % 32), (0, -width % 32)), mode="edge")
        found = self._detectors[pace].run(None, {"gray.bytes": padded[None, None]})[0]
        return np.asarray(cv2.convertScaleAbs(found[0, 0, :height, :width], alpha=255), np.uint8)


class _Recogniser:
    def __init__(self, graph: RecogniserGraph, int8: bool) -> None:
        rewrites = [take_gray_bytes, add_best_likely_classes, *([quantise] if int8 else [])]
        self._session = _session(graph.path, graph.model, 1, *rewrites)
        likely = [n for n, character in enumerate(graph.alphabet.characters) if character.isascii()]
        self._classes = {
            "likely": np.array(likely, np.int64),
            "digits": np.array(graph.alphabet.digits, np.int64),
        }

    def run(self, batch: Pixels) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        given = {"gray.bytes": batch, **self._classes}
        tables, best, probabilities, digits = self._session.run(None, given)
        # Few steps leave enough probability to the other classes to need a full search.
        rest = 1 - probabilities.sum(axis=2)
        for step in zip(*np.nonzero(rest > probabilities[..., 1].clip(_NEGLIGIBLE)), strict=True):
            for rank in (0, 1):
                best[step][rank] = found = tables[step].argmax()
                probabilities[step][rank], tables[step][found] = tables[step][found], 0
        return best, probabilities, digits


def _session(
    path: Path, model: onnx.ModelProto, threads: int, *rewrites: Callable[[onnx.GraphProto], None]
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it keeps a plan for every input size ever seen
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with loading(path):
        for rewrite in rewrites:
            rewrite(model.graph)
        serialised = model.SerializeToString()
        return onnxruntime.InferenceSession(serialised, options, providers=["CPUExecutionProvider"])
