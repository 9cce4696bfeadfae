import random

import pytest

from pagefarm_workers.page.box_index import ENDLESS, index_of_boxes
from pagefarm_workers.page.geometry import Box


@pytest.mark.parametrize("count", [3, 200, 4000])
def test_it_finds_what_a_look_at_every_box_finds_in_the_same_order(count):
    chance = random.Random(count)

    def box(side):
        x, y = chance.randrange(2000), chance.randrange(2000)
        return Box(x, y, x + chance.randrange(side), y + chance.randrange(side))

    index = index_of_boxes(box(80) for _ in range(count))
    for turn in range(60):
        index.items.append(box(80))
        places = [box(300), box(300)._replace(left=-ENDLESS)][: turn % 3]
        near = index.near(*places)
        wanted = [x for x in index.items if any(map(x.touches, places))]
        assert [x for x in near if any(map(x.touches, places))] == wanted
    assert len(near) < len(wanted) + 10
