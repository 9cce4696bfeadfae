"""Reads pictures of single lines."""

import string
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from pagefarm_core.errors import EngineBroken
from pagefarm_workers.engines.geometry import Pixels
from pagefarm_workers.engines.lite.model_files import REMEDY, ModelFiles
from pagefarm_workers.engines.lite.ocr.network import load_network

HEIGHT = 48
STEP = 8  # the pixels of width behind each output of the network
MAX_WIDTH = 4000
BATCH_WIDTH = 640
SHORT = 12  # steps


@dataclass(frozen=True)
class Reading:
    text: str
    positions: list[float]
    """Of each character, from 0 to 1 along the picture."""
    confidence: float
    crowding: float
    """Characters per step."""
    digits: str = ""
    """What a short line says if it can only be a whole number."""


class Recogniser:
    def __init__(self, files: ModelFiles, threads: int, int8: bool) -> None:
        # Threads take whole batches, which scales better than sharing each one.
        self._threads = threads
        self._network = load_network(files.recogniser, 1, int8)
        self._input = self._network.get_inputs()[0].name
        if files.alphabet:
            characters = files.alphabet.read_text("utf-8", "replace")
        else:
            characters = self._network.get_modelmeta().custom_metadata_map.get("character", "")
        self._alphabet = ["", *characters.removesuffix("\n").split("\n"), " "]
        self._digits = [self._alphabet.index(x) for x in string.digits if x in self._alphabet]
        if self._network.get_outputs()[0].shape[-1] != len(self._alphabet) or not self._digits:
            raise EngineBroken(
                "bad_lite_models",
                f"{files.recogniser} is not a PP-OCR recogniser, or its list of characters is "
                "missing or belongs to another model.",
                REMEDY,
            )

    def read(self, pictures: list[Pixels], squeezes: list[float] | None = None) -> list[Reading]:
        """A squeeze below 1 narrows its line. Lines of one width share a batch, with no padding."""
        by_width = defaultdict(list)
        for index, picture in enumerate(pictures):
            width = picture.shape[1] / len(picture) * HEIGHT * (squeezes[index] if squeezes else 1)
            by_width[min(max(round(width / STEP), 2) * STEP, MAX_WIDTH)].append(index)
        batches = [
            (width, indices[start : start + count])
            for width, indices in by_width.items()
            for count in [max(1, BATCH_WIDTH // width)]
            for start in range(0, len(indices), count)
        ]
        readings: dict[int, Reading] = {}

        def read_batch(batch: tuple[int, list[int]]) -> None:
            width, indices = batch
            lines = np.stack([_prepared(pictures[index], width) for index in indices])
            odds = self._network.run(None, {self._input: lines})[0]
            readings.update(zip(indices, map(self._decoded, odds), strict=True))

        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(read_batch, batches))
        return [readings[index] for index in range(len(pictures))]

    def _decoded(self, odds: np.ndarray) -> Reading:
        best = odds.argmax(axis=1)
        starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        found = [(char, step) for step in starts.tolist() for char in self._alphabet[best[step]]]
        inked = [odds[step, best[step]] for char, step in found if not char.isspace()]
        return Reading(
            text="".join(char for char, _ in found),
            positions=[(step + 0.5) / len(best) for _, step in found],
            confidence=float(np.mean(inked)) if inked else 0,
            crowding=len(found) / len(best),
            digits=self._as_digits(odds, starts) if len(best) <= SHORT else "",
        )

    def _as_digits(self, odds: np.ndarray, starts: np.ndarray) -> str:
        among_digits = odds[:, self._digits]
        steps = starts if len(starts) else [int(among_digits.max(axis=1).argmax())]
        found = among_digits[steps]
        return "".join(map(str, found.argmax(axis=1))) if found.max(axis=1).min() > 0.01 else ""


def _prepared(picture: Pixels, width: int) -> np.ndarray:
    method = cv2.INTER_AREA if len(picture) > 1.5 * HEIGHT else cv2.INTER_LINEAR
    line = cv2.resize(picture, (width, HEIGHT), interpolation=method).astype(np.float32)
    return np.repeat(line[None] / 127.5 - 1, 3, axis=0)
