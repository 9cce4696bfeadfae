import numpy as np
import pytest

from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.proofing.corrections import corrected
from pagefarm_workers.engines.lite.ocr.proofing.look_alikes import with_signs
from pagefarm_workers.engines.lite.ocr.recogniser import Reading
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Word
from pagefarm_workers.page.wording import join_lines, join_words


def test_chinese_gets_no_spaces_between_its_words_or_lines():
    assert join_words(["公司", "基本情况", "IBM", "Research"]) == "公司基本情况 IBM Research"
    assert join_lines(["非经常性损", "益的净利润"]) == "非经常性损益的净利润"


def test_a_hyphen_at_a_line_end_goes_unless_a_name_follows():
    assert join_lines(["a care-", "ful Anglo-", "Saxon"]) == "a careful Anglo-Saxon"
    assert join_lines(["Flä-", "chen of 25-", "metre"]) == "Flächen of 25-metre"
    assert join_lines(["two-", "and three-masted"]) == "two- and three-masted"
    assert join_lines(["https://a.example/sea-", "wall"]) == "https://a.example/sea-wall"


def line_of(marks):
    ink = np.zeros((30, 100), np.uint8)
    for left, top, right, bottom in marks:
        ink[top:bottom, left:right] = 1
    return LineInk.of(ink)


@pytest.mark.parametrize(("foot", "expected"), [(24, "5.947"), (28, "5,947")])
def test_a_point_that_hangs_below_the_digits_is_a_comma(foot, expected):
    ink = line_of([(28, 20, 32, foot), *((x, 5, x + 12, 24) for x in (4, 44, 64, 84))])
    assert corrected(Reading("5.947", [0.1, 0.3, 0.5, 0.7, 0.9], 1, 0), ink).text == expected


def test_a_long_dash_that_the_recogniser_left_out_is_put_back():
    ink = line_of([(40, 15, 60, 17), *((x, 10, x + 12, 24) for x in (4, 24, 64, 84))])
    assert corrected(Reading("soon", [0.1, 0.3, 0.7, 0.9], 1, 0), ink).text == "so—on"


def test_on_a_latin_page_a_lone_ideograph_is_a_sign_but_a_name_stays():
    texts = ["word"] * 100 + ["井12", "藤井一郎"]
    line = Line([Word(text, Box(n, 0, n + 1, 1)) for n, text in enumerate(texts)], 1, 1, 1)

    assert [word.text for word in with_signs([line])[0].words[-2:]] == ["#12", "藤井一郎"]


def test_an_address_is_joined_only_to_what_can_be_its_rest():
    assert join_lines(["see https://a.example/", "tides/may.html"]).endswith("/tides/may.html")
    assert join_lines(["at https://a.example/.", "The tide"]) == "at https://a.example/. The tide"
