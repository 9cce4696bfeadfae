"""A quick seeded run of the generator: business documents from real producers, end to end."""

import json
import subprocess
import sys
from functools import partial

import pytest

from benchmarks.generated.chromium import printed
from benchmarks.generated.scores import judged, scores_of
from benchmarks.generated.sets import write_set
from benchmarks.generated.typeset import typeset
from tests.support.browser import chromium

pytestmark = pytest.mark.slow

SEED, COUNT = 2, 20
# They lie a little under the scores, since another Chromium or another font breaks other lines.
FLOORS = {
    "untagged": {"row": 0.9, "header": 0.85, "text": 0.97, "order": 0.97, "heading": 0.95},
    "tagged": {
        "row": 0.97,
        "header": 0.9,
        "text": 0.98,
        "order": 0.98,
        "heading": 0.95,
        "level": 0.95,
    },
}


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    """The folder of the sets, and that of their results."""
    sets, results = tmp_path_factory.mktemp("sets"), tmp_path_factory.mktemp("results")
    with chromium() as browser:
        producers = {"chromium": partial(printed, page=browser.new_page()), "typst": typeset}
        for form in FLOORS:
            write_set(sets / form, SEED, COUNT, form, producers)
    options = ["--output", results, "--engine", "lite", "--ocr", "never", "--slots", "1"]
    subprocess.run([sys.executable, "-m", "pagefarm", "convert", sets, *options], check=True)
    return sets, results


@pytest.mark.parametrize("form", FLOORS)
def test_no_score_is_under_its_floor(converted, form):
    scores = scores_of([*judged(*(folder / form for folder in converted))])
    assert not [name for name, floor in FLOORS[form].items() if scores[name] < floor], scores


@pytest.mark.parametrize("form", FLOORS)
def test_the_manifest_says_whether_tags_were_used(converted, form):
    manifests = [*(converted[1] / form).glob("*/manifest.json")]
    first_pages = [json.loads(path.read_bytes())["pages"][0] for path in manifests]
    assert [page.get("tags") for page in first_pages] == [form == "tagged" or None] * COUNT
