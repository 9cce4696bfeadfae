"""Hosted models, against scripted servers: their parameters, replies, moderation and limits."""

import email.utils
import itertools
import random
import time

import httpx
import pytest
from PIL import Image

from pagefarm_core.errors import EngineBroken, EngineUnavailable, SettingsError
from pagefarm_core.settings import load_settings
from pagefarm_workers.engines.vision.protocol.address import Address
from pagefarm_workers.engines.vision.protocol.error_bodies import refusal_of_response
from pagefarm_workers.engines.vision.serving import health
from tests.support.documents import image_pdf, text_pdf
from tests.support.hosts import gemini_error, host, openai_error, openrouter_error
from tests.support.vision_engines import (
    engine_for,
    keep_temp_files_in,
    request_for,
    surya_block,
    warm_engine,
)
from tests.support.vision_server import Refuse, Say


@pytest.fixture(autouse=True)
def _private_temp_folder(tmp_path, monkeypatch):
    keep_temp_files_in(tmp_path, monkeypatch)


def warm(server, name="vlm", **settings):
    return warm_engine(server, name, vlm_model="big", **settings)


def read_one(folder, *script, pages=1):
    with host("openai", *script) as server:
        (page,) = warm(server).read(request_for(folder, pages))
    return page, server.requests


def text_of(page):
    return " ".join(block.text for block in page.blocks)


def parameters(request):
    return {name: x for name, x in request.body.items() if name not in ("model", "messages")}


def delta(**fields):
    return {"choices": [{"delta": fields}]}


STREAM = {"stream": True, "stream_options": {"include_usage": True}}
FIRST = {"temperature": 0, "seed": 0, "max_tokens": 8192, **STREAM}


@pytest.mark.parametrize(
    ("name", "sent", "noted"),
    [
        ("openai", FIRST, None),
        (
            "openai reasoning",
            {"seed": 0, "max_completion_tokens": 8192, **STREAM},
            "max_tokens as max_completion_tokens, no temperature",
        ),
        (
            "openrouter",
            {"seed": 0, "max_completion_tokens": 8192, **STREAM},
            "max_tokens as max_completion_tokens, no temperature",
        ),
        ("openai short replies", {"temperature": 0, "seed": 0, **STREAM}, None),
        ("openai unverified", {"temperature": 0, "seed": 0, "max_tokens": 8192}, "no stream"),
        ("gemini", {"temperature": 0, "max_tokens": 8192, **STREAM}, "no seed"),
        (
            "mistral",
            {"temperature": 0, "random_seed": 0, "max_tokens": 8192, "stream": True},
            "seed as random_seed, no stream_options",
        ),
        ("anthropic", FIRST, None),
    ],
)
def test_warm_up_finds_the_parameters_that_a_host_takes(tmp_path, name, sent, noted):
    with host(name, "The text.") as server:
        engine = warm(server)
        before = len(server.heard)
        (page,) = engine.read(request_for(tmp_path))
    assert len(server.heard) == before + 1
    assert parameters(server.probes[0]) == parameters(server.requests[0]) == sent
    assert (text_of(page), page.details["attempts"]) == ("The text.", 1)
    for sampling in ("temperature", "seed", "random_seed"):
        assert page.details.get(sampling) == sent.get(sampling)
    assert engine.status().versions.get("vlm.parameters") == noted


def test_of_two_parameters_that_exclude_each_other_the_temperature_stays(tmp_path):
    with host("anthropic", surya_block("Text", "0 0 500 500", "Text.")) as server:
        warm(server, "surya").read(request_for(tmp_path))
    assert server.requests[0].body.keys() & {"temperature", "top_p"} == {"temperature"}


def test_a_value_that_only_a_retry_sends_may_be_refused_too(tmp_path):
    with host("openai", "", "The text.") as server:
        too_hot = openai_error(400, "temperature must be 0")
        server.check = lambda request: request.body.get("temperature") and too_hot
        (page,) = warm(server).read(request_for(tmp_path))
    assert (text_of(page), page.details["faults"]) == ("The text.", ["empty"])


