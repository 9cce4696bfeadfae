"""Installed as a user would, with nothing of the checkout in reach."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.documents import scanned, text_pdf
from tests.support.farm import clean_environment

ROOT = Path(__file__).parents[2]
SENTENCE = "The harbour master counted seven ships at dawn."

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


def run(*command, cwd):
    env = clean_environment(PIP_COMPILE="0", PYTHONDONTWRITEBYTECODE="1", PYTHONPATH="")
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def files_under(folder):
    return {Path(parent, name) for parent, _, names in os.walk(folder) for name in names}


def wheel_of(source, folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=folder)
    return next(folder.glob("pagefarm-*.whl"))


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", wheel_of(ROOT, folder), cwd=folder)
    return folder / "venv"


def assert_reads_a_scan_and_writes_nothing_into_itself(venv, folder):
    (folder / "scan.pdf").write_bytes(scanned(text_pdf([SENTENCE])))
    installed = files_under(venv)

    run(venv / "bin/pagefarm", "convert", "scan.pdf", "-o", "out", "--engine=lite", cwd=folder)

    assert SENTENCE in (folder / "out/scan.pdf/document.md").read_text()
    assert files_under(venv) == installed  # images run with a read-only file system


def test_an_install_from_a_wheel_works(venv, tmp_path):
    assert_reads_a_scan_and_writes_nothing_into_itself(venv, tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_an_install_from_git_works(venv, tmp_path):
    """It keeps the wheel's dependencies, which take a minute to install."""
    run(venv / "bin/pip", "uninstall", "--yes", "pagefarm", cwd=tmp_path)
    run(venv / "bin/pip", "install", f"git+{ROOT.as_uri()}", cwd=tmp_path)

    assert_reads_a_scan_and_writes_nothing_into_itself(venv, tmp_path)
