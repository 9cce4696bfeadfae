"""No work twice, limits, listings and waiting, on a real farm."""

import socket
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.support.api_calls import Caller, answer, fresh_pdf, refusal
from tests.support.odd_documents import assembled, photograph, saved, sheet_objects, stream
from tests.support.servers import HOST, eventually

pytestmark = pytest.mark.slow

LIMITS = {"max_bytes": 500_000, "max_pages": 5, "max_pixels": 10_000, "max_backlog": 4}


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(server_keys="ann,bob,lister", admin_keys="root", **LIMITS)
    farm.worker = farm.start_worker(wait=False)
    farm.start_api(allowed_prefixes=f"*:{farm.prefix}")
    farm.await_worker(farm.worker)
    return farm


@pytest.fixture
def ann(farm):
    farm.script.reset()
    with Caller(farm.url, "ann") as caller:
        yield caller
    farm.script.reset()


def test_a_repeat_of_an_idempotency_key_returns_its_job_to_that_key_alone(farm, ann):
    pdf = fresh_pdf()

    first, again = (ann.convert(pdf, idempotency_key="same", force=True) for _ in range(2))

    assert again == first
    assert farm.script.pages_read() == [1]
    assert Caller(farm.url, "bob").convert(pdf, idempotency_key="same")["id"] != first["id"]


def test_an_idempotency_key_with_other_content_or_options_is_a_conflict(ann):
    pdf = fresh_pdf(2)
    ann.convert(pdf, idempotency_key="taken")

    for content, options in ((fresh_pdf(2), {}), (pdf, {"pages": "1"})):
        response = ann.submit(content, idempotency_key="taken", **options)
        assert refusal(response) == (409, "idempotency_conflict")


def test_of_requests_that_race_with_one_key_one_content_wins_and_is_read_once(farm, ann):
    contents = [fresh_pdf(), fresh_pdf()] * 4

    with ThreadPoolExecutor(8) as pool:
        responses = [*pool.map(lambda pdf: ann.submit(pdf, idempotency_key="race"), contents)]

    statuses = [response.status_code for response in responses]
    assert statuses in ([202, 409] * 4, [409, 202] * 4)
    job = ann.ended(responses[statuses.index(202)])
    assert farm.script.pages_read() == [1]
    assert len([key for key in farm.stored_keys() if f"{job['id']}/source" in key]) == 1


def test_the_same_bytes_reuse_a_result_that_outlives_the_first_job(farm, ann):
    pdf = fresh_pdf(3)
    first = ann.convert(pdf)
    markdown = farm.markdown(first["id"])

    second = ann.convert(pdf, filename="renamed.pdf", priority="high", batch="later")
    ann.delete(f"/v1/jobs/{first['id']}").raise_for_status()

    assert (second["state"], second["reused_from"]) == ("succeeded", first["id"])
    assert farm.script.pages_read() == [1, 2, 3]
    assert farm.markdown(second["id"]) == markdown
    manifest = answer(ann.get(f"/v1/jobs/{second['id']}/files/manifest.json"))
    assert manifest["source"]["name"] == "renamed.pdf"


@pytest.mark.parametrize(
    ("key", "options"), [("ann", {"force": True}), ("bob", {}), ("ann", {"page_markers": True})]
)
def test_force_another_key_or_other_options_read_the_document_again(farm, ann, key, options):
    pdf = fresh_pdf()
    ann.convert(pdf)

    again = Caller(farm.url, key).convert(pdf, **options)

    assert (again["state"], again["reused_from"]) == ("succeeded", None)
    assert farm.script.pages_read() == [1, 1]


def test_a_partial_result_is_not_reused(farm, ann):
    pdf = fresh_pdf()
    farm.script.set(1, "raise")
    assert ann.convert(pdf, ocr="always")["state"] == "partial"
    farm.script.clear(1)

    again = ann.convert(pdf, ocr="always")

    assert (again["state"], again["reused_from"]) == ("succeeded", None)


