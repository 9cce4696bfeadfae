"""Proves that a model server's device gives right answers, before any slot relies on it."""

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from pagefarm_workers.inference.batcher import Batcher
from pagefarm_workers.inference.networks import MAX_TILE_SIDE, STEP, Pace, Pixels, line_height
from pagefarm_workers.inference.shapes import (
    STRIP_WIDTHS,
    TILE_SIDES,
    Network,
    Shape,
    largest_batch,
    pack,
)
from pagefarm_workers.inference.torch_backend.networks import TorchNetworks

_PROOF = "1234567890"  # recognisers of all scripts know the digits
_LINE_WIDTH = 240


def check_networks(networks: TorchNetworks, batcher: Batcher, largest: bool) -> None:
    """On a card, give it `largest`: the memory of those batches then serves all the others."""
    alphabets = networks.traits.alphabets
    for name in sorted(alphabets, key=lambda name: name != "careful"):  # that one needs the most
        alphabet, line = alphabets[name], _printed(_LINE_WIDTH, line_height(name))
        [strip], places = pack(
            [line] * (STRIP_WIDTHS[-1] // (_LINE_WIDTH + STEP) if largest else 2)
        )
        shape = Shape(Network("recognise", name), *strip.shape)
        batch = strip[None].repeat(largest_batch(shape, batcher.batch_ratio), axis=0)
        steps = batcher.submit(shape, batch).result()[-1, places[-1].left // STEP :, 0]
        classes = torch.from_numpy(steps[: _LINE_WIDTH // STEP]).unique_consecutive()
        text = "".join(alphabet.characters[int(n)] for n in classes).strip()
        if text != _PROOF:
            raise ValueError(f"the {name} recogniser reads {text!r} where {_PROOF!r} stands")
    side = MAX_TILE_SIDE if largest else TILE_SIDES[0]
    # Detectors pool over their whole input, so one line on a large blank page would be faint.
    line = _printed(TILE_SIDES[0], 96)
    tile = np.pad(line, [(0, side - length) for length in line.shape], "wrap")
    paces: list[Pace] = ["careful", "fast"] if networks.traits.has_fast_detector else ["careful"]
    for pace in paces:
        [text_map] = batcher.submit(Shape(Network("detect", pace), side, side), tile[None]).result()
        if not text_map[tile < 128].mean() > 64 > text_map.mean():
            raise ValueError(f"the {pace} detector doesn't find the lines on a test page")


def _printed(width: int, height: int) -> Pixels:
    picture = Image.new("L", (width, height), "white")
    font = ImageFont.load_default(34)
    ImageDraw.Draw(picture).text((width / 2, height / 2), _PROOF, "black", font, anchor="mm")
    return np.array(picture)
