"""Finding and controlling jobs and batches, and what the console says of their states."""

import pytest
from playwright.sync_api import expect

from pagefarm import Client
from pagefarm_core.ledger import Ledger
from pagefarm_core.ledger.fleet import SlotReport
from tests.browser.console import (
    OTHER_KEY,
    button,
    downloaded_zip,
    figure,
    fits_a_phone,
    link,
    open_batch,
    sign_in,
)
from tests.support.api_calls import fresh_pdf
from tests.support.documents import scanned
from tests.support.odd_documents import assembled, cut_before_object, sheet_objects
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


def click_twice(page, target, successor):
    """The second click comes when `successor` has taken the target's place."""
    box = target.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.clock.pause_at(page.evaluate("() => Date.now() / 1000 + 3600"))
    page.mouse.click(*middle)
    expect(successor).to_be_visible()
    page.clock.run_for(200)
    page.mouse.click(*middle)
    page.clock.resume()


def test_a_second_click_on_cancel_or_retry_doesnt_undo_the_first(farm, visitor, batch):
    visitor.clock.install()
    page, posts = sign_in(visitor), []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url.split("/")[-1]))
    job = farm.client.submit(scanned(fresh_pdf(), 50), engine="lite", batch=batch)
    open_batch(page, batch)
    cancel, retry = button(page, "Cancel"), button(page, "Retry")

    click_twice(page, cancel, retry)
    expect(retry).to_be_enabled()
    assert farm.client.status(job).state == "cancelled"
    click_twice(page, retry, cancel)
    expect(cancel).to_be_enabled()

    assert posts == ["cancel", "retry"]
    farm.client.delete(job)


def test_a_batch_is_cancelled_retried_and_deleted_as_a_whole(farm, page, batch):
    batch += " <b>#1?%"
    farm.script.set(1, "gate")
    for name in ("a.pdf", "b.pdf"):
        farm.client.submit(fresh_pdf(), name=name, batch=batch)
    open_batch(page, batch)
    expect(page.get_by_role("heading", level=1)).to_have_text(batch)

    button(page, "Cancel all").click()
    expect(figure(page, "Jobs")).to_contain_text("2 cancelled")
    farm.script.clear(1)
    button(page, "Retry cancelled").click()
    expect(figure(page, "Jobs")).to_contain_text("2 succeeded")
    page.get_by_label("Name").fill("B.P")
    expect(page.locator("tbody tr")).to_contain_text(["b.pdf"])
    expect(page.locator("tbody tr")).to_have_count(1)

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(page.get_by_role("heading", name="Jobs", level=1)).to_be_visible()
    assert not list(farm.client.jobs(batch=batch))
    open_batch(page, batch)
    expect(page.get_by_text("There is no such batch.")).to_be_visible()


def test_a_batchs_failed_pages_are_shown_and_retried(farm, page, batch):
    for reader in ("scripted", "spare"):
        farm.script.set(2, "raise", reader)
    job = farm.finish(farm.client.submit(fresh_pdf(2), batch=batch, ocr="always"))
    page.goto(f"/#/jobs/{job.id}/pages/1")
    button(page, "1 failed").click()
    expect(page.get_by_text("This page could not be read")).to_be_visible()

    farm.script.reset()
    open_batch(page, batch)
    expect(figure(page, "Files with faults")).to_contain_text("pages failed: 1")
    button(page, "Retry failed").click()

    expect(figure(page, "Jobs")).to_contain_text("1 succeeded")
    expect(button(page, "Retry failed")).to_be_hidden()


