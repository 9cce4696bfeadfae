"""Tells line drawings from tables and text."""

from collections import defaultdict

from pagefarm_workers.layout.elements import Figure
from pagefarm_workers.layout.prose import Prose, is_wordy
from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box, off_the_edges, union
from pagefarm_workers.page.lines import Line, index_of_lines
from pagefarm_workers.page.model import Graphics, Page


def is_diagram(box: Box, lines: list[Line], graphics: Graphics) -> bool:
    """Charts and diagrams have rules as tables do, but also other marks, or only scraps of text."""
    text = [line for line in lines if not line.undetected]
    has_words = any(len(line.text) > 1 for line in text) and _scrap_share(text) < 0.4
    undetected = sum(line.box.area for line in lines if line.undetected and line.text != "1")
    marks = graphics.ink_in(box) - undetected / 2
    return not has_words or marks > 0.1 * sum(line.box.area for line in text)


def possible_bars(graphics: Graphics, size: float) -> BoxIndex[Box]:
    return index_of_boxes(graphics.shades(size / 3))


def has_bars(box: Box, lines: list[Line], shades: BoxIndex[Box]) -> bool:
    """Whether the area has a bar chart: empty shaded boxes with one base and different lengths."""
    index = index_of_lines(lines)
    blank = [x for x in shades.near(box) if x.share_in(box) > 0.9 and not index.held_by(x)]
    ends = defaultdict(set)
    for bar in blank:
        ends["up", round(bar.bottom / 4), round(bar.width / 4)].add(round(bar.top / 4))
        ends["right", round(bar.left / 4), round(bar.height / 4)].add(round(bar.right / 4))
    return any(len(lengths) > 3 for lengths in ends.values())


def drawing_sheet(page: Page, lines: list[Line], prose: Prose) -> Figure | None:
    """One figure for a whole page of labelled line drawings, whose parts can't be told apart."""
    graphics, rules = page.graphics, page.rules
    text = [line for line in lines if not line.undetected]
    if any(is_wordy(line, 5) for line in text) or _scrap_share(text) < 0.25:
        return None
    marks = [box for box in graphics.clusters(prose.size) if box.area > prose.size**2]
    parts = marks + off_the_edges(rules.horizontal + rules.vertical, page.box)
    if (
        not marks
        or len(parts) < 10
        or graphics.ink_in(page.box) < 0.05 * sum(line.box.area for line in text)
    ):
        return None
    halo = union(parts).grown(prose.size, prose.size)
    labels = [line for line in lines if halo.touches(line.box)]
    return Figure(union([*parts, *(line.box for line in labels)]), labels)


def _scrap_share(lines: list[Line]) -> float:
    scraps = [x.confidence < 0.9 or (len(x.text) == 1 and x.text.isalpha()) for x in lines]
    return sum(scraps) / max(len(lines), 1)
