"""Finds the block that each bookmark names. No heading is made up for one that names none."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from pagefarm_core.model.blocks import text_of
from pagefarm_core.model.parts import PageResult
from pagefarm_core.model.plan import Bookmark
from pagefarm_workers.reduce.structure.numbering import number_of
from pagefarm_workers.reduce.structure.summary import MARGINS, TITLES, Page, Summary, letters
from pagefarm_workers.reduce.structure.wording import is_caption, is_prose

_KINDS = (*TITLES, "text", "header", "caption")
_SURE = 0.95


def mark_bookmarked(pages: list[Page], bookmarks: list[Bookmark]) -> None:
    by_page = {page[0].page: page for page in pages}
    # A lone entry above all others is the document's title.
    has_root = len(bookmarks) > 1 and all(x.depth > bookmarks[0].depth for x in bookmarks[1:])
    for bookmark in bookmarks:
        title = bookmark.title
        if not any(map(str.isalpha, title)) or is_caption(title) or is_prose(title, lenient=True):
            continue
        match = _best(title, by_page.get(bookmark.page, []), 0.8)
        if not match or match[0][0].kind in MARGINS:  # it may lead to the end of the page before
            following = _best(title, by_page.get(bookmark.page + 1, []), _SURE)
            match = following if following and following[0][0].kind in TITLES else match
        if match:
            blocks, cut = match
            is_title = blocks[0].kind == "title" and bookmark is bookmarks[0]
            level = min(bookmark.depth + (1 if has_root else 2), 6)
            if is_title and blocks[0].page == pages[0][0].page and not number_of(title):
                level = 1
            for block in blocks:
                block.kind = "title" if level == 1 else "heading"
                block.level, block.bookmarked = level, True
                block.ends_previous = block is not blocks[0]
            blocks[0].cut = cut


def without_unshown(bookmarks: list[Bookmark], page: PageResult) -> list[Bookmark]:
    """Drops the page's bookmarks that its text lacks, since one may spell out what is hidden."""
    text = letters("".join(text_of(block) for block in page.blocks))
    return [x for x in bookmarks if x.page != page.page or letters(x.title) in text]


def _best(title: str, page: Page, least: float) -> tuple[list[Summary], int] | None:
    best, best_merit = None, 0.0
    for blocks, cut in _readings(page):
        text = " ".join(block.name or block.text for block in blocks)[: cut or None]
        likeness = _likeness(title, text, blocks[0].kind in TITLES)
        merit = likeness + {"header": -0.3, "text": 0}.get(blocks[0].kind, 0.03)
        if (
            likeness >= (_SURE if cut or blocks[0].kind == "header" else least)
            and merit > best_merit
        ):
            best, best_merit = (blocks, cut), merit
    return best


def _readings(page: Page) -> Iterator[tuple[list[Summary], int]]:
    """A heading is a block, a few in a row, or the words that open one."""
    for start, block in enumerate(page):
        for end in range(start, min(start + 3, len(page))):
            last = page[end]
            if last.kind not in _KINDS or last.bookmarked or last.length > len(last.text):
                break
            if end > start and "header" in (block.kind, last.kind):
                break
            yield page[start : end + 1], 0
        if block.kind == "text" and 0 < block.lead < 150 and not block.bookmarked:
            yield [block], block.lead


def _likeness(title: str, text: str, is_heading: bool) -> float:
    if len(text) > 2 * len(title) + 20:
        return 0
    wanted, found = letters(title), letters(text)
    if wanted == found:
        return 1
    numbers = number_of(title), number_of(text)
    if numbers[0] and numbers[1] and numbers[0].parts != numbers[1].parts:
        return 0
    if not all(numbers) and _words(title) == _words(text) != "":
        return 0.98
    matcher = SequenceMatcher(None, wanted, found, autojunk=False)
    ratio = matcher.ratio() if matcher.real_quick_ratio() > 0.8 < matcher.quick_ratio() else 0
    if not is_heading:
        return ratio if ratio > 0.9 else 0
    is_shortened = len(found) > 3 and (found.startswith(wanted) or wanted.startswith(found))
    return max(ratio, 0.8 * is_shortened)


def _words(text: str) -> str:
    number = number_of(text)
    return letters(text[number.end :] if number else text)
