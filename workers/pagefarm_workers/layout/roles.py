"""Tells headings, captions and footnotes from plain paragraphs."""

import re

from pagefarm_workers.layout.elements import Element, Paragraph, Table
from pagefarm_workers.layout.paragraphs import is_display_type
from pagefarm_workers.layout.prose import Prose, is_wordy
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import typical_size
from pagefarm_workers.page.model import Page, Rules
from pagefarm_workers.page.wording import (
    BULLET,
    CAPTION,
    SECTION_NUMBER,
    ends_sentence,
    opens_item,
    starts_mid_sentence,
    word_count,
)

_FOOTNOTE_MARK = re.compile(r"(\d{1,3}|[*†‡§⁰¹²³⁴-⁹]+) ?[\"“\u2018]*[^\W\d]")
_CHINESE_SECTION = re.compile(r"第.{1,3}[章节]|[一二三四五六七八九十]{1,3}、")


def assign_roles(column: list[Element], page: Page, prose: Prose) -> None:
    for index, element in enumerate(column):
        if not isinstance(element, Paragraph):
            continue
        following = column[index + 1] if index + 1 < len(column) else None
        neighbours = column[max(0, index - 1) : index + 2]
        if CAPTION.match(element.text) and not all(isinstance(x, Paragraph) for x in neighbours):
            element.kind = "caption"
        elif _is_heading(element, following, prose):
            element.kind, element.level = "heading", _level(element, prose)
    _mark_footnotes(column, page, prose)


def mark_title(elements: list[Element], page: Box, prose: Prose) -> None:
    """On a first page, the largest heading is the document's title if it is large and high."""
    headings = [x for x in elements if isinstance(x, Paragraph) and x.level and x.box.y < page.y]
    phrases = [heading for heading in headings if word_count(heading.text) > 2]  # not a logo
    title = max(phrases or headings, key=lambda heading: typical_size(heading.lines), default=None)
    if title and typical_size(title.lines) > 1.3 * prose.size:
        title.kind, title.level = "title", None


def _is_heading(paragraph: Paragraph, following: Element | None, prose: Prose) -> bool:
    text, lines = paragraph.text, paragraph.lines
    words = word_count(text)
    if not 1 <= words <= 22 or len(lines) > 4 or min(line.confidence for line in lines) < 0.9:
        return False
    if starts_mid_sentence(text) or BULLET.match(text) or re.search(r"[,;\uff0c。=@]$|=", text):
        return False
    if sum(map(str.isalpha, text)) < 0.5 * len(text) or lines[0].vertical:
        return False
    if all(is_display_type(line, prose) for line in lines):
        if _labels_a_value(paragraph, following, prose):
            return False
        return not (text.endswith(".") and words > 6) and not re.search(r"\b(and|or)$", text)
    leads_text = isinstance(following, Paragraph) and is_wordy(following.lines[0], 5)
    if len(lines) > 2 or words > 10 or ends_sentence(text) or not leads_text:
        return False
    is_capitals = text.isupper() and len(text) > 5 and typical_size(lines) > 0.85 * prose.size
    return bool(is_capitals or SECTION_NUMBER.match(text) or _CHINESE_SECTION.match(text))


def _labels_a_value(label: Paragraph, following: Element | None, prose: Prose) -> bool:
    """Whether it is a form's label: a few bold words, with a value as short right below."""
    if not isinstance(following, Paragraph) or opens_item(following.text):
        return False
    size = typical_size(label.lines)
    is_tight = following.box.top - label.box.bottom < 0.5 * size
    are_short = max(word_count(label.text), word_count(following.text)) <= 3
    return is_tight and are_short and size < 1.1 * prose.size


def _level(heading: Paragraph, prose: Prose) -> int:
    if number := SECTION_NUMBER.match(heading.text):
        return min(2 + number[0].rstrip(".").count("."), 6)
    is_chapter = re.match(r"\d{1,2}\.? ", heading.text)
    return 2 if is_chapter or typical_size(heading.lines) > 1.35 * prose.size else 3


def _mark_footnotes(column: list[Element], page: Page, prose: Prose) -> None:
    """Marks small type at the foot of a column as footnotes.

    They start at the first reference mark, or below a rule.
    """
    small: list[Paragraph] = []
    for element in reversed(column[1:]):
        if not isinstance(element, Paragraph) or element.kind != "text":
            break
        is_low = element.box.bottom > 0.4 * page.box.height
        if typical_size(element.lines) > 0.92 * prose.size or not is_low:
            break
        small.insert(0, element)
    if small and isinstance(column[-len(small) - 1], Table):
        return  # a table's notes stay with it
    is_note = False
    for above, paragraph in zip(column[-len(small) - 1 :], small, strict=False):
        is_note = is_note or bool(_FOOTNOTE_MARK.match(paragraph.text))
        is_note = is_note or _is_ruled_off(above, paragraph, page.rules)
        paragraph.kind = "footnote" if is_note else "text"


def _is_ruled_off(above: Element, note: Paragraph, rules: Rules) -> bool:
    """Whether a rule separates the note from the text above.

    A footnote continued from another column has no mark, only this rule.
    """
    size = note.lines[0].size
    if not isinstance(above, Paragraph) or above.lines[-1].size < 1.08 * size:
        return False
    return any(
        max(above.box.bottom, note.box.top - 2 * size) < rule.y < note.box.top
        and abs(rule.left - note.box.left) < 2 * size
        and rule.right < max(above.box.right, note.box.right) + size
        for rule in rules.horizontal
    )
