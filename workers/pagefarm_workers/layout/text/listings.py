"""Finds the text whose lines must stay lines: code, and tables of contents."""

import re
from itertools import pairwise
from statistics import median

from pagefarm_workers.layout.body_text import BodyText
from pagefarm_workers.layout.elements import Item, Listing
from pagefarm_workers.page.geometry import union
from pagefarm_workers.page.lines import Line, merged, rows_of, share
from pagefarm_workers.page.wording import LEADER

NEARLY_ALL = 0.9  # of a row's characters
CODE_ROWS = 0.3  # of the rows, that have the signs of code
ADDRESS_ROWS = 3  # at most, of a wrapped address in monospaced type
BLANK_LINE = 1.6  # times the usual step from row to row
LONGEST_NUMBER, LONGEST_LINE, LONGEST_ENTRY = 6, 300, 600  # characters
FEWEST_ENTRIES = 3
ENTRY_ROWS = 0.3  # of the rows of a table of contents
MOST_FALLS = 0.2  # of the steps from one of its page numbers to the next

_CODE_SIGN = re.compile(r"[{}=]|\w\(\S|;$|^\s*(//|#|\$ )|^\d+ #(?!\w)|</?\w+>|\w_\w")
_ADDRESS = re.compile(r"\S*(@\S+\.|\w/\w)\S+")
_ENTRY = re.compile(
    r"(?P<title>.*?[^\W\d].*?) ?(?:[.·…] ?){4,}(?P<page>(?:\w{1,3}[-\u2013])?\d{1,4}|[ivxlc]{1,6})"
)
_ENDS_IN_PAGE = re.compile(r".*[^\W\d].* \d{1,4}")


def extract_code(lines: list[Line], body_text: BodyText) -> list[Item]:
    """Monospaced rows are code if the other text is proportional, or if they look like code."""
    if not any(word.style.monospaced for line in lines for word in line.words[:2]):
        return list(lines)
    items: list[Item] = []
    for is_fixed, rows in _runs_by_type(rows_of(lines)):
        signs = _count_signs(rows) if is_fixed else 0
        is_set_off = not body_text.is_monospaced and (len(rows) > 1 or signs > 0)
        is_tail = len(rows) == 1 and (rows[0][0] in body_text.lines or "://" in rows[0][0].text)
        is_tail |= (
            len(rows) <= ADDRESS_ROWS
            and bool(_ADDRESS.fullmatch(merged(rows[0]).text))
            and not signs
        )
        if is_fixed and not is_tail and (is_set_off or is_code(rows)):
            items.append(_code(rows))
        else:
            items += [line for row in rows for line in row]
    return items


def is_code(rows: list[list[Line]]) -> bool:
    """Whether the rows are monospaced, and many have the signs of code."""
    return is_monospaced(rows) and _count_signs(rows) > max(1, CODE_ROWS * len(rows))


def _count_signs(rows: list[list[Line]]) -> int:
    return sum(bool(_CODE_SIGN.search(merged(row).text)) for row in rows)


def _runs_by_type(rows: list[list[Line]]) -> list[tuple[bool, list[list[Line]]]]:
    """Runs of rows, and whether they are monospaced. A numbered listing's blank lines count too."""
    found: list[tuple[bool, list[list[Line]]]] = []
    for row in rows:
        is_fixed = is_monospaced([row])
        if found and (found[-1][0] == is_fixed or _is_next_number(found[-1][1][-1], row)):
            found[-1][1].append(row)
        else:
            found.append((is_fixed, [row]))
    return found


def _is_next_number(above: list[Line], row: list[Line]) -> bool:
    last, text = above[0].words[0].text, merged(row).text
    return last.isdecimal() and len(last) < LONGEST_NUMBER and text == str(int(last) + 1)


def is_monospaced(rows: list[list[Line]]) -> bool:
    """A listing's line numbers may be in another font."""
    lines = [line for row in rows for line in _without_number(row)]
    return share(lines, lambda style: style.monospaced) > NEARLY_ALL


def _without_number(row: list[Line]) -> list[Line]:
    first, *others = row
    number, *words = first.words
    if not (number.text.isdecimal() and (words or others)):
        return row
    return [first.with_words(words), *others] if words else others


def _code(rows: list[list[Line]]) -> Listing:
    lines = [merged(row) for row in rows]
    box = union(line.box for line in lines)
    pitch = median(word.box.width / len(word.text) for line in lines for word in line.words)
    steps = [below.box.y - above.box.y for above, below in pairwise(lines)]
    texts = []
    for line, step in zip(lines, [0, *steps], strict=True):
        text = ""
        for word in line.words:
            column = min(round((word.box.left - box.left) / pitch), LONGEST_LINE)
            text = (text + " " * bool(text)).ljust(column) + word.text
        texts += [""] * (step > BLANK_LINE * median(steps or [0])) + [text]
    return Listing("code", box, "\n".join(texts))


def extract_contents(lines: list[Line]) -> list[Item]:
    """Finds a table of contents: rows whose dots lead to a page number, with few others between."""
    if sum(bool(LEADER.search(line.text)) for line in lines) < FEWEST_ENTRIES:
        return list(lines)
    rows = rows_of(lines)
    texts = [merged(row).text for row in rows]
    found = {
        n: x
        for n, text in enumerate(texts)
        if len(text) < LONGEST_ENTRY and (x := _ENTRY.fullmatch(text))
    }
    found = {n: entry for n, entry in found.items() if not LEADER.search(entry["title"])}
    pages = [int(entry["page"]) for entry in found.values() if entry["page"].isdecimal()]
    falls = sum(after < before for before, after in pairwise(pages))
    if len(found) < FEWEST_ENTRIES or falls > MOST_FALLS * len(pages):
        return list(lines)
    if len(found) < ENTRY_ROWS * (max(found) - min(found)):
        return list(lines)
    start, end = min(found), max(found) + 1
    while start and _ENDS_IN_PAGE.fullmatch(texts[start - 1]) and len(rows[start - 1]) > 1:
        start -= 1
    while end < len(rows) and _ENDS_IN_PAGE.fullmatch(texts[end]) and len(rows[end]) > 1:
        end += 1
    entries = [
        f"{found[n]['title']} … {found[n]['page']}" if n in found else texts[n]
        for n in range(start, end)
    ]
    box = union(line.box for row in rows[start:end] for line in row)
    before, after = ([line for row in part for line in row] for part in (rows[:start], rows[end:]))
    return [*before, Listing("index", box, "\n".join(entries)), *after]
