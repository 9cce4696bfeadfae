"""Resolves how a Word paragraph or run looks, through the styles that it is based on."""

import re
from functools import cache
from typing import Literal, NamedTuple

from pagefarm_core.office.word_pages import is_on
from pagefarm_workers.engines.office.markup import (
    Element,
    W,
    find,
    find_all,
    integer,
    is_true,
    value_of,
)
from pagefarm_workers.engines.office.spans import Styles, styles_of

Properties = dict[str, str]
Context = tuple[str | None, ...]
"""The ids of the styles that a run lies in: that of its table, then that of its paragraph."""

# A style flips these, so that emphasis within italics is upright (ECMA-376 part 1, 17.7.3).
_TOGGLES = {"b", "i", "strike", "vanish"}
_NAMES = {W + x: x for x in (*_TOGGLES, "dstrike", "u", "vertAlign", "position", "rStyle", "color")}
WHITE = "ffffff"
_HEADING = re.compile(r"heading ?([1-9])")
_CONTENTS = re.compile(r"toc ?([1-9])|table of figures")
_INDENTED_LIST = re.compile(r"list (?:bullet|number) ([2-9])")
_BODY_TEXT = 9  # the outline level of what is no heading


class RunFormat(NamedTuple):
    styles: Styles
    is_hidden: bool
    is_white: bool
    font: str | None
    rise: int
    """How far it is raised, in half points."""


class ParagraphStyle(NamedTuple):
    chain: list[Element]
    """The style, and those that it is based on."""
    role: Literal["text", "title", "caption", "contents"]
    outline_level: int
    """From 0, which is that of Heading 1."""
    depth: int
    """Styles such as List Bullet 2 are lists of their own, which are only indented."""


class StyleSheet:
    def __init__(self, root: Element | None) -> None:
        self.by_id = {style.get(f"{W}styleId"): style for style in find_all(root, "w:style")}
        defaults = (
            style_id
            for style_id, style in self.by_id.items()
            if style.get(f"{W}type") == "paragraph" and is_true(style.get(f"{W}default"))
        )
        self._default_id = next(defaults, None)
        self._defaults = _properties(find(root, "w:docDefaults/w:rPrDefault/w:rPr"))
        self.paragraph = cache(self._paragraph)
        self._runs: dict[object, RunFormat] = {}

    def id_of(self, properties: Element | None) -> str | None:
        """Returns the id of the style of a paragraph, given its `w:pPr`."""
        return value_of(properties, "w:pStyle") or self._default_id

    def heading_level(self, style: ParagraphStyle, properties: Element | None) -> int | None:
        """The title has level 1, so Heading 1 has level 2."""
        level = integer(value_of(properties, "w:outlineLvl"), style.outline_level)
        if style.role == "title":
            return 1
        return min(level + 2, 6) if 0 <= level < _BODY_TEXT else None

    def run(self, context: Context, properties: Element | None) -> RunFormat:
        own = _properties(properties)
        if (key := (context, *own.items())) not in self._runs:
            self._runs[key] = self._run((*context, own.get("rStyle")), own)
        return self._runs[key]

    def _paragraph(self, style_id: str | None) -> ParagraphStyle:
        chain = self.chain(style_id)
        # Word stores the names of its own styles in English, whatever language their ids have.
        names = [(value_of(style, "w:name") or "").lower() for style in chain]
        names = names or [(style_id or "").lower()]
        levels = (
            int(named[1]) - 1 if named else integer(value_of(style, "w:pPr/w:outlineLvl"), -1)
            for style, named in zip(chain or [None], map(_HEADING.fullmatch, names), strict=True)
        )
        level = next((level for level in levels if level >= 0), _BODY_TEXT)
        if contents := _CONTENTS.fullmatch(names[0]):
            return ParagraphStyle(chain, "contents", _BODY_TEXT, int(contents[1] or 1) - 1)
        if names[0] == "title" or "caption" in names:
            return ParagraphStyle(chain, "title" if names[0] == "title" else "caption", level, 0)
        indented = _INDENTED_LIST.fullmatch(names[0])
        return ParagraphStyle(chain, "text", level, int(indented[1]) - 1 if indented else 0)

    def _run(self, style_ids: Context, own: Properties) -> RunFormat:
        resolved = dict(self._defaults)
        for style_id in style_ids:
            layer: Properties = {}
            for style in reversed(self.chain(style_id)):
                layer |= _properties(find(style, "w:rPr"))
            for name, value in layer.items():
                if name in _TOGGLES:
                    value = "1" if is_on(value) != is_on(resolved.get(name, "0")) else "0"
                resolved[name] = value
        resolved |= own
        on = {name for name, value in resolved.items() if is_on(value) and value != "none"}
        styles = styles_of(
            bold="b" in on,
            italic="i" in on,
            underline="u" in on and own.get("rStyle") != "Hyperlink",
            strikethrough="strike" in on or "dstrike" in on,
            superscript=resolved.get("vertAlign") == "superscript",
            subscript=resolved.get("vertAlign") == "subscript",
        )
        is_white, font = resolved.get("color", "").lower() == WHITE, resolved.get("font")
        return RunFormat(styles, "vanish" in on, is_white, font, integer(resolved.get("position")))

    def chain(self, style_id: str | None) -> list[Element]:
        chain: dict[str | None, Element] = {}
        while style_id in self.by_id and style_id not in chain:
            chain[style_id] = self.by_id[style_id]
            style_id = value_of(chain[style_id], "w:basedOn")
        return list(chain.values())


def _properties(run_properties: Element | None) -> Properties:
    found: Properties = {}
    for child in () if run_properties is None else run_properties:
        if name := _NAMES.get(child.tag):
            found[name] = child.get(f"{W}val", "none" if name == "u" else "1")
        elif child.tag == f"{W}rFonts" and (
            font := child.get(f"{W}asciiTheme") or child.get(f"{W}ascii") or child.get(f"{W}hAnsi")
        ):
            found["font"] = font
    return found
