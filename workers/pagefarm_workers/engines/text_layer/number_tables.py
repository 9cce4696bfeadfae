"""Cuts a table of numbers into cells by how its numbers line up, whatever its rules suggest."""

import re
from bisect import bisect

from pagefarm_workers.engines.geometry import Box, union
from pagefarm_workers.engines.text_layer.ink import Glyph
from pagefarm_workers.engines.text_layer.lines import Line, running_text, set_lines

_NUMBER = re.compile(r"[-+(\u2212$€£]{0,2}\d[\d.,]*%?\)?\**|[-\u2013\u2014]")
_FEWEST_ROWS = 4


def number_rows(lines: list[Line]) -> list[list[str]] | None:
    """A label and its numbers for each line. None unless most lines are like that."""
    values = [_values(line) for line in lines]
    filled = [(line, row) for line, row in zip(lines, values, strict=True) if len(row) > 1]
    if len(filled) < max(_FEWEST_ROWS, len(lines) / 2):
        return None
    columns = _columns([box for _, row in filled for box in row])
    if len(columns) != max(len(row) for _, row in filled):
        return None
    labels = [g.box.right for line, row in filled for g in line.glyphs if g.box.x < row[0].left]
    if labels and max(labels) > columns[0].left:
        return None
    # A title may start far to the left of its numbers, but not under the column before.
    cuts = [max(labels, default=columns[0].left - 1), *(column.right for column in columns[:-1])]
    first = lines.index(filled[0][0])
    rows = []
    for group in [*_title_rows(lines[:first], cuts[0]), *([line] for line in lines[first:])]:
        cells: list[list[Glyph]] = [[] for _ in range(len(cuts) + 1)]
        for line in group:
            for box in _pieces(line):
                column = 0 if box.left < cuts[0] else bisect(cuts, box.x)
                cells[column] += (g for g in line.glyphs if box.left <= g.box.x <= box.right)
        rows.append([running_text(set_lines(cell)) for cell in cells])
    return rows if any(row[0] for row in rows) else [row[1:] for row in rows]


def _words(line: Line, phrase: Box) -> list[tuple[str, Box]]:
    words: list[tuple[str, Box]] = []
    for text, box, _ in line.glyphs:
        if text.isspace() or not phrase.left <= box.x <= phrase.right:
            continue
        if words and box.left - words[-1][1].right < 0.12 * line.size:
            words[-1] = words[-1][0] + text, union([words[-1][1], box])
        else:
            words.append((text, box))
    return words


def _values(line: Line) -> list[Box]:
    """The numbers that end a line. One that is part of its label, as in `Ward 3`, is not."""
    values: list[Box] = []
    for phrase in reversed(line.phrases()):
        words = _words(line, phrase)
        if not all(_NUMBER.fullmatch(text) for text, _ in words):
            break
        values[:0] = [box for _, box in words]
    return values


def _pieces(line: Line) -> list[Box]:
    values = _values(line)
    return [*(box for box in line.phrases() if not values or box.x < values[0].left), *values]


def _columns(boxes: list[Box]) -> list[Box]:
    columns: list[Box] = []
    for box in sorted(boxes):
        if columns and box.left < columns[-1].right:
            columns[-1] = union([columns[-1], box])
        else:
            columns.append(box)
    return columns


def _title_rows(lines: list[Line], label_edge: float) -> list[list[Line]]:
    """Titles that wrap make one row; a label below them starts its own."""
    rows: list[list[Line]] = []
    for line in lines:
        is_close = rows and line.box.top - rows[-1][-1].box.bottom < 0.3 * line.size
        if not is_close or line.box.left < label_edge:
            rows.append([])
        rows[-1].append(line)
    return rows
