"""An idempotency key gives an erased job's id to the next job. Nothing else may pass with it."""

import random
import time

import pytest

from tests.support.s3_relay import S3Relay
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared(make_module_farm, s3):
    """The lease is long, so a worker is slow to hear that its job is gone."""
    farm = make_module_farm(lease_seconds=30)
    farm.relay = S3Relay(s3)
    farm.start_api()
    farm.start_worker(slots=2, env=farm.relay.env)
    yield farm
    farm.relay.close()


@pytest.fixture
def farm(shared):
    shared.script.reset()
    return shared


def await_idle(farm):
    eventually(lambda: all(s.state == "idle" for w in farm.client.workers() for s in w.slots))


def test_a_part_that_lands_after_the_delete_does_not_reach_the_next_job(farm):
    with farm.relay.rule("hold", "PUT .*/parts/") as held:
        first = farm.client.submit(numbered_pdf(2, "Old part"), idempotency_key="part")
        eventually(lambda: held.hits)
        farm.client.delete(first)
        with farm.relay.rule("hold", "prefix=.*data"):  # the late writer's own tidying
            held.lifted.set()
            eventually(lambda: any(f"{first.id}/work" in key for key in farm.stored_keys()))
            second = farm.client.submit(numbered_pdf(2, "New part"), idempotency_key="part")
            assert second.id == first.id
            assert farm.markdown(second) == calm_markdown(2, "New part")


def test_an_outcome_that_lands_late_neither_ends_the_next_job_nor_lends_its_result(farm):
    old, new = numbered_pdf(2, "Old outcome"), numbered_pdf(2, "New outcome")
    with farm.relay.rule("hold", "PUT .*/outcome-1") as held:
        first = farm.client.submit(old, idempotency_key="outcome")
        eventually(lambda: held.hits)
        farm.client.delete(first)
        farm.script.set(1, "gate")
        second = farm.client.submit(new, idempotency_key="outcome")
        eventually(lambda: len(farm.script.reads(1)) == 2)
    eventually(lambda: sum(s.state == "busy" for s in farm.client.workers()[0].slots) == 1)
    assert farm.client.status(second).state == "running"
    farm.script.clear(1)

    assert farm.markdown(second) == calm_markdown(2, "New outcome")
    assert farm.markdown(farm.client.submit(old)) == calm_markdown(2, "Old outcome")


def test_an_erased_jobs_result_at_a_shared_output_is_not_served_for_the_next_job(farm):
    for label in ("Older", "Newer"):
        farm.s3.put(f"{farm.prefix}/{label}.pdf", numbered_pdf(1, label))
        time.sleep(1.1)  # S3 dates objects to the second
    place = {"idempotency_key": "output", "name": "a.pdf", "output": f"{farm.prefix}/out"}
    place["origin"] = "one document"
    farm.client.delete(farm.finish(farm.client.submit(f"{farm.prefix}/Newer.pdf", **place)))

    second = farm.finish(farm.client.submit(f"{farm.prefix}/Older.pdf", **place))

    assert second.warnings[0].code == "superseded"
    reply = farm.http.get(f"/v1/jobs/{second.id}/files/document.md")
    assert (reply.status_code, reply.json()["code"]) == (404, "result_replaced")


def test_an_erase_that_was_cut_short_does_not_take_the_next_job_with_it(farm):
    first = farm.finish(farm.client.submit(numbered_pdf(1, "Cut"), idempotency_key="cut"))
    farm.s3.put(f"{farm.store}/deleted/{first.id}", b"")

    second = farm.client.submit(numbered_pdf(1, "After"), idempotency_key="cut")

    assert farm.markdown(second) == calm_markdown(1, "After")


@pytest.mark.timeout(1800)
def test_deleting_and_submitting_again_at_random_moments_gives_no_wrong_text(farm):
    rounds = 200
    rng = random.Random(rounds)
    farm.script.set("seconds", 0.05)
    for number in range(rounds):
        pages, key = rng.randint(1, 4), f"random-{rounds}"
        doomed, kept = (f"{name} {number} of {rounds}" for name in ("Doomed", "Kept"))
        first = farm.client.submit(numbered_pdf(pages, doomed), idempotency_key=key)
        time.sleep(rng.uniform(0, 0.4))
        farm.client.delete(first)
        time.sleep(rng.choice([0, rng.uniform(0, 0.1)]))
        second = farm.client.submit(numbered_pdf(pages, kept), idempotency_key=key)
        assert farm.markdown(second) == calm_markdown(pages, kept)
        if number % 5 == 0:  # nor through the reuse of results
            for label in (doomed, kept):
                again = farm.client.submit(numbered_pdf(pages, label))
                assert farm.markdown(again) == calm_markdown(pages, label)
        farm.client.delete(second)

    await_idle(farm)
    eventually(lambda: not [key for key in farm.stored_keys() if second.id in key])
