"""Orders the styles of a document's headings by how prominent they are."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

from pagefarm_workers.reduce.structure.headings import body_style
from pagefarm_workers.reduce.structure.summary import MARGINS, TITLES, Page, Style, Summary

FEWEST_SLIDES, LEAST_SLIDES = 5, 0.7  # that open with a heading: their count, and their share
SLIDE_TITLE = 20  # points, at least
FEWEST_ALIKE = 3  # headings that make a style
CENTRE_SLACK, WIDEST_CENTRED = 0.02, 0.6  # shares of the page's width

Rank = tuple[int, ...]
"""The lower, the more prominent."""


def ranks_of(headings: list[Summary], pages: list[Page]) -> dict[Summary, Rank]:
    ranks = _ranks(headings)
    _part_equal_ranks(headings, ranks)
    _level_page_titles(pages, ranks)
    return ranks


def match_measured_styles(pages: list[Page], styles: Counter[Style]) -> None:
    """Gives each heading that OCR read the nearest exact style, or the more usual of two."""
    body = body_style([page for page in pages if not page[0].by_ocr]) if styles else None
    for page in pages:
        if not (page[0].by_ocr and body and (measured := body_style([page]))):
            continue
        for block in page:
            if block.kind in TITLES and block.style:
                scaled = block.style._replace(size=block.style.size * body.size / measured.size)
                near = [style for style, _ in styles.most_common() if style.has_size_of(scaled)]
                block.style = min(near, key=lambda x: abs(x.size - scaled.size), default=scaled)


def _ranks(headings: list[Summary]) -> dict[Summary, Rank]:
    """Ranks styles: larger type first; then bold, then capitals."""
    steps: dict[Style, int] = {}
    largest: Style | None = None
    for style in sorted(
        {x.style for x in headings if x.style}, key=lambda x: (-x.size, not x.font)
    ):
        if largest is None or not largest.has_size_of(style):
            largest, step = style, len(steps)
        steps[style] = step
    capitals = _types_with_capitals(headings)
    return {
        x: (
            steps[x.style],
            not x.style.bold,
            not (x.heading.isupper() and x.style in capitals),
        )
        if x.style
        else (x.level or 2,)
        for x in headings
    }


def _part_equal_ranks(headings: list[Summary], ranks: dict[Summary, Rank]) -> None:
    """Orders the looks that differ only in font, colour, slant or centring, by their use.

    The lower one stands right below the other, or it comes later, more often and in between.
    Failing that, italics are lower.
    """
    looks = {x: (*x.style[2:], _is_centred(x)) for x in headings if x.style and x.style.font}
    tied = defaultdict(list)
    for heading in looks:
        tied[ranks[heading]].append(heading)
    lower = set()
    for group in tied.values():
        below = {
            (looks[one], looks[other])
            for one, other in pairwise(group)
            if (one.page, one.position + 1) == (other.page, other.position)
        }
        counts = Counter(looks[heading] for heading in group)
        usual = [look for look, count in counts.items() if count >= FEWEST_ALIKE]
        changes = Counter(pairwise(looks[x] for x in group if looks[x] in usual))
        below |= {
            (usual[0], look)
            for look in usual[1:]
            if changes[usual[0], look] >= FEWEST_ALIKE - 1 and counts[look] > counts[usual[0]]
        }
        inner = {other for one, other in below if (other, one) not in below}
        lower |= {heading for heading in group if looks[heading] in inner}
    for heading in headings:
        ranks[heading] += (heading in lower, bool(heading.style and heading.style.italic))


def _is_centred(heading: Summary) -> bool:
    left, _, right, _ = heading.box
    return abs(left + right - 1) / 2 < CENTRE_SLACK and right - left < WIDEST_CENTRED


def _level_page_titles(pages: list[Page], ranks: dict[Summary, Rank]) -> None:
    """Gives the titles of slides one level: their size is only chosen to make them fit."""
    firsts = (next((x for x in page if x.text and x.kind not in MARGINS), None) for page in pages)
    titles = [x for x in firsts if x in ranks and x and x.style and x.kind != "title"]
    sizes = [title.style.size for title in titles if title.style]
    if (
        len(titles) >= max(FEWEST_SLIDES, LEAST_SLIDES * len(pages))
        and median(sizes) >= SLIDE_TITLE
    ):
        ranks.update(dict.fromkeys(titles, min(ranks[title] for title in titles)))


def _types_with_capitals(headings: list[Summary]) -> set[Style]:
    """Those in which capitals mark a level: they spell words, not just names such as `HTTP`."""
    phrases = Counter(
        x.style for x in headings if x.heading.isupper() and len(x.heading.split()) > 1
    )
    counts = Counter(x.style for x in headings if x.heading.isupper())
    return {
        style for style, count in phrases.items() if style and count > max(1, counts[style] / 3)
    }
