"""A document's tables as grids, and the measure of the ICDAR 2013 table competition."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, product
from pathlib import Path
from statistics import harmonic_mean, mean

from bs4 import BeautifulSoup, Tag

from benchmarks.scoring.text import letters_and_digits, markdown_of, shown_text

Grid = list[list[str]]
"""Rows of cells. A cell that spans several places stands in each."""
Cells = dict[tuple[int, int], str]
"""Texts by row and column."""

_CELL_BAR = re.compile(r"(?<!\\)\|")


def grid_of(cells: Cells) -> Grid:
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True))
    return [[cells.get((row, column), "") for column in columns] for row in rows]


def grids_in(markdown: str) -> list[Grid]:
    return [grid for grid, _ in tables_in(markdown)]


def tables_in(markdown: str) -> list[tuple[Grid, int]]:
    """Its pipe tables, then its HTML tables, each with the number of its header's rows."""
    lines = [line.rstrip(" \t") for line in markdown.split("\n")]
    tables = [(_pipe_grid(run), 1) for is_table, run in groupby(lines, _is_pipe_row) if is_table]
    for source in re.findall(r"<table[\s\S]*?</table>", markdown):
        table = BeautifulSoup(source, "html.parser")
        if cells := _html_cells(table):
            header_rows = sum(row.th is not None for row in table.find_all("tr"))
            tables.append((grid_of(cells), header_rows))
    return tables


def _is_pipe_row(line: str) -> bool:
    return len(line) > 1 and line[0] == line[-1] == "|"


def _pipe_grid(lines: Iterable[str]) -> Grid:
    rows = [line[1:-1] for line in lines if line.strip("|:- ")]
    return [[shown_text(cell) for cell in _CELL_BAR.split(row)] for row in rows]


def _html_cells(table: Tag) -> Cells:
    cells: Cells = {}
    for top, row in enumerate(table.find_all("tr")):
        left = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while (top, left) in cells:
                left += 1
            down = range(top, top + int(cell.get("rowspan", 1)))
            across = range(left, left + int(cell.get("colspan", 1)))
            cells |= dict.fromkeys(product(down, across), shown_text(cell.decode_contents()))
    return cells


def adjacent_cells(grids: Iterable[Grid]) -> Counter[tuple[str, str, str]]:
    """Pairs of texts that follow each other in a row or a column, with empty cells passed over."""
    found: Counter[tuple[str, str, str]] = Counter()
    for grid in grids:
        last_in_column: dict[int, str] = {}
        for row in grid:
            last_in_row = ""
            for column, text in enumerate(map(letters_and_digits, row)):
                if not text:
                    continue
                for line, before in (("row", last_in_row), ("column", last_in_column.get(column))):
                    if before and before != text:  # equal neighbours are taken for one span
                        found[line, before, text] += 1
                last_in_row = last_in_column[column] = text
    return found


def table_score(truth: Path, results: Path) -> float:
    """F1 of adjacent cells, from the documents' mean precision and mean recall."""
    shares = []
    for name, grids in json.loads(truth.read_bytes()).items():
        wanted = adjacent_cells(grids)
        found = adjacent_cells(grids_in(markdown_of(results / name)))
        right = (wanted & found).total()
        shares.append((right and right / found.total(), right and right / wanted.total()))
    return harmonic_mean([mean(column) for column in zip(*shares, strict=True)])
