"""Tells a contract's numbered clauses, which are sections, from numbered steps, which are not."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from pagefarm_workers.reduce.structure.numbering import Number, number_of
from pagefarm_workers.reduce.structure.summary import TITLES, Style, Summary
from pagefarm_workers.reduce.structure.wording import is_title_case, looks_like_heading

LONGEST_TITLE = 120  # characters, with its number
SHORTEST_CLAUSE = 150  # characters, on average
FEWEST_CLAUSES, MANY_CLAUSES = 4, 8  # that are numbered as steps are
BODY_SIZE = 1.1  # times the size of the body text, at most
LEAST_INDENT = 0.01  # the share of the page's width

Series = list[Summary]
_STOP = r"(?:[.:]| ?[\u2013—])"
_PHRASE = re.compile(rf"[^\W\d][^.:;]*?{_STOP}(?= |\Z)")
_ENDS_TITLE = re.compile(rf"(?<=[.:\u2013—])|{_STOP}")
_YEAR = re.compile(r"\b(19|20)\d\d\b")
_NEW_SENTENCE = re.compile(r"\s*(?:\Z|[(“\"\[]|[^\W\da-z])")


def series_of(blocks: Iterable[Summary]) -> list[Series]:
    """Groups the numbered blocks into runs that count up by one, in one size of type."""
    current: dict[tuple[str, int], tuple[Number, Series]] = {}
    found: list[Series] = []
    for block in blocks:
        if number := number_of(block.text):
            last, series = current.get(key := (number.scheme, len(number.parts)), (number, []))
            style = series[-1].style if series else None
            has_other_size = style and block.style and not style.has_size_of(block.style)
            if has_other_size or not number.follows(last):
                found.append(series := [])
            series.append(block)
            current[key] = number, series
    return found


def mark_clauses(blocks: list[Summary]) -> None:
    """Makes headings of the titles that open clauses, as in "4.2 Payment. The buyer shall"."""
    cuts = {x: cut for x in blocks if x.kind == "text" and not x.in_list and (cut := _title_end(x))}
    kinds = Counter(_way_of_counting(block) for block in cuts)
    clauses = [
        x for x in cuts if _way_of_counting(x) not in ("1", "") and kinds[_way_of_counting(x)] > 1
    ]
    counted = (x for x in blocks if (x in cuts or x.kind in TITLES) and _way_of_counting(x) == "1")
    runs = [series for series in series_of(counted) if any(block in cuts for block in series)]
    for series in runs:
        own = [block for block in series if block in cuts]
        are_titles = fmean(is_title_case(x.text[: cuts[x]]) for x in own) > 1 / 2
        are_long = fmean(x.length for x in own) > SHORTEST_CLAUSE or len(own) < len(series) / 2
        is_whole = len(series) >= (FEWEST_CLAUSES if len(runs) == 1 else MANY_CLAUSES)
        are_cited = fmean(bool(_YEAR.search(x.text)) for x in own) > 1 / 2
        clauses += own * (are_titles and are_long and is_whole and not are_cited)
    for block in clauses:
        block.kind, block.cut = "heading", cuts[block] * (cuts[block] < block.length)


def _way_of_counting(block: Summary) -> str:
    """Lettered and bracketed items are never clauses, so they have none."""
    number = number_of(block.text)
    return number.scheme if number and number.scheme in ("1", "1.1", "section") else ""


def _title_end(block: Summary) -> int:
    """A title is emphasised or in capitals, and has a stop. Without one, it returns 0."""
    text, number = block.text, number_of(block.text)
    if not number or not _way_of_counting(block):
        return 0
    if number.end < block.lead and (
        stop := _ENDS_TITLE.match(text, len(text[: block.lead].rstrip()))
    ):
        end = stop.end()
    elif (phrase := _PHRASE.match(text, number.end)) and is_title_case(phrase[0]):
        end = phrase.end()
    else:
        return 0
    is_title = end <= LONGEST_TITLE and looks_like_heading(text[:end].rstrip(".:\u2013— "))
    return end if is_title and _NEW_SENTENCE.match(text, end) else 0


def demote_steps(blocks: list[Summary], following: dict[Summary, Summary], body: Style) -> None:
    """Takes back the headings that are only the bold or the short steps of a numbered list."""

    def is_small_heading(block: Summary) -> bool:
        is_free = block.kind == "heading" and block.is_guessed
        return bool(is_free and block.style and block.style.size < BODY_SIZE * body.size)

    def is_instruction(block: Summary) -> bool:
        after = following.get(block)
        is_item = after and after.box[0] > block.box[0] + LEAST_INDENT and not number_of(after.text)
        return bool(is_item) and is_small_heading(block) and not is_title_case(block.text)

    counted = [x for x in blocks if x.kind in ("text", *TITLES) and _way_of_counting(x) == "1"]
    titles = series_of(block for block in counted if block.kind in TITLES)
    sections = [x for x in titles if x[1:] and (n := number_of(x[0].text)) and n.parts == (1,)]
    procedures = [
        series for series in sections if sum(map(is_instruction, series)) > len(series) / 2
    ]
    steps = [block for series in procedures for block in series] if procedures[1:] else []
    safe = {block for series in sections for block in series}
    for series in series_of(counted):
        if sum(block.kind == "text" for block in series) >= len(series) / 2:
            steps += [block for block in series if block not in safe]
    for block in filter(is_small_heading, steps):
        block.kind, block.cut = "text", 0
