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


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
    return next(folder.glob("pagefarm-*.whl"))


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


def files_under(folder):
    return {Path(parent, name) for parent, _, names in os.walk(folder) for name in names}


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_clean_install_reads_a_scan_and_writes_nothing_into_itself(source, tmp_path):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv, cwd=tmp_path)
    run(venv / "bin/pip", "install", source(tmp_path), cwd=tmp_path)
    (tmp_path / "scan.pdf").write_bytes(scanned(text_pdf([SENTENCE])))
    installed = files_under(venv)

    run(venv / "bin/pagefarm", "convert", "scan.pdf", "-o", "out", "--engine=lite", cwd=tmp_path)

    assert SENTENCE in (tmp_path / "out/scan.pdf/document.md").read_text()
    assert files_under(venv) == installed  # images run with a read-only file system
