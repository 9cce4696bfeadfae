"""Searching and copying results."""

import io
import json
import re

import openpyxl
import pytest
from playwright.sync_api import expect
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Image, PageBreak, Paragraph, SimpleDocTemplate, Table

from tests.browser.console import (
    button,
    copied,
    downloaded_zip,
    expect_loaded,
    fits_a_phone,
    link,
    result,
    sign_in,
)
from tests.support.api_calls import fresh_pdf
from tests.support.documents import text_pdf
from tests.support.odd_documents import photograph, saved

pytestmark = pytest.mark.slow

FILLER = "The yard keeps a record of every candle that it makes, and of who has bought it. " * 3
CELLS = [["Item", "Sum"], ["Wax, white", "12"], ["Wicks", "=1+1"]]
AS_ON_PLAIN_HTTP = """() => {
    window.realClipboard = navigator.clipboard;
    delete Navigator.prototype.clipboard;
}"""


def handbook():
    styles, buffer = getSampleStyleSheet(), io.BytesIO()
    heading, body = styles["Heading1"], styles["BodyText"]
    story = [
        *(Paragraph("1 Candles", heading), Paragraph(FILLER, body)),
        *(Image(io.BytesIO(saved(photograph(), "JPEG")), 150, 200), PageBreak()),
        *(Paragraph("2 Passwords", heading), Paragraph(FILLER, body)),
        *(
            Paragraph("It has <b>at least</b> 8 characters, and 8 CHARACTERS do.", body),
            PageBreak(),
        ),
        *(Paragraph("3 Costs", heading), Paragraph(FILLER, body)),
        Table(CELLS, [150, 80], style=[("GRID", (0, 0), (-1, -1), 0.5, "black")], spaceBefore=20),
    ]
    SimpleDocTemplate(buffer, invariant=True).build(story)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def job(farm):
    return farm.finish(farm.client.submit(handbook(), name="handbook.pdf", engine="lite"))


