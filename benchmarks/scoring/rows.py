"""Facts about a financial statement: a row's label and numbers, and the years above them."""

import re
from itertools import groupby

from benchmarks.scoring.tables import Grid
from benchmarks.scoring.text import letters_and_digits

_AMOUNT = re.compile(r"(?P<sign>[(-]?)[$€£]? ?(?P<digits>\d+(?:,+\d+)*(?:\.\d+)?)")


def amounts_in(cell: str) -> list[str]:
    """Accountants write a negative amount in brackets."""
    return [("-" if found["sign"] else "") + found["digits"] for found in _AMOUNT.finditer(cell)]


def has_row(grid: Grid, header_rows: int, fact: dict) -> bool:
    """Whether a row has the label and then only the numbers, each in a cell under its year."""
    # A cell that spans stands in each of its columns, so equal neighbours count as one.
    wanted = [[number] for number, _ in groupby(fact["numbers"])]
    for row in grid:
        columns = _amounts_after(letters_and_digits(fact["label"]), row)
        if columns and [*columns.values()] == wanted:
            headers = (" ".join(_cells_above(grid[:header_rows], x)) for x in columns)
            if all(map(str.__contains__, headers, fact.get("years", []))):
                return True
    return False


def _amounts_after(label: str, row: list[str]) -> dict[int, list[str]]:
    """By column."""
    labelled = [x for x, cell in enumerate(row) if label in letters_and_digits(cell)]
    columns: dict[int, list[str]] = {}
    for x in range(labelled[0] + 1, len(row)) if labelled else ():
        amounts = [] if row[x] == row[labelled[0]] else amounts_in(row[x])
        if amounts and [amounts] != [*columns.values()][-1:]:
            columns[x] = amounts
    return columns


def _cells_above(header: Grid, column: int) -> list[str]:
    return [row[column] for row in header if column < len(row)]
