"""Pages with a text layer that the analyser alone gets wrong."""

from pagefarm_workers.engines.geometry import Box
from pagefarm_workers.engines.text_layer.aligned_text import laid_out
from pagefarm_workers.engines.text_layer.ink import PageInk
from pagefarm_workers.engines.text_layer.margins import restore_body_text
from tests.support.reducing import text_block

UNCUT = {"type": "table", "bbox": [0, 0, 1, 1], "content": "aligned text"}


def ink_of(*texts):
    """Each text is (x, y, characters), in a type 10 points high and 5 wide."""
    lines = []
    for x, y, text in texts:
        boxes = [(x + 5 * n, y, x + 5 * n + 5, y + 10) for n in range(len(text))]
        chars = [{"char": char, "bbox": box} for char, box in zip(text, boxes, strict=True)]
        lines.append((Box(x, y, boxes[-1][2], y + 10), chars))
    return PageInk(612, 792, lines, [], [])


def test_a_table_left_as_aligned_text_gets_cells():
    rows = [["Source", "Kind", "Words"], ["Web", "Plain pages", "3.3T"], ["Code", "Files", "70B"]]
    cells = [(72 + 90 * x, 100 + 14 * y, rows[y][x]) for y in range(3) for x in range(3)]
    [table] = laid_out(UNCUT, ink_of(*cells))
    expected = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    assert table["content"] == f"<table>{expected}</table>"


def test_columns_of_prose_taken_for_a_table_are_read_in_turn():
    left, right = "the left column goes on here", "and the right one over there"
    lines = [(x, 100 + 12 * y, text) for y in range(15) for x, text in ((72, left), (230, right))]
    texts = [block["content"][0]["content"] for block in laid_out(UNCUT, ink_of(*lines))]
    assert texts == [" ".join([left] * 15), " ".join([right] * 15)]


def test_a_listing_stays_as_it_is():
    code = ["DO 10 I=1,N", "   X(I)=0", "   IF(I.GT.3) STOP", "10 CONTINUE"]
    ink = ink_of(*((72, 100 + 12 * row, line) for row, line in enumerate(code)))
    assert laid_out(UNCUT, ink) == [UNCUT]


def test_on_a_lone_page_the_line_with_the_page_number_is_a_footer():
    page = [text_block("Some text."), *(text_block(x, top=0.95, lines=1) for x in ("Gazette", "4"))]
    restore_body_text([page])
    assert [block["type"] for block in page] == ["text", "footer", "page_number"]
