"""Reads a Word document: its blocks, each on the page where it starts."""

from collections import defaultdict
from itertools import pairwise
from typing import Literal

from pagefarm_core.model.blocks import Block, Float, Margin, Paragraph, Span, plain_text
from pagefarm_core.model.parts import PageResult
from pagefarm_core.office.word_pages import word_pages
from pagefarm_workers.engines.office.markup import (
    Element,
    R,
    W,
    choose_alternatives,
    find,
    find_all,
    is_set,
)
from pagefarm_workers.engines.office.source import Part, Source
from pagefarm_workers.engines.office.spans import flattened, nest_lists, tidied
from pagefarm_workers.engines.office.word.notes import Notes
from pagefarm_workers.engines.office.word.numbering import Numbering
from pagefarm_workers.engines.office.word.story import BLOCK_TAGS, Story, children, settle
from pagefarm_workers.engines.office.word.styles import StyleSheet
from pagefarm_workers.engines.office.word.white_text import Paper
from pagefarm_workers.page.wording import CAPTION

_PAGE = "page"  # the attribute that each paragraph gets


def read_pages(source: Source, wanted: list[int]) -> list[PageResult]:
    pages = _Document(source).pages()
    for page in wanted:
        _mark_captions(nest_lists(pages[page]))
    return [PageResult(page=page, route="text", blocks=pages[page]) for page in wanted]


def _mark_captions(blocks: list[Block]) -> None:
    """Finds the captions that were typed as plain text, such as `Figure 2: The quay`."""
    for pair in pairwise(blocks):
        for text, other in (pair, pair[::-1]):
            is_beside_float = isinstance(other, Float)
            if is_beside_float and isinstance(text, Paragraph) and CAPTION.match(text.text):
                text.role = "caption"


class _Document:
    def __init__(self, source: Source) -> None:
        self._source, self._main = source, source.main
        self._styles = StyleSheet(self._main.related_root("styles"))
        self._numbering = Numbering(self._main.related_root("numbering"), self._styles)
        self._notes = Notes(self._main, lambda part, note: self._story(part).blocks(note))
        self._margin_parts: dict[tuple[str, str], Part | None] = {}
        """By role and kind of page. A section that names none has those of the one before."""

    def pages(self) -> dict[int, list[Block]]:
        """A section's headers and footers stand once, on its first page."""
        body, last_page = self._body()
        story = self._story(self._main)
        story.paper = Paper(body, self._main, self._styles)
        pages: dict[int, list[Block]] = defaultdict(list)
        sections: list[tuple[int, Element]] = []
        first_page = None
        for node in children(body, *BLOCK_TAGS):
            marked = (int(paragraph.get(_PAGE)) for paragraph in node.iter(f"{W}p"))
            page = self._source.page = next(marked, self._source.page)
            first_page = first_page or page
            pages[page] += story.read(node)
            if (section := find(node, "w:pPr/w:sectPr")) is not None:
                sections.append((first_page, section))
                first_page = None
        sections += [(first_page or self._source.page, x) for x in find_all(body, "w:sectPr")]
        for page, notes in self._notes.by_page.items():
            pages[page] += notes
        pages[last_page] += self._notes.at_the_end
        for page, section in sections:
            self._source.page = page
            pages[page][:0] = self._margins(section, "header")
            pages[page] += self._margins(section, "footer")
        return pages

    def _body(self) -> tuple[Element, int]:
        """Returns the body, with its paragraphs marked with their pages, and the last page."""
        root, pages = self._main.parse(), word_pages(self._source.package, self._main.name)
        for paragraph, page in zip(root.iter(f"{W}p"), pages.of_paragraphs, strict=True):
            paragraph.set(_PAGE, str(min(page, pages.count)))
        choose_alternatives(root)
        return next(find_all(settle(root), "w:body"), root), pages.count

    def _story(self, part: Part) -> Story:
        return Story(part, self._styles, self._numbering, self._notes)

    def _margins(self, section: Element, role: Literal["header", "footer"]) -> list[Block]:
        for reference in find_all(section, f"w:{role}Reference"):
            part = self._main.target(reference.get(f"{R}id"))
            self._margin_parts[role, reference.get(f"{W}type", "default")] = part
        is_used = {
            "default": True,
            "even": is_set(self._main.related_root("settings"), "w:evenAndOddHeaders"),
            "first": is_set(section, "w:titlePg"),
        }
        margins: dict[str, Block] = {}
        for kind in filter(is_used.get, is_used):
            if part := self._margin_parts.get((role, kind)):
                spans = flattened(self._story(part).blocks(settle(part.root)), Span(" "))
                spans = tidied(span for span in spans if span.kind != "picture")
                if spans and not plain_text(spans).isdigit():  # a page number alone says nothing
                    margins.setdefault(plain_text(spans), Margin(spans, role))
        return list(margins.values())
