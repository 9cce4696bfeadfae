"""Keys, allowed prefixes, passwords and odd names, on a real farm."""

import contextlib
import io
import json
import re
import zipfile
from urllib.parse import unquote

import pytest

from pagefarm_api.http.openapi import operations
from tests.support.api_calls import Caller, answer, fresh_pdf, refusal
from tests.support.odd_documents import encrypted
from tests.support.script import calm_markdown, numbered_pdf

KEYS = {"ann": "key-of-ann-41c7", "bob": "key-of-bob-90d2", "root": "key-of-root-6e55"}
PASSWORD = "open-sesame-7f3a"
RESULT_FILES = ["content.json", "document.md", "manifest.json", "middle.json"]
STORED_FILES = [".readings.zip", *RESULT_FILES]
PUBLIC = {"/healthz", "/readyz", "/v1/health", "/v1/tiers", "/v1/models", "/v1/models/{model}"}


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(
        server_keys=f"{KEYS['ann']},{KEYS['bob']}", admin_keys=KEYS["root"], log_level="debug"
    )
    worker = farm.start_worker(wait=False)
    farm.start_api(allowed_prefixes=f"*:{farm.prefix}")
    farm.await_worker(worker)
    farm.ann, farm.bob, farm.root = (Caller(farm.url, key) for key in KEYS.values())
    return farm


def routes(farm):
    document = answer(farm.http.get("/openapi.json"))
    return [route.split() for route, _ in operations(document)]


def filled(path, job_id="0" * 24):
    values = {"job_id": job_id, "path": "document.md"}
    return re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], "1"), path)


def test_every_route_under_v1_but_the_descriptions_of_the_server_needs_a_key(farm):
    stranger = Caller(farm.url, "not-a-key")
    guarded = [(m, path) for m, path in routes(farm) if path[:4] == "/v1/" and path not in PUBLIC]

    for caller in (farm.http, stranger):
        for method, path in guarded:
            response = caller.request(method, filled(path))
            assert response.status_code == 401, (method, path)
            assert response.headers["WWW-Authenticate"] == "Bearer"
    assert len(guarded) > 20
    assert refusal(farm.http.get("/v1/jobs")) == (401, "key_required")
    assert refusal(stranger.get("/v1/jobs")) == (401, "wrong_key")
    assert farm.http.get("/healthz").is_success


def test_on_every_job_route_another_keys_job_looks_like_none(farm):
    job = farm.ann.convert(fresh_pdf(), batch="anns")
    job_routes = [route for route in routes(farm) if route[1].startswith("/v1/jobs/{job_id}")]

    for method, path in job_routes:
        theirs = farm.bob.request(method, filled(path, job["id"]))
        assert refusal(theirs) == (404, "job_not_found"), (method, path)
        assert theirs.content == farm.bob.request(method, filled(path)).content
    assert len(job_routes) >= 6
    assert job["id"] not in farm.bob.job_ids()
    assert farm.bob.job_ids(batch="anns") == []
    assert answer(farm.ann.get(f"/v1/jobs/{job['id']}")) == job


def test_an_admin_key_lists_reads_and_erases_everyones_jobs(farm):
    anns, bobs = (key.convert(numbered_pdf(1), batch="all")["id"] for key in (farm.ann, farm.bob))

    assert farm.root.job_ids(batch="all") == [bobs, anns]
    assert farm.root.get(f"/v1/jobs/{anns}/files/document.md").text == calm_markdown(1)
    assert farm.root.delete(f"/v1/jobs/{anns}").status_code == 204
    assert refusal(farm.ann.get(f"/v1/jobs/{anns}")) == (404, "job_not_found")
    assert not [key for key in farm.stored_keys() if anns in key]


def test_an_s3_source_is_read_in_place_and_its_result_goes_to_the_output(farm, s3):
    source = f"{farm.prefix}/in/a b+c%20.pdf"
    s3.put(source, numbered_pdf(3, "Stored"))

    request = {"source": source, "output": f"{farm.prefix}/out"}
    job = farm.ann.ended(farm.ann.post("/v1/jobs", json=request))

    assert job["output"] == f"{farm.prefix}/out/a b+c%20.pdf/"
    assert sorted(s3.keys(job["output"])) == STORED_FILES
    assert s3.get(job["output"] + "document.md").decode() == calm_markdown(3, "Stored")
    assert farm.ann.get(f"/v1/jobs/{job['id']}/files/document.md").text == calm_markdown(
        3, "Stored"
    )
    assert not [key for key in farm.stored_keys() if key.startswith(f"data/{job['id']}/source")]


def test_sources_and_outputs_outside_the_allowed_prefixes_are_refused(farm, s3):
    inside, elsewhere = f"{farm.prefix}/ok.pdf", s3.new_prefix()
    for source in (inside, f"{elsewhere}/a.pdf"):
        s3.put(source, numbered_pdf(1))

    def refused(**request):
        return refusal(farm.root.post("/v1/jobs", json=request))

    for place in (elsewhere, f"{farm.prefix}-sibling", farm.store):
        assert refused(source=f"{place}/a.pdf") == (403, "prefix_not_allowed")
        assert refused(source=inside, output=place) == (403, "prefix_not_allowed")
        assert refusal(farm.ann.submit(fresh_pdf(), output=place)) == (403, "prefix_not_allowed")
    assert refused(source=f"{farm.prefix}/../a.pdf") == (422, "invalid_options")
    assert refused(source="a.pdf") == (422, "invalid_options")
    assert refused(source=f"{farm.prefix}/absent.pdf") == (422, "source_not_found")
    assert s3.keys(elsewhere) == ["a.pdf"]