def test_an_error_that_merely_echoes_the_parameters_changes_none(tmp_path):
    def echo(request):
        return openai_error(400, f"Bad image. Request: {parameters(request)}")

    with host("openai", echo) as server:
        engine = warm(server)
        assert engine.read(request_for(tmp_path))[0].warnings[0].code == "vision_refused"
        server.script = ["The text."]
        engine.read(request_for(tmp_path))
    assert parameters(server.requests[-1]) == FIRST


def test_a_setting_adds_replaces_and_drops_parameters(tmp_path, monkeypatch):
    given = '{"seed": null, "temperature": 1, "max_completion_tokens": 99, "effort": "low"}'
    monkeypatch.setenv("PAGEFARM_VLM_EXTRA_BODY", given)
    with host("openai") as server:
        engine = warm(server)
        (page,) = engine.read(request_for(tmp_path))
    sent = {"temperature": 1, "max_completion_tokens": 99, "effort": "low", **STREAM}
    assert parameters(server.requests[0]) == sent
    assert (page.details["temperature"], "seed" in page.details) == (1, False)
    assert "vlm.extra_body" in engine.status().versions


def test_a_parameter_that_the_user_set_is_never_dropped():
    with host("gemini") as server, pytest.raises(EngineBroken, match=r"seed.*VLM_EXTRA_BODY"):
        warm(server, vlm_extra_body={"seed": 7})


@pytest.mark.parametrize("given", ["seed=1", "[1]", '{"model": "other"}'])
def test_a_wrong_extra_body_is_named(monkeypatch, given):
    monkeypatch.setenv("PAGEFARM_VLM_EXTRA_BODY", given)
    with pytest.raises(SettingsError, match="PAGEFARM_VLM_EXTRA_BODY"):
        load_settings()


def test_warm_up_hangs_up_on_a_model_that_goes_on_and_on():
    with host("openai") as server:
        server.probe = Say(f" {random.random()}" for _ in itertools.count())
        assert warm(server).status().concurrency == 32


def test_azure_gets_its_key_in_its_own_header_and_may_open_with_no_choices(tmp_path):
    opening = {"model": "", "choices": [], "prompt_filter_results": [{"prompt_index": 0}]}
    with host("openai", Say([opening, "The text."])) as server:
        server.key, server.key_header = "azure-key", "api-key"
        engine = warm(server, vlm_api_key="azure-key", vlm_api_key_header="api-key")
        assert text_of(engine.read(request_for(tmp_path))[0]) == "The text."


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}


@pytest.mark.parametrize(
    "reply",
    [
        "The user wants a transcript.\n</think>\n\nThe text.",
        "<thought>A page.</thought>The text.",
        Say([delta(content=[THINKING]), delta(content=[{"type": "text", "text": "The text."}])]),
        Say([delta(reasoning="Hmm.", content=None), "The text."]),
        Say("The text.", "end_turn"),
        Say("The text.", "STOP"),
    ],
)
def test_only_the_answer_is_stored(tmp_path, reply):
    page, _ = read_one(tmp_path, reply)
    assert (text_of(page), page.warnings, page.details["attempts"]) == ("The text.", [], 1)


def ending(reason, **fields):
    return {"choices": [{"delta": {}, "finish_reason": reason, **fields}]}


@pytest.mark.parametrize(
    ("reply", "code", "says"),
    [
        (Say("Half", "content_filter: RECITATION"), "filtered", "RECITATION"),
        (Say(["Half", ending("stop", native_finish_reason="SAFETY")]), "filtered", "SAFETY"),
        (Say(["Half", ending("content_filter")], "stop"), "filtered", "content_filter"),
        (Say("Half", "OTHER"), "unfinished", "OTHER"),
        (Say("Half", "tool_calls"), "unfinished", "tool_calls"),
        (Say("Half", "length"), "truncated", "reasoning"),
        (Say("Half", "model_length"), "context_too_small", "context"),
        (Say("Half", finish=None), "server_error", "before it was finished"),
        (Say([delta(content={"odd": 1})]), "server_error", "no part of a chat reply"),
        ("<think>First I will", "empty", "empty"),
        ("I'm sorry, I can't assist with that.", "declined", "I can't assist"),
        (Say([delta(refusal="Das geht nicht.")]), "declined", "Das geht nicht."),
        (openai_error(400, "Could not finish the message: max_tokens"), "truncated", "MAX_TOKENS"),
    ],
)
def test_a_reply_that_is_not_the_whole_page_is_never_stored(tmp_path, reply, code, says):
    page, _ = read_one(tmp_path, reply)
    (warning,) = page.warnings
    assert (page.route, page.blocks, warning.code) == ("failed", [], f"vision_{code}")
    assert says in str(warning)


