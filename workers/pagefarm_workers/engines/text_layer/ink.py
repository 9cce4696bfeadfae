"""What the text analyser extracted from a page. Points from the top left."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pagefarm_workers.engines.geometry import Box


class Glyph(NamedTuple):
    text: str
    box: Box
    baseline: float


@dataclass
class PageInk:
    width: float
    height: float
    lines: list[tuple[Box, list[Any]]]
    """The upright lines, each with docvortex's records of its characters."""
    turned_lines: list[Box]
    rules: list[Box]
    _made: dict[int, list[Glyph]] = field(default_factory=dict)

    def glyphs_in(self, area: Box) -> list[Glyph]:
        return [
            glyph
            for number, (box, _) in enumerate(self.lines)
            if box.share_in(area)
            for glyph in self._glyphs(number)
            if area.holds(glyph.box)
        ]

    def take(self, area: Box) -> list[Glyph]:
        """Removes the glyphs from the page, so that areas which overlap repeat no text."""
        taken = self.glyphs_in(area)
        for number, glyphs in self._made.items():
            if self.lines[number][0].share_in(area):
                glyphs[:] = [glyph for glyph in glyphs if not area.holds(glyph.box)]
        return taken

    def box_of(self, block: dict[str, Any]) -> Box:
        left, top, right, bottom = block["bbox"]
        return Box(left * self.width, top * self.height, right * self.width, bottom * self.height)

    def bbox_of(self, box: Box) -> list[float]:
        sides = zip(box, (self.width, self.height) * 2, strict=True)
        return [round(min(max(side / size, 0), 1), 5) for side, size in sides]

    def _glyphs(self, number: int) -> list[Glyph]:
        if number not in self._made:
            self._made[number] = [
                Glyph(char["char"], box, (char.get("origin") or (0, box.bottom))[1])
                for char in self.lines[number][1]
                if not (char.get("is_generated") and char["char"].isspace())
                for box in [Box(*char["bbox"])]
            ]
        return self._made[number]
