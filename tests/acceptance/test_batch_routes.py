"""Finding, downloading and erasing batches, and looking into results, over HTTP."""

import io
import json
import time
import zipfile
from datetime import UTC, datetime

import pytest

from tests.support.api_calls import Caller, answer, fresh_pdf, refusal
from tests.support.odd_documents import encrypted
from tests.support.script import numbered_pdf, sentence
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

KEYS = {"ann": "ann-key-0123456789", "bob": "bob-key-0123456789"}


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(
        server_keys=",".join(KEYS.values()), admin_keys="root-key-0123456789", lease_seconds=20
    )
    worker = farm.start_worker("reader", wait=False)
    farm.start_api()
    farm.await_worker(worker)
    farm.ann, farm.bob = (Caller(farm.url, key) for key in KEYS.values())
    return farm


@pytest.fixture(autouse=True)
def calm_engine(farm):
    yield
    farm.script.reset()


def archive(response):
    return zipfile.ZipFile(io.BytesIO(response.raise_for_status().content))


def refused(caller, batch):
    files = answer(caller.get(f"/v1/batches/{batch}/refused"))["files"]
    return {file["name"]: file["error"]["code"] for file in files}


def test_a_batchs_zip_has_a_folder_for_each_result_and_says_what_it_lacks(farm):
    names = ["2023/report.pdf", "2024/report.pdf", "same.pdf", "SAME.pdf", "../up.pdf"]
    for number, name in enumerate(names):
        farm.ann.convert(numbered_pdf(1, f"Paper {number}"), name=name, batch="zip")
    farm.ann.convert(fresh_pdf(), name="short.pdf", pages="9", batch="zip")
    farm.ann.submit(b"", "empty.pdf", batch="zip")
    farm.bob.convert(fresh_pdf(), name="bobs.pdf", batch="zip")

    found = archive(farm.ann.get("/v1/batches/zip/result.zip"))

    folders = ["2023/report.pdf", "2024/report.pdf", "same.pdf-2", "SAME.pdf", "up.pdf"]
    assert {path.rpartition("/")[0] for path in found.namelist()} == {*folders, ""}
    for number, folder in enumerate(folders):
        assert sentence(1, f"Paper {number}") in found.read(f"{folder}/document.md").decode()
    missing = json.loads(found.read("missing.json"))["documents"]
    assert {each["name"]: each["error"]["code"] for each in missing} == {
        "empty.pdf": "empty_file",
        "short.pdf": "no_result",
    }
    assert refusal(farm.ann.get("/v1/batches/none/result.zip")) == (404, "batch_not_found")


def test_a_zips_entries_have_their_files_dates_and_can_lie_in_a_folder(farm):
    started = time.time()
    job = farm.ann.convert(fresh_pdf(), name="in/paper.pdf")

    entries = archive(farm.ann.get(f"/v1/jobs/{job['id']}/result.zip?folder=true")).infolist()

    assert entries[-1].filename == "in/paper.pdf/manifest.json"
    for entry in entries:
        assert entry.filename.startswith("in/paper.pdf/")
        assert started - 4 < datetime(*entry.date_time, tzinfo=UTC).timestamp() <= time.time()


def test_a_refused_file_is_listed_for_its_owner_until_it_is_accepted(farm):
    locked = encrypted(fresh_pdf(), "sesame")
    farm.ann.submit(locked, "locked.pdf", batch="locks")
    unsent = {"name": "film.mkv", "error": {"code": "too_large", "message": "It is too large."}}
    farm.ann.post("/v1/batches/locks/refused", json=unsent).raise_for_status()
    assert refused(farm.ann, "locks") == {
        "locked.pdf": "password_required",
        "film.mkv": "too_large",
    }
    assert refused(farm.bob, "locks") == {}

    farm.ann.convert(locked, filename="locked.pdf", batch="locks", password="sesame")

    assert refused(farm.ann, "locks") == {"film.mkv": "too_large"}
    nameless = farm.ann.post("/v1/batches/locks/refused", json={"name": ""})
    assert refusal(nameless) == (422, "invalid_request")


def test_each_announced_file_is_missing_until_it_arrives_or_is_withdrawn(farm):
    pdf = fresh_pdf()
    twin, other = ({"name": name, "size": len(pdf)} for name in ("twin.pdf", "other.pdf"))
    path = "/v1/batches/promised"
    farm.ann.post(f"{path}/expected", json={"files": [twin, twin, other]}).raise_for_status()

    farm.ann.convert(pdf, filename="twin.pdf", batch="promised")
    assert refused(farm.ann, "promised") == {"twin.pdf": "not_arrived", "other.pdf": "not_arrived"}
    farm.ann.post(f"{path}/expected", json={"withdrawn": [other]}).raise_for_status()

    [left] = answer(farm.ann.get(f"{path}/refused"))["files"]
    farm.bob.delete(f"{path}/refused", params={"file": left["id"]})
    assert refused(farm.ann, "promised") == {"twin.pdf": "not_arrived"}
    farm.ann.delete(f"{path}/refused", params={"file": left["id"]})
    assert refused(farm.ann, "promised") == {}


