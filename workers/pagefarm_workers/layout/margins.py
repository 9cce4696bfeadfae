"""Guesses a page's running heads and page numbers from that page alone.

The reducer corrects the guess from the other pages: see `reduce.structure.running_heads`.
"""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile

from pagefarm_workers.layout.elements import Kind, Paragraph
from pagefarm_workers.layout.prose import Prose
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, merged, rows_of, typical_size
from pagefarm_workers.page.model import Rules
from pagefarm_workers.page.wording import (
    CAPTION,
    LEADER,
    OF_WORD,
    PAGE_WORD,
    ends_sentence,
    is_number,
    opens_item,
    starts_mid_sentence,
    word_count,
)

_PAGE_LABEL = re.compile(rf"(?i)(?:\b(?:{PAGE_WORD})[\s:.]*|第\s*(?=\d+\s*页))(\d+)")
_PAGE_NUMBER = re.compile(r"[-\u2013— ]*([A-Za-z]?\d{1,5}( ?(/|of) ?\d+)?|[ivx]{1,5})[-\u2013— ]*")
_OF_ALL = re.compile(rf"(?<=\d) ?({OF_WORD}) ?\d+$")
_AMOUNT = re.compile(rf"(?i)(?!{PAGE_WORD})[^\W\d]+:? \d{{4,}}")
_NOTE = re.compile(r"(\d{1,2}|[*†‡]+) ?[^\W\d]\w* \w")
_IMPRINT = re.compile(
    r"©|(?i:copyright|rights reserved|\bdoi\b|\bdownload|www\.|https?:)|ISSN|\b(Vol|Tel|Fax)\b"
)
_MOST_ROWS = 4
_USUAL_SIZE = 25  # 9 points; a page of references has a running head that is larger than its text


@dataclass(frozen=True)
class _Band:
    """Closely spaced rows near the top or the bottom of the page."""

    lines: list[Line]
    depth: float
    """The distance from the page's edge, as a share of its height."""
    gap: float
    """The distance to the nearest content, in type sizes."""
    is_ruled: bool
    is_outermost: bool
    follows_number: bool
    """A band further out has the page's number."""
    interrupts: bool
    """The text below goes on with a sentence from the page before."""


def find_running_lines(
    lines: list[Line], others: list[Box], rules: Rules, page: Box, prose: Prose
) -> list[Line]:
    """The lines of the page's header and footer. `others` are its tables."""
    rows = rows_of(line for line in lines if not line.undetected)
    header = _labelled_header(rows, rules, page) or _edge_rows(rows, others, rules, page, prose, 0)
    rest = rows[len(header) :][::-1]
    footer = _edge_rows(rest, others, rules, page, prose, page.bottom)
    if len(header) + len(footer) == len(rows) and not others:
        return []  # the page has nothing else, so they are its content
    foot = [line for row in footer for line in row]
    if any(map(_is_page_number, foot)):  # then another leading number marks a footnote
        foot = [x for x in foot if _is_page_number(x) or not re.match(r"\d+ ?\w.* ", x.text)]
    head = [line for row in header for line in row]
    if any(label and label[1] == "1" for label in (_PAGE_LABEL.match(x.text) for x in head)):
        # Larger type beside "Page 1" is the document's title.
        head = [line for line in head if _is_page_number(line) or line.size < 1.15 * prose.size]
    return head + foot


def margin_paragraphs(lines: list[Line], page: Box) -> list[Paragraph]:
    paragraphs = []
    for row in rows_of(lines):
        for is_number_only in (False, True):
            if part := [line for line in row if _is_page_number(line) == is_number_only]:
                kind: Kind = "header" if part[0].box.y < page.y else "footer"
                paragraphs.append(
                    Paragraph([merged(part)], "page_number" if is_number_only else kind)
                )
    return paragraphs


def _is_page_number(line: Line) -> bool:
    return bool(
        _PAGE_NUMBER.fullmatch(line.text) or _PAGE_LABEL.fullmatch(_OF_ALL.sub("", line.text))
    )


def _labelled_header(rows: list[list[Line]], rules: Rules, page: Box) -> list[list[Line]]:
    """The rows of a report's repeated title block, found by a "Page 7" in it.

    On page 1 the block is content, so it is not returned.
    """
    for line in (line for row in rows[:5] for line in row if line.box.y < 0.15 * page.height):
        label = _PAGE_LABEL.search(line.text)
        if label and int(label[1]) > 1 and word_count(line.text) <= 3 and line.text[0].isupper():
            verticals = [v for v in rules.vertical if v.top < line.box.y < v.bottom]
            framed = len(verticals) == 2 and verticals[0].bottom < 0.25 * page.height
            floor = verticals[0].bottom if framed else line.box.bottom
            return [row for row in rows if min(line.box.y for line in row) < floor]
    return []


