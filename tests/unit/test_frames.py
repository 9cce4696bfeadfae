"""`Table.to_pandas()` reads printed numbers, and leaves as text what it can't be sure of."""

import pytest

from pagefarm_core.content.entries import Entry
from pagefarm_core.content.tables import Table, read_tables
from tests.support.reducing import table_block


def column(cells, decimal_mark=None):
    rows = [[f"Row {number}", cell] for number, cell in enumerate(cells)]
    frame = Table(["", "Value"], 2, "", [], rows=rows, decimal_mark=decimal_mark).to_pandas()
    return [None if value != value else value for value in frame["Value"]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$ 1,204.50", "(318)", "$(7)", "\u22122", "9-"], [1204.5, -318, -7, -2, -9]),
        (["12.5%", "(4.5)%", "(3 %)", "+2%"], [12.5, -4.5, -3, 2]),
        (["7", "\u2014", "$ \u2014", "n/a", ""], [7, None, None, None, None]),
        (["1,200,300(a)", "45*", "6\u00b9", "70 (2)"], [1200300, 45, 6, 70]),
        (["1.234,56 €", "12,5 €", "1 000 €"], [1234.56, 12.5, 1000]),
        (["CHF 1'234.5", "12,34,567"], [1234.5, 1234567]),
    ],
)
def test_printed_numbers_become_numbers(cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1.234", "5.678"],
        ["1,234.5", "1.234,5"],
        ["$5", "€5"],
        ["00123", "7"],
        ["2024-01-31", "31.01.2024"],
        ["10⁶", "3"],
        ["12", "see below"],
        ["5 - 7", "(8"],
        ["4111111111111111111"],
    ],
)
def test_an_ambiguous_column_stays_text(cells):
    assert column(cells) == cells


@pytest.mark.parametrize(("prose", "value"), [("Sie wiegt 2,5 kg.", 1234), ("The weight.", 1.234)])
def test_the_rest_of_the_document_settles_the_decimal_mark(prose, value):
    place = {"page": 1, "bbox": [0, 0, 1, 1]}
    html = table_block([["Boot", "Masse"], ["Möwe", "1.234"]])["content"]
    entries = [
        Entry(type="text", text=prose, **place),
        Entry(type="table", text="", html=html, **place),
    ]
    assert read_tables(entries)[0].to_pandas()["Masse"][0] == value


def test_units_join_the_names_and_a_title_is_only_a_label():
    rows = [["", "(in millions)", ""], ["Assets"] * 3, ["Cash", "1", "2"]]
    frame = Table(["", "2024", "2023"], 3, "", [], rows=rows).to_pandas()
    assert list(frame.columns) == ["", "2024 (in millions)", "2023"]
    assert list(frame[""]) == ["Assets", "Cash"] and frame["2023"].sum() == 2
