"""`pagefarm ingest` and the rule of one job for each version, on a real farm and a real S3."""

import io
import time
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest

from tests.support.buckets import Drop, converts_every_kind_of_object, s3_event
from tests.support.script import numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

BACKLOG = 12


@pytest.fixture(scope="module")
def shared_farm(make_module_farm):
    farm = make_module_farm(
        admin_keys="admin", server_keys="user", max_backlog=BACKLOG, max_bytes="6MiB"
    )
    farm.start_api()
    farm.start_worker(slots=2)
    return farm


@pytest.fixture
def farm(shared_farm):
    yield shared_farm
    shared_farm.script.reset()
    for job in [*shared_farm.client.jobs("queued"), *shared_farm.client.jobs("running")]:
        shared_farm.finish(job)


@pytest.fixture
def drop(farm):
    return Drop(farm)


def test_a_sweep_converts_each_version_once_and_its_events_add_nothing(drop):
    versions = converts_every_kind_of_object(drop, drop.sweep)

    assert drop.sweep()["counts"] == {"known": 5}
    assert drop.announce("parts.pdf")["verdict"] == "known"
    assert len(drop.jobs()) == versions


def test_a_backfill_goes_past_a_thousand_keys_and_resumes_where_it_stopped(farm, drop):
    others = [f"{drop.source}/m/{number // 400}/{number}.json" for number in range(1_010)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda uri: farm.s3.put(uri, b""), others))
    names = ["a.pdf", "m/2/z.pdf", "z z.pdf"]
    for name in names:
        drop.put(name)

    first = drop.ingest("--limit", 2, api_key="user")
    rest = drop.ingest("--start-after", "m/2/z.pdf", api_key="user")

    assert "2 queued, 0 known, 0 refused, 1,010 skipped (1,010 other_type)" in first.stdout
    assert "--start-after m/2/z.pdf" in first.stderr
    assert all(f"skipped: {uri} (other_type)" in first.stderr for uri in others)
    assert "1 queued, 0 known, 0 refused, 0 skipped" in rest.stdout
    assert (first.returncode, rest.returncode) == (0, 0)
    assert all(drop.await_result(name) for name in names)
    batch = rest.stdout.split()[-1]
    own = farm.http.get(f"/v1/jobs?batch={batch}", headers={"Authorization": "Bearer user"})
    assert [job["priority"] for job in own.json()["jobs"]] == ["low"] * 3


def test_a_page_can_end_at_any_key_without_losing_the_next(drop):
    names = [
        "a b/x.pdf",
        "a-b.pdf",
        "a.pdf",
        "a/b.pdf",
        "a/b/c.pdf",
        "a0.pdf",
        "é+%20.pdf",
        "中.pdf",
    ]
    for name in names:
        drop.put(name)

    seen, page = [], {"next": ""}
    while page["next"] is not None and len(seen) <= len(names):
        page = drop.sweep(dry_run=True, limit=1, start_after=page["next"])
        seen += [one["source"].removeprefix(f"{drop.source}/") for one in page["objects"]]

    assert sorted(seen) == names


def test_a_dry_run_names_what_is_new_and_makes_no_job(drop):
    drop.put("a.pdf")

    run = drop.ingest("--dry-run")

    assert f"new: {drop.source}/a.pdf\n1 would be queued" in run.stdout
    assert drop.jobs() == []


def test_duplicates_at_once_by_any_way_and_key_make_one_job(farm, drop):
    drop.put("a.pdf")

    def as_another_key():
        event, headers = s3_event(f"{drop.source}/a.pdf"), {"Authorization": "Bearer user"}
        farm.http.post(
            "/v1/events/s3", params=drop.prefixes, json=event, headers=headers
        ).raise_for_status()

    ways = [drop.sweep, as_another_key, lambda: drop.announce("a.pdf", batch="b", priority="high")]
    with ThreadPoolExecutor(9) as pool:
        list(pool.map(lambda way: way(), ways * 3))

    assert len(drop.jobs()) == 1


