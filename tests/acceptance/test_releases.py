"""Programs written for a release keep working, and what it stored still opens.

scripts/record_release.py makes the files in tests/releases. A failure here is mended in the
product, or with a migration, never in those files.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from pagefarm import Client
from tests.support import stored_farm
from tests.support.api_calls import Caller, answer
from tests.support.farm import clean_environment
from tests.support.script import calm_markdown, numbered_pdf, sentence
from tests.support.servers import eventually
from tests.support.surface import REQUIRED, surface

TESTS = Path(__file__).parents[1]
PAGES = 6


@pytest.fixture(scope="module", params=sorted(path.name for path in TESTS.glob("releases/*/")))
def release(request):
    return TESTS / "releases" / request.param


def upgraded_farm(make, release, with_ledger):
    farm = make(**stored_farm.SETTINGS, other_engines="spare")
    stored_farm.load_store(farm, release / "farm.zip")
    if with_ledger:
        stored_farm.load_ledger(farm, release / "farm.zip")
    farm.start_api()
    farm.start_worker("new")
    return farm


@pytest.fixture(scope="module")
def farm(make_module_farm, release):
    return upgraded_farm(make_module_farm, release, with_ledger=True)


def test_routes_commands_flags_settings_and_imports_are_still_there(release):
    today, broken = surface(), []
    for name, released in json.loads((release / "surface.json").read_text()).items():
        if name not in today:
            broken.append(f"{name} is gone")
            continue
        lost, new = {*released} - {*today[name]}, {*today[name]} - {*released}
        broken += [f"{name} has lost {each}" for each in lost if not each.startswith(REQUIRED)]
        broken += [f"{name} has gained {each}" for each in new if each.startswith(REQUIRED)]

    # The manuals showed `evidence` only as a raw block's key. CHANGELOG.md says where it is now.
    assert {*broken} - {"pagefarm.plugin:PageResult has lost evidence"} == set()


def check_stored_jobs(farm, release):
    stored = stored_farm.stored_objects(release / "farm.zip")

    def files(job, folder):
        prefix = f"data/{job.id}/{folder}"
        named = {key.rpartition("/")[2]: stored[key] for key in stored if key.startswith(prefix)}
        return {name: named[name] for name in named if not name.startswith(".")}  # never served

    with Client(farm.url, stored_farm.OWNER_KEY, retry_seconds=60) as client:
        eventually(lambda: len([*client.jobs(batch="old")]) == 4)
        jobs = {job.name: client.wait(job, timeout=200) for job in client.jobs(batch="old")}
        finished, partial = jobs["finished"], jobs["partial"]

        assert {name: job.state for name, job in jobs.items()} == {
            "finished": "succeeded",
            "partial": "partial",
            "cancelled": "cancelled",
            "half-read": "succeeded",
        }
        assert farm.script.pages_read() == [3, 4, 5, 6]
        assert (partial.degraded_pages, partial.failed_pages) == ([2], [5])
        for job in (finished, partial):
            assert client.result(job).files == files(job, "results/")
        with Caller(farm.url, stored_farm.OWNER_KEY) as caller:
            [block] = answer(caller.get(f"/v1/jobs/{finished.id}/blocks?page=2&q=page"))["blocks"]
        assert (block["markdown"], block["matches"]) == (sentence(2, "finished"), ["page"])
        [source] = files(finished, "source").values()
        request = {"name": "finished", "batch": "old", "ocr": "always"}
        assert client.submit(source, idempotency_key="finished", **request).id == finished.id

        for name, pages in (("partial", [2, 5]), ("cancelled", [3, 4, 5, 6])):
            farm.script.reset()
            assert client.wait(client.retry(jobs[name]), timeout=200).state == "succeeded"
            assert farm.script.pages_read() == pages
        for name, job in jobs.items():
            assert client.result(job).markdown == calm_markdown(PAGES, name)
        totals = client.batch("old").pages
        assert (totals.done, totals.degraded, totals.failed) == (4 * PAGES, 0, 0)


def test_stored_jobs_open_and_finish_with_no_page_read_twice(farm, release):
    check_stored_jobs(farm, release)


def test_they_also_do_from_the_store_alone(make_farm, release):
    check_stored_jobs(upgraded_farm(make_farm, release, with_ledger=False), release)


def test_the_released_client_understands_every_reply(farm, release, tmp_path):
    (tmp_path / "a.pdf").write_bytes(numbered_pdf(PAGES))
    farm.script.set(1, "raise")
    env = clean_environment(
        PYTHONPATH=str(release / "client.zip"), PAGEFARM_URL=farm.url, PAGEFARM_API_KEY=farm.key
    )
    command = [sys.executable, "-P", TESTS / "support/client_tour.py", "a.pdf"]

    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert run.returncode == 0, run.stderr
    understood = json.loads(run.stdout)
    assert understood.pop("client").startswith(str(release / "client.zip"))
    assert "scripted" in understood.pop("queues")
    assert understood == {
        "states": ["partial", "partial", "cancelled"],
        "degraded": [[1], [1], 1],
        "text": [sentence(page) for page in range(1, 5)],
        "listed": True,
        "error": "job_not_found",
        "workers": ["new"],
    }
