"""The steps from a page's elements and its tags to better elements.

The page is laid out as any other, since tags leave much unsaid: a heading made with bold type, a
table made with tabs, a formula. Each region of the tags is then checked, and taken if it passes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
import pypdfium2

from pagefarm_core.pdf.tags.model import Tag
from pagefarm_workers.layout.body_text import find_body_text
from pagefarm_workers.layout.elements import (
    Element,
    Figure,
    Paragraph,
    Table,
    is_margin,
)
from pagefarm_workers.layout.margins import margin_paragraphs
from pagefarm_workers.layout.tables.captions import mark_captions_and_notes
from pagefarm_workers.layout.tagged.artifacts import running_pieces
from pagefarm_workers.layout.tagged.figures import with_descriptions
from pagefarm_workers.layout.tagged.marks import read_marks
from pagefarm_workers.layout.tagged.order import count_loose_ends, cuts_sentences, goes_backwards
from pagefarm_workers.layout.tagged.paragraphs import continues, is_heading, paragraph_of
from pagefarm_workers.layout.tagged.pieces import Piece, Pieces, filled_in, length_of, pieces_of
from pagefarm_workers.layout.tagged.regions import Region, Regions
from pagefarm_workers.layout.tagged.tables import take_tables
from pagefarm_workers.page.geometry import runs
from pagefarm_workers.page.glyphs.source import view_of
from pagefarm_workers.page.lines import typical_size
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.wording import ends_sentence, is_number, starts_mid_sentence

_LEAST_COVERAGE = 0.7  # of the characters of the page's text and tables, as are the next two
_MOSTLY = 0.8
_MOST_NUMBERS = 0.3
_MOST_PARAGRAPHS_IN_ONE = 3  # of the layout's, on a page whose text is all one region

Unit = Piece | Element
"""A piece that is to become part of a paragraph, or an element that is finished."""


def with_tags(
    elements: list[Element], page: Page, tags: Tag, shown: pypdfium2.PdfPage, is_first_page: bool
) -> list[Element] | None:
    """Returns None if the tags are junk."""
    regions = Regions(tags)
    described_marks = {mark for region in regions.all if region.alt for mark in region.marks}
    marks = read_marks(shown, view_of(shown, page.frame).matrix, described_marks)
    pieces = pieces_of(elements, page.lines, regions.all, marks)
    is_sound = _cover_the_page(pieces)
    revised = _Revision(page, pieces, regions).elements(is_first_page) if is_sound else elements
    described = with_descriptions(revised, regions.all, marks)
    return described if is_sound or described != elements else None


def _cover_the_page(pieces: Pieces) -> bool:
    """Whether most words have tags, and these say more than that all is one paragraph."""
    body = [x for x in pieces if not is_margin(x) and not isinstance(x, Figure)]
    own = [piece for element in body for piece in pieces[element]]
    tagged = [piece for piece in own if piece.region]
    if length_of(tagged) <= _LEAST_COVERAGE * length_of(own):
        return False
    return len({piece.region for piece in tagged}) > 1 or len(body) <= _MOST_PARAGRAPHS_IN_ONE


class _Revision:
    def __init__(self, page: Page, pieces: Pieces, regions: Regions) -> None:
        self._page, self._pieces, self._size = page, pieces, typical_size(page.lines)
        styles = Counter(line.words[0].style for line in page.lines for _ in line.words)
        self._style = styles.most_common(1)[0][0]
        self._tables = take_tables(regions.tables, pieces)
        self._has_artifacts = any(x.is_artifact for own in pieces.values() for x in own)
        self._has_nesting = any(x.role == "item" and x.level for x in regions.all)
        self._turns: dict[Unit, tuple[float, ...]] = {}
        """The place in the tags' order of each unit that has tags."""

    def elements(self, is_first_page: bool) -> list[Element]:
        units = self._units()
        self._drop_false_headings(units)
        running = running_pieces(self._pieces, self._page.box, self._size, is_first_page)
        bands = {x.line: running[x] for x in units if isinstance(x, Piece) and x in running}
        margins = [unit for unit in units if isinstance(unit, Paragraph)]
        margins += margin_paragraphs(bands, self._page.box)
        margins.sort(key=lambda paragraph: paragraph.box.y)
        units = [unit for unit in units if unit not in running and not isinstance(unit, Paragraph)]
        notes = [unit for unit in units if _is_note(unit)]
        body = self._in_order([unit for unit in units if not _is_note(unit)])
        if self._tables:  # the layout has done this only for the tables that it found itself
            mark_captions_and_notes(body, find_body_text(self._page.lines))
        above = [x for x in margins if x.box.y < self._page.box.y]
        return [*above, *body, *self._joined(notes), *(x for x in margins if x not in above)]

    def _units(self) -> list[Unit]:
        """In the layout's order. A tagged table stands where its first piece did."""
        tables = {piece: taken for taken in self._tables for piece in taken.pieces}
        units: list[Unit] = []
        for element, own in self._pieces.items():
            rest = [piece for piece in own if piece not in tables]
            for piece in rest:
                if piece.region and piece.region.role == "cell":  # of a table that failed
                    piece.region = None
            is_open = len(rest) < len(own) or self._is_text(element, own)
            if not is_open:
                units.append(element)
                if not isinstance(element, Figure) and (turns := [x.turn for x in own if x.region]):
                    self._turns[element] = min(turns)
                continue
            if isinstance(element, Paragraph):
                donors = filled_in([piece if piece.region else None for piece in rest])
                for piece, donor in zip(rest, donors, strict=True):
                    if donor:
                        piece.region, piece.turn = donor.region, donor.turn
            for piece in own:
                if not (taken := tables.get(piece)):
                    units.append(piece)
                    self._turns.update({piece: piece.turn} if piece.region else {})
                elif taken.table not in self._turns:
                    units.append(taken.table)
                    self._turns[taken.table] = min(x.turn for x in taken.pieces if x.region)
        return units

    def _is_text(self, element: Element, own: list[Piece]) -> bool:
        """Whether its words are to be set in paragraphs anew."""
        if isinstance(element, Table):
            is_ruled = len(self._page.rules.horizontal_at(element.box)) > 1
            return not is_ruled and _are_blocks_side_by_side(own)
        if not isinstance(element, Paragraph):
            return False
        return not is_margin(element) or self._is_content(element, own)

    def _is_content(self, margin: Paragraph, own: list[Piece]) -> bool:
        """Some writers tag their running heads as paragraphs, and mark no artifacts at all."""
        roles = {piece.region.role if piece.region else None for piece in own}
        if roles <= {"heading", "title", "item"}:
            return True
        is_tail = starts_mid_sentence(margin.text) and ends_sentence(margin.text)
        is_text = roles <= {"text", "note", "caption"} and margin.kind in ("header", "footer")
        return is_text and (is_tail or self._has_artifacts)

    def _drop_false_headings(self, units: list[Unit]) -> None:
        headings = defaultdict(list)
        for unit in units:
            if isinstance(unit, Piece) and unit.region and unit.region.role in ("heading", "title"):
                headings[unit.region].append(unit)
        for region, own in headings.items():
            if not is_heading(own, self._size, self._style):
                region.role = "text"

    def _in_order(self, units: list[Unit]) -> list[Element]:
        """In the order of the tags, or if that contradicts the page, of the layout."""
        as_laid_out = self._joined([unit for block in self._blocks(units) for unit in block])
        # What has no tags, such as a figure, stays after the region that the layout has before it.
        turn: tuple[float, ...] = (-1,)
        turns = {}
        for unit in units:
            turns[unit] = turn = self._turns.get(unit, (turn[0], np.inf))
        ordered = sorted(units, key=turns.__getitem__)
        tagged = self._joined([unit for unit in ordered if unit in self._turns])
        as_tagged = self._joined(ordered)
        is_wrong = (
            goes_backwards([element.box for element in tagged], self._size)
            or cuts_sentences(*([x for x in y if isinstance(x, Piece)] for y in (units, ordered)))
            or count_loose_ends(as_tagged) > count_loose_ends(as_laid_out)
        )
        return as_laid_out if is_wrong else as_tagged

    def _blocks(self, units: list[Unit]) -> Iterator[list[Unit]]:
        """Gathers each region where the layout has its first piece, so that nothing cuts it."""
        blocks: dict[Region | Unit, list[Unit]] = defaultdict(list)
        for unit in units:
            blocks[unit.region or unit if isinstance(unit, Piece) else unit].append(unit)
        for block in blocks.values():
            pieces = sorted((x for x in block if isinstance(x, Piece)), key=lambda x: x.turn)
            boxes = [piece.line.box for piece in pieces]
            is_mended = pieces and pieces != block and not goes_backwards(boxes, self._size)
            yield [*pieces] if is_mended else block

    def _joined(self, units: list[Unit]) -> list[Element]:
        elements: list[Element] = []
        for _, group in groupby(units, lambda unit: isinstance(unit, Piece)):
            own = [*group]
            elements += [unit for unit in own if not isinstance(unit, Piece)]
            for run in runs((unit for unit in own if isinstance(unit, Piece)), continues):
                elements.append(paragraph_of(run, self._pieces, self._has_nesting))
        return elements


def _are_blocks_side_by_side(own: list[Piece]) -> bool:
    """Whether the layout's table is paragraphs beside each other, such as two addresses."""
    cells = defaultdict(set)
    for piece in own:
        cells[piece.region].add(piece.cell)
    blocks = {x for x, at in cells.items() if x and 1 < len({y for y, _ in at}) == len(at)}

    def share(test: Callable[[Piece], bool]) -> float:
        return length_of([*filter(test, own)]) / max(length_of(own), 1)

    are_values = (
        share(lambda x: is_number(x.line.text) or x.line.text.endswith(":")) > _MOST_NUMBERS
    )
    return share(lambda piece: piece.region in blocks) > _MOSTLY and not are_values


def _is_note(unit: Unit) -> bool:
    if not isinstance(unit, Piece) or not isinstance(unit.source, Paragraph):
        return False
    return unit.source.kind == "footnote"
