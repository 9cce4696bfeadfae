"""Processes, Redis and the store fail in mid-job; the result is that of a calm run."""

import json
import time

import psutil
import pytest

from pagefarm import Client
from pagefarm_core.connections import broker
from pagefarm_core.ledger import Ledger
from pagefarm_core.ledger.fleet import SlotReport
from pagefarm_core.ledger.tasks import TaskRef
from tests.support.s3_relay import S3Relay
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import HOST, Gateway, eventually, free_port

pytestmark = pytest.mark.slow

PAGES = 6
LEASE = 3


@pytest.fixture(scope="module")
def shared(make_module_farm, s3):
    gateway = Gateway(s3.port)
    endpoint = {"AWS_ENDPOINT_URL": f"http://{HOST}:{gateway.port}"}
    farm = make_module_farm(lease_seconds=LEASE, env=endpoint)
    farm.gateway, farm.api = gateway, farm.start_api()
    farm.workers = {}
    yield farm
    gateway.close()


@pytest.fixture
def farm(shared):
    """With two workers of one slot each."""
    shared.script.reset()
    top_up_workers(shared)
    yield shared
    print(shared.logs()[-6000:])


def top_up_workers(farm):
    farm.workers = {name: worker for name, worker in farm.workers.items() if worker.alive}
    while len(farm.workers) < 2:
        worker = farm.start_worker(wait=False)
        farm.workers[worker.name] = worker
    for worker in farm.workers.values():
        farm.await_worker(worker)


def submit_held_at(farm, page):
    """A job whose chunk with `page` waits in the engine until `release`."""
    farm.script.set(page, "gate")
    job = farm.client.submit(numbered_pdf(PAGES), force=True)
    eventually(lambda: farm.script.reads(page))
    return job


def await_other_chunks(farm, job):
    eventually(lambda: farm.client.status(job).pages.done == PAGES - 2)


def worker_of(farm, read):
    (worker,) = [w for w in farm.workers.values() if read["pid"] in [p.pid for p in w.tree()]]
    return worker


def tasks_of(farm, job):
    stored = farm.redis.client.hgetall(f"pf:tasks:{job.id}")
    return {name: json.loads(task) for name, task in stored.items()}


def assert_calm(farm, job, pages=PAGES):
    assert farm.markdown(job) == calm_markdown(pages)
    assert farm.client.status(job).state == "succeeded"
    eventually(lambda: f"open/{job.id}" not in farm.stored_keys())
    eventually(lambda: len([key for key in farm.stored_keys() if job.id in key]) == 4)
    return farm.client.result(job).manifest


def test_a_chunk_that_takes_several_leases_runs_once(farm):
    job = submit_held_at(farm, 3)
    time.sleep(2.5 * LEASE)
    farm.script.clear(3)

    assert_calm(farm, job)
    assert farm.script.pages_read() == [1, 2, 3, 4, 5, 6]


def test_five_worker_kills_on_one_chunk_make_no_page_look_bad(farm):
    job = submit_held_at(farm, 3)
    for kills in range(1, 6):
        victim = worker_of(farm, farm.script.reads(3)[-1])
        descendants = victim.tree()
        victim.popen.kill()  # only the worker itself: its slot and reader must follow it
        eventually(lambda: not any(map(is_running, descendants)))  # noqa: B023
        top_up_workers(farm)
        eventually(lambda: len(farm.script.reads(3)) > kills)  # noqa: B023
    farm.script.clear(3)

    manifest = assert_calm(farm, job)
    assert [chunk.attempts for chunk in manifest.chunks] == [1, 6, 1]
    assert {tuple(read["pages"]) for read in farm.script.reads(3)} == {(3, 4)}


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("wipe", [False, True], ids=["alone", "across a wipe of Redis"])
def test_a_frozen_worker_loses_its_chunk_and_cannot_commit_when_resumed(farm, wipe):
    job = submit_held_at(farm, 3)
    await_other_chunks(farm, job)
    frozen = worker_of(farm, farm.script.reads(3)[0])
    frozen.freeze()
    if wipe:
        farm.redis.client.flushall()
    eventually(lambda: len(farm.script.reads(3)) == 2)
    farm.script.clear(3)
    farm.finish(job)
    abandoned = frozen.output.count("attempt_abandoned")
    frozen.resume()
    eventually(lambda: frozen.output.count("attempt_abandoned") > abandoned)

    assert assert_calm(farm, job).chunks[1].worker != frozen.name


