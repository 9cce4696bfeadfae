"""Each file stays with its own batch, options and owner, and a batch knows what it lacks."""

import json

import pytest
from playwright.sync_api import expect

from pagefarm import Client
from tests.browser.console import (
    KEY,
    OTHER_KEY,
    button,
    choose,
    downloaded_zip,
    drop,
    figure,
    give_key,
    is_uncovered,
    link,
    open_batch,
    rows,
    sign_in,
    summary,
    write_files,
)
from tests.support.api_calls import fresh_pdf
from tests.support.odd_documents import encrypted

pytestmark = pytest.mark.slow


def locked_pdf():
    return encrypted(fresh_pdf(), "sesame")


def names_in(client, batch):
    return sorted(job.name for job in client.jobs(batch=batch))


def not_accepted(page):
    return page.get_by_label("Not accepted").locator(".name")


def hold_uploads_after(page, count):
    seen, held = [], []

    def decide(route):
        seen.append(route)
        return held.append(route) if len(seen) > count else route.continue_()

    page.route("**/v1/jobs", decide)
    return held


@pytest.mark.parametrize("cut", ["reload", "restart"])
def test_an_upload_that_is_cut_off_leaves_its_batch_incomplete(farm, page, batch, tmp_path, cut):
    folder = write_files(tmp_path / batch, {f"{number}.pdf": fresh_pdf() for number in range(8)})
    held = hold_uploads_after(page, 3)
    page.on("dialog", lambda dialog: dialog.accept())
    drop(page, folder)
    button(page, "Convert 8 files").click()
    expect(summary(page)).to_have_text("3 accepted, 5 under way")

    if cut == "reload":
        page.reload()
        for route in held:
            route.abort()
        page.unroute("**/v1/jobs")
    else:
        farm.api.kill()
        page.unroute("**/v1/jobs")
    expect(summary(page)).to_have_text("3 accepted, 5 not")
    if cut == "restart":
        farm.api = farm.start_api()

    open_batch(page, batch)
    expect(page.locator(".title .badge")).to_have_text("Incomplete")
    expect(figure(page, "Files with faults")).to_contain_text("not accepted: 5")
    missing = json.loads(downloaded_zip(page, "Download 3 of 8").read("missing.json"))["documents"]
    everything = [f"{batch}/{number}.pdf" for number in range(8)]
    assert sorted([each["name"] for each in missing] + names_in(farm.client, batch)) == everything
    assert {each["error"]["code"] for each in missing} == {"not_arrived"}

    drop(page, folder)
    button(page, "Convert 5 files").click()
    expect(summary(page)).to_have_text("8 accepted")
    link(page, "Watch the batch").click()
    expect(page.locator(".title .badge")).to_have_text("Succeeded")
    assert names_in(farm.client, batch) == everything


def test_each_folder_gets_a_batch_of_its_own_even_if_two_have_one_name(farm, page, batch, tmp_path):
    for place, name in [
        (f"{batch} A",) * 2,
        (f"{batch} B",) * 2,
        (f"old/{batch} A", f"{batch} A (2)"),
    ]:
        drop(page, write_files(tmp_path / place, {"a.pdf": fresh_pdf(), "b.pdf": fresh_pdf()}))
        expect(page.get_by_label("Batch")).to_have_value(name)
        button(page, "Convert 2 files").click()
        expect(summary(page)).to_have_text("2 accepted")
        assert len(names_in(farm.client, name)) == 2


def test_a_choice_of_pages_shows_as_one_and_holds_for_one_sending(page):
    choose(page, "first.pdf", fresh_pdf(5))
    page.get_by_label("Pages", exact=True).fill("1-2")
    button(page, "Convert 1 file").click()
    expect(page.locator(".title .badge")).to_have_text(["Succeeded", "2 of 5 pages"])
    link(page, "View result").click()
    expect(page.locator(".toolbar .pager")).to_contain_text("of 5")
    expect(page.locator(".title .badge")).to_have_text("2 of 5 pages")

    link(page, "Convert").click()
    choose(page, "second.pdf", fresh_pdf(3))
    button(page, "Convert 1 file").click()

    expect(figure(page, "Pages done")).to_have_text("3of 3")
    link(page, "Jobs").click()
    expect(page.locator("tbody tr")).to_contain_text(["3 of 3", "2 of 2 chosen, of 5"])


