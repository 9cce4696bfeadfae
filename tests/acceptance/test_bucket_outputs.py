"""A result in a user's bucket is whole and the newest, whatever befalls those who write there."""

import json
import secrets

import pytest

from tests.support.s3_relay import S3Relay
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared(make_module_farm, s3):
    farm = make_module_farm(lease_seconds=3)
    farm.relay = S3Relay(s3)
    farm.start_api()
    farm.worker = farm.start_worker(env=farm.relay.env)
    yield farm
    farm.relay.close()


@pytest.fixture
def farm(shared):
    shared.script.reset()
    shared.output = f"{shared.prefix}/{secrets.token_hex(4)}"
    return shared


def submit(farm, label, **options):
    document = numbered_pdf(2, label)
    return farm.client.submit(document, name="a.pdf", output=farm.output, force=True, **options)


def files(farm):
    folder = f"{farm.output}/a.pdf"
    return {key: farm.s3.get(f"{folder}/{key}") for key in farm.s3.keys(folder)}


def await_idle(farm):
    def is_idle():
        slots = [s for w in farm.client.workers() if w.name == farm.worker.name for s in w.slots]
        return slots and all(slot.state == "idle" for slot in slots)

    eventually(is_idle)


@pytest.mark.parametrize(
    "late_request",
    [
        r"PUT .*/document\.md",
        r"PUT .*/a\.pdf/document\.md$",
        r"PUT .*/a\.pdf/manifest\.json$",
        r"POST .*\?delete|DELETE .*/manifest\.json",
        r"POST .*\?delete|DELETE .*/passages\.jsonl",
    ],
    ids=["first write", "document", "manifest", "removing the manifest", "removing a file"],
)
def test_a_frozen_writers_late_request_leaves_the_newer_result_alone(farm, late_request):
    farm.finish(submit(farm, "Kept", formats="passages"))
    await_idle(farm)
    with farm.relay.rule("hold", late_request) as held:
        stale = submit(farm, "Stale")
        eventually(lambda: held.hits)
        farm.worker.freeze()
        try:
            other = farm.start_worker()
            newer = farm.finish(submit(farm, "Kept", formats="passages"))
            farm.finish(stale)
            other.stop()
            before = files(farm)
        finally:
            farm.worker.resume()
    await_idle(farm)

    assert files(farm) == before
    assert before["document.md"].decode() == calm_markdown(2, "Kept")
    assert json.loads(before["manifest.json"])["job"] == newer.id


@pytest.mark.parametrize("ending", ["cancel", "delete"])
@pytest.mark.parametrize("during", [r"PUT .*/passages\.jsonl", r"PUT .*/a\.pdf/passages\.jsonl$"])
def test_a_job_that_is_ended_as_it_adds_a_format_leaves_a_whole_result(farm, ending, during):
    job = farm.finish(submit(farm, "Whole"))
    before = files(farm)
    with farm.relay.rule("hold", during) as held:
        farm.client.retry(job, formats="passages")
        eventually(lambda: held.hits)
        assert files(farm).get("manifest.json") == before["manifest.json"]
        getattr(farm.client, ending)(job)
    await_idle(farm)

    after = files(farm)
    has_passages = "passages" in json.loads(after["manifest.json"])["options"].get("formats", [])
    assert after.keys() == before.keys() | ({"passages.jsonl"} if has_passages else set())
    assert after["document.md"] == before["document.md"]


def test_a_cancel_finishes_the_replacement_that_a_lost_worker_began(farm):
    farm.finish(submit(farm, "First"))
    with farm.relay.rule("hold", r"PUT .*/a\.pdf/document\.md$") as held:
        job = submit(farm, "Second")
        eventually(lambda: held.hits)
        farm.client.cancel(job)

        eventually(lambda: "manifest.json" in farm.s3.keys(f"{farm.output}/a.pdf"), 30)
        assert farm.s3.get(f"{farm.output}/a.pdf/document.md").decode() == calm_markdown(
            2, "Second"
        )
    await_idle(farm)


