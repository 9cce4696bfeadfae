"""Sets glyphs that run from left to right into words and lines."""

import re
import unicodedata
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from pagefarm_workers.page.geometry import Box, are_new, in_bulk, runs
from pagefarm_workers.page.glyphs.accents import ACCENTS, composed, with_accents_in_place
from pagefarm_workers.page.glyphs.characters import GUESSED_SPACE, WRITTEN_SPACE, Glyphs
from pagefarm_workers.page.glyphs.letter_spacing import close_letter_spacing
from pagefarm_workers.page.glyphs.rows import SCRIPT_SIZE, find_rows
from pagefarm_workers.page.lines import Line, Span, Style, Word
from pagefarm_workers.page.wording import UNKNOWN_CHARACTER

# In type sizes.
ASCENT, DESCENT = 0.72, 0.16
_SPACE, _GUESSED_SPACE, _WRITTEN_SPACE = 0.16, 0.07, -0.15  # the least gap that makes each
_WIDEST_SPACE, _WIDEST_TRACKING, _ROW_GAP = 1.0, 0.4, 9.0
_STROKE, _BOLD_STROKE = 0.08, 0.125
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_TO_COMPOSE = re.compile(f"[{ACCENTS}\ud800-\udfff\ufb00-\ufb06]")
_LEADER = re.compile(r"\.\.\.\.+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def set_lines(glyphs: Glyphs) -> list[Line]:
    if not len(glyphs):
        return []
    glyphs = with_accents_in_place(glyphs)
    rows = find_rows(glyphs)
    order = np.concatenate([row.indices for row in rows])
    glyphs = glyphs[order]
    lengths = [len(row.indices) for row in rows]
    firsts = np.cumsum([0, *lengths[:-1]])
    # Between glyphs that were not drawn in turn, only the gap can tell whether there is a space.
    is_seam = are_new(order - np.arange(len(order)))
    is_seam[firsts] = False
    glyphs.spaces[is_seam] = GUESSED_SPACE
    baselines = np.repeat([row.baseline for row in rows], lengths)
    sizes = np.repeat([row.size for row in rows], lengths)
    rise = (baselines - glyphs.origins[:, 1]) / sizes
    is_small = glyphs.sizes < SCRIPT_SIZE * sizes
    glyphs.restyle(is_small & (rise > 0.17), script=1)
    glyphs.restyle(is_small & (rise < -0.08), script=-1)

    close_letter_spacing(glyphs, firsts)
    starts = _word_starts(glyphs, firsts)
    cuts = [*np.searchsorted(starts, firsts).tolist(), len(starts)]
    lefts = np.minimum.reduceat(glyphs.boxes[:, 0], starts)
    rights = np.maximum(np.maximum.reduceat(glyphs.boxes[:, 2], starts), lefts + 1)
    # A row's words share the objects for their top and bottom, since each takes time to make.
    levels = baselines[firsts] + np.outer([-ASCENT, DESCENT], sizes[firsts])
    tops, bottoms = levels.astype(object).repeat(np.diff(cuts), axis=1).tolist()
    words = _words(glyphs, starts, in_bulk(Box, lefts.tolist(), tops, rights.tolist(), bottoms))
    gaps = (lefts[1:] - rights[:-1]) / sizes[starts[1:]]
    is_cut = np.logical_or.reduceat(np.append(gaps >= _WIDEST_SPACE, False), cuts[:-1]).tolist()
    lines = []
    for row, (start, end), may_be_cut in zip(rows, pairwise(cuts), is_cut, strict=True):
        own = words[start:end]
        phrases = _phrases(own, gaps[start : end - 1].tolist(), row.size) if may_be_cut else [own]
        lines += [_line(phrase, row.size) for phrase in phrases]
    return _with_initials(lines, glyphs.boxes[glyphs.spaces == WRITTEN_SPACE, 0])


def _word_starts(glyphs: Glyphs, firsts: np.ndarray) -> np.ndarray:
    padded = np.full(len(glyphs) + 2, _ROW_GAP)
    gaps, sizes = padded[1:-1], np.maximum(glyphs.sizes[1:], glyphs.sizes[:-1])
    gaps[1:] = (glyphs.boxes[1:, 0] - glyphs.boxes[:-1, 2]) / sizes
    gaps[firsts] = _ROW_GAP
    # In letter-spaced text, a space is a gap that is wider than the ones beside it.
    starts = gaps - np.minimum(padded[:-2], padded[2:]).clip(0, _WIDEST_TRACKING) > _SPACE
    starts |= (glyphs.spaces == GUESSED_SPACE) & (gaps > _GUESSED_SPACE)
    # Some writers draw a space inside a ligature, or a squeezed one before a line's last hyphen.
    is_filler = ~np.roll(are_new(glyphs.boxes[:, 0]), 1) | (glyphs.codes == ord("-"))
    is_filler &= abs(gaps) < _GUESSED_SPACE
    starts |= (glyphs.spaces == WRITTEN_SPACE) & (gaps > _WRITTEN_SPACE) & ~is_filler
    for dots in _LEADER.finditer(glyphs.text):  # they are no part of a word
        starts[dots.start()] = starts[dots.end() % len(starts)] = True
    return np.flatnonzero(starts)


def _words(glyphs: Glyphs, starts: np.ndarray, boxes: list[Box]) -> list[Word]:
    text, cuts = glyphs.text, [*starts.tolist(), len(glyphs)]
    texts = [text[start:end] for start, end in pairwise(cuts)]
    words = in_bulk(Word, texts, boxes, glyphs.styles[starts].tolist())
    # An array of objects holds their addresses, which are the cheapest way to compare styles.
    is_odd = are_new(np.frombuffer(glyphs.styles.tobytes(), np.intp))
    is_odd[starts] = False
    is_odd[[found.start() for found in _TO_COMPOSE.finditer(text)]] = True
    for n in np.flatnonzero(np.logical_or.reduceat(is_odd, starts)).tolist():
        own = slice(cuts[n], cuts[n + 1])
        letters = composed(list(texts[n]), glyphs.boxes[own])
        words[n] = _mixed_word(letters, glyphs.styles[own].tolist(), words[n].box)
    return words


def _mixed_word(letters: list[str], styles: list[Style], box: Box) -> Word:
    parts: list[Span] = []
    for style, group in groupby(zip(letters, styles, strict=True), itemgetter(1)):
        text = "".join(letter for letter, _ in group).translate(_LIGATURES)
        if _SURROGATE.search(text):
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        parts += [(text, style)] if text else []
    style = max(parts, key=lambda part: len(part[0]))[1]
    return Word("".join(text for text, _ in parts), box, style, tuple(parts) * (len(parts) > 1))


def _phrases(words: list[Word], gaps: list[float], size: float) -> list[list[Word]]:
    """Cuts a row at its wide gaps, unless they are the even spaces of a justified line."""
    if not gaps or max(gaps) < _WIDEST_SPACE:
        return [words]
    is_even = len(gaps) > 1 and max(gaps) < 1.15 * min(gaps)
    if is_even and sum(word.text[0].islower() for word in words) >= len(words) / 2:
        return [words]
    return runs(words, lambda a, b: b.box.left - a.box.right < _WIDEST_SPACE * size)


def _line(words: list[Word], size: float) -> Line:
    if words[0].text == UNKNOWN_CHARACTER:  # a bullet from a font of symbols
        words[0] = words[0]._replace(text="•", parts=())
    line = Line(words, size, size * _STROKE)
    if not line.style or line.style.bold:
        weight = sum(len(x.text) * (1 if x.style.bold else -4) for x in words if x.text != "•")
        line.stroke = size * (_BOLD_STROKE if weight > 0 else _STROKE)
    return line


def _with_initials(lines: list[Line], after_spaces: np.ndarray) -> list[Line]:
    """Puts each drop cap back at the start of its word, or before it if it is a word itself.

    `after_spaces` are the left sides of the glyphs that follow a space.
    """
    for cap in [line for line in lines if len(line.text) == 1 and line.text.isupper()]:
        beside = [
            line
            for line in lines
            if cap.size > 1.8 * line.size
            and -line.size < line.box.left - cap.box.right < line.size
            and cap.box.top - line.size / 2 < line.box.y < cap.box.bottom
        ]
        if beside:
            line = min(beside, key=lambda line: line.box.top)
            first, *others = line.words
            box = first.box._replace(left=cap.box.left)
            words = [Word(cap.text + first.text, box, first.style)]
            known = {word.text.lower() for x in lines for word in x.words if word is not first}
            is_known = first.text.lower() in known and words[0].text.lower() not in known
            if cap.text in "AIO" and (is_known or first.box.left in after_spaces):
                words = [Word(cap.text, box._replace(right=cap.box.right), first.style), first]
            lines[lines.index(line)] = line.with_words([*words, *others])
            lines.remove(cap)
    return lines
