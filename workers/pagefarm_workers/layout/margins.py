"""Sets apart the bands at a page's top and bottom, so that they join no column and no table.

Whether one is a running head is for `reduce.structure.running_heads` to say.
"""

import re
from itertools import pairwise, takewhile

from pagefarm_core.model.edges import EdgeBand, Sign
from pagefarm_workers.layout.body_text import FULL_LINE, BodyText, is_wordy
from pagefarm_workers.layout.elements import Kind, Paragraph
from pagefarm_workers.layout.text.paragraphs import SHORT_LINE, SMALL, is_display_type
from pagefarm_workers.page import wording
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.lines import Line, merged, rows_of, share
from pagefarm_workers.page.model import Rules

# How far from the edge a band may lie, as a share of the page's height.
REACH = {
    "numbered": 0.2,
    "interrupts": 0.17,
    "spread": 0.14,
    "imprint": 0.12,
    "ruled": 0.1,
    "small": 0.1,
}
PLAIN_REACH = 0.065
FIRST_COLUMN = 0.35  # of the page's width, within which it starts
BAND_GAP, RULE_GAP, WIDE_GAP, PIECE_GAP = 0.7, 1.2, 1.5, 4  # ems
MOST_BANDS, MOST_ROWS = 3, 4
MOST_NUMBERED_ROWS = 2  # More belong to a table that goes on from the page before.
LARGEST, TITLE_SIZE = 1.3, 1.15  # times the size of the body text
USUAL_SIZE = 25  # pixels; a page of references has a running head that is larger than its text

_PAGE = rf"(?:\b(?:{wording.PAGE_WORD})[\s:.]*|第\s*)(\d+)\s*页?( ?({wording.OF_WORD}) ?\d+)?"
_LABEL = re.compile(_PAGE, re.IGNORECASE)
_ENDS_IN_LABEL = re.compile(rf"[-\u2013—|•·] {_PAGE}$", re.IGNORECASE)
_NUMBER = re.compile(r"[-\u2013— ]*([A-Za-z]?\d{1,5}( ?(/|of) ?\d+)?|[ivx]{1,5})[-\u2013— ]*")
_NUMBERED = re.compile(r"(\w{1,6}[-\u2013])?\d{1,5}")
_YEAR = re.compile(r"(19|20)\d\d")
_AMOUNT = re.compile(rf"(?i)(?!{wording.PAGE_WORD})[^\W\d]+:? \d{{4,}}")
_NOTE = re.compile(r"(\d{1,2}|[*†‡]+) ?[^\W\d]\w* \w")
_IMPRINT = re.compile(
    r"©|(?i:copyright|rights reserved|\bdoi\b|\bdownload|www\.|https?:)|ISSN|\b(Vol|Tel|Fax)\b"
)
Rows = list[list[Line]]


def find_edge_bands(
    lines: list[Line], others: list[Box], rules: Rules, page: Box, body_text: BodyText
) -> dict[Line, EdgeBand]:
    """Returns the lines of the bands. `others` are the boxes of the page's tables and figures."""
    rows = rows_of(line for line in lines if not line.undetected)
    head = _title_block(rows, rules, page) or _bands(rows, others, rules, page, body_text, 0)
    rest = [row for row in reversed(rows) if row[0] not in head]
    foot = _bands(rest, others, rules, page, body_text, page.bottom)
    if not others and all(row[0] in foot for row in rest):
        return {}  # the page has nothing else, so they are its content
    if any(map(_is_page_number, foot)):  # then another leading number marks a footnote
        foot = {x: band for x, band in foot.items() if not _NOTE.match(x.text)}
    if any((label := _LABEL.match(line.text)) and label[1] == "1" for line in head):
        largest = TITLE_SIZE * body_text.size  # larger type beside "Page 1" is the document's title
        head = {x: band for x, band in head.items() if x.size < largest or _is_page_number(x)}
    return head | foot


