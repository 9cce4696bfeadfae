"""A table's cells while its grid is being worked out."""

from dataclasses import dataclass

from pagefarm_workers.layout.tables.phrases import box_of
from pagefarm_workers.layout.tables.values import is_amount, is_value
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, share
from pagefarm_workers.page.wording import starts_mid_sentence

BOLD_SHARE = 0.8  # of the characters


@dataclass(eq=False)
class Cell:
    first: int
    last: int
    phrases: list[Line]
    rows: int = 1

    @property
    def columns(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def box(self) -> Box:
        return box_of(self.phrases)

    @property
    def is_number(self) -> bool:
        return all(is_value(phrase.text) for phrase in self.phrases)

    @property
    def is_amount(self) -> bool:
        return all(is_amount(phrase.text) for phrase in self.phrases)

    @property
    def starts_afresh(self) -> bool:
        first = self.phrases[0]
        return not starts_mid_sentence(first.text) or "@" in first.words[0].text

    def shares_column(self, other: "Cell") -> bool:
        return self.first <= other.last and other.first <= self.last


@dataclass(eq=False)
class TextRow:
    """The phrases on one baseline, in their columns. A row of the table may take several."""

    cells: list[Cell]
    box: Box

    def __post_init__(self) -> None:
        self.numbers = {cell.first for cell in self.cells if cell.is_number}
        self.has_amounts = bool(self.numbers - {0})

    @property
    def label(self) -> Cell | None:
        return self.cells[0] if self.cells[0].first == 0 else None


def is_bold(cells: list[Cell]) -> bool:
    phrases = (phrase for cell in cells for phrase in cell.phrases)
    return share(phrases, lambda style: style.bold) > BOLD_SHARE


def needed_places(spans: list[range]) -> list[int]:
    """The fewest rows or columns such that each span has one."""
    places: list[int] = []
    for span in sorted(spans, key=lambda span: span.stop):
        if not places or places[-1] < span.start:
            places.append(span[-1])
    return places
