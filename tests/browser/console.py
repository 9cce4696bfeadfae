"""What a person does in the console."""

import zipfile
from urllib.parse import quote

from playwright.sync_api import expect

KEY, OTHER_KEY = "console-key-0123456789", "another-key-0123456789"


def sign_in(page, key=KEY, remember=False):
    page.goto("/")
    return give_key(page, key, remember)


def give_key(page, key, remember=False):
    page.get_by_label("Remember it").set_checked(remember)
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Convert documents")).to_be_visible()
    return page


def choose(page, name, content):
    file = {"name": name, "mimeType": "application/pdf", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def drop(page, *paths):
    """Files and folders from the disk, through the browser's own drag and drop."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 300, "data": data})


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def summary(page):
    return page.locator(".upload-list").get_by_role("status")


def rows(page):
    return page.get_by_role("list", name="Files").get_by_role("listitem")


def result(page):
    return page.get_by_label("Result", exact=True)


def figure(page, label):
    return page.locator(".figures > div").filter(has_text=label).get_by_role("definition")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def open_batch(page, name, view=""):
    page.goto(f"/#/batches/{quote(name, safe='')}{view}")


def downloaded_zip(page, label):
    with page.expect_download() as download:
        button(page, label).click()
    return zipfile.ZipFile(download.value.path())


def copied(page, clicked):
    clicked.click()
    expect(button(page, "Copied").first).to_be_attached()
    text = page.evaluate("() => (navigator.clipboard ?? realClipboard).readText()")
    expect(button(page, "Copied")).to_have_count(0)
    return text


def is_uncovered(element):
    """Whether a click on its middle would reach it, with no scrolling first."""
    return element.evaluate("""(element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def expect_loaded(image):
    expect(image).to_have_js_property("complete", True)
    expect(image).not_to_have_js_property("naturalWidth", 0)


def fits_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    fits = page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
    page.set_viewport_size(size)
    return fits
