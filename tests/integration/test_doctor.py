import json
import re

import pytest
from pydantic import SecretStr

from pagefarm.local.doctor.examination import examine
from pagefarm.local.doctor.services import check_redis, check_store
from pagefarm_core.settings import Settings
from pagefarm_workers.gpu import cards
from tests.support.fake_nvml import A100, T4, install_gpus
from tests.support.farm import as_variables, run_pagefarm
from tests.support.mineru_stand_ins import fill_model_dir
from tests.support.servers import free_port


@pytest.fixture
def healthy(redis_server, tmp_path):
    model_dir = fill_model_dir(tmp_path / "models", "onnx")
    return {"redis_url": redis_server.url, "store": str(tmp_path / "store"), "model_dir": model_dir}


def test_a_healthy_machine_passes_and_shows_the_cards_ratio(healthy, s3, tmp_path):
    store = s3.new_prefix()
    settings = as_variables(healthy | {"store": store, "vram_gb": 24, "device": "cpu"})

    done = run_pagefarm("doctor", "--json", cwd=tmp_path, env=s3.env | settings)

    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (0, True)
    assert {check["name"]: check["status"] for check in report["checks"]} == dict.fromkeys(
        ["redis", "store", "weights", "gpu"], "ok"
    )
    plan = {"device": "cpu", "vram_gb": 24, "batch_ratio": 32, "slots": 2}
    assert report["worker"] == plan | {"line_batch_pixels": 32768}
    assert not s3.keys(store)


def test_each_fault_comes_with_its_remedy_and_no_password(tmp_path):
    (tmp_path / "file").touch()
    settings = {
        "redis_url": f"redis://:hunter2@127.0.0.1:{free_port()}",
        "store": tmp_path / "file" / "store",
        "model_dir": tmp_path,
        "device": "cuda",
        "engine": "mineru",
    }

    done = run_pagefarm(
        "doctor", cwd=tmp_path, env=as_variables(settings) | {"CUDA_VISIBLE_DEVICES": ""}
    )

    faults = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("fault")]
    assert (done.returncode, faults) == (1, ["redis", "store", "weights", "gpu"])
    for remedy in ("PAGEFARM_REDIS_URL", "PAGEFARM_STORE", "models download", "nvidia-smi"):
        assert remedy in done.stdout
    assert "hunter2" not in done.stdout + done.stderr


def test_a_laptop_that_only_converts_gets_warnings(tmp_path):
    nowhere = SecretStr(f"redis://127.0.0.1:{free_port()}")
    defaults = Settings(model_dir=tmp_path, device="cpu")
    vars(defaults)["redis_url"] = nowhere  # as if it were the default, not set by the user

    report = examine(defaults)

    assert (report.ok, report.engine) == (True, "lite")
    assert [check.status for check in report.checks] == ["warning", "warning", "ok", "ok", "ok"]


@pytest.mark.parametrize(
    ("option", "value", "status"),
    [("maxmemory-policy", "allkeys-lru", "fault"), ("appendonly", "no", "warning")],
)
def test_a_redis_that_could_lose_jobs_is_reported(redis_server, option, value, status):
    before = redis_server.client.config_get(option)[option]
    redis_server.client.config_set(option, value)
    try:
        check = check_redis(Settings(redis_url=redis_server.url))
    finally:
        redis_server.client.config_set(option, before)

    assert check.status == status
    assert option in check.remedy


def test_a_missing_bucket_is_a_fault(s3):
    check = check_store(Settings(store="s3://no-such-bucket/farm"))

    assert (check.status, bool(check.remedy)) == ("fault", True)


def test_a_card_that_torch_cannot_use_is_a_fault_with_torchs_error(healthy, monkeypatch):
    install_gpus(monkeypatch, *[T4] * 64, A100)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "64")  # which no real machine has

    report = examine(Settings(**healthy, engine="mineru"))

    weights, gpu = report.checks[2:]
    assert "MinerU-4_models_torch" in weights.message
    assert gpu.status == "fault"
    assert re.search(r"GPU 64 \(NVIDIA A100\): \w+Error: ", gpu.message)
    plan = {"device": "cuda:0", "vram_gb": 80, "batch_ratio": 64, "slots": 3}
    assert dict(report.worker) == plan | {"line_batch_pixels": 65536}


@pytest.mark.parametrize(("device", "status"), [("auto", "warning"), ("cuda", "fault")])
def test_a_card_without_torch_gets_the_command(healthy, monkeypatch, tmp_path, device, status):
    install_gpus(monkeypatch, A100)
    monkeypatch.setattr(cards, "find_spec", lambda name: None)

    report = examine(Settings(**healthy | {"model_dir": tmp_path}, engine="auto", device=device))

    [gpu] = [check for check in report.checks if check.name == "gpu"]
    assert (report.engine, gpu.status) == ("lite", status)
    assert 'pip install ".[gpu]"' in gpu.remedy
