"""Finds the items of a page's lists, and how deep each is nested."""

import re
from dataclasses import dataclass

from pagefarm_workers.layout.elements import Element, Paragraph
from pagefarm_workers.page.wording import BULLET, TICK, roman_value, starts_mid_sentence

LEAST_INDENT = 0.6  # ems
WIDEST_INDENT = 12  # ems; an item further in stands in another column
_LABEL = re.compile(r"(\(?)(\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})([.)]) (?=\S)")


@dataclass(eq=False)
class _Item:
    paragraph: Paragraph
    shape: str
    """Its bullet, or the brackets and stops of its label."""
    values: set[tuple[str, int]]
    """The ways to count its label: `i` is the ninth letter, or a Roman one."""
    left: float
    text_left: float
    is_sure: bool
    """A lone `A.` may be an initial, and `v.` a word."""

    def follows(self, other: "_Item") -> bool:
        counted = {(scheme, value + 1) for scheme, value in other.values}
        return self.shape == other.shape and (bool(counted & self.values) or not self.values)

    def is_aligned_with(self, other: "_Item") -> bool:
        """Labels of different widths are set flush right, so their texts line up."""
        offset = min(abs(self.left - other.left), abs(self.text_left - other.text_left))
        return offset < LEAST_INDENT * self.paragraph.lines[0].size

    def opens_list_in(self, other: "_Item") -> bool:
        if not self.is_aligned_with(other):
            return self.left > other.left
        firsts = {scheme for scheme, value in self.values if value == 1}
        return bool(firsts and other.values) and firsts.isdisjoint(dict(other.values))


def mark_list_items(elements: list[Element]) -> None:
    """Gives each item its depth. The elements are in reading order."""
    items: list[tuple[_Item, int]] = []
    parents: list[_Item] = []
    for element in elements:
        if not isinstance(element, Paragraph) or element.is_tagged:
            continue
        if item := _item_of(element):
            parents[_depth(item, parents) :] = [item]
            items.append((item, len(parents) - 1))
        elif element.kind == "heading":
            parents.clear()
        elif element.kind == "text" and parents and not starts_mid_sentence(element.text):
            indent = element.box.left - LEAST_INDENT * element.lines[0].size
            parents = [parent for parent in parents if parent.left < indent]
    for item, depth in items:
        if item.is_sure or depth:
            item.paragraph.depth = depth


def _item_of(paragraph: Paragraph) -> _Item | None:
    first = paragraph.lines[0]
    if paragraph.kind != "text" or first.vertical:
        return None
    lefts = first.box.left, first.words[min(1, len(first.words) - 1)].box.left
    if sign := BULLET.match(first.text) or TICK.match(first.text):
        is_ornament = sign.end() == len(first.text) and len(paragraph.lines) == 1
        return None if is_ornament else _Item(paragraph, sign[0][0], set(), *lefts, is_sure=True)
    if label := _LABEL.match(first.text):
        opening, count, closing = label.groups()
        is_sure = count.isdigit() or closing == ")"
        return _Item(paragraph, opening + closing, _values(count), *lefts, is_sure)
    return None


def _values(count: str) -> set[tuple[str, int]]:
    if count.isdigit():
        return {("1", int(count))}
    letter, roman = "ai" if count.islower() else "AI"
    values = {(letter, ord(count) - ord(letter) + 1)} if len(count) == 1 else set()
    return values | ({(roman, roman_value(count))} if count[0] in "ivxIVX" else set())


def _depth(item: _Item, parents: list[_Item]) -> int:
    """An item stands beside the one that it counts on from, or else where its indent puts it."""
    if not parents:
        return 0
    box, last = item.paragraph.box, parents[-1].paragraph.box
    reach = WIDEST_INDENT * item.paragraph.lines[0].size
    is_new_column = box.top < last.top or abs(box.left - last.left) > reach
    depths = range(len(parents))
    for depth in reversed(depths) if item.values else depths:
        sibling = parents[depth]
        if item.follows(sibling) and (is_new_column or item.is_aligned_with(sibling)):
            item.is_sure = sibling.is_sure = True
            for parent in parents[:depth] if is_new_column else ():
                parent.left += item.left - sibling.left
                parent.text_left += item.left - sibling.left
            return depth
    if is_new_column:
        return 0
    return next((n + 1 for n in reversed(depths) if item.opens_list_in(parents[n])), 0)
