"""`pagefarm models download --engine lite`, against a loopback server, and who advises it."""

import hashlib
import re

import pytest
from typer.testing import CliRunner

from pagefarm.cli.app import app
from pagefarm.local import engine_choice
from pagefarm_core.errors import PagefarmError
from pagefarm_core.settings import Settings
from pagefarm_workers.inference import download
from pagefarm_workers.inference.model_files import find_models
from tests.support.documents import image_pdf, text_pdf
from tests.support.fake_hub import fake_hub
from tests.support.farm import run_pagefarm
from tests.support.fast_models import with_fast_models
from tests.support.lite_pages import Sheet

NAMES = ["PP-OCRv6_det_tiny.onnx", "PP-OCRv6_rec_tiny.onnx"]
ADVICE = "pagefarm models download --engine lite"


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr("pagefarm_core.logs.configure_logs", lambda _: None)
    with fake_hub(NAMES) as server:
        server.published = {
            f"{server.url}/resolve/v1/{name}": hashlib.sha256(name.encode()).hexdigest()
            for name in NAMES
        }
        monkeypatch.setattr(download, "published_models", lambda *_: server.published)
        yield server


def test_rapidocr_gives_an_address_and_a_hash_for_each_model():
    published = download.published_models()

    assert [url.rpartition("/")[2] for url in published] == NAMES
    assert all(url.startswith("https://") for url in published)
    assert all(re.fullmatch("[0-9a-f]{64}", sha256) for sha256 in published.values())


@pytest.mark.parametrize(("script", "name"), [("Cyrillic", "cyrillic"), ("Hangul", "korean")])
def test_rapidocr_gives_one_recogniser_for_a_script(script, name):
    [url] = download.published_models(script)

    assert url.endswith(f"/{name}_PP-OCRv5_rec_mobile.onnx")


def test_languages_add_a_recogniser_for_each_of_their_scripts(hub, tmp_path):
    arguments = [*ADVICE.split()[1:], "--model-dir", str(tmp_path), "--languages"]

    refused = CliRunner().invoke(app, [*arguments, "ru,he"])
    assert "tesseract-ocr-heb" in refused.exception.notice.remedy and not hub.requests
    done = CliRunner().invoke(app, [*arguments, "ru,uk,th,en"])

    assert done.exit_code == 0, done.output
    assert [*find_models(Settings(model_dir=tmp_path)).scripts] == ["Cyrillic", "Thai"]


def test_the_models_go_where_the_engine_looks_and_are_fetched_once(hub, tmp_path):
    for _ in range(2):
        done = CliRunner().invoke(app, [*ADVICE.split()[1:], "--model-dir", str(tmp_path)])
        assert done.exit_code == 0, done.output

    files = find_models(Settings(model_dir=tmp_path))
    assert [path.read_text() for path in (files.fast_detector, files.fast.model)] == NAMES
    assert files.fast_detector.stat().st_mode & 0o004
    assert len(hub.requests) == 2


@pytest.mark.parametrize(("fault", "cause"), [("hash", "does not match"), ("refusal", "403")])
def test_a_failed_download_leaves_no_file(hub, tmp_path, fault, cause):
    if fault == "hash":
        hub.published = dict.fromkeys(hub.published, "0" * 64)
    else:
        hub.files = []

    with pytest.raises(PagefarmError, match=cause) as caught:
        download.download_fast_models(Settings(lite_model_dir=tmp_path))

    assert caught.value.code == "download_failed"
    assert not list((tmp_path / "fast").iterdir())


def test_a_users_own_fast_models_are_left_alone(hub, tmp_path):
    (tmp_path / "fast").mkdir()
    (tmp_path / "fast/my_rec.onnx").write_text("mine")

    with pytest.raises(PagefarmError, match="already holds other models: my_rec"):
        download.download_fast_models(Settings(lite_model_dir=tmp_path))
    assert not hub.requests


def test_doctor_advises_the_download_until_the_models_are_there(tmp_path):
    env = {"PAGEFARM_ENGINE": "lite", "PAGEFARM_MODEL_DIR": str(tmp_path)}
    assert ADVICE in run_pagefarm("doctor", "--json", cwd=tmp_path, env=env).stdout

    with_fast_models(tmp_path / "lite")

    report = run_pagefarm("doctor", "--json", cwd=tmp_path, env=env).stdout
    assert ADVICE not in report and "det.onnx" in report


@pytest.mark.slow
def test_convert_advises_the_download_after_long_work_on_scans(tmp_path, monkeypatch):
    (tmp_path / "scan.pdf").write_bytes(
        image_pdf([Sheet(300, 200).text(40, 90, "a boat").picture()])
    )
    (tmp_path / "text.pdf").write_bytes(text_pdf([["A page that has a text layer of its own."]]))
    monkeypatch.setenv("PAGEFARM_MODEL_DIR", str(tmp_path))
    monkeypatch.setattr(engine_choice, "_LONG_SECONDS", 0)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def is_advised(name):
        arguments = [
            "convert",
            str(tmp_path / name),
            "-o",
            str(tmp_path / "out"),
            "--engine",
            "lite",
        ]
        done = CliRunner().invoke(app, arguments)
        assert done.exit_code == 0, done.output
        return ADVICE in done.output

    assert [*map(is_advised, ["text.pdf", "scan.pdf", "scan.pdf"])] == [False, True, False]