def test_a_retry_that_ends_with_its_workers_lost_leaves_a_whole_result(farm):
    farm.script.set(2, "raise")
    farm.script.set(2, "raise", "spare")
    job = farm.finish(submit(farm, "Mended", ocr="always"))
    farm.script.reset()
    with farm.relay.rule("hold", r"PUT .*/a\.pdf/document\.md$") as held:
        farm.client.retry(job)
        eventually(lambda: held.hits)
        assert "manifest.json" not in farm.s3.keys(f"{farm.output}/a.pdf")
        farm.worker.freeze()
        try:
            other = farm.start_worker(max_host_losses=1)
            assert farm.finish(job).error.code == "workers_lost"
            eventually(lambda: "manifest.json" in farm.s3.keys(f"{farm.output}/a.pdf"), 30)
            assert files(farm)["document.md"].decode() == calm_markdown(2, "Mended")
            other.stop()
        finally:
            farm.worker.resume()
    await_idle(farm)


def test_a_bucket_that_refuses_to_copy_keeps_its_result(farm):
    farm.finish(submit(farm, "First"))
    await_idle(farm)
    before = files(farm)

    with farm.relay.rule("deny", r"PUT .*/a\.pdf/(?!.*(\.part|/journal)$)"):  # all the copies
        assert farm.finish(submit(farm, "Second")).error.code == "output_refused"

    assert files(farm) == before


def test_no_object_destroys_the_result_of_another_document_of_its_name(farm):
    def convert(folder, content):
        farm.s3.put(source := f"{farm.output}-in/{folder}/a.pdf", content)
        return farm.finish(farm.client.submit(source, output=farm.output))

    farm.finish(submit(farm, "Upload"))
    await_idle(farm)
    before = files(farm)
    assert convert("broken", b"no document").state == "failed"
    assert files(farm) == before

    for label in ("First", "Second"):
        assert convert(label, numbered_pdf(2, label)).warnings[0].code == "earlier_result_kept"

    texts = [files(farm)[f"{at}document.md"].decode() for at in (".earlier/1/", ".earlier/2/", "")]
    assert texts == [calm_markdown(2, label) for label in ("Upload", "First", "Second")]


def test_fetch_goes_on_after_a_folder_with_a_file_in_the_way(farm, tmp_path):
    document, batch = numbered_pdf(1, "Blocked"), secrets.token_hex(4)
    farm.client.download(farm.client.submit(document, name="a.pdf"), tmp_path / "a.pdf")
    (tmp_path / "a.pdf/passages.jsonl").write_text("mine")
    farm.finish(farm.client.submit(document, name="a.pdf", batch=batch, formats="passages"))
    farm.finish(farm.client.submit(numbered_pdf(1, "Free"), name="b.pdf", batch=batch))

    run = farm.cli("fetch", "--batch", batch, "-o", tmp_path)

    assert run.returncode == 1 and "passages.jsonl" in run.stdout + run.stderr
    assert (tmp_path / "b.pdf/document.md").read_text() == calm_markdown(1, "Free")


def test_an_upload_with_other_bytes_takes_every_earlier_reading_with_it(farm):
    farm.finish(submit(farm, "Secret"))
    farm.finish(submit(farm, "Secret", pages="1"))
    assert ".earlier/1/document.md" in files(farm)

    farm.finish(submit(farm, "Public"))

    assert [key for key, data in files(farm).items() if b"Secret" in data or "/" in key] == []


def test_a_users_file_beside_a_result_is_neither_served_nor_removed(farm):
    farm.s3.put(f"{farm.output}/a.pdf/searchable.pdf", b"mine")
    farm.finish(submit(farm, "First"))

    job = farm.finish(submit(farm, "Second"))

    assert "searchable.pdf" not in farm.client.result(job).files
    assert farm.http.get(f"/v1/jobs/{job.id}/files/searchable.pdf").status_code == 404
    assert farm.finish(submit(farm, "Third", formats="pdf")).error.code == "output_refused"
    assert files(farm)["searchable.pdf"] == b"mine"


def test_a_download_leaves_the_users_files(farm, tmp_path):
    (tmp_path / "tables").mkdir()
    own = [tmp_path / "tables/table-0001.csv", tmp_path / "searchable.pdf"]
    for path in own:
        path.write_text("mine")

    for label in ("First", "Second"):
        farm.client.download(farm.client.submit(numbered_pdf(1, label)), tmp_path)

    assert [path.read_text() for path in own] == ["mine", "mine"]
    assert (tmp_path / "document.md").read_text() == calm_markdown(1, "Second")
