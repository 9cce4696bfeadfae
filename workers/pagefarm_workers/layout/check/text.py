"""Signs that a page's paragraphs are in the wrong order, mixed up or misread."""

from collections.abc import Iterator
from itertools import pairwise

from pagefarm_workers.layout.check.signs import Finding
from pagefarm_workers.layout.elements import Paragraph
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.wording import IDEOGRAPH

GUTTER = 2.5  # ems; no space of a justified line is as wide
CLAUSE = 5  # words
PHRASE = 3  # words
SEVERAL_ROWS = 3
MOST_BETWEEN = 2  # paragraphs between the two parts of a sentence
SAME_SIZE = 0.06  # of the type's size
FULL_LINE = 0.9  # of the paragraph's width
STRAY_SHARE = 0.01  # of a page's characters; more ideographs than this are its own


def cut_sentences(paragraphs: list[Paragraph]) -> Iterator[Finding]:
    """A sentence that breaks off, other text, and then the rest of a sentence."""
    for number, first in enumerate(paragraphs):
        if not _breaks_off(first):
            continue
        following = paragraphs[number + 1 : number + MOST_BETWEEN + 2]
        if not following or following[0].text[0].islower():
            continue
        for between, rest in pairwise(following):
            if _resumes(rest, first) and between.text[-1] not in ",-" and not _breaks_off(between):
                yield Finding("unsure_layout", "a cut sentence", union([first.box, rest.box]))
                break


def _breaks_off(paragraph: Paragraph) -> bool:
    last = paragraph.lines[-1]
    if paragraph.kind != "text" or len(paragraph.lines) < 2 or len(last.words) < CLAUSE:
        return False
    is_open = last.text[-1].islower() or last.text[-1] in ",-"
    return is_open and last.box.width > FULL_LINE * paragraph.box.width


def _resumes(rest: Paragraph, first: Paragraph) -> bool:
    line, size = rest.lines[0], first.lines[-1].size
    is_word = line.words[0].text.rstrip(",.").isalpha() and line.text[0].islower()
    return is_word and len(line.words) >= CLAUSE and abs(line.size - size) < SAME_SIZE * size


def fused_columns(paragraphs: list[Paragraph], given: set[Line]) -> Iterator[Finding]:
    """Lines in a row that each run across the same gutter, with phrases on both sides.

    `given` are the page's own lines, which have no wide gaps.
    """
    gaps = [
        None if line in given else _gutter(line)
        for paragraph in paragraphs
        for line in paragraph.lines
    ]
    for group in runs(gaps, lambda a, b: bool(a and b and a.shared_width(b) > 0)):
        if len(group) >= SEVERAL_ROWS:
            yield Finding("unsure_layout", "lines across a gutter", union(filter(None, group)))


def _gutter(line: Line) -> Box | None:
    words, least = line.words, GUTTER * line.size
    for one, other in pairwise(words[PHRASE - 1 : 1 - PHRASE]):
        if other.box.left - one.box.right > least:
            return line.box._replace(left=one.box.right, right=other.box.left)
    return None


def stray_ideographs(lines: list[Line]) -> Iterator[Finding]:
    """OCR may read a dash, a tick or a smudge in Latin text as a Chinese character."""
    found = [
        (x, n) for x in lines if not x.text.isascii() and (n := len(IDEOGRAPH.findall(x.text)))
    ]
    if sum(n for _, n in found) <= STRAY_SHARE * sum(len(line.text) for line in lines):
        yield from (
            Finding("unsure_layout", "a stray ideograph", x.box) for x, n in found if n == 1
        )
