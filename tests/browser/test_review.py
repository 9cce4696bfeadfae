"""Going through doubtful pages, and having them read again."""

import pytest
from playwright.sync_api import expect

from tests.browser.console import button, fits_a_phone, link, open_batch, result
from tests.support.api_calls import fresh_pdf

pytestmark = pytest.mark.slow


def read_again(page, engine):
    # The button is busy for a moment after its dialog has closed.
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.keyboard.press("r")
    page.get_by_role("dialog").get_by_label("Engine").select_option(engine)
    button(page, "Read again").press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)


def outcome(page):
    return page.locator(".toolbar .badge")


def read_by_spare(farm):
    return sorted(read["pages"] for read in farm.script.reads() if read["reader"] == "spare")


def test_a_batchs_doubtful_pages_are_reviewed_by_keyboard_and_read_again(farm, page, batch):
    farm.script.set("1.doubt", "handwriting")
    farm.script.set("3.doubt", "unsure_layout")
    first, second = (
        farm.finish(farm.client.submit(fresh_pdf(pages), name=name, batch=batch))
        for name, pages in [("first.pdf", 3), ("second.pdf", 2)]
    )
    open_batch(page, batch)
    link(page, "Review 3 doubtful pages").click()

    expect(page.locator(".doubt")).to_have_text("Handwriting")
    page.keyboard.press("k")
    expect(link(page, "first.pdf, page 3")).to_be_visible()
    expect(page.locator(".doubt")).to_have_text("Unsure layout")
    expect(result(page)).to_contain_text("Its reading order or its structure may be wrong.")
    page.keyboard.press("ArrowRight")
    page.reload()
    expect(link(page, "second.pdf, page 1")).to_be_visible()
    expect(button(page, "Read 2 pages again with…")).to_be_visible()
    assert fits_a_phone(page)

    read_again(page, "spare")

    assert [farm.finish(each).doubtful_pages for each in (first, second)] == [[1], []]
    assert read_by_spare(farm) == [[1], [3]]
    expect(link(page, "first.pdf, page 3")).to_be_visible()
    expect(outcome(page)).to_have_text("No doubts left")
    page.goto(f"/#/jobs/{first.id}/review")
    expect(button(page, "Kept as it is")).to_be_visible()
    page.goto(f"/#/jobs/{second.id}/review")
    expect(page.get_by_text("No doubtful pages")).to_be_visible()


def test_kept_pages_stay_kept_while_another_is_read_again_and_again(farm, page):
    for number in (1, 2, 3):
        farm.script.set(f"{number}.doubt", "low_confidence")
    job = farm.finish(farm.client.submit(fresh_pdf(3)))
    page.goto(f"/#/jobs/{job.id}/review")
    expect(link(page, f"{job.name}, page 1")).to_be_visible()
    for key in ("k", "ArrowRight", "k"):
        page.keyboard.press(key)
    farm.script.set(2, "gate", "spare")
    farm.script.set("2.doubt", "unsure_table", "spare")

    read_again(page, "spare")
    for _ in ("at once", "after a reload"):
        expect(outcome(page)).to_have_text("Being read again")
        expect(page.locator(".toolbar").get_by_role("status")).to_have_text("2 of 3")
        page.reload()
    farm.script.clear(2, "spare")
    expect(outcome(page)).to_have_text("Still doubtful")
    expect(page.locator(".doubt")).to_have_text("Unsure table")
    expect(result(page)).to_contain_text("the first had doubts (unsure)")

    farm.script.set("2.text", "No.")
    page.keyboard.press("r")
    engines = page.get_by_role("dialog").get_by_label("Engine").locator("option")
    expect(engines).to_have_text(["scripted", "lite"])
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    read_again(page, "scripted")

    expect(outcome(page)).to_have_text("The new reading was not used")
    expect(result(page)).to_contain_text("The reading by scripted was not used")
    assert read_by_spare(farm) == [[2]] and farm.script.pages_read() == [1, 2, 2, 2, 3]
    for key in ("ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
        expect(button(page, "Kept as it is")).to_be_visible()
        page.keyboard.press("ArrowRight")
