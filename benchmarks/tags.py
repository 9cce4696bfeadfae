"""How much of what a PDF's tags say the layout finds when they are withheld.

python -m benchmarks.tags DOCUMENT...

The truth is the tables and headings that were taken from the tags, and the order of the words on
the pages whose tags passed. So it says nothing of pages with junk tags, or with none.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from rapidfuzz.distance import LCSseq

from benchmarks.scoring.text import letters_and_digits
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.tags.tree import TagTree
from pagefarm_workers.layout.elements import Element, Paragraph, Table, TableCell
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.layout.tagged.page import with_tags
from pagefarm_workers.page.glyphs.source import read_page

_MOST_PAGES = 10_000


def readings(document: Path) -> Iterator[tuple[list[Element], list[Element] | None]]:
    """Each tagged page's elements without its tags, and with them."""
    with Source(document) as source:
        source.read_structure(_MOST_PAGES)
        tree = TagTree(source.structure)
        for index, page_object in enumerate(source.page_objects):
            if tags := tree.tags_of(page_object):
                with closing(source.document()[index]) as shown:
                    page = read_page(shown)
                    plain = lay_out(page, index == 0)
                    yield plain, with_tags(plain, page, tags, shown, index == 0)


def _text(cell: TableCell) -> str:
    return letters_and_digits("".join(line.text for line in cell.lines))


def _rows(elements: list[Element]) -> Counter[tuple[str, ...]]:
    rows = (row for table in elements if isinstance(table, Table) for row in table.rows)
    return Counter(tuple(filter(None, map(_text, row))) for row in rows)


def _headings(paragraphs: list[Paragraph]) -> Counter[str]:
    return Counter(letters_and_digits(x.text) for x in paragraphs if x.kind in ("heading", "title"))


def _words(paragraphs: list[Paragraph]) -> list[tuple[float, ...]]:
    return [word.box for x in paragraphs for line in x.lines for word in line.words]


def counts_of(document: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for plain, tagged in readings(document):
        counts.update({"pages": 1, "right pages": 1 if tagged else 0})
        if not tagged:
            continue
        found, true = ([x for x in y if isinstance(x, Paragraph)] for y in (plain, tagged))
        for name, wanted, given in (
            ("rows", _rows([x for x in tagged if x not in plain]), _rows(plain)),
            ("headings", _headings([x for x in true if x.is_tagged]), _headings(found)),
        ):
            counts.update({name: wanted.total(), f"right {name}": (wanted & given).total()})
        in_order = LCSseq.similarity(_words(true), _words(found))
        counts.update({"words": len(_words(true)), "right words": in_order})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, nargs="+")
    counts = {path.name: counts_of(path) for path in parser.parse_args().documents}
    print("| document | pages whose tags passed | rows | headings | words in order |")
    for name, own in {**counts, "all": sum(counts.values(), Counter())}.items():
        shares = (
            f"{own[f'right {x}']} of {own[x]}" for x in ("pages", "rows", "headings", "words")
        )
        print("|", " | ".join([name, *shares]), "|")


if __name__ == "__main__":
    main()
