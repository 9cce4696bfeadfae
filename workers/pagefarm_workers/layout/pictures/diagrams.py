"""Tells line drawings from tables and text."""

from collections import defaultdict

from pagefarm_workers.layout.body_text import BodyText, is_wordy
from pagefarm_workers.layout.elements import Figure
from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box, off_the_edges, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Graphics, Page

MOST_SCRAPS = 0.4  # of a table's lines may be single letters, or unsure
MOST_INK = 0.1  # in a table, as a share of its text's area
SURE = 0.9  # OCR's confidence
THINNEST_BAR, NARROWEST = 1 / 3, 2.5  # ems; the second is the shorter side of a figure
INSIDE = 0.9  # of a bar's area
SAME_SIDE = 4  # pixels
FEWEST_BARS = 4  # of different lengths
SENTENCE = 5  # words
SHEET_SCRAPS = 0.25  # at least, of the lines of a sheet of drawings
SHEET_PARTS = 10  # marks and rules
SHEET_INK = 0.05  # as a share of its text's area


def is_diagram(box: Box, lines: list[Line], graphics: Graphics) -> bool:
    """Charts and diagrams have rules as tables do, but also other marks, or only scraps of text."""
    text = [line for line in lines if not line.undetected]
    has_words = any(len(line.text) > 1 for line in text) and _scrap_share(text) < MOST_SCRAPS
    undetected = sum(line.box.area for line in lines if line.undetected and line.text != "1")
    marks = graphics.ink_in(box) - undetected / 2
    return not has_words or marks > MOST_INK * sum(line.box.area for line in text)


def possible_bars(graphics: Graphics, size: float) -> BoxIndex[Box]:
    return index_of_boxes(graphics.shades(THINNEST_BAR * size))


def has_bars(box: Box, lines: list[Line], shades: BoxIndex[Box]) -> bool:
    """Whether the area has a bar chart: empty shaded boxes with one base and different lengths."""
    index = BoxIndex(lines)
    blank = [x for x in shades.near(box) if x.share_in(box) > INSIDE and not index.held_by(x)]
    ends = defaultdict(set)
    for bar in blank:
        ends["up", round(bar.bottom / SAME_SIDE), round(bar.width / SAME_SIDE)].add(
            round(bar.top / SAME_SIDE)
        )
        ends["right", round(bar.left / SAME_SIDE), round(bar.height / SAME_SIDE)].add(
            round(bar.right / SAME_SIDE)
        )
    return any(len(lengths) >= FEWEST_BARS for lengths in ends.values())


def drawing_sheet(page: Page, lines: list[Line], body_text: BodyText) -> Figure | None:
    """One figure for a whole page of labelled line drawings, whose parts can't be told apart."""
    graphics, rules = page.graphics, page.rules
    text = [line for line in lines if not line.undetected]
    if any(is_wordy(line, SENTENCE) for line in text) or _scrap_share(text) < SHEET_SCRAPS:
        return None
    marks = [box for box in graphics.clusters(body_text.size) if box.area > body_text.size**2]
    parts = marks + off_the_edges(rules.horizontal + rules.vertical, page.box)
    if (
        not marks
        or len(parts) < SHEET_PARTS
        or graphics.ink_in(page.box) < SHEET_INK * sum(line.box.area for line in text)
    ):
        return None
    halo = union(parts).grown(body_text.size, body_text.size)
    labels = [line for line in lines if halo.touches(line.box)]
    return Figure(union([*parts, *(line.box for line in labels)]), labels)


def _scrap_share(lines: list[Line]) -> float:
    scraps = [x.confidence < SURE or (len(x.text) == 1 and x.text.isalpha()) for x in lines]
    return sum(scraps) / max(len(lines), 1)