def test_a_wipe_of_redis_makes_no_second_job(farm, drop):
    drop.put("done.pdf")
    done = drop.announce("done.pdf")["job"]
    farm.finish(done)
    farm.script.set(1, "gate")
    drop.put("running.pdf", "Running")
    running = drop.announce("running.pdf")["job"]

    farm.redis.client.flushall()

    assert drop.sweep()["counts"] == {"known": 2}
    assert [drop.announce(name)["job"] for name in ("done.pdf", "running.pdf")] == [done, running]
    farm.script.clear(1)
    assert drop.await_result("running.pdf", "Running")["job"] == running


def test_an_object_that_returns_to_earlier_bytes_ends_with_their_result(farm, drop):
    drop.put("a.pdf", "First")
    farm.finish(drop.announce("a.pdf")["job"])
    farm.script.reset()
    farm.script.set(1, "gate")
    drop.put("a.pdf", "Second")
    slow = drop.announce("a.pdf")["job"]
    eventually(farm.script.reads)

    drop.put("a.pdf", "First")
    newest = farm.finish(drop.announce("a.pdf")["job"])  # a copy of the first result: no gate
    farm.script.clear(1)

    assert [warning.code for warning in farm.finish(slow).warnings] == ["superseded"]
    assert drop.await_result("a.pdf", "First")["job"] == newest.id
    assert len(drop.jobs()) == 3


def test_other_options_convert_again_and_then_both_are_known(farm, drop):
    drop.put("a.pdf")
    farm.finish(drop.announce("a.pdf")["job"])

    farm.finish(drop.announce("a.pdf", page_markers=True)["job"])

    assert "<!-- page: 1 -->" in drop.read("a.pdf/document.md")
    assert drop.sweep()["counts"] == drop.sweep(page_markers=True)["counts"] == {"known": 1}


def test_force_converts_again_once_for_each_run(farm, drop):
    drop.put("a.pdf")
    farm.finish(drop.announce("a.pdf")["job"])

    def forced(run):
        body, headers = drop.prefixes | {"force": True}, {"Idempotency-Key": run}
        answer = farm.client.transport.request("POST", "/v1/ingest", json=body, headers=headers)
        return answer.json()["counts"]

    assert [forced(run) for run in "aab"] == [{"queued": 1}, {"known": 1}, {"queued": 1}]
    assert drop.sweep()["counts"] == {"known": 1}


def test_an_erased_job_leaves_nothing_and_its_manifest_keeps_it_known(farm, drop):
    before = set(farm.stored_keys())
    drop.put("a.pdf", "Erased")
    job = farm.finish(drop.announce("a.pdf")["job"])

    farm.client.delete(job)

    assert set(farm.stored_keys()) <= before
    assert drop.sweep()["counts"] == {"known": 1}
    drop.put("a.pdf", "Later")
    assert drop.sweep()["counts"] == {"queued": 1}
    drop.await_result("a.pdf", "Later")


def test_the_same_bytes_dropped_again_are_converted_only_if_their_result_is_gone(farm, drop):
    drop.put("a.pdf")
    farm.finish(drop.announce("a.pdf")["job"])
    time.sleep(1)  # S3 dates objects to the second
    drop.put("a.pdf")
    assert drop.sweep()["counts"] == {"known": 1}

    key = f"{drop.output}/a.pdf/manifest.json".split("/", 3)[3]
    farm.s3.client.delete_object(Bucket=farm.s3.bucket, Key=key)

    assert drop.sweep()["counts"] == {"queued": 1}
    assert drop.await_result("a.pdf")["state"] == "succeeded"


def test_a_document_that_fails_leaves_a_manifest_that_says_why(farm, drop):
    contents = {"empty_file": b"", "unsupported_type": b"text", "too_large": b"%" * 7 * 1024**2}
    for code, content in contents.items():
        farm.s3.put(f"{drop.source}/{code}.pdf", content)

    drop.sweep()

    for code in contents:
        manifest = drop.manifest(f"{code}.pdf")
        assert (manifest["state"], manifest["error"]["code"]) == ("failed", code)
    assert drop.sweep()["counts"] == {"known": 3}


