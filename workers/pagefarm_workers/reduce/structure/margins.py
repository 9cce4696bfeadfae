"""The lines at the top and the bottom of each page, and the page numbers in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pagefarm_core.model.blocks import WHOLE_PAGE
from pagefarm_workers.page.wording import OF_WORD, PAGE_WORD, roman_value
from pagefarm_workers.reduce.structure import summary
from pagefarm_workers.reduce.structure.summary import MARGINS, TITLES, Page, Summary, letters
from pagefarm_workers.reduce.structure.wording import could_be_heading, is_misread

TOP_ZONE, BOTTOM_ZONE, SAME_PLACE = 0.25, 0.85, 0.012  # shares of the page's height
NEAR_PAGES, MOST_AHEAD = (-4, -3, -2, -1, 1, 2, 3, 4), 2  # pages
FEWEST_PAGES = 4  # in a shorter document, a running head need not come twice
OFF_CENTRE = 0.03  # of the page's width
LONGEST_PAGE_NUMBER = 3  # digits, on a page that has no others to count by
LONGEST_LABEL = 4  # words before a serial number
MOST_HEADS, SHORTEST_HEAD, LEAST_LIKENESS = 20, 12, 0.9  # that OCR may misread; letters; a share

_KINDS = (*TITLES, "text", "table", "caption", "legend", "note")
_ROMAN = r"(?a:(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))"  # a Turkish İ is no numeral
_FIGURE = re.compile(
    rf"(?<![\d.,])(?:(?:\d{{1,2}}|\b[A-Z])[-\u2013])?(?P<arabic>\d{{1,6}})(?![.,]?\d)"
    rf"|(?:\A|(?<=\s))(?P<last>{_ROMAN})\Z|\A(?P<first>{_ROMAN})(?=\s)",
    re.IGNORECASE,
)
_NAMED_PAGE = re.compile(
    rf"\b(?:{PAGE_WORD}|sheet|slide):?(?:\s*\d{{1,5}}|\s[ivx]+\b)"
    rf"(?:\s*(?:{OF_WORD})\s*(?:\d{{1,5}}|[ivx]+\b))?|第\s*\d+\s*[页頁]|共\s*\d+\s*[页頁]",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(?:\b(?:no|nr|number|id|ref|invoice|order|receipt|account|ticket|total|due|balance)\.?"
    r"|[#$€£№]|(?<!\d):)\s*\Z",
    re.IGNORECASE,
)
_OF_ALL = re.compile(r"(?<=\d)\s*(?:/|of)\s*\d+\Z")
_TIME_OF_PRINTING = re.compile(r"\d\d?:\d\d:\d\d")


@dataclass(slots=True, eq=False)
class EdgeLine:
    block: Summary
    at_top: bool
    rest: str = ""
    """Its text, less the page's number."""
    words: str = ""
    """The letters and digits of `rest`."""
    pattern: str = ""
    """`words` with a 0 for each number."""
    has_page_number: bool = False
    place: float = 0
    """A height that it shares with the lines in its place on all pages."""

    @property
    def has_labelled_figure(self) -> bool:
        """Whether it has a number with a label, such as "Account no. 40817" or "Due: 12.50"."""
        return any(_LABEL.search(self.rest[: x.start()]) for x in re.finditer(r"\d+", self.rest))

    @property
    def may_be_heading(self) -> bool:
        signs = set(self.block.band.signs if self.block.band else ())
        is_plain = "display" in signs and signs <= {"display", "ruled", "isolated"}
        return is_plain and could_be_heading(self.block.text)

    @property
    def is_label(self) -> bool:
        """Whether it names its page, and is not a sentence that refers to one."""
        is_sentence = self.block.in_list or self.block.text.endswith(".") or self.block.lines > 2
        return (self.is_apart or not is_sentence) and bool(_NAMED_PAGE.search(self.block.text))

    @property
    def is_centred_number(self) -> bool:
        """A page that a browser printed has its number wherever its text ends."""
        text, (left, _, right, _) = self.block.text, self.block.box
        is_number = text.isdecimal() and len(text) <= LONGEST_PAGE_NUMBER
        is_centred = abs(left + right - 1) < 2 * OFF_CENTRE
        return is_number and is_centred and not self.at_top and self.block.guess == "text"

    @property
    def key(self) -> tuple[bool, str]:
        return self.at_top, self.words

    @property
    def is_apart(self) -> bool:
        """Whether its own page set it apart from the body."""
        return self.block.guess in MARGINS


