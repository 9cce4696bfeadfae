"""Puts each check box or radio button, as `[x]` or `[ ]`, before its label."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pagefarm_workers.page.box_index import ENDLESS, BoxIndex
from pagefarm_workers.page.geometry import Box, runs
from pagefarm_workers.page.lines import Line, Style, Word, typical_size
from pagefarm_workers.page.model import Rules

TICKED, EMPTY = "[x]", "[ ]"
TICK_MARK = re.compile(r"[xX\u00d7✓✔✕✖✗✘√●•■▪☑☒\ufffd]")
"""What is typed into a box to tick it."""

_BOX = re.compile(r"[□-◿☐-☒⊙⊠⚪⚫✅❍-❒⦿⬜🔘🗷🗹]")
LEVEL = 0.7  # ems between the middles of a mark and of the text in its row
_LABEL_GAP = 3.0  # ems from a box to its label, at most
_ICON_GAP = 1.2  # ems
_LINE_HEIGHT = 0.88  # ems
_NEARER = 0.7  # of the gaps to the right: labels with smaller gaps are on the left
_CELL = 12  # heights of a mark, from it to the walls of its cell
_SLACK = 6  # pixels
_ANSWERS = ("yes", "no", "n/a", "ja", "nein", "oui", "non", "sí", "sim", "não", "是", "否")
_QUESTION_END = re.compile(r"[?:.;\uff1f\uff1a。]$")


class CheckBox(NamedTuple):
    box: Box
    is_ticked: bool


class Neighbour(NamedTuple):
    line: Line
    word: int
    gap: float
    """In ems."""


class Surroundings:
    """Finds the words in and beside a box."""

    def __init__(self, lines: Iterable[Line], rules: Rules) -> None:
        self._lines = BoxIndex(line for line in lines if not line.vertical)
        self._rules = rules

    def words_in(self, box: Box) -> list[Word]:
        return [x for line in self._lines.near(box) for x in line.words if box.holds(x.box)]

    def row_of(self, box: Box) -> list[Line]:
        """Returns the lines that are level with the box."""
        lines = self._lines.near(box.grown(ENDLESS, box.height))
        return [x for x in lines if abs(x.box.y - box.y) < LEVEL * max(x.size, box.height)]

    def beside(self, box: Box) -> tuple[Neighbour | None, Neighbour | None]:
        """Returns the nearest word on its left and on its right, unless a rule stands between."""
        lefts, rights = [], []
        for line in self.row_of(box):
            for number, word in enumerate(line.words):
                if word.box.x < box.left:
                    lefts.append(Neighbour(line, number, (box.left - word.box.right) / line.size))
                elif word.box.x > box.right:
                    rights.append(Neighbour(line, number, (word.box.left - box.right) / line.size))

        def rank(neighbour: Neighbour) -> float:  # of a label's two lines, the first wins
            return neighbour.gap + (neighbour.line.box.y - box.y) / neighbour.line.size

        left, right = (min(side, key=rank, default=None) for side in (lefts, rights))
        return self._unless_parted(box, left), self._unless_parted(box, right)

    def has_label(self, box: Box) -> bool:
        return any(map(_is_near, self.beside(box)))

    def is_in_a_cell(self, box: Box) -> bool:
        walls = self._walls(Box(box.x, box.y, box.x, box.y).grown(_CELL * box.height, 0), box)
        return any(x.x < box.left for x in walls) and any(x.x > box.right for x in walls)

    def has_label_on_right(self, box: Box) -> bool:
        return _is_near(self.beside(box)[1])

    def _unless_parted(self, box: Box, neighbour: Neighbour | None) -> Neighbour | None:
        if neighbour is None:
            return None
        word = neighbour.line.words[neighbour.word].box
        between = Box(min(box.x, word.x), box.y, max(box.x, word.x), box.y)
        return None if self._walls(between, box) else neighbour

    def _walls(self, place: Box, box: Box) -> list[Box]:
        """Returns the vertical rules at the place, but for the sides of boxes like this one."""
        rules = (
            x for x in self._rules.vertical_at(place) if not box.left - 2 < x.x < box.right + 2
        )
        return [x for x in rules if x.height > box.height + _SLACK]


def with_check_boxes(lines: list[Line], boxes: list[CheckBox], rules: Rules) -> list[Line]:
    """The signs inside a box go. A box with no label becomes a line of its own."""
    if not boxes:
        return lines
    lines = _without_signs(lines, boxes)
    around = Surroundings(lines, rules)
    labelled: list[tuple[Word, Neighbour | None]] = []
    by_height = sorted(boxes, key=lambda x: x.box.y)
    for row in runs(by_height, lambda a, b: b.box.y - a.box.y < a.box.height / 2):
        row.sort()
        words = (Word(TICKED if is_ticked else EMPTY, box) for box, is_ticked in row)
        labelled += zip(words, _labels(row, around), strict=True)
    return _with_signs(lines, labelled)


def with_icons(lines: list[Line], icons: list[Word], rules: Rules) -> list[Line]:
    """An icon opens the text that follows it closely, as a bullet does."""
    if not icons:
        return lines
    around = Surroundings(lines, rules)
    pairs = ((icon, around.beside(icon.box)[1]) for icon in icons)
    return _with_signs(lines, [(icon, x if x and x.gap < _ICON_GAP else None) for icon, x in pairs])


def _with_signs(lines: list[Line], labelled: list[tuple[Word, Neighbour | None]]) -> list[Line]:
    size, font = typical_size(lines), next((line.words[0].style.font for line in lines), None)
    before: dict[Line, dict[int, Word]] = defaultdict(dict)
    alone = []
    for sign, label in labelled:
        if label and label.word not in before[label.line]:
            before[label.line][label.word] = _placed(sign, label.line.words[label.word])
        else:  # it is as high as the text around it, whatever its own size
            box = sign.box.grown(0, (_LINE_HEIGHT * size - sign.box.height) / 2)
            alone.append(Line([Word(sign.text, box, Style(font))], size))
    return [_with_words_before(x, before[x]) if x in before else x for x in lines] + alone


def _without_signs(lines: list[Line], boxes: list[CheckBox]) -> list[Line]:
    index = BoxIndex(boxes, lambda each: each.box)
    touched = set(BoxIndex(lines).near(*(each.box for each in boxes)))
    kept = []
    for line in lines:
        if line not in touched:
            kept.append(line)
            continue
        words = [x for x in line.words if not (_is_sign(x.text) and index.any_holds(x.box))]
        if words:
            kept.append(line if len(words) == len(line.words) else line.with_words(words))
    return kept


def _is_sign(text: str) -> bool:
    return bool(TICK_MARK.fullmatch(text) or _BOX.fullmatch(text))


def _is_near(neighbour: Neighbour | None) -> bool:
    return neighbour is not None and neighbour.gap < _LABEL_GAP


def _labels(row: list[CheckBox], around: Surroundings) -> list[Neighbour | None]:
    """Returns the first word of each box's label. A row has all its labels on one side."""
    boxes = [each.box for each in row]
    lefts, rights = map(list, zip(*map(around.beside, boxes), strict=True))
    for number in range(len(row) - 1):  # no label lies beyond another box
        if (right := rights[number]) and _box_of(right).x > boxes[number + 1].x:
            rights[number] = None
        if (left := lefts[number + 1]) and _box_of(left).x < boxes[number].x:
            lefts[number + 1] = None
    rights = [right if _is_near(right) else None for right in rights]
    if all(map(_is_near, lefts)):
        left_gaps, right_gaps = (sum(x.gap for x in side if x) for side in (lefts, rights))
        left_answers, right_answers = (sum(map(_is_answer, side)) for side in (lefts, rights))
        is_nearer = left_gaps < _NEARER * right_gaps and not right_answers
        are_answers = left_answers == len(row) > right_answers
        is_leftwards = not rights[-1] or are_answers or (len(row) > 1 and is_nearer)
    else:  # labels that are far off must be all that the row says
        is_leftwards = all(lefts) and not rights[-1] and len(around.row_of(boxes[0])) == len(row)
    if not is_leftwards:
        return rights
    limits = [-ENDLESS, *(box.right for box in boxes)]
    ends = zip(lefts, limits, strict=False)
    return [end and _label_start(end, limit, len(row) > 1) for end, limit in ends]


