"""`pagefarm convert`, as a user runs it."""

import json
import signal
from pathlib import Path

import pytest

import pagefarm
from tests.support.documents import scanned, text_pdf
from tests.support.farm import PAGEFARM, clean_environment, run_pagefarm
from tests.support.script import Script, calm_markdown, numbered_pdf
from tests.support.servers import Process, eventually

pytestmark = pytest.mark.slow

SCRIPTED = ("--engine", "scripted", "--slots", 1)


@pytest.fixture
def script(tmp_path):
    return Script(tmp_path / "script")


@pytest.fixture
def convert(tmp_path, script):
    return lambda *given: run_pagefarm("convert", *given, *SCRIPTED, cwd=tmp_path, env=script.env)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_bad_files_get_an_error_each_and_the_rest_of_the_batch_finishes(tmp_path, convert):
    write(tmp_path / "in/empty.pdf", b"")
    write(tmp_path / "in/letter.pdf", b"Dear reader, this is not a PDF.")
    write(tmp_path / "in/cut.pdf", numbered_pdf(3)[:60])
    write(tmp_path / "in/notes.json", b"not a document")
    write(tmp_path / "in/deep/[b]好 1%.PDF", numbered_pdf(3))

    run = convert("in")

    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    assert "empty.pdf is empty" in run.stderr
    assert all(f"failed: {name}.pdf: " in run.stderr for name in ("empty", "letter", "cut"))
    assert f"Skipped 1 file of other types:\n  {Path('in/notes.json')}" in run.stderr
    assert "succeeded: deep/[b]好 1%.PDF" in run.stdout
    assert (tmp_path / "out/deep/[b]好 1%.PDF/document.md").read_text() == calm_markdown(3)


def test_a_finished_document_is_skipped_until_something_changes(tmp_path, convert, script):
    write(tmp_path / "a.pdf", numbered_pdf(1))
    convert("a.pdf")

    assert "already done" in convert("a.pdf").stdout
    assert len(script.reads()) == 1
    script.set("version", "2")
    convert("a.pdf")
    convert("a.pdf", "--page-markers")
    write(tmp_path / "a.pdf", numbered_pdf(1, "Edited"))
    convert("a.pdf", "--page-markers")

    assert len(script.reads()) == 4
    assert "Edited" in (tmp_path / "out/a.pdf/document.md").read_text()


def test_fewer_pages_to_the_same_folder_say_where_the_whole_result_has_gone(tmp_path, convert):
    write(tmp_path / "a.pdf", numbered_pdf(5))
    convert("a.pdf")

    run = convert("a.pdf", "--pages", 4, "--ocr", "always")

    assert run.stdout.splitlines() == [
        "succeeded: a.pdf, 1 page -> out/a.pdf/document.md",
        "  This replaces a result of 5 pages made with other options (ocr, pages). "
        "That one is now in out/a.pdf/.earlier/1.",
    ]
    assert pagefarm.Result.load(tmp_path / "out/a.pdf/.earlier/1").markdown == calm_markdown(5)


def test_a_source_that_is_cut_off_is_partial_and_is_not_read_again(tmp_path, convert, script):
    whole = numbered_pdf(3)
    write(tmp_path / "a.pdf", whole.replace(b"/Pages", b"/Gone ").partition(b"xref")[0])

    first, second = convert("a.pdf"), convert("a.pdf")

    assert (first.returncode, second.returncode) == (3, 3), first.stderr
    assert script.pages_read() == [1, 2, 3]


def test_an_interrupted_run_resumes_and_leaves_no_process(tmp_path, convert, script):
    write(tmp_path / "a.pdf", numbered_pdf(6))
    script.set(5, "gate")
    command = [*PAGEFARM, "convert", "a.pdf", *SCRIPTED]
    first = Process(command, tmp_path / "log", clean_environment(**script.env))
    eventually(lambda: script.reads(5))
    processes = first.tree()

    first.popen.send_signal(signal.SIGINT)

    assert first.popen.wait(60) == 130
    assert "Traceback" not in first.output
    assert not any(process.is_running() for process in processes)
    script.reset()
    assert convert("a.pdf").returncode == 0
    assert script.pages_read() == [5, 6]
    assert (tmp_path / "out/a.pdf/document.md").read_text() == calm_markdown(6)


def test_inputs_of_one_name_keep_their_own_results_also_over_runs(tmp_path, convert):
    for folder in "xyz":
        write(tmp_path / folder / "a.pdf", numbered_pdf(1, folder))

    convert("x/a.pdf", "y/a.pdf")
    convert("z/a.pdf", "y/a.pdf")

    results = {path.parent.name: path.read_text() for path in tmp_path.glob("out/*/document.md")}
    names = ["a.pdf", "a.pdf-2", "a.pdf-3"]
    assert results == {name: calm_markdown(1, f) for name, f in zip(names, "xyz", strict=True)}


def test_a_result_never_overwrites_an_input(tmp_path, convert):
    write(tmp_path / "in/a.pdf", numbered_pdf(1))

    assert convert("in", "-o", "in").returncode == 0
    again = convert("in", "-o", "in")

    assert (tmp_path / "in/a.pdf").read_bytes() == numbered_pdf(1)
    assert again.stdout == "already done: a.pdf, 1 page -> in/a.pdf-2/document.md\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.pdf"], "no file or folder missing.pdf"),
        (["a.pdf", "--pages", "5-2"], "runs backwards"),
        (["a.pdf", "--engine", "tesseract"], "no engine 'tesseract'"),
        (["a.pdf", "--engine", "lite", "-o", "a.pdf"], "a.pdf is a file"),
        (["a.pdf", "--engine", "lite", "-o", "s3://scans/out"], "a folder on this machine"),
    ],
)
def test_bad_usage_exits_with_2_and_the_cause(tmp_path, arguments, cause):
    write(tmp_path / "a.pdf", numbered_pdf(1))

    run = run_pagefarm("convert", *arguments, cwd=tmp_path)

    assert (run.returncode, cause in run.stderr) == (2, True), run.stderr


def test_the_python_function_reads_a_scan_and_raises_for_a_bad_file(tmp_path):
    write(tmp_path / "scan.pdf", scanned(text_pdf(["The harbour opens at seven."])))
    write(tmp_path / "empty.pdf", b"")

    result = pagefarm.convert(tmp_path / "scan.pdf", engine="lite")
    result.save(tmp_path / "kept")

    assert "The harbour opens at seven." in result.markdown
    assert result.blocks[0]["page"] == 1
    assert json.loads((tmp_path / "kept/manifest.json").read_text())["state"] == "succeeded"
    with pytest.raises(pagefarm.PagefarmError, match="empty"):
        pagefarm.convert(tmp_path / "empty.pdf", engine="lite")


def test_reading_a_scan_leaves_no_telemetry_id_in_the_home_folder(tmp_path, monkeypatch):
    write(tmp_path / "scan.pdf", scanned(text_pdf(["The harbour opens at seven."])))
    home = tmp_path / "home"
    home.mkdir()
    for name in ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"):
        monkeypatch.delenv(name, raising=False)

    command = ("convert", "scan.pdf", "--engine", "lite", "--slots", 1)
    run = run_pagefarm(*command, cwd=tmp_path, env={"HOME": str(home)})

    assert run.returncode == 0, run.stderr
    assert not list(home.rglob("*onnxruntime*"))