def test_a_refusal_to_read_a_page_without_ink_is_a_blank_page(tmp_path):
    said = "I'm sorry, I can't transcribe anything: the page is blank."
    page, _ = read_one(tmp_path, said, pages=(text_pdf([""]), 1))
    assert (page.route, page.blocks) == ("blank", [])


@pytest.mark.parametrize(
    ("refusal", "code"),
    [
        (openrouter_error(403, "Your input was flagged", reasons=["violence"]), "filtered"),
        (openrouter_error(403, "Forbidden", flagged_input="..."), "filtered"),
        (openai_error(400, "The response was blocked.", code="content_filter"), "filtered"),
        (openai_error(400, "Not allowed.", code="content_policy_violation"), "filtered"),
        (Say([{"error": {"code": 403, "message": "Flagged by moderation"}}]), "filtered"),
        (Refuse(403, "Blocked"), "refused"),
    ],
)
def test_a_moderated_page_fails_alone(tmp_path, refusal, code):
    with host("openai", "One.", refusal, "Three.") as server:
        pages = warm(server, vlm_concurrency=1).read(request_for(tmp_path, 3))
    assert sorted(page.route for page in pages) == ["failed", "ocr", "ocr"]
    assert [x.code for page in pages for x in page.warnings] == [f"vision_{code}"]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "refusal",
    [
        Refuse(401, "Key revoked"),
        Refuse(403, "Key disabled"),
        gemini_error(400, "API key not valid. Please pass a valid API key.", "INVALID_ARGUMENT"),
    ],
)
def test_a_key_that_stops_working_is_not_blamed_on_pages(tmp_path, refusal):
    with host("openai") as server:
        engine = warm(server)
        server.refusal = refusal
        for action in (lambda: engine.read(request_for(tmp_path, 2)), engine.warm_up):
            with pytest.raises(EngineBroken, match="PAGEFARM_VLM_API_KEY"):
                action()


@pytest.mark.parametrize(
    "refusal",
    [
        openrouter_error(402, "This request requires more credits, or fewer max_tokens."),
        openai_error(429, "You exceeded your current quota.", code="insufficient_quota"),
        openai_error(400, "Your credit balance is too low to access the API."),
        Say([{"error": {"type": "insufficient_quota", "message": "Pay."}}]),
    ],
)
def test_an_account_without_credit_pauses_the_slot_and_says_so(tmp_path, refusal):
    with host("openai", refusal) as server:
        engine = warm(server)
        server.probe = refusal
        for action in (lambda: engine.read(request_for(tmp_path)), lambda: warm(server)):
            with pytest.raises(EngineUnavailable, match="Add credit") as paused:
                action()
            assert paused.value.code == "vision_no_credit"
    assert len(server.requests) == 1


def test_nothing_is_sent_while_a_host_has_asked_for_a_pause(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "_HOSTED_QUIET_SECONDS", 0.05)
    refused_at = []

    def refuse(_):
        refused_at.append(time.monotonic())
        return Refuse(429, retry_after=1.5)

    with host("openai", refuse, "The text.") as server:
        # The pause is longer than the server may otherwise be busy for.
        engine = warm(server, vlm_concurrency=1, vlm_stall_seconds=1)
        pages = engine.read(request_for(tmp_path, 3))
    later = [(at - refused_at[0], method) for at, method in server.heard if at > refused_at[0]]
    assert min(wait for wait, method in later if method == "POST") >= 1.5
    # One check may have been on its way when the refusal came.
    assert sum(wait < 1.5 for wait, _ in later) <= 1
    assert [(page.route, page.details["attempts"]) for page in pages] == [("ocr", 1)] * 3