def _label_start(end: Neighbour, limit: float, may_follow_question: bool) -> Neighbour | None:
    """Goes back from a label's last word to its first, which is right of `limit`.

    None if the label began on an earlier line.
    """
    words, number = end.line.words, end.word
    if _is_answer(end):
        return end
    while number and words[number - 1].box.x > limit:
        if may_follow_question and _QUESTION_END.search(words[number - 1].text):
            break
        number -= 1
    is_continued = not number and not may_follow_question and end.line.text[0].islower()
    return None if is_continued else end._replace(word=number)


def _is_answer(neighbour: Neighbour | None) -> bool:
    return neighbour is not None and neighbour.line.words[neighbour.word].text.lower() in _ANSWERS


def _box_of(neighbour: Neighbour) -> Box:
    return neighbour.line.words[neighbour.word].box


def _placed(word: Word, label: Word) -> Word:
    """A box that stands after its label takes no room before it."""
    left, top, _, bottom = label.box
    start, end = (word.box.left, word.box.right) if word.box.left < left else (left, left + 1)
    return Word(word.text, Box(start, top, end, bottom), Style(label.style.font))


def _with_words_before(line: Line, before: dict[int, Word]) -> Line:
    pairs = ((before.get(number), word) for number, word in enumerate(line.words))
    return line.with_words([word for pair in pairs for word in pair if word])
