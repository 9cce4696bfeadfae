"""`python -m benchmarks.scoring.floors`, on a set of one generated page."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.documents import text_pdf

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("floor", "status"), [(0.5, 0), (0.51, 1)])
def test_a_set_under_its_floor_fails_the_run(tmp_path, floor, status):
    (folder := tmp_path / "harbour").mkdir()
    (folder / "a.pdf").write_bytes(text_pdf(["Seven ships came at dawn."]))
    facts = [{"pdf": "a.pdf", "type": "present", "text": text} for text in ("ships", "gulls")]
    (folder / "dataset.jsonl").write_text("\n".join(map(json.dumps, facts)))
    (floors := tmp_path / "floors.toml").write_text(f"harbour = {floor}\nelsewhere = 0.9")
    command = [sys.executable, "-m", "benchmarks.scoring.floors", tmp_path, "--floors", floors]

    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert (done.returncode, "floors: harbour" in done.stderr) == (status, bool(status))
    assert "  0.500 " in done.stdout
