"""Some books name their sections only in the running head."""

from collections import defaultdict

from pagefarm_core.model.plan import Bookmark
from pagefarm_workers.reduce.structure.margins import EdgeLine
from pagefarm_workers.reduce.structure.summary import TITLES, Page, Summary, letters
from pagefarm_workers.reduce.structure.wording import looks_like_heading

_FEWEST_SECTIONS = 3
_PAGES_BACK = 3  # from a section's first running head, on which its heading is sought
_LEAST_UNNAMED = 0.7  # the share of the sections


def name_sections(pages: list[Page], heads: list[EdgeLine]) -> list[Summary]:
    """Finds the heads that change with the section, and returns the first of each.

    Its `name` is the head less the words that all have, such as the book's title.
    """
    named = defaultdict(list)
    for line in heads:
        if line.at_top and not line.has_page_number and looks_like_heading(line.block.text):
            named[line.words].append(line.block)
    runs = [run for run in named.values() if len(run) < len(pages) / 2]
    if len(runs) < _FEWEST_SECTIONS or sum(map(len, runs)) < max(2 * len(runs), len(pages) / 3):
        return []
    texts = [run[0].text.split() for run in runs]
    start, end = _shared_words(texts), _shared_words([text[::-1] for text in texts])
    for (first, *_), words in zip(runs, texts, strict=True):
        name = " ".join(words[start : len(words) - end])
        first.name = name if looks_like_heading(name) else first.text
    return [first for first, *_ in runs]


def as_bookmarks(pages: list[Page], names: list[Summary]) -> list[Bookmark]:
    """None if the sections have headings of their own."""
    titles = {page[0].page: [letters(x.text) for x in page if x.kind in TITLES] for page in pages}

    def has_heading(head: Summary) -> bool:
        name = letters(head.name)
        near = [x for back in range(_PAGES_BACK) for x in titles.get(head.page - back, ())]
        return name in "".join(near) or any(x in name for x in near if len(x) > len(name) / 3)

    unnamed = [Bookmark(title=x.name, depth=0, page=x.page) for x in names if not has_heading(x)]
    return unnamed if len(unnamed) > _LEAST_UNNAMED * len(names) else []


def _shared_words(texts: list[list[str]]) -> int:
    """How many all the texts start with."""
    return [*(len(set(words)) == 1 for words in zip(*texts, strict=False)), False].index(False)
