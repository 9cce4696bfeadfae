"""Finds tables of words by their headers. Their wrapped cells look like columns of prose."""

from collections.abc import Iterator

from pagefarm_workers.layout.body_text import BodyText
from pagefarm_workers.layout.tables.free_lines import FreeLines
from pagefarm_workers.layout.tables.grid.building import Grid
from pagefarm_workers.layout.tables.grid.cells import Cell, is_bold
from pagefarm_workers.layout.tables.phrases import Row, box_of
from pagefarm_workers.layout.tables.regions.cores import blocks_of
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.wording import is_marker, starts_mid_sentence, word_count

# In ems.
SHORTEST_RULE = 12
RULE_REACH = 1.5  # from a header down to its rule
LEVEL = 0.3  # between the middles of two headings
SAME_EDGE = 0.5  # between a heading and its cells
BOLD_STROKE = 1.25  # times the body's, on a scan
HEADING_WORDS = 5  # at most
LABEL_WORDS = 8  # at most
LEAST_RECORDS = 2
MOST = 0.75  # as a share
NARROW_LINE = 3  # words, in a line of a newspaper's column
MOST_RUN_ON = 0.25  # of the labels


def headers(lines: list[Line], free: FreeLines, body_text: BodyText) -> Iterator[tuple[Row, Box]]:
    """Short phrases side by side that stand on a rule or are bold, each with its table's sides."""
    size = body_text.size
    for rule in (rule for rule in free.rules.horizontal if rule.width > SHORTEST_RULE * size):
        header = _standing_on(rule, free, size)
        if len(blocks_of(header, size)) > 1 and (box := box_of(header)).width < rule.width + size:
            yield header, union([rule, box])
    bold = [line for line in lines if _is_heading(line) and _is_bold(line, body_text)]
    bold.sort(key=lambda line: line.box.y)
    for level in runs(bold, lambda a, b: b.box.y - a.box.y < LEVEL * size):
        row = [line for line in level if line not in free.taken]
        if len(row) > 1 and len(free.held_by(box_of(row))) == len(row):
            yield row, box_of(row)


def _standing_on(rule: Box, free: FreeLines, size: float) -> Row:
    """The row above the rule, with those that overlap it: its headings may be centred in height."""
    header: Row = []
    floor = rule.y - RULE_REACH * size
    for row in free.rows_from(rule.y, -1, rule, size):
        box = box_of(row)
        if box.bottom < floor:
            break
        if not all(map(_is_heading, row)):
            return []
        header, floor = row + header, box.top
    return header


def _is_bold(line: Line, body_text: BodyText) -> bool:
    if line.is_exact:
        return line.words[0].style.bold and line.words[-1].style.bold
    return line.stroke > BOLD_STROKE * body_text.stroke


def _is_heading(line: Line) -> bool:
    return len(line.words) <= HEADING_WORDS and not line.vertical and line.text[-1] not in ".:,"


def _is_lone_record(body: list[list[Cell]], width: int) -> bool:
    """A page's end may leave one row under a header. Cards have several lines in each column."""
    return len(body) == 1 and len(body[0]) == width and len(body[0][0].phrases) == 1


def _are_cut_prose(labels: list[str]) -> bool:
    """Whether they are a narrow column's lines, under a heading that is level with the next's."""
    run_on = sum(starts_mid_sentence(x) and word_count(x) >= NARROW_LINE for x in labels)
    return run_on > MOST_RUN_ON * len(labels) and any(x.endswith((".", ",")) for x in labels)


def is_headed_table(grid: Grid, header: Row, size: float) -> bool:
    """Whether each heading has its column, and the rows have short labels and other cells."""
    body, headings = grid.rows[max(grid.header, 1) :], blocks_of(header, size)
    records = [row for row in body if len(row) > 1 and row[0].first == 0]
    labels = [" ".join(phrase.text for phrase in row[0].phrases) for row in records]
    short = sum(word_count(label) <= LABEL_WORDS for label in labels)
    least = 1 if len(headings) > 2 and _is_lone_record(body, len(headings)) else LEAST_RECORDS
    if len(grid.numeric) != len(headings) or short < max(least, MOST * len(body)):
        return False
    if len(headings) == 2 and (len(records) == LEAST_RECORDS or all(map(is_marker, labels))):
        return False
    if _are_cut_prose(labels):
        return False
    if all(is_bold(row[-1:]) for row in records):
        return False  # the bold words are keys, and no heading stands over them
    for column, heading in enumerate(map(box_of, headings)):
        boxes = [cell.box for row in body for cell in row if cell.first == cell.last == column]
        own = union(boxes or [heading])
        is_flush = (
            min(abs(own.left - heading.left), abs(own.right - heading.right)) < SAME_EDGE * size
        )
        if not is_flush and not own.left < heading.x < own.right:
            return False
    return True
