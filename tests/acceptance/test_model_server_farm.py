"""A real farm whose `lite` worker has a model server, on the CPU or on a card."""

import psutil
import pytest

from tests.support.documents import image_pdf
from tests.support.fast_models import with_fast_models
from tests.support.lite_pages import HARBOUR, Sheet
from tests.support.model_server import DEVICES, needs_torch, server_processes
from tests.support.servers import eventually

pytestmark = needs_torch


def sentence(page):
    return f"The harvest of field {page} filled {7 * page} baskets."


def scan(pages):
    sheets = [Sheet(300, 300).text(30, 150, sentence(page)) for page in range(1, pages + 1)]
    return image_pdf([sheet.picture() for sheet in sheets])


@pytest.fixture(scope="module", params=DEVICES)
def farm(request, make_module_farm, tmp_path_factory):
    farm = make_module_farm(engine="lite", lease_seconds=20)
    farm.start_api()
    farm.device = "cuda:0" if request.param == "cuda" else "cpu"
    settings = {"lite_backend": "torch", "device": request.param, "vram_gb": 12}
    settings["lite_model_dir"] = with_fast_models(tmp_path_factory.mktemp("models"))
    farm.worker = farm.start_worker(slots=2, queues="lite,reduce", **settings)
    farm.server = lambda: server_processes(psutil.Process(farm.worker.popen.pid))
    return farm


def is_reading(farm):
    [worker] = farm.client.workers()
    return any(slot.state == "busy" for slot in worker.slots)


def test_both_recognisers_read_a_scan_in_the_server(farm):
    """Only the careful one may give a letter beyond ASCII."""
    rows = [["Zürich", "1,204"], ["Malmö", "877"], ["Porto", "65"]]
    page = Sheet(400, 300).paragraph(40, 60, HARBOUR).table(40, 140, rows, ruled=True).picture()

    result = farm.client.result(farm.client.submit(image_pdf([page] * 2), chunk_pages=2))

    assert result.markdown.count(HARBOUR) == result.markdown.count("| Malmö | 877 |") == 2
    assert result.manifest.versions["lite.backend"].startswith("torch")
    assert (result.manifest.warnings, result.manifest.chunks[0].device) == ([], farm.device)


def test_a_server_killed_in_the_middle_of_a_job_costs_no_page_and_no_attempt(farm):
    pages = 40 if farm.device == "cpu" else 160
    [server] = farm.server()
    job = farm.client.submit(scan(pages), chunk_pages=2)
    eventually(lambda: farm.client.status(job).pages.done and is_reading(farm))

    server.kill()

    assert farm.markdown(job).split() == " ".join(map(sentence, range(1, pages + 1))).split()
    manifest = farm.client.result(job).manifest
    assert (manifest.state, manifest.warnings) == ("succeeded", [])
    assert {(x.attempts, x.device, x.batch_ratio) for x in manifest.chunks} == {(1, farm.device, 8)}
    assert manifest.versions["lite.backend"].startswith("torch")
    assert "model_server_replaced" in farm.worker.output
    [worker] = farm.client.workers()
    assert {(slot.device, slot.batch_ratio) for slot in worker.slots} == {(farm.device, 8)}


@pytest.mark.slow
def test_a_cancel_ends_only_a_slots_process(farm):
    [server] = farm.server()
    job = farm.client.submit(scan(300), chunk_pages=300)
    eventually(lambda: is_reading(farm))

    farm.client.cancel(job)

    eventually(lambda: "attempt_abandoned" in farm.worker.output)
    assert farm.markdown(farm.client.submit(scan(1))).strip() == sentence(1)
    assert farm.server() == [server]


def test_a_killed_worker_leaves_no_server(farm):
    [server] = farm.server()

    farm.worker.popen.kill()

    eventually(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