def test_a_result_of_another_engine_version_is_not_reused(farm, ann):
    pdf = fresh_pdf()
    ann.convert(pdf)
    farm.worker.stop()
    farm.script.set("version", "2")
    farm.worker = farm.start_worker()

    renewed, again = ann.convert(pdf), ann.convert(pdf)

    assert (renewed["reused_from"], again["reused_from"]) == (None, renewed["id"])
    assert farm.script.pages_read() == [1, 1]


def test_past_a_limit_the_answer_names_it_and_nothing_is_stored(farm, ann, s3):
    s3.put(f"{farm.prefix}/large.pdf", bytes(500_001))
    before = set(farm.stored_keys())

    for response, expected, setting in [
        (ann.submit(bytes(500_001)), (413, "too_large"), "MAX_BYTES"),
        (ann.submit(bytes(20_000_000)), (413, "too_large"), "MAX_BYTES"),
        (
            ann.post("/v1/jobs", json={"source": f"{farm.prefix}/large.pdf"}),
            (413, "too_large"),
            "MAX_BYTES",
        ),
        (ann.submit(fresh_pdf(6)), (422, "too_many_pages"), "MAX_PAGES"),
        (ann.submit(saved(photograph((101, 100)), "PNG")), (422, "too_many_pixels"), "MAX_PIXELS"),
    ]:
        assert refusal(response) == expected
        assert f"PAGEFARM_{setting}" in response.json()["remedy"]
    assert set(farm.stored_keys()) <= before


def test_an_upload_that_announces_too_many_bytes_is_refused_before_it_sends_them(farm):
    with socket.create_connection((HOST, farm.port), timeout=60) as connection:
        connection.sendall(
            b"POST /v1/jobs HTTP/1.1\r\nHost: farm\r\nAuthorization: Bearer ann\r\n"
            b"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 9000000000\r\n\r\n"
        )

        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_full_backlog_refuses_new_jobs_of_that_key_but_not_repeats(farm, ann):
    farm.script.set(1, "gate")
    pdf = fresh_pdf()
    held = [ann.submit(pdf, idempotency_key=f"held-{number}") for number in range(4)]

    refused = ann.submit(fresh_pdf())

    assert refusal(refused) == (429, "backlog_full")
    assert int(refused.headers["Retry-After"]) > 0
    assert answer(ann.submit(pdf, idempotency_key="held-0"))["id"] == held[0].json()["id"]
    assert Caller(farm.url, "bob").submit(fresh_pdf()).status_code == 202
    farm.script.clear(1)
    assert {ann.ended(job)["state"] for job in held} == {"succeeded"}
    assert ann.convert(fresh_pdf())["state"] == "succeeded"


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"engine": "mineru"}, "engine_not_offered"),
        ({"engine": "abacus"}, "unknown_engine"),
        ({"tier": "basic"}, "invalid_options"),
        ({"pages": "5-1"}, "invalid_options"),
        ({"chunk_pages": "0"}, "invalid_options"),
        ({"batch": "a/b"}, "invalid_options"),
        ({"colour": "red"}, "invalid_options"),
    ],
)
def test_a_wrong_option_is_refused_with_a_remedy(ann, options, code):
    response = ann.submit(fresh_pdf(), **options)

    assert refusal(response) == (422, code)
    assert response.json()["remedy"]


def test_a_request_without_one_whole_document_is_refused(ann):
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    cut = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%PDF'

    for request in (
        {},
        {"files": {"other": b"x"}},
        {"files": [("file", b"x"), ("file", b"y")]},
        {"content": cut, "headers": form},
        {"content": b"noise", "headers": form},
        {"content": b"{", "headers": {"Content-Type": "application/json"}},
        {"json": []},
    ):
        assert refusal(ann.post("/v1/jobs", **request)) == (422, "invalid_request"), request
    assert refusal(ann.submit(b"words")) == (422, "unsupported_type")


