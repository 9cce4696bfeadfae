"""Follows Word's fields, each of which is a code and a result that may span paragraphs."""

import re
from dataclasses import dataclass

_LINK = re.compile(
    r'(?i)\s*HYPERLINK\s+(?:\\[hn]\s+)*"?([^"\s\\][^"]*?)(?:"|\s|\Z)(?:.*\\l\s+"(.*?)")?'
)
_DEEPEST = 20  # fields within each other, as in Word


@dataclass
class Field:
    code: str = ""
    has_result: bool = False
    link: str | None = None

    @property
    def kind(self) -> str:
        return "".join(self.code.split(maxsplit=1)[:1]).upper()

    def start_result(self) -> None:
        self.has_result = True
        if found := _LINK.match(self.code):
            self.link = "#".join(filter(None, found.groups()))


class OpenFields:
    def __init__(self) -> None:
        self._fields: list[Field] = []

    def begin(self, field: Field) -> None:
        self._fields = [*self._fields[1 - _DEEPEST :], field]

    def end(self) -> Field:
        return self._fields.pop() if self._fields else Field()

    @property
    def innermost(self) -> Field:
        return self._fields[-1] if self._fields else Field()

    @property
    def link(self) -> str | None:
        return next((field.link for field in reversed(self._fields) if field.link), None)

    @property
    def hides_text(self) -> bool:
        """The result of a field within another's code is a part of that code."""
        return any(not field.has_result for field in self._fields[:-1])
