import tracemalloc

import pytest
from docvortex.render.markdown import render_markdown
from docvortex.schema import MiddleJson

from pagefarm_core.content.entries import Content
from pagefarm_core.content.tables import read_tables
from pagefarm_workers.reduce.result import build_result
from tests.support.random_tables import random_pages
from tests.support.reducing import markdown_of, passages_of, reduce_pages, table_block, text_block

HEADER = ["Name", "Count", "Note"]


def plain(page):
    return [HEADER, *([f"r{page}.{row}", row, "x"] for row in range(9))]


def spanning(page):
    pair = [f'<td rowspan="2">r{page}</td><td>1</td><td>x</td>', "<td>2</td><td>y</td>"]
    return [HEADER, *pair * 5]


def spanning_late(page):
    return (
        [*plain(page), '<td colspan="2">Sum</td><td>9</td>', [1, 2, 3]]
        if page == 4
        else plain(page)
    )


@pytest.mark.parametrize("rows", [plain, spanning, spanning_late])
def test_a_long_table_has_one_header_and_a_line_for_each_row(tmp_path, rows):
    lines = markdown_of(tmp_path, [[table_block(rows(page))] for page in range(7)]).splitlines()
    assert len(lines) == 1 + sum(len(rows(page)) - 1 for page in range(7)) + (
        1 if rows is plain else 2
    )
    assert sum("Name" in line for line in lines) == 1
    assert lines[0] == ("| Name | Count | Note |" if rows is plain else "<table>")


def test_a_piece_with_other_columns_starts_a_table(tmp_path):
    pages = [[table_block(plain(0))], [table_block([["a", 1], ["b", 2]])], [table_block(plain(2))]]
    assert markdown_of(tmp_path, pages).count("\n| --- |") == 3


def test_a_last_row_of_header_cells_stays_last(tmp_path):
    table = table_block([[1, 2], [3, 4], "<th>Total</th><th>6</th>"])
    assert markdown_of(tmp_path, [[table]]).endswith("| 3 | 4 |\n| Total | 6 |\n")


@pytest.mark.parametrize(
    "after", [[], [["1.3", "Check the moorings.", "2"]]], ids=["alone", "more"]
)
def test_a_row_that_goes_on_over_a_page_is_one_row_in_every_output(tmp_path, after):
    header = ["Rule", "Text", "Level"]
    first = [header, ["1.1", "Wear a vest.", "1"], ["1.2", "Tie each boat to the", "1"]]
    pages = [[table_block(first)], [table_block([header, ["", "quay at night.", ""], *after])]]
    row = "| 1.2 | Tie each boat to the quay at night. | 1 |"
    assert row in markdown_of(tmp_path, pages)
    assert row in passages_of(tmp_path / "passages", pages)[0]["text"]
    blocks = Content.model_validate_json((tmp_path / "result/content.json").read_bytes()).blocks
    assert read_tables(blocks)[0].rows[1:] == [row[2:-2].split(" | "), *after]
    assert "quay at night" in blocks[1].text and blocks[1].continues_row


def test_a_row_under_a_key_that_spans_rows_is_its_own(tmp_path):
    first = [["Boat", "Berth", "Dues"], ["Tern", "north quay", "paid"]]
    pages = [[table_block(first)], [table_block([first[0], ["", "south quay", "paid"]])]]
    assert markdown_of(tmp_path, pages).endswith("|  | south quay | paid |\n")


@pytest.mark.parametrize("seed", range(20))
def test_minerus_renderer_takes_any_table(tmp_path, seed):
    result = reduce_pages(tmp_path, random_pages(seed))
    assert render_markdown(MiddleJson.from_json((result / "middle.json").read_bytes()))


def test_a_longer_table_takes_little_more_memory_than_its_text(tmp_path, monkeypatch):
    peaks = []

    def measured(*arguments):
        tracemalloc.start()
        build_result(*arguments)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()

    monkeypatch.setattr("tests.support.reducing.build_result", measured)
    for count in (20, 120):
        pages = [[table_block(plain(page))] for page in range(count)]
        reduce_pages(tmp_path / str(count), pages, chunk_pages=20)
    assert peaks[1] - peaks[0] < 100 * 8000


def test_a_caption_below_the_last_piece_is_kept(tmp_path):
    caption = text_block("Table 3: Counts", "caption", top=0.81, lines=1)
    text = markdown_of(tmp_path, [[table_block(plain(0))], [table_block(plain(1)), caption]])
    assert text.count("| Name |") == 1
    assert text.endswith("|\n\nTable 3: Counts\n")
