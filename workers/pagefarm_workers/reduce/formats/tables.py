"""`tables/`: a CSV file for each table, and an index of them."""

import csv
from collections.abc import Iterable
from pathlib import Path

from pagefarm_core.content.json_lines import JsonListWriter
from pagefarm_core.content.spreadsheet import spreadsheet_cell
from pagefarm_core.content.tables import stream_tables
from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import TABLES_FOLDER, TABLES_INDEX_FILE
from pagefarm_workers.reduce.formats.base import FormatInput

FORMAT_VERSION = 1


def write_tables(given: FormatInput) -> list[Notice]:
    folder = given.folder / TABLES_FOLDER
    folder.mkdir(exist_ok=True)
    with (given.folder / TABLES_INDEX_FILE).open("wb") as file:
        index = JsonListWriter(file, {"format_version": FORMAT_VERSION}, "tables")
        number = 0
        for number, (table, rows) in enumerate(stream_tables(given.entries()), 1):
            name = f"table-{number:04}.csv"
            count = _write_csv(folder / name, table.header, rows)
            index.add({"file": name, "pages": table.pages, "rows": count, **vars(table)})
        index.finish(count=number)
    return []


def _write_csv(path: Path, header: list[str] | None, rows: Iterable[list[str]]) -> int:
    count = 0
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM
        writer = csv.writer(file)
        if header:
            writer.writerow(map(spreadsheet_cell, header))
        for row in rows:
            writer.writerow(map(spreadsheet_cell, row))
            count += 1
    return count
