"""Finds the check boxes that are characters, such as those of Wingdings."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.marks.check_boxes import TICK_MARK, CheckBox

_TICKED, _EMPTY = "☑☒⊠✅🗷🗹", "☐"
# These are bullets and keys too, so the others in their row or column decide.
_SQUARES, _RINGS = "□◻❏❐❑❒⬜", "○◯❍⚪"
_CHOSEN, _FILLED = "◉⦿⊙🔘√✓✔", "■◼●⚫"
_HOLLOW = _EMPTY + _SQUARES + _RINGS
_FRAME = re.compile(f"[{_TICKED[:2]}{_TICKED[4:]}{_EMPTY}{_SQUARES}{_RINGS}]")
_ANY = _TICKED + _EMPTY + _SQUARES + _RINGS + _CHOSEN + _FILLED
# A sign in brackets is quoted, as in a figure's caption.
_SIGN = re.compile(rf"((?<![(\[])[{_ANY}](?![),\]]))")
_PRESENTATION = re.compile(f"(?<=[{_ANY}])[\ufe0e\ufe0f]")  # as text, or as an emoji
_OVERTYPED = re.compile(f"[{_EMPTY}{_SQUARES}][xX✓✔✗✘√]|[✓✔✗✘√][{_EMPTY}{_SQUARES}]")
_COLUMN = 6  # pixels


def typed_boxes(lines: list[Line], shapes: list[Box]) -> tuple[list[Line], list[CheckBox]]:
    """Returns the lines with each box as a word of its own, and the boxes.

    `shapes` are the small things that are drawn, any of which may be a tick over a box.
    """
    if not _FRAME.search("".join([line.text for line in lines])):
        return lines, []
    parted = {x: _parted(x) for x in lines if not x.vertical and _SIGN.search(x.text)}
    signs = [x for line in parted.values() for x in line.words if _SIGN.fullmatch(x.text)]
    ticks = [x.box for line in lines for x in line.words if TICK_MARK.fullmatch(x.text)]
    overlays = index_of_boxes([*ticks, *shapes])
    shown = {word: _as_shown(word, overlays) for word in signs}
    rows, columns = _tallies(shown, "y"), _tallies(shown, "left")
    frames = index_of_boxes(word.box for word in signs if word.text in _HOLLOW)
    labelled = {
        word
        for line in parted.values()
        for word, after in zip(line.words, line.words[1:], strict=False)
        if after.text[0].isalnum()
    }
    boxes = {
        word: CheckBox(word.box, sign not in _HOLLOW)
        for word, sign in shown.items()
        if _is_box(sign, word in labelled, rows[word], columns[word])
        and (word.text in _HOLLOW or not frames.any_holds(word.box))
    }
    changed = {x: line for x, line in parted.items() if any(word in boxes for word in line.words)}
    return [changed.get(line, line) for line in lines], [*boxes.values()]


def _as_shown(word: Word, overlays: BoxIndex[Box]) -> str:
    return "☑" if word.text in _HOLLOW and overlays.held_by(word.box) else word.text


def _tallies(signs: dict[Word, str], side: str) -> dict[Word, Counter[str]]:
    """Counts, for each sign, those that share that side of its box."""
    tallies: dict[int, Counter[str]] = {}
    own = {x: tallies.setdefault(round(getattr(x.box, side) / _COLUMN), Counter()) for x in signs}
    for word, sign in signs.items():
        own[word][sign] += 1
    return own


def _is_box(sign: str, is_labelled: bool, row: Counter[str], column: Counter[str]) -> bool:
    def count(tally: Counter[str], kinds: str) -> int:
        return sum(tally[kind] for kind in kinds)

    if sign in _TICKED + _EMPTY:
        return sign not in "⊠✅" or any(count(x, _EMPTY + _SQUARES) for x in (row, column))
    if sign in _SQUARES and (count(row + column, _TICKED) or (is_labelled and row[sign] > 1)):
        return True
    for tally in (row, column) if is_labelled else ():
        if count(tally, _HOLLOW) and count(tally, _CHOSEN) and sign not in _FILLED:
            return True
        if count(tally, _HOLLOW) > 1 and count(tally, _FILLED):
            return True
    return False


def _parted(line: Line) -> Line:
    """A tick that was typed over its box, right before or after it, has joined its word."""

    def plain(word: Word) -> Word:
        text = _PRESENTATION.sub("", word.text)
        text = "☑" if _OVERTYPED.fullmatch(text) else text
        return word if text == word.text else word._replace(text=text, parts=())

    return line.with_words([x for word in line.words for x in pieces_of(plain(word), _SIGN)])


def pieces_of(word: Word, divider: re.Pattern[str]) -> Iterator[Word]:
    """Cuts a word around what the pattern's group matches. The pieces' boxes are estimates."""
    texts = [text for text in divider.split(word.text) if text]
    if len(texts) == 1:
        yield word
        return
    widths = [sum(1 if x.isascii() else 1.8 for x in text) for text in texts]
    scale, left = word.box.width / sum(widths), word.box.left
    styles = [style for text, style in word.spans for _ in text]
    start = 0
    for text, width, end in zip(texts, widths, accumulate(widths), strict=True):
        box = word.box._replace(left=left + (end - width) * scale, right=left + end * scale)
        yield Word(text, box, styles[start], confidence=word.confidence)
        start += len(text)