def test_a_part_of_a_name_finds_jobs_and_back_keeps_the_filter_and_the_place(farm, page, batch):
    name = f"{batch}-Q3"
    jobs = [farm.client.submit(fresh_pdf(), name=f"memo {n}.pdf", batch=name) for n in range(14)]
    farm.client.submit(fresh_pdf(), name="memo elsewhere.pdf")
    link(page, "Jobs").click()
    page.get_by_label("Batch").fill(f"{batch[-4:]}-q3")
    expect(page.locator("tbody tr")).to_have_count(14)
    expect(link(page, f"Open batch {name}")).to_be_visible()
    expect(page.locator(f"datalist option[value='{name}']")).to_be_attached()
    eventually(lambda: farm.client.batch(name).ended)

    for go_back in (page.go_back, link(page, "All jobs").click):
        link(page, jobs[0].name).click()
        expect(page.get_by_role("heading", name=jobs[0].name)).to_be_visible()
        go_back()
        expect(page.get_by_label("Batch")).to_have_value(f"{batch[-4:]}-q3")
        expect(link(page, jobs[0].name)).to_be_in_viewport()
        expect(link(page, jobs[-1].name)).not_to_be_in_viewport()


def test_a_retrys_pace_is_that_of_its_own_pages(farm, page):
    farm.script.set(5, "gate")
    job = farm.client.submit(fresh_pdf(6))
    page.goto(f"/#/jobs/{job.id}")
    expect(figure(page, "Pages done")).to_contain_text("4of 6")
    button(page, "Cancel").click()
    button(page, "Retry").click()
    expect(page.get_by_role("status")).to_have_text("Reading")
    expect(figure(page, "Pages a second")).to_have_text("\N{EN DASH}")
    expect(figure(page, "Time left")).to_have_text("\N{EN DASH}")

    farm.script.clear(5)
    ended = farm.finish(job)

    expect(link(page, "View result")).to_be_visible()
    seconds = (ended.finished_at - ended.started_at).total_seconds()
    shown = float(figure(page, "Pages a second").inner_text())
    assert shown == pytest.approx(2 / seconds, abs=0.01, rel=0.01)


def test_a_page_range_is_corrected_and_a_cut_off_source_offers_no_retry(farm, page, batch):
    cut = cut_before_object(assembled(sheet_objects(3)), 30)
    assert farm.finish(farm.client.submit(cut, name="cut.pdf", batch=batch)).state == "partial"
    job = farm.finish(farm.client.submit(fresh_pdf(3), name="short.pdf", pages="7", batch=batch))
    open_batch(page, batch)
    expect(page.locator("tbody tr")).to_contain_text(["Failed", "Partial"])
    expect(page.locator("tbody").get_by_role("button", name="Retry")).to_have_count(0)

    button(page, "Correct pages").click()
    expect(page.get_by_role("dialog").get_by_label("Pages", exact=True)).to_be_focused()
    page.get_by_role("dialog").get_by_label("Pages", exact=True).fill("2-3")
    page.keyboard.press("Enter")

    expect(page.locator("tbody tr")).to_contain_text(["Succeeded", "Partial"])
    assert farm.client.status(job).pages.total == 2


def test_an_unread_page_shows_beside_the_state_and_can_be_read_again(farm, page):
    job = farm.finish(farm.client.submit(scanned(fresh_pdf(), 50), engine="lite", ocr="never"))
    page.goto(f"/#/jobs/{job.id}")
    expect(page.locator(".title")).to_contain_text("Succeeded1 page unread")
    expect(page.get_by_role("main")).not_to_contain_text("`")
    expect(page.locator(".notice code")).to_have_count(0)

    farm.script.set("1.text", "Now it has been read.")
    button(page, "Read again with…").first.click()
    expect(page.get_by_role("dialog").get_by_label("Engine")).to_be_focused()
    button(page, "Read again").click()

    expect(page.locator(".title .badge")).to_have_text(["Succeeded"])
    assert farm.markdown(job) == "Now it has been read.\n"


