"""Joins a table over any number of pages in linear time.

docvortex parses the whole table again for each page, though it only looks at the header and the
last row. So it gets an excerpt of those, and the rows between are set aside as text.
"""

import re
from typing import Any

from pagefarm_workers.reduce import docvortex_calls
from pagefarm_workers.reduce.docvortex_calls import Block

_HEAD_ROWS = 6  # docvortex compares five header rows, and measures one more
_ROW = re.compile(r"<tr>.*?</tr>", re.DOTALL)
_ROWSPAN = re.compile(r'<t[dh] [^>]*rowspan="(\d+)"')
_ROWS_AT_ONCE = 500


class LongTable:
    def __init__(self, first: Block) -> None:
        self._excerpt = first
        self._set_aside: list[str] = []
        self._gap_row = 0
        """The number of rows of the excerpt that stand before those set aside."""
        self._columns: Any = None

    def extend(self, piece: Block) -> bool:
        """Adds the next page's piece, less its repeated header. False if it doesn't fit."""
        merged = docvortex_calls.merge_tables(self._excerpt, piece, self._columns)
        if merged and self._set_aside and merged[1].target_columns != self._columns.target_columns:
            # The piece has more columns, so every earlier row needs new spans.
            merged = docvortex_calls.merge_tables(self._whole(), piece, self._columns)
            if merged:
                self._set_aside = []
        if merged is None:
            return False
        self._excerpt, self._columns = merged
        self._set_rows_aside()
        return True

    def html(self) -> str:
        html = body(self._excerpt)["content"]
        if not self._set_aside:
            return str(html)
        gap = list(_ROW.finditer(html))[self._gap_row].start()
        return "".join([html[:gap], *self._set_aside, html[gap:]])

    def markdown(self) -> str:
        """Parsed a batch of rows at a time, since a parsed row takes a hundred times its size."""
        html = self.html()
        rows = list(_ROW.finditer(html))
        if len(rows) <= _ROWS_AT_ONCE or not self._set_aside:
            return docvortex_calls.render_table(html)
        first = docvortex_calls.render_table(html[: rows[_ROWS_AT_ONCE].start()])
        batches = [first]
        for start in range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE):
            if not batches[-1].startswith("|"):
                break
            batch = "".join(row[0] for row in rows[start : start + _ROWS_AT_ONCE])
            rendered = docvortex_calls.render_table(f"<table><tr><th></th></tr>{batch}</table>")
            batches.append(rendered.split("\n", 2)[-1])
        if all(batch.startswith("|") for batch in batches):
            return "\n".join(batches)
        return docvortex_calls.render_html(html)

    def _whole(self) -> Block:
        whole: Block = docvortex_calls.copied(self._excerpt)
        body(whole)["content"] = self.html()
        return whole

    def _set_rows_aside(self) -> None:
        html = body(self._excerpt)["content"]
        rows = list(_ROW.finditer(html))
        cuts = [row for row in _rows_free_of_spans(rows) if row >= _HEAD_ROWS]
        if self._set_aside:
            cuts = [self._gap_row, *(row for row in cuts if row > self._gap_row)]
        if len(cuts) < 2:
            return
        start, end = rows[cuts[0]].start(), rows[cuts[-1]].start()
        # Rows are added to the first `tbody`, so the gap must not hide where that ends.
        if not _ROW.sub("", html[start:end]).strip():
            self._gap_row = cuts[0]
            self._set_aside.append(html[start:end])
            body(self._excerpt)["content"] = html[:start] + html[end:]


def body(table: Block) -> Block:
    found: Block = next(child for child in table["content"] if child["type"] == "table_body")
    return found


def _rows_free_of_spans(rows: list[re.Match[str]]) -> list[int]:
    """The rows that no cell of an earlier row reaches into."""
    free, reach = [], 0
    for number, row in enumerate(rows):
        if reach <= number:
            free.append(number)
        reach = max([reach, *(number + int(span) for span in _ROWSPAN.findall(row[0]))])
    return free
