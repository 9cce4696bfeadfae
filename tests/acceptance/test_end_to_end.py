"""Real OCR through the API, Redis, separately started workers and S3."""

import io
import zipfile
from pathlib import Path

import pytest

from tests.support.documents import joined, scanned, text_pdf
from tests.support.farm import run_pagefarm

SAMPLE = Path(__file__).parents[2] / "examples" / "sample.pdf"
WORDS = ["apples", "bricks", "candles", "drums", "engines", "feathers"]


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(engine="lite", lease_seconds=30)
    farm.start_api()
    farm.workers = [farm.start_worker(name, wait=False) for name in ("one", "two")]
    for worker in farm.workers:
        farm.await_worker(worker)
    return farm


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    pages = [text_pdf([f"This page counts the {word} in the yard."]) for word in WORDS]
    path = tmp_path_factory.mktemp("inputs") / "mixed.pdf"
    path.write_bytes(joined(*(scanned(p) if n % 3 else p for n, p in enumerate(pages))))
    return path


def test_two_workers_share_a_document_and_every_page_appears_once_in_order(farm, mixed):
    result = farm.client.result(farm.client.submit(mixed, chunk_pages=1))

    assert [word for word in result.markdown.split() if word in WORDS] == WORDS
    assert [page.route for page in result.manifest.pages] == ["text", "ocr", "ocr"] * 2
    assert {chunk.worker for chunk in result.manifest.chunks} == {"one", "two"}


def test_the_zip_has_the_files_that_the_api_serves(farm):
    job = farm.finish(farm.client.submit(SAMPLE))

    archive = zipfile.ZipFile(io.BytesIO(farm.http.get(f"/v1/jobs/{job.id}/result.zip").content))

    assert {"document.md", "content.json", "middle.json", "manifest.json"} <= {*archive.namelist()}
    assert all(archive.read(path) == farm.client.file(job, path) for path in archive.namelist())


def test_the_farm_gives_the_bytes_of_convert_with_two_workers_or_one(farm, tmp_path):
    converted = run_pagefarm(
        "convert", SAMPLE, "--engine", "lite", "--chunk-pages", 2, cwd=tmp_path
    )
    assert converted.returncode == 0, converted.stderr
    expected = (tmp_path / "out/sample.pdf/document.md").read_bytes()

    with_two = farm.markdown(farm.client.submit(SAMPLE, chunk_pages=2))
    assert farm.workers[1].stop() == 0
    with_one = farm.markdown(farm.client.submit(SAMPLE, chunk_pages=2, force=True))

    assert with_two.encode() == with_one.encode() == expected
