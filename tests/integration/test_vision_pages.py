"""What the vision engines send for a page, and what they make of good and bad replies."""

import itertools
import sys

import pytest
from PIL import Image

from pagefarm_core.errors import EngineBroken
from tests.support.documents import image_pdf, text_pdf
from tests.support.reducing import reduce_pages
from tests.support.vision_engines import (
    engine_for,
    front_matter,
    keep_temp_files_in,
    needs_olmocr,
    request_for,
    surya_block,
    warm_engine,
)
from tests.support.vision_server import HANG_UP, Refuse, Say, VisionServer


@pytest.fixture(autouse=True)
def _private_temp_folder(tmp_path, monkeypatch):
    keep_temp_files_in(tmp_path, monkeypatch)


def read_one(folder, *script, name="vlm", pages=1, settings=None, **options):
    with VisionServer(*script) as server:
        engine = warm_engine(server, name, **(settings or {}))
        (page,) = engine.read(request_for(folder, pages, **options))
    return page, server.requests


def looping(_):
    return Say(itertools.cycle([" and", " so", " on"]))


def assert_has_table_maths_and_figure(result, figure_size):
    markdown = (result / "document.md").read_text()
    assert "## Yields" in markdown
    assert "The mean is $m_1 < 5$." in markdown
    assert "$$\nE = mc^2\n$$" in markdown
    assert "| Field | Tonnes |\n| --- | --- |\n| East | $x^2$ |" in markdown
    (figure,) = (result / "images").iterdir()
    assert f"](images/{figure.name})" in markdown
    assert "A bar chart" in markdown
    assert Image.open(figure).size == figure_size


@needs_olmocr
def test_olmocr_is_asked_as_it_was_trained_and_its_reply_becomes_a_document(tmp_path):
    from olmocr.prompts import build_no_anchoring_v4_yaml_prompt

    reply = front_matter() + (
        "## Yields\n\nThe mean is \\(m_1 < 5\\).\n\n\\[\nE = mc^2\n\\]\n\n<table>\n"
        "  <tr><th>Field</th><th>Tonnes</th></tr>\n\n  <tr><td>East</td><td>\\(x^2\\)</td></tr>\n"
        "</table>\n\n![A bar chart](page_100_200_300_150.png)"
    )
    page, (request,) = read_one(tmp_path, reply, name="olmocr")
    assert request.parts[0] == {"type": "text", "text": build_no_anchoring_v4_yaml_prompt()}
    assert (request.image.format, max(request.image.size)) == ("PNG", 1288)
    assert request.body["max_tokens"] == 8000
    assert page.details == {
        "model": "test-model",
        "image_size": list(request.image.size),
        "temperature": 0.1,
        "seed": 0,
        "attempts": 1,
        "finish_reason": "stop",
        "tokens": request.tokens_sent,
        "boxes": "estimated",
    }
    assert_has_table_maths_and_figure(reduce_pages(tmp_path, [page.blocks]), (300, 150))


def test_surya_is_asked_as_it_was_trained_and_its_reply_becomes_a_document(tmp_path):
    table = "<tr><th>Field</th><th>Tonnes</th></tr><tr><td>East</td><td><math>x^2</math></td></tr>"
    reply = "\n".join(
        [
            surya_block("Section-Header", "100 50 900 80", "<h2>Yields</h2>"),
            surya_block("Text", "100 90 900 120", "<p>The mean is <math>m_1 &lt; 5</math>.</p>"),
            surya_block("Equation-Block", "100 130 900 160", "<math>E = mc^2</math>"),
            surya_block("Table", "100 200 900 400", f'<table border="1">{table}</table>'),
            surya_block("Figure", "250 500 750 750", '<img alt="A bar chart"/>'),
        ]
    )
    page, (request,) = read_one(tmp_path, reply, name="surya")
    assert [part["type"] for part in request.parts] == ["image_url", "text"]
    assert request.image.size == (58 * 28, 75 * 28)
    assert [request.body[key] for key in ("temperature", "top_p", "max_tokens")] == [0, 0.1, 12288]
    assert page.blocks[3].bbox == (0.1, 0.2, 0.9, 0.4)
    assert_has_table_maths_and_figure(reduce_pages(tmp_path, [page.blocks]), (812, 525))


def test_vlm_sends_the_users_prompt_and_keeps_a_figures_description(tmp_path):
    reply = "Text.\n\n![Yields double by 1990.](figure)"
    page, (request,) = read_one(tmp_path, reply, prompt="Lies vor.", describe_figures=True)
    assert request.prompt.startswith("Lies vor.\nIn the place of each figure")
    markdown = (reduce_pages(tmp_path, [page.blocks]) / "document.md").read_text()
    assert "Yields double by 1990." in markdown


def test_olmocr_without_its_package_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "olmocr.prompts", None)
    with pytest.raises(EngineBroken, match="pip install --no-deps"):
        engine_for(VisionServer(port=1), "olmocr")


