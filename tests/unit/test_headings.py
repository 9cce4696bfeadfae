import re

import pytest
from mineru.types import MiddleJson
from pypdf import PdfWriter

from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import Bookmark
from pagefarm_core.pdf.split import split_document
from pagefarm_core.settings.limits import Limits
from tests.support.reducing import markdown_of, plan_of, text_block

SENTENCE = "The field was sown with barley after a late and wet spring, and it came up well."


def set_in(text, size=10, bold=False, kind="paragraph_title"):
    evidence = {"size": size, "bold": bold, "italic": False, "font": "Serif"}
    return text_block(text, kind, lines=1) | {"evidence": evidence}


def page_of(*blocks, prose=True):
    """From the top down, with a paragraph after each."""
    paragraph = [set_in(SENTENCE, kind="text")] * prose
    column = [one for block in blocks for one in (block, *paragraph)]
    boxes = ([0.1, 0.26 + 0.035 * n, 0.9, 0.275 + 0.035 * n] for n in range(len(column)))
    return [x | {"bbox": b, "lines": [{"bbox": b}]} for x, b in zip(column, boxes, strict=True)]


def headings(folder, pages, *bookmarks):
    plan = plan_of(range(1, len(pages) + 1))
    plan.bookmarks = [Bookmark(title=t, depth=depth, page=page) for t, depth, page in bookmarks]
    markdown = markdown_of(folder, pages, plan=plan)
    MiddleJson.from_json((folder / "result/middle.json").read_bytes())
    return re.findall(r"(?m)^#.*", markdown)


def test_the_plan_holds_the_bookmarks_that_lead_to_a_page(tmp_path):
    writer = PdfWriter()
    for _ in range(2):
        writer.add_blank_page(200, 200)
    chapter = writer.add_outline_item(title="Äcker", page_number=0)
    writer.add_outline_item(title="Sowing\n time", page_number=1, parent=chapter)
    writer.add_outline_item(title="Nowhere", page_number=None)
    writer.write(tmp_path / "a.pdf")
    plan = split_document(tmp_path / "a.pdf", "a.pdf", JobOptions(), Limits(), tmp_path)
    found = [(x.title, x.depth, x.page) for x in plan.bookmarks]
    assert found == [("Äcker", 0, 1), ("Sowing time", 1, 2)]


def test_bookmarks_give_levels_and_make_headings_of_plain_text(tmp_path):
    pages = [page_of(set_in("Crops", 12), set_in("1.1 Barley", kind="text"), set_in("Stock", 18))]
    marks = ("Crops", 0, 1), ("Barley", 1, 1), ("STOCK", 1, 1), ("Slide 7", 0, 1), ("Index", 0, 9)
    assert headings(tmp_path, pages, *marks) == ["## Crops", "### 1.1 Barley", "### Stock"]


def test_a_bookmark_finds_a_heading_in_two_blocks_or_at_the_start_of_a_paragraph(tmp_path):
    run_in = set_in("", kind="text")
    run_in["content"] = [
        {"type": "text", "content": "Drainage.", "styles": ["bold"]},
        {"type": "text", "content": " It was poor."},
    ]
    page = page_of(set_in("CHAPTER 2", 16), set_in("Soils", 20), run_in, prose=False)
    found = headings(tmp_path, [page], ("Chapter 2: Soils", 0, 1), ("Drainage", 1, 1), ("X", 0, 1))
    assert found == ["## CHAPTER 2 Soils", "### Drainage."]
    assert (tmp_path / "result/document.md").read_text().endswith("\n\nIt was poor.\n")


def test_a_heading_without_a_bookmark_lies_under_the_last_with_one(tmp_path):
    page = page_of(set_in("Crops", 16), set_in("Barley", 13), set_in("Stock", 16))
    found = headings(tmp_path, [page], ("Crops", 0, 1), ("Stock", 0, 1))
    assert found == ["## Crops", "### Barley", "## Stock"]


def test_larger_type_is_a_higher_level_and_only_the_first_page_has_the_title(tmp_path):
    pages = [
        page_of(set_in("A Farm", 24, kind="doc_title"), set_in("Crops", 16), set_in("Oats", 12)),
        page_of(set_in("Stock", 16, kind="doc_title"), set_in("Sheep", 12, True)),
        page_of(set_in("Lambs", 12), set_in("Cattle", 12, True)),
        page_of(set_in("Barns", 16, kind="doc_title")),
    ]
    assert headings(tmp_path, pages) == [
        *("# A Farm", "## Crops", "### Oats", "## Stock"),
        *("### Sheep", "#### Lambs", "### Cattle", "## Barns"),
    ]


def test_a_numbered_section_lies_under_its_chapter_and_beside_others_in_its_type(tmp_path):
    sizes = {"V1 Input": 14, "Objective": 12, "V1.1 Forms": 12, "V1.2 Files": 12, "Sources": 12}
    found = headings(tmp_path, [page_of(*(set_in(*pair) for pair in sizes.items()))])
    assert [heading.count("#") for heading in found] == [2, 3, 3, 3, 3]


