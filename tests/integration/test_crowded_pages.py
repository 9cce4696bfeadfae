"""The work on a page grows as its content does. Work is counted in calls, never in seconds."""

import math
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Box
from tests.support import text_pages
from tests.support.odd_documents import assembled, sheet_objects, stream

SHAPES = {
    "square": "0 0 44 16 re S",
    "shaded": "0.9 g 0 0 44 16 re B 0 g",
    "round": "0 0 m 44 0 l 50 4 50 16 44 20 c 0 20 l -6 16 -6 4 0 0 c S",
}


def page(content, width, height):
    objects = sheet_objects(1) | {11: stream("\n".join(content))}
    objects[2] = objects[2].replace("400 500", f"{width} {height}")
    return assembled(objects)


def drawing(count, shape, pitch=(60, 30), scatter=0):
    across, chance = math.isqrt(count), random.Random(0)
    boxes = []
    for n in range(count):
        places = zip((n % across, n // across), pitch, strict=True)
        x, y = (200 + step * place + chance.uniform(0, scatter) for place, step in places)
        label = f"BT /F 7 Tf 3 5 Td (Node {n}) Tj ET"
        boxes.append(f"q 1 0 0 1 {x:.1f} {y:.1f} cm {SHAPES[shape]} {label} Q")
    return page(boxes, *(400 + step * across for step in pitch))


def table(count, ruled=False):
    cells = (
        f"BT /F 6 Tf {40 + 60 * x} {40 + 9 * (count - y)} Td ({text}) Tj ET"
        for y in range(count)
        for x, text in enumerate([f"Node {y}", y * 7919 % 1000, f"{y % 97}.50", "north"])
    )
    rules = (f"35 {47 + 9 * y} m 280 {47 + 9 * y} l S" for y in range(count + 1) if ruled)
    return page([*cells, *rules], 320, 80 + 9 * count)


PAGES = {
    "boxes": lambda count: drawing(count, "square"),
    "shaded boxes": lambda count: drawing(count, "shaded"),
    "round boxes": lambda count: drawing(count, "round", (68, 68)),
    "scattered boxes": lambda count: drawing(count, "square", (70, 70), scatter=25),
    "unruled table": table,
    "ruled table": lambda count: table(count, ruled=True),
}


def calls_to_read(path, pdf):
    path.write_bytes(pdf)
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    before = sys.gettrace()
    sys.settrace(count)  # it returns None, so it hears of calls only
    try:
        [blocks] = text_pages.read(path, 1, images=False)
    finally:
        sys.settrace(before)
    return calls, blocks


@pytest.mark.slow
@pytest.mark.parametrize("kind", PAGES)
def test_four_times_the_content_takes_about_four_times_the_work(tmp_path, kind):
    calls_to_read(tmp_path / "a.pdf", PAGES[kind](4))  # the imports
    (few, _), (many, blocks) = (
        calls_to_read(tmp_path / "a.pdf", PAGES[kind](count)) for count in (225, 900)
    )
    assert many < 5 * few
    assert "Node 450" in str(blocks)


corners = st.tuples(*[st.floats(0, 500)] * 2, *[st.floats(0, 80)] * 2)
boxes = corners.map(lambda x: Box(x[0], x[1], x[0] + x[2], x[1] + x[3]))


@given(st.lists(st.lists(boxes, min_size=10, max_size=40), max_size=4), boxes)
def test_a_growing_index_finds_what_a_search_of_all_finds(batches, place):
    index = index_of_boxes([])
    for batch in batches:
        index.items += batch
        assert [*filter(place.touches, index.near(place))] == [*filter(place.touches, index.items)]
        assert index.held_by(place) == [*filter(place.holds, index.items)]
