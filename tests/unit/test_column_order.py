import pytest

from pagefarm_workers.engines.text_layer.column_order import put_left_column_first


def order_of(**boxes):
    blocks = [{"type": "text", "bbox": box, "name": name} for name, box in boxes.items()]
    put_left_column_first(blocks)
    return " ".join(block["name"] for block in blocks)


def test_a_right_column_that_was_read_first_goes_after_the_left():
    order = order_of(
        title=[0.1, 0.1, 0.9, 0.15],
        heading=[0.2, 0.2, 0.3, 0.22],
        figure=[0.55, 0.21, 0.9, 0.5],
        right=[0.52, 0.55, 0.9, 0.9],
        left=[0.1, 0.25, 0.48, 0.9],
    )

    assert order == "title heading left figure right"


@pytest.mark.parametrize(
    "second", [[0.1, 0.55, 0.48, 0.9], [0.05, 0.1, 0.2, 0.5]], ids=["next band", "sidebar"]
)
def test_other_blocks_to_the_left_keep_their_place(second):
    assert order_of(first=[0.52, 0.1, 0.9, 0.5], second=second) == "first second"
