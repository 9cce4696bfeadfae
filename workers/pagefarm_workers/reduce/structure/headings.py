"""Decides which blocks are headings, by how their type and their numbers are used elsewhere."""

from collections import Counter, defaultdict
from itertools import dropwhile, pairwise, takewhile

from pagefarm_workers.reduce.structure.clauses import demote_steps, mark_clauses, series_of
from pagefarm_workers.reduce.structure.numbering import DIVISIONS, number_of
from pagefarm_workers.reduce.structure.summary import (
    MARGINS,
    SAME_ROW,
    TITLES,
    Page,
    Style,
    Summary,
)
from pagefarm_workers.reduce.structure.wording import (
    could_be_heading,
    is_bare_caption,
    is_bulleted,
    is_byline,
    looks_like_heading,
)

# Ratios to the size of the body text, and of a heading's name to its number.
LARGE, LARGER, SMALLEST, SMALLEST_NAME = 1.1, 1.2, 0.88, 0.8
SHORTEST_PARAGRAPH = 60  # characters
MOST_LINES = 3
FEWEST_ALIKE, LEAST_SHARE = 3, 0.75  # of the blocks in a style, that must be able to be headings
FRONT_BLOCKS, LONGEST_MARK = 20, 2  # blocks among which a byline is sought; characters
NAME_GAP, LINE_GAP = 4, 0.8  # heights of a line

Following = dict[Summary, Summary]


def body_style(pages: list[Page]) -> Style | None:
    lengths: Counter[Style] = Counter()
    for page in pages:
        for block in page:
            if block.style and block.guess == "text" and block.length > SHORTEST_PARAGRAPH:
                lengths[block.style._replace(colour=0)] += block.length
    return lengths.most_common(1)[0][0] if lengths else None


def mark_headings(pages: list[Page], body: Style | None) -> None:
    apart = (*MARGINS, "note", "aside")
    blocks = [block for page in pages for block in page if block.kind not in apart]
    following = dict(pairwise(blocks))
    contents = {page[0].page for page in pages if any(x.guess == "contents" for x in page)}
    for block in blocks:
        is_doubtful = block.kind in TITLES and block.is_guessed
        if is_doubtful and (not could_be_heading(block.text) or is_bare_caption(block.text)):
            block.kind = "text"
    candidates = [
        block
        for page in pages
        for block in page
        if block.kind == "text"
        and block.lines <= MOST_LINES
        and not block.in_list
        and block.page not in contents
        and looks_like_heading(block.text)
        and not _is_in_a_row(block, page)
    ]
    if body:
        _promote_by_style(blocks, set(candidates), following, body)
        for block in candidates:
            if _is_division(block, body) and _leads_text_or_table(block, following):
                block.kind = "heading"
    _promote_by_number(blocks, set(candidates), following)
    mark_clauses([block for block in blocks if block.page not in contents])
    if body:
        demote_steps(blocks, following, body)
    for block, after in following.items():
        if _are_one_heading(block, after):
            after.ends_previous = True
            block.style = max(filter(None, (block.style, after.style)), key=lambda x: x.size)
    _demote_byline(blocks)


def _demote_byline(blocks: list[Summary]) -> None:
    """The authors and their addresses, which are often set large below the title."""
    below = dropwhile(lambda block: block.kind != "title", blocks[:FRONT_BLOCKS])
    worded = (block for block in below if not 0 < block.length <= LONGEST_MARK)
    for block in takewhile(lambda block: block.kind in TITLES and block.style, worded):
        if block.kind != "title" and not block.bookmarked and is_byline(block.text):
            block.kind, block.ends_previous = "text", False


def _is_division(block: Summary, body: Style) -> bool:
    """Such as "Part B Operations", in a type that stands out."""
    number, style = number_of(block.text), block.style
    is_marked = style and (style.bold > body.bold or style.size > LARGER * body.size)
    return bool(is_marked and number and number.scheme in DIVISIONS and block.lines == 1)


def _leads_text_or_table(block: Summary, following: Following) -> bool:
    """In a table of contents, a number follows."""
    after = following.get(block)
    return bool(after and (after.kind == "table" or after.lines > 1))


def _promote_by_style(
    blocks: list[Summary], candidates: set[Summary], following: Following, body: Style
) -> None:
    by_style = defaultdict(list)
    for block in blocks:
        if block.style and block.kind in ("text", *TITLES) and _stands_out(block.style, body):
            by_style[block.style].append(block)
    for style, group in by_style.items():
        leading = [x for x in group if x in candidates and _leads_text(x, following)]
        titles = sum(block.kind in TITLES for block in group)
        is_known = titles >= max(2, len(group) / 2)
        is_marked = (
            style.bold > body.bold or style.size > LARGE * body.size or (style.font and titles)
        )
        is_consistent = is_marked and titles + len(leading) >= max(
            FEWEST_ALIKE, LEAST_SHARE * len(group)
        )
        if is_known or is_consistent:
            for block in leading:
                block.kind = "heading"


def _is_in_a_row(block: Summary, page: Page) -> bool:
    """Such as a cell of a table that was not found."""
    return sum(other.lines == 1 and block.shares_a_row(other) for other in page) > 2


def _stands_out(style: Style, body: Style) -> bool:
    if style.size < SMALLEST * body.size or style.is_like(body):
        return False
    return style.size > LARGER * body.size or style.bold > body.bold or bool(style.font)


def _leads_text(block: Summary, following: Following) -> bool:
    """Lines of one type in a row are a list, an address or a row of labels."""
    after = following.get(block)
    if after is None or (
        after.page == block.page and block.top < after.bottom < block.bottom + SAME_ROW
    ):
        return False
    return not (after.style and block.style and after.style.is_like(block.style))


def _promote_by_number(
    blocks: list[Summary], candidates: set[Summary], following: Following
) -> None:
    """Short lines that count up with text between them, or count on from a heading."""
    eligible = (
        block
        for block in blocks
        if block.kind in TITLES
        or (block in candidates and block.lines <= 1 and not _is_list_item(block, following))
    )
    for series in series_of(eligible):
        first = number_of(series[0].text)
        is_whole = first and first.parts[-1] == 1 and first.scheme != "(a)"
        if any(x.kind in TITLES for x in series) or (is_whole and len(series) >= FEWEST_ALIKE):
            for block in series:
                block.kind = block.kind if block.kind in TITLES else "heading"


def _is_list_item(block: Summary, following: Following) -> bool:
    """A heading leads to text, and an item to the next item or to a picture."""
    after, number = following.get(block), number_of(block.text)
    if not number or after is None or is_bulleted(after.text) or after.kind == "figure":
        return True
    if not (next_number := number_of(after.text)):
        return False
    is_short_item = next_number.scheme == "(a)" and after.lines <= 1
    return next_number.is_beside(number) or is_short_item


def _are_one_heading(block: Summary, after: Summary) -> bool:
    """ "Chapter 1" with its name below, or a heading whose lines came as blocks of their own."""
    if not (block.kind in TITLES and after.kind in TITLES and block.style and after.style):
        return False
    if (
        after.bookmarked
        or block.bookmarked
        or block.cut
        or after.page != block.page
        or number_of(after.text)
    ):
        return False
    gap, height = after.top - block.bottom, (after.bottom - after.top) / max(after.lines, 1)
    number = number_of(block.text)
    if number and number.end == len(block.text):
        return (
            -height < gap < NAME_GAP * height
            and after.style.size > SMALLEST_NAME * block.style.size
        )
    return block.style.is_like(after.style) and -height / 2 < gap < LINE_GAP * height
