"""Reads Word's footnotes, endnotes and comments, as the text refers to them."""

from collections import Counter, defaultdict
from collections.abc import Callable

from pagefarm_core.model.blocks import Block, Note, Span
from pagefarm_workers.engines.office.comments import comment
from pagefarm_workers.engines.office.markup import Element, W, find_all, is_true, value_of
from pagefarm_workers.engines.office.numerals import numeral
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.engines.office.spans import flattened, tidied
from pagefarm_workers.engines.office.word.story import settle

_NUMERALS = {"footnote": "decimal", "endnote": "lowerRoman"}


class Notes:
    def __init__(self, main: Part, read: Callable[[Part, Element], list[Block]]) -> None:
        self._main, self._read = main, read
        self._unread = {
            (kind, note.get(f"{W}id")): (part, note)
            for kind in (*_NUMERALS, "comment")
            for part in main.related(f"{kind}s")
            for note in find_all(settle(part.root), f"w:{kind}")
        }
        self._settings = main.related_root("settings")
        self._counts: Counter[str] = Counter()
        self.by_page: dict[int, list[Block]] = defaultdict(list)
        self.at_the_end: list[Block] = []

    def add(self, kind: str, reference: Element) -> str:
        """Keeps the note that is referred to, and returns its mark."""
        mark = ""
        if not is_true(reference.get(f"{W}customMarkFollows")):
            self._counts[kind] += 1
            form = value_of(self._settings, f"w:{kind}Pr/w:numFmt") or _NUMERALS[kind]
            mark = numeral(self._counts[kind], form)
        if found := self._unread.pop((kind, reference.get(f"{W}id")), None):
            lines = [flattened([block]) for block in self._read(*found)] or [[]]
            lines[0] = tidied([Span(mark, ("superscript",)), Span(" "), *lines[0]])
            notes = self.by_page[self._main.source.page] if kind == "footnote" else self.at_the_end
            notes += [Note(line) for line in lines if line]
        return mark

    def add_comment(self, reference: Element) -> None:
        if found := self._unread.pop(("comment", reference.get(f"{W}id")), None):
            author, spans = found[1].get(f"{W}author"), flattened(self._read(*found))
            self.by_page[self._main.source.page] += comment(spans, author)
