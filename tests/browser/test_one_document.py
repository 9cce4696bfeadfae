"""The way of one document through the console, with real OCR."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.console import KEY, button, choose, downloaded_zip, expect_loaded, fits_a_phone
from tests.support.documents import joined, scanned, text_pdf
from tests.support.odd_documents import drawn, encrypted, fill_page, photograph

pytestmark = pytest.mark.slow

NAME = '<img src=x onerror="alert(1)">.pdf'
MARKUP = "<script>alert(2)</script> and <b>bold</b> are printed on this page."
SCANNED = "This page counts the candles in the yard."
PHOTO = drawn(lambda canvas: fill_page(canvas, photograph()))


def expect_cells(page, *labels):
    for number, label in enumerate(labels, 1):
        expect(page.get_by_label(f"Page {number}: {label}", exact=True)).to_be_visible()


def test_a_mixed_document_is_uploaded_watched_checked_and_downloaded(farm, page):
    dialogs = []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    choose(page, NAME, joined(text_pdf([MARKUP]), scanned(text_pdf([SCANNED])), PHOTO))
    expect(page.get_by_role("list", name="Files")).to_contain_text(NAME)
    assert fits_a_phone(page)
    page.locator("select[name=engine]").select_option("lite")
    button(page, "Convert 1 file").click()

    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)
    expect_cells(page, "Read · text layer · typist", "Waiting · OCR", "Waiting · OCR")
    expect(page.get_by_text("No live worker takes the queue lite")).to_be_visible()
    scanner = farm.start_worker("scanner", queues="lite", wait=False)
    expect_cells(
        page, "Read · text layer · typist", "Read · OCR · scanner", "Has a warning · OCR · scanner"
    )
    scanner.stop()
    assert fits_a_phone(page)

    page.get_by_role("link", name="View result").click()
    source, result = page.get_by_label("Source page"), page.get_by_label("Result", exact=True)
    expect(result.get_by_role("article")).to_contain_text([MARKUP])
    expect_loaded(source.get_by_role("img"))
    sheet, box = source.get_by_role("img").bounding_box(), source.locator(".box").bounding_box()
    assert (box["x"] - sheet["x"]) / sheet["width"] == pytest.approx(72 / 612, abs=0.02)
    assert (box["y"] - sheet["y"]) / sheet["height"] == pytest.approx(142 / 792, abs=0.02)
    assert sheet["x"] + sheet["width"] < result.bounding_box()["x"]
    assert page.locator("main script, main img[src=x], article p *").count() == 0
    assert fits_a_phone(page)

    page.get_by_title("Go to the next").click()
    expect_loaded(result.get_by_role("img"))
    button(page, "Read this page again with…").click()
    engines = page.get_by_role("dialog").get_by_label("Engine").locator("option")
    expect(engines).to_have_text(["scripted", "spare"])
    page.get_by_label("Languages").fill("de")
    expect(engines).to_have_text(["scripted", "lite", "spare"])
    button(page, "Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("ArrowLeft")
    expect(result).to_contain_text("counts the candles")
    expect(page).to_have_url(re.compile("/pages/2$"))

    path = "_img src=x onerror=_alert(1)__.pdf/document.md"
    markdown = downloaded_zip(page, "Download zip").read(path).decode()
    assert "&lt;script>" in markdown and "counts the candles" in markdown
    assert not dialogs


def test_a_key_is_asked_for_until_it_is_right_and_can_be_forgotten(visitor):
    visitor.goto("/#/fleet")
    visitor.get_by_label("API key").fill("a guess")
    visitor.get_by_label("Remember it").check()
    visitor.keyboard.press("Enter")
    expect(visitor.get_by_role("main")).to_contain_text("That API key is not known here.")
    expect(visitor.get_by_label("Remember it")).to_be_checked()

    visitor.keyboard.type(KEY + "\n")
    expect(visitor.get_by_role("heading", name="typist")).to_be_visible()
    expect(visitor.get_by_role("contentinfo")).to_contain_text("This service uses MinerU.")
    assert fits_a_phone(visitor)

    button(visitor, "Forget key").click()
    expect(visitor.get_by_label("API key")).to_be_focused()


def test_a_refused_file_says_why_and_is_sent_again_with_its_options(farm, page):
    choose(page, "locked.pdf", encrypted(text_pdf([SCANNED] * 3), "sesame"))
    page.get_by_label("Pages", exact=True).fill("2-3")
    page.get_by_label("Keep figures").uncheck()
    page.get_by_text("More options").click()
    page.get_by_label("Languages").fill("de, fr")
    button(page, "Convert 1 file").click()
    expect(page.get_by_role("list", name="Files")).to_contain_text("protected by a password")

    page.get_by_label("PDF password").fill("sesame")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Page 2: Read").focus()
    options = farm.client.status(page.url.rpartition("/")[2]).options
    assert (options.pages, options.images, options.languages) == ("2-3", False, ("de", "fr"))
    expect(page.get_by_role("link", name="View result")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect_loaded(page.get_by_alt_text("Page 3 of the source"))


def test_jobs_are_filtered_cancelled_retried_and_deleted(farm, page):
    job = farm.client.submit(PHOTO, name="photo.pdf", batch="<i>night", engine="lite")
    other = farm.client.submit(PHOTO, name="other.pdf", engine="lite")
    page.get_by_role("link", name="Jobs", exact=True).click()
    page.get_by_role("link", name="<i>night").click()
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(1)
    assert fits_a_phone(page)

    button(rows, "Cancel").click()
    expect(rows).to_contain_text("Cancelled")
    page.get_by_role("combobox").select_option("succeeded")
    expect(page.get_by_text("No job fits these filters")).to_be_visible()
    page.get_by_role("combobox").select_option("")
    button(rows, "Retry").click()
    expect(rows).to_contain_text("Queued")

    page.get_by_role("link", name="photo.pdf").click()
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(page.get_by_role("link", name="other.pdf")).to_be_visible()
    farm.client.delete(other)
    page.goto(f"/#/jobs/{job.id}")
    expect(page.get_by_role("main")).to_contain_text("There is no such job.")
    expect(page.get_by_role("main")).not_to_contain_text("pagefarm jobs")
    expect(page.get_by_label("Search by name")).to_be_focused()


def test_jumps_go_round_the_failed_and_the_doubtful_pages(farm, page):
    def with_bad_pages(route):
        manifest = route.fetch().json()
        manifest["pages"][1]["route"] = manifest["pages"][3]["route"] = "failed"
        manifest["pages"][2]["confidence"] = 0.5
        route.fulfill(json=manifest)

    job = farm.finish(farm.client.submit(text_pdf([SCANNED] * 4)))
    page.route("**/manifest.json", with_bad_pages)
    page.goto(f"/#/jobs/{job.id}/pages/1")

    visited = []
    for name in ("2 failed", "2 failed", "2 failed", "1 low confidence"):
        button(page, name).click()
        visited.append(page.get_by_label("Page", exact=True).input_value())

    assert visited == ["2", "4", "2", "3"]


def test_a_lost_connection_is_shown_until_it_is_back(page):
    page.context.set_offline(True)
    page.get_by_role("link", name="Fleet").click()
    expect(page.get_by_text("The farm doesn't answer.")).to_be_visible()

    page.context.set_offline(False)

    expect(page.get_by_role("heading", name="Workers")).to_be_visible()
    expect(page.get_by_text("The farm doesn't answer.")).to_be_hidden()


def test_tables_and_text_keep_only_styles_and_safe_links_even_without_the_policy(browser, farm):
    """A result in a user's bucket can be edited, so the workers' sanitising isn't relied on."""

    def cell(text, styles=(), link=None, kind="text", **more):
        return {"spans": [{"text": text, "styles": styles, "link": link, "kind": kind}], **more}

    rows = [
        [cell("A <b>", columns=2, is_header=True)],
        [cell("li\nnk", ["bold"], "javascript:alert(1)"), cell("x^2", kind="formula")],
    ]
    html = (
        '<a href="javascript:alert(2)">link</a><script>alert(3)</script><iframe></iframe>'
        '<em onclick="alert(4)" id="version">word</em><svg onload=alert(5)></svg>'
    )
    build = """async ([rows, html]) => {
        const { styledTable, styledText } = await import("./console/result/styled.js");
        const { h } = await import("./console/dom.js");
        return [styledTable(rows, {}), h("p", {}, styledText(html, {}))].map((x) => x.innerHTML);
    }"""
    page, dialogs = browser.new_page(bypass_csp=True), []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    page.goto(farm.url)

    assert page.evaluate(build, [rows, html]) == [
        '<table><tbody><tr><th colspan="2">A &lt;b&gt;</th></tr>'
        "<tr><td><strong>li<br>nk</strong></td>"
        """<td><code title="This LaTeX can't be typeset here">x^2</code></td>"""
        "</tr></tbody></table>",
        "linkalert(3)<em>word</em>",
    ]
    expect(page.get_by_label("API key")).to_be_visible()
    assert not dialogs
