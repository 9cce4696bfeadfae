"""Office files on each path: `convert`, the API, buckets and MinerU's routes."""

import json

import pytest
from mineru.parser import MinerUApiParser

from pagefarm import PagefarmError
from tests.support.buckets import Drop
from tests.support.farm import run_pagefarm
from tests.support.office_files import slide_deck, with_parts, word_report, workbook
from tests.support.office_results import converted

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office") / "in"
    for make, name in [(word_report, "a.docx"), (slide_deck, "b.pptx"), (workbook, "c.xlsx")]:
        make(folder / name)
    for name in ("old.wpd", "notes.json", "~$a.docx"):
        (folder / name).write_text("not taken")
    return folder


@pytest.fixture(scope="module")
def farm(make_module_farm):
    """Its one worker takes `office` alone, so no step of these jobs can be on an older queue."""
    farm = make_module_farm(max_unpacked_bytes="4MiB")
    worker = farm.start_worker(queues="office", wait=False)
    farm.start_api()
    farm.await_worker(worker)
    return farm


def expected(folder, name, **options):
    copy = folder.with_name(name)
    copy.write_bytes((folder / name).read_bytes())
    return converted(copy, **options).markdown


def test_convert_reads_a_mixed_folder_and_names_all_that_it_skips(folder, tmp_path):
    command = ["convert", folder, "--engine", "lite", "--slots", 1]

    first, again = (run_pagefarm(*command, cwd=tmp_path) for _ in range(2))

    assert first.returncode == 0, first.stderr
    for name in ("a.docx", "b.pptx", "c.xlsx"):
        assert (tmp_path / "out" / name / "document.md").read_text() == expected(folder, name)
    for name in ("old.wpd", "notes.json", "~$a.docx"):
        assert str(folder / name) in first.stderr
    assert again.stdout.count("already done: ") == 3


def test_a_job_gives_the_chosen_pages_their_states_and_no_picture(farm, folder):
    job = farm.finish(farm.client.submit(folder / "b.pptx", pages="2-3", ocr="always"))

    assert (job.state, job.pages.total, job.warnings) == ("succeeded", 2, [])
    assert farm.markdown(job) == expected(folder, "b.pptx", pages="2-3")
    [pages] = farm.http.get(f"/v1/jobs/{job.id}/pages").json()["ranges"]
    assert (pages["first_page"], pages["last_page"], pages["state"]) == (2, 3, "done")
    preview = farm.http.get(f"/v1/jobs/{job.id}/pages/2/image")
    assert (preview.status_code, preview.json()["code"]) == (422, "no_page_image")


def test_a_zip_that_unpacks_beyond_the_limit_gets_no_job(farm, tmp_path):
    source = with_parts(workbook(tmp_path / "a.xlsx"), {"xl/pad.xml": bytes(5 * 1024**2)})

    with pytest.raises(PagefarmError) as refusal:
        farm.client.submit(source)

    assert refusal.value.code == "too_large_unpacked"


def test_minerus_client_gets_a_word_document(farm, folder):
    result = MinerUApiParser(api_url=farm.url).parse(folder / "a.docx")

    assert [page.page_idx for page in result.pages] == [0, 1, 2]
    assert "- Ferries\n    - Night ferries" in result.markdown()


def test_file_parse_gives_the_content_list_of_a_deck(farm, folder):
    fields = {"return_content_list": "true", "start_page_id": 1, "end_page_id": 99999}

    reply = farm.http.post(
        "/file_parse", files={"files": (folder / "b.pptx").open("rb")}, data=fields
    )

    items = json.loads(reply.json()["results"]["b"]["content_list"])
    assert items[1]["list_items"] == ["- Deeper basin", "- Twelve metres", "- Longer quay"]
    assert {item["page_idx"] for item in items} == {1, 2, 3}


def test_every_format_is_made_but_the_searchable_pdf(farm, folder):
    job = farm.finish(farm.client.submit(folder / "a.docx", formats="passages,tables,pdf"))

    result = farm.client.result(job)
    last = json.loads(result.files["passages.jsonl"].splitlines()[-1])
    assert (job.state, last["pages"][-1]) == ("succeeded", 3)
    assert "## Fees" in last["text"]
    assert "searchable.pdf" not in result.files
    assert ["searchable.pdf" in warning.message for warning in job.warnings] == [True]


def test_a_bucket_is_ingested_and_its_other_objects_are_named(farm, folder):
    drop = Drop(farm)
    for name in ("c.xlsx", "old.wpd"):
        farm.s3.put(f"{drop.source}/{name}", (folder / name).read_bytes())

    ingested = drop.ingest()
    submitted = farm.cli("submit", f"{drop.source}/", "--json")

    assert f"skipped: {drop.source}/old.wpd (other_type)" in ingested.stderr
    assert f"{drop.source}/old.wpd" in submitted.stderr
    assert [job["name"] for job in json.loads(submitted.stdout)["jobs"]] == ["c.xlsx"]
    assert [farm.markdown(job) for job in drop.jobs()] == [expected(folder, "c.xlsx")]


def test_a_result_is_reused_and_given_more_formats_but_not_read_by_ocr(farm, folder):
    farm.start_worker("reducer", queues="reduce")  # it reports the reducer's versions
    first = farm.finish(farm.client.submit(folder / "a.docx", page_markers=True))
    second = farm.finish(farm.client.submit(folder / "a.docx", page_markers=True))
    assert second.reused_from == first.id

    assert "no PDF or image" in farm.cli("retry", first.id, "--pages", "2").stderr
    again = farm.cli("retry", first.id, "--formats", "tables")

    assert again.returncode == 0, again.stderr
    assert farm.finish(first).state == "succeeded"
    assert farm.markdown(first) == expected(folder, "a.docx", page_markers=True)
    assert any(
        b"0042" in data
        for name, data in farm.client.result(first).files.items()
        if name.endswith(".csv")
    )