def test_a_long_pause_hands_the_chunk_back_and_holds_warm_ups_too(tmp_path):
    with host("openai", Refuse(429, "Daily limit", retry_after=3000)) as server:
        engine = warm(server)
        with pytest.raises(EngineUnavailable, match=r"a pause of 3000 s.*Daily limit"):
            engine.read(request_for(tmp_path))
        heard = len(server.heard)
        with pytest.raises(EngineUnavailable) as paused:
            engine.warm_up()
    assert (paused.value.code, len(server.heard)) == ("vision_rate_limited", heard)


def test_a_pause_asked_for_at_warm_up_is_reported_and_kept():
    with host("openai") as server:
        server.probe = Refuse(429, retry_after=60)
        engine = engine_for(server, vlm_model="big")
        for _ in range(2):
            with pytest.raises(EngineUnavailable, match="a pause of 60 s"):
                engine.warm_up()
    assert len(server.probes) == 1


RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "41s"}


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"Retry-After": "60"}, {}, 60),
        ({"Retry-After": "1", "retry-after-ms": "250"}, {}, 0.25),
        ({"Retry-After": "soon"}, {}, None),
        ({"Retry-After": "inf"}, {}, None),
        ({}, gemini_error(429, "Check your billing.", "RESOURCE_EXHAUSTED", RETRY_INFO).body, 41),
        ({}, openai_error(429, "Please try again in 1m30.5s. Visit us.").body, 90.5),
        ({}, openai_error(429, "Please retry after 7 seconds.").body, 7),
        ({}, openai_error(429, "Please try again in 800ms.").body, 0.8),
    ],
)
def test_each_way_of_asking_for_a_pause_is_understood(headers, body, seconds):
    response = httpx.Response(429, headers=headers, json=body)
    refusal = refusal_of_response(response, Address("http://127.0.0.1/v1"))
    assert (refusal.is_busy, refusal.retry_after) == (True, seconds)


def test_so_is_a_date():
    headers = {"Retry-After": email.utils.formatdate(time.time() + 1000, usegmt=True)}
    refusal = refusal_of_response(httpx.Response(429, headers=headers), Address("http://127.0.0.1"))
    assert 900 < refusal.retry_after <= 1000


@pytest.mark.parametrize(
    "busy",
    [
        Say(["Half", {"error": {"code": "rate_limit_exceeded", "message": "Slow down"}}]),
        Say([ending("error", error={"code": 429, "message": "Slow down"})]),
        Say([{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]),
        Refuse(529, "Overloaded"),
    ],
)
def test_a_busy_host_costs_a_page_no_attempt(tmp_path, busy):
    page, requests = read_one(tmp_path, busy, busy, "The text.")
    assert (text_of(page), page.details["attempts"], len(requests)) == ("The text.", 1, 3)


def test_a_page_is_not_suspected_of_a_hosts_overload(tmp_path):
    request = request_for(tmp_path)
    with host("gemini", gemini_error(503, "The model is overloaded.", "UNAVAILABLE")) as server:
        for _ in range(3):
            with pytest.raises(EngineUnavailable, match="overloaded"):
                warm(server, vlm_stall_seconds=0.2).read(request)
        server.script = ["The text."]
        assert text_of(warm(server).read(request)[0]) == "The text."


def test_a_picture_over_the_hosts_limit_is_sent_again_as_a_jpeg(tmp_path):
    def limit(request):
        return Refuse(413, "Too large") if request.image.format == "PNG" else "The text."

    photograph = Image.frombytes("RGB", (700, 700), random.Random(0).randbytes(700 * 700 * 3))
    with host("anthropic", limit) as server:
        engine = warm(server, vlm_image_side=700)
        (page,) = engine.read(request_for(tmp_path, (image_pdf([photograph]), 1)))
    assert (text_of(page), page.details["image_format"]) == ("The text.", "jpeg")
