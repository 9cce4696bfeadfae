"""The Compose farm: from its images with `--images`, and otherwise from stand-ins for them."""

import json
import subprocess
import sys
from pathlib import Path

import boto3
import httpx
import pytest
import redis

from pagefarm import Client
from tests.support.compose import LocalCompose, copy_project, make_env
from tests.support.documents import joined, scanned, text_pdf
from tests.support.images import Container, StandIn, install_like
from tests.support.programs import program
from tests.support.servers import HOST, eventually, succeeds

TYPED, SCANNED = "The first page was typed.", "The second page came from a scanner."
IMPORT_ALL = """
import importlib, pkgutil
for name in ("pagefarm_api", "pagefarm_core", "pagefarm.feed"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        importlib.import_module(module.name)
"""

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]  # the first test installs packages


@pytest.fixture(scope="module")
def images(tmp_path_factory, request):
    if request.config.getoption("--images"):
        api, worker = Container("pagefarm-api"), Container("pagefarm-worker-cpu")
    else:
        api = StandIn(install_like("api/Dockerfile", tmp_path_factory.mktemp("api-image")))
        worker = StandIn(Path(sys.executable).parent)
    yield {"api/Dockerfile": api, "workers/Dockerfile": worker}
    api.close()
    worker.close()


@pytest.fixture(scope="module")
def compose(tmp_path_factory, request, images):
    program("weed")
    program("docker-compose")
    folder = copy_project(tmp_path_factory.mktemp("compose"))
    secrets = make_env(folder)
    compose = LocalCompose(folder, images)
    request.addfinalizer(compose.close)
    compose.up()
    compose.secrets = secrets
    compose.url = f"http://{HOST}:{compose.ports['8000']}"
    compose.s3_url = f"http://{HOST}:{compose.ports['8333']}"
    return compose


def test_the_api_image_has_no_model_runtime(images):
    command = images["api/Dockerfile"].command(["pip", "list", "--format=json"])
    listed = subprocess.run(command, capture_output=True)

    names = {package["name"].lower() for package in json.loads(listed.stdout)}

    assert {"pagefarm", "fastapi"} <= names
    assert not names & {"mineru", "docvortex", "rapidocr", "onnxruntime", "torch"}


def test_every_module_of_the_api_and_of_ingestion_imports_in_that_image(images, tmp_path):
    command = images["api/Dockerfile"].command(["python", "-I", "-c", IMPORT_ALL])

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


def test_an_upload_with_a_scan_is_converted(compose, tmp_path):
    path = tmp_path / "mixed.pdf"
    path.write_bytes(joined(text_pdf([TYPED]), scanned(text_pdf([SCANNED]))))

    with Client(compose.url, compose.secrets["PAGEFARM_API_KEY"]) as client:
        job = client.wait(client.submit(path), timeout=200)
        result = client.result(job)

    assert result.markdown.split() == f"{TYPED} {SCANNED}".split()


def test_the_thin_api_serves_its_console_and_metrics(compose):
    key = {"Authorization": f"Bearer {compose.secrets['PAGEFARM_API_KEY']}"}

    assert "<html" in httpx.get(compose.url, follow_redirects=True).text
    assert 'live_slots{queue="lite"} 1' in httpx.get(f"{compose.url}/metrics", headers=key).text


def test_a_file_dropped_in_the_bucket_becomes_markdown(compose):
    keys = compose.secrets["S3_ACCESS_KEY"], compose.secrets["S3_SECRET_KEY"]
    s3 = boto3.session.Session(*keys, None, "us-east-1").client("s3", endpoint_url=compose.s3_url)

    s3.put_object(Bucket="documents", Key="in/a b.pdf", Body=text_pdf([TYPED]))

    def get(name):
        return s3.get_object(Bucket="documents", Key=f"out/a b.pdf/{name}")["Body"].read()

    eventually(lambda: succeeds(lambda: get("manifest.json")), what="the result")
    assert TYPED in get("document.md").decode()


def test_the_api_the_store_and_redis_each_want_their_secret(compose):
    assert httpx.get(f"{compose.url}/v1/jobs").status_code == 401
    assert httpx.get(f"{compose.s3_url}/documents").status_code == 403
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(f"redis://{HOST}:{compose.ports['6379']}").ping()


def test_redis_keeps_a_log_and_evicts_nothing(compose):
    client = redis.Redis.from_url(compose.environment("api")["PAGEFARM_REDIS_URL"])

    assert client.info("persistence")["aof_enabled"] == 1
    assert client.info("memory")["maxmemory_policy"] == "noeviction"


def test_the_buckets_step_passes_again_on_the_next_start(compose):
    del compose.processes["buckets"]

    compose.start("buckets")

    assert compose.processes["buckets"].popen.wait(60) == 0
