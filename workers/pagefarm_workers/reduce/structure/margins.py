"""The lines at the top and the bottom of each page, and the page numbers in them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from pagefarm_workers.page.wording import OF_WORD, PAGE_WORD, roman_value
from pagefarm_workers.reduce.structure.summary import (
    LONGEST_TEXT,
    MARGINS,
    TITLES,
    Page,
    Summary,
    letters,
)
from pagefarm_workers.reduce.structure.wording import could_be_heading, is_misread

_WHOLE_PAGE = (0, 0, 1, 1)
_KINDS = (*MARGINS, *TITLES, "text", "table", "caption", "footnote", "page_footnote")
_TOP_ZONE, _BOTTOM_ZONE = 0.25, 0.85
_NEAR_PAGES = (-4, -3, -2, -1, 1, 2, 3, 4)
_ROMAN = r"(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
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
    place: int = 0
    """An id that it shares with the lines at its height on all pages."""

    @property
    def names_the_page(self) -> bool:
        return bool(_NAMED_PAGE.search(self.block.text))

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
    def key(self) -> tuple[bool, str]:
        return self.at_top, self.words

    @property
    def is_apart(self) -> bool:
        """Whether its own page set it apart from the body."""
        return self.block.guess in MARGINS


def edge_lines(pages: list[Page], is_prose: bool) -> list[EdgeLine]:
    """In page order, and on each page from the edges inwards."""
    lines = [line for page in pages for line in _lines_of(page)]
    _take_out_page_numbers(lines, is_prose)
    for at_top in (True, False):
        _unify_misreadings([line for line in lines if line.at_top == at_top])
    _assign_places(lines)
    return lines


def _lines_of(page: Page) -> list[EdgeLine]:
    placed = [block for block in page if block.box != _WHOLE_PAGE and block.guess != "aside_text"]
    top = _outermost(sorted(placed, key=lambda block: block.top), at_top=True)
    bottom = _outermost(sorted(placed, key=lambda block: -block.bottom), at_top=False)
    return top + bottom


def _outermost(blocks: list[Summary], at_top: bool) -> list[EdgeLine]:
    lines, is_open = [], True
    for block in blocks:
        if block.guess in MARGINS:
            if (block.top + block.bottom < 1) == at_top:
                lines.append(EdgeLine(block, at_top))
        elif not (block.bottom < _TOP_ZONE if at_top else block.top > _BOTTOM_ZONE):
            is_open = False
        elif is_open and block.guess in _KINDS and 0 < block.length <= LONGEST_TEXT:
            lines.append(EdgeLine(block, at_top))
        elif block.guess != "image":  # a logo
            is_open = False
    return lines


def _take_out_page_numbers(lines: list[EdgeLine], is_prose: bool) -> None:
    """Removes the page number from each line: one labelled so, or that counts up with the pages."""
    texts = [_TIME_OF_PRINTING.sub("", line.block.text.strip()) for line in lines]
    printed = {(line.block.page, text) for line, text in zip(lines, texts, strict=True)}
    offsets: dict[int, set[int]] = defaultdict(set)
    figures = []
    for line, text in zip(lines, texts, strict=True):
        page = line.block.page
        is_constant = not text.isdigit() and any((page + n, text) in printed for n in _NEAR_PAGES)
        figures.append([] if is_constant else _candidates(text, is_prose and line.is_apart))
        offsets[page].update(value - page for value, _ in figures[-1])
    numbered = {line.block.page for line in lines if line.block.guess == "page_number"}
    for line, text, found in zip(lines, texts, figures, strict=True):
        page, rest = line.block.page, _NAMED_PAGE.sub("", text)
        for value, match in found if rest == text else ():
            support = sum(value - page in offsets.get(page + step, ()) for step in _NEAR_PAGES)
            if line.is_apart and (value <= page + 2 or len(offsets) == 1):
                support = max(support, text.strip("-\u2013 ()[]") == match[0])  # it counts anew
            support += support > 0 and is_prose and len(text.split()) > 6  # no batch of forms
            if not is_prose and value > page + 2 and _is_serial(text, match):
                continue
            without = _OF_ALL.sub("", text)[match.end() :] + text[: match.start()]
            if _is_page_number(line, value, without, support, page in numbered):
                is_all = line.block.guess == "page_number" and not any(map(str.isalpha, text))
                rest = "" if is_all else without
                break
        line.rest, line.words, line.has_page_number = rest, letters(rest), rest != text
        line.pattern = letters(re.sub(r"\d[\d.,]*", "0", rest))


def _unify_misreadings(lines: list[EdgeLine]) -> None:
    """Gives a line that OCR read a little differently the words that it has on other pages."""
    counts = Counter(line.words for line in lines)
    examples = {line.words: line for line in lines}
    usual = [examples[words] for words, count in counts.most_common(10) if count > 2]
    for line in lines:
        if line.block.by_ocr and counts[line.words] <= 2 and len(line.words) >= 12:
            for other in usual:
                if is_misread(line.rest, other.rest, least=0.9):
                    line.words, line.pattern = other.words, other.pattern


def _candidates(text: str, anywhere: bool) -> list[tuple[int, re.Match[str]]]:
    """A page number mostly opens or closes its line, and has no label such as an invoice's has."""
    text = _OF_ALL.sub("", text)
    return [
        (int(m["arabic"]) if m["arabic"] else roman_value(m["first"] or m["last"]), m)
        for m in _FIGURE.finditer(text)
        if (anywhere or not (letters(text[: m.start()]) and letters(text[m.end() :])))
        and not _LABEL.search(text[: m.start()])
    ]


def _is_serial(text: str, figure: re.Match[str]) -> bool:
    """Whether it is a serial number such as "Statement 517", which may count up with the pages."""
    words = text[: figure.start()].split()
    return bool(figure[0].isdigit() and 0 < len(words) <= 4 and words[-1].isalpha())


def _is_page_number(line: EdgeLine, value: int, rest: str, support: int, numbered: bool) -> bool:
    if not letters(rest):
        return support > 0 if line.is_apart else support > 1 and not numbered
    if len(rest.split()) <= 2 and len(rest) < 16:
        return support > 0 and line.is_apart and value < 1000 and not numbered
    return support > (0 if line.is_apart else 1) and (value < 1000 or len(rest.split()) > 4)


def _assign_places(lines: list[EdgeLine]) -> None:
    place, start = 0, -1.0
    for line in sorted(lines, key=_middle):
        if _middle(line) - start > 0.012:
            place, start = place + 1, _middle(line)
        line.place = place


def _middle(line: EdgeLine) -> float:
    return (line.block.top + line.block.bottom) / 2
