"""A table's shape: where its cells lie, and which rows are its header."""

import re
from collections.abc import Iterator
from itertools import takewhile

from pagefarm_core.content.inline import as_text
from pagefarm_core.model.blocks import Cell, Row, Span, plain_text

_NUMBER = re.compile(r"\W*\d[\d\W]*|[-\u2013\u2014]")  # A dash stands for none.
_YEAR = re.compile(r"(?:19|20)\d\d")
_MOST_HEADER_ROWS = 5
_ROWS_SEEN = 12


def has_spans(rows: list[Row]) -> bool:
    return any(cell.columns > 1 or cell.rows > 1 for row in rows for cell in row)


def width(rows: list[Row]) -> int:
    if not has_spans(rows):
        return max(map(len, rows), default=0)
    return max(max(row, default=-1) + 1 for row in _place(rows))


def rectangle(rows: list[Row]) -> list[Row]:
    """Returns rows of one length, where a cell that spans stands in each place that it covers."""
    placed = list(_place(rows))
    columns = range(max((max(row, default=-1) + 1 for row in placed), default=0))
    return [[row.get(column) or Cell([]) for column in columns] for row in placed]


def cell_text(cell: Cell) -> str:
    """Writes a cell on one line, for a CSV file. A picture is its path."""
    spans = (
        Span(f" {span.text} ") if span.kind == "picture" else _with_strike_marked(span)
        for span in cell.spans
    )
    return " ".join(as_text(spans).split())


def is_number(text: str) -> bool:
    """A year is none, since it heads columns."""
    return bool(_NUMBER.fullmatch(text)) and not _YEAR.fullmatch(text)


def texts(row: Row) -> list[str]:
    return [plain_text(cell.spans).strip() for cell in row]


def marked_rows(rows: list[Row]) -> int:
    """Counts the rows at the top that an engine has marked as the header."""
    return sum(1 for _ in takewhile(_is_marked, rows))


def header_rows(rows: list[Row]) -> int:
    """Counts those that are marked; or else a first row of words, and those that go with it."""
    count = marked_rows(rows)
    if len(rows) < 2:
        return count
    if not count and _is_worded(rows[0]):
        count = 1
        for number, row in enumerate(rows[:_MOST_HEADER_ROWS]):
            if number >= count:
                break
            count = max([count, *(number + cell.rows for cell in row)])
            is_broad = has_spans([row]) or sum(map(bool, texts(row))) == 1
            below = rows[number + 1 :][:1]
            names_columns = below and _is_worded(below[0]) and sum(map(bool, texts(below[0]))) > 1
            if is_broad and names_columns and has_numbers(rows[number + 2 :]):
                count = max(count, number + 2)
    count += 0 < count < len(rows) - 1 and _names_years(rows[count])
    return count if count < len(rows) else 1


def has_numbers(rows: list[Row]) -> bool:
    """Whether most of the first rows' values, beside their labels, are numbers."""
    values = [text for row in rows[:_ROWS_SEEN] for text in texts(row)[1:] if text]
    return sum(map(is_number, values)) > len(values) / 2


def repeatable_rows(rows: list[Row]) -> list[Row]:
    """Returns what later pieces may repeat: the header, and any titles right below it."""
    count = header_rows(rows)
    below = rows[count:_MOST_HEADER_ROWS] if count else []
    return [
        *rows[:count],
        *takewhile(lambda row: sum(map(bool, texts(row))) == 1 < len(row), below),
    ]


def repeated_rows(header: list[Row], piece: list[Row]) -> int:
    """Counts the rows at the top of a table's later piece that repeat its header."""
    pairs = zip(header, piece, strict=False)
    return sum(1 for _ in takewhile(lambda pair: is_same_row(*pair), pairs))


def is_same_row(one: Row, other: Row) -> bool:
    ours, theirs = (["".join(text.split()) for text in texts(row)] for row in (one, other))
    return ours == theirs


def _is_marked(row: Row) -> bool:
    return any(cell.is_header for cell in row) and all(x.is_header or not x.spans for x in row)


def _names_years(row: Row) -> bool:
    label, *values = texts(row) or [""]
    years = [text for text in values if text]
    is_bare = not label or label.startswith("(") or bool(_YEAR.fullmatch(label))
    return is_bare and len(years) > 1 and all(map(_YEAR.fullmatch, years))


def _is_worded(row: Row) -> bool:
    filled = [text for text in texts(row) if text]
    return bool(filled) and sum(map(is_number, filled)) <= len(filled) / 4


def _with_strike_marked(span: Span) -> Span:
    words = span.text.strip()
    is_struck = words and "strikethrough" in span.styles
    return span._replace(text=span.text.replace(words, f"~~{words}~~")) if is_struck else span


def _place(rows: list[Row]) -> Iterator[dict[int, Cell]]:
    """Yields each row's cells by column, with those that reach down into it."""
    above: dict[int, tuple[Cell, int]] = {}
    for number, row in enumerate(rows):
        above = {column: held for column, held in above.items() if held[1] > number}
        column = 0
        for cell in row:
            while column in above:
                column += 1
            for covered in range(column, column + cell.columns):
                above.setdefault(covered, (cell, number + cell.rows))
        yield {column: cell for column, (cell, _) in above.items()}
