"""Decides which lines are running heads and page numbers, for every engine.

A line leaves the text if it counts the pages, stands on other pages too, or lies where the running
heads of continuous prose do. In a short document, its own page's evidence may be enough.
"""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from pagefarm_workers.reduce.structure.margins import FEWEST_PAGES, EdgeLine, edge_lines
from pagefarm_workers.reduce.structure.summary import MARGINS, TITLES, Page, Style, Summary
from pagefarm_workers.reduce.structure.wording import is_caption, is_remark

MANY = 3  # pages, or lines in one place
LARGE, TITLE = 1.2, 1.3  # times the size of the body text
LONG = 100  # characters of a paragraph
# As shares: of the pages, of the lines in one place, and of a page's height.
NEARLY_ALL, LEAST_RUNNING_SEAMS = 0.8, 0.08
MOST, SOME = 0.6, 0.25
TALL_TABLE = 0.3

_FIGURES = re.compile(r"\W*\d[\d\W]*")
_NOT_OF_A_TITLE = re.compile(r"\d|©|://|www\.")


def mark_running_heads(pages: list[Page], body: Style | None) -> list[EdgeLine]:
    """Sets the blocks' kinds, and returns the running heads."""
    is_prose = _is_continuous_prose(pages)
    lines = edge_lines(pages, is_prose)
    edges = _Edges(pages, lines, body, is_prose)
    content: dict[tuple[int, bool], Summary] = {}
    for line in lines:
        block = line.block
        outer = content.get((block.page, line.at_top))
        is_outside = line.is_apart or outer is None or block.shares_a_row(outer)
        if is_outside and edges.is_running(line):
            is_number = not line.words and (line.has_page_number or block.guess == "page_number")
            block.kind = "page_number" if is_number else "header" if line.at_top else "footer"
        elif line.is_apart:
            block.kind = edges.kind_as_content(line)
        block.is_at_edge = line.is_apart or line.is_label
        if block.kind not in MARGINS and not edges.is_usual(line):
            content.setdefault((block.page, line.at_top), block)
    for line in lines:
        if edges.heads_a_table(line):
            line.block.kind = line.block.guess
    for page in pages:
        if all(block.kind in MARGINS for block in page):  # a page that is printed twice
            for block in page:
                block.kind = block.kind if block.kind == "page_number" else block.guess
    return [line for line in lines if line.block.kind in MARGINS]


class _Place(NamedTuple):
    """The lines at one height on all pages, and the shares that repeat and that stand apart."""

    lines: int = 1
    repeated: float = 0
    apart: float = 0


