"""MinerU's one-request routes, called as Open WebUI, RAGFlow, LightRAG and Dify call them."""

import base64
import hashlib
import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from mineru.parser import api_server
from mineru.parser.task_api import TaskResultResponse, TaskStatusResponse
from PIL import Image

from pagefarm_api.http.openapi import operations
from tests.support.api_calls import Caller, answer, fresh_pdf, mineru_refusal, refusal
from tests.support.odd_documents import drawn, illustrated_page
from tests.support.office_files import word_report
from tests.support.script import calm_markdown, numbered_pdf, sentence
from tests.support.servers import HOST, eventually, free_port

pytestmark = pytest.mark.slow

MAX_BYTES = 2_000_000
SURVEY = drawn(*map(illustrated_page, range(1, 4)))
EVERY_FILE = ("md", "middle_json", "model_output", "content_list", "images")


@pytest.fixture(scope="module")
def farm(make_module_farm):
    """The second replica admits no keyless client, and has `lite` for documents with figures."""
    farm = make_module_farm(
        server_keys="ann", admin_keys="root", max_bytes=MAX_BYTES, max_backlog=3
    )
    worker = farm.start_worker(queues="scripted,text,office,reduce", wait=False)
    farm.start_api(keyless_networks=f"10.9.0.0/16,{HOST}", other_engines="lite")
    farm.start_api(port := free_port(), engine="lite")
    farm.lite_url = f"http://{HOST}:{port}"
    farm.await_worker(worker)
    return farm


@pytest.fixture
def keyless(farm):
    with Caller(farm.url) as caller:
        yield caller
    farm.script.reset()


@pytest.fixture
def ann(farm):
    with Caller(farm.lite_url, "ann") as caller:
        yield caller


def post(caller, path, *pdfs, name="paper.pdf", params=None, **fields):
    files = [("files", (name, pdf, "application/pdf")) for pdf in pdfs]
    return caller.post(path, files=files, data=fields, params=params)


def unzipped(response):
    assert response.headers["content-type"] == "application/zip", response.text
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    return {name: archive.read(name) for name in archive.namelist()}


def ended(caller, task):
    def current():
        return answer(caller.get(task["status_url"]))

    eventually(lambda: current()["status"] in ("completed", "failed"), what="the task to end")
    return current()


def test_an_older_open_webui_gets_markdown_from_an_ordinary_job(farm, keyless):
    reply = answer(post(keyless, "/file_parse", numbered_pdf(3), return_md="true", own_field="1"))

    assert reply["results"] == {"paper": {"md_content": calm_markdown(3)}}
    assert (reply["backend"], reply["engines"]) == ("pipeline", ["scripted"])
    [job] = farm.client.jobs(batch=reply["task_id"])
    assert (job.name, job.state) == ("paper.pdf", "succeeded")


def test_ragflow_finds_the_content_list_of_its_page_range_in_a_zip(ann):
    fields = {f"return_{name}": "True" for name in EVERY_FILE}
    fields |= {"backend": "pipeline", "parse_method": "auto", "response_format_zip": "True"}
    fields |= {"output_dir": "./output", "lang_list": "en", "formula_enable": "True"}

    assert Caller(ann.base_url).head("/openapi.json").status_code == 200
    files = unzipped(post(ann, "/file_parse", SURVEY, start_page_id=1, end_page_id=99999, **fields))

    items = json.loads(files["paper/auto/paper_content_list.json"])
    assert [(item["type"], item["page_idx"]) for item in items] == [
        (kind, page) for page in (1, 2) for kind in ("text", "image", "text")
    ]
    assert items[0]["text"] == "The survey reached station 2 before the rain began."
    assert items[1]["bbox"] == pytest.approx([118, 306, 444, 495], abs=15)
    Image.open(io.BytesIO(files[f"paper/auto/{items[1]['img_path']}"])).load()
    assert items[1]["img_path"].encode() in files["paper/auto/paper.md"]
    assert len(json.loads(files["paper/auto/paper_middle.json"])["pages"]) == 2


