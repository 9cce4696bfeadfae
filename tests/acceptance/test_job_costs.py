"""What a small job asks of S3, and that the requests which it spares were not needed."""

import random
import re

import pytest

from tests.support.s3_relay import S3Relay
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared(make_module_farm, s3):
    relay = S3Relay(s3)
    farm = make_module_farm(lease_seconds=30, env=relay.env)
    farm.relay = relay
    farm.start_api()
    farm.start_worker()
    farm.finish(farm.client.submit(numbered_pdf(1, "Warm-up")))
    yield farm
    relay.close()


@pytest.fixture
def farm(shared):
    shared.script.reset()
    await_tidied(shared)
    return shared


def await_tidied(farm):
    eventually(lambda: not farm.redis.client.exists("pf:chores"))


def test_a_one_page_job_takes_18_requests_from_its_upload_to_its_result(farm):
    # The API's checks of the store come by the clock, so only what names a job is counted.
    with farm.relay.rule("count", r"(?<![0-9a-f])[0-9a-f]{24}(?![0-9a-f])") as requests:
        result = farm.client.result(farm.client.submit(numbered_pdf(1, "Counted")))
        await_tidied(farm)
    deletes = 1  # it names its keys in its body

    assert result.markdown == calm_markdown(1, "Counted")
    assert requests.hits + deletes <= 18
    assert [key for key in farm.stored_keys() if re.search("^open/|/work/", key)] == []


@pytest.mark.parametrize("letters", [10, 300_000])
def test_a_result_of_any_size_opens_from_the_store_alone_and_is_reused(farm, letters):
    text = "".join(random.Random(letters).choices("abcdefg ", k=letters)).strip() + "."
    farm.script.set("1.text", text)
    document = numbered_pdf(1, f"Size {letters}")
    job = farm.finish(farm.client.submit(document))
    await_tidied(farm)
    is_packed = not [key for key in farm.stored_keys() if re.search(f"{job.id}.*document.md", key)]
    before = farm.client.result(job)

    farm.redis.client.flushall()

    assert is_packed == (letters == 10)
    assert farm.client.result(job) == before
    assert farm.finish(farm.client.retry(job, formats="passages")).state == "succeeded"
    assert farm.client.result(job).markdown == before.markdown


def test_a_cancel_that_redis_has_forgotten_still_stands(farm):
    with farm.relay.rule("hold", "PUT .*/results/") as held:
        job = farm.client.submit(numbered_pdf(1, "Forgotten"))
        eventually(lambda: held.hits)
        snapshot = farm.redis.snapshot()
        farm.client.cancel(job)
        await_tidied(farm)
        with farm.relay.rule("hold", "prefix=.*deleted"):  # the rebuild's first request
            farm.redis.restart_from(snapshot)
            held.lifted.set()
            eventually(lambda: farm.redis.client.hget(f"pf:job:{job.id}", "outcome"))

    assert farm.finish(job).state == "cancelled"


def test_an_erase_that_left_only_its_marker_does_not_take_the_next_job(farm):
    first = farm.finish(farm.client.submit(numbered_pdf(1, "Cut"), idempotency_key="cut"))
    farm.client.delete(first)
    farm.s3.put(f"{farm.store}/deleted/{first.id}", b"")
    farm.redis.client.flushall()

    second = farm.client.submit(numbered_pdf(1, "After"), idempotency_key="cut")

    assert farm.markdown(second) == calm_markdown(1, "After")
    assert f"deleted/{first.id}" not in farm.stored_keys()
