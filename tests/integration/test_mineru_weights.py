import os
import subprocess
import sys
from importlib.resources import files

import pytest

from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru.weights import COMPLETE, REPOSITORIES, weights_present
from tests.support.fake_hub import fake_hub
from tests.support.fake_nvml import T4, install_gpus
from tests.support.mineru_stand_ins import fill_model_dir


def download(hub, folder, *flags):
    environment = {
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(folder / "hub-cache"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "MINERU_HOME": str(folder / "mineru"),
        "NO_PROXY": "127.0.0.1",
    }
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    command = ["models", "download", "--model-dir", folder / "models", *flags]
    return subprocess.run(
        [sys.executable, "-m", "pagefarm", *command],
        env=inherited | environment,
        capture_output=True,
        text=True,
    )


def test_the_listed_files_are_those_that_mineru_loads():
    import yaml
    from mineru.model import registry

    resources = files("mineru.model._internal.pytorchocr.utils") / "resources"
    languages = yaml.safe_load((resources / "models_config.yml").read_text())["lang"].values()
    in_folders = {f"OCR/paddleocr/{each[kind]}" for each in languages for kind in ("det", "rec")}
    in_folders.add(f"Layout/PP-DocLayoutV2/{registry.MODEL_COMPLETE_MARKER}")
    torch_paths = set(registry.small_model_repo("torch").paths.values())

    assert set(REPOSITORIES["onnx"].files) == set(registry.small_model_repo("onnx").paths.values())
    assert set(REPOSITORIES["torch"].files) == in_folders | (
        torch_paths - {"OCR/paddleocr", "Layout/PP-DocLayoutV2"}
    )
    assert [repository.name for repository in REPOSITORIES.values()] == [
        *(registry.small_model_repo(backend).local_name for backend in ("onnx", "torch")),
        *(registry.vlm_model_repo(engine).local_name for engine in ("vllm", "llama-cpp")),
    ]


def test_weights_are_present_only_if_they_are_whole_and_fit_the_tier(tmp_path):
    settings = Settings(model_dir=tmp_path, device="cpu")
    assert not weights_present(settings, "basic")

    fill_model_dir(tmp_path, "onnx")
    assert weights_present(settings, "basic")
    assert not weights_present(settings, "standard")
    assert weights_present(settings.model_copy(update={"mineru_vlm_url": "http://v"}), "standard")
    fill_model_dir(tmp_path, "llama-cpp")
    assert weights_present(settings, "advanced")

    next(tmp_path.rglob("unet.onnx")).unlink()
    assert not weights_present(settings, "basic")


def test_a_gpu_needs_the_torch_weights(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs torch; its CPU build will do")
    install_gpus(monkeypatch, T4)
    settings = Settings(model_dir=fill_model_dir(tmp_path, "onnx"))

    assert not weights_present(settings, "basic")
    fill_model_dir(tmp_path, "torch")
    assert weights_present(settings, "basic")


def test_a_machine_without_a_gpu_fills_a_folder_for_one_and_then_needs_no_hub(tmp_path):
    served = [file.replace(COMPLETE, "config.json") for file in REPOSITORIES["torch"].files]
    with fake_hub(served) as hub:
        first = download(hub, tmp_path, "--device", "cuda")
        hub.requests.clear()
        second = download(hub, tmp_path, "--device", "cuda")

    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert not REPOSITORIES["torch"].missing(tmp_path / "models")
    assert next(tmp_path.rglob("unet.onnx")).read_text() == "Table/unet.onnx"
    assert not hub.requests
    assert not (tmp_path / "mineru" / "config.yaml").exists()


def test_a_hub_that_refuses_gives_the_cause_and_a_way_out(tmp_path):
    with fake_hub([]) as hub:
        refused = download(hub, tmp_path, "--device", "cpu")

    said = " ".join(refused.stderr.split())
    assert refused.returncode == 1
    assert "MinerU-4_models_onnx could not be downloaded from huggingface" in said
    assert "403" in said
    assert "PAGEFARM_MODEL_SOURCE=modelscope" in said
    assert "Traceback" not in said
