"""Regroups a row's words into phrases, each of which lies within one cell."""

import re
from bisect import bisect, bisect_left
from itertools import pairwise

from pagefarm_workers.layout.tables.values import CURRENCY_SIGN, is_period, is_value
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import is_number

Row = list[Line]
NO_RULES = Rules([], [])

CELL_GAP = 0.9  # ems; no space within a cell is as wide
WIDE_SPACE = 0.55  # ems; a wider one may lie between cells, if other rows have a border there
USUAL_SPACE = 0.36  # ems, at most
UNEVEN = 1.5  # times the narrowest space of a few words, from which a space is wide too
MOST_HEADING_WORDS = 8
NUMBER_SPACE = 0.5  # ems; numbers further apart are never one
CLOSER_REACH = 0.95  # ems from a number to a bracket or a per cent sign that is set in its own cell

_CLOSER = re.compile(r"\)?%\)?|\)|\)?(?:bps|pts?|ppts?|pp)\.?")
_MONTH = re.compile(r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?")
_THOUSANDS = re.compile(r"\D?\d{1,3} \d{3}([,.]\d+)?\)?")
_JOINED_NUMBERS = re.compile(r"[,-] | [.,-](?!\d)| \(|^\(\d{3}\) \d{3}-\d{4}$")


def phrases_of(row: Row, rules: Rules = NO_RULES) -> Row:
    """Leader dots are dropped, and an amount keeps its signs however far apart they are set."""
    if len(row) == 1 and len(row[0].words) == 1:
        return row
    phrases = [line for line in row if line.vertical]
    if horizontal := [line for line in row if not line.vertical]:
        borders: list[float] = []
        if rules.vertical:
            box = box_of(horizontal)
            tall = [v for v in rules.vertical_at(box) if v.height > horizontal[0].size]
            borders = sorted(crossing_xs(tall, box.y))
        phrases += _regrouped(horizontal, borders)
    return sorted(phrases, key=lambda phrase: phrase.box.left)


def box_of(row: Row) -> Box:
    return row[0].box if len(row) == 1 else union([line.box for line in row])


def crossing_xs(verticals: list[Box], y: float) -> list[float]:
    return [v.x for v in verticals if v.top < y < v.bottom]


def cut_at(phrase: Line, borders: list[float]) -> Row:
    """Splits a phrase where a column's border falls in a gap wider than a space."""
    if len(phrase.words) == 1:
        return [phrase]

    widest = WIDE_SPACE * phrase.size
    if phrase.is_exact and 2 < len(phrase.words) <= MOST_HEADING_WORDS:
        space = min(b.box.left - a.box.right for a, b in pairwise(phrase.words))
        widest = min(widest, max(UNEVEN * space, USUAL_SPACE * phrase.size))

    def together(one: Word, other: Word) -> bool:
        if other.box.left - one.box.right <= widest:
            return True
        is_sign = CURRENCY_SIGN.fullmatch(one.text) or _CLOSER.fullmatch(other.text)
        return bool(is_sign) or bisect(borders, one.box.x) >= bisect_left(borders, other.box.x)

    parts = runs(phrase.words, together)
    return [phrase] if len(parts) == 1 else [phrase.with_words(words) for words in parts]


def _regrouped(row: Row, borders: list[float]) -> Row:
    size = max(row, key=lambda line: len(line.text)).size
    every = [(word, line) for line in row for word in line.words]
    placed = [(word, line) for word, line in every if word.text.strip(".·…|")] or every
    signs_lead = not _signs_follow([word for word, _ in placed], size)
    groups = [([placed[0][0]], placed[0][1])]
    for word, line in placed[1:]:
        words = groups[-1][0]
        last = words[-1]
        gap = (word.box.left - last.box.right) / size
        is_bordered = borders and bisect(borders, last.box.x) < bisect_left(borders, word.box.x)
        if signs_lead and len(words) == 1 and _opens(last) and is_value(word.text):
            groups[-1] = ([last, word], line)
        elif gap < CLOSER_REACH and _closes(word, last):
            words[-1:] = [_fused(last, word)] if word.text[0] == ")" else [last, word]
        elif is_bordered or gap >= CELL_GAP or _is_next_number(words, word, gap, signs_lead):
            groups.append(([word], line))
        else:
            words.append(word)
    return [line if words == line.words else line.with_words(words) for words, line in groups]


def _signs_follow(words: list[Word], size: float) -> bool:
    """Whether the row writes its currency after the amounts, as in "12,50 €"."""
    signs = [n for n, word in enumerate(words) if CURRENCY_SIGN.fullmatch(word.text)]
    if not signs or not signs[0]:
        return False
    return all(
        is_value(words[n - 1].text) and words[n].box.left - words[n - 1].box.right < size * CELL_GAP
        for n in signs
    ) and not any(is_value(word.text) for word in words[signs[-1] + 1 :][:1])


def _opens(word: Word) -> bool:
    return word.text == "(" or bool(CURRENCY_SIGN.fullmatch(word.text))


def _closes(word: Word, last: Word) -> bool:
    if not _CLOSER.fullmatch(word.text):
        return False
    return is_value(last.text) and not is_period(last.text) and not last.text.endswith("%")


def _fused(one: Word, other: Word) -> Word:
    parts = (*one.spans, *other.spans) if one.parts or one.style != other.style else ()
    confidence = min(one.confidence, other.confidence)
    return Word(one.text + other.text, union([one.box, other.box]), one.style, parts, confidence)


def _is_next_number(phrase: list[Word], word: Word, gap: float, signs_lead: bool) -> bool:
    """Whether the word starts another cell, though it is only a space away from a number."""
    last = phrase[-1]
    if _MONTH.fullmatch(word.text) and _MONTH.fullmatch(phrase[0].text):
        return len(phrase) <= 3 and is_period(last.text)  # the next date
    if not (is_number(last.text) or last.text == "%"):
        return False
    in_text = not (is_number(phrase[0].text) or _opens(phrase[0]))
    if signs_lead and CURRENCY_SIGN.fullmatch(word.text):
        return not in_text or gap >= NUMBER_SPACE
    if not is_number(word.text) or word.style.script:
        return False
    pair = f"{last.text} {word.text}"
    is_range = "\u2013" in (last.text, word.text) or "-" in (last.text, word.text)
    is_one = in_text or is_range or _THOUSANDS.fullmatch(pair) or _JOINED_NUMBERS.search(pair)
    return gap >= NUMBER_SPACE or not is_one


def widest_gap(row: Row) -> float:
    """The widest gap between the row's phrases, in ems."""
    return max(((b.box.left - a.box.right) / a.size for a, b in pairwise(row)), default=0)