def test_a_search_lists_its_hits_and_marks_them_on_the_text_and_the_picture(page, job):
    page.goto(f"/#/jobs/{job.id}/pages/1")
    expect(result(page)).to_contain_text("1 Candles")
    page.keyboard.type("/8 characters")

    hits = page.get_by_label("Hits")
    expect(hits.get_by_role("status")).to_have_text("2 hits on 1 page")
    expect(result(page).locator("mark")).to_have_text(["8 characters", "8 CHARACTERS"])
    expect(page.get_by_label("Page", exact=True)).to_have_value("2")
    expect(page.locator(".box.hit.target")).to_be_in_viewport()
    expect(page.locator(".word-hit")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(result(page).locator("mark.current")).to_have_text("8 CHARACTERS")
    assert fits_a_phone(page)

    page.get_by_label("Search this result").fill("\N{LATIN SMALL LIGATURE ST}s")
    expect(result(page).locator("h2 mark, h3 mark")).to_have_text("sts")

    page.get_by_label("Search this result").fill("white 12")
    expect(result(page).locator("td mark")).to_have_text(["white", "12"])
    page.reload()
    expect(result(page).locator("td mark")).to_have_count(2)
    page.get_by_label("Search this result").fill("<no such words>")
    expect(hits.get_by_role("status")).to_have_text("No hits")
    expect(page.locator("mark, .box.hit, .word-hit")).to_have_count(0)


def test_the_outline_leads_to_each_heading(page, job):
    page.goto(f"/#/jobs/{job.id}/pages/1")
    button(page, "Outline").click()
    entries = page.get_by_label("Outline").get_by_role("button")
    expect(entries).to_contain_text(["1 Candles", "2 Passwords", "3 Costs"])

    entries.last.click()

    expect(result(page).locator(".target")).to_contain_text("3 Costs")
    expect_loaded(page.get_by_alt_text("Page 3 of the source"))


def test_a_block_a_page_and_the_document_are_copied_as_markdown_and_a_table_as_csv(farm, page, job):
    markdown = farm.markdown(job)
    page.goto(f"/#/jobs/{job.id}/pages/3")
    table = result(page).get_by_role("article").filter(has_text="Wicks")

    assert copied(page, button(table, "Copy CSV")).splitlines() == [
        "Item,Sum",
        '"Wax, white",12',
        "Wicks,'=1+1",
    ]
    assert markdown.endswith(copied(page, button(table, "Copy")) + "\n")
    button(page, "Previous page").click()
    button(page, "Markdown").click()
    expect(result(page)).to_contain_text("It has **at least** 8 characters")
    second_page = copied(page, button(page, "Copy page"))
    assert re.match("#+ 2 Passwords", second_page) and second_page in markdown
    button(page, "Whole document").click()
    expect(result(page)).to_contain_text(re.compile("1 Candles.*3 Costs", re.DOTALL))
    page.evaluate(AS_ON_PLAIN_HTTP)
    assert copied(page, button(page, "Copy document")) == markdown

    with page.expect_download():
        button(page, "Download Markdown").click()
    expect(page.get_by_text("This Markdown links pictures, which are in the zip.")).to_be_visible()


def test_a_table_over_pages_is_copied_whole_from_any_of_its_pieces(farm, page):
    cells = [["Number", "Rule"], *([f"R{n}", f"Keep {n} candles in stock"] for n in range(60))]
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
    buffer = io.BytesIO()
    SimpleDocTemplate(buffer).build([Table(cells, [80, 250], style=grid, repeatRows=1)])
    job = farm.finish(farm.client.submit(buffer.getvalue(), engine="lite"))
    markdown = farm.markdown(job)

    for number, label in [(1, "goes on"), (2, "continued")]:
        page.goto(f"/#/jobs/{job.id}/pages/{number}")
        expect(result(page).get_by_role("article")).to_contain_text(label)
        assert copied(page, button(page, "Copy CSV")).splitlines() == [*map(",".join, cells)]
        assert copied(page, button(page, "Copy")) + "\n" == markdown

    assert "R0 " not in copied(page, button(page, "Copy page"))
    expect(page.get_by_text("a page has only its own")).to_be_visible()
    button(page, "Whole document").click()
    expect(page.locator(".markdown > div").last).to_contain_text("R59 ")
    expect(page.locator(".markdown > div").last).not_to_contain_text("R0 ")


def test_a_search_of_a_long_sheet_marks_the_right_cells_and_brings_them_into_view(farm, page):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for number in range(2000, 5000):
        book.active.append([number * 10 + 2, "b"])
    wide = book.create_sheet("Wide")
    wide.append(["Tens", "Units", *(f"Column_number_{x}" for x in "abcdefghijkl"), "Last"])
    wide.append([7, 9, *[None] * 12, "ship x79"])
    book.save(buffer)
    job = farm.finish(farm.client.submit(buffer.getvalue(), name="long.xlsx"))
    twos = sum(f"{number}2".count("2") for number in range(2000, 5000))
    page.goto(f"/#/jobs/{job.id}/pages/1")

    search, marks = page.locator(".find input"), page.locator(".read mark")
    search.fill("2")
    expect(marks).to_have_count(twos)
    search.press("Shift+Enter")
    expect(page.locator("tr:last-child mark.current")).to_be_in_viewport()

    page.goto(f"/#/jobs/{job.id}/pages/2?q=79")
    expect(marks).to_have_text(["79"])
    search.press("Shift+Enter")
    expect(page.locator("mark.current")).to_be_in_viewport()


def test_a_result_comes_back_after_the_network_was_cut(farm, page):
    job = farm.finish(farm.client.submit(fresh_pdf(6)))
    page.goto(f"/#/jobs/{job.id}/pages/5")
    expect(result(page)).to_contain_text("on page 5")
    page.context.set_offline(True)
    page.keyboard.press("ArrowRight")
    button(page, "Outline").click()
    for part in (result(page), page.get_by_label("Source page"), page.get_by_label("Outline")):
        expect(part).to_contain_text("The farm doesn't answer.")

    page.context.set_offline(False)

    expect(result(page)).to_contain_text("on page 6")
    expect_loaded(page.get_by_alt_text("Page 6 of the source"))
    expect(page.get_by_text("The farm doesn't answer.")).to_have_count(0)


def test_the_picture_is_zoomed_with_its_boxes(page, job):
    page.goto(f"/#/jobs/{job.id}/pages/3")
    picture, box = page.get_by_alt_text("Page 3 of the source"), page.locator(".box").last
    expect_loaded(picture)
    widths = [each.bounding_box()["width"] for each in (picture, box)]

    button(page, "Zoom in").click()
    page.keyboard.type("++")

    expect(page.get_by_label("Zoom", exact=True)).to_have_text("300%")
    expect(picture).to_have_js_property("naturalWidth", 2400)
    zoomed = [each.bounding_box()["width"] for each in (picture, box)]
    assert zoomed == pytest.approx([3 * width for width in widths], rel=0.1)
    assert fits_a_phone(page)


def test_each_format_is_downloaded_by_itself(farm, page):
    formats = "passages,tables,pdf"
    job = farm.finish(farm.client.submit(handbook(), engine="lite", formats=formats))
    page.goto(f"/#/jobs/{job.id}")
    files = {
        "Searchable PDF": "searchable.pdf",
        "Passages": "passages.jsonl",
        "JSON": "content.json",
    }

    for label, path in files.items():
        with page.expect_download() as download:
            button(page, label).click()
        assert download.value.path().read_bytes() == farm.client.file(job, path)

    link(page, "View result").click()
    expect(result(page)).to_be_visible()
    names = downloaded_zip(page, "Tables as CSV").namelist()
    assert sorted(name.rpartition(".")[2] for name in names) == ["csv", "json"]


def test_a_search_in_700_pages_loads_only_a_few_of_them(farm, page):
    sheets = [[f"Sheet {n} has line {row}: {FILLER[:60]}" for row in range(30)] for n in range(700)]
    sheets[650][9] = "A password has at least 8 characters."
    job = farm.finish(farm.client.submit(text_pdf(sheets), chunk_pages=100))
    answers = []
    page.on("response", lambda answer: "/image" not in answer.url and answers.append(answer))
    page.goto(f"/#/jobs/{job.id}/pages/1")

    page.get_by_label("Search this result").fill("at least 8 characters")

    expect(result(page).locator("mark")).to_have_text("at least 8 characters")
    expect(page.get_by_label("Page", exact=True)).to_have_value("651")
    texts = [each.text() for each in [*answers] if "/v1/" in each.url]
    assert len({*re.findall(r"Sheet \d+ ", "".join(texts))}) <= 10
    assert len(json.loads(farm.client.file(job, "content.json"))["blocks"]) == 700

    button(page, "Whole document").click()
    lines = result(page).locator(".markdown > div").filter(has_text="Sheet 650 has line 0")
    expect(lines).to_be_in_viewport()

    page.get_by_label("Search this result").fill("line 29")
    expect(page.get_by_label("Hits").get_by_role("status")).to_have_text("700 hits on 700 pages")
    button(page, "More hits").click()
    expect(page.get_by_label("Hits").get_by_role("listitem")).to_have_count(200)
    for key, number in [
        ("Shift+Enter", "700"),
        ("Shift+Enter", "699"),
        ("Enter", "700"),
        ("Enter", "1"),
    ]:
        page.get_by_label("Search this result").press(key)
        expect(page.get_by_label("Page", exact=True)).to_have_value(number)


def test_a_second_tab_clears_when_the_job_is_deleted_or_the_key_forgotten(farm, window, page, job):
    doomed = farm.finish(farm.client.submit(fresh_pdf()))
    second = sign_in(window.new_page())
    second.goto(f"/#/jobs/{doomed.id}/pages/1")
    expect(result(second)).to_contain_text("has this sentence")

    page.goto(f"/#/jobs/{doomed.id}")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(second.get_by_text("There is no such job.")).to_be_visible()
    expect(second.locator("main article, main img")).to_have_count(0)

    second.goto(f"/#/jobs/{job.id}/pages/1")
    expect(result(second)).to_contain_text("1 Candles")
    button(page, "Forget key").click()
    expect(second.get_by_label("API key")).to_be_visible()
    expect(second.get_by_role("main")).not_to_contain_text("Candles")
