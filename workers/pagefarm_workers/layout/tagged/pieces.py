"""Cuts the lines of a page's elements wherever they pass from one tagged region to another."""

from dataclasses import dataclass
from itertools import accumulate, groupby, islice

from pagefarm_workers.layout.elements import Element, Figure, Paragraph, Table
from pagefarm_workers.layout.tagged.marks import ARTIFACT, UNMARKED, Marks
from pagefarm_workers.layout.tagged.regions import Region
from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import T
from pagefarm_workers.page.lines import Line

Turn = tuple[int, int, int]
"""The number of a word's region, of its marked content in that region, and of its object."""


@dataclass(eq=False)
class Piece:
    """The part of a line that lies in one region, or in none."""

    line: Line
    source: Element
    """What the layout made of it."""
    cell: tuple[int, int]
    """The numbers of its row and of its cell in that row, if the source is a table."""
    region: Region | None
    turn: tuple[float, ...]
    """Its place in the order of the tags."""
    is_artifact: bool

    @property
    def length(self) -> int:
        return len(self.line.text)


Pieces = dict[Element, list[Piece]]
"""Each element's pieces. Both are in the order of the layout."""


def pieces_of(
    elements: list[Element], lines: list[Line], regions: list[Region], marks: Marks
) -> Pieces:
    """`lines` are those of the whole page. The words of a figure belong to no region."""
    index = BoxIndex(lines)
    listed: list[tuple[Element, tuple[int, int], Line]] = []
    for element in elements:
        if isinstance(element, Table):
            cells = (((y, x), z) for y, row in enumerate(element.rows) for x, z in enumerate(row))
            listed += [(element, place, line) for place, cell in cells for line in cell.lines]
        elif isinstance(element, Paragraph | Figure):
            own = element.lines if isinstance(element, Paragraph) else element.labels
            listed += [(element, (0, 0), line) for line in own]
        else:
            listed += [(element, (0, 0), line) for line in index.held_by(element.box)]
    places = {
        mark: (number, place)
        for number, region in enumerate(regions)
        for place, mark in enumerate(region.marks)
        if region.role != "figure"
    }
    ids = [*marks.ids.tolist(), UNMARKED]
    objects = iter(marks.objects_at([word.box for *_, line in listed for word in line.words]))
    pieces: Pieces = {element: [] for element in elements}
    for element, cell, line in listed:
        own_objects = [*islice(objects, len(line.words))]
        given = [(*places[ids[x]], x) if ids[x] in places else None for x in own_objects]
        turns = filled_in(_going_forwards(given) if isinstance(element, Paragraph) else given)
        is_artifact = all(ids[x] == ARTIFACT for x in own_objects)
        start = 0
        for number, group in groupby(turns, lambda turn: turn[0] if turn else None):
            run = [turn or (0, 0, 0) for turn in group]
            words = line.words[start : (start := start + len(run))]
            part = line if len(run) == len(line.words) else line.with_words(words)
            region = None if number is None else regions[number]
            turn = (*min(run), part.box.left)
            pieces[element].append(Piece(part, element, cell, region, turn, is_artifact))
    return pieces


def _going_forwards(turns: list[Turn | None]) -> list[Turn | None]:
    """No line goes on in an earlier paragraph, so words that are tagged so lose their tags."""
    latest = accumulate((turn[0] if turn else 0 for turn in turns), max)
    return [x if x and x[0] == last else None for x, last in zip(turns, latest, strict=True)]


def filled_in(values: list[T | None]) -> list[T | None]:
    """Each gap takes the value before it, and gaps at the start take the first value.

    So a drawn bullet, a hyphen or a leader goes with the tagged words beside it.
    """
    last = next((value for value in values if value is not None), None)
    return [last := last if value is None else value for value in values]


def length_of(pieces: list[Piece]) -> int:
    return sum(piece.length for piece in pieces)
