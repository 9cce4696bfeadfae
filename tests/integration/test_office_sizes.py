"""Small Office files that name huge areas, and files that would not fit in memory."""

import zipfile

import openpyxl
import pytest
from openpyxl.comments import Comment

from pagefarm_core.errors import DocumentError
from pagefarm_core.pdf.intake import inspect_source
from pagefarm_core.settings.limits import Limits
from tests.support.office_files import saved, slide_deck, with_parts, word_report, workbook
from tests.support.office_results import converted

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [[f"Ship {row}", f"{row} tons"] for row in range(5)]


def ten_cells(path, after_cells="", **more):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for address, value in more.items():
        book.active[address] = value
    change = {SHEET: lambda xml: xml.replace("</sheetData>", f"</sheetData>{after_cells}")}
    return with_parts(saved(book, path), change)


def merged(*ranges):
    return "<mergeCells>" + "".join(f'<mergeCell ref="{x}"/>' for x in ranges) + "</mergeCells>"


@pytest.mark.parametrize(
    "ranges",
    [
        merged("A6:Z1048576"),
        merged("C1:XFD1048576"),
        merged(*(f"A{row}:XFD{row}" for row in range(6, 100))),
        '<hyperlinks><hyperlink ref="C1:Z1048576" location="A1"></hyperlink></hyperlinks>',
    ],
    ids=["down", "right", "many", "link"],
)
def test_a_huge_empty_range_changes_nothing(tmp_path, ranges):
    result = converted(ten_cells(tmp_path / "a.xlsx", ranges))
    assert result.markdown == converted(ten_cells(tmp_path / "b.xlsx")).markdown
    assert all(text in result.markdown for row in ROWS for text in row)


@pytest.mark.parametrize("far", [{}, {"XFD1048576": "The end"}])
def test_a_huge_range_keeps_its_value_and_leaves_small_ranges_alone(tmp_path, far):
    path = ten_cells(tmp_path / "a.xlsx", merged("A6:Z1048575", "A2:B2"), A6="A note", **far)
    result = converted(path)
    assert all(text in result.markdown for text in ("A note", "Ship 4", *far.values()))
    assert "1 tons" not in result.markdown  # it lies under the small range
    assert result.warnings == []


def test_huge_ranges_of_comments_and_hidden_sheets_are_not_loaded(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx"))
    book["Fees"]["A1"].comment = Comment("Check this.", "Ann")
    changes = {
        "xl/comments/comment1.xml": lambda x: x.replace('ref="A1"', 'ref="A1:Z1048576"'),
        "xl/worksheets/sheet2.xml": lambda x: x.replace(
            "</sheetData>", "</sheetData>" + merged("A1:Z1048576")
        ),
    }
    assert "Tern" in converted(with_parts(saved(book, tmp_path / "b.xlsx"), changes)).markdown


def test_a_chart_of_whole_columns_gives_their_filled_rows(tmp_path):
    change = {"xl/charts/chart1.xml": lambda xml: xml.replace("$3<", "$1048576<")}
    path = with_parts(workbook(tmp_path / "a.xlsx"), change)
    assert converted(path).markdown == converted(workbook(tmp_path / "b.xlsx")).markdown


def test_a_slides_chart_of_whole_columns_gives_their_filled_rows(tmp_path):
    path = slide_deck(tmp_path / "a.pptx")
    with zipfile.ZipFile(path) as deck:
        [chart] = [name for name in deck.namelist() if name.startswith("ppt/charts/chart")]
    with_parts(path, {chart: lambda xml: xml.replace("$3<", "$20000<")})
    assert converted(path).markdown == converted(slide_deck(tmp_path / "b.pptx")).markdown


def test_a_cells_span_ends_with_its_slides_table(tmp_path):
    spanning = '<a:tc gridSpan="900" rowSpan="900">'
    change = {"ppt/slides/slide3.xml": lambda xml: xml.replace("<a:tc>", spanning, 1)}
    blocks = converted(with_parts(slide_deck(tmp_path / "a.pptx"), change)).blocks
    assert 'colspan="2"' in str(blocks).replace("\\", "")


@pytest.mark.parametrize("shape", ["gaps", "one long text"])
def test_a_sheet_whose_tables_would_not_fit_fails_alone(tmp_path, monkeypatch, shape):
    book = openpyxl.Workbook()
    if shape == "gaps":
        book.active.append(range(1000))
    for _ in range(500):
        book.active.append(["x" * (1 if shape == "gaps" else 10_000)])
    book.create_sheet("Small").append(["Ship", "Tern"])
    monkeypatch.setenv("PAGEFARM_MAX_OFFICE_MEMORY", "20MiB")
    result = converted(saved(book, tmp_path / "a.xlsx"))
    assert (result.manifest.state, result.warnings) == ("partial", [("too_large_to_read", 1)])
    assert "Tern" in result.markdown


@pytest.mark.parametrize("make", [word_report, slide_deck, workbook])
def test_a_file_that_would_not_fit_in_memory_is_refused(tmp_path, make):
    path = make(tmp_path / "source")
    assert inspect_source(path, "Report", Limits()).pages
    with pytest.raises(DocumentError, match="Report would take about") as refusal:
        inspect_source(path, "Report", Limits(max_office_memory="100KiB"))
    assert refusal.value.code == "too_large_to_read"
    assert "PAGEFARM_MAX_OFFICE_MEMORY" in refusal.value.remedy


@pytest.mark.slow
def test_the_default_refuses_a_sheet_that_the_limit_on_unpacking_lets_through(tmp_path):
    rows = "<row><c><v>1</v></c></row>" * 4_000_000
    change = {SHEET: lambda xml: xml.replace("</sheetData>", f"{rows}</sheetData>")}
    with pytest.raises(DocumentError) as refusal:
        inspect_source(with_parts(ten_cells(tmp_path / "a.xlsx"), change), "Long", Limits())
    assert refusal.value.code == "too_large_to_read"