def test_fleet_names_your_own_document_and_no_other(farm, page):
    farm.script.set(1, "gate")
    job = farm.client.submit(fresh_pdf(), name="<i>mine.pdf")
    link(page, "Fleet").click()
    slots = page.get_by_role("table", name="Slots")
    expect(link(slots, "<i>mine.pdf")).to_have_attribute("href", f"#/jobs/{job.id}")

    with Client(farm.url, OTHER_KEY) as other:
        other.submit(fresh_pdf(2), name="theirs.pdf", pages="2")
    farm.script.set(2, "gate")
    farm.script.clear(1)

    expect(slots).to_contain_text("Another key's job")
    expect(page.get_by_role("main")).not_to_contain_text("theirs.pdf")


def test_fleet_shows_a_gpu_and_that_it_is_warming_up(farm, page):
    """The slot's report is written to the farm's ledger here: the tests' machine has no card."""
    card = {"device": "cuda:0", "gpu_name": "NVIDIA L4", "vram_gb": 24, "batch_ratio": 8}
    slot = SlotReport(id="gpu", worker="gpu-1", number=0, queues=["lite"], **card)
    fleet = Ledger(farm.redis.url, lease_seconds=300).fleet
    job = farm.client.submit(scanned(fresh_pdf(), 50), engine="lite")
    fleet.report(slot, {})
    try:
        page.goto(f"/#/jobs/{job.id}")
        expect(page.get_by_role("status")).to_contain_text("warming up")
        link(page, "Fleet").click()
        expect(figure(page, "GPUs")).to_have_text("124 GB in all")
        expect(page.locator("[data-key=gpu-1]")).to_contain_text("NVIDIA L4cuda:0 · 24 GB")
        expect(page.locator("tr[data-key=lite]")).to_contain_text("Warming up")
        assert fits_a_phone(page)
    finally:
        fleet.retire(slot.id)
    expect(page.locator("tr[data-key=lite]")).to_contain_text("No worker")
    farm.client.delete(job)


def test_a_job_and_a_batch_whose_only_worker_died_say_that_they_wait(browser, make_farm):
    farm = make_farm()
    worker = farm.start_worker(wait=False)
    farm.start_api()
    farm.script.set(1, "gate")
    page = browser.new_page()
    page.goto(f"{farm.url}/#/jobs/{farm.client.submit(fresh_pdf(), batch='stuck').id}")
    expect(page.get_by_role("status")).to_have_text("Reading")

    worker.kill()

    expect(page.get_by_role("status")).to_have_text("Waiting for a worker")
    expect(page.locator(".title .badge")).to_have_text("Waiting")
    link(page, "stuck").click()
    expect(page.get_by_role("heading", name="stuck")).to_be_visible()
    expect(page.locator(".title .badge")).to_have_text("Waiting")
    expect(page.get_by_text("No live worker takes the queue scripted")).to_be_visible()
    page.close()


def test_a_running_batchs_download_says_that_it_is_a_part(farm, page, batch):
    farm.finish(farm.client.submit(fresh_pdf(), name='AUX/what? "a": b.pdf', batch=batch))
    farm.script.set(1, "gate")
    farm.client.submit(fresh_pdf(), name="slow.pdf", batch=batch)
    open_batch(page, batch)

    names = downloaded_zip(page, "Download 1 of 2").namelist()

    expect(page.get_by_text("This zip is not the whole batch.")).to_be_visible()
    assert {"_AUX/what_ _a__ b.pdf/document.md", "missing.json"} <= {*names}
    farm.script.clear(1)
    expect(button(page, "Download all")).to_be_visible()


def test_a_list_that_was_opened_empty_is_empty_again_when_its_job_is_deleted(farm, visitor):
    with Client(farm.url, OTHER_KEY) as other:
        for job in list(other.jobs()):
            other.delete(job)
        page = sign_in(visitor, OTHER_KEY)
        link(page, "Jobs").click()
        expect(page.get_by_text("No jobs yet")).to_be_visible()
        job = other.submit(fresh_pdf(), name="brief.pdf")
        expect(link(page, "brief.pdf")).to_be_visible()

        other.delete(job)

    expect(page.get_by_text("No jobs yet")).to_be_visible()
    expect(link(page, "brief.pdf")).to_have_count(0)
