"""Follows Word's fields, each of which is an instruction and a result that may span paragraphs."""

import re
from dataclasses import dataclass

from pagefarm_core.model.blocks import Span
from pagefarm_workers.engines.office.check_boxes import box
from pagefarm_workers.engines.office.markup import (
    Element,
    W,
    find,
    find_all,
    integer,
    is_set,
    value_of,
)
from pagefarm_workers.engines.office.spans import in_font

_LINK = re.compile(
    r'(?i)\s*HYPERLINK\s+(?:\\[hn]\s+)*"?([^"\s\\][^"]*?)(?:"|\s|\Z)(?:.*\\l\s+"(.*?)")?'
)
_SYMBOL = re.compile(r'(?i)\s*SYMBOL\s+([0-9]{1,4})\b(?:.*\\f\s*"([^"]*)")?')
_BUTTON = re.compile(r"(?i)\s*MACROBUTTON\s+\S+\s(.*)")
_RUBY = re.compile(r"(?i)\s*EQ\b.*\\s\\up ?\d+\(([^()]*)\)[,;]([^()]*)\)")
_DEEPEST = 20  # fields within each other, as in Word


@dataclass
class Field:
    instruction: str = ""
    has_result: bool = False
    link: str | None = None
    is_replaced: bool = False
    """It is a form's field, whose value was taken from its settings."""

    @property
    def kind(self) -> str:
        return "".join(self.instruction.split(maxsplit=1)[:1]).upper()

    def start_result(self) -> None:
        self.has_result = True
        if found := _LINK.match(self.instruction):
            self.link = "#".join(filter(None, found.groups()))

    def shown_instruction(self) -> str:
        """Returns what the field shows if it has no result."""
        if found := _SYMBOL.match(self.instruction):
            return in_font(chr(int(found[1])), found[2])
        if found := _RUBY.match(self.instruction):
            return found[2] + ruby_reading(found[1])
        found = _BUTTON.match(self.instruction)
        return found[1].strip() if found else ""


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
        """The result of a field within another's instruction is a part of that."""
        if self._fields and self._fields[-1].is_replaced and self._fields[-1].has_result:
            return True
        return any(not field.has_result for field in self._fields[:-1])


def ruby_reading(text: str) -> str:
    return text and f"\N{FULLWIDTH LEFT PARENTHESIS}{text}\N{FULLWIDTH RIGHT PARENTHESIS}"


def form_value(start: Element) -> Span | None:
    """Returns the state of an older check box or drop-down list, given the start of its field."""
    if (check_box := find(start, "w:ffData/w:checkBox")) is not None:
        was_clicked = find(check_box, "w:checked") is not None
        return box(is_set(check_box, "w:checked" if was_clicked else "w:default"))
    drop_down = find(start, "w:ffData/w:ddList")
    chosen = integer(value_of(drop_down, "w:result") or value_of(drop_down, "w:default"))
    entries = dict(enumerate(find_all(drop_down, "w:listEntry")))
    return Span(entries[chosen].get(f"{W}val", "")) if chosen in entries else None
