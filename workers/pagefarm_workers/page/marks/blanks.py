"""Puts a form's values after their labels, in the place of the blanks under them."""

import re
from itertools import takewhile

from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.marks.typed import pieces_of

_BLANK = re.compile(r"(_{2,}|\.{5,}|…{2,})")
_HIGHEST, _LOWEST = 0.75, 0.4  # ems from the middle of a blank's line to that of its value
_NEARLY_LEVEL = 0.3  # ems, the same
_FARTHEST = 3  # ems from a label to its value
_LONGEST_MARK = 3  # characters of a note's mark
_LEAST_OVERLAP = 0.5  # of the width of a value's first word, or of the blank


def with_blanks_filled(lines: list[Line]) -> list[Line]:
    hosts = [x for x in lines if "__" in x.text or "....." in x.text or "……" in x.text]
    if not hosts:
        return lines
    index, taken = BoxIndex(line for line in lines if not line.vertical), set[Word]()
    filled = {}
    for host in (line for line in hosts if not line.vertical):
        near = index.near(host.box.grown(0, host.size))
        level = [x for x in near if -_LOWEST < (host.box.y - x.box.y) / host.size < _HIGHEST]
        is_leader = "__" not in host.text and sum(map(host.box.touches, (x.box for x in level))) < 2
        if not is_leader and (words := _filled(host, level, taken)):
            filled[host] = words
    if not filled:
        return lines
    rests = (filled.get(x) or [word for word in x.words if word not in taken] for x in lines)
    pairs = zip(lines, rests, strict=True)
    return [x if words == x.words else x.with_words(words) for x, words in pairs if words]


def _filled(host: Line, level: list[Line], taken: set[Word]) -> list[Word] | None:
    """Returns the line's words if any blank has a value, and adds the values to `taken`."""
    words: list[Word] = []
    count = len(taken)
    for word in host.words:
        if word in taken:  # it was typed over a short blank, and so joined this line
            continue
        parts, is_filled = [], False
        for piece in pieces_of(word, _BLANK):
            values = _values_on(piece.box, level, host) if _BLANK.fullmatch(piece.text) else []
            values = [value for value in values if value not in taken and value is not word]
            taken.update(values)
            parts += [_on_line(value, piece.box) for value in values] or [piece]
            is_filled |= bool(values)
        words += parts if is_filled else [word]
    return words if len(taken) > count else None


def _values_on(blank: Box, level: list[Line], host: Line) -> list[Word]:
    """A value that runs past the end of its blank stays whole."""
    values = []
    for line in level:
        written = [word for word in line.words if not _BLANK.search(word.text)]
        over = [
            word
            for word in written
            if word.box.shared_width(blank) > _LEAST_OVERLAP * min(word.box.width, blank.width)
        ]
        is_whole_line = line is not host and bool(over) and over[0] is line.words[0]
        values += (
            written if is_whole_line and line.box.right < host.box.right + blank.width else over
        )
    return sorted(values, key=lambda word: word.box.left)


def _on_line(value: Word, blank: Box) -> Word:
    """A value that is small and high is no exponent."""
    box = value.box._replace(top=blank.top, bottom=blank.bottom)
    parts = tuple((text, style._replace(script=0)) for text, style in value.parts)
    return value._replace(box=box, style=value.style._replace(script=0), parts=parts)


def with_values_level(lines: list[Line]) -> list[Line]:
    """Lowers each value that its field sets above its label, so that it is read after it."""
    lines = [_without_raised_values(x) if not x.style and ": " in x.text else x for x in lines]
    labels = [x for x in lines if x.text.endswith(":") and not x.vertical]
    index, level = BoxIndex(lines if labels else []), {}
    for label in labels:
        _, top, right, bottom = box = label.box
        beside = Box(right, top, right + _FARTHEST * label.size, bottom)
        near = [x for x in index.near(beside) if x.box.left >= right and beside.touches(x.box)]
        if len(near) == 1 and near[0].words[0].style.font != label.words[-1].style.font:
            [value] = near
            if _NEARLY_LEVEL < (box.y - value.box.y) / label.size < _HIGHEST:
                level[value] = value.with_words([_on_line(word, box) for word in value.words])
    return [level.get(line, line) for line in lines] if level else lines


def _without_raised_values(line: Line) -> Line:
    """Whole words in small, raised type between a colon and the line's end are a field's value."""
    value = [*takewhile(lambda word: word.style.script > 0, reversed(line.words))][::-1]
    label = line.words[: len(line.words) - len(value)]
    is_long = sum(map(str.isalnum, "".join(word.text for word in value))) > _LONGEST_MARK
    if not (is_long and label and label[-1].text.endswith(":")):
        return line
    return line.with_words([*label, *(_on_line(word, word.box) for word in value)])
