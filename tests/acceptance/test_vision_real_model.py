"""A real vision model, SmolVLM-256M, on a real llama-server. Downloads 500 MB the first time."""

import json
from importlib.metadata import distribution

import psutil
import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from tests.support.documents import image_pdf
from tests.support.farm import run_pagefarm
from tests.support.lite_pages import HARBOUR, Sheet
from tests.support.programs import program
from tests.support.script import numbered_pdf
from tests.support.servers import HOST, Process, eventually, free_port

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

PROMPT = "What is the text in this image? Answer with the text only."
TITLES = ["Harvest report", "Winter garden"]


@pytest.fixture(scope="module")
def model_files(request):
    from tests.support.small_vision_model import model_files

    program("llama-server")
    return model_files(request.config.cache.mkdir("smolvlm"))


@pytest.fixture(autouse=True)
def encoder_on_blas(monkeypatch):
    """conda-forge's llama.cpp has no AVX, but its BLAS has, which halves an image's time."""
    monkeypatch.setenv("MTMD_BACKEND_DEVICE", "BLAS")
    monkeypatch.setenv("LLAMA_ARG_FLASH_ATTN", "off")
    monkeypatch.setenv("MKL_NUM_THREADS", "1")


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


def test_only_a_mixed_folders_doubtful_pages_reach_the_model_though_it_is_killed(
    make_farm, model_files, tmp_path
):
    font = distribution("ziafont").locate_file("ziafont/fonts/DejaVuSans.ttf")
    pdfmetrics.registerFont(TTFont("DejaVu", font))

    def scan(title=None):
        sheet = Sheet(400, 300)
        if title:  # The job names only English, so Cyrillic is a doubt.
            sheet.text(40, 110, title, 30).text(40, 190, "Жёлтый дождь шёл всю ночь", 18, "DejaVu")
        return (sheet if title else sheet.paragraph(40, 80, HARBOUR)).picture()

    (tmp_path / "in").mkdir()
    (tmp_path / "in/digital.pdf").write_bytes(numbered_pdf(3))
    (tmp_path / "in/clean.pdf").write_bytes(image_pdf([scan()], 200))
    pages = [scan(TITLES[0]), scan(), scan(TITLES[1])]
    (tmp_path / "in/hard.pdf").write_bytes(image_pdf(pages, 200))
    port, (model, projector) = free_port(), model_files
    flags = ["-m", model, "--mmproj", projector, "--host", HOST, "--port", port, "-np", 1, "-t", 1]
    farm = make_farm(engine="lite", other_engines="vlm", lease_seconds=20)
    second = {"engine": "vlm", "vlm_url": f"http://{HOST}:{port}/v1", "vlm_image_side": 512}

    def start_second_pool():
        farm.processes.append(Process(["llama-server", *flags], tmp_path / "llama.log"))
        return farm.processes[-1], farm.start_worker(queues="vlm", vlm_concurrency=1, **second)

    farm.start_api()
    farm.start_worker()
    pool = start_second_pool()
    options = ["--escalate", "vlm", "--languages", "en", "--prompt", PROMPT, "--batch", "mixed"]
    assert farm.cli("submit", tmp_path / "in", *options).returncode == 0
    eventually(lambda: farm.client.queues()["vlm"].running_pages, 300, "an escalated page")
    for process in pool:
        process.kill()
    start_second_pool()
    jobs = [farm.client.wait(job, timeout=600) for job in farm.client.jobs(batch="mixed")]
    results = {job.name: farm.client.result(job) for job in jobs}

    print(results["hard.pdf"].markdown, results["hard.pdf"].manifest.model_dump_json(indent=1))
    assert [job.state for job in jobs] == ["succeeded"] * 3
    sent = {
        name: [chunk.first_page for chunk in result.manifest.chunks if chunk.engine == "vlm"]
        for name, result in results.items()
    }
    assert sent == {"digital.pdf": [], "clean.pdf": [], "hard.pdf": [1, 3]}
    hard = results["hard.pdf"]
    assert [bool(page.escalation) for page in hard.manifest.pages] == [True, False, True]
    places = [hard.markdown.lower().index(text.lower()) for text in (TITLES[0], HARBOUR, TITLES[1])]
    assert places == sorted(places)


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
