"""How the text analyser's pages are cut into ranges."""

from itertools import pairwise

CONTEXT_PAGES = 2


def text_ranges(pages: list[int], size: int) -> list[tuple[list[int], list[int]]]:
    """Even ranges of at most `size` pages, each with its context: its neighbours among `pages`.

    The analyser learns body font, headings and running headers from the pages that it is given,
    so a short last range would read differently from the rest.
    """
    if not pages:
        return []
    count = -(-len(pages) // size)
    cuts = [len(pages) * number // count for number in range(count + 1)]
    return [
        (
            pages[start:end],
            pages[max(0, start - CONTEXT_PAGES) : start] + pages[end : end + CONTEXT_PAGES],
        )
        for start, end in pairwise(cuts)
    ]
