"""Puts right-to-left text into reading order. A PDF only says where each letter is drawn."""

import re
import unicodedata
from functools import lru_cache
from typing import TypeVar

import numpy as np

from pagefarm_workers.page.glyphs.accents import with_accents_in_place
from pagefarm_workers.page.glyphs.characters import (
    GUESSED_SPACE,
    NO_SPACE,
    Glyphs,
    may_run_leftwards,
)
from pagefarm_workers.page.lines import Line, Word

T = TypeVar("T")

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_VOWEL_MARK = re.compile("[\u05b0-\u05bd\u05c1\u05c2\u05c7\u064b-\u065f\u0670]")
_MARK_REACH = (0.5, 0.8)  # ems sideways and upwards, between such a mark and its letter
_LINE_STEP = 0.45  # ems
_OPENING, _CLOSING = "([{«", ")]}»"
_IN_NUMBERS = set(".,:/-+\u066b\u066c")


def is_right_to_left(text: str) -> bool:
    """Whether the text's main direction is right to left.

    A minority of such letters is enough: such text often quotes long Latin names.
    """
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and count * 3 > sum(map(str.isalpha, text))


def as_drawn(glyphs: Glyphs) -> Glyphs:
    """Sorts each line with such letters from left to right, undoing pdfium's partial reordering.

    That also moves the spaces, so only the gaps can tell where they are.
    """
    if not (may_run_leftwards(glyphs.codes) and RIGHT_TO_LEFT.search(glyphs.text)):
        return glyphs
    glyphs = with_accents_in_place(glyphs, _VOWEL_MARK, _MARK_REACH)
    is_new = abs(np.diff(glyphs.origins[:, 1], prepend=0)) > _LINE_STEP * glyphs.sizes
    lines, turns, text = is_new.cumsum(), np.arange(len(glyphs)), glyphs.text
    is_leftward = np.zeros(len(glyphs), bool)
    is_leftward[[found.start() for found in RIGHT_TO_LEFT.finditer(text)]] = True
    is_mixed = np.isin(lines, lines[is_leftward])
    places = np.where(is_mixed, glyphs.centres[:, 0].round(1), turns)
    turns[[found.start() for found in _VOWEL_MARK.finditer(text)]] *= -1  # it is read backwards
    order = np.lexsort((turns, places, lines))
    glyphs, is_mixed, is_leftward = glyphs[order], is_mixed[order], is_leftward[order]
    # Where the script changes, even a narrow gap is a space.
    changes = np.diff(is_leftward, prepend=False) & [*map(str.isalnum, glyphs.text)]
    glyphs.spaces[is_mixed] = np.where(changes, GUESSED_SPACE, NO_SPACE)[is_mixed]
    # The tails of Arabic letters reach across a space, and some writers' boxes hold only the ink.
    is_letter = is_mixed & (glyphs.origins[:, 0] < glyphs.centres[:, 0])
    glyphs.boxes[is_letter, 0] = glyphs.origins[is_letter, 0]
    return glyphs


def in_reading_order(line: Line, mirror: float | None) -> Line:
    """The line with its first word in its first box. `mirror` is the width of a mirrored page."""
    is_mixed = not line.text.isascii() and RIGHT_TO_LEFT.search(line.text)
    if mirror is None and not is_mixed:
        return line
    boxes = [word.box for word in line.words]
    boxes = boxes if mirror is None else [box.mirrored(mirror) for box in reversed(boxes)]
    if not is_mixed:
        return line.with_words([w._replace(box=b) for w, b in zip(line.words, boxes, strict=True)])
    drawn = " ".join(word.text for word in line.words)
    texts = reading_order(list(drawn), mirror is not None or is_right_to_left(drawn)).split(" ")
    texts[len(boxes) - 1 :] = [" ".join(texts[len(boxes) - 1 :])]  # a ligature may be a phrase
    drawn_words = {_letters(word.text): word for word in line.words}
    usual = line.words[0].style._replace(link=None, underlined=False)
    words = [Word(text, box, usual) for text, box in zip(texts, boxes, strict=True) if text]
    return line.with_words([_styled(x, drawn_words.get(_letters(x.text), x)) for x in words])


def drawn_order(words: list[str], is_mirrored: bool) -> list[int]:
    """The numbers of a line's words from left to right, given the words in reading order."""
    order, text = list(range(len(words))), "".join(words)
    if text.isascii() or not RIGHT_TO_LEFT.search(text):
        return order
    kinds = "".join(next((x for x in "RLN" if x in map(_kind, word)), " ") for word in words)
    if is_mirrored or is_right_to_left(text):
        _reverse(order, kinds, r"L(?:[LN ]*[LN])?")
        return order[::-1]
    _reverse(order, kinds, r"R(?:[RN ]*R)?")
    return order


def _styled(word: Word, drawn: Word) -> Word:
    """The word in the style of `drawn`, which has its letters in another order."""
    level = next((style for _, style in drawn.spans if not style.script), None)
    for mark, style in drawn.spans:
        if level and style.script and word.text.count(mark) == 1:  # a note's number
            parts = zip(word.text.partition(mark), (level, style, level), strict=True)
            return word._replace(style=level, parts=tuple(part for part in parts if part[0]))
    return word._replace(style=drawn.style)


@lru_cache(4096)
def _letters(word: str) -> str:
    return "".join(sorted(filter(str.isalnum, _plain_letters(word))))


def reading_order(drawn: list[str], right_to_left: bool) -> str:
    """The text of one line, given its glyphs from left to right and its paragraph's direction."""
    if not RIGHT_TO_LEFT.search("".join(drawn)) and not right_to_left:
        return "".join(drawn)
    kinds = "".join(map(_kind, drawn))
    glyphs = list(drawn)
    if right_to_left:
        # Latin phrases and numbers read forwards inside a line that reads backwards.
        _reverse(glyphs, kinds, r"N*L(?:[LN. ]*[LN])?|N+(?:[.|]N+)*")
        glyphs.reverse()
    else:
        _reverse(glyphs, kinds, r"R(?:[RN. ]*R)?")
    text = "".join(glyphs)
    text = re.sub("[\ufb1d-\ufdff\ufe70-\ufefc]+", lambda forms: _plain_letters(forms[0]), text)
    return _face_brackets(text) if right_to_left else text


@lru_cache(1024)
def _kind(glyph: str) -> str:
    if RIGHT_TO_LEFT.match(glyph):
        return "R"
    if glyph.isalnum():
        return "N" if glyph.isdigit() else "L"
    return "." if glyph in _IN_NUMBERS else "|" if glyph in "\u060c\u061b" else " "


def _reverse(glyphs: list[T], kinds: str, runs: str) -> None:
    for run in re.finditer(runs, kinds):
        glyphs[run.start() : run.end()] = glyphs[run.start() : run.end()][::-1]


def _plain_letters(presentation_forms: str) -> str:
    return unicodedata.normalize("NFKC", presentation_forms)


def _face_brackets(text: str) -> str:
    """PDF writers disagree on whether a bracket's code is mirrored, so its spacing decides."""
    opening, closing = str.maketrans(_CLOSING, _OPENING), str.maketrans(_OPENING, _CLOSING)
    bracket = f"[{re.escape(_OPENING + _CLOSING)}]"
    text = re.sub(rf"(?<!\S){bracket}(?=\w)", lambda mark: mark[0].translate(opening), text)
    return re.sub(rf"(?<=\w){bracket}(?!\w)", lambda mark: mark[0].translate(closing), text)