def test_listings_filter_by_state_and_batch_and_a_cursor_is_not_moved_by_new_jobs(farm):
    lister = Caller(farm.url, "lister")
    good = [lister.convert(fresh_pdf(), batch=batch)["id"] for batch in ("a:1", "b", "a:1", "a:1")]
    farm.script.set(1, "gate")
    stopped = answer(lister.submit(fresh_pdf(), batch="a:1"))["id"]
    answer(lister.post(f"/v1/jobs/{stopped}/cancel"))
    farm.script.clear(1)

    first = answer(lister.get("/v1/jobs?limit=3"))
    newer = lister.convert(fresh_pdf())["id"]
    rest = answer(lister.get("/v1/jobs", params={"limit": 2, "cursor": first["next"]}))

    assert [job["id"] for job in first["jobs"] + rest["jobs"]] == [stopped, *reversed(good)]
    assert rest["next"] is None
    assert lister.job_ids(state="succeeded") == [newer, *reversed(good)]
    assert lister.job_ids(batch="a:1") == [stopped, good[3], good[2], good[0]]
    assert lister.job_ids(batch="a:1", state="cancelled") == [stopped]
    for query in ("state=done", "limit=0", "cursor=somewhere"):
        assert refusal(lister.get(f"/v1/jobs?{query}")) == (422, "invalid_request")


def test_wait_holds_until_the_job_ends_or_its_time_is_up(farm, ann):
    farm.script.set(1, "gate")
    accepted = ann.submit(fresh_pdf())
    link = accepted.headers["Location"]
    eventually(farm.script.reads)

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ann.ended, accepted)
        assert answer(ann.get(link, params={"wait": 0.3}))["state"] == "running"
        assert refusal(ann.get(f"{link}/files/document.md")) == (409, "no_result")
        assert refusal(ann.post(f"{link}/retry")) == (409, "nothing_to_retry")
        assert not waiting.done()
        farm.script.clear(1)

    assert waiting.result()["state"] == "succeeded"
    assert refusal(ann.post(f"{link}/cancel")) == (409, "job_ended")
    assert refusal(ann.get(link, params={"wait": "nan"})) == (422, "invalid_request")


def test_an_idempotency_key_holds_after_redis_is_wiped(farm, ann):
    pdf = fresh_pdf()
    first = ann.convert(pdf, idempotency_key="lasting", force=True)

    farm.redis.client.flushall()

    assert ann.convert(pdf, idempotency_key="lasting", force=True) == first
    conflict = ann.submit(fresh_pdf(), idempotency_key="lasting")
    assert refusal(conflict) == (409, "idempotency_conflict")
    assert farm.script.pages_read() == [1]


@pytest.mark.parametrize("way", ["jobs", "uploads"])
def test_a_500_mb_upload_adds_under_100_mb_to_the_apis_memory(make_farm, tmp_path, way):
    large = tmp_path / "large.pdf"
    large.write_bytes(assembled(sheet_objects(1) | {4: stream(bytes(500_000_000))}))
    farm = make_farm(lease_seconds=30)
    api, caller = farm.start_api(), Caller(farm.url)

    def send(path):
        with path.open("rb") as file:
            if way == "jobs":
                return answer(caller.submit(file))["id"]
            upload = answer(caller.announce(b"", bytes=path.stat().st_size))
            caller.put(upload["upload_url"], content=file).raise_for_status()
        file_id = answer(caller.post(f"/v1/uploads/{upload['id']}/complete"))["file"]["id"]
        return caller.job_ids(batch=answer(caller.start_parse(file_id))["job_id"])[0]

    def split(path):
        job_id = send(path)
        eventually(lambda: farm.client.status(job_id).pages.total, 200)

    def memory():
        return sum(process.memory_info().rss for process in processes)

    (tmp_path / "small.pdf").write_bytes(fresh_pdf())
    split(tmp_path / "small.pdf")
    processes = api.tree()
    before = peak = memory()
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(split, large)
        while not wait([sending], 0.01).done:
            peak = max(peak, memory())

    sending.result()
    print(f"{way}: the API and its children grew by {(peak - before) / 1e6:.0f} MB")
    assert peak - before < 100e6
