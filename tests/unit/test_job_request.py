import pytest

from pagefarm_core.errors import BadRequest
from pagefarm_core.requests.job_request import JobRequest, request_fields


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"webhook": "https://ann:hunter2@hooks.example/x"}, "can't hold a password"),
        ({"chunk_pages": 0}, "chunk_pages"),
        ({"chunkpages": 4}, "no such option"),
        ({"engine": "lite", "tier": "basic"}, "no tiers"),
        ({"engine": "lite", "prompt": "Read it."}, "takes no prompt"),
        ({"formats": "passages,docx"}, "formats: choose from passages, tables, pdf"),
        ({"passage_chars": 500}, "no effect unless `formats` has `passages`"),
        ({"metadata": "[1]"}, "must be a JSON object"),
        ({"metadata": "{group: 1}"}, "metadata: key must be a string"),
        ({"metadata": {"a": float("nan")}}, "metadata"),
        ({"metadata": {"a": "x" * 9000}}, "at most 8192 bytes"),
        ({"pages": []}, "at least one"),
        ({"pages": [0, 1]}, "count from 1"),
        ({"pages": True}, "a page's number"),
    ],
)
def test_a_wrong_option_is_named_and_no_secret_is_repeated(fields, cause):
    with pytest.raises(BadRequest, match=cause) as raised:
        JobRequest.checked(fields).options("lite", "basic")
    assert "hunter2" not in str(raised.value)


def test_defaults_are_filled_in_so_that_equal_jobs_have_equal_options():
    spelled_out = JobRequest(engine="mineru", tier="flash", pages="1-2, 5", priority="high")

    assert JobRequest(pages="1-2,5").options("mineru", "flash") == spelled_out.options(
        "lite", "basic"
    )


def test_an_engine_may_be_named_with_its_tier_as_listings_show_it():
    spelled_out = JobRequest(engine="mineru", tier="flash").options("lite", "basic")

    assert JobRequest(engine="mineru.flash").options("lite", "basic") == spelled_out
    assert JobRequest().options("mineru.flash", "basic") == spelled_out


@pytest.mark.parametrize("given", ["tables, passages", ["tables", "passages,tables"]])
def test_formats_have_one_order_however_they_are_given(given):
    for fields in ({"formats": given}, request_fields({"formats": given})):
        assert JobRequest.checked(fields).options("lite", "basic").formats == ("passages", "tables")


def test_options_that_an_earlier_release_would_refuse_are_not_written_when_unset():
    written = JobRequest(formats="").options("lite", "basic").model_dump()

    assert not {"formats", "passage_chars"} & set(written)
    assert request_fields({"formats": [], "pages": None}) == {}


@pytest.mark.parametrize(("given", "text"), [(2, "2"), ([3, 2, 7], "2-3,7"), (range(1, 4), "1-3")])
def test_pages_may_be_numbers(given, text):
    assert JobRequest(pages=given).pages == text
    assert request_fields({"pages": given}) == {"pages": text}
