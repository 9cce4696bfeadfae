"""Takes out the numbers that patents, court papers and manuscripts print beside their lines."""

from bisect import bisect, bisect_left
from itertools import pairwise

from pagefarm_workers.page.geometry import runs, union
from pagefarm_workers.page.lines import Line, Word, rows_of
from pagefarm_workers.page.wording import is_number, word_count

PLEADING_LINES = (20, 32)  # the fewest and the most numbers on a page
PATENT_STEP, PATENT_LINES = 5, 100  # every fifth line has its number, and a column has fewer
FEWEST_IN_A_ROW, FEWEST_PATENT_STEPS = 5, 3  # steps from one number to the next
LEADING = (0.8, 2.8)  # ems
FLUSH = 0.6  # ems
SAME_ROW = 0.3  # ems
LONGEST_NUMBER = 4  # digits
LONG_LINE, SHORT_LINE = 6, 3  # words
FEWEST_LINES = 4
# As shares.
MOST_NUMBERS = 0.25  # of a page's words, or it is a table
LEAST_REGULAR = 0.7  # of the steps
LEAST_LONG_LINES = 0.6
LEAST_RUNNING_LINES = 0.25
MOST_ROWS_FILLED = 0.9  # of a pleading's numbers, on a page without running text
MOST_WORDS_IN_LANE = 1.3  # for each number


def without_line_numbers(lines: list[Line], size: float) -> list[Line]:
    """Removes line numbers.

    One in a gutter may have joined the lines of two columns, so its line is split there.
    """
    words = [word for line in lines for word in line.words]
    numbers = [x for x in words if x.text.isdecimal() and len(x.text) <= LONGEST_NUMBER]
    most = MOST_NUMBERS * len(words) + PLEADING_LINES[1]
    if not 2 < len(numbers) <= most:
        return lines
    numbers.sort(key=lambda word: word.box.y)
    found: set[Word] = set()
    stacks = {stack for side in (0, 2) for stack in _flush(numbers, side, FLUSH * size)}
    for stack in map(list, stacks):
        is_counted = _counts_lines(stack, size, lines) and _is_clear(stack, words)
        if is_counted and (_beside_prose(stack, lines) or _is_pleading(stack, size, lines)):
            found.update(stack)
    if not found or sum(is_number(word.text) for word in words) > most:
        return lines
    cut = []
    for line in lines:
        parts = runs(line.words, lambda one, other: one not in found and other not in found)
        kept = [part for part in parts if part[0] not in found]
        cut += [line] if kept == [line.words] else [line.with_words(part) for part in kept]
    return cut


def _flush(words: list[Word], side: int, slack: float) -> set[tuple[Word, ...]]:
    """The groups that are aligned on that side of their boxes, each in the order given."""
    order = sorted(range(len(words)), key=lambda n: words[n].box[side])
    xs = [words[n].box[side] for n in order]
    ranges = {(bisect(xs, x - slack), bisect_left(xs, x + slack)) for x in map(round, xs)}
    return {tuple(words[n] for n in sorted(order[start:end])) for start, end in ranges}


def _counts_lines(stack: list[Word], size: float, lines: list[Line]) -> bool:
    steps = [(int(b.text) - int(a.text), b.box.y - a.box.y) for a, b in pairwise(stack)]
    least, most = (ems * size for ems in LEADING)
    regular = [step for step, drop in steps if step > 0 and least < drop / step < most]
    if len(regular) < max(LEAST_REGULAR * len(steps), 2):
        return False
    last, ones, fives = int(stack[-1].text), regular.count(1), regular.count(PATENT_STEP)
    if fives >= FEWEST_PATENT_STEPS and last < PATENT_LINES:
        return True
    if ones >= PLEADING_LINES[0] and last <= PLEADING_LINES[1]:
        return True
    is_long = ones >= FEWEST_IN_A_ROW or fives + regular.count(2 * PATENT_STEP) > 1
    return is_long and _in_margin(stack, lines)


def _is_pleading(stack: list[Word], size: float, lines: list[Line]) -> bool:
    """Whether the numbers are printed on the paper, as beside a caption or on a last page.

    Then they start at its top, left of all else, and some have no line beside them.
    """
    if len(stack) < PLEADING_LINES[0] or stack[0].text != "1":
        return False
    lane = union(word.box for word in stack)
    texts = [line for line in lines if not line.text.isdecimal() and not line.vertical]
    if len(rows_of(line for line in texts if line.box.bottom < lane.top - size)) > 1:
        return False  # the title and the head of a numbered table
    beside = [line.box for line in texts if lane.top < line.box.y < lane.bottom]
    filled = sum(any(abs(box.y - x.box.y) < SAME_ROW * size for box in beside) for x in stack)
    is_outside = all(box.right > lane.right for box in beside)
    return bool(beside) and is_outside and filled < MOST_ROWS_FILLED * len(stack)


def _in_margin(stack: list[Word], lines: list[Line]) -> bool:
    """Whether the numbers are all on one side of a text of long lines."""
    lane = union(word.box for word in stack)
    level = (line for line in lines if lane.top < line.box.y < lane.bottom)
    texts = [line for line in level if not line.text.isdecimal()]
    sides = {word.box.x < lane.x for line in texts for word in line.words if word not in stack}
    long_lines = sum(word_count(line.text) > LONG_LINE for line in texts)
    return len(sides) == 1 and long_lines > LEAST_LONG_LINES * len(texts)


def _is_clear(stack: list[Word], words: list[Word]) -> bool:
    last = stack[-1].box
    lane = last._replace(top=stack[0].box.top)
    return sum(lane.shared_area(word.box) > 0 for word in words) <= MOST_WORDS_IN_LANE * len(stack)


def _beside_prose(stack: list[Word], lines: list[Line]) -> bool:
    """Whether the lines beside the numbers often start mid-sentence.

    Those of running text do; the rows of a numbered table or list don't.
    """
    beside = [line for line in lines if stack[0].box.top < line.box.y < stack[-1].box.bottom]
    filled = [line for line in beside if not line.text.isdecimal()]
    texts = [x.text.lstrip("0123456789 ") for x in beside if word_count(x.text) > SHORT_LINE]
    count = max(len(texts), min(len(stack), len(filled)), FEWEST_LINES)
    return sum(text[:1].islower() for text in texts) > LEAST_RUNNING_LINES * count
