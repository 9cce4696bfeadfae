"""Takes out the numbers that patents, court papers and manuscripts print beside their lines."""

from bisect import bisect, bisect_left
from itertools import pairwise

from pagefarm_workers.page.geometry import runs, union
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.wording import is_number, word_count

_LINES_OF_A_PLEADING = 32


def without_line_numbers(lines: list[Line], size: float) -> list[Line]:
    """Removes line numbers.

    One in a gutter may have joined the lines of two columns, so its line is split there.
    """
    words = [word for line in lines for word in line.words]
    if sum(is_number(word.text) for word in words) > 0.25 * len(words) + _LINES_OF_A_PLEADING:
        return lines
    numbers = sorted(
        (word for word in words if word.text.isdecimal() and len(word.text) <= 4),
        key=lambda word: word.box.y,
    )
    found: set[Word] = set()
    stacks = {stack for side in (0, 2) for stack in _flush(numbers, side, 0.6 * size)}
    for stack in map(list, stacks):
        counts = _counts_lines(stack, size, lines)
        if counts and _is_clear(stack, words) and _beside_prose(stack, lines):
            found.update(stack)
    if not found:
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
    regular = [step for step, drop in steps if step > 0 and 0.8 < drop / step / size < 2.8]
    if len(regular) < max(0.7 * len(steps), 2):
        return False
    last, ones = int(stack[-1].text), regular.count(1)
    if (regular.count(5) >= 3 and last < 100) or (ones >= 20 and last <= _LINES_OF_A_PLEADING):
        return True
    return (ones >= 5 or regular.count(5) + regular.count(10) >= 2) and _in_margin(stack, lines)


def _in_margin(stack: list[Word], lines: list[Line]) -> bool:
    """Whether the numbers are all on one side of a text of long lines."""
    lane = union(word.box for word in stack)
    level = (line for line in lines if lane.top < line.box.y < lane.bottom)
    texts = [line for line in level if not line.text.isdecimal()]
    sides = {word.box.x < lane.x for line in texts for word in line.words if word not in stack}
    return len(sides) == 1 and sum(word_count(line.text) > 6 for line in texts) > 0.6 * len(texts)


def _is_clear(stack: list[Word], words: list[Word]) -> bool:
    last = stack[-1].box
    lane = last._replace(top=stack[0].box.top)
    return sum(lane.shared_area(word.box) > 0 for word in words) <= 1.3 * len(stack)


def _beside_prose(stack: list[Word], lines: list[Line]) -> bool:
    """Whether the lines beside the numbers often start mid-sentence.

    Those of running text do; the rows of a numbered table or list don't.
    """
    beside = [line for line in lines if stack[0].box.top < line.box.y < stack[-1].box.bottom]
    filled = [line for line in beside if not line.text.isdecimal()]
    texts = [line.text.lstrip("0123456789 ") for line in beside if word_count(line.text) > 3]
    return sum(text[:1].islower() for text in texts) > 0.25 * max(
        len(texts), min(len(stack), len(filled)), 4
    )
