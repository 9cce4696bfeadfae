"""How lines are packed into strips, and how pages share their round trips."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagefarm_workers.inference.lockstep import Lockstep
from pagefarm_workers.inference.networks import MAX_LINE_WIDTH, STEP
from pagefarm_workers.inference.shapes import (
    STRIP_WIDTHS,
    Network,
    Shape,
    largest_batch,
    line_batch_pixels,
    pack,
)
from pagefarm_workers.page.geometry import spans


def lines_of(steps):
    return [np.full((4, STEP * x), n % 255 + 1, np.uint8) for n, x in enumerate(steps)]


@given(st.lists(st.integers(2, MAX_LINE_WIDTH // STEP), min_size=1, max_size=60))
def test_each_line_lies_whole_and_apart_in_its_strip(steps):
    strips, places = pack(lines := lines_of(steps))

    assert {strip.shape[1] for strip in strips}.issubset(STRIP_WIDTHS)
    assert sum(len(spans(strip[-1])) for strip in strips) == len(lines)
    for line, (strip, left) in zip(lines, places, strict=True):
        assert (left, left + line.shape[1]) in spans(strips[strip][-1])
        assert np.array_equal(strips[strip][:-1, left : left + line.shape[1]], line)


@pytest.mark.parametrize("steps", [(6, 18), (80, 130), (4, 130)], ids=["cells", "prose", "both"])
def test_a_chunks_lines_get_little_padding(steps):
    lines = lines_of(np.random.default_rng(0).integers(*steps, 1000))

    assert sum(x.size for x in pack(lines)[0]) * 4 / 5 < 1.15 * sum(x.size for x in lines)


@pytest.mark.parametrize("ratio", [1, 2, 5, 16, 64])
def test_the_ratio_bounds_every_batch(ratio):
    for width in STRIP_WIDTHS:
        count = largest_batch(Shape(Network("recognise", "fast"), 33, width), ratio)

        assert 0 < count * width <= line_batch_pixels(ratio) <= max(1024 * ratio, STRIP_WIDTHS[-1])


class Echo:
    traits = None

    def __init__(self):
        self.calls = []

    def detect(self, pace, tiles):
        return self.recognise("detector", tiles)

    def recognise(self, name, lines):
        self.calls.append((name, sorted(lines)))
        if "bad" in lines:
            raise ValueError("bad")
        return [f"{name} {line}" for line in lines]


def page(networks, name, detections):
    found = [networks.detect("fast", [name]) for _ in range(detections)]
    return found[-1] + networks.recognise("fast", [f"{name}1", f"{name}2"])


def test_pages_share_each_round_trip_even_after_one_has_made_an_extra_call():
    together = Lockstep(echo := Echo())

    found = together.run([partial(page, together, *x) for x in (("a", 1), ("b", 2), ("c", 1))])

    assert found == [[f"detector {x}", f"fast {x}1", f"fast {x}2"] for x in "abc"]
    assert [len(pictures) for _, pictures in echo.calls] == [3, 1, 6]


@pytest.mark.parametrize("bad", [lambda networks: page(networks, "bad", 1), lambda _: int("bad")])
def test_an_error_in_a_round_trip_or_in_a_page_leaves_no_page_waiting(bad):
    together = Lockstep(Echo())

    with pytest.raises(ValueError, match="bad"):
        together.run([partial(page, together, "a", 2), partial(bad, together)])