def test_lightrag_polls_a_task_on_any_replica_and_downloads_its_zip(farm, keyless):
    pdf = numbered_pdf(3, "Polled")
    fields = {f"return_{name}": "true" for name in (*EVERY_FILE, "original_file")}
    fields |= {"backend": "hybrid-auto-engine", "response_format_zip": "true", "effort": "high"}
    farm.script.set(1, "gate")

    created = post(keyless, "/tasks", pdf, start_page_id=0, end_page_id=1, **fields)

    task = created.json()
    assert (created.status_code, task["error"]) == (202, None)
    eventually(lambda: answer(keyless.get(task["status_url"]))["status"] == "processing")
    assert keyless.get(task["result_url"]).status_code == 202
    farm.script.reset()
    assert ended(keyless, task)["status"] == "completed"
    path = f"/tasks/{task['task_id']}/result"
    files = unzipped(keyless.get(path))
    items = json.loads(files["paper/hybrid_auto/paper_content_list.json"])
    assert [item["text"] for item in items] == [sentence(page, "Polled") for page in (1, 2)]
    assert files["paper/hybrid_auto/paper_origin.pdf"] == pdf
    assert unzipped(Caller(farm.lite_url, "root").get(path)) == files


def test_dify_gets_the_content_list_as_a_string_and_the_images_as_data_uris(keyless):
    fields = {"return_md": "True", "return_content_list": "True", "return_images": "True"}

    assert keyless.get("/docs").status_code == 200
    reply = answer(post(keyless, "/file_parse", SURVEY, name="站 1.pdf", backend="lite", **fields))

    result = reply["results"]["站 1"]
    paths = [item["img_path"] for item in json.loads(result["content_list"]) if "img_path" in item]
    assert paths == re.findall(r"images/[^)]+", result["md_content"])
    assert len(paths) == len(result["images"]) == 3
    for path in paths:
        kind, _, content = result["images"][path.removeprefix("images/")].partition(",")
        assert kind == "data:image/jpeg;base64"
        Image.open(io.BytesIO(base64.b64decode(content))).load()


def test_newer_dify_finds_its_files_in_the_v1_zip(ann):
    [file] = ann.parse(ann.upload(SURVEY), output_formats=["zip", "structured_content"])["files"]

    archive = zipfile.ZipFile(io.BytesIO(ann.output(file, "zip")))

    assert archive.read("structured_content.json") == ann.output(file, "structured_content")
    pages = json.loads(archive.read("structured_content.json"))["pages"]
    assert pages[2]["blocks"][0]["content"] == "The survey reached station 3 before the rain began."
    assert pages[2]["blocks"][1]["image_source"] in archive.namelist()
    assert len(json.loads(archive.read("content_list.json"))) == 9


def test_a_word_file_gets_a_content_list_too(keyless, tmp_path):
    docx = word_report(tmp_path / "harbour.docx").read_bytes()
    fields = {"backend": "hybrid-auto-engine", "return_content_list": "true", "end_page_id": 99999}

    reply = answer(post(keyless, "/file_parse", docx, name="harbour.docx", **fields))

    items = json.loads(reply["results"]["harbour"]["content_list"])
    assert {"text", "list", "table", "image"} <= {item["type"] for item in items}
    assert "Traffic" in [item["text"] for item in items if "text_level" in item]


def test_files_of_one_name_stay_apart_and_inside_the_zip(keyless):
    pdfs = [numbered_pdf(1, label) for label in ("One", "Two")]

    files = unzipped(
        post(keyless, "/file_parse", *pdfs, name="../../...pdf", response_format_zip=1)
    )

    assert files["document/auto/document.md"].decode() == calm_markdown(1, "One")
    assert files["document_2/auto/document_2.md"].decode() == calm_markdown(1, "Two")