def test_a_locked_document_is_taken_up_again_when_a_password_is_given(farm, drop):
    writer, locked = pypdf.PdfWriter(io.BytesIO(numbered_pdf(1, "Locked"))), io.BytesIO()
    writer.encrypt("sesame")
    writer.write(locked)
    farm.s3.put(f"{drop.source}/a.pdf", locked.getvalue())
    failed = farm.finish(drop.sweep(password="wrong")["objects"][0]["job"])
    assert failed.error.code == "password_required"

    assert drop.sweep(password="sesame")["counts"] == {"queued": 1}

    drop.await_result("a.pdf", "Locked")
    assert drop.sweep(password="sesame")["counts"] == {"known": 1}


def test_results_inside_the_source_are_not_taken_for_documents(farm, drop):
    drop = Drop(farm, drop.source, f"{drop.source}/out")
    drop.put("a.pdf")
    drop.put("out/figure.png")
    farm.finish(drop.announce("a.pdf")["job"])

    assert set(drop.sweep()["counts"]) == {"known", "own_output"}


def test_what_is_no_document_is_skipped_and_counted(farm, drop):
    def counted():
        counters = farm.redis.client.hgetall("pf:counters")
        return float(counters.get("ingest:vanished", 0))

    before = counted()

    verdicts = [drop.announce(name)["verdict"] for name in ("gone.pdf", "folder/", "notes.json")]

    assert verdicts == ["vanished", "folder", "other_type"]
    assert counted() == before + 1


def test_a_key_that_can_have_no_result_is_refused_and_the_others_go_on(farm, drop):
    drop.put("/".join(["x" * 220] * 4) + ".pdf")
    drop.put("z.pdf")

    run = drop.ingest()

    assert run.returncode == 1
    assert "1 queued, 0 known, 1 refused" in run.stdout
    assert "Rename the object" in run.stderr


def test_a_backfill_waits_at_half_the_backlog_and_events_at_all_of_it(farm, drop):
    farm.script.set(1, "gate")
    names = [f"{number:02}.pdf" for number in range(BACKLOG + 1)]
    for name in names:
        drop.put(name, f"Held {name}")

    backfill = farm.start("ingest", drop.source, "-o", drop.output, api_key="admin")
    eventually(lambda: "backlog is half full" in backfill.output)
    assert len(drop.jobs()) == BACKLOG // 2
    statuses = [
        farm.http.post(
            "/v1/events/s3",
            params=drop.prefixes,
            json=s3_event(f"{drop.source}/{name}"),
            headers={"Authorization": "Bearer admin"},
        ).status_code
        for name in [*names, names[0]]
    ]
    farm.script.clear(1)

    assert statuses == [202] * BACKLOG + [429, 202]
    assert backfill.popen.wait(90) == 0
    assert len(drop.jobs()) == len(names)


def test_a_watch_finds_what_arrives_later_and_ends_cleanly(farm, drop):
    prefixes = {"ingest_source": drop.source, "ingest_output": drop.output}
    drop.put("early.pdf")
    watch = farm.start("ingest", "--watch", "--interval", 0.2, api_key="admin", **prefixes)
    drop.await_result("early.pdf")

    drop.put("a later.pdf", "Later")

    drop.await_result("a later.pdf", "Later")
    eventually(lambda: "a later.pdf" in watch.output)
    assert watch.stop() == 0
    assert "2 jobs queued" in watch.output


@pytest.mark.parametrize(
    ("changes", "key", "status", "code"),
    [
        ({}, "unknown", 401, "wrong_key"),
        ({"source": "s3://tests/not-allowed"}, "user", 403, "prefix_not_allowed"),
        ({"output": "s3://tests/not-allowed"}, "user", 403, "prefix_not_allowed"),
        ({"output": None}, "user", 422, "invalid_options"),
        ({"engine": "lite"}, "user", 422, "engine_not_offered"),
        ({"event": {"hello": 1}}, "user", 422, "malformed_event"),
        ({"webhook": "https://example.invalid/"}, "user", 422, "webhooks_not_set_up"),
    ],
)
def test_a_wrong_request_gets_its_error(farm, drop, changes, key, status, code):
    headers = {"Authorization": f"Bearer {key}"}

    answer = farm.http.post("/v1/ingest", json=drop.prefixes | changes, headers=headers)

    assert (answer.status_code, answer.json()["code"]) == (status, code)
