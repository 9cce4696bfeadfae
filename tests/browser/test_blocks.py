"""How each kind of block is shown."""

import pytest
from playwright.sync_api import expect

from pagefarm_core.model.blocks import (
    Cell,
    Formula,
    Heading,
    ListItem,
    Margin,
    Paragraph,
    Span,
    Table,
)
from tests.browser.console import button, copied, downloaded_zip, drop, link, result
from tests.support.api_calls import fresh_pdf
from tests.support.office_files import word_report
from tests.support.reducing import reduce_pages

pytestmark = pytest.mark.slow


def maths(latex):
    return Span(latex, kind="formula")


@pytest.fixture
def show(farm, page, tmp_path):
    """Puts the reducer's files for a page of blocks at a job's output, and opens them."""

    def show(*blocks):
        job = farm.finish(farm.client.submit(fresh_pdf(), name=tmp_path.name, output=farm.prefix))
        for number, block in enumerate(blocks):
            block.bbox = (0.1, 0.2 + number / 20, 0.9, 0.22 + number / 20)
        folder = reduce_pages(tmp_path, [[*blocks]])
        for name in ("content.json", "middle.json", "document.md"):
            farm.s3.put(f"{job.output}{name}", (folder / name).read_bytes())
        page.goto(f"/#/jobs/{job.id}/pages/1")
        return (folder / "document.md").read_text()

    return show


def test_styles_links_nesting_check_boxes_and_comments_show_as_what_they_are(page, show):
    price = [Span("Was "), Span("99", ("strikethrough",)), Span(", now 79 a m")]
    price += [Span("2", ("superscript",)), Span(", see "), Span("terms.", link="https://a.test/t")]
    markdown = show(
        Paragraph(price),
        ListItem([Span("Wax")], "1."),
        ListItem([Span("White", ("bold",))], depth=1, tick=True),
        ListItem([Span("Red")], depth=1, tick=False),
        ListItem([Span("Wicks")], "2."),
        Margin([Span("Ann: is the wax still white?")], "comment"),
    )

    expect(result(page).locator("p s")).to_have_text("99")
    expect(result(page).locator("p sup")).to_have_text("2")
    expect(link(result(page), "terms.")).to_have_attribute("href", "https://a.test/t")
    expect(result(page).locator("li li p")).to_have_text(["White", "Red"])
    boxes = result(page).get_by_role("checkbox")
    boxes.last.click()
    assert [box.is_checked() for box in boxes.all()] == [True, False]
    comment = result(page).get_by_role("article").last
    expect(comment).to_contain_text("Comment · not in the Markdown")
    assert copied(page, button(page, "Copy page")) == markdown

    page.get_by_label("Search this result").fill("white")
    expect(result(page).locator("li mark, .type-comment mark")).to_have_text(["White", "white"])


def test_formulas_are_typeset_and_stay_text(page, show):
    show(
        Heading([Span("1 On "), maths(r"\alpha^2")]),
        Paragraph([Span("It costs $5 or $6 if "), maths("x^2")]),
        Formula(r"\frac{a}{b} \href{javascript:alert(1)}{c} \text{<b>d}"),
        Formula("y^1^2"),
        Formula(r"z = \nosuchcommand{z}"),
        Table(
            [[Cell([Span("Name")]), Cell([Span("Value")])], [Cell([]), Cell([maths(r"\sqrt{2}")])]]
        ),
    )

    expect(result(page).locator("p")).to_have_text("It costs $5 or $6 if x2")
    expect(result(page).locator("p msup, td msqrt")).to_have_count(2)
    above, below = (result(page).locator("mfrac mi").nth(n).bounding_box() for n in (0, 1))
    assert above["y"] + above["height"] <= below["y"]
    expect(result(page).locator("pre")).to_have_text(["y^1^2", r"z = \nosuchcommand{z}"])
    expect(result(page).locator("math [href], math b")).to_have_count(0)

    button(page, "Outline").click()
    expect(page.get_by_label("Outline").locator("msup")).to_have_count(1)
    expect(page.get_by_label("Outline")).not_to_contain_text("$")
    page.get_by_label("Search this result").fill("x^2")
    expect(result(page).locator("mark.current msup")).to_be_visible()


def test_an_office_result_shows_its_warnings_and_only_what_works(page, tmp_path):
    word_report(tmp_path / "papers" / "report.docx")
    drop(page, tmp_path / "papers")
    page.get_by_label("A searchable PDF").check()
    page.get_by_label("Tables as CSV").check()
    button(page, "Convert 1 file").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("papers/report.docx")

    for view in ("job", "result"):
        expect(button(page, "Tables as CSV")).to_be_visible()
        expect(page.locator("main .notice.warn")).to_contain_text("searchable")
        expect(page.get_by_role("button", name="Searchable PDF")).to_have_count(0)
        expect(page.get_by_role("button", name="again")).to_have_count(0)
        if view == "job":
            link(page, "View result").click()
            expect(result(page).get_by_role("article").first).to_be_visible()

    expect(page.get_by_label("Source page")).to_be_hidden()
    expect(page.get_by_label("Boxes")).to_have_count(0)
    expect(page.locator("main .notice.bad:visible")).to_have_count(0)
    assert not [x for x in downloaded_zip(page, "Download zip").namelist() if x.endswith(".pdf")]
