"""Levels from tags, colours and numbers, and what a page that OCR read may change."""

import re

import pytest

from pagefarm_core.model.blocks import Evidence, Heading, Paragraph, Span
from pagefarm_core.model.parts import PageResult
from pagefarm_workers.reduce.structure.document import Structure

SENTENCE = "The field was sown with barley after a late and wet spring, and it came up well."


def heading(text, size=12, level=2, font="Serif", **evidence):
    return Heading([Span(text)], level, evidence=Evidence(size=size, font=font, **evidence))


def text(words=SENTENCE, font="Serif"):
    return Paragraph([Span(words)], evidence=Evidence(size=10, font=font, lines=2))


def outline(*pages, scanned=(), indent=0.0):
    """Each block gets a paragraph after it. The pages in `scanned` were read by OCR."""
    results = []
    for number, page in enumerate(pages, 1):
        font = None if number in scanned else "Serif"
        blocks = [one for block in page for one in (block, text(font=font))]
        for row, block in enumerate(blocks):
            top = 0.3 + 0.5 * row / len(blocks)
            block.bbox = (0.1 + indent * (row % 2), top, 0.5, top + 0.01)
        route = "ocr" if number in scanned else "text"
        results.append(PageResult(page=number, route=route, blocks=blocks))
    structure = Structure([(result, 792) for result in results], [])
    found = (block for result in results for block in structure.applied(result))
    return [f"{'#' * x.level} {x.text}" for x in found if isinstance(x, Heading)]


def test_a_page_that_ocr_read_changes_no_level_on_the_others():
    found = outline(
        [heading("Crops", 14), heading("Oats", 13)],
        [heading("LOGO", 30, font=None), heading("Rye", 13.2, font=None)],
        [heading("Barley", 13), heading("Stock", 14), heading("Sheep", 13)],
        scanned=[2],
    )
    assert found[:2] + found[4:] == ["## Crops", "### Oats", "### Barley", "## Stock", "### Sheep"]


def test_a_heading_that_ocr_read_gets_the_level_of_its_style():
    first = [heading("Crops", 16), heading("Oats", 12), heading("Rye", 12)]
    assert outline(first, [heading("Barley", 12.6, font=None)], scanned=[2])[-1] == "### Barley"


def test_tags_give_the_levels_whatever_the_type():
    tagged = [("A Farm", 1), ("Crops", 2), ("2019", 4), ("Stock", 2)]
    page = [heading(name, 10, max(level, 2), is_tagged=True) for name, level in tagged]
    page[0].level = 1
    assert outline(page) == ["# A Farm", "## Crops", "### 2019", "## Stock"]


def test_a_second_colour_between_the_headings_of_the_first_is_a_level_lower():
    page = [heading(f"Field {n}", colour=0 if n % 3 else 0x800000) for n in range(9)]
    assert [x.count("#") for x in outline(page)] == [2, 3, 3] * 3


def test_a_colour_for_each_part_makes_no_levels():
    page = [heading(f"Field {n}", colour=0 if n > 2 else 0x800000) for n in range(9)]
    assert {x.count("#") for x in outline(page)} == {2}


def test_a_manual_whose_pages_all_open_with_a_heading_keeps_its_levels():
    pages = [[heading(f"Field {'ABCDEF'[n]}", 12 if n % 3 else 16)] for n in range(6)]
    assert [x.count("#") for x in outline(*pages)] == [2, 3, 3] * 2


def test_a_large_line_between_numbered_sections_does_not_move_them():
    sizes = {"Chapter 1 Crops": 18, "1.1 Oats": 14, "Sample": 30, "1.2 Rye": 14}
    found = outline([heading(*pair) for pair in sizes.items()], [heading("Chapter 2 Stock", 18)])
    assert [x.count("#") for x in found if re.search(r"\d", x)] == [2, 3, 3, 2]


@pytest.mark.parametrize(
    ("title", "count"), [("Term of Lease", 5), ("Lift the lid", 0), ("Lee A. Oats, 1999", 0)]
)
def test_plainly_numbered_clauses_are_headings_but_steps_and_references_are_not(title, count):
    page = [text(f"{n}. {title}. {SENTENCE} {SENTENCE}") for n in range(1, 6)]
    assert outline(page) == [f"## {n}. {title}." for n in range(1, count + 1)]


def test_bold_steps_that_count_anew_above_indented_text_are_no_headings():
    steps = [[heading(f"{n}. Lift the lid", 10, bold=True) for n in (1, 2)] for _ in range(2)]
    pages = [heading("Sowing"), *steps[0]], [heading("Reaping"), *steps[1]]
    assert outline(*pages, indent=0.03) == ["## Sowing", "## Reaping"]


def test_a_heading_without_a_tag_gets_the_level_of_the_tagged_ones_in_its_type():
    page = [heading("Crops", 12, 3), heading("Oats", 12, 3, is_tagged=True), heading("Rye", 12)]
    assert outline([heading("Farm", 16), *page])[1:] == ["## Crops", "## Oats", "## Rye"]