def test_a_result_that_a_newer_job_replaced_is_not_served(farm):
    output = f"{farm.prefix}/shared"
    older, newer = (farm.ann.convert(fresh_pdf(), output=output) for _ in range(2))

    for path in ("files/document.md", "result.zip"):
        assert refusal(farm.ann.get(f"/v1/jobs/{older['id']}/{path}")) == (404, "result_replaced")
        assert farm.ann.get(f"/v1/jobs/{newer['id']}/{path}").is_success


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("../../up.pdf", "up.pdf"),
        ("a \"b\"; c=<d>&'e'.pdf", "a \"b\"; c=<d>&'e'.pdf"),
        ("résumé 報告 📄 %41+#?.pdf", "résumé 報告 📄 %41+#?.pdf"),
        ("two\r\nX-Lines: yes.pdf", "two__X-Lines: yes.pdf"),
        ("..", "document"),
    ],
)
def test_an_odd_name_stays_text_in_keys_headers_and_zips(farm, s3, name, folder):
    output = f"{farm.prefix}/{s3.new_prefix()[-12:]}"

    job = farm.ann.convert(numbered_pdf(1), name=name, output=output)

    response = farm.ann.get(f"/v1/jobs/{job['id']}/result.zip")
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    assert sorted(s3.keys(output)) == [f"{folder}/{file}" for file in STORED_FILES]
    assert sorted(archive.namelist()) == RESULT_FILES
    assert json.loads(archive.read("manifest.json"))["source"]["name"] == job["name"]
    encoded = response.headers["Content-Disposition"].partition("filename*=UTF-8''")[2]
    assert re.fullmatch(r"[\w.%~-]+", encoded, re.ASCII)
    assert unquote(encoded) == f"{folder}.zip"


@pytest.mark.parametrize("name", ['say "when".pdf', "報告; 100%.pdf", "long" * 200 + ".pdf"])
def test_the_name_of_a_forms_file_arrives_unchanged(farm, name):
    job = farm.ann.convert(numbered_pdf(1), filename=name, output=f"{farm.prefix}/named")

    assert (job["state"], job["name"]) == ("succeeded", name)


@pytest.mark.parametrize(
    "path",
    ["..%2F..%2Fjob.json", "images/%2E%2E", "images/a%00b", "images/" + "n" * 2000, "images/"],
)
def test_a_path_that_is_no_file_of_the_result_is_not_found(farm, path):
    job = farm.ann.convert(numbered_pdf(1))

    response = farm.ann.get(f"/v1/jobs/{job['id']}/files/{path}")

    assert refusal(response) == (404, "file_not_found")


def test_a_missing_or_wrong_password_is_said_though_a_result_could_be_reused(farm):
    sealed = encrypted(numbered_pdf(2, "Sealed"), PASSWORD)
    first = farm.ann.convert(sealed, password=PASSWORD, idempotency_key="sealed")

    for repeat in ({}, {"idempotency_key": "sealed"}):
        assert refusal(farm.ann.submit(sealed, **repeat)) == (422, "password_required")
        assert refusal(farm.ann.submit(sealed, password="no", **repeat)) == (422, "wrong_password")
    assert farm.ann.convert(sealed, password=PASSWORD)["reused_from"] == first["id"]
    assert farm.markdown(first["id"]) == calm_markdown(2, "Sealed")


def test_an_encrypted_s3_source_needs_its_password_though_it_was_uploaded_before(farm, s3):
    sealed, source = encrypted(fresh_pdf(), PASSWORD), f"{farm.prefix}/sealed.pdf"
    s3.put(source, sealed)
    farm.ann.convert(sealed, password=PASSWORD)

    def post(**request):
        return farm.ann.post("/v1/jobs", json={"source": source, **request})

    assert refusal(post(password="no")) == (422, "wrong_password")
    assert farm.ann.ended(post(password=PASSWORD))["state"] == "succeeded"
    without = farm.ann.ended(post())
    assert (without["state"], without["reused_from"]) == ("failed", None)
    assert without["error"]["code"] == "password_required"


def test_passwords_and_keys_reach_neither_redis_nor_the_store_nor_the_logs(farm, s3):
    sealed = encrypted(fresh_pdf(), PASSWORD)
    answers = [
        json.dumps(farm.ann.convert(sealed, password=PASSWORD)),
        farm.bob.submit(sealed, password=PASSWORD + "!").text,
        farm.bob.submit(sealed, password=PASSWORD, pages="backwards").text,
        farm.root.post("/v1/jobs", json={"password": [PASSWORD]}).text,
    ]

    # Redis's append-only file has every write since it started, also of keys that are gone.
    places = {str(path): path.read_bytes() for path in farm.redis.folder.rglob("*.aof")}
    assert json.loads(answers[0])["id"].encode() in b"".join(places.values())
    for key in farm.stored_keys():
        with contextlib.suppress(s3.client.exceptions.NoSuchKey):  # tidied in the meantime
            places[key] = key.encode() + s3.get(f"{farm.store}/{key}")
    places |= {"logs": farm.logs().encode(), "answers": "".join(answers).encode()}
    for secret in (PASSWORD, *KEYS.values()):
        assert [place for place, content in places.items() if secret.encode() in content] == []
