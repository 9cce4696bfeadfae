"""Documents at `http(s)` URLs, from a server on loopback."""

import asyncio
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import pagefarm
from pagefarm_api.intake.urls import fetch_upload
from pagefarm_api.webhooks.receivers import Receivers
from pagefarm_core.model.urls import lies_under, shown_url
from pagefarm_core.settings import Settings
from pagefarm_core.steps.web_download import download_url
from tests.support.documents import text_pdf
from tests.support.farm import run_pagefarm
from tests.support.servers import HOST

TEXT = "The ferry leaves the quay at seven."
PDF = text_pdf([TEXT])
SIGNED = "?X-Amz-Signature=hunter2"
ANSWERS = {
    "/open/a%20b.pdf": (200, {}),
    "/open/2401.00001": (200, {"content-type": "application/pdf"}),
    "/open/get": (200, {"content-disposition": 'attachment; filename="../../ferry.pdf"'}),
    "/open/moved.pdf": (302, {"location": "a%20b.pdf"}),
    "/open/away.pdf": (302, {"location": "/closed/a.pdf" + SIGNED}),
    "/open/loop.pdf": (302, {"location": "loop.pdf"}),
    "/open/file.pdf": (302, {"location": "file:///a.pdf"}),
    "/open/stalls.pdf": (200, {}),
    "/closed/a.pdf": (200, {}),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(path := self.path.partition("?")[0])
        status, headers = ANSWERS.get(path, (404, {}))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(PDF)
        if "stalls" in path:
            self.rfile.read(1)  # It returns when the client gives up.

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.paths, server.url = [], f"http://{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://files.example/in/a.pdf?x=1", True),
        ("https://FILES.example:443/in/deep/a.pdf", True),
        ("https://files.example/inner/a.pdf", False),
        ("https://files.example/in/%2e%2e/a.pdf", False),
        ("https://files.example/in/..%5ca.pdf", False),
        ("https://files.example.test/in/a.pdf", False),
        ("https://files.example:8443/in/a.pdf", False),
        ("http://files.example/in/a.pdf", False),
    ],
)
def test_a_url_lies_under_a_prefix_only_on_its_server_and_below_its_path(url, is_allowed):
    assert lies_under(url, ["https://files.example/in"]) == is_allowed


def test_what_is_shown_of_a_url_has_no_secret():
    assert shown_url("https://ann:a@b@files.example/a.pdf?sig=1#2") == "https://files.example/a.pdf"


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("a%20b.pdf", "a b.pdf"),
        ("2401.00001", "2401.00001.pdf"),
        ("get", "ferry.pdf"),
        ("moved.pdf", "moved.pdf"),
    ],
)
def test_a_download_is_named_as_a_browser_would(site, tmp_path, caplog, path, name):
    async def in_a_notebook():
        return download_url(f"{site.url}/open/{path}{SIGNED}", tmp_path / "a", Settings())

    caplog.set_level(logging.DEBUG)
    assert asyncio.run(in_a_notebook()) == name
    assert (tmp_path / "a").read_bytes() == PDF and "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("path", "limits", "cause"),
    [
        ("lost.pdf", {}, "answered 404"),
        ("loop.pdf", {}, "redirects more than"),
        ("file.pdf", {}, "not valid"),
        ("stalls.pdf", {"url_seconds": 0.3}, "within 0.3 s"),
        ("get", {"max_bytes": 100}, "larger than the limit"),
    ],
)
def test_a_download_that_fails_says_why_without_its_query(site, tmp_path, path, limits, cause):
    with pytest.raises(pagefarm.PagefarmError, match=cause) as raised:
        download_url(f"{site.url}/open/{path}{SIGNED}", tmp_path / "a", Settings(**limits))
    assert "hunter2" not in str(raised.value)


@pytest.mark.slow
def test_convert_takes_urls_and_goes_on_after_one_that_fails(site, tmp_path):
    urls = [f"{site.url}/open/{path}{SIGNED}" for path in ("lost.pdf", "get")]
    run = run_pagefarm("convert", *urls, "--engine", "lite", cwd=tmp_path)
    assert run.returncode == 1 and "answered 404" in run.stdout + run.stderr
    assert "hunter2" not in run.stdout + run.stderr
    assert (tmp_path / "out/ferry.pdf/document.md").read_text().strip() == TEXT
    assert pagefarm.convert(urls[1], engine="lite").manifest.source.name == "ferry.pdf"


@pytest.mark.slow
def test_a_farm_fetches_only_what_it_is_allowed_to_and_keeps_no_query(site, make_farm):
    farm = make_farm(engine="lite", allowed_urls=f"{site.url}/open", webhook_private_hosts=HOST)
    farm.start_api()
    farm.start_worker(queues="text,reduce")
    site.paths.clear()

    for path in ("closed/a.pdf", "open/away.pdf", "open/%2e%2e/closed/a.pdf"):
        with pytest.raises(pagefarm.PagefarmError) as raised:
            farm.client.submit(f"{site.url}/{path}{SIGNED}")
        assert raised.value.code == "url_not_allowed" and "hunter2" not in str(raised.value)
    assert site.paths == ["/open/away.pdf"]

    job = farm.finish(farm.cli("submit", f"{site.url}/open/moved.pdf{SIGNED}").stdout.strip())
    result = farm.client.result(job)
    assert (job.name, result.markdown.strip()) == ("moved.pdf", TEXT)
    assert "hunter2" not in f"{job!r} {result.manifest!r} {farm.logs()}"


def test_an_allowed_url_with_a_private_address_is_refused(site, tmp_path):
    settings = Settings(allowed_urls=site.url)
    with pytest.raises(pagefarm.PagefarmError, match="private address"):
        fetch_upload(f"{site.url}/open/get", tmp_path / "a", settings, Receivers(settings))
