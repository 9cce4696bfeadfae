"""Pipes and loops of links among the inputs."""

import os

import pytest

import pagefarm
from pagefarm.inputs import find_inputs
from pagefarm_core.errors import PagefarmError
from tests.support.farm import run_pagefarm
from tests.support.odd_documents import numbered_pdf
from tests.support.servers import free_port

ODD = ["here.pdf", "loop.pdf", "pipe.pdf", "there.pdf", "to-pipe.pdf"]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "good.pdf").write_bytes(numbered_pdf(1))
    os.mkfifo(folder / "pipe.pdf")
    links = {"loop": "loop", "here": "there", "there": "here", "to-pipe": "pipe"}
    for name, target in links.items():
        (folder / f"{name}.pdf").symlink_to(f"{target}.pdf")
    return folder


def test_they_are_set_aside_in_a_folder_and_when_named(folder):
    for paths in ([folder], sorted(folder.iterdir())):
        found = find_inputs(paths)
        assert [document.name for document in found.documents] == ["good.pdf"]
        assert [path.name for path in found.others] == ODD


def test_a_link_to_a_lost_file_still_gets_its_error(folder):
    (folder / "lost.pdf").symlink_to("nowhere.pdf")
    assert "lost.pdf" in [document.name for document in find_inputs([folder]).documents]


@pytest.mark.slow
def test_convert_names_them_and_converts_the_rest(folder):
    run = run_pagefarm("convert", "in", "--engine", "lite", "--slots", 1, cwd=folder.parent)
    assert run.returncode == 0, run.stderr
    assert all(f"  in/{name}\n" in run.stderr for name in ODD)
    assert "This is sheet 1." in (folder.parent / "out/good.pdf/document.md").read_text()


@pytest.mark.slow
def test_submit_names_them_and_sends_nothing(folder):
    (folder / "good.pdf").unlink()
    run = run_pagefarm(
        "submit", "in", "--url", f"http://127.0.0.1:{free_port()}", cwd=folder.parent
    )
    assert "There is no document there." in run.stderr
    assert all(f"  in/{name}\n" in run.stderr for name in ODD)


@pytest.mark.parametrize("name", ["loop.pdf", "pipe.pdf"])
def test_python_refuses_one_by_name(folder, name):
    with pagefarm.Client(f"http://127.0.0.1:{free_port()}") as client:
        for call in (pagefarm.convert, client.submit):
            with pytest.raises(PagefarmError, match=f"{name} is a pipe") as refusal:
                call(folder / name)
            assert refusal.value.code == "unreadable_input"