def margin_paragraphs(lines: dict[Line, EdgeBand] | list[Line], page: Box) -> list[Paragraph]:
    """Lines that come without their bands are those that the page tags as artifacts."""
    paragraphs, bands = [], lines if isinstance(lines, dict) else {}
    for row in rows_of(lines):
        kind: Kind = "header" if row[0].box.y < page.y else "footer"
        for is_number in (False, True):
            if part := [line for line in row if _is_page_number(line) == is_number]:
                role = "page_number" if is_number else kind
                band = bands.get(part[0])
                paragraphs.append(Paragraph([merged(part)], role, band=band, is_tagged=not band))
    return paragraphs


def _is_page_number(line: Line) -> bool:
    return bool(_NUMBER.fullmatch(line.text) or _LABEL.fullmatch(line.text))


def _title_block(rows: Rows, rules: Rules, page: Box) -> dict[Line, EdgeBand]:
    """Finds the block that opens each later page of a report, by a "Page 7" in it."""
    for line in (line for row in rows[: MOST_ROWS + 1] for line in row):
        label, depth = _LABEL.search(line.text), line.box.y / page.height
        is_alone = (
            line.text[0].isupper() and line.text[-1].isdigit() and not is_wordy(line, SHORT_LINE)
        )
        if label and int(label[1]) > 1 and is_alone and depth < REACH["interrupts"]:
            sides = [rule.bottom for rule in rules.vertical if rule.top < line.box.y < rule.bottom]
            floor = sides[0] if len(sides) == 2 and sides[0] < page.y / 2 else line.box.bottom
            block = (row for row in rows if min(x.box.y for x in row) < floor)
            return {x: EdgeBand(depth, ("numbered",)) for row in block for x in row}
    return {}


def _bands(
    rows: Rows, others: list[Box], rules: Rules, page: Box, body_text: BodyText, edge: float
) -> dict[Line, EdgeBand]:
    """The rows start at `edge`, which is the page's top or its bottom."""
    rows = rows[: MOST_BANDS * MOST_ROWS + 2]  # No band reaches further.
    boxes, em = [union(line.box for line in row) for row in rows], body_text.size
    groups = runs(range(len(rows)), lambda a, b: -boxes[a].shared_height(boxes[b]) < BAND_GAP * em)
    found: dict[Line, EdgeBand] = {}
    for group in groups[:MOST_BANDS]:
        if is_close := len(group) > MOST_ROWS:  # a row with a page number may touch the text
            is_above_text = any(x in body_text.lines for n in group[:MOST_ROWS] for x in rows[n])
            group = [*takewhile(lambda n: _has_page_number(rows[n]), group)]
            group *= is_above_text and len(group) <= MOST_NUMBERED_ROWS
        if not group:
            break
        lines, box = [x for n in group for x in rows[n]], union(boxes[n] for n in group)
        after = slice(group[-1] + 1, group[-1] + 2)
        gap = min((-box.shared_height(other) for other in boxes[after] + others), default=page.y)
        near = (x for x in rules.horizontal if -x.shared_height(box) < min(gap, RULE_GAP * em))
        # Further in, a text with a number at its end is rather an entry of the contents.
        may_be_numbered = not found or (len(lines) == 1 and not any(map(_is_page_number, found)))
        signs: dict[Sign, bool] = {
            "numbered": may_be_numbered and _has_page_number(lines),
            "imprint": any(_IMPRINT.search(x.text) for x in lines)
            and not any(map(_is_entry, lines)),
            "interrupts": not edge
            and any(_resumes(row[0], page, body_text) for row in rows[after]),
            "spread": any(b.box.left - a.box.right > PIECE_GAP * em for a, b in pairwise(lines)),
            "ruled": any(x.width > page.x and not any(map(x.touches, others)) for x in near),
            "isolated": gap > WIDE_GAP * em,
            "small": all(line.size < SMALL * em for line in lines),
            "display": all(is_display_type(x, body_text) and not _is_link(x) for x in lines),
        }
        depth = abs(box.y - edge) / min(page.height, 2 * page.width)
        band = EdgeBand(depth, tuple(sign for sign, holds in signs.items() if holds))
        reach = max((REACH.get(sign, 0) for sign in band.signs), default=0)
        if len(group) > 2 or (len(lines) > 1 and not signs["isolated"]):
            reach = min(reach, REACH["imprint" if band.is_sure else "ruled"])
        is_inner = not band.is_sure and not all(map(_is_page_number, found))
        is_behind = any(abs(other.y - edge) < abs(box.y - edge) for other in others)
        if depth > max(reach, PLAIN_REACH) or is_inner or is_behind:
            break
        if _is_text(lines, band, body_text) or _is_structure(lines, len(group), band, body_text):
            break
        found |= dict.fromkeys(lines, band)
        if is_close:
            break
    return found


