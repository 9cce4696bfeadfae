"""Tells headings, captions and footnotes from plain paragraphs."""

import re
from itertools import takewhile

from pagefarm_workers.layout.body_text import FULL_LINE, BodyText, is_wordy, ratio
from pagefarm_workers.layout.elements import Element, Paragraph, Table
from pagefarm_workers.layout.text.paragraphs import LARGE, SMALL, is_display_type
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import typical_size
from pagefarm_workers.page.model import Page, Rules
from pagefarm_workers.page.wording import (
    BULLET,
    CAPTION,
    ENUMERATOR,
    SECTION_NUMBER,
    TICK,
    ends_sentence,
    opens_item,
    starts_mid_sentence,
    word_count,
)

# Ratios to the size of the body text.
TITLE_SIZE, CHAPTER_SIZE, LABEL_SIZE, NOTE_SIZE = 1.3, 1.35, 1.1, 0.92
SAME_SIZE = 1.02  # the ratio of two headings' sizes
# In words.
LONGEST_HEADING, LONGEST_PLAIN_HEADING, LONGEST_WITH_A_STOP = 22, 10, 6
LONGEST_LOGO, LONGEST_LABEL = 2, 3
HEADING_LINES, PLAIN_HEADING_LINES = 4, 2  # at most
LONGEST_ACRONYM = 5  # characters
LEAST_CONFIDENCE = 0.9
LEAST_LETTERS = 0.5  # the share of a heading's characters, unless it is as large as a title
LABEL_GAP = 0.5  # ems from a form's label to its value
NOTE_RULE_REACH = 2  # ems from a footnote to its rule
HIGHEST_NOTE = 0.4  # the share of the page's height

_FOOTNOTE_MARK = re.compile(r"(\d{1,3}|[*†‡§⁰¹²³⁴-⁹]+) ?[\"“\u2018]*[^\W\d]")
_CHAPTER = re.compile(r"(?i)((article|section|clause|chapter|§) ?)?\d{1,2}\.? ")
_CHINESE_SECTION = re.compile(r"第.{1,3}[章节]|[一二三四五六七八九十]{1,3}、")


def assign_roles(column: list[Element], page: Page, body_text: BodyText) -> None:
    for index, element in enumerate(column):
        if not isinstance(element, Paragraph):
            continue
        following = column[index + 1] if index + 1 < len(column) else None
        neighbours = column[max(0, index - 1) : index + 2]
        if not all(isinstance(x, Paragraph) for x in neighbours) and CAPTION.match(element.text):
            element.kind = "caption"
        elif _is_heading(element, following, body_text):
            element.kind, element.level = "heading", _level(element, body_text)
    _mark_footnotes(column, page, body_text)


def mark_title(elements: list[Element], page: Box, body_text: BodyText) -> None:
    """On a first page, the largest heading is the document's title if it is large and high."""
    sizes = {x: typical_size(x.lines) for x in elements if isinstance(x, Paragraph) and x.level}
    high = [heading for heading in sizes if heading.box.y < page.y]
    largest = max(high, key=sizes.__getitem__, default=None)
    opening = {*takewhile(lambda element: not isinstance(element, Table), elements)}
    phrases = [x for x in high if x in opening and word_count(x.text) > LONGEST_LOGO]
    title = max(phrases, key=sizes.__getitem__, default=largest)
    if title is None or largest is None:
        return
    far = (x for x in sizes if -x.box.shared_height(title.box) > HEADING_LINES * sizes[x])
    if _CHAPTER.match(title.text) or any(ratio(sizes[x], sizes[title]) < SAME_SIZE for x in far):
        title = largest  # the phrase heads one of several sections, so the short one is no logo
    if sizes[title] > TITLE_SIZE * body_text.size:
        title.kind, title.level = "title", None


def _is_heading(paragraph: Paragraph, following: Element | None, body_text: BodyText) -> bool:
    if len(lines := paragraph.lines) > HEADING_LINES or lines[0].vertical:
        return False
    if not _is_worded_as_heading(text := paragraph.text):
        return False
    if min(line.confidence for line in lines) < LEAST_CONFIDENCE:
        return False
    words, size = word_count(text), typical_size(lines) / body_text.size
    name = SECTION_NUMBER.sub("", text, count=1)
    if size < TITLE_SIZE and sum(map(str.isalpha, name)) < LEAST_LETTERS * len(name):
        return False
    if size < LARGE and (_is_step(paragraph) or (CAPTION.match(text) and words > LONGEST_LABEL)):
        return False
    if all(is_display_type(line, body_text) for line in lines):
        is_sentence = text.endswith(".") and words > LONGEST_WITH_A_STOP
        is_unfinished = re.search(r"\b(and|or)$", text)
        return not (
            is_sentence or is_unfinished or _labels_a_value(paragraph, following, body_text)
        )
    if len(lines) > PLAIN_HEADING_LINES or words > LONGEST_PLAIN_HEADING or ends_sentence(text):
        return False
    leads_text = isinstance(following, Paragraph) and is_wordy(following.lines[0], FULL_LINE)
    is_capitals = text.isupper() and len(text) > LONGEST_ACRONYM and size > SMALL
    is_numbered = SECTION_NUMBER.match(text) or _CHINESE_SECTION.match(text)
    return leads_text and bool(is_capitals or is_numbered)


