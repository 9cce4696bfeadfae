import json
from types import SimpleNamespace

import pytest
from docvortex.document.page_range import expand_page_range
from docvortex.errors import InvalidRequestError
from hypothesis import given, settings
from hypothesis import strategies as st

from pagefarm_api.mineru_api.outputs.failed_pages import with_failures_shown
from pagefarm_api.mineru_api.page_range import parse_page_range, resolve_pages
from pagefarm_api.mineru_api.tiers import backend_options, engine_options
from pagefarm_api.mineru_api.v1.views import served_tiers
from pagefarm_api.results.zipping import Member, stored_zip_size, zipped
from pagefarm_core.errors import DocumentError
from pagefarm_core.settings import Settings

END = st.builds("{}{}".format, st.sampled_from(["", "r"]), st.integers(0, 14))
RANGE = END | st.builds("{}{}{}".format, END, st.sampled_from(["-", " - ", "~"]), END | st.just(""))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(RANGE, min_size=1, max_size=3).map(",".join), st.integers(1, 12))
def test_a_page_range_means_what_it_means_to_mineru(text, page_count):
    try:
        theirs = expand_page_range(text, page_count)
    except InvalidRequestError:
        with pytest.raises(DocumentError):
            resolve_pages(parse_page_range(text), page_count)
    else:
        assert resolve_pages(parse_page_range(text), page_count) == theirs


@pytest.mark.parametrize("block_size", [1, 7, 1000])
def test_only_failed_pages_get_a_notice_however_the_file_is_cut_into_blocks(block_size):
    pages = b",\n".join(b'{"page_idx":%d,"blocks":[]}' % index for index in range(3))
    middle = b'{"pages":[\n' + pages + b"\n]}"
    blocks = (middle[at : at + block_size] for at in range(0, len(middle), block_size))

    shown = json.loads(b"".join(with_failures_shown(blocks, {2})))

    assert [len(page["blocks"]) for page in shown["pages"]] == [0, 1, 0]


def test_the_size_of_a_zip_is_known_without_its_content():
    members = {"markdown.md": b"text" * 500, "images/é.jpg": bytes(70_000), "empty": b""}

    made = b"".join(
        zipped((Member(name, [data]) for name, data in members.items()), compress=False)
    )

    assert stored_zip_size({name: len(data) for name, data in members.items()}) == len(made)


def idle_farm(**given):
    ledger = SimpleNamespace(fleet=SimpleNamespace(slots=list))
    return SimpleNamespace(settings=Settings(**given), ledger=ledger)


def test_a_mineru_farm_lists_only_its_tiers_and_swaps_none_for_another():
    farm = idle_farm(engine="mineru", other_engines="mineru.flash")

    assert [tier.id for tier in served_tiers(farm)] == ["flash", "basic"]
    assert engine_options(farm, "advanced") == {"engine": "mineru", "tier": "advanced"}


def test_a_farm_of_another_engine_uses_mineru_for_a_tier_that_it_also_offers():
    farm = idle_farm(engine="lite", other_engines="mineru.basic")

    assert engine_options(farm, "basic") == {"engine": "mineru", "tier": "basic"}
    assert engine_options(farm, "standard") == engine_options(farm, None) == {"engine": "lite"}


@pytest.mark.parametrize(
    ("engine", "backend", "expected"),
    [
        ("mineru", "pipeline", {"engine": "mineru", "tier": "basic"}),
        ("mineru", "vlm-http-client", {"engine": "mineru", "tier": "advanced"}),
        ("mineru", "hybrid-auto-engine", {"engine": "mineru", "tier": None}),
        ("lite", "pipeline", {"engine": "lite"}),
        ("lite", None, {"engine": "lite"}),
        ("lite", "olmocr", {"engine": "olmocr"}),
    ],
)
def test_a_backend_gets_its_tier_if_that_is_offered_and_else_the_farms(engine, backend, expected):
    farm = idle_farm(engine=engine, other_engines="mineru.advanced")

    assert backend_options(farm, backend) == expected