def _edge_rows(
    rows: list[list[Line]], others: list[Box], rules: Rules, page: Box, prose: Prose, edge: float
) -> list[list[Line]]:
    """The rows of the header or the footer. `rows` start at `edge`, the page's top or bottom."""
    boxes = [union(line.box for line in row) for row in rows]
    groups = runs(
        range(len(rows)), lambda a, b: -boxes[a].shared_height(boxes[b]) < 0.7 * prose.size
    )
    count = 0
    for group in groups[:3]:
        if len(group) > _MOST_ROWS:  # a head set close above the text
            group = _numbered_rows(group, rows, prose)
        if not group or group[0] != count:
            break
        box = union(boxes[index] for index in group)
        if any(abs(other.y - edge) < abs(box.y - edge) for other in others):
            break
        inner = boxes[group[-1] + 1 :][:1] + others
        gap = min((-box.shared_height(other) for other in inner), default=page.height)
        ruled = any(
            rule.width > page.width / 2 and -rule.shared_height(box) < min(gap, 1.2 * prose.size)
            for rule in rules.horizontal
        )
        after = rows[group[-1] + 1 :][:1]
        band = _Band(
            [line for index in group for line in rows[index]],
            depth=abs(box.y - edge) / min(page.height, 2 * page.width),
            gap=gap / prose.size,
            is_ruled=ruled and not count,
            is_outermost=not count,
            follows_number=any(_is_page_number(x) for row in rows[:count] for x in row),
            interrupts=not edge and any(_resumes_sentence(row[0], prose) for row in after),
        )
        if not _is_running(band, prose):
            break
        count += len(group)
    return rows[:count]


def _resumes_sentence(line: Line, prose: Prose) -> bool:
    return line in prose.lines and starts_mid_sentence(line.text)


def _numbered_rows(group: list[int], rows: list[list[Line]], prose: Prose) -> list[int]:
    """The first row or two, if they start or end with a number and running text follows."""
    found = list(
        takewhile(lambda n: is_number(rows[n][0].text) or is_number(rows[n][-1].text), group)
    )
    after = [line for n in group[len(found) :][:3] for line in rows[n]]
    return found if len(found) <= 2 and prose.lines.intersection(after) else []


def _is_running(band: _Band, prose: Prose) -> bool:
    lines, depth, gap = band.lines, band.depth, band.gap
    rows = len(rows_of(lines))
    size = max(line.size for line in lines) / max(prose.size, _USUAL_SIZE * prose.is_exact)
    if any(map(_is_content, lines)) or _AMOUNT.fullmatch(" ".join(x.text for x in lines)):
        return False
    if band.interrupts and rows <= 2 and gap > 0.7 and depth < 0.17:
        return not any(line in prose.lines for line in lines) and size < 1.6
    smallest = min(line.size for line in lines) / prose.size
    if band.is_ruled and depth < 0.08 and len(lines) == 2 and smallest < 0.9:
        return True  # a logo and a running title
    numbers = [line for line in lines if is_number(line.text)]
    is_apart = gap > 1.5 or band.is_ruled
    if len(numbers) > max(2, rows + 1) and not (gap > 2 and depth < 0.04):
        return False  # a row of a table
    has_number = any(map(_is_page_number, lines))
    is_outside = depth < (0.12 if typical_size(lines) < 0.9 * prose.size else 0.08)
    if is_outside and _is_imprint(lines) and size < (1.2 if is_apart or has_number else 0.7):
        return True
    if is_apart and size < 1.3 and depth < (0.1 if has_number and rows <= 2 else 0.045):
        return rows <= 3 and not any(_resumes_sentence(line, prose) for line in lines)
    if has_number and rows == 1 and depth < 0.05 and gap > 0.4:
        return not any(line in prose.lines for line in lines)  # a masthead's type may be large
    if rows > 3 or any(_is_body_text(line, prose) for line in lines):
        return False
    if has_number:
        return depth < (0.2 if (len(lines) == 1 or gap > 1) and not band.follows_number else 0.1)
    if len(numbers) == len(lines) or any(map(_ends_in_page_number, lines)):
        return depth < 0.1
    if gap < 0.8 or any(opens_item(line.text) for line in lines):
        return False
    if any(b.box.left - a.box.right > 4 * prose.size for a, b in pairwise(lines)):
        is_set_off = gap > 2 and rows == 1 and band.is_outermost
        return smallest < 1.3 and depth < (0.14 if is_set_off else 0.1)
    if size > 1.3:
        return False
    if band.is_ruled or size < 0.85:
        return depth < 0.1
    is_bold = min(line.stroke / line.size for line in lines) > 1.3 * prose.stroke / prose.size
    return depth < 0.065 and not is_bold and len(prose.lines) > 8


def _is_content(line: Line) -> bool:
    """Whether it is a caption, a footnote with a raised mark, or an entry of a contents page."""
    is_note = line.words[0].spans[0][1].script > 0
    return is_note or bool(CAPTION.match(line.text) or LEADER.search(line.text))


def _is_imprint(lines: list[Line]) -> bool:
    """Whether the lines are a publisher's notice, and not a note or a reference that cites one."""
    is_entry = any(opens_item(x.text) or _NOTE.match(x.text) for x in lines)
    return not is_entry and any(_IMPRINT.search(line.text) for line in lines)


def _ends_in_page_number(line: Line) -> bool:
    *others, last = line.words
    is_apart = bool(others) and last.box.left - others[-1].box.right > 0.7 * line.size
    return is_apart and bool(re.fullmatch(r"(\w{1,2}[-\u2013])?\d{1,5}", last.text))


def _is_body_text(line: Line, prose: Prose) -> bool:
    is_sentence = ends_sentence(line.text) and word_count(line.text) > 5
    is_tail = starts_mid_sentence(line.text) and ends_sentence(line.text)
    is_large = line.size > 1.6 * prose.size and not is_number(line.text)
    is_running = line in prose.lines and line.size > 0.85 * prose.size
    return is_sentence or is_tail or is_large or is_running