def _is_worded_as_heading(text: str) -> bool:
    if not 1 <= word_count(text) <= LONGEST_HEADING or starts_mid_sentence(text):
        return False
    return not (BULLET.match(text) or TICK.match(text) or re.search(r"[,;\uff0c。=@]$|=", text))


def _is_step(paragraph: Paragraph) -> bool:
    """Whether it is an instruction such as "2. Choose **Save as**", whose verb is not bold."""
    words = paragraph.lines[0].words[1:]
    is_mixed = any(word.style.bold for word in words) and not words[0].style.bold
    return is_mixed and bool(ENUMERATOR.match(paragraph.text))


def _labels_a_value(label: Paragraph, following: Element | None, body_text: BodyText) -> bool:
    """Whether it is a form's label: a few bold words, with a value as short right below."""
    if not isinstance(following, Paragraph) or opens_item(following.text):
        return False
    size = typical_size(label.lines)
    is_tight = following.box.top - label.box.bottom < LABEL_GAP * size
    are_short = max(word_count(label.text), word_count(following.text)) <= LONGEST_LABEL
    return is_tight and are_short and size < LABEL_SIZE * body_text.size


def _level(heading: Paragraph, body_text: BodyText) -> int:
    if number := SECTION_NUMBER.match(heading.text):
        return min(2 + number[0].rstrip(".").count("."), 6)
    is_large = typical_size(heading.lines) > CHAPTER_SIZE * body_text.size
    return 2 if is_large or _CHAPTER.match(heading.text) else 3


def _mark_footnotes(column: list[Element], page: Page, body_text: BodyText) -> None:
    """Marks small type at the foot of a column as footnotes.

    They start at the first reference mark, below a rule, or below a sentence that goes on.
    """
    small: list[Paragraph] = []
    for element in reversed(column[1:]):
        if not isinstance(element, Paragraph) or element.kind != "text":
            break
        is_low = element.box.bottom > HIGHEST_NOTE * page.box.height
        if typical_size(element.lines) > NOTE_SIZE * body_text.size or not is_low:
            break
        small.insert(0, element)
    if small and isinstance(column[-len(small) - 1], Table):
        return  # a table's notes stay with it
    is_note = False
    for above, paragraph in zip(column[-len(small) - 1 :], small, strict=False):
        is_note = is_note or bool(_FOOTNOTE_MARK.match(paragraph.text))
        is_note = is_note or _is_ruled_off(above, paragraph, page.rules)
        is_note = is_note or _is_under_open_text(above, paragraph)
        paragraph.kind = "footnote" if is_note else "text"


def _is_under_open_text(above: Element, note: Paragraph) -> bool:
    """Whether larger text breaks off in a full line, well above it, to go on in the next column."""
    if not isinstance(above, Paragraph) or len(above.lines) < 2 or above.kind != "text":
        return False
    last = above.lines[-1]
    is_full = last.box.right > above.box.right - last.size / 2 and is_wordy(last, FULL_LINE)
    is_apart = note.box.top - last.box.bottom > last.size
    is_smaller = note.lines[0].size < NOTE_SIZE * last.size
    return is_full and is_apart and is_smaller and not ends_sentence(last.text)


def _is_ruled_off(above: Element, note: Paragraph, rules: Rules) -> bool:
    """Whether a rule separates the note from the text above.

    A footnote continued from another column has no mark, only this rule.
    """
    size = note.lines[0].size
    if not isinstance(above, Paragraph) or NOTE_SIZE * above.lines[-1].size < size:
        return False
    return any(
        max(above.box.bottom, note.box.top - NOTE_RULE_REACH * size) < rule.y < note.box.top
        and abs(rule.left - note.box.left) < NOTE_RULE_REACH * size
        and rule.right < max(above.box.right, note.box.right) + size
        for rule in rules.horizontal
    )
