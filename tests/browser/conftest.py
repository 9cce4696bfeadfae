"""One Chromium and one farm, with keys and an S3 store, for all the console's tests."""

import secrets

import pytest
from playwright.sync_api import expect

from pagefarm import Client
from tests.browser.console import KEY, OTHER_KEY, sign_in
from tests.support.browser import chromium
from tests.support.farm import Farm

PATIENCE = 120_000  # milliseconds; it only ends a test that would hang
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def farm(browser, tmp_path_factory, s3):
    """Its one worker does no OCR. Neither key is an admin's."""
    farm = Farm(
        tmp_path_factory.mktemp("farm"),
        s3,
        server_keys=f"{KEY},{OTHER_KEY}",
        other_engines="lite,spare",
        key_owners=f"ann:{KEY}",
        lease_seconds=20,
        max_bytes=5_000_000,
    )
    farm.client = Client(farm.url, KEY, retry_seconds=60)
    try:
        farm.start_worker("typist", queues="scripted,spare,text,office,reduce", wait=False)
        farm.env["PAGEFARM_ALLOWED_PREFIXES"] = f"*:{farm.prefix}"
        farm.api = farm.start_api()
        yield farm
    finally:
        farm.close()
        print(farm.logs()[-20_000:])


@pytest.fixture
def window(browser, farm):
    """Its tabs must run without faults and ask only the farm, with no key in any address."""
    context = browser.new_context(
        base_url=farm.url,
        reduced_motion="reduce",
        permissions=["clipboard-read", "clipboard-write"],
    )
    context.set_default_timeout(PATIENCE)
    faults, urls = [], []
    context.on("weberror", lambda event: faults.append(event.error))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    context.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
    yield context
    context.close()
    farm.script.reset()
    assert not faults
    assert all(url.startswith(farm.url) and KEY not in url for url in urls)


@pytest.fixture
def visitor(window):
    return window.new_page()


@pytest.fixture
def page(visitor):
    return sign_in(visitor)


@pytest.fixture
def batch():
    """A name that no other test has."""
    return f"night {secrets.token_hex(3)}"
