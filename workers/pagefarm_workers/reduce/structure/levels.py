"""Gives each heading its level: by its bookmark or tag, else by its number, else by its type."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from pagefarm_workers.reduce.structure.numbering import DIVISIONS, Number, number_of
from pagefarm_workers.reduce.structure.ranks import Rank, match_measured_styles, ranks_of
from pagefarm_workers.reduce.structure.summary import TITLES, Page, Summary, letters

DEEPEST = 6
TITLE_PAGES = 3  # the title stands on one of the first so many
PAGES_FOR_A_COVER, LONGEST_COVER = 10, 4  # pages of the document for each of its cover; pages
LEAST_BOOKMARKED = 0.6  # the share of a type's headings

_Look = tuple[Rank, bool]


@dataclass
class _Section:
    level: int
    rank: Rank
    number: Number | None
    bookmarked: bool


def assign_levels(pages: list[Page]) -> None:
    headings = [x for page in pages for x in page if x.kind in TITLES and not x.ends_previous]
    _fix_tagged_levels(headings)
    exact = [heading for heading in headings if not _is_measured(heading)]
    if len(exact) < len(headings):
        # OCR's guesses must not change the other pages, so those get their levels again, alone.
        given = {heading: (heading.kind, heading.level) for heading in exact}
        match_measured_styles(pages, Counter(x.style for x in exact if x.style and x.style.font))
        _assign(headings, pages, set())
        for heading, before in given.items():
            heading.kind, heading.level = before
    if exact:
        _assign(exact, pages, {page[0].page for page in pages if page[0].by_ocr})


def _is_measured(heading: Summary) -> bool:
    """A text page has such headings too, where OCR read a picture in it."""
    return heading.by_ocr or bool(heading.style and not heading.style.font)


def _fix_tagged_levels(headings: list[Summary]) -> None:
    """Tags stand in for bookmarks. Their highest level becomes 2, unless only the title has it."""
    tagged = [x for x in headings if x.is_tagged and x.kind == "heading" and x.level]
    if not tagged or any(heading.bookmarked for heading in headings):
        return
    first, *others = tagged
    is_title = first is headings[0] and first.level == 1 and all(x.level != 1 for x in others)
    if is_title and not any(heading.kind == "title" for heading in headings):
        first.kind, tagged = "title", others
    levels = sorted({heading.level or 0 for heading in tagged})
    for heading in tagged:
        heading.level, heading.bookmarked = 2 + levels.index(heading.level or 0), True


def _assign(headings: list[Summary], pages: list[Page], unseen: set[int]) -> None:
    """A section may have begun on one of the `unseen` pages, whose headings are left out."""
    ranks = ranks_of(headings, pages)
    _keep_one_title(headings, ranks, first_page=pages[0][0].page)
    titles = {letters(heading.text) for heading in headings if heading.kind == "title"}
    headings = [heading for heading in headings if heading.kind != "title"]
    front = _front_matter(headings, ranks, len(pages))
    front |= {x for x in headings if letters(x.text) in titles and not x.bookmarked}
    marked_levels = _levels_of_bookmarked(headings, ranks)
    open_sections: list[_Section] = []
    last_of_rank: dict[Rank, Summary] = {}
    last_counted: dict[tuple[str, int], tuple[Number, int]] = {}
    for heading in headings:
        rank, number = ranks[heading], number_of(heading.heading)
        level = heading.level if heading.bookmarked else marked_levels.get(_look(heading, rank))
        if not level and number and number.scheme in ("1.1", "section", *DIVISIONS):
            last, its_level = last_counted.get((number.scheme, len(number.parts)), (number, None))
            level = its_level if number.follows(last) else None
        if level:
            open_sections = [section for section in open_sections if section.level < level]
        else:
            del open_sections[_parents(open_sections, rank, number) :]
            level = open_sections[-1].level + 1 if open_sections else 2
            twin = last_of_rank.get(rank)
            if number:
                level = max(level, 1 + len(number.parts))
            elif twin and any(twin.page < page < heading.page for page in unseen):
                level = max(level, twin.level or 2)
            if not heading.style and not (number and len(number.parts) > 1):
                level = max(heading.level or 2, 2)  # the engine's word is all there is
        if number:
            last_counted[number.scheme, len(number.parts)] = number, level
        heading.level = min(level, DEEPEST)
        if heading not in front:
            last_of_rank[rank] = heading
            open_sections.append(_Section(level, rank, number, heading.bookmarked))


def _keep_one_title(headings: list[Summary], ranks: dict[Summary, Rank], first_page: int) -> None:
    """Keeps one title: an engine that sees one page takes any large heading for it."""
    later = {ranks[heading] for heading in headings if heading.page >= first_page + TITLE_PAGES}
    title_page = None
    for heading in headings:
        if heading.kind == "title" and heading.is_guessed:
            is_early = heading.page == first_page or (
                heading.page < first_page + TITLE_PAGES and ranks[heading] not in later
            )
            if not is_early or title_page not in (None, heading.page):
                heading.kind = "heading"
        if heading.kind == "title":
            title_page = title_page or heading.page


def _front_matter(headings: list[Summary], ranks: dict[Summary, Rank], pages: int) -> set[Summary]:
    """The large lines of a cover, which no later heading would end the section of."""
    last_page = {ranks[heading]: heading.page for heading in headings}
    length = min(pages // PAGES_FOR_A_COVER, LONGEST_COVER)
    end = headings[0].page + length if headings and length else 0
    return {
        heading
        for heading in headings
        if last_page[ranks[heading]] <= end and not (heading.bookmarked or number_of(heading.text))
    }


def _look(heading: Summary, rank: Rank) -> _Look:
    """Lettered headings count on a level of their own, also in the type of numbered ones."""
    number = number_of(heading.heading)
    return rank, bool(number and number.scheme == "(a)")


def _levels_of_bookmarked(headings: list[Summary], ranks: dict[Summary, Rank]) -> dict[_Look, int]:
    """For the types whose headings mostly have bookmarks of one level."""
    levels: dict[_Look, Counter[int]] = defaultdict(Counter)
    # Authors set many a heading by hand, without its tag, in the type of those that have one.
    tagged = {ranks[heading] for heading in headings if heading.is_tagged and heading.bookmarked}
    counts = Counter(_look(x, ranks[x]) for x in headings if x.bookmarked or ranks[x] not in tagged)
    for heading in headings:
        if heading.bookmarked and heading.style and heading.level:
            levels[_look(heading, ranks[heading])][heading.level] += 1
    usual = {rank: found.most_common(1)[0] for rank, found in levels.items()}
    return {
        rank: level
        for rank, (level, count) in usual.items()
        if count > LEAST_BOOKMARKED * counts[rank]
    }


def _parents(sections: list[_Section], rank: Rank, number: Number | None) -> int:
    """How many of the open sections a new heading lies in."""
    for depth in reversed(range(len(sections))):
        if number and (other := sections[depth].number):
            if number.is_under(other):
                return depth + 1
            is_plain = number.scheme in ("1", "A.", "I.")  # these serve on several levels
            if number.follows(other) if is_plain else number.is_beside(other):
                return depth
    depth = len(sections)
    while depth and sections[depth - 1].rank > rank and not _outranks(sections[depth - 1], rank):
        depth -= 1
    first_equal = depth
    while first_equal and sections[first_equal - 1].rank == rank:
        first_equal -= 1
    if number is None:
        return depth if depth and sections[depth - 1].bookmarked else first_equal
    return first_equal + _parents_in_one_type(sections[first_equal:depth], number)


def _outranks(section: _Section, rank: Rank) -> bool:
    """A heading without a bookmark ends a section with one only if its type is larger."""
    return section.bookmarked and section.rank[0] <= rank[0]


def _parents_in_one_type(sections: list[_Section], number: Number) -> int:
    """Where the type is the same, each new way of counting is a level below the one before."""
    for depth, section in enumerate(sections):
        other = section.number
        if section.bookmarked and not (other and other.is_beside(number)):
            continue
        if other is None or other.is_beside(number) or other.is_under(number):
            return depth
        if number.scheme == "1" and other.scheme == "1.1":
            return depth
        if number.scheme in DIVISIONS and other.scheme not in ("part", "第部"):
            return depth
    return len(sections)
