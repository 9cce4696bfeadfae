"""Vision engines in a real farm and in `convert`, against a scripted server."""

import itertools
import json
import re
import threading
from pathlib import Path

import pytest

from tests.support.documents import scanned, text_pdf
from tests.support.farm import run_pagefarm
from tests.support.servers import eventually
from tests.support.vision_server import Say, VisionServer

pytestmark = pytest.mark.slow

KEY = "the-vision-servers-key"


def scan_in(folder, *pages):
    (folder / "scan.pdf").write_bytes(scanned(text_pdf(pages), dpi=150))
    return folder / "scan.pdf"


def convert(folder, output, server, engine="vlm", **variables):
    variables |= {"PAGEFARM_VLM_URL": server.url, "TMPDIR": str(folder)}
    flags = ["-o", output, "--engine", engine, "--slots", 1]
    return run_pagefarm("convert", "scan.pdf", *flags, cwd=folder, env=variables)


def test_a_dead_server_pauses_the_worker_and_the_job_goes_on_when_it_returns(make_farm, tmp_path):
    held = threading.Event()
    with VisionServer("First.", lambda _: held.wait() and "Later.", key=KEY) as server:
        url = server.url.replace("//", "//user:url-password@")
        farm = make_farm(engine="vlm", lease_seconds=30, env={"TMPDIR": str(tmp_path)})
        farm.start_api()
        farm.start_worker(queues="vlm,reduce", vlm_url=url, vlm_api_key=KEY)
        job = farm.client.submit(scan_in(tmp_path, *["Some words."] * 3), chunk_pages=1)
        eventually(lambda: len(server.requests) >= 2 and farm.client.status(job).pages.done == 1)
        server.die()

        def errors():
            (worker,) = farm.client.workers()
            notices = [worker.error, *farm.client.status(job).warnings]
            return [notice for notice in notices if notice and "refused" in notice.message]

        eventually(lambda: len(errors()) == 2, what="the worker's and the job's error")
        assert all(server.url in notice.message for notice in errors())
        held.set()
        server.start()
        result = farm.client.result(job)

    assert sorted(result.markdown.split()) == ["First.", "Later.", "Later."]
    assert result.manifest.state == "succeeded"
    assert [chunk.attempts for chunk in result.manifest.chunks] == [1, 1, 1]
    assert result.manifest.versions["vlm.model"] == "test-model"
    written_to_redis = repr([path.read_bytes() for path in farm.redis.folder.rglob("*.aof")])
    assert "connection refused" in written_to_redis
    everything = farm.logs() + result.manifest.model_dump_json() + written_to_redis
    assert KEY not in everything
    assert "url-password" not in everything


def test_a_page_that_always_loops_is_read_by_lite_and_diff_tells_why(tmp_path):
    scan_in(tmp_path, "The barley was weighed at noon.")
    with VisionServer("The barley was sold at noon.") as server:
        assert convert(tmp_path, "good", server).returncode == 0
        server.script = [lambda _: Say(itertools.repeat(" barley"))]
        assert convert(tmp_path, "bad", server).returncode == 3

    assert "The barley was weighed at noon." in (tmp_path / "bad/scan.pdf/document.md").read_text()
    manifest = json.loads((tmp_path / "bad/scan.pdf/manifest.json").read_text())
    (page,) = manifest["pages"]
    assert (page["engine"], page["degraded"], page["model"]) == ("lite", True, "test-model")
    assert manifest["warnings"][0]["code"] == "vision_loop"
    compared = run_pagefarm("diff", "good/scan.pdf", "bad/scan.pdf", cwd=tmp_path)
    assert compared.returncode == 1
    assert re.search(r'page 1: .*engine "vlm" -> "lite".*"stop" -> "loop"', compared.stdout)


def test_the_plug_in_of_the_docs_works(tmp_path):
    docs = (Path(__file__).parents[2] / "docs" / "how-to" / "plugin.md").read_text()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", docs, re.DOTALL):
        (tmp_path / name).write_text(code)
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(
        "[pagefarm.engines]\nacme = acme_spec:SPEC\n"
    )
    scan_in(tmp_path, "Some words.")
    with VisionServer("From the plug-in.") as server:
        done = convert(tmp_path, "out", server, "acme", PYTHONPATH=str(tmp_path))

    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/scan.pdf/document.md").read_text().strip() == "From the plug-in."
    assert server.requests[0].prompt == "Convert this page to Markdown."


def test_convert_gives_up_on_a_dead_server_with_the_cause(tmp_path):
    scan_in(tmp_path, "Some words.")
    with VisionServer() as server:
        server.script = [lambda _: server.die() or "Lost."]
        done = convert(tmp_path, "out", server)

    assert done.returncode == 1
    assert f"{server.url} can't be reached: connection refused" in " ".join(done.stderr.split())
