"""The labels that Word puts before numbered paragraphs, which its file doesn't hold as text."""

import re
from functools import cache
from typing import NamedTuple

from pagefarm_workers.engines.office.check_boxes import EMPTY, TICKED
from pagefarm_workers.engines.office.markup import (
    Element,
    W,
    attribute,
    find,
    find_all,
    integer,
    is_set,
    value_of,
)
from pagefarm_workers.engines.office.numerals import numeral
from pagefarm_workers.engines.office.spans import in_font
from pagefarm_workers.engines.office.word.styles import ParagraphStyle, StyleSheet

BULLET = "-"


class Label(NamedTuple):
    text: str
    depth: int
    box: str = ""
    """The bullet, if it is a check box."""


class _Level(NamedTuple):
    form: str
    pattern: str
    start: int
    style: str | None
    is_legal: bool
    restarts_after: int
    """Its count starts again after an item of this level or a higher one, from 1. 0 is never."""


class Numbering:
    """Give it the paragraphs in their order."""

    def __init__(self, root: Element | None, styles: StyleSheet) -> None:
        self._styles = styles
        self._lists = {x.get(f"{W}numId"): x for x in find_all(root, "w:num")}
        self._definitions = {x.get(f"{W}abstractNumId"): x for x in find_all(root, "w:abstractNum")}
        self._levels_of = cache(self._read_levels)
        self._counters: dict[str, dict[int, int]] = {}
        """By definition: lists that share one also share their count."""
        self._started: set[tuple[str, int]] = set()

    def label(self, properties: Element | None, style: ParagraphStyle) -> Label | None:
        stated = [find(properties, "w:numPr"), *(find(x, "w:pPr/w:numPr") for x in style.chain)]
        list_id = next(filter(None, (value_of(x, "w:numId") for x in stated)), None)
        if list_id is None or list_id not in self._lists:
            return None
        definition, levels = self._levels_of(list_id)
        style_ids = {x.get(f"{W}styleId") for x in style.chain}
        linked = next((depth for depth, x in levels.items() if x.style in style_ids), 0)
        depth = integer(next(filter(None, (value_of(x, "w:ilvl") for x in stated)), None), linked)
        if depth not in levels:
            return None
        text = self._count(list_id, definition, levels, depth)
        if text == BULLET and levels[depth].pattern in (TICKED, EMPTY, "\N{BALLOT BOX WITH CHECK}"):
            return Label(text, max(depth, style.depth), levels[depth].pattern)
        return Label(text, max(depth, style.depth)) if text else None

    def _count(self, list_id: str, definition: str, levels: dict[int, _Level], depth: int) -> str:
        level, counters = levels[depth], self._counters.setdefault(definition, {})
        counters[depth] = counters.get(depth, level.start - 1) + 1
        if (list_id, depth) not in self._started:
            self._started.add((list_id, depth))
            overrides = find_all(self._lists[list_id], "w:lvlOverride")
            override = next((x for x in overrides if x.get(f"{W}ilvl") == str(depth)), None)
            counters[depth] = integer(value_of(override, "w:startOverride"), counters[depth])
        for deeper in levels:
            if deeper > depth < levels[deeper].restarts_after:
                counters.pop(deeper, None)
        if level.form == "bullet":
            return BULLET

        def number(field: re.Match[str]) -> str:
            at = int(field[1]) - 1
            other = levels.get(at, level)
            form = "decimal" if level.is_legal else other.form
            return numeral(counters.setdefault(at, other.start), form)

        return re.sub(r"%([1-9])", number, level.pattern).strip()

    def _read_levels(self, list_id: str) -> tuple[str, dict[int, _Level]]:
        key = value_of(self._lists[list_id], "w:abstractNumId") or ""
        if link := value_of(self._definitions.get(key), "w:numStyleLink"):
            linked = value_of(self._styles.by_id.get(link), "w:pPr/w:numPr/w:numId")
            key = value_of(self._lists.get(linked), "w:abstractNumId") or key
        own = find_all(self._definitions.get(key), "w:lvl")
        levels = [*own, *find_all(self._lists[list_id], "w:lvlOverride/w:lvl")]
        return key, {integer(x.get(f"{W}ilvl")): _level(x) for x in levels}


def _level(level: Element) -> _Level:
    form, pattern = value_of(level, "w:numFmt") or "decimal", value_of(level, "w:lvlText") or ""
    if form == "bullet":
        pattern = in_font(pattern, attribute(level, "w:rPr/w:rFonts", f"{W}ascii"))
    return _Level(
        form,
        pattern,
        max(integer(value_of(level, "w:start")), 0),
        value_of(level, "w:pStyle"),
        is_set(level, "w:isLgl"),
        integer(value_of(level, "w:lvlRestart"), integer(level.get(f"{W}ilvl"))),
    )
