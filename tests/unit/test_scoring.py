"""The benchmarks' measures, on texts whose scores can be worked out by hand."""

import json

import pytest
from pypdf import PdfWriter

from benchmarks.scoring.facts import Page
from benchmarks.scoring.headings import heading_score
from benchmarks.scoring.sets import set_scores
from benchmarks.scoring.tables import grids_in
from benchmarks.scoring.text import shown_text, word_accuracy

TABLE = "| Port | Ships |\n|---|---|\n| Leith | 7 |\n| Hull | 9 |\n"
PAGE = f"# The **harbour**\n\nSeven ships came at dawn.\n\n{TABLE}\nPage 4\n"


def test_markup_is_not_part_of_the_text():
    markdown = (
        "## A <!-- page: 1 --> **b** [c](x) ![d](y.jpg)\n<td>10<sup>6</sup></td> &lt;e\\* \u201cf"
    )

    assert shown_text(markdown) == 'A b c 106 <e* "f'


@pytest.mark.parametrize(
    ("truth", "output", "accuracy"),
    [
        ("The har-\nbour master", "# the HARBOUR, master", 1),
        ("one two three four", "one two", 2 / 3),
        ("one two", "two one", 0.5),
        ("港口七船", "港口八船", 0.75),
        ("one", "", 0),
    ],
)
def test_word_accuracy(truth, output, accuracy):
    assert word_accuracy(truth, output) == pytest.approx(accuracy)


@pytest.mark.parametrize(
    ("fact", "holds"),
    [
        ({"type": "present", "text": "The harbour"}, True),
        ({"type": "present", "text": "seven SHIPS"}, False),
        ({"type": "present", "text": "seven SHIPS", "case_sensitive": False}, True),
        ({"type": "present", "text": "Seven shops came", "max_diffs": 2}, True),
        ({"type": "present", "text": "Seven shops came"}, False),
        ({"type": "absent", "text": "Page 4", "last_n": 10}, False),
        ({"type": "absent", "text": "Page 4", "first_n": 10}, True),
        ({"type": "order", "before": "harbour", "after": "dawn"}, True),
        ({"type": "order", "before": "dawn", "after": "harbour"}, False),
        ({"type": "order", "before": "dusk", "after": "harbour"}, False),
        ({"type": "table", "cell": "9", "left": "Hull", "up": "7", "top_heading": "Ships"}, True),
        ({"type": "table", "cell": "9", "up": "Ships"}, False),
        ({"type": "table", "cell": "Port", "left": "Ships"}, False),
        ({"type": "baseline", "max_length": 10}, False),
    ],
)
def test_facts(fact, holds):
    assert Page(PAGE).holds(fact) is holds


STATEMENT = (
    '<table><tr><th></th><th colspan="2">2021</th><th>2020</th></tr>'
    "<tr><td>Net sales</td><td>$</td><td>1,200.5</td><td>(30)</td></tr>"
    '<tr><td>Costs</td><td colspan="2">7 9</td><td></td></tr></table>'
)


@pytest.mark.parametrize(
    ("label", "numbers", "years", "holds"),
    [
        ("net Sales", ["1,200.5", "-30"], [], True),
        ("Net sales", ["1,200.5", "-30"], ["2021", "2020"], True),
        ("Net sales", ["1,200.5", "-30"], ["2020", "2021"], False),
        ("Net sales", ["1,200.5", "30"], [], False),
        ("Net sales", ["1,200.5"], [], False),
        ("Costs", ["7", "9"], [], False),
        ("Tax", ["1,200.5", "-30"], [], False),
    ],
)
def test_a_row_has_each_number_in_a_cell_under_its_year(label, numbers, years, holds):
    fact = {"type": "header", "label": label, "numbers": numbers, "years": years}

    assert Page(STATEMENT).holds(fact) is holds


@pytest.mark.parametrize(
    ("latex", "markdown", "holds"),
    [
        (r"\left( x_{1}^{2} \right)", "$(x^2_1)$", True),
        (r"\mathbf{x}_1 - y,", "so *x*<sub>1</sub> \u2212 *y* is", True),
        (r"\tfrac{a}{b}", r"$$\frac a b$$", True),
        (r"f^{\prime}", "$f'$", True),
        (r"\frac{a}{b}", r"$\frac{b}{a}$", False),
        (r"x_1", "$x^1$", False),
        (r"\mathbb{R}", "$R$", False),
        (r"\hat{u}", "$u$", False),
        (r"\unheardof", r"$\unheardof$", False),
    ],
)
def test_a_formula_holds_by_its_structure(latex, markdown, holds):
    assert Page(markdown).holds({"type": "formula", "latex": latex}) is holds


def test_an_empty_page_earns_nothing_for_what_it_leaves_out():
    assert not Page("").holds({"type": "absent", "text": "Page 4"})


def test_a_cell_that_spans_stands_in_each_of_its_places():
    html = '<table><tr><th rowspan="2">a</th><th colspan="2">b</th></tr><tr><td>c</td></tr></table>'

    assert grids_in(f"| x \\| y |\n\n{html}") == [[["x | y"]], [["a", "b", "b"], ["a", "c", ""]]]


def test_a_document_without_a_result_counts_against_its_set(tmp_path):
    (grid,) = grids_in(TABLE)
    facts = [{"pdf": name, "type": "present", "text": "Leith"} for name in ("a.pdf", "b.pdf")]
    files = {
        "sets/tables/truth.json": json.dumps({"a.pdf": [grid], "b.pdf": [grid]}),
        "sets/words/dataset.jsonl": "\n".join(map(json.dumps, facts)),
        "sets/prose/a.md": "Seven ships",
        "sets/prose/b.md": "came at dawn",
        "out/prose/a.pdf/document.md": "# Seven ships",
        "sets/unread/dataset.jsonl": "",
        "out/tables/a.pdf/document.md": TABLE.replace("9", "8"),  # 5 of its 7 pairs are right
        "out/words/a.pdf/document.md": TABLE,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    scores = set_scores(tmp_path / "sets", tmp_path / "out")

    assert scores == {"words": 0.5, "prose": 0.5, "tables": round(5 / 14, 3)}


def test_a_bookmark_counts_only_as_a_heading_at_its_level(tmp_path):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    spring = writer.add_outline_item(title="Spring", page_number=0)
    for title in ("Sowing", "Weeding", "Watering"):
        writer.add_outline_item(title=title, page_number=0, parent=spring)
    writer.write(tmp_path / "a.pdf")
    markdown = "# Title\n## Chapter 1 Spring\n### Sowing\n## Weeding\n```\n### Watering\n```\n"

    assert heading_score(tmp_path / "a.pdf", markdown) == 0.5
