"""Reads pictures of single lines."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from pagefarm_core.errors import EngineBroken
from pagefarm_workers.engines.lite.geometry import Pixels
from pagefarm_workers.engines.lite.model_files import REMEDY, ModelFiles
from pagefarm_workers.engines.lite.ocr.network import load_network

HEIGHT = 48
STEP = 8  # the pixels of width behind each output of the network
MAX_WIDTH = 4000
LONG = 8  # times its height
MIN_SQUEEZE = 0.65
DOUBT = 0.95
ROOMY, IDEAL, CROWDED = 0.48, 0.6, 0.7  # characters per step; when crowded, some get lost


@dataclass(frozen=True)
class Reading:
    text: str
    positions: list[float]
    """Of each character, from 0 to 1 along the picture."""
    confidence: float
    crowding: float
    """Characters per step."""


class Recogniser:
    def __init__(self, files: ModelFiles, threads: int, int8: bool) -> None:
        # Threads take whole lines, which scales better than sharing each one.
        self._threads = threads
        self._network = load_network(files.recogniser, 1, int8)
        self._input = self._network.get_inputs()[0].name
        if files.alphabet:
            characters = files.alphabet.read_text("utf-8", "replace")
        else:
            characters = self._network.get_modelmeta().custom_metadata_map.get("character", "")
        self._alphabet = ["", *characters.removesuffix("\n").split("\n"), " "]
        if self._network.get_outputs()[0].shape[-1] != len(self._alphabet):
            raise EngineBroken(
                "bad_lite_models",
                f"{files.recogniser} is not a PP-OCR recogniser, or its list of characters is "
                "missing or belongs to another model.",
                REMEDY,
            )

    def read_all(self, pictures: list[Pixels]) -> list[Reading]:
        """Time goes with width, so long lines are narrowed as far as the page's type allows."""
        long = [n for n, line in enumerate(pictures) if line.shape[1] > LONG * line.shape[0]]
        sampled = long[len(long) // 10 :: max(1, len(long) // 5)]
        with ThreadPoolExecutor(self._threads) as pool:
            found = pool.map(lambda n: self._read_with_care(pictures[n], 1), sampled)
            known = dict(zip(sampled, found, strict=True))
            crowding = median([reading.crowding for reading in known.values()] or [IDEAL])
            squeezes = dict.fromkeys(long, max(crowding / IDEAL, MIN_SQUEEZE))

            def read_one(n: int) -> Reading:
                return known.get(n) or self._read_with_care(pictures[n], squeezes.get(n, 1))

            return list(pool.map(read_one, range(len(pictures))))

    def _read_with_care(self, picture: Pixels, squeeze: float) -> Reading:
        quick = self.read(picture, squeeze)
        # A lost letter shows, but a lost digit doesn't.
        if quick.crowding > (IDEAL if re.search(r"\d[\d.,]\d", quick.text) else CROWDED):
            return self.read(picture, squeeze * quick.crowding / ROOMY)
        if quick.confidence < DOUBT:
            wider = self.read(picture, max(1.3 * squeeze, 1))
            return max(quick, wider, key=lambda reading: reading.confidence)
        return quick

    def read(self, picture: Pixels, squeeze: float = 1) -> Reading:
        steps = round(picture.shape[1] / picture.shape[0] * HEIGHT * squeeze / STEP)
        width = min(max(steps, 2) * STEP, MAX_WIDTH)
        shrinking = picture.shape[0] > 1.5 * HEIGHT
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        line = cv2.resize(picture, (width, HEIGHT), interpolation=method).astype(np.float32)
        batch = np.repeat(line[None, None] / 127.5 - 1, 3, axis=1)
        odds = self._network.run(None, {self._input: batch})[0][0]
        best = odds.argmax(axis=1)
        starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        found = [(char, step) for step in starts.tolist() for char in self._alphabet[best[step]]]
        inked = [odds[step, best[step]] for char, step in found if not char.isspace()]
        return Reading(
            text="".join(char for char, _ in found),
            positions=[(step + 0.5) / len(best) for _, step in found],
            confidence=float(np.mean(inked)) if inked else 0,
            crowding=len(found) / len(best),
        )
