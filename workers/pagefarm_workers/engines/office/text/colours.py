"""Follows the colours of a web page's text and of its ground down the tree."""

from functools import lru_cache
from typing import NamedTuple

from lxml.html import HtmlElement
from tinycss2.color3 import RGBA, parse_color

Colour = tuple[float, ...] | None
"""Red, green and blue from 0 to 1. None stands for a picture, or a value that is not understood."""

# Text with one of these may lie over something else than its parents, or show by its outline.
_GROUND_UNKNOWN = ("position", "transform", "text-shadow", "-webkit-text-stroke", "mix-blend-mode")
_BACKGROUNDS = ("background", "background-color", "background-image")
PROPERTIES = ("color", *_BACKGROUNDS, *_GROUND_UNKNOWN)
_UNSET = ("", "none", "static", "normal", "inherit", "transparent")
_ALIKE = 0.02  # in each channel


class Colours(NamedTuple):
    text: Colour = (0, 0, 0)
    ground: Colour = (1, 1, 1)

    @property
    def are_alike(self) -> bool:
        if not (self.text and self.ground):
            return False
        return all(abs(a - b) < _ALIKE for a, b in zip(self.text, self.ground, strict=True))

    def inside(self, element: HtmlElement, style: dict[str, str]) -> "Colours":
        """Returns those of an element whose parent has these."""
        text, ground = self
        own = {"font": element.get("color"), "body": element.get("text"), "a": "blue"}
        if (value := style.get("color", own.get(element.tag) or "")) not in _UNSET:
            text = _colour(value)
        grounds = {style.get(name, "") for name in _BACKGROUNDS}.difference(_UNSET)
        if grounds := grounds or {element.get("bgcolor", "")}.difference(_UNSET):
            ground = None if len(grounds) > 1 else _colour(*grounds)
        is_unknown = any(style.get(name, "") not in _UNSET for name in _GROUND_UNKNOWN)
        return Colours(text, None if is_unknown or element.get("background") else ground)


@lru_cache(256)
def _colour(value: str) -> Colour:
    colour = parse_color(value)
    return colour[:3] if isinstance(colour, RGBA) and colour.alpha == 1 else None
