"""Tells running text from the short, separate texts of tables and figures."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import chain
from statistics import median

from pagefarm_workers.page.lines import Line, share, typical_size
from pagefarm_workers.page.wording import CASELESS, IDEOGRAPH, starts_mid_sentence, word_count

# In ems.
WORD_WIDTH = 2.5  # the least, with its space; the words of a table's cells are shorter
NEXT_LINE = (0.6, 2.8)  # from the centre of one line to that of the next
WIDEST_INDENT = 4
JUSTIFIED_SLACK = 0.3
JUSTIFIED_LEADING = 1.8  # at most
USUAL_LEADING = 1.3
IDEOGRAPH_LINE = 14  # the least width
# As ratios.
LARGER_THAN_NOTES = (1.15, 1.5)  # the body's size to that of footnotes
SAME_SIZE = 1.25
WIDEST_NEXT_LINE = 1.5
# In lines.
FEWEST_PAIRS = 3
FEWEST_BODY_LINES, LEAST_BODY_SHARE = 8, 0.25  # that outweigh a page's footnotes

FULL_LINE = 5  # words


@dataclass(frozen=True)
class BodyText:
    """A page's running text, and the measures of its type."""

    lines: frozenset[Line]
    """The lines that run on into the next one, or from the one before."""
    size: float
    stroke: float
    leading: float
    """The distance from one line to the next, in type sizes."""
    is_exact: bool
    """The measures are the document's own, and not OCR's estimates."""
    is_monospaced: bool

    def is_prose(self, line: object) -> bool:
        """Whether it runs on, and is not a line of code that only seems to."""
        if not isinstance(line, Line) or line not in self.lines:
            return False
        return self.is_monospaced or not _is_code(line)


def ratio(one: float, other: float) -> float:
    """Divides the larger of two measures by the smaller."""
    small, large = (one, other) if one < other else (other, one)
    return large / (small if small > 0.1 else 0.1)


def is_wordy(line: Line, words: int = 3) -> bool:
    left, _, right, _ = line.box
    return right - left > WORD_WIDTH * words * line.size and word_count(line.text) >= words


def find_body_text(lines: list[Line]) -> BodyText:
    horizontal = sorted((line for line in lines if not line.vertical), key=lambda line: line.box.y)
    levels = [line.box.y for line in horizontal]
    pairs = []
    for line, level in zip(horizontal, levels, strict=True):
        if is_wordy(line):
            start = bisect_right(levels, level + NEXT_LINE[0] * line.size)
            for below in horizontal[start : bisect_right(levels, level + NEXT_LINE[1] * line.size)]:
                if below.box.shared_width(line.box) > 0:
                    pairs += [(line, below)] if _runs_on(line, below) else []
                    break
    lines_that_run = frozenset(chain.from_iterable(pairs))
    # Beside proportional prose, monospaced lines are code, which doesn't set the measures.
    proportional = [pair for pair in pairs if not all(map(_is_code, pair))]
    pairs = proportional if len(proportional) >= FEWEST_PAIRS else pairs
    running = [line for pair in pairs for line in pair]
    sample = running if len(pairs) >= FEWEST_PAIRS else horizontal
    size = typical_size(sample)
    least, most = (times * size for times in LARGER_THAN_NOTES)
    larger = [line for line in running if least < line.size < most]
    if len(larger) > max(FEWEST_BODY_LINES, LEAST_BODY_SHARE * len(running)):
        sample, size = larger, typical_size(larger)
    # A long caption in smaller type must not make the body's strokes seem bold.
    own = [x for x in sample if not x.is_exact or x.size > size / LARGER_THAN_NOTES[0]]
    strokes = [*chain.from_iterable([line.stroke] * len(line.words) for line in own)]
    steps = [(b.box.y - a.box.y) / size for a, b in pairs if ratio(a.size, size) < SAME_SIZE]
    return BodyText(
        lines_that_run,
        size,
        median(strokes or [0]),
        median(steps or [USUAL_LEADING]),
        is_exact=bool(lines) and lines[0].is_exact,
        is_monospaced=share(sample, lambda style: style.monospaced) > 0.5,
    )


def _is_code(line: Line) -> bool:
    return all(word.style.monospaced for word in line.words)


def _runs_on(line: Line, below: Line) -> bool:
    if abs(line.box.left - below.box.left) > WIDEST_INDENT * line.size:
        return False
    if starts_mid_sentence(below.text):
        return below.box.width < WIDEST_NEXT_LINE * line.box.width
    if IDEOGRAPH.match(below.text) and line.box.width > IDEOGRAPH_LINE * line.size:
        return below.box.right < line.box.right + line.size
    if CASELESS.match(below.text) and line.box.width > IDEOGRAPH_LINE * line.size:
        return below.box.right < line.box.right + WIDEST_INDENT * line.size
    justified = abs(line.box.right - below.box.right) < JUSTIFIED_SLACK * line.size
    is_close = below.box.y - line.box.y < JUSTIFIED_LEADING * line.size
    return justified and is_close and is_wordy(line, FULL_LINE) and is_wordy(below, FULL_LINE)