def test_a_failed_page_is_named_and_a_task_with_no_page_read_is_409(farm, keyless):
    for reader in ("scripted", "spare"):
        farm.script.set(2, "raise", reader)
    pdf, fields = numbered_pdf(3, "Torn"), {"parse_method": "ocr", "return_content_list": "true"}

    torn = answer(post(keyless, "/file_parse", pdf, **fields))
    lost = post(keyless, "/file_parse", pdf, start_page_id=1, end_page_id=1, **fields)

    assert torn["status"] == "completed"
    assert "Pages not read: 2." in torn["warnings"][0]
    assert "(Page 2 could not be read.)" in torn["results"]["paper"]["content_list"]
    assert (lost.status_code, lost.json()["status"]) == (409, "failed")
    assert lost.json()["error"].startswith("paper.pdf: ")
    assert keyless.get(lost.json()["result_url"]).status_code == 409


@pytest.mark.parametrize(
    ("second", "fields", "expected"),
    [
        (b"words", {}, (422, "unsupported_type")),
        (bytes(MAX_BYTES), {}, (413, "too_large")),
        (numbered_pdf(1), {"start_page_id": 1, "end_page_id": 5}, (422, "page_range_invalid")),
        (numbered_pdf(1), {"backend": "magic"}, (422, "invalid_request")),
        (numbered_pdf(1), {"backend": "olmocr"}, (422, "engine_not_offered")),
        (numbered_pdf(1), {"return_md": "perhaps"}, (422, "invalid_request")),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_form_is_refused_whole(farm, keyless, second, fields, expected):
    before = [job.id for job in farm.client.jobs()]

    assert refusal(post(keyless, "/tasks", fresh_pdf(2), second, **fields)) == expected
    assert [job.id for job in farm.client.jobs()] == before
    assert [key for key in farm.stored_keys() if key.startswith("refused/")] == []


def test_keyless_clients_share_one_backlog_which_health_counts(farm, keyless):
    farm.script.set(1, "gate")
    tasks = [answer(post(keyless, "/tasks", fresh_pdf())) for _ in range(3)]

    assert refusal(post(keyless, "/file_parse", fresh_pdf())) == (429, "backlog_full")
    health = answer(keyless.get("/health"))
    assert (health["status"], health["protocol_version"]) == ("healthy", 2)
    assert health["queued_tasks"] + health["processing_tasks"] == 3
    not_admitted = answer(Caller(farm.lite_url).get("/health"))
    assert not_admitted["queued_tasks"] + not_admitted["processing_tasks"] == 0
    farm.script.reset()
    assert [ended(keyless, task)["status"] for task in tasks] == ["completed"] * 3


def test_without_the_setting_a_keyless_client_is_refused_and_told_the_remedy(farm):
    for path in ("/file_parse", "/tasks"):
        refused = post(Caller(farm.lite_url), path, fresh_pdf())

        assert refusal(refused) == (401, "key_required")
        assert "PAGEFARM_KEYLESS_NETWORKS" in refused.json()["remedy"]


@pytest.mark.parametrize(
    "header",
    [("Authorization", "Bearer wrong"), ("Origin", "http://localhost"), ("X-Forwarded-For", HOST)],
)
def test_a_wrong_key_a_web_page_and_a_proxy_are_not_admitted(keyless, header):
    keyless.headers.update([header])

    assert post(keyless, "/tasks", fresh_pdf()).status_code == 401


def test_admission_opens_no_other_route_and_no_other_job(farm, keyless, ann):
    ours, anns = (answer(post(caller, "/file_parse", SURVEY)) for caller in (keyless, ann))
    document = answer(keyless.get("/openapi.json"))

    guarded = [route.split() for route, each in operations(document) if "security" in each]
    opened = {
        f"{method} {path}"
        for method, path in guarded
        if keyless.request(method, re.sub(r"\{\w+\}", ours["task_id"], path)).status_code != 401
    }

    assert opened - {"GET /health"} == {
        "POST /file_parse",
        "POST /tasks",
        "GET /tasks/{task_id}",
        "GET /tasks/{task_id}/result",
        "POST /v1/uploads",
        "PUT /v1/uploads/{upload_id}/content",
        "POST /v1/uploads/{upload_id}/complete",
        "POST /v1/parse/jobs",
        "GET /v1/parse/jobs/{job_id}",
        "GET /v1/files/{file_id}/content",
    }
    assert keyless.get(f"/v1/parse/jobs/{anns['task_id']}").status_code == 404
    for ending in ("", "/result"):
        assert keyless.get(f"/tasks/{anns['task_id']}{ending}").status_code == 404
        assert ann.get(f"/tasks/{ours['task_id']}{ending}").status_code == 404


def test_v1_file_parse_answers_as_mineru_4_does(farm):
    ann, pdf = Caller(farm.url, "ann"), numbered_pdf(3, "Four")
    query = {"page_range": "r1", "output_formats": ["markdown", "structured_content"]}
    inline = {"type": "inline", "name": "a.pdf", "data": base64.b64encode(pdf).decode()}
    raw = {"content": pdf, "headers": {"Content-Type": "application/octet-stream"}}
    named = {"filename": "a.pdf", "sha256sum": hashlib.sha256(pdf).hexdigest()}

    reply = answer(post(ann, "/v1/file_parse", pdf, b"words", params=query))
    of_json = answer(ann.post("/v1/file_parse", json={"files": [{"source": inline}]}))
    single = unzipped(ann.post("/v1/file_parse", params=named | {"response_format": "zip"}, **raw))

    good, bad = TaskResultResponse.model_validate(reply).files
    assert (reply["status"], bad.error.code, bad.content) == ("partial", "unsupported_type", {})
    assert good.content["markdown"] == sentence(3, "Four") + "\n"
    assert good.content["structured_content"]["pages"][0]["page_idx"] == 2
    assert of_json["files"][0]["content"] == {"markdown": calm_markdown(3, "Four")}
    assert single["markdown.md"].decode() == calm_markdown(3, "Four")
    several = unzipped(ann.get(reply["result_url"], params={"response_format": "zip"}))
    assert several["0001/markdown.md"].decode() == good.content["markdown"]
    assert json.loads(several["manifest.json"])["status"] == "partial"
    mismatch = ann.post("/v1/tasks", params={"sha256sum": "0" * 64}, **raw)
    assert mineru_refusal(mismatch) == (400, "file_hash_mismatch")
    api_server.ErrorResponse.model_validate(mismatch.json())


def test_a_v1_task_outlasts_its_wait_and_can_be_cancelled(farm, keyless):
    ann = Caller(farm.url, "ann")
    farm.script.set(1, "gate")

    waited = post(ann, "/v1/file_parse", fresh_pdf(), params={"wait_timeout": 1})

    task = TaskStatusResponse.model_validate(waited.json())
    assert waited.status_code == ann.get(task.result_url).status_code == 202
    assert answer(ann.delete(task.status_url))["status"] == "canceled"
    assert ann.get(task.result_url).status_code == 409


def test_a_form_with_fields_gets_the_older_answer_under_v1_too(farm):
    ann = Caller(farm.url, "ann")

    reply = answer(post(ann, "/v1/file_parse", numbered_pdf(2), return_md="true"))
    task = ended(ann, answer(post(ann, "/v1/tasks", numbered_pdf(2), return_md="true")))

    assert reply["results"] == {"paper": {"md_content": calm_markdown(2)}}
    assert answer(ann.get(task["result_url"]))["results"] == reply["results"]


def test_a_waiting_request_outlasts_the_loss_of_redis(farm, keyless):
    farm.script.set(1, "gate")
    reads = len(farm.script.reads())
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(post, keyless, "/file_parse", numbered_pdf(1, "Patient"))
        eventually(lambda: len(farm.script.reads()) > reads)
        farm.redis.kill()
        farm.redis.start()
        farm.script.reset()

        reply = answer(waiting.result())

    assert reply["results"]["paper"]["md_content"] == calm_markdown(1, "Patient")
