"""Marks the paragraphs and lists that go on from another column or page."""

import re

from pagefarm_core.content.joins import BROKEN_WORD
from pagefarm_core.model.blocks import (
    Block,
    Code,
    Evidence,
    Float,
    ListItem,
    Margin,
    Note,
    Paragraph,
)
from pagefarm_workers.page.wording import ends_sentence, opens_item, starts_mid_sentence
from pagefarm_workers.reduce.structure.hyphens import HYPHENS, Spellings
from pagefarm_workers.reduce.structure.numbering import number_of
from pagefarm_workers.reduce.structure.wording import is_caption

SHORTEST_PARAGRAPH = 60  # characters; a label doesn't run on
FULL_LINE = 0.8  # the share of the width of its page's widest paragraph
SAME_INDENT = 0.01  # the share of the page's width
SAME_SIZE, NOTE_SIZE = 1.15, 1.4  # ratios of two sizes of type

_UNFINISHED = re.compile(rf"[^\W\d_][{HYPHENS},]?\Z")
_LETTERED_ITEM = re.compile(r"[a-z]{1,4}[.)]\s|o\s")
_OPENING_MARKS = '(["\u201c\u2018'
_UNKNOWN = Evidence()


class ParagraphSeams:
    """Takes a document's pages in order."""

    def __init__(self, spellings: Spellings) -> None:
        self._spellings = spellings
        self._last: Paragraph | ListItem | None = None
        self._in_list = False
        self._parents: list[ListItem] = []

    def mark(self, blocks: list[Block]) -> None:
        first: ListItem | None = None
        widest = max((_width(x) for x in blocks if isinstance(x, Paragraph)), default=0)
        for block in blocks:
            last = self._last if self._last and block.page - self._last.page <= 1 else None
            if isinstance(block, Paragraph) and last and _goes_on(last, block, widest):
                block.continues, ending = True, last.text.rstrip()[-80:]
                if BROKEN_WORD.search(ending):
                    block.keeps_hyphen = self._spellings.has_hyphen(ending[:-1], block.text)
            elif isinstance(block, ListItem) and isinstance(last, ListItem) and self._in_list:
                block.continues = last.role == block.role and last.page < block.page
                if block.continues and not block.depth:
                    first, block.depth = block, self._depth_on_last_page(block)
                elif first and block.bbox[0] > first.bbox[0] - SAME_INDENT:
                    block.depth += first.depth
                else:
                    first = None
            else:
                first = None
            if isinstance(block, ListItem):
                self._parents[block.depth :] = [block]

            if not isinstance(block, Margin | Note):
                self._in_list = isinstance(block, ListItem)
            if isinstance(block, Paragraph | ListItem):
                self._last = block
            elif not isinstance(block, Margin | Note | Float) or _is_in_its_sentence(block):
                self._last = None

    def _depth_on_last_page(self, item: ListItem) -> int:
        """A page that opens inside a nested list can't know how deep it is."""
        alike = [x for x in self._parents if _shape(x.marker) == _shape(item.marker)]
        return min(alike, key=lambda x: abs(x.bbox[0] - item.bbox[0]), default=item).depth


def _is_in_its_sentence(block: Block) -> bool:
    """Only a listing with a caption floats."""
    return isinstance(block, Code) and not (block.above or block.below)


def _shape(marker: str) -> str:
    return re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d+", "1", marker)))


def _width(block: Block) -> float:
    return block.bbox[2] - block.bbox[0]


def _goes_on(last: Paragraph | ListItem, block: Paragraph, widest: float) -> bool:
    """`widest` is the width of the widest paragraph on the block's page."""
    before, after = last.text.rstrip(), block.text.lstrip()
    ending, opening = last.evidence or _UNKNOWN, block.evidence or _UNKNOWN
    if last.role != block.role or ends_sentence(before[-12:]) or not after:
        return False
    if opens_item(after) or _LETTERED_ITEM.match(after):
        return False
    smaller, larger = sorted((ending.size or 1, opening.size or 1))
    is_one_type = larger < SAME_SIZE * smaller or not (ending.size and opening.size)
    if last.page == block.page:
        is_above = last.bbox[3] <= block.bbox[3] and block.bbox[0] < last.bbox[2]
        if is_above and ending.lines == 1 and _width(last) < FULL_LINE * widest:
            return False  # A single line always fills its own box.
        # After a small word, the next column may also start lower, below a byline or a picture.
        floor = last.bbox[3] if before.rpartition(" ")[2].islower() else last.bbox[1]
        is_next_column = is_one_type and opening.starts_flush and block.bbox[1] < floor
        is_note = (ending.size or larger) * NOTE_SIZE < (opening.size or 0)
        return (
            bool(ending.ends_full and (starts_mid_sentence(after) or is_next_column))
            and not is_note
        )

    is_unfinished = len(before) >= SHORTEST_PARAGRAPH and bool(_UNFINISHED.search(before[-2:]))
    letter = after.lstrip(_OPENING_MARKS)[:1]
    if letter.islower():
        # A model that gives no lines leaves it to the words alone.
        return ending.ends_full is not False or is_unfinished
    if letter.isalpha() and not letter.isupper():  # Its script has no capitals.
        return is_one_type and bool(ending.ends_full or not ending.lines)
    if not letter.isalnum() or number_of(after) or is_caption(after):
        return False
    # A name or a number may follow the break, but only a full line and one type say so.
    lines_meet = ending.ends_full and ending.lines > 1 and opening.starts_flush
    return bool(is_unfinished and before.split()[-1][:1].islower() and lines_meet and is_one_type)
