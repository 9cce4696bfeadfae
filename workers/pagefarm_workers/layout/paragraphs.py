"""Groups the lines of one column into paragraphs."""

from collections import Counter
from collections.abc import Sequence

from pagefarm_workers.layout.elements import Paragraph
from pagefarm_workers.layout.prose import Prose, is_wordy
from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Word, index_of_lines, merged
from pagefarm_workers.page.wording import (
    BULLET,
    CAPTION,
    IDEOGRAPH,
    SECTION_NUMBER,
    ends_mid_word,
    ends_sentence,
    is_marker,
    opens_item,
    starts_mid_sentence,
    word_count,
)


def with_markers_attached(lines: list[Line], verticals: Sequence[Box] = ()) -> list[Line]:
    """Joins each bullet or item number to its text, so that they aren't taken for a column.

    Nothing is joined across one of `verticals`, the page's vertical rules.
    """
    lines = _with_bullets(lines)
    result = dict.fromkeys(lines)
    index, current, rules = index_of_lines(lines), index_of_lines(lines), index_of_boxes(verticals)
    largest = max((line.size for line in lines), default=0)
    for marker in (line for line in lines if is_marker(line.text) and not line.vertical):
        near = current.near(marker.box.grown(3 * largest, largest / 2))
        row = [x for x in near if abs(x.box.y - marker.box.y) < 0.5 * x.size and x is not marker]
        row = [line for line in row if line in result]
        after = [line for line in row if line.box.left > marker.box.x]
        text = min(after, key=lambda line: line.box.left, default=None)
        if text is None or text.vertical or not word_count(text.text) or marker not in result:
            continue
        gap = text.box.left - marker.box.right
        is_first = not any(0 < marker.box.left - line.box.right < gap for line in row)
        is_near = gap < (1.5 if marker.text == "-" else 3) * text.size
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
        return line.text, line.words[0].style.font, round(line.box.left / 4)

    fonts = {line.words[0].style.font for line in lines if len(line.text) > 1}
    letters = [x for x in lines if len(x.text) == 1 and x.text.islower() and x.is_exact]
    counts = Counter(look(line) for line in letters if line.words[0].style.font not in fonts)
    bullets = {line for line in letters if counts[look(line)] > 1 and not line.words[0].style.maths}
    return [
        x.with_words([Word("•", x.box, x.words[0].style)]) if x in bullets else x for x in lines
    ]


def _ends_a_column(marker: Line, text: Line, index: BoxIndex[Line]) -> bool:
    """Whether the marker belongs to the column on its left, as an equation's number does."""
    near = marker.box.grown(marker.size / 2, 8 * marker.size)
    lines = index.near(near)
    return any(near.touches(x.box) and x.box.right < text.box.left and is_wordy(x) for x in lines)


def paragraphs_of(lines: list[Line], margin: float, prose: Prose) -> list[Paragraph]:
    """`margin` is the column's right edge."""
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _continues(groups[-1], line, margin, prose):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [Paragraph(group) for group in groups]


def _continues(group: list[Line], line: Line, margin: float, prose: Prose) -> bool:
    last = group[-1]
    size = (last.size + line.size) / 2
    size = prose.size if 0.8 < size / prose.size < 1.2 else size
    leading = (line.box.y - last.box.y) / size
    is_open = not ends_sentence(last.text)
    if BULLET.match(line.text) or last.vertical or line.vertical:
        return False
    is_set_apart = len(group) == 1 and leading > prose.leading + 0.35
    if is_set_apart and prose.is_exact and _changes_weight(group, line):
        return False  # a running head over a sentence that goes on from the page before
    if is_open and starts_mid_sentence(line.text) and _ratio(last.size, line.size) < 1.5:
        return leading < max(prose.leading + 0.7, 2.6 * is_wordy(last, 6))
    if leading > prose.leading + 0.35 or line.box.shared_width(last.box) <= 0:
        return False
    if ends_mid_word(last.text) and is_wordy(last, 4) and _ratio(last.size, line.size) < 1.3:
        return True  # though the rest may look like an item's number
    is_full = is_open and is_wordy(last, 8) and last.box.right > margin - size
    if _ratio(last.size, line.size) > (1.1 if prose.is_exact else 1.35) or (
        _changes_weight(group, line) and not is_full
    ):
        return False
    indent = (line.box.left - last.box.left) / size
    is_item = opens_item(line.text) or SECTION_NUMBER.match(line.text) or CAPTION.match(line.text)
    if is_item and (not is_open or abs(indent) > 0.7 or opens_item(group[0].text)):
        return False
    if is_open and len(group) < 3 and all(is_display_type(x, prose) for x in (last, line)):
        return not is_item  # a heading of several lines
    if is_open and abs(indent) > 0.3 and abs(line.box.x - last.box.x) < 0.4 * size:
        return not is_item  # centred lines
    if not is_open and _is_indented_anew(group, indent):
        return False
    is_wide = last.box.width > 0.75 * (margin - last.box.left) and is_wordy(line, 5)
    if is_wide or last in prose.lines or line in prose.lines:  # it may wrap short of the margin
        margin = max(other.box.right for other in [*group[-2:], line])
    first_word = size if IDEOGRAPH.match(line.text) else line.words[0].box.width
    return last.box.right + first_word + (2 if is_open else 0.6) * size > margin


def is_display_type(line: Line, prose: Prose) -> bool:
    """Whether the line is larger or bolder than the page's body text."""
    size, stroke = line.size / prose.size, line.stroke / max(prose.stroke, 0.1)
    if prose.is_exact:
        return size > 1.14 or (size > 0.85 and stroke > 1.25 * size)
    bold = 1.22 if len(line.text) > 12 else 1.3  # a few letters measure less surely
    return size > 1.5 or (size > 1.2 and stroke > 1.1) or (size > 0.85 and stroke > bold)


def _changes_weight(group: list[Line], line: Line) -> bool:
    return len(group) < 4 and _ratio(group[-1].stroke, line.stroke) > 1.3


def _is_indented_anew(group: list[Line], indent: float) -> bool:
    """Whether the indent starts a paragraph: a first-line indent, or a hanging one."""
    if len(group) == 1:
        return indent > 0.7 and not opens_item(group[0].text)
    return abs(indent) > 0.7


def _ratio(one: float, other: float) -> float:
    return max(one, other) / max(min(one, other), 0.1)
