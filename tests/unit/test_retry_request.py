"""The options that a retry's pages are read with."""

import pytest

from pagefarm_core.errors import PagefarmError
from pagefarm_core.model.jobs import Job, Source
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.requests.job_request import JobRequest, resolved_options
from pagefarm_core.requests.retry_request import RetryRequest
from pagefarm_core.settings import Settings

SETTINGS = Settings(escalate="vlm", escalate_max_pages=5)


def job_with(**fields):
    options = resolved_options(JobRequest(**fields), "lite", SETTINGS)
    return Job(id="a", owner="a", source=Source(name="a", size=1), options=options)


def reading_options(job, engine_of_page="lite", **fields):
    page = {"page": 1, "route": "ocr", "engine": engine_of_page}
    source = {"name": "a", "pages": 1}
    manifest = Manifest(state="succeeded", source=source, options=job.options, pages=[page])
    return RetryRequest(pages=1, **fields).revised(job, manifest, "a", SETTINGS).reading_options


def test_the_farms_second_engine_and_cap_hold_unless_the_job_opts_out():
    options = job_with(escalate_max_pages=50).options
    assert (options.escalate, options.escalate_max_pages) == ("vlm", 5)
    for fields in ({"escalate": "none"}, {"ocr": "never"}):
        assert "escalate" not in job_with(**fields).options.model_dump_json()


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ("vlm", "Read it.")),
        ({"prompt": "Again."}, ("vlm", "Again.")),
        ({"engine": "lite"}, ("lite", None)),
        ({"escalate": "olmocr"}, ("olmocr", None)),
    ],
)
def test_a_retry_uses_the_second_engine_and_a_prompt_only_where_it_fits(fields, expected):
    options = reading_options(job_with(prompt="Read it."), **fields)
    assert (options.engine, options.prompt) == expected
    assert (options.ocr, options.escalate) == ("always", None)


def test_a_job_can_start_over_without_its_second_engine():
    job = RetryRequest(escalate="none").restarted(job_with(), SETTINGS)
    assert job.options == job_with(escalate="none").options


def test_an_office_files_pages_are_not_read_again():
    with pytest.raises(PagefarmError, match="is no PDF or image"):
        reading_options(job_with(), "office", engine="vlm")
