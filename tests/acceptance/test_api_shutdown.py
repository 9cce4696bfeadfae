"""SIGTERM to an API replica that holds requests, as in a rolling deploy."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from pagefarm import Client
from tests.support.api_calls import Caller, answer, fresh_pdf, mineru_refusal, refusal
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


def sent(farm, method, path, body=None, headers=None):
    connection = http.client.HTTPConnection(urlsplit(farm.url).netloc, timeout=60)
    connection.request(method, path, body, headers or {})
    return connection


def client_ports(api, port):
    """Not their number, since an idle connection may close at any moment."""
    sockets = api.tree()[0].net_connections("tcp")
    return {s.raddr.port for s in sockets if s.laddr.port == port and s.raddr}


def test_held_requests_get_an_answer_or_a_503_and_the_client_sees_nothing(make_farm):
    farm, pdf = make_farm(deadline_scale=10), numbered_pdf(1, "Held")
    farm.script.set(1, "gate")
    farm.start_worker(wait=False)
    api = farm.start_api()
    job = answer(Caller(farm.url).submit(fresh_pdf()))["id"]

    def file_parse(path, content):
        with Caller(farm.url) as caller:
            return caller.post(path, files={"files": ("held.pdf", content)})

    with Client(farm.url) as client, ThreadPoolExecutor(3) as pool:
        held = sent(farm, "GET", f"/v1/jobs/{job}?wait=600")
        json_type = {"Content-Type": "application/json", "Content-Length": "99"}
        half_sent = sent(farm, "POST", "/v1/jobs", b"{", json_type)
        before = client_ports(api, farm.port)
        waiting = pool.submit(client.wait, job, timeout=200)
        eventually(lambda: client_ports(api, farm.port) - before)
        older = pool.submit(file_parse, "/file_parse", pdf)
        newer = pool.submit(file_parse, "/v1/file_parse", fresh_pdf())
        eventually(lambda: sum(key.startswith("mineru/jobs/") for key in farm.stored_keys()) == 2)

        api.stop()

        status, cut_off = held.getresponse(), half_sent.getresponse()
        assert (status.status, json.load(status)["finished_at"]) == (200, None)
        assert (cut_off.status, json.load(cut_off)["code"]) == (503, "api_stopping")
        assert refusal(older.result()) == mineru_refusal(newer.result()) == (503, "api_stopping")
        assert older.result().headers["Retry-After"] == cut_off.headers["Retry-After"] == "2"
        assert "Traceback" not in api.output

        farm.start_api()
        again = pool.submit(file_parse, "/file_parse", pdf)
        eventually(lambda: sum(key.startswith("mineru/jobs/") for key in farm.stored_keys()) == 3)
        farm.script.reset()

        assert waiting.result().state == "succeeded"
        assert answer(again.result())["results"]["held"]["md_content"] == calm_markdown(1, "Held")
    assert len([*farm.client.jobs()]) == 3
