import csv
import json

import pandas as pd
import pytest

from pagefarm_core.content.entries import Entry
from pagefarm_core.content.spreadsheet import spreadsheet_cell
from pagefarm_core.content.tables import read_tables
from pagefarm_core.steps.publishing import is_result_file
from tests.support.random_tables import random_pages
from tests.support.reducing import heading_block, reduce_pages, table_block, text_block


def tables_in(folder, pages):
    """Each entry of the index, with the path of its file."""
    tables = reduce_pages(folder, pages, formats="tables") / "tables"
    index = json.loads((tables / "index.json").read_bytes())["tables"]
    assert all(is_result_file(f"tables/{path.name}") for path in tables.iterdir())
    return [entry | {"path": tables / entry["file"]} for entry in index]


def rows_of(entry):
    with entry["path"].open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def piece(rows, page=1, **more):
    """As in content.json."""
    html = table_block(rows)["content"]
    return Entry(type="table", page=page, bbox=(0, 0, 1, 1), **{"text": "", "html": html} | more)


def test_a_table_over_pages_is_one_file_with_one_header_and_the_index_describes_it(tmp_path):
    def page(first):
        return [table_block([["Ward", "Votes"], *([f"Köln {n}", n] for n in (first, first + 1))])]

    caption = text_block("Table 1: Votes", "table_caption", top=0.17, lines=1)
    note = text_block("* Unofficial", "table_footnote", top=0.81, lines=1)
    pages = [[heading_block("2 Results"), caption, *page(1)], [*page(3), note]]
    [table] = tables_in(tmp_path, pages)

    assert table["path"].read_bytes().startswith(b"\xef\xbb\xbfWard,Votes\r\nK\xc3\xb6ln 1,1\r\n")
    assert pd.read_csv(table["path"]).set_index("Ward")["Votes"].sum() == 10
    assert (table["pages"], table["rows"], table["columns"]) == ([1, 2], 4, 2)
    assert (table["caption"], table["footnotes"]) == ("Table 1: Votes", ["* Unofficial"])
    assert (table["section"], table["header"]) == (["2 Results"], ["Ward", "Votes"])


def test_spans_are_filled_and_a_header_of_two_rows_gives_one_name_for_each_column(tmp_path):
    rows = [
        '<td rowspan="2">Ward</td><td colspan="2">Votes</td>',
        ["Early", "Late"],
        '<td rowspan="2">North</td><td>1</td><td>2</td>',
        ["3", "4"],
        '<td>South</td><td colspan="2">5</td>',
        ["East"],
    ]
    [table] = tables_in(tmp_path, [[table_block(rows)]])
    assert rows_of(table) == [
        ["Ward", "Votes / Early", "Votes / Late"],
        ["North", "1", "2"],
        ["North", "3", "4"],
        ["South", "5", "5"],
        ["East", "", ""],
    ]


def test_a_table_of_figures_alone_gets_no_header(tmp_path):
    [table] = tables_in(tmp_path, [[table_block([[1, 2], [3, 4]])]])
    assert (table["header"], rows_of(table)) == (None, [["1", "2"], ["3", "4"]])


def test_a_cell_is_its_text():
    cells = ["10<sup>6</sup>", "a<br>b &amp; <b>c</b>d", "<s>9</s> 8", "<eq>x&lt;y</eq>"]
    cells += ["<table><tr><td>in</td><td>ner</td></tr></table>", '"a", b']
    [table] = read_tables([piece([cells])])
    assert table.rows == [["10⁶", "a b & cd", "~~9~~ 8", "$x<y$", "in ner", '"a", b']]


@pytest.mark.parametrize(
    "text", ["=1+1", "@SUM(A1)", "+A1", "-A1", "-2+3", "-1+cmd|' /C x'!A0", "- item", "\uff1d1+1"]
)
def test_what_a_spreadsheet_would_run_stays_text(text):
    assert spreadsheet_cell(text) == f"'{text}"


@pytest.mark.parametrize(
    "text", ["-318", "-1,204.50", "-1 204,5", "-4.5%", "-.5", "+3", "-$5", "-1e-5", "-", "a=b", ""]
)
def test_a_signed_number_and_a_dash_are_left_as_they_are(text):
    assert spreadsheet_cell(text) == text


def test_a_printed_minus_gives_a_negative_number_and_a_header_is_guarded_too(tmp_path):
    rows = [["Item", "=Sum"], ["Ice", "\u2212318"], ["Fuel", "\u2013 1,200"], ["Rent", "18"]]
    [table] = tables_in(tmp_path, [[table_block(rows)]])
    assert pd.read_csv(table["path"], thousands=",")["'=Sum"].sum() == -1500


def test_a_piece_with_other_columns_is_a_table_of_its_own():
    first = piece([["Ward", "Votes"], ["North", 1]])
    tables = read_tables([first, piece([["South", 2, 3]], 2, continues=True)])
    assert [table.rows for table in tables] == [[["North", "1"]], [["South", "2", "3"]]]


def test_tables_of_the_first_release_have_unmarked_headers_or_only_aligned_text():
    top = [["Ward", "Votes"]]
    aligned = piece([], 3, html=None, text="Crop   Tons\nRed rye   4")
    blocks = [piece([*top, ["N", 1]]), piece([*top, ["S", 2]], 2, continues=True), aligned]
    assert [(table.header, table.rows, table.pages) for table in read_tables(blocks)] == [
        (["Ward", "Votes"], [["N", "1"], ["S", "2"]], [1, 2]),
        (["Crop", "Tons"], [["Red rye", "4"]], [3]),
    ]


@pytest.mark.parametrize("seed", range(15))
def test_any_table_gives_a_rectangle_and_every_page_is_in_one(tmp_path, seed):
    tables = tables_in(tmp_path, random_pages(seed))
    assert [page for table in tables for page in table["pages"]] == [1, 2, 3, 4, 5]
    for table in tables:
        lengths = [len(row) for row in rows_of(table)]
        assert lengths == [table["columns"]] * (table["rows"] + bool(table["header"]))