def test_erasing_a_batch_leaves_nothing_of_it_and_all_of_another_keys(farm):
    anns, bobs = (key.convert(fresh_pdf(), batch="gone") for key in (farm.ann, farm.bob))
    for key in (farm.ann, farm.bob):
        key.submit(b"", "empty.pdf", batch="gone")

    assert answer(farm.ann.delete("/v1/batches/gone")) == {"changed": 1, "next": None}

    assert not [key for key in farm.stored_keys() if anns["id"] in key]
    assert refused(farm.ann, "gone") == {}
    assert refusal(farm.ann.delete("/v1/batches/gone")) == (404, "batch_not_found")
    assert farm.bob.job_ids(batch="gone") == [bobs["id"]]
    assert refused(farm.bob, "gone") == {"empty.pdf": "empty_file"}


def test_a_batchs_name_is_trimmed_and_a_wrong_one_gets_plain_words(farm):
    job = farm.ann.convert(fresh_pdf(), batch=" second ")

    assert job["batch"] == "second"
    assert farm.ann.job_ids(batch="second") == farm.ann.job_ids(batch=" second ") == [job["id"]]
    assert answer(farm.ann.get("/v1/batches/%20second%20"))["name"] == "second"
    for wrong in (
        farm.ann.submit(fresh_pdf(), batch="2024/Q3"),
        farm.ann.get("/v1/jobs?batch=2024/Q3"),
    ):
        assert wrong.json()["detail"].startswith("batch: a batch's name can't hold a slash")


def test_jobs_and_batches_are_found_by_a_part_of_their_names(farm):
    wanted = [("Résumé 1.pdf", "2024-Q3"), ("resume 2.pdf", "2025:Q3"), ("other.pdf", "2024-Q3")]
    first, second, other = (
        farm.bob.convert(fresh_pdf(), name=name, batch=batch)["id"] for name, batch in wanted
    )

    assert farm.bob.job_ids(batch_contains="q3") == [other, second, first]
    assert farm.bob.job_ids(name_contains="resume", batch_contains="2024") == [first]
    page = answer(farm.bob.get("/v1/jobs?name_contains=RESUME&limit=1"))
    assert [job["id"] for job in page["jobs"]] == [second]
    assert farm.bob.job_ids(name_contains="RESUME", cursor=page["next"]) == [first]
    batches = answer(farm.bob.get("/v1/batches?name_contains=q3"))["batches"]
    assert [batch["name"] for batch in batches] == ["2024-Q3", "2025:Q3"]
    assert answer(farm.ann.get("/v1/batches?name_contains=q3"))["batches"] == []


def test_a_result_is_searched_and_read_a_page_at_a_time(farm):
    path = f"/v1/jobs/{farm.ann.convert(numbered_pdf(4, 'Ledger'))['id']}"

    found = answer(farm.ann.get(f"{path}/search", params={"q": "THIS  sentence", "offset": 3}))
    [block] = answer(farm.ann.get(f"{path}/blocks", params={"page": 2, "q": "ledger"}))["blocks"]

    assert (found["total"], found["pages"]) == (4, 4)
    [hit] = found["hits"]
    assert (hit["page"], hit["match"], hit["after"]) == (4, "this sentence", " on page 4.")
    assert (block["markdown"], block["matches"]) == (sentence(2, "Ledger"), ["Ledger"])
    for route in ("search?q=a", "blocks", "outline"):
        assert refusal(farm.bob.get(f"{path}/{route}")) == (404, "job_not_found")


def test_a_slots_document_is_shown_to_its_owner_alone(farm):
    def work(caller):
        [slot] = answer(caller.get("/v1/workers"))["workers"][0]["slots"]
        return slot["job"], slot["document"]

    farm.script.set(1, "gate")
    job = answer(farm.ann.submit(fresh_pdf(), "private.pdf"))

    eventually(lambda: work(farm.ann) == (job["id"], "private.pdf"))
    assert work(farm.bob) == (None, None)


def test_a_retrys_pace_counts_only_the_pages_that_it_read(farm):
    farm.script.set(5, "gate")
    job = farm.client.submit(fresh_pdf(6))
    eventually(lambda: farm.client.status(job).pages.done == 4)
    farm.client.cancel(job)
    farm.client.retry(job)
    eventually(lambda: farm.client.status(job).pages.done == 4)
    farm.script.clear(5)

    status = farm.finish(job)

    seconds = (status.finished_at - status.started_at).total_seconds()
    assert status.pages.done == 6
    assert status.pages_per_second * seconds == pytest.approx(2, rel=0.01)
