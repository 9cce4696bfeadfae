"""The Python and curl examples of the manual, run as they stand."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.farm import clean_environment

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def run(make_module_farm):
    farm = make_module_farm(engine="lite", lease_seconds=30)
    farm.start_api()
    farm.start_worker(wait=False)
    shutil.copytree(ROOT / "examples", farm.folder / "examples")
    env = clean_environment(PAGEFARM_URL=farm.url, PAGEFARM_ENGINE="lite")

    def output_of(*command):
        done = subprocess.run(command, cwd=farm.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output_of


def test_the_python_example_of_the_readme_prints_the_sample_twice(run):
    (example,) = examples("README.md", "python")

    output = run(sys.executable, "-c", example)

    assert output.count(output.splitlines()[0]) == 2
    assert output.startswith("#")
    assert "<!-- page: 4 -->" in output


def test_the_curl_example_of_the_readme_prints_the_job_and_its_markdown(run):
    (example,) = [text for text in examples("README.md", "sh") if "curl" in text]

    output = run("sh", "-ec", example)

    assert '"state":"succeeded"' in output
    assert "}#" in output


def test_the_examples_of_the_python_page_run(run):
    output = run(sys.executable, "-c", "\n".join(examples("docs/reference/python.md", "python")))

    assert output.startswith("succeeded")
    assert "total=4 done=4" in output


def test_the_examples_of_the_retrieval_page_cut_load_and_add_up_the_sample(run):
    cut, loaded, summed = (
        run(sys.executable, "-c", x) for x in examples("docs/how-to/retrieval.md", "python")
    )

    assert int(cut) > 1
    assert "1 A Year on Sample Farm > 1 About this sample" in loaded
    assert re.search(r"Tonnes +1544.0", summed)
