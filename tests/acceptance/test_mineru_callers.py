"""What programs that index MinerU's answers rely on: no dead link, no silent gap, no work twice."""

import base64
import io
import json
import re
import zipfile

import httpx
import pytest
from PIL import Image

from tests.support.api_calls import Caller, answer, fresh_pdf
from tests.support.odd_documents import drawn, illustrated_page
from tests.support.script import calm_markdown, numbered_pdf, sentence
from tests.support.servers import HOST, eventually, free_port

pytestmark = pytest.mark.slow

LOST = "(Page 2 could not be read.)"


@pytest.fixture(scope="module")
def farm(make_module_farm):
    """The second replica has the engine `lite`, for documents with real figures."""
    farm = make_module_farm(server_keys="ann,bob", admin_keys="root", keyless_networks=HOST)
    worker = farm.start_worker(queues="scripted,text,reduce", wait=False)
    farm.start_api()
    farm.start_api(port := free_port(), engine="lite")
    farm.lite_url = f"http://{HOST}:{port}"
    farm.await_worker(worker)
    return farm


@pytest.fixture
def ann(farm):
    with Caller(farm.url, "ann") as caller:
        yield caller
    farm.script.reset()


def file_parse(caller, pdf, name="paper.pdf", path="/file_parse", **fields):
    return caller.post(path, files={"files": (name, pdf)}, data=fields)


def job_count(farm):
    return len([*farm.client.jobs()])


def test_open_webui_needs_no_key_for_the_v1_api_and_gets_its_figures_inline(farm):
    keyless, pdf = Caller(farm.lite_url), drawn(illustrated_page(1), illustrated_page(2))

    assert keyless.get("/v1/health").is_success
    job = keyless.parse(keyless.upload(pdf), tier=None, ocr_mode="auto")

    markdown = keyless.output(job["files"][0], "markdown").decode()
    figures = re.findall(r"!\[\]\(data:image/jpeg;base64,([^()\s]+)\)", markdown)
    assert (job["status"], len(figures), "](images/" in markdown) == ("completed", 2, False)
    for figure in figures:
        Image.open(io.BytesIO(base64.b64decode(figure))).load()


def test_markdown_links_to_a_figure_only_where_the_figure_comes_with_it(farm):
    ann, pdf = Caller(farm.lite_url, "ann"), drawn(illustrated_page(3))

    alone = answer(file_parse(ann, pdf, backend="pipeline"))["results"]["paper"]["md_content"]
    [file] = ann.parse(ann.upload(pdf), output_formats=["zip"])["files"]

    assert "station 3" in alone and "![" not in alone
    archive = zipfile.ZipFile(io.BytesIO(ann.output(file, "zip")))
    [link] = re.findall(r"!\[\]\((.+)\)", archive.read("markdown.md").decode())
    assert link in archive.namelist()


def test_a_lost_page_leaves_a_line_in_every_output_of_a_completed_job(farm, ann):
    for reader in ("scripted", "spare"):
        farm.script.set(2, "raise", reader)
    pdf, lines = numbered_pdf(3, "Torn"), [sentence(1, "Torn"), LOST, sentence(3, "Torn")]
    file_id = ann.upload(pdf)

    job = ann.parse(file_id, ocr_mode="ocr", output_formats=["markdown", "zip"])
    older = answer(file_parse(ann, pdf, parse_method="ocr", return_content_list="true"))
    nothing_read = ann.parse(file_id, ocr_mode="ocr", page_range="2")

    [file], result = job["files"], older["results"]["paper"]
    assert (job["status"], file["error"]["code"]) == ("completed", "pages_failed")
    archive = zipfile.ZipFile(io.BytesIO(ann.output(file, "zip")))
    for markdown in (ann.output(file, "markdown"), archive.read("markdown.md")):
        assert markdown.decode() == result["md_content"] == "\n\n".join(lines) + "\n"
    for content_list in (archive.read("content_list.json"), result["content_list"]):
        assert [item["text"] for item in json.loads(content_list)] == lines
    assert nothing_read["status"] == nothing_read["files"][0]["status"] == "failed"
    assert nothing_read["files"][0]["error"]["code"] == "pages_failed"


def test_a_resend_after_a_hang_up_joins_the_running_job(farm, ann):
    pdf, jobs_before = numbered_pdf(1, "Resent"), job_count(farm)
    farm.script.set(1, "gate")
    listed = answer(ann.get("/v1/parse/jobs"))["first_id"]
    with pytest.raises(httpx.ReadTimeout):
        ann.post("/file_parse", files={"files": pdf}, timeout=httpx.Timeout(60, read=0.5))
    eventually(lambda: answer(ann.get("/v1/parse/jobs"))["first_id"] != listed)
    eventually(farm.script.reads)

    task = answer(file_parse(ann, pdf, "second.pdf", "/tasks"))
    started = ann.start_parse(ann.upload(pdf, filename="third.pdf"))
    farm.script.clear(1)

    [file] = ann.parsed(started)["files"]
    assert file["name"] == "third.pdf"
    assert ann.output(file, "markdown").decode() == calm_markdown(1, "Resent")
    results = answer(ann.get(task["result_url"]))["results"]
    assert results == {"second": {"md_content": calm_markdown(1, "Resent")}}
    assert (job_count(farm), farm.script.pages_read()) == (jobs_before + 1, [1])


@pytest.mark.parametrize(
    ("names", "languages"), [(["ch"], None), (["east_slavic", "korean"], ["be", "ko", "ru", "uk"])]
)
def test_lang_list_names_the_jobs_languages(ann, names, languages):
    answer(file_parse(ann, fresh_pdf(), lang_list=names))

    newest = answer(ann.get("/v1/jobs"))["jobs"][0]
    assert newest["options"].get("languages") == languages


def test_another_owner_or_other_options_get_a_job_of_their_own(farm, ann):
    pdf, jobs_before = fresh_pdf(2), job_count(farm)
    farm.script.set(1, "gate")

    for caller, fields in (
        (ann, {}),
        (ann, {"parse_method": "ocr"}),
        (ann, {"end_page_id": 0}),
        (Caller(farm.url, "bob"), {}),
    ):
        answer(file_parse(caller, pdf, path="/tasks", **fields))

    assert job_count(farm) == jobs_before + 4


def test_a_shared_job_is_cancelled_or_erased_only_by_the_last_that_needs_it(farm, ann):
    file_id, jobs_before = ann.upload(numbered_pdf(1, "Shared")), job_count(farm)
    farm.script.set(1, "gate")
    cancelled, *others = (ann.start_parse(file_id) for _ in range(3))

    assert answer(ann.delete(answer(cancelled)["links"]["cancel"]))["status"] == "canceled"
    farm.script.clear(1)

    for started in others:
        [file] = ann.parsed(started)["files"]
        assert job_count(farm) == jobs_before + 1
        assert ann.output(file, "markdown").decode() == calm_markdown(1, "Shared")
        answer(ann.delete(f"/v1/files/{file['output_files']['markdown']['file_id']}"))
        assert ann.get(answer(started)["links"]["self"]).status_code == 404
    assert job_count(farm) == jobs_before
    assert ann.parsed(cancelled)["status"] == "canceled"
