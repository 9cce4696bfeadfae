"""A real vision model, SmolVLM-256M, on a real llama-server. Downloads 500 MB the first time."""

import json
import shutil

import psutil
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support.documents import image_pdf
from tests.support.farm import run_pagefarm
from tests.support.servers import HOST, Process, eventually, free_port

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(1200),
    pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama.cpp's llama-server"),
]

PROMPT = "What is the text in this image? Answer with the text only."
TITLES = ["Harvest report", "Winter garden"]


@pytest.fixture(scope="module")
def model_files(request):
    from tests.support.small_vision_model import model_files

    return model_files(request.config.cache.mkdir("smolvlm"))


def signs(folder, titles):
    pictures = [Image.new("L", (800, 400), "white") for _ in titles]
    for picture, title in zip(pictures, titles, strict=True):
        ImageDraw.Draw(picture).text((80, 150), title, "black", ImageFont.load_default(80))
    (folder / "signs.pdf").write_bytes(image_pdf(pictures))
    return folder / "signs.pdf"


def test_killing_the_server_in_mid_job_and_restarting_it_loses_nothing(
    make_farm, model_files, tmp_path
):
    port, (model, projector) = free_port(), model_files
    flags = ["-m", model, "--mmproj", projector, "--host", HOST, "--port", port, "-np", 1, "-t", 1]
    farm = make_farm(engine="vlm", lease_seconds=30, env={"TMPDIR": str(tmp_path)})

    def start_server():
        farm.processes.append(Process(["llama-server", *flags], tmp_path / "llama.log"))
        return farm.processes[-1]

    server = start_server()
    farm.start_api()
    farm.start_worker(queues="vlm,reduce", vlm_url=f"http://{HOST}:{port}/v1", vlm_image_side=512)
    job = farm.client.submit(signs(tmp_path, TITLES), chunk_pages=1, prompt=PROMPT)
    eventually(lambda: farm.client.status(job).pages.done == 1, 400, "the first page")
    eventually(
        lambda: (tmp_path / "llama.log").read_text().count("processing task") == 3,
        what="the second page to be sent",
    )
    server.kill()
    eventually(lambda: any(f":{port}/v1" in w.message for w in farm.client.status(job).warnings))
    start_server()
    farm.client.wait(job, timeout=600)
    result = farm.client.result(job)

    print(result.markdown, result.manifest.model_dump_json(indent=1))
    assert result.manifest.state == "succeeded"
    first, second = (result.markdown.lower().index(title.lower()) for title in TITLES)
    assert first < second
    assert [(page.engine, page.model) for page in result.manifest.pages] == [
        ("vlm", model.name)
    ] * 2
    assert result.manifest.versions["vlm.server"].startswith("llamacpp b")


def test_convert_runs_a_llama_server_of_its_own_and_leaves_none_behind(model_files, tmp_path):
    settings = {
        "PAGEFARM_LLAMA_MODEL": str(model_files[0]),
        "PAGEFARM_LLAMA_MMPROJ": str(model_files[1]),
        "PAGEFARM_LLAMA_PARALLEL": "1",
        "PAGEFARM_LLAMA_ARGS": "--threads 1",
        "PAGEFARM_VLM_IMAGE_SIDE": "512",
        "TMPDIR": str(tmp_path),
    }
    flags = ["-o", "out", "--engine", "vlm", "--prompt", PROMPT]
    done = run_pagefarm("convert", signs(tmp_path, TITLES[:1]), *flags, cwd=tmp_path, env=settings)

    assert done.returncode == 0, done.stderr
    assert TITLES[0].lower() in (tmp_path / "out/signs.pdf/document.md").read_text().lower()
    manifest = json.loads((tmp_path / "out/signs.pdf/manifest.json").read_text())
    assert manifest["versions"]["vlm.files"] == " ".join(path.name for path in model_files)
    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert not any(str(model_files[0]) in command for command in commands)
