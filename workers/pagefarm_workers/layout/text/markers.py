"""Joins bullets and the numbers of items to their text."""

from collections import Counter
from collections.abc import Sequence

from pagefarm_workers.layout.body_text import is_wordy
from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Word, merged
from pagefarm_workers.page.wording import is_marker, word_count

WIDEST_GAP = 3  # ems between a marker and its text
WIDEST_GAP_AFTER_DASH = 1.5  # ems; further off, a dash is an empty cell
SAME_ROW = 0.5  # ems between the centres of two lines
COLUMN_REACH = 8  # ems above and below a marker in which its column is sought
SAME_INDENT = 4  # pixels


def with_markers_attached(lines: list[Line], verticals: Sequence[Box] = ()) -> list[Line]:
    """Joins each bullet or item number to its text, so that they aren't taken for a column.

    Nothing is joined across one of `verticals`, the page's vertical rules.
    """
    lines = _with_bullets(lines)
    result = dict.fromkeys(lines)
    index, current, rules = BoxIndex(lines), BoxIndex(lines), index_of_boxes(verticals)
    largest = max((line.size for line in lines), default=0)
    for marker in (line for line in lines if is_marker(line.text) and not line.vertical):
        near = current.near(marker.box.grown(WIDEST_GAP * largest, SAME_ROW * largest))
        row = [x for x in near if abs(x.box.y - marker.box.y) < SAME_ROW * x.size]
        row = [line for line in row if line in result and line is not marker]
        after = [line for line in row if line.box.left > marker.box.x]
        text = min(after, key=lambda line: line.box.left, default=None)
        if text is None or text.vertical or not word_count(text.text) or marker not in result:
            continue
        gap = text.box.left - marker.box.right
        is_first = not any(0 < marker.box.left - line.box.right < gap for line in row)
        is_near = gap < (WIDEST_GAP_AFTER_DASH if marker.text == "-" else WIDEST_GAP) * text.size
        between = Box(marker.box.right, marker.box.y, text.box.left, marker.box.y)
        if any(map(between.touches, rules.near(between))):
            continue
        if is_first and is_near and not _ends_a_column(marker, text, index):
            del result[marker], result[text]
            current.items.append(merged([marker, text]))
            result[current.items[-1]] = None
    return list(result)


def _with_bullets(lines: list[Line]) -> list[Line]:
    """Replaces letters that serve as bullets with real bullets.

    Word processors draw a bullet as a letter of another font, the same one for each item.
    """

    def look(line: Line) -> tuple[str, str | None, int]:
        return line.words[0].text, line.words[0].style.font, round(line.box.left / SAME_INDENT)

    letters = [x for x in lines if len(text := x.words[0].text) == 1 and text.islower()]
    if not letters or not letters[0].is_exact:
        return lines
    fonts = {x.style.font for line in lines for x in line.words[:2] if len(x.text) > 1}
    # Inside a line, any letter but an "o" may be a variable in a font of its own.
    letters = [x for x in letters if x.text[1:] == "" or x.text[0] == "o"]
    counts = Counter(look(line) for line in letters if line.words[0].style.font not in fonts)
    bullets = {line for line in letters if counts[look(line)] > 1 and not line.words[0].style.maths}
    return [
        x.with_words([Word("•", *x.words[0][1:3]), *x.words[1:]]) if x in bullets else x
        for x in lines
    ]


def _ends_a_column(marker: Line, text: Line, index: BoxIndex[Line]) -> bool:
    """Whether the marker belongs to the column on its left, as an equation's number does."""
    near = marker.box.grown(marker.size / 2, COLUMN_REACH * marker.size)
    lines = index.near(near)
    return any(near.touches(x.box) and x.box.right < text.box.left and is_wordy(x) for x in lines)