@pytest.mark.parametrize(
    "texts",
    [
        ["第一节 报告", "一、报表", "1、资产", "2、利润", "二、审计", "第二节 附录"],
        ["I. Aims", "A. Crops", "1. Oats", "2. Rye", "B. Stock", "II. Costs"],
        ["Chapter 1 Aims", "1.1 Crops", "1.1.1 Oats", "1.1.2 Rye", "1.2 Stock", "Appendix A Costs"],
    ],
)
def test_ways_of_counting_give_the_levels_where_the_type_is_the_same(tmp_path, texts):
    found = headings(tmp_path, [page_of(*(set_in(text, 12) for text in texts))])
    assert [heading.count("#") for heading in found] == [2, 3, 4, 4, 3, 2]


@pytest.mark.parametrize("name", ["Book Value", "Section Information", "Part V.2"])
def test_a_word_that_starts_like_a_roman_numeral_is_no_number(tmp_path, name):
    assert headings(tmp_path, [page_of(set_in(name, 16))]) == [f"## {name}"]


def test_short_lines_in_a_type_of_their_own_become_headings(tmp_path):
    names = ["Oats", "Rye", "Barley"]
    page = page_of(*(set_in(name, bold=True, kind="text") for name in names))
    assert headings(tmp_path, [page]) == [f"## {name}" for name in names]


@pytest.mark.parametrize("has_prose", [True, False])
def test_numbered_lines_are_headings_with_text_between_them_and_else_a_list(tmp_path, has_prose):
    names = ["1. Oats", "2. Rye", "3. Barley"]
    page = page_of(*(set_in(name, kind="text") for name in names), prose=has_prose)
    assert headings(tmp_path, [page]) == [f"## {name}" for name in names if has_prose]


@pytest.mark.parametrize("text", ["is the head in the river, and", "10,739,518", SENTENCE])
def test_prose_and_figures_are_no_headings(tmp_path, text):
    assert headings(tmp_path, [page_of(set_in(text, 14))]) == []


def test_a_models_own_levels_are_kept(tmp_path):
    page = [
        {"type": "paragraph_title", "level": level, "content": text}
        for text, level in (("Crops", 2), ("Oats", 4), ("2019", 3))
    ]
    assert headings(tmp_path, [page]) == ["## Crops", "#### Oats", "### 2019"]


@pytest.mark.parametrize("has_headings", [False, True])
def test_a_part_that_only_the_running_head_names_gets_one_heading(tmp_path, has_headings):
    names = ["Spring", "Summer", "Autumn"]
    pages = [
        [
            *page_of(set_in(name, 16) if has_headings and not n else set_in("Yes.", kind="text")),
            text_block(name, "header", top=0.04, lines=1),
        ]
        for name in names
        for n in range(3)
    ]
    assert headings(tmp_path, pages) == [f"## {name}" for name in names]
    assert (tmp_path / "result/document.md").read_text().startswith("## Spring")


@pytest.mark.parametrize("has_bookmarks", [False, True])
def test_a_sections_name_is_its_running_head_less_the_books_title(tmp_path, has_bookmarks):
    names = ["Spring", "High Summer", "Autumn"]
    pages = [
        [*page_of(set_in("Yes.", kind="text")), text_block(f"The Year {name}", "header", 0.04, 1)]
        for name in names
        for _ in range(3)
    ]
    marks = [(name, 0, 1 + 3 * n) for n, name in enumerate(names) if has_bookmarks]
    assert headings(tmp_path, pages, *marks) == [f"## {name}" for name in names]


def test_authors_below_the_title_are_no_headings(tmp_path):
    title, authors = set_in("A Farm", 24, kind="doc_title"), set_in("Ann Lee†, Bo Ek", 12)
    page = page_of(title, authors, set_in("Abstract", 12), prose=False)
    assert headings(tmp_path, [page]) == ["# A Farm", "## Abstract"]


def test_a_font_that_stands_right_below_another_is_the_lower_level(tmp_path):
    def sans(text):
        return set_in(text, 12) | {"evidence": {"size": 12, "font": "Sans"}}

    pages = [
        page_of(sans("Methods"), set_in("Sowing", 12), prose=False),
        page_of(set_in("Reaping", 12), sans("Results")),
    ]
    assert headings(tmp_path, pages) == ["## Methods", "### Sowing", "### Reaping", "## Results"]


def test_the_titles_of_slides_are_one_level_whatever_their_sizes(tmp_path):
    sizes = {"Aims": 34, "Crops": 28, "Stock": 34, "Barns": 24, "Costs": 30}
    pages = [page_of(set_in(*pair)) for pair in sizes.items()]
    assert headings(tmp_path, pages) == [f"## {name}" for name in sizes]