def _is_text(lines: list[Line], band: EdgeBand, body_text: BodyText) -> bool:
    """Whether the lines are prose, code, a formula, a caption, a note or a contents entry."""
    is_code = share(lines, lambda style: style.monospaced) == 1 and not body_text.is_monospaced
    if is_code and not band.is_sure and _size(lines, body_text) < TITLE_SIZE:
        return True
    for line in lines:
        is_note = line.words[0].spans[0][1].script > 0 or (_is_entry(line) and not band.is_sure)
        if is_note or wording.CAPTION.match(line.text) or wording.LEADER.search(line.text):
            return True
        if all(word.style.latex or word.style.displayed for word in line.words):
            return True
    sentences = {x for x in lines if wording.ends_sentence(x.text) and is_wordy(x, FULL_LINE + 1)}
    running = {x for x in lines if x in body_text.lines and x.size > SMALL * body_text.size}
    least = len(lines) if band.is_sure or "spread" in band.signs else 1
    return len(sentences | running) >= least and "imprint" not in band.signs


def _is_structure(lines: list[Line], rows: int, band: EdgeBand, body_text: BodyText) -> bool:
    """Whether the lines are a table's row, a sum, a title, or headings side by side."""
    texts, signs = [line.text for line in lines], set(band.signs)
    if sum(map(wording.is_number, texts)) > 2 or _AMOUNT.fullmatch(" ".join(texts)):
        return True
    if rows > 1 and signs <= {"isolated", "display"}:
        return True  # a title or an address
    if "spread" not in signs:
        is_numbered_heading = len(lines) == 2 and "display" in signs
        largest = TITLE_SIZE if is_numbered_heading else LARGEST
        return _size(lines, body_text) > largest and (is_numbered_heading or not band.is_sure)
    is_set_off = "display" not in signs and ("isolated" in signs or len(lines) == 2)
    return not band.is_sure and (rows > 2 or not (is_set_off or signs & {"ruled", "small"}))


def _size(lines: list[Line], body_text: BodyText) -> float:
    return max(line.size for line in lines) / max(body_text.size, USUAL_SIZE * body_text.is_exact)


def _has_page_number(lines: list[Line]) -> bool:
    """Whether one of them is a page's number, or ends in it after a wide space."""
    for line in lines:
        *others, last = line.words
        is_apart = not others or last.box.left - others[-1].box.right > BAND_GAP * line.size
        is_number = _is_page_number(line) or (is_apart and _NUMBERED.fullmatch(last.text))
        is_number = is_number or _ENDS_IN_LABEL.search(line.text)
        if is_number and (len(lines) == 1 or not _YEAR.fullmatch(last.text)):
            return True
    return False


def _is_entry(line: Line) -> bool:
    """Whether it opens a footnote, a reference or another item."""
    return is_wordy(line) and bool(wording.opens_item(line.text) or _NOTE.match(line.text))


def _is_link(line: Line) -> bool:
    style = line.words[0].style
    return bool(style.link or (style.underlined and style.colour))


def _resumes(line: Line, page: Box, body_text: BodyText) -> bool:
    """A later column goes on from the one before it, and not from the page before."""
    is_first = line.box.left < FIRST_COLUMN * page.width
    return is_first and line in body_text.lines and wording.starts_mid_sentence(line.text)
