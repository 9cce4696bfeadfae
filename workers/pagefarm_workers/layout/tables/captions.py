"""Finds the caption, the line of units and the notes that go with a table."""

import re
from collections.abc import Iterable

from pagefarm_workers.layout.body_text import BodyText
from pagefarm_workers.layout.elements import Element, Paragraph, Table
from pagefarm_workers.layout.tables.values import UNITS
from pagefarm_workers.page.lines import typical_size
from pagefarm_workers.page.wording import CAPTION, word_count

# In ems.
CAPTION_GAP = 3
FIRST_NOTE_GAP = 2.6
NOTE_GAP = 1.5
LABEL_GAP = 1
SMALL_TYPE = 0.92  # times the body's
MOST_UNITS_WORDS = 18
MOST_CAPTION_LINES = 3

_NOTE = re.compile(
    r"(?i)(notes?|sources?|quelle|fuente|abbreviations?|key|n/?[am]|n\.m\.) ?[:=\u2013—-]"
    r"|see (the )?(accompanying )?notes|the (accompanying )?notes .*integral|[*∗†‡§]"  # noqa: RUF001
)
_MARK = re.compile(r"\(?(\d{1,2}|[a-z])[).]? ?(?=\D)")


def mark_captions_and_notes(column: list[Element], body_text: BodyText) -> None:
    for number, table in enumerate(column):
        if isinstance(table, Table):
            _mark_captions(
                table, column[max(number - MOST_CAPTION_LINES, 0) : number][::-1], body_text
            )
            _mark_notes(table, (column[n] for n in range(number + 1, len(column))), body_text)


def _mark_captions(table: Table, above: list[Element], body_text: BodyText) -> None:
    below = table.box
    for element, higher in zip(above, [*above[1:], None], strict=False):
        if not isinstance(element, Paragraph) or element.kind == "legend":
            return
        is_units = UNITS.match(element.text) and word_count(element.text) <= MOST_UNITS_WORDS
        is_near = -element.box.shared_height(below) < CAPTION_GAP * body_text.size
        is_named = CAPTION.match(element.text) or _is_label_of(higher, element)
        if element.kind != "caption" and not (is_near and (is_units or is_named)):
            return
        element.kind, element.level, below = "caption", None, element.box


def _is_label_of(label: Element | None, title: Paragraph) -> bool:
    """Whether it is a "Table 1" on a line of its own, right above the title."""
    if not isinstance(label, Paragraph) or len(title.lines) > MOST_CAPTION_LINES:
        return False
    is_next = title.box.top - label.box.bottom < LABEL_GAP * title.lines[0].size
    return is_next and bool(CAPTION.match(label.text)) and len(label.text.split()) <= 2


def _mark_notes(table: Table, below: Iterable[Element], body_text: BodyText) -> None:
    above, reach = table.box, FIRST_NOTE_GAP
    for element in below:
        if not isinstance(element, Paragraph) or element.kind not in ("text", "footnote"):
            return
        if element.box.top - above.bottom > reach * body_text.size or not _is_note(
            element, table, body_text
        ):
            return
        element.kind, above, reach = "legend", element.box, NOTE_GAP


def _is_note(paragraph: Paragraph, table: Table, body_text: BodyText) -> bool:
    """A note says that it is one, starts with a mark, or is small print right under the table."""
    if _NOTE.match(paragraph.text) or paragraph.lines[0].words[0].spans[0][1].script > 0:
        return True
    is_small = typical_size(paragraph.lines) < SMALL_TYPE * body_text.size
    if not (mark := _MARK.match(paragraph.text)):
        is_close = 0 < paragraph.box.top - table.box.bottom < LABEL_GAP * body_text.size
        return is_small and is_close and paragraph.box.width <= table.box.width + body_text.size
    if is_small:
        return True
    lines = (line for row in table.cells for cell in row for line in cell)
    return any(f"({mark[1]})" in line.text[1:] for line in lines)
