"""Sending many files: what is kept, what is refused, and what is taken back."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from pagefarm_core.model.names import DOCUMENT_SUFFIXES
from tests.browser.console import (
    button,
    choose,
    downloaded_zip,
    drop,
    fits_a_phone,
    link,
    open_batch,
    rows,
    summary,
    write_files,
)
from tests.support.api_calls import fresh_pdf
from tests.support.odd_documents import encrypted
from tests.support.servers import eventually


def test_a_dropped_folder_becomes_a_batch_that_says_what_it_lacks(farm, page, batch, tmp_path):
    files = {"2023/report.pdf": fresh_pdf(), "2024/report.pdf": fresh_pdf(), ".DS_Store": b"x"}
    bad = {"z-empty.pdf": b"", "notes.djvu": b"x", "huge.pdf": bytes(5_000_001)}
    files |= {"out/a.pdf/manifest.json": b"{}", "out/a.pdf/document.md": b"An earlier result."}
    link(page, "Jobs").click()
    drop(page, write_files(tmp_path / batch, files | bad))

    expect(summary(page)).to_have_text("1 not accepted, 4 chosen")
    expect(page.get_by_label("Batch")).to_have_value(batch)
    button(page, "Convert 4 files").click()
    for _ in ("as sent", "after a reload"):
        expect(summary(page)).to_have_text("2 accepted, 3 not")
        expect(rows(page)).to_contain_text([*["Not accepted"] * 3, *["Accepted"] * 2])
        page.reload()

    link(page, "Watch the batch").click()
    refused = page.get_by_label("Not accepted").get_by_role("listitem")
    for name, cause in [("z-empty", "empty"), ("notes.djvu", "not sent"), ("huge", "larger than")]:
        expect(refused.filter(has_text=name).get_by_role("alert")).to_contain_text(cause)
    expect(page.get_by_text("2 succeeded")).to_be_visible()
    expect(page.get_by_text("Incomplete")).to_be_visible()
    assert fits_a_phone(page)
    names = downloaded_zip(page, "Download 2 of 5").namelist()
    assert {name for name in names if name.endswith((".md", "missing.json"))} == {
        f"{batch}/2023/report.pdf/document.md",
        f"{batch}/2024/report.pdf/document.md",
        "missing.json",
    }

    link(page, "Add files").click()
    expect(page.locator("input[name=batch]")).to_have_value(batch)
    page.go_back()
    button(page, f"Dismiss {batch}/huge.pdf").click()
    expect(refused).to_have_count(2)
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Dismiss all").click()
    expect(page.locator(".title .badge")).to_have_text("Succeeded")


@pytest.mark.slow
def test_a_folder_of_text_a_web_page_and_a_zip_is_taken_whole(page, batch, tmp_path):
    files = {"a.txt": b"Plain words.", "b.csv": b"a,b\n1,2\n", "c.html": b"<p>A page.</p>"}
    folder = write_files(tmp_path / batch, files)
    with zipfile.ZipFile(folder / "d.zip", "w") as archive:
        archive.writestr("inner.pdf", fresh_pdf())
    accepted = page.locator("input[type=file]").get_attribute("accept")
    assert accepted.split(",") == [*DOCUMENT_SUFFIXES]
    drop(page, folder)
    button(page, "Convert 4 files").click()
    link(page, "Watch the batch").click()
    expect(page.get_by_text("5 succeeded")).to_be_visible()

    link(page, f"{batch}/d.zip").click()
    link(page, "See its job").click()

    expect(page.locator("tbody .name")).to_have_text([f"{batch}/d.zip/inner.pdf"])


def test_a_locked_file_joins_its_batch_with_its_options_after_a_look_elsewhere(farm, page, batch):
    choose(page, "open.pdf", fresh_pdf())
    choose(page, "locked.pdf", encrypted(fresh_pdf(), "sesame"))
    page.get_by_label("Batch").fill(f"{batch} ")
    page.get_by_label("Mark pages").check()
    page.get_by_label("Tables as CSV").check()
    page.get_by_label("Passages").check()
    page.get_by_label("Second engine").select_option("spare")
    button(page, "Convert 2 files").click()
    expect(summary(page)).to_have_text("1 accepted, 1 not")
    expect(rows(page).first).to_contain_text("Type its password into “PDF password”")
    expect(page.get_by_label("PDF password")).to_be_focused()

    link(page, "Watch").click()
    expect(page.get_by_role("heading", name="open.pdf")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("PDF password")).to_be_focused()
    page.keyboard.type("sesame\n")

    expect(summary(page)).to_have_text("2 accepted")
    expect(page.get_by_label("PDF password")).to_have_value("")
    assert "sesame" not in page.evaluate("() => JSON.stringify([sessionStorage, localStorage])")
    locked, opened = farm.client.jobs(batch=batch)
    assert locked.options == opened.options
    options = locked.options
    assert (options.page_markers, options.escalate) == (True, "spare")
    assert options.formats == ("passages", "tables")
    open_batch(page, batch)
    expect(page.get_by_text("2 succeeded")).to_be_visible()
    expect(page.get_by_label("Not accepted")).to_be_hidden()


@pytest.mark.slow
def test_the_one_failure_among_sixty_files_is_in_sight(farm, page, batch, tmp_path):
    files = {f"{number:02}.pdf": fresh_pdf() for number in range(59)} | {"last.pdf": b""}
    folder = write_files(tmp_path / batch, files)
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a folder").click()
    chooser.value.set_files(folder)

    button(page, "Convert 60 files").click()

    expect(summary(page)).to_have_text("59 accepted, 1 not")
    expect(rows(page).first).to_contain_text(f"{batch}/last.pdf")
    expect(rows(page).first).to_be_in_viewport()
    eventually(lambda: farm.client.batch(batch).ended)


def test_a_file_that_is_removed_while_it_is_checked_gets_no_job(farm, page, batch):
    held = []
    page.route("**/v1/jobs", lambda route: held.append(route))
    choose(page, "mistake.pdf", fresh_pdf())
    page.get_by_label("Batch").fill(batch)
    button(page, "Convert 1 file").click()
    expect(page.get_by_role("progressbar")).to_be_visible()

    button(page, "Remove mistake.pdf").click()
    expect(rows(page)).to_contain_text("Withdrawing")
    with page.expect_response(lambda answer: answer.request.method == "DELETE") as erased:
        held[0].continue_()

    expect(rows(page)).to_have_count(0)
    assert erased.value.status == 204
    assert not list(farm.client.jobs(batch=batch))
    open_batch(page, batch)
    expect(page.get_by_text("There is no such batch.")).to_be_visible()


def test_a_wrong_option_gets_plain_words_and_the_focus(page):
    choose(page, "paper.pdf", fresh_pdf())
    page.get_by_label("Batch").fill("2024/Q3")
    button(page, "Convert 1 file").click()
    expect(page.get_by_label("Batch")).to_be_focused()
    expect(page.get_by_label("Batch")).to_have_js_property(
        "validationMessage", "A batch's name can't hold a slash. Use a hyphen in its place."
    )

    page.get_by_label("Batch").fill("")
    page.get_by_label("Pages", exact=True).fill("5-1")
    button(page, "Convert 1 file").click()
    expect(rows(page)).to_contain_text("runs backwards")
    expect(page.get_by_label("Pages", exact=True)).to_be_focused()


@pytest.mark.slow
def test_no_link_leads_to_a_deleted_job(farm, page, batch):
    pdf = fresh_pdf()
    original = farm.finish(farm.client.submit(pdf))
    choose(page, "copy.pdf", pdf)
    choose(page, "gone.pdf", fresh_pdf())
    page.get_by_label("Batch").fill(batch)
    button(page, "Convert 2 files").click()
    expect(summary(page)).to_have_text("2 accepted")
    rows(page).filter(has_text="copy.pdf").get_by_role("link").click()
    expect(link(page, original.id)).to_be_visible()

    farm.client.delete(original)
    farm.client.delete(next(job for job in farm.client.jobs(batch=batch) if job.name == "gone.pdf"))

    expect(page.get_by_text("a job that has been deleted")).to_be_visible()
    page.go_back()
    expect(rows(page)).to_have_text([re.compile("copy.pdf")])