@pytest.mark.parametrize(
    ("bad", "fault"),
    [(looping, "loop"), (Say(["word "] * 10, "length"), "truncated"), (" \n", "empty")],
)
def test_a_bad_reply_is_asked_for_again_a_little_hotter(tmp_path, bad, fault):
    settings = {"vlm_seed": 40, "vlm_max_tokens": 10}
    page, requests = read_one(tmp_path, bad, bad, "Good.", settings=settings)
    asked = [(request.body["temperature"], request.body["seed"]) for request in requests]
    assert asked == [(0, 40), (0.2, 41), (0.5, 42)]
    assert page.blocks[0].text == "Good."
    assert (page.details["attempts"], page.details["faults"]) == (3, [fault, fault])
    assert (page.details["temperature"], page.details["seed"]) == (0.5, 42)


@pytest.mark.parametrize(
    ("name", "bad", "code"),
    [
        ("vlm", looping, "vision_loop"),
        ("vlm", "<script>alert(1)</script>", "vision_empty"),
        ("vlm", Say("Half", "content_filter"), "vision_filtered"),
        ("surya", "Not in blocks.", "vision_unparsable"),
        ("surya", surya_block("Blank-Page", "0 0 1000 1000", ""), "vision_empty"),
    ],
)
def test_after_the_last_attempt_the_page_is_given_up_with_the_cause(tmp_path, name, bad, code):
    page, requests = read_one(tmp_path, bad, name=name)
    assert (page.route, page.blocks, len(requests)) == ("failed", [], 4)
    assert [(warning.code, warning.page) for warning in page.warnings] == [(code, 1)]
    assert page.details["attempts"] == 4
    assert "top_p" not in requests[-1].body


def test_the_client_hangs_up_on_a_loop_within_500_tokens(tmp_path):
    page, _ = read_one(tmp_path, looping)
    assert page.details["finish_reason"] == "loop"
    assert page.details["tokens"] <= 500


def test_an_empty_reply_is_right_for_a_page_without_ink(tmp_path):
    page, requests = read_one(tmp_path, "", pages=(text_pdf([""]), 1))
    assert (page.route, page.warnings, len(requests)) == ("blank", [], 1)


@needs_olmocr
def test_olmocrs_turns_are_counter_clockwise_and_add_up(tmp_path):
    scan = Image.new("L", (400, 300), "white")
    scan.paste("black", (0, 0, 100, 100))
    replies = [front_matter(False, 90), front_matter(False, 180), front_matter() + "Upright."]
    page, requests = read_one(tmp_path, *replies, name="olmocr", pages=(image_pdf([scan]), 1))

    def dark_corner(image):
        corners = {"top left": (9, 9), "bottom left": (9, -9), "top right": (-9, 9)}
        return [name for name, at in corners.items() if image.convert("L").getpixel(at) < 99]

    seen = [dark_corner(request.image) for request in requests]
    assert seen == [["top left"], ["bottom left"], ["top right"]]
    assert (page.route, page.details["rotation"]) == ("ocr", 270)


@pytest.mark.parametrize(
    "stumble",
    [
        Refuse(500),
        Say(["Half", HANG_UP]),
        Say(["Half", {"error": {"message": "oops", "code": 500}}]),
        Say(["Half", {"choices": "nonsense"}]),
        Say("Half", finish="abort"),
    ],
)
def test_a_healthy_servers_stumble_gets_the_same_request_again(tmp_path, stumble):
    page, (first, second) = read_one(tmp_path, stumble, "Whole.")
    assert first.body == second.body
    assert page.blocks[0].text == "Whole."


@pytest.mark.parametrize(("status", "tries"), [(500, 3), (400, 1), (413, 1)])
def test_a_page_that_a_healthy_server_rejects_carries_its_words(tmp_path, status, tries):
    page, requests = read_one(tmp_path, Refuse(status, "aspect ratio too large"))
    assert (page.route, len(requests)) == ("failed", tries)
    assert "aspect ratio too large" in page.warnings[0].message


@pytest.mark.parametrize(
    "reply",
    [Refuse(400, "This model's maximum context length is 4096 tokens"), Say("Half a", "length")],
)
def test_a_context_too_small_for_one_page_names_the_flag(tmp_path, reply):
    page, _ = read_one(tmp_path, reply)
    (warning,) = page.warnings
    assert (warning.code, warning.remedy) == (
        "vision_context_too_small",
        "Raise vLLM's --max-model-len.",
    )


def test_a_reply_limit_that_overflows_the_context_is_left_to_the_server(tmp_path):
    def like_vllm(request):
        too_many = Refuse(400, "'max_tokens' or 'max_completion_tokens' is too large: 8192")
        return too_many if "max_tokens" in request.body else "Fits."

    page, _ = read_one(tmp_path, like_vllm)
    assert (page.route, page.details["attempts"]) == ("ocr", 1)


def test_a_strip_too_narrow_to_read_is_not_sent(tmp_path):
    strip = image_pdf([Image.new("L", (60, 3000), "grey")])
    page, requests = read_one(tmp_path, pages=(strip, 1))
    assert (page.route, page.warnings[0].code, requests) == ("failed", "vision_page_too_narrow", [])


def test_odd_characters_neither_split_an_event_nor_spoil_the_page(tmp_path):
    page, _ = read_one(tmp_path, Say(["a\u2028b", "\x00", "\ud83d", " ü<script>x</script>"]))
    assert page.blocks[0].text == "a\u2028b ü"
    assert [warning.code for warning in page.warnings] == ["html_removed"]