def test_a_killed_reducer_is_replaced(farm):
    job = submit_held_at(farm, 3)
    await_other_chunks(farm, job)
    reducer = farm.start_worker("reducer", queues="reduce")
    for worker in farm.workers.values():
        worker.kill()
    parser = farm.start_worker("parser", queues="scripted")
    for reader in reducer.tree()[2:]:  # so that the reduce step is still running at the kill
        reader.suspend()
    farm.script.clear(3)
    eventually(lambda: tasks_of(farm, job).get("reduce", {}).get("state") == "running")
    reducer.kill()
    parser.stop()
    top_up_workers(farm)

    assert_calm(farm, job)


def test_an_api_killed_in_mid_split_leaves_the_job_to_the_other_replica(farm):
    port, relay = free_port(), S3Relay(farm.s3)
    farm.api.stop()
    doomed = farm.start_api(port, env=relay.env)
    with Client(f"http://{HOST}:{port}") as client, relay.rule("hold", "PUT .*/chunks/5-") as held:
        job = client.submit(numbered_pdf(PAGES), chunk_pages=2, force=True)
        eventually(lambda: held.hits)
        doomed.kill()
    relay.close()
    assert tasks_of(farm, job)["split"]["state"] == "running"
    farm.api = farm.start_api()

    assert_calm(farm, job)


def test_two_api_replicas_share_jobs_and_read_each_page_once(farm):
    port = free_port()
    second = farm.start_api(port)
    with Client(f"http://{HOST}:{port}") as other:
        jobs = [c.submit(numbered_pdf(PAGES), force=True) for c in [farm.client, other] * 3]
        markdowns = [other.result(job).markdown for job in jobs]
    second.stop()

    assert markdowns == [calm_markdown(PAGES)] * 6
    assert farm.script.pages_read() == sorted([*range(1, PAGES + 1)] * 6)


def test_a_restart_of_redis_is_waited_out_and_nothing_runs_twice(farm):
    job = submit_held_at(farm, 3)
    await_other_chunks(farm, job)
    farm.redis.kill()
    farm.script.clear(3)
    time.sleep(1.5 * LEASE)
    assert farm.http.get("/readyz").status_code == 503
    farm.redis.start()

    assert_calm(farm, job)
    assert farm.script.pages_read() == [1, 2, 3, 4, 5, 6]


def test_after_a_wipe_of_redis_stored_chunks_are_reused_and_old_jobs_are_served(farm):
    old = farm.finish(farm.client.submit(numbered_pdf(2, "Old"), batch="before"))
    farm.script.reset()
    job = submit_held_at(farm, 3)
    await_other_chunks(farm, job)
    farm.redis.client.flushall()

    assert farm.markdown(old) == calm_markdown(2, "Old")
    eventually(lambda: len(farm.script.reads(3)) == 2)
    farm.script.clear(3)
    assert_calm(farm, job)
    assert farm.script.pages_read() == [1, 2, 3, 3, 4, 4, 5, 6]
    assert eventually(lambda: [*farm.client.jobs(batch="before")]) == [old]


def test_an_outage_of_the_store_is_waited_out_without_using_an_attempt(farm):
    job = submit_held_at(farm, 3)
    await_other_chunks(farm, job)
    farm.gateway.close()
    farm.script.clear(3)
    refused = farm.http.post("/v1/jobs", files={"file": numbered_pdf(1)})
    time.sleep(1.5 * LEASE)
    farm.gateway.open()

    assert (refused.status_code, refused.json()["code"]) == (503, "store_unavailable")
    assert [chunk.attempts for chunk in assert_calm(farm, job).chunks] == [1, 1, 1]


def test_duplicate_messages_find_nothing_to_claim(farm):
    job = submit_held_at(farm, 3)
    app = broker.celery_app(farm.redis.url)
    for name in ["1-2", "3-4", "5-6", "7-8", "reduce"] * 3:
        broker.send(app, TaskRef(job=job.id, name=name, queue="scripted"))
    eventually(lambda: not farm.redis.client.llen("scripted"))
    farm.script.clear(3)

    assert_calm(farm, job)
    assert farm.script.pages_read() == [1, 2, 3, 4, 5, 6]


def test_deleted_messages_are_sent_again(farm):
    for worker in farm.workers.values():
        worker.kill()
    ghost = SlotReport(id="ghost", worker="ghost", number=1, queues=["scripted"], state="idle")
    Ledger(farm.redis.url, lease_seconds=60).fleet.report(ghost, {})  # gets messages, takes none
    job = farm.client.submit(numbered_pdf(PAGES), force=True)
    eventually(lambda: farm.redis.client.delete("scripted"))
    Ledger(farm.redis.url).fleet.retire(ghost.id)
    top_up_workers(farm)

    assert_calm(farm, job)
    assert farm.script.pages_read() == [1, 2, 3, 4, 5, 6]
