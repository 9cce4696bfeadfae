"""Rows of a scan that OCR has found in pieces."""

from pagefarm_workers.layout.order.justified import with_justified_rows_joined
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Word

SIZE = 30


def scanned(text, left, right, row):
    box = Box(left, 40 * row, right, 40 * row + SIZE)
    return Line([Word(word, box) for word in text.split()], SIZE)


def joined(*lines):
    from_the_left = sorted(lines, key=lambda line: line.box.left)
    return {line.text for line in with_justified_rows_joined(from_the_left)}


def test_single_words_between_two_whole_rows_are_one_row():
    above, below = "The harbour lies behind a wall", "keeps out the winter storms"
    words = [scanned("built", 0, 120, 1), scanned("with", 180, 290, 1)]
    words.append(scanned("granite that", 350, 600, 1))

    rows = joined(scanned(above, 0, 600, 0), *words, scanned(below, 0, 600, 2))

    assert rows == {above, "built with granite that", below}


def test_a_narrow_gutter_between_two_wide_lines_is_not_a_space():
    texts = ["A line across", "boats wait in the bay", "pickers work on the slope", "and another"]
    places = [(0, 800, 0), (0, 385, 1), (415, 800, 1), (0, 800, 2)]

    assert joined(*(scanned(x, *at) for x, at in zip(texts, places, strict=True))) == {*texts}