def edge_lines(pages: list[Page], is_prose: bool) -> list[EdgeLine]:
    """In page order, and on each page from the edges inwards."""
    lines = [line for page in pages for top in (True, False) for line in _outermost(page, top)]
    _take_out_page_numbers(lines, is_prose, len(pages) == 1 and len(pages[0]) > 1)
    _unify_misreadings(lines)
    place = -1.0
    for line in sorted(lines, key=lambda line: line.block.middle):
        line.place = place = place if line.block.middle - place < SAME_PLACE else line.block.middle
    return lines


def _outermost(page: Page, at_top: bool) -> Iterator[EdgeLine]:
    placed = (block for block in page if block.box != WHOLE_PAGE and block.guess != "aside")
    is_open, is_first = True, not at_top
    for block in sorted(placed, key=lambda block: block.top if at_top else -block.bottom):
        is_near = block.bottom < TOP_ZONE if at_top else block.top > BOTTOM_ZONE
        is_short = block.guess in _KINDS and 0 < block.length <= summary.LONGEST_TEXT
        if block.guess in MARGINS:
            yield from [EdgeLine(block, at_top)] * ((block.top + block.bottom < 1) == at_top)
        elif is_open and is_short and (is_near or (is_first and _is_only_number(block.text))):
            yield EdgeLine(block, at_top)
        elif not (is_near and block.guess == "figure"):  # a logo may stand further out
            is_open = False
        is_first = False


def _is_only_number(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text) or _NAMED_PAGE.fullmatch(text))


def _take_out_page_numbers(lines: list[EdgeLine], is_prose: bool, is_single_page: bool) -> None:
    """Removes the page number from each line: one labelled so, or that counts up with the pages."""
    texts = {line: _TIME_OF_PRINTING.sub("", line.block.text.strip()) for line in lines}
    printed = {(line.block.page, text) for line, text in texts.items()}
    on_edge = Counter((line.block.page, line.at_top) for line in lines if line.is_apart)
    offsets: dict[int, set[int]] = defaultdict(set)
    figures = {}
    for line, text in texts.items():
        page = line.block.page
        is_constant = not text.isdigit() and any((page + n, text) in printed for n in NEAR_PAGES)
        figures[line] = {} if is_constant else _figures(line, _OF_ALL.sub("", text), is_prose)
        offsets[page].update(figures[line])
    for line, text in texts.items():
        page, rest = line.block.page, _NAMED_PAGE.sub("", text) if line.is_label else text
        for offset, without in figures[line].items() if rest == text else ():
            support = sum(offset in offsets.get(page + step, ()) for step in NEAR_PAGES)
            counts_anew = not letters(without) and (offset <= MOST_AHEAD or len(offsets) == 1)
            # Among several rows, a number that no page nearby bears out may be a cell or a mark.
            counts_anew &= len(offsets) < FEWEST_PAGES or on_edge[page, line.at_top] <= 2
            is_alone = is_single_page and line.is_centred_number
            if (support or counts_anew) if line.is_apart else (support > 1 or is_alone):
                rest = without
                break
        line.rest, line.words, line.has_page_number = rest, letters(rest), rest != text
        line.pattern = letters(re.sub(r"\d[\d.,]*", "0", rest))


def _figures(line: EdgeLine, text: str, is_prose: bool) -> dict[int, str]:
    """Maps how far each possible page number is ahead of its page to the text without it.

    Such a number mostly opens or closes its line, and has no label, as "Statement 517" has.
    """
    found: dict[int, str] = {}
    for match in _FIGURE.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        value = int(match["arabic"] or roman_value(match["first"] or match["last"]))
        offset, words = value - line.block.page, (before + after).split()
        is_slug = is_prose and line.is_apart and len(words) > LONGEST_LABEL  # a printer's
        is_inside = letters(before) and letters(after) and not is_slug
        is_named = before.strip()[-1:].isalpha() and len(words) <= LONGEST_LABEL
        is_serial = is_named and (not line.is_apart or (not is_prose and offset > MOST_AHEAD))
        if not (is_inside or is_serial or _LABEL.search(before)):
            found.setdefault(offset, after + before)
    return found


def _unify_misreadings(lines: list[EdgeLine]) -> None:
    """Gives a line that OCR read a little differently the words that it has on other pages."""
    counts, examples = Counter(line.key for line in lines), {line.key: line for line in lines}
    usual = [examples[key] for key, count in counts.most_common(MOST_HEADS) if count > 2]
    for line in lines:
        is_rare = line.block.by_ocr and counts[line.key] <= 2 and len(line.words) >= SHORTEST_HEAD
        for other in usual if is_rare else ():
            if other.at_top == line.at_top and is_misread(line.rest, other.rest, LEAST_LIKENESS):
                line.words, line.pattern = other.words, other.pattern
