"""Whatever holds work up is named wherever one looks, and work goes on when it is lifted."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.farm import unusable
from tests.support.s3_relay import S3Relay
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import HOST, eventually

pytestmark = pytest.mark.slow

PAGES = 4
SOON = 30


@pytest.fixture(scope="module")
def shared(make_module_farm, s3):
    """The worker reaches the store through a second relay, so that it alone can be cut off."""
    relay = S3Relay(s3)
    farm = make_module_farm(lease_seconds=3, env=relay.env)
    farm.relay, farm.worker_relay = relay, S3Relay(relay)
    farm.api_scratch, farm.worker_scratch = farm.folder / "api-tmp", farm.folder / "worker-tmp"
    farm.api_scratch.mkdir()
    farm.worker_scratch.mkdir()
    farm.start_api(env={"TMPDIR": str(farm.api_scratch)})
    farm.start_worker("first", env=farm.worker_relay.env | {"TMPDIR": str(farm.worker_scratch)})
    yield farm
    farm.worker_relay.close()
    relay.close()


@pytest.fixture
def farm(shared):
    shared.script.reset()
    eventually(lambda: shared.http.get("/readyz").is_success and slot(shared).state == "idle")
    return shared


def slot(farm):
    return next(worker for worker in farm.client.workers() if worker.name == "first").slots[0]


def submit_held(farm, **options):
    farm.script.set(1, "gate")
    job = farm.client.submit(numbered_pdf(PAGES), force=True, **options)
    eventually(lambda: farm.script.reads(1))
    return job


def warnings_of(farm, job):
    return [warning.code for warning in farm.client.status(job).warnings]


def assert_calm(farm, job):
    assert farm.markdown(job) == calm_markdown(PAGES)
    assert not warnings_of(farm, job)
    assert {chunk.attempts for chunk in farm.client.result(job).manifest.chunks} == {1}


def places_that_name(farm, job, code):
    faults = farm.http.get("/v1/workers").json().get("faults", [])
    places = {
        "job": code in warnings_of(farm, job),
        "readyz": farm.http.get("/readyz").json().get("code") == code,
        "fleet": code in [fault["code"] for fault in faults],
        "metric": f'pagefarm_fault{{code="{code}"}} 1.0' in farm.http.get("/metrics").text,
    }
    return {place for place, names in places.items() if names}


FAULTS = {
    "redis full": ("redis_full", lambda farm: farm.redis.full()),
    "redis read-only": ("redis_read_only", lambda farm: farm.redis.read_only()),
    "store full": ("store_full", lambda farm: farm.relay.rule("full", "PUT ")),
    "store nearly full": ("store_full", lambda farm: farm.relay.rule("full", r"PUT .*\.zip")),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_farm_is_named_everywhere_and_heals(farm, fault):
    code, cause = FAULTS[fault]
    job = submit_held(farm)
    with cause(farm):
        farm.script.clear(1)
        eventually(lambda: len(places_that_name(farm, job, code)) == 4, SOON)
        checks = json.loads(farm.cli("doctor", "--json").stdout)["checks"]
        assert code in [check["code"] for check in checks if check["status"] == "fault"]
        assert code in farm.cli("fleet").stdout
        assert job.id in [listed.id for listed in farm.client.jobs()]

    assert_calm(farm, job)
    eventually(lambda: not places_that_name(farm, job, code))
    assert farm.script.pages_read() == [1, 2, 3, 4]


def test_a_full_output_bucket_is_named_by_its_job_alone(farm):
    with farm.relay.rule("full", "PUT .*/full-output/"):
        job = farm.client.submit(numbered_pdf(PAGES), output=f"{farm.prefix}/full-output")
        eventually(lambda: places_that_name(farm, job, "store_full") == {"job"}, SOON)

    assert farm.markdown(job) == calm_markdown(PAGES)


@pytest.fixture(scope="module")
def healthy_worker(shared):
    """Frozen until it is wanted, so that the other worker gets the chunk."""
    worker = shared.start_worker("healthy")
    worker.freeze()
    yield worker
    worker.kill()


SICKNESSES = {
    "store_refused": lambda farm: farm.worker_relay.rule("deny", ""),
    "disk_error": lambda farm: unusable(farm.worker_scratch),
}


@pytest.mark.parametrize("code", SICKNESSES)
def test_a_sick_worker_hands_its_chunk_back_and_rests_until_it_is_well(farm, healthy_worker, code):
    with SICKNESSES[code](farm):
        eventually(lambda: len(farm.client.workers()) == 1)
        job = farm.client.submit(numbered_pdf(PAGES), force=True)
        healthy_worker.resume()
        try:
            eventually(lambda: slot(farm).state == "paused", SOON)
            assert slot(farm).error.code == code
            assert_calm(farm, job)
            taken = farm.processes[1].output.count("task_started")
            assert_calm(farm, farm.client.submit(numbered_pdf(PAGES), force=True))
            assert farm.processes[1].output.count("task_started") == taken
        finally:
            healthy_worker.freeze()

    eventually(lambda: slot(farm).state == "idle")


def test_a_worker_with_a_wrong_key_takes_nothing(farm):
    worker = farm.start_worker("wrong", wait=False, env={"AWS_SECRET_ACCESS_KEY": "wrong"})

    errors = eventually(lambda: [w.error for w in farm.client.workers() if w.error], 60)

    assert errors[0].code == "store_refused"
    assert worker.stop() == 0


@pytest.mark.parametrize("what", ["chunk", "upload", "object"])
def test_a_download_that_trickles_is_named_and_ends_with_a_cancel(farm, what):
    document = numbered_pdf(PAGES)
    if what == "object":
        farm.s3.put(f"{farm.prefix}/source-object.pdf", document)
        document = f"{farm.prefix}/source-object.pdf"
    with farm.relay.rule("trickle", "GET .*/chunks/" if what == "chunk" else "GET .*/source-"):
        job = farm.client.submit(document, force=True)
        eventually(lambda: "download_stalled" in warnings_of(farm, job), SOON)
        abandoned = farm.logs().count("attempt_abandoned")
        farm.client.cancel(job)
        eventually(lambda: farm.logs().count("attempt_abandoned") > abandoned, SOON)

    assert farm.markdown(farm.client.retry(job)) == calm_markdown(PAGES)


def test_an_upload_that_stops_gets_an_answer_and_leaves_no_file(farm):
    with socket.create_connection((HOST, farm.port), SOON) as connection:
        connection.sendall(
            f"POST /v1/jobs HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: 99999\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
            '--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n%PDF-1.7'.encode()
        )
        answer = connection.makefile().read()

    assert answer.startswith("HTTP/1.1 408")
    assert "upload_stalled" in answer
    assert not [*farm.api_scratch.glob("*/files/upload")]


def test_a_full_store_can_be_freed(farm):
    job = farm.finish(farm.client.submit(numbered_pdf(1), force=True))

    with farm.relay.rule("full", "PUT "):
        assert farm.http.delete(f"/v1/jobs/{job.id}").status_code == 204

    assert not [key for key in farm.stored_keys() if job.id in key]
    assert farm.http.get(f"/v1/jobs/{job.id}").status_code == 404


def test_an_api_without_scratch_space_says_so_and_heals(farm):
    with unusable(farm.api_scratch):
        reply = farm.http.post("/v1/jobs", files={"file": numbered_pdf(PAGES)})
        assert (reply.status_code, reply.json()["code"]) == (503, "disk_error")
        assert "TMPDIR" in reply.json()["remedy"]
        eventually(lambda: farm.http.get("/readyz").json().get("code") == "disk_error")
        farm.s3.put(f"{farm.prefix}/waits.pdf", numbered_pdf(PAGES))
        job = farm.client.submit(f"{farm.prefix}/waits.pdf", force=True)
        assert warnings_of(farm, job) == ["disk_error"]

    assert_calm(farm, job)


@pytest.mark.parametrize("route", ["/v1/jobs", "/v1/tasks"])
def test_a_disk_that_fails_in_the_middle_of_a_request_is_named(farm, route):
    files = {"file" if route == "/v1/jobs" else "files": ("a.pdf", numbered_pdf(PAGES))}
    with ThreadPoolExecutor() as pool, farm.relay.rule("hold", "PUT .*/open/") as held:
        posting = pool.submit(farm.http.post, route, files=files)
        eventually(lambda: held.hits)
        with unusable(farm.api_scratch):
            held.lifted.set()
            reply = posting.result()

    error = reply.json() if route == "/v1/jobs" else reply.json()["error"]
    assert (reply.status_code, error["code"]) == (503, "disk_error")
