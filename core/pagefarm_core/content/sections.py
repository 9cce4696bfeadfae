"""The headings above a place in a document."""

from pagefarm_core.content.inline import as_text
from pagefarm_core.model.blocks import Heading


class Sections:
    def __init__(self) -> None:
        self._titles: dict[int, str] = {}

    @property
    def titles(self) -> list[str]:
        """The outermost comes first."""
        return list(self._titles.values())

    @property
    def level(self) -> int:
        return max(self._titles, default=0)

    def enter(self, heading: Heading) -> None:
        self._titles = {level: x for level, x in self._titles.items() if level < heading.level}
        self._titles[heading.level] = " ".join(as_text(heading.spans).split())
