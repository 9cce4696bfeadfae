"""A copy of the store is a whole backup."""

import pytest

from tests.support.backup import restored_farm
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


def test_a_copy_of_the_store_and_an_empty_redis_bring_back_every_job(make_farm):
    farm = make_farm(lease_seconds=30)
    api, worker = farm.start_api(), farm.start_worker()
    done = farm.finish(farm.client.submit(numbered_pdf(2, "Done"), batch="b"))
    worker.stop()
    waiting = farm.client.submit(numbered_pdf(3, "Waiting"), batch="b")
    eventually(lambda: farm.client.status(waiting).pages.total)
    api.stop()

    with restored_farm(farm) as restored:
        restored.start_api()
        assert restored.markdown(done) == calm_markdown(2, "Done")
        restored.start_worker()
        assert restored.markdown(waiting) == calm_markdown(3, "Waiting")
        assert {job.id for job in restored.client.jobs(batch="b")} == {done.id, waiting.id}