def test_a_refusal_stays_with_its_own_file_batch_and_path(farm, page, batch, tmp_path):
    folder = write_files(tmp_path / batch, {"x/locked.pdf": locked_pdf(), "open.pdf": fresh_pdf()})
    drop(page, folder)
    button(page, "Convert 2 files").click()
    expect(summary(page)).to_have_text("1 accepted, 1 not")

    choose(page, "next.pdf", fresh_pdf())
    page.get_by_label("Batch").fill(f"{batch} B")
    button(page, "Convert 1 file").click()
    expect(rows(page).filter(has_text="next.pdf")).to_contain_text("Accepted")
    open_batch(page, f"{batch} B")
    expect(page.locator(".title .badge")).to_have_text("Succeeded")
    open_batch(page, batch)
    expect(not_accepted(page)).to_have_text([f"{batch}/x/locked.pdf"])

    page.reload()
    expect(not_accepted(page)).to_have_count(1)
    drop(page, folder / "x/locked.pdf")
    button(page, "Convert 1 file").click()
    expect(page.get_by_label("PDF password")).to_be_focused()
    page.keyboard.type("sesame\n")

    expect(page.get_by_role("heading", name=f"{batch}/x/locked.pdf")).to_be_visible()
    link(page, batch).click()
    expect(page.locator(".title .badge")).to_have_text("Succeeded")
    assert names_in(farm.client, batch) == [f"{batch}/open.pdf", f"{batch}/x/locked.pdf"]


def test_another_file_of_the_same_name_erases_no_refusal(page, batch):
    for content, said in [(locked_pdf(), "1 not accepted"), (fresh_pdf(), "1 accepted, 1 not")]:
        choose(page, "invoice.pdf", content)
        page.get_by_label("Batch").fill(batch)
        button(page, "Convert 1 file").click()
        expect(summary(page)).to_have_text(said)

    link(page, "Watch the batch").click()

    expect(page.locator(".title .badge")).to_have_text("Incomplete")
    expect(not_accepted(page)).to_have_text(["invoice.pdf"])


@pytest.mark.parametrize(("width", "height"), [(1280, 820), (360, 700)])
def test_the_password_is_asked_for_in_sight_of_its_cause(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    choose(page, "locked.pdf", locked_pdf())
    choose(page, "empty.pdf", b"")

    button(page, "Convert 2 files").click()

    expect(page.get_by_label("PDF password")).to_be_focused()
    assert is_uncovered(page.get_by_label("PDF password"))
    assert is_uncovered(page.get_by_text("protected by a password"))


def test_two_tabs_keep_their_own_keys_and_files_and_say_whose(farm, window, batch):
    first = sign_in(window.new_page(), KEY, remember=True)
    second = window.new_page()
    second.goto("/")
    expect(second.locator("#owner")).to_have_text("ann")
    button(second, "Switch key").click()
    give_key(second, OTHER_KEY, remember=True)
    first.reload()

    for tab, name, owner in [(first, "anns.pdf", "ann"), (second, "others.pdf", "Key …6789")]:
        expect(tab.locator("#owner")).to_have_text(owner)
        choose(tab, name, fresh_pdf())
        tab.get_by_label("Batch").fill(batch)
        button(tab, "Convert 1 file").click()
        expect(tab.get_by_role("heading", name=name)).to_be_visible()

    with Client(farm.url, OTHER_KEY) as other:
        assert [names_in(x, batch) for x in (farm.client, other)] == [["anns.pdf"], ["others.pdf"]]
    button(second, "Forget key").click()
    expect(second.get_by_label("API key")).to_be_visible()
    first.reload()
    expect(first.get_by_role("heading", name="anns.pdf")).to_be_visible()


def test_the_next_key_sees_nothing_of_a_revoked_ones_files(page):
    choose(page, "private.pdf", locked_pdf())
    button(page, "Convert 1 file").click()
    expect(summary(page)).to_have_text("1 not accepted")
    page.get_by_label("Batch").fill("private matter")
    page.evaluate("() => sessionStorage.setItem('pagefarm.key', 'a key that is known no longer')")
    page.reload()

    give_key(page, OTHER_KEY)

    expect(page.get_by_role("main")).not_to_contain_text("private.pdf")
    expect(page.get_by_label("Batch")).to_have_value("")
