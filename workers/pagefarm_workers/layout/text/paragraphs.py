"""Groups the lines of one column into paragraphs."""

import re
from itertools import pairwise

from pagefarm_workers.layout.body_text import FULL_LINE, BodyText, is_wordy, ratio
from pagefarm_workers.layout.elements import Paragraph
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.wording import (
    BULLET,
    CAPTION,
    IDEOGRAPH,
    SECTION_NUMBER,
    TICK,
    ends_mid_word,
    ends_sentence,
    opens_item,
    starts_mid_sentence,
)

# In ems. A gap is what comes on top of the page's leading.
PARAGRAPH_GAP = 0.35
GAP_IN_A_SENTENCE = 0.7
DOUBLE_SPACING = 2.6
FIELD_GAP = 6
NARROWEST_LETTERS = 0.38  # on average
LEAST_INDENT = 0.7
CENTRED_INDENT, CENTRED_SLACK = 0.3, 0.4
ROOM_IN_A_SENTENCE, ROOM_AFTER_A_SENTENCE = 2, 0.6  # that a line may leave unused

# Ratios of one line's size or stroke to the next one's, from which they are of different types.
OTHER_SIZE, OTHER_MEASURED_SIZE = 1.1, 1.35
OTHER_SIZE_IN_A_SENTENCE, OTHER_SIZE_IN_A_WORD = 1.5, 1.3
OTHER_WEIGHT = 1.3

# Ratios to the body text's size and stroke. OCR's measures need more room.
LARGE, MEASURED_LARGE, MEASURED_LARGER, SMALL = 1.14, 1.2, 1.5, 0.85
NEAR_BODY = (0.8, 1.2)
BOLD, MEASURED_HEAVY, MEASURED_BOLD, MEASURED_BOLD_WORD = 1.25, 1.1, 1.22, 1.3

WIDE_LINE = 0.75  # the share of the room up to the margin
SHORT_LINE, DOUBLE_SPACED_LINE, LONG_LINE = 4, 6, 8  # words
LONGEST_WORD = 12  # characters
LONGEST_HEADING = 3  # lines

_FIELD = re.compile(r"[A-Z][\w./#-]*( [\w./#-]+){0,3}: \S")


def paragraphs_of(lines: list[Line], margin: float, body_text: BodyText) -> list[Paragraph]:
    """`margin` is the column's right edge."""
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _continues(groups[-1], line, margin, body_text):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [Paragraph(group) for group in groups]


def is_display_type(line: Line, body_text: BodyText) -> bool:
    """Whether the line is larger or bolder than the page's body text."""
    size, stroke = line.size / body_text.size, line.stroke / max(body_text.stroke, 0.1)
    if body_text.is_exact:
        return size > LARGE or (size > SMALL and stroke > BOLD * size)
    if size > MEASURED_LARGER or (size > MEASURED_LARGE and stroke > MEASURED_HEAVY):
        return True
    bold = MEASURED_BOLD if len(line.text) > LONGEST_WORD else MEASURED_BOLD_WORD
    return size > SMALL and stroke > bold


def _continues(group: list[Line], line: Line, margin: float, body_text: BodyText) -> bool:
    last = group[-1]
    if BULLET.match(line.text) or TICK.match(line.text) or last.vertical or line.vertical:
        return False
    em = (last.size + line.size) / 2
    em = body_text.size if NEAR_BODY[0] < em / body_text.size < NEAR_BODY[1] else em
    leading, sizes = (line.box.y - last.box.y) / em, ratio(last.size, line.size)
    is_open, is_apart = not ends_sentence(last.text), leading > body_text.leading + PARAGRAPH_GAP
    is_short = last.box.width < WIDE_LINE * line.box.width and last.stroke > line.stroke
    is_label = len(group) == 1 and (is_apart or is_short)
    if is_label and body_text.is_exact and _changes_weight(group, line):
        return False  # a heading or a running head, over text that starts in lower case
    if is_open and starts_mid_sentence(line.text) and sizes < OTHER_SIZE_IN_A_SENTENCE:
        widest = DOUBLE_SPACING if is_wordy(last, DOUBLE_SPACED_LINE) else 0
        return leading < max(body_text.leading + GAP_IN_A_SENTENCE, widest)
    if is_apart or line.box.shared_width(last.box) <= 0:
        return False
    if len(group) == 1 and _FIELD.match(last.text) and _FIELD.match(line.text):
        return False
    if ends_mid_word(last.text) and is_wordy(last, SHORT_LINE) and sizes < OTHER_SIZE_IN_A_WORD:
        return True  # though the rest may look like an item's number
    if sizes > (OTHER_SIZE if body_text.is_exact else OTHER_MEASURED_SIZE):
        return False
    if _changes_weight(group, line):
        # Bold words that open a paragraph may fill its first line, and go on in the second.
        stays_bold = last.words[-1].style.bold and line.words[0].style.bold
        is_full = last.box.right > margin - em and (stays_bold or is_wordy(last, LONG_LINE))
        if not (is_open and is_full):
            return False
    return _is_wrapped(group, line, margin, em, body_text)


def _is_wrapped(
    group: list[Line], line: Line, margin: float, em: float, body_text: BodyText
) -> bool:
    """Whether the indents and the room at the end of the last line show that the text wrapped."""
    last = group[-1]
    is_sparse = last.box.width > (FIELD_GAP + NARROWEST_LETTERS * len(last.text)) * em
    gaps = (b.box.left - a.box.right for a, b in pairwise(last.words[1:]))
    if is_sparse and max(gaps, default=0) > FIELD_GAP * em:
        return False  # It reaches the margin only because its parts are set far apart.
    is_open, indent = not ends_sentence(last.text), (line.box.left - last.box.left) / em
    is_item = opens_item(line.text) or SECTION_NUMBER.match(line.text) or CAPTION.match(line.text)
    if is_item and (not is_open or abs(indent) > LEAST_INDENT or opens_item(group[0].text)):
        return False
    is_heading = len(group) < LONGEST_HEADING and all(
        is_display_type(x, body_text) for x in (last, line)
    )
    is_centred = abs(indent) > CENTRED_INDENT and abs(line.box.x - last.box.x) < CENTRED_SLACK * em
    if is_open and (is_heading or is_centred):
        return not is_item
    if not is_open and _is_indented_anew(group, indent):
        return False
    is_wide = last.box.width > WIDE_LINE * (margin - last.box.left) and is_wordy(line, FULL_LINE)
    if (
        is_wide or last in body_text.lines or line in body_text.lines
    ):  # it may wrap short of the margin
        margin = max(other.box.right for other in [*group[-2:], line])
    first_word = em if IDEOGRAPH.match(line.text) else line.words[0].box.width
    room = ROOM_IN_A_SENTENCE if is_open else ROOM_AFTER_A_SENTENCE
    return last.box.right + first_word + room * em > margin


def _changes_weight(group: list[Line], line: Line) -> bool:
    return len(group) <= LONGEST_HEADING and ratio(group[-1].stroke, line.stroke) > OTHER_WEIGHT


def _is_indented_anew(group: list[Line], indent: float) -> bool:
    """Whether the indent starts a paragraph: a first-line indent, or a hanging one."""
    if len(group) == 1:
        return indent > LEAST_INDENT and not opens_item(group[0].text)
    return abs(indent) > LEAST_INDENT