class _Edges:
    """Knows what all pages have at their edges."""

    def __init__(
        self, pages: list[Page], lines: list[EdgeLine], body: Style | None, is_prose: bool
    ) -> None:
        self._by_number = {page[0].page: page for page in pages}
        self._count, self._body, self._is_prose = len(pages), body, is_prose
        self._pages: dict[tuple[bool, str], set[int]] = defaultdict(set)
        self._votes: Counter[tuple[bool, str]] = Counter()
        self._alike: dict[tuple[bool, str], list[EdgeLine]] = defaultdict(list)
        places = defaultdict(list)
        for line in lines:
            self._pages[line.key].add(line.block.page)
            self._votes[line.key] += 1 if line.is_apart else -1
            self._alike[line.at_top, line.pattern].append(line)
            places[line.place].append(line)
        self._varying = {x for group in self._alike.values() if _figures_vary(group) for x in group}
        self._places: dict[float, _Place] = defaultdict(_Place)
        for place, group in places.items():
            if group[0].block.page != group[-1].block.page:
                repeated = fmean(x.has_page_number or self._copies(x) > 1 for x in group)
                self._places[place] = _Place(len(group), repeated, fmean(x.is_apart for x in group))

    def is_running(self, line: EdgeLine) -> bool:
        place = self._places[line.place]
        if line.has_page_number and not (line.words or line.at_top or self._is_last_row(line)):
            return True  # a web page that is printed has it wherever its text ends
        if self._is_note(line) or not (line.is_apart or place.repeated >= MOST):
            return False
        if not line.words:
            return line.is_apart or line.has_page_number
        if line.is_apart:
            return self._is_head_among_others(line) or self._is_head_on_its_own(line)
        if line in self._varying and (line.has_labelled_figure or not self._is_prose):
            return False
        is_mostly_apart = self._copies(line) > 1 and self._votes[line.key] > 0
        if self._is_large(line):  # its first copy may be the document's title
            return (self.is_usual(line) or is_mostly_apart) and self._came_before(line)
        is_one_of_a_row = line.at_top and line.block.lines <= 1 and place.apart > NEARLY_ALL
        if is_mostly_apart or (self._is_prose and (line.has_page_number or is_one_of_a_row)):
            return True
        is_title = line.at_top and self._table_below(line)
        may_run = self._is_prose or line.has_page_number or self.is_usual(line) or is_title
        return bool(may_run) and self._copies(line) >= MANY and self._came_before(line)

    def _is_head_among_others(self, line: EdgeLine) -> bool:
        place, is_varying = self._places[line.place], line in self._varying
        is_own = is_varying or not (self._is_prose or self._copies(line) > 1)
        is_labelled = is_own and line.has_labelled_figure
        is_row = place.lines >= MANY and place.apart > MOST and place.repeated > SOME
        if self._is_prose and is_row and not is_labelled:
            return True
        if is_varying or is_labelled:  # an invoice keeps its number on its first page
            goes_on = self._is_prose or (line.at_top and line.has_page_number)
            return goes_on and self._came_before(line)
        is_head_row = line.at_top and min(place.repeated, place.apart) > MOST
        least = max(2, min(MANY, self._count - 1) * line.may_be_heading)
        is_counted = line.has_page_number and place.lines > 1
        return self._copies(line) >= least or is_head_row or is_counted

    def _is_head_on_its_own(self, line: EdgeLine) -> bool:
        """An engine that gives no measures is taken at its word."""
        band, is_figure = line.block.band, line in self._varying or line.has_labelled_figure
        if self._count >= FEWEST_PAGES or (is_figure and self._count > 1):
            return line.block.is_tagged and not is_figure
        if not band or band.is_sure:
            return not (band and self._is_title(line))
        if line.at_top and not band.signs:  # it heads the text itself, unless something else does
            below = self._by_number[line.block.page][line.block.position + 1 :][:1]
            return any(x.guess in TITLES or (x.band and x.band.is_sure) for x in below)
        is_set_off = "isolated" in band.signs and "ruled" in band.signs
        return self._count == 1 and (is_set_off or not line.may_be_heading)

    def _is_title(self, line: EdgeLine) -> bool:
        """Whether it has the first page's largest type, and only the lines near it seem a head."""
        block, page = line.block, self._by_number[line.block.page]
        is_first = line.at_top and block.page == 1 and not _NOT_OF_A_TITLE.search(block.text)
        is_head = block.band and {"numbered", "interrupts"}.intersection(block.band.signs)
        if is_head or not (is_first and block.style and self._body):
            return False
        sizes = [x.style.size for x in page if x.style and not x.band]
        return block.style.size > max([TITLE * self._body.size, *sizes])

    def is_usual(self, line: EdgeLine) -> bool:
        """Whether it comes on nearly every page."""
        return self._copies(line) >= max(MANY, NEARLY_ALL * self._count)

    def heads_a_table(self, line: EdgeLine) -> bool:
        """What stands above a table goes as a whole or not at all, since it may be its title."""
        is_head = line.is_apart or line.has_page_number or self._votes[line.key] > 0
        table = line.at_top and not (is_head or self.is_usual(line)) and self._table_below(line)
        texts = (x for x in self._by_number[line.block.page] if x.kind not in MARGINS and x.text)
        return any(text.top < table.top for text in texts) if table else False

    def kind_as_content(self, line: EdgeLine) -> str:
        """A paragraph is joined over a footnote, but not over other text."""
        if not line.at_top:
            return "note" if self._is_prose and not self._is_last_row(line) else "text"
        is_display = line.block.band and "display" in line.block.band.signs
        return "heading" if is_display or self._is_title(line) else "text"

    def _is_note(self, line: EdgeLine) -> bool:
        """Whether it is a remark, a caption, a footnote or a total, wherever it stands."""
        block, count = line.block, len(self._alike[line.at_top, line.pattern])
        if line.is_apart and self._is_last_row(line) and not self.is_usual(line):
            return True
        signs = block.band.signs if block.band else ()
        may_be_title = line.at_top or (self._count == 1 and "numbered" in signs)
        if count == 1 and is_remark(block.text, may_be_title) and "imprint" not in signs:
            return True
        if line.at_top or not line.words or self._count < FEWEST_PAGES:
            return False
        return count < min(MANY, self._count / 2) or is_caption(block.text)

    def _is_last_row(self, line: EdgeLine) -> bool:
        """Whether it has numbers right below a table, or beside other numbers."""
        block, page = line.block, self._by_number[line.block.page]
        if line.at_top or not re.search(r"\d", block.text):
            return False
        if sum(bool(_FIGURES.fullmatch(x.text)) for x in page if block.shares_a_row(x)) >= MANY:
            return True
        reach = MOST * (block.bottom - block.top)
        tables = (x for x in page if x.guess == "table" and x.box[0] < block.box[2])
        return bool(line.words) and any(abs(block.top - x.bottom) < reach for x in tables)

    def _table_below(self, line: EdgeLine) -> Summary | None:
        tables = [block for block in self._by_number[line.block.page] if block.guess == "table"]
        is_tall = sum(table.bottom - table.top for table in tables) > TALL_TABLE
        return max(tables, key=lambda table: table.bottom - table.top) if is_tall else None

    def _copies(self, line: EdgeLine) -> int:
        return 1 if line in self._varying else len(self._pages[line.key])

    def _is_large(self, line: EdgeLine) -> bool:
        if line.block.style and self._body:
            return line.block.style.size > LARGE * self._body.size
        return line.block.guess in TITLES and not line.has_page_number

    def _came_before(self, line: EdgeLine) -> bool:
        """A running head may stand on every other page, and a table's title may not."""
        alternates = self._is_prose or line.has_page_number or self.is_usual(line)
        earlier = {line.block.page - 1, line.block.page - 1 - alternates}
        return not earlier.isdisjoint(self._pages[line.key])


def _figures_vary(group: list[EdgeLine]) -> bool:
    """Whether the lines' numbers change from page to page, as those of invoices do.

    A chapter's number changes too, but it has two digits at most and lasts for some pages.
    """
    texts = [line.words for line in group]
    changes = sum(one != other for one, other in pairwise(texts))
    figures = zip(*(re.findall(r"\d+", text) for text in set(texts)), strict=False)
    are_small = all(len(set(column)) == 1 or max(map(len, column)) <= 2 for column in figures)
    is_chapter = are_small and changes < len(texts) / MANY and not group[0].has_labelled_figure
    return changes > 0 and not is_chapter


def _is_continuous_prose(pages: list[Page]) -> bool:
    """Whether sentences run from page to page, which they don't in a batch of like forms."""
    texts = [[x.text for x in page if x.guess == "text" and x.length > LONG] for page in pages]
    seams = [(one[-1], other[0]) for one, other in pairwise(texts) if one and other]
    running = sum((end[-1] + start[0]).isalpha() and not start[0].isupper() for end, start in seams)
    return running >= max(2, LEAST_RUNNING_SEAMS * len(pages))
