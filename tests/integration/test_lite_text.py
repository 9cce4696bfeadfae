"""`lite` on scans of running text."""

import pytest
from PIL import Image, ImageOps

from tests.support.blocks import kinds
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet, markdown, read, texts

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 4, -93])
def test_a_turned_or_skewed_page_is_read_upright_with_its_boxes_where_the_text_is(
    tmp_path, degrees
):
    upright = Sheet().paragraph(100, 150, HARBOUR).picture()
    picture = upright.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    [result] = read(tmp_path, picture)

    assert texts(result) == [HARBOUR]
    ink = ImageOps.invert(picture).getbbox()
    shown = [side / length for side, length in zip(ink, picture.size * 2, strict=True)]
    assert result.blocks[0].bbox == pytest.approx(shown, abs=0.02)
    assert result.confidence > 0.95
    assert not result.warnings


def test_columns_are_read_in_turn_between_the_text_above_and_below_them(tmp_path):
    above = "A line of introduction runs across the whole page, over both of the columns below it."
    below = "A closing remark also runs across the page, under both of the columns that precede it."
    sheet = Sheet().text(72, 200, above).text(72, 320, below)
    sheet.paragraph(72, 230, HARBOUR, 190).paragraph(275, 230, ORCHARD, 190)
    assert markdown(tmp_path, sheet.picture()).split("\n\n") == [above, HARBOUR, ORCHARD, below]


def test_a_paragraph_is_joined_over_hyphens_columns_and_pages(tmp_path):
    first = Sheet().lines(
        72,
        300,
        [
            "The keeper of the light wrote down every",
            "vessel that passed the headland, with care-",
            "ful notes on the weather, and sent them to",
        ],
    )
    first.lines(
        300,
        300,
        [
            "London at the end of each month, where",
            "a clerk in the office of the harbour board",
            "copied them all into a very large regis-",
        ],
    )
    second = Sheet().lines(72, 300, ["ter that nobody has opened since then."])
    assert markdown(tmp_path, first.picture(), second.picture()) == (
        "The keeper of the light wrote down every vessel that passed the headland, with careful "
        "notes on the weather, and sent them to London at the end of each month, where a clerk in "
        "the office of the harbour board copied them all into a very large register that nobody "
        "has opened since then."
    )


def test_titles_headings_and_lists_become_markdown(tmp_path):
    sheet = Sheet().text(72, 120, "Notes on the Coast", 20, "Times-Bold")
    sheet.text(72, 160, "2.1 The Harbour", 11, "Times-Bold").paragraph(72, 180, HARBOUR)
    for row, item in enumerate(["Nets and ropes", "Salt for the catch", "Fresh water"]):
        sheet.text(80, 240 + 14 * row, "•").text(100, 240 + 14 * row, item)
    assert markdown(tmp_path, sheet.picture(), first_page=1).split("\n\n") == [
        "# Notes on the Coast",
        "### 2.1 The Harbour",
        HARBOUR,
        "- Nets and ropes\n- Salt for the catch\n- Fresh water",
    ]


def test_running_heads_page_numbers_and_stamps_are_typed_so_that_they_are_left_out(tmp_path):
    sheet = Sheet().text(72, 40, "Coastal Survey", 9).paragraph(72, 100, HARBOUR)
    sheet.text(300, 750, "17").text(30, 500, "Downloaded from the archive", turned=True)
    [result] = read(tmp_path, sheet.picture())
    assert texts(result) == [HARBOUR]
    assert texts(result, "header") == ["Coastal Survey"]
    assert texts(result, "page_number") == ["17"]
    assert texts(result, "aside_text") == ["Downloaded from the archive"]


def test_a_page_with_nothing_but_a_line_at_its_top_keeps_that_line(tmp_path):
    sheet = Sheet().text(72, 40, "Appendix").text(500, 40, "12")
    assert markdown(tmp_path, sheet.picture()) == "Appendix 12"


def test_a_footnote_is_told_from_the_text(tmp_path):
    note = "1 The wall was built in the last century."
    sheet = Sheet().paragraph(72, 560, HARBOUR, 200).text(72, 640, note, 8)
    [result] = read(tmp_path, sheet.picture())
    assert texts(result) == [HARBOUR]
    assert texts(result, "page_footnote") == [note]


def test_line_numbers_in_a_gutter_are_dropped_and_do_not_tie_the_columns(tmp_path):
    sheet = Sheet().lines(72, 200, ["the left column goes on here"] * 21)
    sheet.lines(219, 200, ["and the right one over there"] * 21)
    for number in range(5, 21, 5):
        sheet.text(213, 200 + 13.75 * (number - 1), str(number), 9, right=True)
    assert (
        markdown(tmp_path, sheet.picture()).split()
        == ("the left column goes on here " * 21 + "and the right one over there " * 21).split()
    )


def test_a_small_picture_of_low_resolution_is_read(tmp_path):
    picture = Sheet(340, 90).paragraph(15, 30, HARBOUR).picture(dpi=80)
    assert markdown(tmp_path, picture, dpi=300) == HARBOUR


def test_light_text_on_a_dark_page_is_read(tmp_path):
    picture = ImageOps.invert(Sheet().paragraph(100, 150, HARBOUR).picture())
    assert markdown(tmp_path, picture) == HARBOUR


def test_a_very_tall_page_is_read_in_tiles_with_no_line_lost_or_doubled(tmp_path):
    lines = [f"Milestone {number} stands here." for number in range(100, 140)]
    sheet = Sheet(200, 14000)
    for row, line in enumerate(lines):
        sheet.text(20, 300 + 337 * row, line)
    assert markdown(tmp_path, sheet.picture()).split("\n\n") == lines


def test_a_fraction_is_kept_as_a_picture_and_its_number_stays_in_its_column(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR, 190).paragraph(275, 200, f"{ORCHARD} " * 2, 190)
    sheet.text(120, 272, "v =").text(145, 265, "x + 12").text(145, 279, "t + 34")
    sheet.rule(143, 268, 177, 268).text(260, 272, "(1)", right=True)
    [result] = read(tmp_path, sheet.picture())
    assert kinds(result.blocks) == ["text", "image", "text"]
    assert texts(result) == [HARBOUR, f"{ORCHARD} {ORCHARD}"]


def test_a_spot_beyond_a_rule_is_no_bullet_of_the_text_on_the_other_side(tmp_path):
    sheet = Sheet().paragraph(120, 200, HARBOUR).rule(112, 150, 112, 300).text(100, 200, "•")
    [result] = read(tmp_path, sheet.picture())
    assert HARBOUR in texts(result)
